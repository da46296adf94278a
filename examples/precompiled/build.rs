fn main() -> kiln::Result<()> {
    kiln::build::spirv("src/scale.cl", &kiln::Options::new().define("FACTOR", 3))?;
    Ok(())
}
