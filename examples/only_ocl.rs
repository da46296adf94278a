//! A program that uses the `ocl` crate and knows nothing of Kiln. Run it under `kiln exec`.

const SOURCE: &str = "kernel void add(global float *a, float n) { a[get_global_id(0)] += n; }";

fn main() -> ocl::Result<()> {
    let setup = ocl::ProQue::builder().src(SOURCE).dims(1000).build()?;
    let buffer = setup.create_buffer::<f32>()?;
    let add = setup
        .kernel_builder("add")
        .arg(&buffer)
        .arg(1.5f32)
        .build()?;

    assert!(add.set_arg(1, 1u64).is_err());
    // SAFETY: the kernel stays inside the buffer.
    #[allow(unsafe_code)]
    unsafe {
        add.enq()?;
        add.enq()?;
    }
    let mut numbers = vec![0.0; 1000];
    buffer.read(&mut numbers).enq()?;
    assert_eq!(numbers, [3.0; 1000]);
    Ok(())
}
