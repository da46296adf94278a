//! How the driver is linked.

fn main() {
    // Its threads and callbacks outlive a loader's `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // A loader, or another driver, may export functions of the same names.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions");
}
