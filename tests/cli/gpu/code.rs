//! PTX and AMD code objects: their makers' tools must read them, and their interfaces must be the
//! ones that clang gives the same kernels.

use std::fs;

use kiln_abi::gpu::GpuArch;

use crate::shell::{Shell, in_repository};

const ARGUMENTS: &str = "\
typedef struct { char c; double d; short s; } mixed;
typedef struct { char text[3]; } small;
typedef struct { float4 v; int i; } wide;
constant int table[3] = {5, 6, 7};
constant int *constant rows[2] = {table, table + 1};
kernel __attribute__((reqd_work_group_size(8, 4, 2)))
void arguments(global double *out, const global float4 *restrict in, local short *scratch,
               constant int *weights, char c, mixed m, small t, ushort u, wide w, float3 v,
               char3 b, long l, double d, volatile global int *counter) {
    int private_array[40];
    for (int i = 0; i < 40; i++) private_array[i] = weights[i] + rows[c][i & 1];
    scratch[get_local_id(0)] = private_array[u] + atomic_inc(counter);
    barrier(CLK_LOCAL_MEM_FENCE);
    m.s += t.text[c];
    out[get_global_id(0)] = in[l].w + scratch[m.s] + m.d * d + w.v.y + v.z + b.z;
}
";

/// A shell with all of kernels/ and tests/cases/, and the names of their files.
fn shell_with_kernels() -> (Shell, Vec<String>) {
    let (shell, mut names) = (Shell::new(), vec!["arguments.cl".to_owned()]);
    shell.write(&names[0], ARGUMENTS);
    for folder in ["kernels", "tests/cases"] {
        for entry in fs::read_dir(in_repository(folder)).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if name.ends_with(".cl") {
                fs::copy(entry.path(), shell.path(&name)).unwrap();
                names.push(name);
            }
        }
    }
    assert!(names.contains(&"saxpy.cl".into()) && names.len() > 30);
    (shell, names)
}

/// The name and the parameters of each kernel.
fn ptx_interface(ptx: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for entry in ptx.split("\n.entry ").skip(1) {
        let header = entry.lines().take_while(|line| *line != ")");
        lines.extend(header.map(|line| line.trim_end_matches(',')));
    }
    assert!(!lines.is_empty(), "{ptx}");
    lines
}

#[test]
fn ptxas_takes_every_kernel_and_its_parameters_are_clangs() {
    let (shell, names) = shell_with_kernels();
    for (name, arch) in names.iter().zip(["sm_70", "sm_90"].into_iter().cycle()) {
        shell.succeeds(&format!("compile {name} --emit ptx --arch {arch} -o k.ptx"));
        shell.assemble("k.ptx", arch);
        let clangs = shell.tool(&format!(
            "clang-22 -target nvptx64-nvidia-nvcl -march=sm_35 -nogpulib -cl-std=CL1.2 \
             -Xclang -cl-ext=+cl_khr_fp16 -w -S -o - {name}"
        ));
        assert_eq!(
            ptx_interface(&shell.read("k.ptx")),
            ptx_interface(&clangs),
            "{name}"
        );
    }
}

/// What the metadata says of each kernel but for its use of registers and its hidden arguments.
fn amd_interface(notes: &str, ignored: &[&str]) -> Vec<String> {
    const KERNEL_KEYS: [&str; 5] = [
        "    .name:",
        "    .symbol:",
        "    .max_flat_workgroup_size:",
        "    .reqd_workgroup_size:",
        "    .wavefront_size:",
    ];
    let mut items: Vec<String> = Vec::new();
    for line in notes.lines() {
        let opens =
            line.starts_with("      - ") || KERNEL_KEYS.iter().any(|key| line.starts_with(key));
        if opens {
            items.push(String::new());
        }
        if (opens || line.starts_with("        .")) && !ignored.iter().any(|key| line.contains(key))
        {
            *items.last_mut().unwrap() += line.trim_start_matches([' ', '-']);
        }
    }
    items.retain(|item| !item.contains("hidden_"));
    assert!(
        items.iter().any(|item| item.contains(".value_kind")),
        "{notes}"
    );
    items
}

