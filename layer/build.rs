//! Keeps the layer loaded for good: its threads and callbacks outlive a loader's `dlclose`.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
