#[allow(unsafe_code)]
fn main() -> kiln::Result<()> {
    let source = "kernel void saxpy(global float *y, global const float *x, float a) {
        y[get_global_id(0)] += a * x[get_global_id(0)];
    }";
    let queue = kiln::Queue::new()?;
    let program = queue.compile(source, &kiln::Options::new())?;
    let x = queue.buffer(&[1f32, 2.0, 3.0])?;
    let y = queue.buffer(&[10f32; 3])?;
    // SAFETY: each work-item stays at its own index, and both buffers have one for each.
    unsafe { queue.launch(&program.kernel("saxpy")?, y.len(), &[&y, &x, &2f32]) }?;
    assert_eq!(queue.read(&y)?, [12.0, 14.0, 16.0]);
    Ok(())
}
