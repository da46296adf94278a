//! Run time on each route of the default device, for one kernel of each kind that stresses a
//! different part of Kiln. `make bench` covers all of kernels/, and other drivers.
//!
//! `cargo bench --bench run_time`

use criterion::{Criterion, criterion_group, criterion_main};
use kiln_compiler::Options;
use kiln_runtime::{Arg, Buffer, Checks, Context, NdRange, Program, Queue, Result, Routing};

/// Times a source's only kernel from enqueue to completion.
fn time(
    criterion: &mut Criterion,
    context: &Context,
    name: &str,
    source: &str,
    args: &[Arg],
    range: &NdRange,
) -> Result<()> {
    let queue = Queue::new(context)?;
    let mut group = criterion.benchmark_group(name);
    for &route in context.device().routes() {
        let program = Program::build(
            context,
            name,
            source,
            &Options::default(),
            Routing::only(route),
        )?;
        let kernel = program.kernel(&program.kernels()[0].name)?;
        let launch = || {
            queue
                .launch(&kernel, args, range)
                .and_then(|_| queue.finish())
        };
        // The first launch makes the code.
        launch()?;
        group.bench_function(route.name(), |bencher| {
            bencher.iter(|| launch().expect("the launch worked before"))
        });
    }
    Ok(())
}

fn ones(context: &Context, length: usize) -> Result<Buffer> {
    Buffer::from_slice(context, &vec![1.0_f32; length])
}

/// One work-item shows the cost of a launch, and millions show the use of memory bandwidth.
fn saxpy(criterion: &mut Criterion, context: &Context, length: usize) -> Result<()> {
    let (n, x, y) = (
        length as i32,
        ones(context, length)?,
        ones(context, length)?,
    );
    let args = [
        Arg::value(&n),
        Arg::value(&0.5_f32),
        Arg::Buffer(&x),
        Arg::Buffer(&y),
    ];
    let (name, source) = (
        format!("saxpy-{length}"),
        include_str!("../kernels/saxpy.cl"),
    );
    time(
        criterion,
        context,
        &name,
        source,
        &args,
        &NdRange::new(&[length]),
    )
}

/// A uniform loop around arithmetic.
fn matmul(criterion: &mut Criterion, context: &Context) -> Result<()> {
    const SIDE: usize = 256;
    let side = Arg::value(&(SIDE as i32));
    let [a, b, c] = [(); 3].map(|()| ones(context, SIDE * SIDE));
    let args = [
        side,
        side,
        side,
        Arg::Buffer(&a?),
        Arg::Buffer(&b?),
        Arg::Buffer(&c?),
    ];
    let range = NdRange::new(&[SIDE, SIDE]).with_local(&[16, 16]);
    time(
        criterion,
        context,
        "matmul",
        include_str!("../kernels/matmul.cl"),
        &args,
        &range,
    )
}

/// Barriers in a loop, with fewer and fewer work-items active.
fn reduce(criterion: &mut Criterion, context: &Context) -> Result<()> {
    const LENGTH: usize = 1 << 20;
    const GROUP: usize = 256;
    let (data, partial) = (ones(context, LENGTH)?, ones(context, LENGTH / GROUP)?);
    let args = [
        Arg::Buffer(&data),
        Arg::Buffer(&partial),
        Arg::Local(4 * GROUP),
        Arg::value(&(LENGTH as u32)),
    ];
    let range = NdRange::new(&[LENGTH]).with_local(&[GROUP]);
    time(
        criterion,
        context,
        "reduce",
        include_str!("../kernels/reduce.cl"),
        &args,
        &range,
    )
}

fn time_all(criterion: &mut Criterion) -> Result<()> {
    let context = Context::select(None, &Checks::default())?;
    saxpy(criterion, &context, 1)?;
    saxpy(criterion, &context, 1 << 22)?;
    matmul(criterion, &context)?;
    reduce(criterion, &context)
}

fn run_time(criterion: &mut Criterion) {
    time_all(criterion).unwrap_or_else(|error| panic!("{error}"));
}

criterion_group!(benches, run_time);
criterion_main!(benches);
