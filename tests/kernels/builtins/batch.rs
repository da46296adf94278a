//! Runs many overloads in one kernel, each work-item on its own arguments, and checks the results.
//!
//! Arguments lie in the buffer `in`, an array for each type and position. Each result has its own
//! array in `out`. Vectors are packed, as `vloadn` takes them.

use std::collections::HashMap;
use std::fs;

use kiln_dialects::builtin::{Base, Builtin, CType, Overload};

use super::number::{self, Expected, Number, bytes};
use super::{precise, reference, relaxed};
use crate::Outcome;
use crate::device::{Device, Route};
use crate::launch::Launch;

/// An array in one of the buffers.
#[derive(Clone, Copy)]
struct Array {
    ty: CType,
    start: usize,
}

impl Array {
    fn pointer(self, buffer: &str) -> String {
        format!(
            "((global {} *)({buffer} + {}))",
            self.ty.base.name(),
            self.start
        )
    }

    fn load(self) -> String {
        match self.ty.lanes {
            1 => format!("{}[i]", self.pointer("in")),
            lanes => format!("vload{lanes}(i, {})", self.pointer("in")),
        }
    }

    fn store(self, value: &str) -> String {
        match self.ty.lanes {
            1 => format!("{}[i] = {value};", self.pointer("out")),
            lanes => format!("vstore{lanes}({value}, i, {});", self.pointer("out")),
        }
    }

    fn read(self, buffer: &[u8], count: usize) -> Vec<Number> {
        let number = |chunk: &[u8]| {
            let raw = chunk
                .iter()
                .rfold(0, |raw, &byte| raw << 8 | u64::from(byte));
            Number::from_bits(raw, self.ty.base)
        };
        buffer[self.start..]
            .chunks(bytes(self.ty.base))
            .take(count)
            .map(number)
            .collect()
    }
}

struct Call<'a> {
    overload: &'a Overload,
    args: Vec<Array>,
    results: Vec<Array>,
}

impl Call<'_> {
    fn statement(&self) -> String {
        let name = self.overload.name;
        let args = || {
            self.args
                .iter()
                .map(|arg| arg.load())
                .collect::<Vec<_>>()
                .join(", ")
        };
        let result = self.results[0];
        match (name.builtin, self.results.get(1)) {
            (Builtin::VloadHalf | Builtin::VloadaHalf, _) => {
                result.store(&format!("{name}(i, {})", self.args[0].pointer("in")))
            }
            (Builtin::VstoreHalf | Builtin::VstoreaHalf, _) => {
                format!("{name}({}, i, {});", args(), result.pointer("out"))
            }
            (_, None) => result.store(&format!("{name}({})", args())),
            (_, Some(second)) => {
                let first = result.store(&format!("{name}({}, &second)", args()));
                format!(
                    "{{ {} second; {first} {} }}",
                    second.ty,
                    second.store("second")
                )
            }
        }
    }
}

/// The types of the values that go into a call, and of those that come out.
fn flow(overload: &Overload) -> (Vec<CType>, Vec<CType>) {
    let halves = CType::vector(Base::Half, overload.gentype.lanes);
    match overload.builtin() {
        Builtin::VloadHalf | Builtin::VloadaHalf => (vec![halves], vec![overload.result]),
        Builtin::VstoreHalf | Builtin::VstoreaHalf => (vec![overload.gentype], vec![halves]),
        _ => {
            let (values, pointers): (Vec<_>, Vec<_>) = overload
                .params
                .iter()
                .partition(|param| param.pointer.is_none());
            (
                values,
                [overload.result]
                    .into_iter()
                    .chain(pointers.into_iter().map(CType::pointee))
                    .collect(),
            )
        }
    }
}

/// Each gives the math functions other bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Usual,
    FastMath,
    WithoutFma,
}

pub struct Batch<'a> {
    mode: Mode,
    calls: Vec<Call<'a>>,
    /// The length of each array, in scalars: a multiple of 16, which keeps them all aligned.
    length: usize,
    items: usize,
    input: Vec<u8>,
    output_size: usize,
}

impl<'a> Batch<'a> {
    pub fn new(overloads: &'a [Overload], length: usize, mode: Mode) -> Self {
        let (mut input, mut output_size, mut widest) = (Vec::new(), 0, 1);
        let mut starts = HashMap::new();
        let mut calls = Vec::new();
        for overload in overloads {
            let (args, results) = flow(overload);
            widest = args
                .iter()
                .fold(widest, |widest, arg| widest.max(arg.lanes));
            let arg = |(position, ty): (usize, CType)| {
                let start = *starts.entry((ty.base, position)).or_insert_with(|| {
                    let start = input.len();
                    for number in number::inputs(ty.base, position, length) {
                        input.extend(&number.to_bits(ty.base).to_le_bytes()[..bytes(ty.base)]);
                    }
                    start
                });
                Array { ty, start }
            };
            let result = |ty: CType| {
                let start = output_size;
                output_size += length * bytes(ty.base);
                Array { ty, start }
            };
            let args = args.into_iter().enumerate().map(arg).collect();
            calls.push(Call {
                overload,
                args,
                results: results.into_iter().map(result).collect(),
            });
        }
        Batch {
            mode,
            calls,
            length,
            items: length / usize::from(widest),
            input,
            output_size,
        }
    }

