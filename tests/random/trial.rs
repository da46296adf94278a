//! Runs kernels on one route of one driver, and compares what they write with the model.

use std::ops::Range;

use kiln_compiler::{Options, Schedule};
use kiln_runtime::{Arg, Buffer, Context, Device, NdRange, Program, Queue, Route, Routing};

use crate::generate::{self, Random};
use crate::model::{self, Lanes, Launch, Memory};
use crate::spell::prelude;
use crate::syntax::{INPUT_LEN, Kernel, SLOTS};
use crate::types::Type;

/// The seeds of one program. Drivers take less time for one of many kernels than for many of one.
pub const BATCH: u64 = 10;

/// All that a seed stands for.
pub struct Case {
    pub kernel: Kernel,
    pub launch: Launch,
    input: Vec<u32>,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        let random = &mut Random(seed);
        let (kernel, launch) = (generate::kernel(seed, random), launch(random));
        let word = |_| random.word() >> random.pick(&[0, 0, 24, 24, 30]);
        Case {
            kernel,
            launch,
            input: (0..INPUT_LEN).map(word).collect(),
        }
    }

    /// The first place where the device and the model disagree.
    fn run(self, program: &Program, queue: &Queue) -> kiln_runtime::Result<Option<String>> {
        let Case {
            kernel,
            launch,
            input,
        } = self;
        let (count, context) = (launch.global[0] * launch.global[1], queue.context());
        let mut memory = Memory {
            input,
            output: vec![0xdead; 2 * SLOTS as usize * count],
            totals: [0; 2],
            records: Vec::new(),
            column: Vec::new(),
        };
        let ((cells, record_size), column_type) =
            (kernel.shapes.layout(), kernel.shapes.variables[0]);
        let zeros = |size: usize| Buffer::from_slice(context, &vec![0u8; size * count]);
        let buffers = [
            Buffer::from_slice(context, &memory.input)?,
            Buffer::from_slice(context, &memory.output)?,
            Buffer::from_slice(context, &memory.totals)?,
            zeros(record_size)?,
            zeros(column_type.size())?,
        ];
        let mut args: Vec<Arg> = buffers.iter().map(Arg::Buffer).collect();
        args.push(Arg::value(&launch.argument));
        let range = NdRange::new(&launch.global)
            .with_local(&launch.local)
            .with_offset(&launch.offset);
        queue.launch(
            &program.kernel(&format!("k{}", kernel.seed))?,
            &args,
            &range,
        )?;

        model::run(&kernel, &launch, &mut memory);
        let [_, output, totals, records, column] = &buffers;
        let records = decode(&queue.read(records)?, record_size, &cells);
        let column = decode(
            &queue.read(column)?,
            column_type.size(),
            &[(column_type, 0)],
        );
        Ok(difference("out", &queue.read(output)?, &memory.output)
            .or(difference("total", &queue.read(totals)?, &memory.totals))
            .or(difference("records", &records, &memory.records))
            .or(difference("column", &column.concat(), &memory.column)))
    }
}

/// Reads elements of `size` bytes, and leaves out their padding.
fn decode(bytes: &[u8], size: usize, cells: &[(Type, usize)]) -> Vec<Vec<Lanes>> {
    let element = |bytes: &[u8]| {
        cells
            .iter()
            .map(|&(ty, at)| ty.decode(&bytes[at..]))
            .collect()
    };
    bytes.chunks(size).map(element).collect()
}

fn difference<T: PartialEq + std::fmt::Debug>(
    name: &str,
    found: &[T],
    wanted: &[T],
) -> Option<String> {
    let at = (0..wanted.len()).find(|&at| found[at] != wanted[at])?;
    Some(format!(
        "{name}[{at}] is {:?}, not {:?}",
        found[at], wanted[at]
    ))
}

fn launch(random: &mut Random) -> Launch {
    let local = random.pick(&[
        [64, 1],
        [64, 2],
        [32, 1],
        [16, 4],
        [8, 2],
        [4, 4],
        [21, 3],
        [100, 1],
        [1, 16],
        [3, 1],
    ]);
    Launch {
        global: [
            local[0] * (1 + random.below(4)),
            local[1] * (1 + random.below(2)),
        ],
        local,
        offset: [
            random.pick(&[0, 0, 0, 5, 64, 1 << 31]),
            random.pick(&[0, 3]),
        ],
        argument: random.pick(&[0, 1, 2, 3, 15, 17, 31, 32, 67, !0]),
    }
}

/// Every third program has its width and coarsening forced, since the cost model avoids most pairs.
/// That schedule optimises nothing, so it tests SPIR-V as the frontend leaves it too.
fn schedule(program: u64) -> Option<Schedule> {
    let random = &mut Random(program);
    let (width, factor) = (random.pick(&[2, 4, 8, 16, 64]), random.pick(&[2, 4, 8]));
    let script = format!(
        r#"!op = !transform.any_op
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%0: !op) {{
            %1 = transform.apply_registered_pass "vectorize" with options = {{width = {width}}} to %0 : (!op) -> !op
            %2 = transform.apply_registered_pass "coarsen" with options = {{factor = {factor}}} to %1 : (!op) -> !op
            transform.yield
          }}
        }}"#
    );
    (program % 3 == 1).then(|| Schedule::parse("forced.mlir", &script).unwrap())
}

/// Prints a line with the verdict on each of `seeds`, which are of one batch. The statements with
/// the numbers `removed` are left out.
pub fn run(route: Route, options: &[String], seeds: Range<u64>, removed: &[usize]) {
    let context = Context::new(&Device::select(None).unwrap()).unwrap();
    let queue = Queue::new(&context).unwrap();
    let mut options = Options::parse(options).unwrap();
    options.schedule = schedule(seeds.start / BATCH).filter(|_| route != Route::Driver);
    let mut cases: Vec<Case> = seeds.map(Case::new).collect();
    let mut source = prelude();
    for case in &mut cases {
        case.kernel.remove(removed);
        source += &case.kernel.to_string();
    }
    let program = Program::build(
        &context,
        "random.cl",
        &source,
        &options,
        Routing::only(route),
    );
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    for case in cases {
        let seed = case.kernel.seed;
        let fault = case
            .run(&program, &queue)
            .unwrap_or_else(|error| panic!("{error}"));
        println!("\nverdict {seed} {}", fault.unwrap_or_default());
    }
}
