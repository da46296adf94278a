//! Runs the SPIR-V that build.rs made, on a device that takes SPIR-V.

const SCALE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/scale.spv"));

fn main() -> kiln::Result<()> {
    let queue = kiln::Queue::new()?;
    let scale = queue.load_spirv(SCALE)?.kernel("scale")?;
    let numbers = queue.buffer(&[1, 2, 3])?;
    // SAFETY: the buffer has an element for each work-item.
    unsafe { queue.launch(&scale, numbers.len(), &[&numbers]) }?;
    println!("{:?}", queue.read(&numbers)?);
    Ok(())
}
