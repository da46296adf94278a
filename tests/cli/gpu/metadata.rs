//! The `kernel_arg_*` metadata that LLVM is given for each target, against clang's.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crate::shell::{Shell, in_repository, output};

/// For each kernel, the name and the operands of each list.
fn argument_metadata(ir: &str) -> BTreeMap<&str, BTreeMap<&str, &str>> {
    let nodes: BTreeMap<_, _> = ir
        .lines()
        .filter_map(|line| line.split_once(" = "))
        .collect();
    let is_kernel = |line: &&str| {
        line.starts_with("define")
            && line
                .split(' ')
                .any(|word| ["spir_kernel", "ptx_kernel", "amdgpu_kernel"].contains(&word))
    };
    let mut kernels = BTreeMap::new();
    for definition in ir.lines().filter(is_kernel) {
        let name = definition.split(['@', '(']).nth(1).unwrap();
        let lists = definition.split(" !kernel_arg_").skip(1).map(|attachment| {
            let words: Vec<_> = attachment.split(' ').collect();
            (words[0], nodes[words[1]])
        });
        kernels.insert(name, lists.collect::<BTreeMap<_, _>>());
    }
    assert!(
        !kernels.is_empty() && kernels.values().all(|lists| lists.len() == 6),
        "{ir}"
    );
    kernels
}

/// `emit` says how Kiln is to compile for clang's `triple`.
fn compare(triple: &str, emit: &str) {
    const OPTIONS: &str = "k.cl -cl-std=CL1.2 -cl-kernel-arg-info -cl-opt-disable -w";
    let is_gpu = triple != "spir64";
    let samples = include_str!("../../../frontend/tests/signatures/arguments.cl");
    let mut sources = vec![samples.to_owned()];
    let files = fs::read_dir(in_repository("kernels"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "cl"));
    sources.extend(files.map(|path| fs::read_to_string(path).unwrap()));
    for source in sources {
        let shell = Shell::new();
        shell.write("k.cl", &source);
        let kiln = env!("CARGO_BIN_EXE_kiln");
        output(
            Command::new(kiln)
                .args(format!("compile {OPTIONS} --emit {emit} -o out").split(' '))
                .env("KILN_LLVM_DUMP", shell.path("dump"))
                .current_dir(shell.path("")),
        );
        let ours = if is_gpu {
            dumped_ir(&shell)
        } else {
            shell.read("out")
        };
        let clangs = shell.tool(&format!(
            "clang-22 -target {triple} -nogpulib -Xclang -cl-ext=+cl_khr_3d_image_writes -S -emit-llvm -o - {OPTIONS}"
        ));
        assert_eq!(argument_metadata(&ours), argument_metadata(&clangs));
    }
}

fn dumped_ir(shell: &Shell) -> String {
    let mut files = fs::read_dir(shell.path("dump"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let file = files.find(|path| path.extension().is_some_and(|extension| extension == "ll"));
    fs::read_to_string(file.unwrap()).unwrap()
}

#[test]
fn on_spir() {
    compare("spir64", "llvm");
}

#[test]
fn on_nvptx() {
    compare("nvptx64-nvidia-nvcl", "ptx");
}

#[test]
fn on_amdgpu() {
    compare("amdgcn-amd-amdhsa", "amdgcn --arch gfx90a");
}

/// SPIR-V has no place for base types, and Kiln puts all global memory in one storage class.
#[test]
fn khronos_translator_reads_it_back_from_spirv() {
    let shell = Shell::new();
    let samples = include_str!("../../../frontend/tests/signatures/arguments.cl");
    let samples = samples
        .replace("opencl_global_device", "opencl_global")
        .replace("opencl_global_host", "opencl_global");
    let samples = samples.lines().filter(|line| !line.contains("void images"));
    shell.write("k.cl", &samples.collect::<Vec<_>>().join("\n"));
    shell.succeeds("compile k.cl -w -cl-kernel-arg-info");
    shell.tool(
        "llvm-spirv-15 -r k.spv -o k.bc --spirv-gen-kernel-arg-name-md \
         --preserve-ocl-kernel-arg-type-metadata-through-string",
    );
    let texts = [
        shell.tool("llvm-dis-22 k.bc -o -"),
        shell.tool("clang-22 -target spir64 -S -emit-llvm -o - -cl-kernel-arg-info -w k.cl"),
    ];
    let [read, clangs] = texts.each_ref().map(|text| {
        let mut kernels = argument_metadata(text);
        for lists in kernels.values_mut() {
            lists.remove("base_type");
        }
        kernels
    });
    assert_eq!(read, clangs);
}
