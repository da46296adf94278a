//! Compiles kernels and runs them on plain memory, with no OpenCL.
#![allow(unsafe_code)]

use std::sync::Arc;

use kiln_abi::target::AddressBits;
use kiln_checker::Log;
use kiln_compiler::{Options, Program};
use kiln_executor::{Arg, Error, Kernel, Shape, run};

const CORES: usize = 4;

fn kernel(source: &str, check: Option<Log>) -> Kernel {
    let options = Options::parse(&["-cl-std=CL2.0".to_owned()]).unwrap();
    let program = Program::compile("k.cl", source, &options, AddressBits::Bits64).unwrap();
    Kernel::new(&program, &program.kernels()[0], check).unwrap()
}

fn buffer(words: &mut [u32]) -> Arg<'static> {
    Arg::Buffer {
        address: words.as_mut_ptr().expose_provenance(),
        size: size_of_val(words),
    }
}

fn line(global: usize, local: Option<usize>) -> Shape {
    Shape {
        dimensions: 1,
        global: [global, 1, 1],
        local: local.map(|local| [local, 1, 1]),
        offset: [0; 3],
    }
}

fn launch(kernel: &Kernel, args: &[Arg], shape: &Shape) {
    let job = Arc::new(kernel.job(args, shape, CORES).unwrap());
    // SAFETY: each test keeps its buffers, and only the checked kernel leaves them.
    unsafe { run(&job) };
    assert!(job.is_done());
}

const APPEND_DIGIT: &str = "kernel void k(global uint *p, uint digit) {
    p[get_global_id(0)] = p[get_global_id(0)] * 10 + digit;
}";

#[test]
fn groups_share_local_memory_across_a_barrier() {
    let reverse = kernel(
        "kernel void k(global uint *p, local uint *tile) {
            size_t i = get_local_id(0);
            tile[i] = p[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            p[get_global_id(0)] = tile[get_local_size(0) - 1 - i];
        }",
        None,
    );
    let mut words = Vec::from_iter(0..4096);
    let args = [buffer(&mut words), Arg::Local(64 * 4)];
    launch(&reverse, &args, &line(4096, Some(64)));
    assert_eq!(words, Vec::from_iter((0..4096).map(|i| i ^ 63)));
}

#[test]
fn a_non_uniform_launch_runs_every_part() {
    let describe = kernel(
        "kernel void k(global uint *p) {
            p[get_global_id(0)] = get_num_groups(0) * 100 + get_group_id(0) * 10 + get_local_size(0);
        }",
        None,
    );
    let mut words = [0; 7];
    launch(&describe, &[buffer(&mut words)], &line(7, Some(3)));
    assert_eq!(words, [303, 303, 303, 313, 313, 313, 321]);
}

#[test]
fn chained_jobs_run_in_order_and_none_joins_after_the_end() {
    let (append, mut words) = (kernel(APPEND_DIGIT, None), [0; 100]);
    let memory = buffer(&mut words);
    let [first, second, late] = [1u32, 2, 3].map(|digit| {
        let args = [memory, Arg::Value(&digit.to_ne_bytes())];
        Arc::new(append.job(&args, &line(100, None), CORES).unwrap())
    });
    assert!(first.chain(&second));
    // SAFETY: the kernel stays inside `words`.
    unsafe { run(&first) };
    assert!(!second.chain(&late));
    assert_eq!(words, [12; 100]);
}

#[test]
fn comparing_variants_leaves_memory_as_it_was() {
    let (append, mut words) = (kernel(APPEND_DIGIT, None), [4; 100]);
    let args = [buffer(&mut words), Arg::Value(&7u32.to_ne_bytes())];
    // SAFETY: the kernel stays inside `words`.
    unsafe { append.compare_variants(&args, &line(100, None), CORES) }.unwrap();
    assert_eq!(words, [4; 100]);
}

#[test]
fn only_a_kernel_that_is_given_a_log_is_checked() {
    let file = tempfile::NamedTempFile::new().unwrap();
    Log::create(file.path(), &Default::default()).unwrap();
    let mut words = [0; 9];
    let args = [buffer(&mut words[..8]), Arg::Value(&7u32.to_ne_bytes())];
    launch(&kernel(APPEND_DIGIT, None), &args, &line(8, None));
    assert!(Log::read(file.path()).unwrap().is_empty());

    let checked = kernel(APPEND_DIGIT, Some(Log::at(file.path())));
    launch(&checked, &args, &line(9, None));
    assert!(!Log::read(file.path()).unwrap().is_empty());
    assert_eq!(words, [77, 77, 77, 77, 77, 77, 77, 77, 0]);
}

#[test]
fn an_image_of_an_unknown_format_gets_no_job() {
    let reader = kernel("kernel void k(read_only image2d_t image) {}", None);
    let job = reader.job(&[Arg::Image(None)], &line(1, None), CORES);
    assert!(matches!(job, Err(Error::Load(_))));
}
