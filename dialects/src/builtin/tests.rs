//! The table against clang and SPIR-V's grammar.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;
use kiln_abi::target::AddressBits;

const BITS: AddressBits = AddressBits::Bits64;

/// Standard output and standard error.
fn run(program: &str, args: &str, input: &str) -> (String, String) {
    let mut child = Command::new(program)
        .args(args.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (text(output.stdout), text(output.stderr))
}

/// Compiles one call a line, from line 2 on.
fn clang(triple: &str, calls: &[(Name, Vec<CType>)]) -> (String, String) {
    let mut source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned();
    for (at, (name, args)) in calls.iter().enumerate() {
        let list = |item: &dyn Fn(usize) -> String| {
            (0..args.len()).map(item).collect::<Vec<_>>().join(", ")
        };
        let (params, args) = (
            list(&|i| format!("{} a{i}", args[i])),
            list(&|i| format!("a{i}")),
        );
        source += &format!("void f{at}({params}) {{ {name}({args}); }}\n");
    }
    let options = "-x cl -cl-std=CL1.2 -O0 -S -emit-llvm -w -ferror-limit=0 -o - -";
    run("clang-22", &format!("--target={triple} {options}"), &source)
}

fn symbols_called_by_clang(triple: &str, calls: &[(Name, Vec<CType>)]) -> Vec<String> {
    let (ir, errors) = clang(triple, calls);
    assert_eq!(errors, "");
    let lines = ir.lines().filter(|line| line.contains("call spir_func"));
    let symbols: Vec<_> = lines
        .map(|line| {
            line.split(['@', '('])
                .find(|part| part.starts_with("_Z"))
                .unwrap()
                .to_owned()
        })
        .collect();
    assert_eq!(symbols.len(), calls.len());
    symbols
}

/// The overloads of OpenCL C 1.2 with these lane counts.
fn standard_overloads(lanes: &[u8]) -> Vec<Overload> {
    let names = Builtin::ALL.iter().flat_map(|&builtin| Name::all(builtin));
    names
        .filter(|name| !name.builtin.name().starts_with("__") && name.builtin != Builtin::Printf)
        .filter(|name| !name.builtin.is_since_2_0())
        .flat_map(Overload::all)
        .filter(|overload| lanes.contains(&overload.gentype.lanes))
        .filter(|overload| !overload.to_string().contains("generic"))
        .filter(|overload| !overload.to_string().contains("read_write"))
        .collect()
}

#[test]
fn symbols_are_clangs() {
    for (triple, bits, lanes) in [
        ("spir64", BITS, &[1, 4][..]),
        ("spir", AddressBits::Bits32, &[3]),
    ] {
        let mut overloads = standard_overloads(lanes);
        // Clang declares this one only with a generic pointer, and has no scalar `vloada_half`.
        overloads.retain(|overload| overload.builtin() != Builtin::WaitGroupEvents);
        overloads.retain(|overload| {
            !overload.name.to_string().contains("a_half") || overload.name.lanes > 1
        });
        let calls: Vec<_> = overloads
            .iter()
            .map(|overload| (overload.name, overload.params.to_vec()))
            .collect();
        for (overload, symbol) in overloads
            .iter()
            .zip(symbols_called_by_clang(triple, &calls))
        {
            assert_eq!(overload.mangle(bits), symbol, "{overload}");
            assert_eq!(Overload::demangle(&symbol, bits).as_ref(), Some(overload));
        }
    }
}

#[test]
fn implicit_conversions_pick_what_clang_picks() {
    use Base::*;
    let scalars = [Bool, UChar, Short, Int, UInt, Size, Half, Float, Double].map(CType::scalar);
    let types = [
        &scalars[..],
        &[CType::vector(Float, 4), CType::vector(Int, 4)],
    ]
    .concat();
    let mut calls = Vec::new();
    for (text, arity) in [
        ("sqrt", 1),
        ("abs", 1),
        ("native_exp", 1),
        ("convert_int4", 1),
        ("get_local_id", 1),
        ("max", 2),
        ("pow", 2),
        ("ldexp", 2),
        ("step", 2),
        ("dot", 2),
        ("mul24", 2),
        ("upsample", 2),
        ("clamp", 3),
        ("select", 3),
    ] {
        for number in 0..types.len().pow(arity) {
            let args = (0..arity).map(|at| types[number / types.len().pow(at) % types.len()]);
            calls.push((Name::parse(text).unwrap(), args.collect::<Vec<_>>()));
        }
    }
    let resolve =
        |(name, args): &(Name, Vec<CType>)| Overload::resolve(*name, args, Features::all(BITS));
    let (_, errors) = clang("spir64", &calls);
    let refused: Vec<usize> = errors
        .lines()
        .filter(|line| line.contains(" error: "))
        .map(|line| line.split(':').nth(1).unwrap().parse().unwrap())
        .collect();
    for (at, call) in calls.iter().enumerate() {
        assert_eq!(
            resolve(call).is_err(),
            refused.contains(&(at + 2)),
            "{call:?}"
        );
    }
    calls.retain(|call| resolve(call).is_ok());
    for (call, symbol) in calls.iter().zip(symbols_called_by_clang("spir64", &calls)) {
        assert_eq!(
            resolve(call).ok(),
            Overload::demangle(&symbol, BITS),
            "{call:?}"
        );
    }
}

#[test]
fn an_op_says_enough_to_recover_its_overload() {
    for overload in standard_overloads(&[1, 2])
        .into_iter()
        .filter(|overload| overload.emit() == Emit::Builtin)
    {
        let signless = |ty: &CType| match ty.pointer {
            Some(pointer) => CType::scalar(Base::Void).pointer_in(pointer.space),
            None if ty.base.is_unsigned() => CType::vector(
                ty.base.same_width_integer(false).unwrap_or(ty.base),
                ty.lanes,
            ),
            None => *ty,
        };
        let operands: Vec<_> = overload.params.iter().map(signless).collect();
        let found = Overload::recover(&overload.op_name(), overload.is_unsigned(), &operands, BITS)
            .unwrap();
        assert_eq!(
            (found.name, found.gentype, found.result),
            (overload.name, overload.gentype, overload.result)
        );
    }
}

#[test]
fn near_misses_are_not_built_ins() {
    for text in [
        "convert",
        "convert_float_sat",
        "convert_int1",
        "convert_int_rte_sat",
        "vload",
        "vload5",
        "vload04",
        "vload_half_rte",
        "as_",
        "as_bool",
        "asin4",
        "sin.float",
    ] {
        assert_eq!(Name::parse(text), None, "{text}");
    }
    for symbol in [
        "sin",
        "_Z",
        "_Z9sinf",
        "_Z3sin",
        "_Z3sinS_",
        "_Z3sinDv5_f",
        "_Z3sinff",
        "_Z10native_sini",
    ] {
        assert_eq!(Overload::demangle(symbol, BITS), None, "{symbol}");
    }
}

#[test]
fn extended_instructions_have_their_functions_names() {
    let mut overloads = standard_overloads(&[1, 2, 3]);
    overloads.retain(|overload| matches!(overload.spirv_form(), SpirvForm::Extended { .. }));
    let numbered = overloads.iter().map(|overload| {
        let SpirvForm::Extended { number, .. } = overload.spirv_form() else {
            unreachable!()
        };
        (number, overload)
    });
    for (number, overload) in numbered {
        let instruction = format!("{:?}", ::spirv::OpenclStd100Op::from_u32(number).unwrap());
        let (name, base) = (overload.builtin().name(), overload.gentype.base);
        let sign = if base.is_unsigned() { 'u' } else { 's' };
        let rounds = if overload.name.rounding.is_some() {
            "_r"
        } else {
            ""
        };
        let allowed = match overload.gentype.lanes {
            1 if name.starts_with('v') => vec![name.replace("a_", "_") + rounds],
            _ if name.starts_with('v') => vec![format!("{name}n{rounds}")],
            _ if base.is_float() => vec![
                name.to_owned(),
                format!("f{name}"),
                format!("f{name}_common"),
            ],
            _ => vec![name.to_owned(), format!("{sign}_{name}")],
        };
        assert!(
            allowed.contains(&instruction),
            "{overload} is {instruction}"
        );
    }
}