#[test]
fn llvm_reads_every_amd_object_and_its_arguments_are_clangs() {
    let (shell, names) = shell_with_kernels();
    for (name, arch) in names.iter().zip(["gfx90a", "gfx1100"].iter().cycle()) {
        let options = format!("{name} -cl-std=CL1.2 -cl-kernel-arg-info -w");
        shell.succeeds(&format!(
            "compile {options} --emit amdgcn --arch {arch} -o k.o"
        ));
        shell.tool(&format!(
            "clang-22 -target amdgcn-amd-amdhsa -mcpu={arch} -nogpulib -c -o clang.o {options}"
        ));
        // The first is the optimiser's finding, and Kiln does not trust the second across barriers.
        let ignored = match shell.read(name).contains("barrier") {
            true => &[".actual_access:", ".is_restrict:"][..],
            false => &[".actual_access:"],
        };
        let ours = amd_interface(&shell.read_object("k.o"), ignored);
        let clangs = shell.tool("llvm-readelf-22 --notes clang.o");
        assert_eq!(ours, amd_interface(&clangs, ignored), "{name}");
        let header = shell.tool("llvm-readelf-22 --file-header k.o");
        assert!(
            header.contains("REL (Relocatable") && header.contains(arch),
            "{header}"
        );
        let code = shell.tool("llvm-objdump-22 --disassemble-all -j .text -j .rodata k.o");
        assert!(
            code.contains("s_endpgm") && code.contains(".end_amdhsa_kernel"),
            "{name}"
        );
    }
}

#[test]
fn every_architecture_gets_code() {
    let shell = Shell::new();
    shell.write("k.cl", ARGUMENTS);
    for arch in GpuArch::all() {
        if arch.is_nvidia() {
            shell.succeeds(&format!("compile k.cl --emit ptx --arch {arch} -o k.ptx"));
            shell.assemble("k.ptx", &arch.to_string());
        } else {
            shell.succeeds(&format!("compile k.cl --emit amdgcn --arch {arch}"));
            assert!(
                shell
                    .read_object("k.o")
                    .contains(&format!("amdhsa--{arch}"))
            );
        }
    }
}

/// The PTX for a kernel with this body, which ptxas has taken.
fn ptx(body: &str, options: &str) -> String {
    let shell = Shell::new();
    let parameters = "global long *n, global float *x, local int *scratch, global int *restrict p";
    shell.write("k.cl", &format!("kernel void k({parameters}) {{ {body} }}"));
    shell.succeeds(&format!(
        "compile k.cl --emit ptx --arch sm_90 -o k.ptx {options}"
    ));
    shell.assemble("k.ptx", "sm_90");
    shell.read("k.ptx")
}

#[test]
fn ids_and_sizes_come_from_the_drivers_registers() {
    for (call, expected) in [
        ("get_global_id(0)", "ctaid.x envreg3 ntid.x tid.x"),
        ("get_global_id(2)", "ctaid.z envreg5 ntid.z tid.z"),
        ("get_group_id(1)", "ctaid.y envreg1"),
        ("get_num_groups(0)", "envreg6"),
        ("get_global_size(2)", "envreg8 ntid.z"),
        ("get_global_offset(1)", "envreg1 envreg4 ntid.y"),
        ("get_local_id(3)", ""),
    ] {
        let ptx = ptx(&format!("*n = {call};"), "");
        let moves = ptx.lines().filter(|line| line.starts_with("\tmov."));
        let read = moves.filter_map(|line| line.split_once(", %")?.1.strip_suffix(';'));
        let mut read: Vec<&str> = read.collect();
        read.sort_unstable();
        assert_eq!(read.join(" "), expected, "{call}");
    }
}

#[test]
fn the_header_is_the_one_that_nvidias_compiler_writes() {
    let shell = Shell::new();
    shell.write("k.cl", ARGUMENTS);
    let ptx = shell.succeeds("compile k.cl --emit ptx").stdout;
    for line in [
        ".version 6.2\n.target sm_50, texmode_independent\n.address_size 64\n",
        ".param .u64 .ptr .shared .align 2 arguments_param_2,",
        ".param .u64 .ptr .const .align 4 arguments_param_3,",
        ".reqntid 8, 4, 2\n",
        "bar.sync",
    ] {
        assert!(ptx.contains(line), "{line}\n{ptx}");
    }
}

