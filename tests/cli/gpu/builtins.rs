//! Every built-in function, for NVIDIA and for AMD.

use kiln_dialects::builtin::{Base, Builtin, CType, Emit, Name, Overload};
use kiln_ir::AddressSpace;

use crate::shell::Shell;

/// The time to compile a kernel grows faster than its length.
const CALLS_IN_A_KERNEL: usize = 16;
/// Bytes that hold any value.
const SLOT: usize = 128;

const PROLOGUE: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PARAMETERS global char *global_, local char *local_, constant char *constant_
#define VARIABLES long16 room[4] = {0}; char *private_ = (char *)room; event_t event = 0;
";

/// Each scalar overload, and for vectors each overload of one width, which differs by function.
fn overloads(builtin: Builtin) -> Vec<Overload> {
    let all = Name::all(builtin).into_iter().flat_map(Overload::all);
    let mut all: Vec<Overload> = all.filter(is_in_opencl_1_2).collect();
    let mut widths: Vec<u8> = all.iter().map(|overload| overload.gentype.lanes).collect();
    widths.retain(|&lanes| (2..=4).contains(&lanes));
    let width = widths.get(builtin.index() % widths.len().max(1)).copied();
    all.retain(|Overload { gentype, .. }| {
        let is_sampled = Some(gentype.lanes) == width
            && (builtin != Builtin::Convert || gentype.base == Base::Float);
        gentype.lanes == 1 || is_sampled
    });
    all
}

fn is_in_opencl_1_2(overload: &Overload) -> bool {
    let mut pointers = overload.params.iter().filter_map(|param| param.pointer);
    let is_64_bit_atomic =
        matches!(overload.emit(), Emit::Atomic(_)) && overload.gentype.base.bits() == Some(64);
    !is_64_bit_atomic && pointers.all(|pointer| pointer.space != AddressSpace::Generic)
}

/// A statement whose arguments come from memory and whose result goes there, so that it stays.
fn call(overload: &Overload, number: usize) -> String {
    let value = |ty: &CType, slot: usize| match (ty.pointer, ty.base) {
        (None, Base::Event) => "event".to_owned(),
        (Some(_), Base::Event) => "&event".to_owned(),
        (Some(pointer), _) => format!("({ty}){}_", pointer.space.keyword()),
        (None, _) => format!("*(volatile global {ty} *)(global_ + {})", slot * SLOT),
    };
    let args = overload.params.iter().enumerate();
    let args: Vec<String> = args.map(|(slot, ty)| value(ty, slot)).collect();
    let call = format!("{}({})", overload.name, args.join(", "));
    match overload.result.base {
        Base::Void => format!("{call};\n"),
        _ => format!("{} = {call};\n", value(&overload.result, number)),
    }
}

fn source(overloads: &[Overload]) -> String {
    let kernels = overloads.chunks(CALLS_IN_A_KERNEL).enumerate();
    let kernels = kernels.map(|(number, overloads)| {
        let calls: String = overloads.iter().zip(0..).map(|(o, n)| call(o, n)).collect();
        let keep_private = "*(global long16 *)global_ = room[0];";
        format!("kernel void k{number}(PARAMETERS) {{\nVARIABLES\n{calls}{keep_private}\n}}\n")
    });
    PROLOGUE.to_owned() + &kernels.collect::<String>()
}

fn shell_with_every_builtin(has_half: bool) -> Shell {
    let mut all = Vec::new();
    // `as_*` is a cast, with no overloads to list.
    for &builtin in Builtin::ALL.iter().filter(|&&found| found != Builtin::As) {
        let overloads = overloads(builtin);
        assert!(!overloads.is_empty(), "{}", builtin.name());
        all.extend(overloads);
    }
    all.retain(
        |Overload {
             gentype, result, ..
         }| has_half || ![gentype.base, result.base].contains(&Base::Half),
    );
    let shell = Shell::new();
    shell.write("all.cl", &source(&all));
    shell
}

fn check_ptx(arch: &str) {
    // NVIDIA's driver has no `cl_khr_fp16`.
    let shell = shell_with_every_builtin(false);
    shell.succeeds(&format!(
        "compile all.cl --emit ptx --arch {arch} -o all.ptx"
    ));
    shell.assemble("all.ptx", arch);
}

#[test]
fn ptxas_takes_them_for_sm_70() {
    check_ptx("sm_70");
}

#[test]
fn ptxas_takes_them_for_sm_90() {
    check_ptx("sm_90");
}

#[test]
fn an_amd_object_defines_them() {
    let shell = shell_with_every_builtin(true);
    shell.succeeds("compile all.cl --emit amdgcn --arch gfx90a");
    let kernels = shell.read("all.cl").matches("kernel void").count();
    assert_eq!(shell.read_object("all.o").matches(".kd\n").count(), kernels);
}