    fn source(&self) -> String {
        let statements: Vec<_> = self.calls.iter().map(Call::statement).collect();
        format!(
            "kernel void calls(global uchar *in, global uchar *out) {{\nsize_t i = get_global_id(0);\n{}\n}}\n",
            statements.join("\n")
        )
    }

    pub fn run(&self, device: Device) -> Outcome {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("calls.cl");
        fs::write(&file, self.source())?;
        let run = |device| {
            let launch = Launch::new(&file, device);
            let launch = match self.mode {
                Mode::Usual => launch,
                Mode::FastMath => launch.option("-cl-fast-relaxed-math"),
                Mode::WithoutFma => launch.variable("KILN_MAX_ISA", "sse2"),
            };
            launch
                .flag("--global", self.items)
                .buffer("in", &self.input)
                .output::<u8>("out", self.output_size)
                .run()?
                .values::<u8>("out")
        };
        let output = run(device)?;
        let mut faults: Vec<_> = (self.calls.iter())
            .filter_map(|call| Some((call, self.fault(call, &output, device.route)?)))
            .collect();
        // On `spirv` the functions are the driver's. A fault is its own if its compiler has the same.
        if device.route == Route::Spirv && !faults.is_empty() {
            let own = run(Device::new(device.driver, Route::Driver))?;
            faults.retain(|(call, fault)| {
                self.fault(call, &own, Route::Driver).as_ref() != Some(fault)
            });
        }
        let faults: Vec<_> = faults.into_iter().map(|(_, fault)| fault).collect();
        if faults.is_empty() {
            Ok(())
        } else {
            Err(faults.join("\n").into())
        }
    }

    /// Describes the wrong results of a call, if it has any.
    fn fault(&self, call: &Call, output: &[u8], route: Route) -> Option<String> {
        let inputs: Vec<_> = call
            .args
            .iter()
            .map(|arg| arg.read(&self.input, self.length))
            .collect();
        let (mut faults, mut inexact) = (Vec::new(), Vec::new());
        for (array, expect) in call
            .results
            .iter()
            .zip([reference::result, reference::second_result])
        {
            let found = array.read(output, self.length);
            for (item, found) in found
                .chunks(array.ty.lanes.into())
                .take(self.items)
                .enumerate()
            {
                let args = inputs.iter().zip(&call.args);
                let args: Vec<_> = args
                    .filter_map(|(values, arg)| values.chunks(arg.ty.lanes.into()).nth(item))
                    .collect();
                for (lane, (mut expected, found)) in expect(call.overload, &args)
                    .into_iter()
                    .zip(found)
                    .enumerate()
                {
                    if self.mode == Mode::FastMath {
                        let reals: Vec<_> = args.iter().map(|arg| arg[lane].real()).collect();
                        let (builtin, base) = (call.overload.builtin(), call.overload.gentype.base);
                        expected = relaxed::loosen(expected, builtin, base, &reals);
                    }
                    if array.start == call.results[0].start {
                        inexact.extend(inexact_double(
                            call.overload,
                            &args,
                            lane,
                            expected,
                            *found,
                        ));
                    }
                    // Drivers' own functions often give a zero the wrong sign.
                    let expected = if route == Route::Native && self.mode != Mode::FastMath {
                        expected
                    } else {
                        expected.with_either_zero(array.ty.base)
                    };
                    if !expected.allows(*found, array.ty.base) {
                        faults.push(format!(
                            "lane {lane} for {args:?} is {found:?}, not {expected:?}"
                        ));
                    }
                }
            }
        }
        faults.extend(precise::faults(call.overload.builtin(), &inexact));
        let first = faults.first()?;
        Some(format!(
            "{}: {} wrong; {first}",
            call.overload,
            faults.len()
        ))
    }
}

/// A lane of a math function's result, if it is a `double` that may have an error.
fn inexact_double(
    overload: &Overload,
    args: &[&[Number]],
    lane: usize,
    expected: Expected,
    found: Number,
) -> Option<precise::Sample> {
    let builtin = overload.builtin();
    let is_geometric = matches!(
        builtin,
        Builtin::Length | Builtin::Distance | Builtin::Normalize
    );
    match expected {
        Expected::Ulps(value, bound) if bound > 0.0 && value.is_finite() && value != 0.0 => {
            (overload.result.base == Base::Double && !is_geometric).then(|| precise::Sample {
                arguments: [0, 1].map(|at| args.get(at).map_or(0.0, |arg| arg[lane].real())),
                found: found.real(),
                bound,
            })
        }
        _ => None,
    }
}
