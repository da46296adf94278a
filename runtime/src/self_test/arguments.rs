//! Each kind of argument, and a program's constants.

use super::rig::{Check, Outcome, Rig, compare, require};
use crate::{Arg, Buffer};

pub const CHECKS: &[Check] = &[
    ("`global` arguments", |rig| {
        let input = Buffer::from_slice(rig.context(), &[21u32, 22])?;
        let got = rig.words("global_pointers", &[Arg::Buffer(&input), Arg::Null], 3)?;
        compare(&got, &[21, 22, 1], |at| match at {
            2 => "the test for a null pointer".into(),
            _ => "a word that was copied".into(),
        })
    }),
    ("`constant` arguments", |rig| {
        let first = Buffer::from_slice(rig.context(), &[31u32, 32])?;
        let second = Buffer::from_slice(rig.context(), &[41u32, 42, 43, 44])?;
        let args = [Arg::Buffer(&first), Arg::Buffer(&second)];
        let got = rig.words("constant_pointers", &args, 2)?;
        compare(&got, &[32, 43], |_| "a word that was read".into())
    }),
    ("a program's constants", |rig| {
        let got = rig.words("program_constants", &[], 2)?;
        compare(&got, &[12, 14], |_| "an entry of a table".into())
    }),
    ("scalar arguments", |rig| values(rig, "scalars")),
    ("vector arguments", |rig| values(rig, "vectors")),
    ("struct arguments", |rig| values(rig, "structs")),
    ("`local` arguments", |rig| {
        let got = rig.words("local_addresses", &[3, 16, 1, 64].map(Arg::Local), 2)?;
        for (address, align) in got.into_iter().zip([16, 64]) {
            require(address.is_multiple_of(align), || {
                format!("one at {address:#x} was not aligned to {align} bytes")
            })?;
        }
        let got = rig.words("local_pointers", &[12, 20].map(Arg::Local), 6)?;
        compare(&got, &[1, 2, 3, 4, 5, 6], |_| {
            "a word that was stored".into()
        })
    }),
];

/// The kernel copies each of its values to so many bytes of its own.
const ROOM: usize = 128;

fn values(rig: &Rig, kernel: &str) -> Outcome {
    let parameters = &rig.input.signature(kernel)?.args[1..];
    // They make no NaN and no denormal, which a copy may change.
    let mut bytes = (1..0x7f).cycle();
    let values = parameters.iter();
    let values = values.map(|parameter| bytes.by_ref().take(parameter.size as usize).collect());
    let values: Vec<Vec<u8>> = values.collect();
    let args: Vec<Arg> = values.iter().map(|value| Arg::Value(value)).collect();
    let got = rig.words(kernel, &args, values.len() * ROOM / 4)?;
    let copies = bytemuck::cast_slice::<u32, u8>(&got).chunks(ROOM);
    for ((parameter, value), copy) in parameters.iter().zip(&values).zip(copies) {
        let padding = usize::from(parameter.type_name.ends_with('3')) * value.len() / 4;
        require(copy.starts_with(&value[..value.len() - padding]), || {
            format!("one of size {} arrived with other bytes", value.len())
        })?;
    }
    Ok(())
}
