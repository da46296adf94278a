//! Kernels of integers, vectors and structs, with every kind of control flow and with barriers.

mod generate;
mod model;
mod spell;
mod syntax;
mod types;

use kiln_runtime::{Arg, Buffer, NdRange, Program, Queue};

use self::model::{Lanes, Launch, Memory};
pub use self::spell::prelude;
use self::syntax::{INPUT_LEN, Kernel, SLOTS};
use self::types::Type;
use crate::random::Random;
use crate::trial;

/// All that a seed stands for.
pub struct Case {
    kernel: Kernel,
    launch: Launch,
    input: Vec<u32>,
    statements: usize,
}

impl Case {
    pub fn new(seed: u64, removed: &[usize]) -> Case {
        let random = &mut Random(seed);
        let (mut kernel, launch) = (generate::kernel(seed, random), launch(random));
        let word = |_| random.word() >> random.pick(&[0, 0, 24, 24, 30]);
        Case {
            statements: kernel.remove(removed),
            kernel,
            launch,
            input: (0..INPUT_LEN).map(word).collect(),
        }
    }
}

impl trial::Case for Case {
    fn source(&self) -> String {
        format!("// {:?}\n{}", self.launch, self.kernel)
    }

    fn statements(&self) -> usize {
        self.statements
    }

    fn run(&self, program: &Program, queue: &Queue) -> kiln_runtime::Result<Option<String>> {
        let Case {
            kernel,
            launch,
            input,
            ..
        } = self;
        let (count, context) = (launch.global[0] * launch.global[1], queue.context());
        let mut memory = Memory {
            input: input.clone(),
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

        model::run(kernel, launch, &mut memory);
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
