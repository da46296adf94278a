//! `-cl-opt-disable` on the `spirv` route, where a driver takes Kiln's control flow as it is.

use crate::drivers;
use crate::shell::Shell;

#[test]
fn intels_runtime_follows_every_way_out_of_a_kernel() {
    let (mut shell, source) = (Shell::new(), include_str!("unoptimised.cl"));
    shell.drivers = drivers::intel().into();
    shell.write("k.cl", source);
    let heads = source
        .lines()
        .filter_map(|line| line.strip_prefix("KERNEL("));
    let kernels: Vec<_> = heads.filter_map(|head| head.split(')').next()).collect();
    assert!(kernels.len() > 10);
    for kernel in kernels {
        let run = format!(
            "run k.cl --kernel {kernel} --global 32 --local 8 --arg out=zeros:32 --arg n=21"
        );
        shell.succeeds(&format!("{run} --route driver --out out=right.npy"));
        shell.succeeds(&format!(
            "{run} --route spirv -cl-opt-disable --expect out=right.npy"
        ));
    }
}
