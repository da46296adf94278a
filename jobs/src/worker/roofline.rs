//! The figures of a roofline: the work that a job does, and the most that the device can do.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use kiln_compiler::Options;
use kiln_runtime::{Arg, Buffer, Error, NdRange, Program, Queue, Routing, Source};
use serde::{Deserialize, Serialize};

use super::bound::{BoundJob, Code};
use super::protocol::Start;
use crate::job::{Call, Value};

/// For each compute unit: enough to fill it, and few enough that some launch is not disturbed.
const ITEMS: usize = 1 << 12;
const ROUNDS: usize = 512;
/// A smaller buffer would show the cost of a launch rather than of memory.
const LEAST_WORDS: usize = 1 << 18;
/// How long each kernel of the roof is run again, for its best time.
const TIME: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub struct Roofline {
    /// If not, the job has none, and its integer operations are counted.
    pub counts_floats: bool,
    pub operations: f64,
    /// Every buffer once, and those that change twice.
    pub bytes: f64,
    /// Operations a second.
    pub peak_rate: f64,
    /// Bytes a second.
    pub bandwidth: f64,
}

pub fn measure(
    queue: &Queue,
    source: &Source,
    (start, inputs): (Start, &[Vec<u8>]),
    changed_bytes: usize,
) -> Result<Roofline> {
    let context = queue.context();
    let total: usize = start.sizes.iter().sum();
    let [floats, integers] = count(queue, source, start, inputs)?;
    ensure!(total > 0 && floats + integers > 0, "the job does no work");

    let options = Options::parse(&[format!("-DROUNDS={ROUNDS}")])?;
    let text = include_str!("roofline.cl");
    let roof = Program::build(context, "roofline.cl", text, &options, Routing::default())?;
    let items = ITEMS * context.device().limits().compute_units;
    let most_words = (context.device().limits().buffer_bytes / 4) as usize;
    let words = (total / 4)
        .next_multiple_of(ITEMS)
        .min(most_words)
        .max(LEAST_WORDS)
        .max(2 * items);
    let buffer = Buffer::from_slice(context, &vec![0u32; words])?;
    let best_time = |kernel, items| {
        let (kernel, range) = (roof.kernel(kernel)?, NdRange::new(&[items]));
        let run = || {
            queue
                .launch(&kernel, &[Arg::Buffer(&buffer)], &range)?
                .duration()
        };
        let (mut best, start) = (run()?, Instant::now());
        while start.elapsed() < TIME {
            best = best.min(run()?);
        }
        anyhow::Ok(best.as_secs_f64().max(1e-9))
    };
    let arithmetic = if floats > 0 { "floats" } else { "integers" };
    Ok(Roofline {
        counts_floats: floats > 0,
        operations: if floats > 0 { floats } else { integers } as f64,
        bytes: (total + changed_bytes) as f64,
        peak_rate: (items * 16 * ROUNDS) as f64 / best_time(arithmetic, items)?,
        bandwidth: (8 * words) as f64 / best_time("stream", words)?,
    })
}

/// Runs the job with kernels that count their floating-point and their integer operations.
fn count(queue: &Queue, source: &Source, mut start: Start, inputs: &[Vec<u8>]) -> Result<[u64; 2]> {
    let (context, place) = (queue.context(), start.sizes.len());
    let (options, program) = (&source.options, source.compile(&[])?);
    start.sizes.push(16);
    start.repeats = false;
    let contents = Cursor::new(inputs.concat()).chain(io::repeat(0));
    for call in &mut start.plan.calls {
        call.args.push(Value::Buffer(place));
    }
    let counting = |call: &Call| {
        let text = program.counting(&call.kernel).map_err(Error::from)?;
        let routing = Routing {
            route: None,
            strict: true,
        };
        let built = Program::build(context, "counting.mlir", &text, options, routing)?;
        Ok((Arc::new(built.kernel(&call.kernel)?), call.range()))
    };
    let code = |job: &BoundJob| job.calls().iter().map(counting).collect::<Result<Code>>();
    let mut job = BoundJob::new(queue, start, contents, code)?;
    job.run_first(Duration::ZERO)?;
    let bytes = job.read(place)?;
    let (counts, _) = bytes.as_chunks();
    Ok([0, 1].map(|kind| u64::from_ne_bytes(counts[kind])))
}