#[test]
fn division_is_as_exact_as_the_options_ask() {
    let body = "x[0] = sqrt(x[1] / x[2]);";
    let fast = ptx(body, "");
    assert!(fast.contains("div.full.f32") && fast.contains("sqrt.approx.f32"));
    let exact = ptx(body, "-cl-fp32-correctly-rounded-divide-sqrt");
    assert!(exact.contains("div.rn.f32") && exact.contains("sqrt.rn.f32"));
}

#[test]
fn llvm_puts_nothing_of_its_own_in_the_place_of_a_body_for_amd() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *x) { *x = native_sqrt(*x); }",
    );
    shell.succeeds("compile k.cl --emit amdgcn --arch gfx90a");
    // LLVM would take its own root, which refines the instruction's.
    let code = shell.tool("llvm-objdump-22 -d k.o");
    assert!(
        code.contains("v_sqrt_f32") && !code.contains("fma"),
        "{code}"
    );
}

#[test]
fn products_are_fused_only_where_that_is_allowed() {
    let body = "x[0] = x[1] * x[2] + x[3];";
    assert!(ptx(body, "").contains("fma.rn.f32"));
    // ptxas may fuse a `mul` that names no rounding.
    let apart = ptx(&format!("\n#pragma OPENCL FP_CONTRACT OFF\n{body}"), "");
    assert!(apart.contains("mul.rn.f32") && !apart.contains("fma"));
}

#[test]
fn local_memory_at_address_zero_is_not_null() {
    let ptx = ptx("*n = scratch != 0;", "");
    assert!(ptx.contains(", -16777216;"), "{ptx}");
}

#[test]
fn restrict_does_not_hide_another_items_store() {
    let ptx = ptx(
        "int first = *p; barrier(CLK_GLOBAL_MEM_FENCE); *n = first + *p;",
        "",
    );
    assert_eq!(ptx.matches("ld.global.b32").count(), 2, "{ptx}");
}

#[test]
fn code_is_made_without_optimisation_too() {
    let ptx = ptx(
        "x[get_global_id(0)] = native_exp(sin(x[get_work_dim()]));",
        "-cl-opt-disable",
    );
    assert!(ptx.contains(".entry k("));
    let shell = Shell::new();
    shell.write("k.cl", ARGUMENTS);
    shell.succeeds("compile k.cl --emit amdgcn --arch gfx1030 -cl-opt-disable");
    assert!(shell.read_object("k.o").contains("arguments.kd"));
}

#[test]
fn flags_that_do_not_fit_are_wrong_usage() {
    let shell = Shell::new();
    for (flags, part) in [
        ("--emit amdgcn", "needs an `--arch` such as gfx90a"),
        (
            "--emit ptx --arch gfx90a",
            "takes an `--arch` such as sm_90",
        ),
        ("--emit ptx --arch sm_99", "expected one of sm_50, "),
        ("--emit ptx --address-bits 32", "have 64-bit addresses"),
        ("--arch sm_90", "`--arch` is for `--emit ptx`"),
        ("--emit llvm --spirv-version 1.2", "is for `--emit spirv`"),
        ("--spirv-version 2", "expected 1.0, "),
    ] {
        let outcome = shell.kiln(&format!("compile saxpy.cl {flags}"));
        assert_eq!(outcome.status, Some(2), "{flags}");
        assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
    }
}

#[test]
fn the_sum_of_a_sub_group_needs_no_barrier() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *x) { *x = sub_group_reduce_add(x[get_local_id(0)]); }",
    );
    let ptx = shell.succeeds("compile k.cl --emit ptx").stdout;
    assert!(ptx.contains("shfl.sync"), "{ptx}");
    assert!(
        !ptx.contains("bar.") && !ptx.contains("barrier") && !ptx.contains(".shared"),
        "{ptx}"
    );
}
