//! The attribute `kiln.launch`: the facts that a kernel is compiled under, and the processor.

use kiln_abi::host::{LIMIT_30_BITS, LaunchFacts};
use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::Func;
use kiln_ir::{Attr, AttrData, Module, Name};

use crate::attributes::{Fields, dictionary, flag, number, numbers};

pub const LAUNCH: Name = Name("kiln.launch");

pub struct Launch {
    /// The formats of images are not kept, as their code has been linked in by now.
    pub facts: LaunchFacts,
    /// What vectors are planned for. With none, the code stays scalar and is not optimised.
    pub cpu: Option<VectorIsa>,
}

pub fn attach(m: &mut Module, kernel: Func, facts: &LaunchFacts, cpu: Option<VectorIsa>) {
    let pair = |&(position, value): &(usize, i64)| numbers(m, [position as i64, value]);
    let scalars: Vec<Attr> = facts.scalars.iter().map(pair).collect();
    let entries = [
        ("cpu", cpu.map(|cpu| m.string_attr(cpu.name()))),
        (
            "local_size",
            Some(numbers(m, facts.local_size.map(i64::from))),
        ),
        ("lane_dimension", Some(number(facts.lane_dimension as u64))),
        ("any_size", flag(facts.any_size)),
        ("ragged", flag(facts.ragged)),
        ("fits_30_bits", flag(facts.fits_30_bits)),
        ("disjoint", flag(facts.disjoint)),
        ("few_lanes", flag(facts.few_lanes)),
        ("long_loops", flag(facts.long_loops)),
        ("lockstep", flag(facts.lockstep)),
        (
            "scalars",
            (!scalars.is_empty()).then(|| m.intern_attr(AttrData::Array(scalars))),
        ),
    ];
    let attr = dictionary(m, &entries);
    m.set_attr(kernel.0, LAUNCH, attr);
}

impl Launch {
    pub fn of(m: &Module, function: Func) -> Result<Launch, String> {
        let fields = Fields::of(m, function.0, LAUNCH)?;
        let cpu = fields.get("cpu").map(|name| {
            let cpu = m.attr_str(name).unwrap_or_default().parse::<VectorIsa>();
            cpu.map_err(|_| fields.fault("cpu", VectorIsa::NAMES))
        });
        let lane_dimension = match fields.number("lane_dimension")? {
            dimension @ 0..3 => dimension as usize,
            _ => return Err(fields.fault("lane_dimension", "0, 1 or 2")),
        };
        let scalars = fields
            .get("scalars")
            .map_or(Some(Vec::new()), |list| scalars(m, list));
        let facts = LaunchFacts {
            lane_dimension,
            global_size: None,
            any_size: fields.flag("any_size"),
            ragged: fields.flag("ragged"),
            fits_30_bits: fields.flag("fits_30_bits"),
            disjoint: fields.flag("disjoint"),
            few_lanes: fields.flag("few_lanes"),
            long_loops: fields.flag("long_loops"),
            lockstep: fields.flag("lockstep"),
            scalars: scalars.ok_or_else(|| {
                fields.fault("scalars", "a list of pairs of a position and a value")
            })?,
            ..LaunchFacts::usual(local_size(fields)?)
        };
        Ok(Launch {
            facts,
            cpu: cpu.transpose()?,
        })
    }
}

fn local_size(fields: Fields) -> Result<[u32; 3], String> {
    let sizes = fields.numbers("local_size")?;
    let count = (sizes.iter()).fold(1, |count: u64, &size| count.saturating_mul(size as u64));
    match *sizes {
        [x, y, z] if (1..=LIMIT_30_BITS).contains(&count) => Ok([x as u32, y as u32, z as u32]),
        _ => Err(fields.fault("local_size", "three sizes whose product is from 1 to 2^30")),
    }
}

fn scalars(m: &Module, list: Attr) -> Option<Vec<(usize, i64)>> {
    let pair = |&item: &Attr| match *m.attr_dense_array(item)? {
        [position, value] => Some((usize::try_from(position).ok()?, value)),
        _ => None,
    };
    m.attr_array(list)?.iter().map(pair).collect()
}
