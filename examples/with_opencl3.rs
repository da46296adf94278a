//! Kiln's kernels among the commands of a program that uses `opencl3`.
#![allow(unsafe_code)]

use std::error::Error;
use std::ptr;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;

const SOURCE: &str =
    "kernel void square(global int *p) { p[get_global_id(0)] *= p[get_global_id(0)]; }";

fn main() -> Result<(), Box<dyn Error>> {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let context = Context::from_device(&Device::new(*devices.first().ok_or("no device")?))?;
    #[allow(deprecated)]
    let queue = CommandQueue::create_default(&context, 0)?;
    let mut numbers = [1, 2, 3, 4];
    // SAFETY: the buffer has no host pointer.
    let mut buffer = unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, 4, ptr::null_mut()) }?;

    let kiln = kiln::Queue::from_opencl3(&queue)?;
    let square = kiln
        .compile(SOURCE, &kiln::Options::new())?
        .kernel("square")?;
    let shared = kiln.share_opencl3(&buffer)?;

    // SAFETY: the copies block, and the buffer has an element for each number and work-item.
    unsafe {
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &numbers, &[])?;
        kiln.launch(&square, shared.len(), &[&shared])?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut numbers, &[])?;
    }
    assert_eq!(numbers, [1, 4, 9, 16]);
    println!("{numbers:?}, by the {} route", square.route());
    Ok(())
}
