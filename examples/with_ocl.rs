//! Kiln's kernels among the commands of a program that uses `ocl`.
#![allow(unsafe_code)]

use std::error::Error;

use ocl::prm::Float2;
use ocl::{Buffer, Context, Queue};

const SOURCE: &str =
    "kernel void flip(global float2 *p) { p[get_global_id(0)] = p[get_global_id(0)].yx; }";

fn main() -> Result<(), Box<dyn Error>> {
    let context = Context::builder().build()?;
    let queue = Queue::new(&context, context.devices()[0], None)?;
    let mut points = vec![Float2::new(1.0, 2.0), Float2::new(3.0, 4.0)];
    let buffer = Buffer::<Float2>::builder()
        .queue(queue.clone())
        .len(2)
        .build()?;

    let kiln = kiln::Queue::from_ocl(&queue)?;
    let flip = kiln
        .compile(SOURCE, &kiln::Options::new())?
        .kernel("flip")?;
    let shared = kiln.share_ocl(&buffer)?;

    buffer.write(&points).enq()?;
    // SAFETY: the buffer has an element for each work-item.
    unsafe { kiln.launch(&flip, shared.len(), &[&shared]) }?;
    buffer.read(&mut points).enq()?;
    assert_eq!(points, [Float2::new(2.0, 1.0), Float2::new(4.0, 3.0)]);
    println!("{points:?}, by the {} route", flip.route());
    Ok(())
}
