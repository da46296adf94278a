//! How the layer is linked.

fn main() {
    // Its threads and callbacks outlive a loader's `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
