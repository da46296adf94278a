//! Every built-in function, for NVIDIA and for AMD.

use std::collections::BTreeSet;

use kiln_abi::image::{AccessQualifier, ImageType};
use kiln_dialects::builtin::{Base, Builtin, CType, Name, Overload};
use kiln_ir::AddressSpace;

use crate::shell::Shell;

/// The time to compile a kernel grows faster than its length.
const CALLS_IN_A_KERNEL: usize = 16;
/// Bytes that hold any value.
const SLOT: usize = 128;

const PROLOGUE: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PARAMETERS global char *global_, local char *local_, constant char *constant_, sampler_t sampler
#define VARIABLES long16 room[4] = {0}; char *private_ = (char *)room; event_t event = 0;
";

/// Each scalar overload, and for vectors each overload of one width, which differs by function.
fn overloads(builtin: Builtin) -> Vec<Overload> {
    let all = Name::all(builtin).into_iter().flat_map(Overload::all);
    let mut all: Vec<Overload> = all.filter(is_in_opencl_1_2).collect();
    // Only host code has the block reads and writes of images.
    all.retain(|overload| !builtin.is_convergent() || overload.gentype.base.image().is_none());
    let mut widths: Vec<u8> = all.iter().map(|overload| overload.gentype.lanes).collect();
    // Wide vectors are slow to compile, but a few functions have no others.
    let narrowest = widths.iter().copied().min().unwrap_or(1);
    widths.retain(|&lanes| (2..=narrowest.max(4)).contains(&lanes));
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
    let is_read_write = |image: ImageType| image.access == AccessQualifier::ReadWrite;
    !overload.gentype.base.image().is_some_and(is_read_write)
        && pointers.all(|pointer| pointer.space != AddressSpace::Generic)
}

/// A statement whose arguments come from memory and whose result goes there, so that it stays.
fn call(overload: &Overload, number: usize) -> String {
    let value = |ty: &CType, slot: usize| match (ty.pointer, ty.base) {
        (None, Base::Event) => "event".to_owned(),
        (Some(_), Base::Event) => "&event".to_owned(),
        (None, Base::Sampler) => "sampler".to_owned(),
        (None, Base::Image(image)) => image.stem(),
        (Some(_), _) if overload.builtin() == Builtin::Printf => "\"text\"".to_owned(),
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
        let images = overloads.iter().filter_map(|overload| {
            Some(format!(
                ", {} {}",
                overload.gentype,
                overload.gentype.base.image()?.stem()
            ))
        });
        let images = String::from_iter(BTreeSet::from_iter(images));
        format!(
            "kernel void k{number}(PARAMETERS{images}) {{\nVARIABLES\n{calls}{keep_private}\n}}\n"
        )
    });
    PROLOGUE.to_owned() + &kernels.collect::<String>()
}

fn shell_with_builtins(wanted: impl Fn(&Overload) -> bool) -> Shell {
    let mut all = Vec::new();
    // `as_*` is a cast, with no overloads to list, and no source calls for a sampler by name.
    let is_called = |found: &&Builtin| !matches!(found, Builtin::As | Builtin::SamplerLiteral);
    for &builtin in Builtin::ALL.iter().filter(is_called) {
        let overloads = overloads(builtin);
        assert!(!overloads.is_empty(), "{}", builtin.name());
        all.extend(overloads);
    }
    all.retain(wanted);
    let shell = Shell::new();
    shell.write("all.cl", &source(&all));
    shell
}

fn has_half(overload: &Overload) -> bool {
    [overload.gentype.base, overload.result.base].contains(&Base::Half)
}

fn check_ptx(arch: &str, wanted: impl Fn(&Overload) -> bool) {
    let shell = shell_with_builtins(wanted);
    shell.succeeds(&format!(
        "compile all.cl --emit ptx --arch {arch} -o all.ptx"
    ));
    shell.assemble("all.ptx", arch);
}

#[test]
fn ptxas_takes_them_for_sm_70() {
    check_ptx("sm_70", |overload| !has_half(overload));
}

#[test]
fn ptxas_takes_them_for_sm_90() {
    check_ptx("sm_90", |overload| !has_half(overload));
}

#[test]
fn ptxas_takes_those_of_half() {
    // The rest only call bodies that these have.
    check_ptx("sm_70", |overload| {
        let is_repeat = overload.gentype.lanes > 1 && overload.builtin().is_elementwise();
        has_half(overload)
            && !is_repeat
            && (overload.name.rounding.is_none() || overload.gentype.base.is_float())
    });
}

#[test]
fn an_amd_object_defines_them() {
    // AMD's device library has the rest.
    let shell = shell_with_builtins(|overload| {
        overload.gentype.base.image().is_none() && overload.builtin() != Builtin::Printf
    });
    shell.succeeds("compile all.cl --emit amdgcn --arch gfx90a");
    let kernels = shell.read("all.cl").matches("kernel void").count();
    assert_eq!(shell.read_object("all.o").matches(".kd\n").count(), kernels);
}

#[test]
fn spirv_val_takes_those_of_images() {
    let shell = shell_with_builtins(|overload| overload.gentype.base.image().is_some());
    shell.succeeds("compile all.cl -o all.spv");
    shell.tool("spirv-val all.spv");
}

#[test]
fn images_samplers_and_formats_become_those_of_ptx() {
    let shell = Shell::new();
    let images = "
        constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
        __attribute__((noinline)) float4 get(image2d_t from) { return read_imagef(from, tiled, (float2)0.5f); }
        kernel void copy(image2d_t from, write_only image2d_t to, sampler_t unused) {
            write_imagef(to, (int2)0, get(from));
        }";
    shell.write("k.cl", &[crate::printf::SOURCE, images].concat());
    for options in ["-w", "-w -cl-opt-disable"] {
        shell.succeeds(&format!(
            "compile k.cl --emit ptx --arch sm_90 -o k.ptx {options}"
        ));
        shell.assemble("k.ptx", "sm_90");
        let ptx = shell.read("k.ptx");
        let bytes: Vec<_> = "%2.2f,%2.2f,%2.2f,%2.2f\n"
            .bytes()
            .map(|b| b.to_string())
            .collect();
        for wanted in [
            ".param .texref copy_param_0",
            ".param .surfref copy_param_1",
            ".param .samplerref copy_param_2",
            "addr_mode_2 = wrap, filter_mode = linear }",
            "sust.p.2d.v4.b32.zero",
            &bytes.join(", "),
        ] {
            assert!(ptx.contains(wanted), "{options}: no `{wanted}` in\n{ptx}");
        }
        shell.succeeds(&format!(
            "compile k.cl --emit amdgcn --arch gfx90a -o k.o {options}"
        ));
        let notes = shell.tool("llvm-readelf-22 --notes k.o");
        let kinds = notes
            .lines()
            .filter_map(|line| line.trim().strip_prefix(".value_kind:"));
        let kinds: Vec<_> = kinds.map(str::trim).collect();
        assert!(
            kinds
                .windows(3)
                .any(|three| three == ["image", "image", "sampler"]),
            "{notes}"
        );
    }
}
