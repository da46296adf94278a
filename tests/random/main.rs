//! Random kernels with divergence, early exits, barriers and wrapping indices must give on the
//! `native` route what a plain interpreter gives.
//!
//! `KILN_TEST_SEEDS=FIRST..END` runs other seeds than the usual ones.

mod generate;
mod model;
mod syntax;

use std::ops::Range;
use std::process::Command;

use generate::Random;
use kiln_compiler::{Options, Schedule};
use kiln_runtime::{Arg, Buffer, Context, Device, NdRange, Program, Queue, Route, Routing};
use model::{Launch, Memory};
use syntax::{INPUT_LEN, SLOTS};

const SEEDS: &str = "KILN_TEST_SEEDS";

fn seeds() -> Range<u64> {
    let text = std::env::var(SEEDS).unwrap_or("0..100".into());
    let (first, end) = text.split_once("..").expect("seeds are FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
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

/// Every third kernel has its width and coarsening forced, since the cost model avoids most pairs.
fn options(random: &mut Random) -> Options {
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
    let mut options = Options::default();
    options.schedule =
        (random.below(3) == 0).then(|| Schedule::parse("forced.mlir", &script).unwrap());
    options
}

fn check(seed: u64, queue: &Queue) -> kiln_runtime::Result<()> {
    let random = &mut Random(seed);
    let (kernel, launch) = (generate::kernel(random), launch(random));
    let mut memory = Memory {
        input: (0..INPUT_LEN)
            .map(|_| random.word() >> random.pick(&[0, 24, 24, 30]))
            .collect(),
        output: vec![0xdead; 2 * SLOTS as usize * launch.global[0] * launch.global[1]],
        totals: [0; 2],
    };
    let (context, source) = (queue.context(), kernel.to_string());
    println!("seed {seed}, {launch:?}\n{source}");
    let input = Buffer::from_slice(context, &memory.input)?;
    let output = Buffer::from_slice(context, &memory.output)?;
    let total = Buffer::from_slice(context, &memory.totals)?;
    let program = Program::build(
        context,
        "random.cl",
        &source,
        &options(random),
        Routing::only(Route::Native),
    )?;
    let args = [
        Arg::Buffer(&input),
        Arg::Buffer(&output),
        Arg::Buffer(&total),
        Arg::value(&launch.argument),
    ];
    let range = NdRange::new(&launch.global)
        .with_local(&launch.local)
        .with_offset(&launch.offset);
    queue.launch(&program.kernel("k")?, &args, &range)?;

    model::run(&kernel, &launch, &mut memory);
    let found: Vec<u32> = queue.read(&output)?;
    if let Some(at) = (0..found.len()).find(|&at| found[at] != memory.output[at]) {
        panic!(
            "seed {seed}: out[{at}] is {}, not {}",
            found[at], memory.output[at]
        );
    }
    assert_eq!(queue.read::<u32>(&total)?, memory.totals, "seed {seed}");
    Ok(())
}

#[test]
fn kernels_agree_with_the_model() {
    let context = Context::new(&Device::select(Some("pocl")).unwrap()).unwrap();
    let queue = Queue::new(&context).unwrap();
    for seed in seeds() {
        check(seed, &queue).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn so_they_do_with_the_vectors_of_other_processors() {
    for (isa, seeds) in [
        ("sse2", "100..130"),
        ("avx2", "130..160"),
        ("avx512", "160..190"),
    ] {
        let run = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "kernels_agree_with_the_model"])
            .envs([("KILN_VECTOR_ISA", isa), (SEEDS, seeds)])
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&run.stdout);
        assert!(
            run.status.success() && report.contains("1 passed"),
            "{isa}: {report}"
        );
    }
}
