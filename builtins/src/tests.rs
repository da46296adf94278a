//! That every overload links. `tests/kernels/builtins` at the root checks the results.

use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_dialects::builtin::{Builtin, Emit, Name, Overload};
use kiln_dialects::cir;
use kiln_frontend::Options;
use kiln_ir::{Module, Report};

use crate::images::waits_for_launch;
use crate::link::is_gpu_primitive;
use crate::machine::Machine;
use crate::{Gpu, calls_in, link_bodies, sections, source};

fn linked(source: &str, target: Target) -> Result<Module, Report> {
    let mut module = kiln_frontend::compile("test.cl", source, &Options::default())?.module;
    link_bodies(&mut module, target)?;
    kiln_ir::verify(&module)?;
    Ok(module)
}

fn caller(number: usize, overload: &Overload) -> String {
    let params = overload.params.iter().enumerate();
    let (params, args): (Vec<_>, Vec<_>) = params
        .map(|(at, ty)| (format!("{ty} a{at}"), format!("a{at}")))
        .unzip();
    format!(
        "void f{number}({}) {{ {}({}); }}\n",
        params.join(", "),
        overload.name,
        args.join(", ")
    )
}

#[test]
fn host_code_is_left_with_primitives_only() {
    for &builtin in Builtin::ALL {
        let overloads = Name::all(builtin)
            .into_iter()
            .flat_map(Overload::all)
            .filter(|overload| {
                overload.emit() == Emit::Builtin
                    && builtin != Builtin::Printf
                    && !waits_for_launch(overload)
                    && (overload.gentype.lanes == 1
                        || builtin != Builtin::Convert && overload.gentype.lanes <= 3)
                    && !overload.to_string().contains("generic")
            });
        let source: String = overloads
            .enumerate()
            .map(|(number, overload)| caller(number, &overload))
            .collect();
        let module = linked(&source, Target::Host(VectorIsa::Avx2))
            .unwrap_or_else(|report| panic!("{}", report.render(false)));
        for call in calls_in(&module, module.root()) {
            if call
                .overload(&module)
                .is_some_and(|found| waits_for_launch(&found))
            {
                continue;
            }
            let overload = call.lane_overload(&module).unwrap();
            assert!(
                overload.builtin().is_out_of_line()
                    || overload
                        .builtin()
                        .intrinsic(overload.gentype.base)
                        .is_some(),
                "{overload}"
            );
        }
    }
}

#[test]
fn each_gpu_has_a_body_or_a_primitive_for_every_overload() {
    // Only bodies call those with underscores, and not for every type.
    let public = (Builtin::ALL.iter()).filter(|builtin| !builtin.name().starts_with("__"));
    let names = public.flat_map(|&builtin| Name::all(builtin));
    let overloads = names.flat_map(Overload::all);
    for overload in overloads.filter(|overload| overload.emit() == Emit::Builtin) {
        // Only host code has the block reads and writes of images.
        if overload.builtin().is_convergent() && waits_for_launch(&overload) {
            continue;
        }
        // A call on vectors becomes a call for each lane.
        if overload.builtin().is_elementwise() && overload.gentype.lanes > 1 {
            continue;
        }
        for (arch, is_relaxed) in [("sm_90", false), ("sm_90", true), ("gfx90a", false)] {
            let arch = arch.parse().unwrap();
            let gpu = Gpu { arch, is_relaxed };
            let has_body = sections::body(&overload, Machine::Gpu(gpu)).is_some();
            assert!(
                has_body || is_gpu_primitive(&overload, gpu),
                "{arch}: {overload}"
            );
        }
    }
}

#[test]
fn a_body_is_linked_once_and_clashes_with_no_name() {
    let source = "float body(float x) { return x; }
        float4 reduce(float4 x) { return fdim(x, 1.0f) + fdim(body(x.y), 2.0f); }";
    let mut module = linked(source, Target::Host(VectorIsa::Sse2)).unwrap();
    link_bodies(&mut module, Target::Host(VectorIsa::Sse2)).unwrap();
    let names: Vec<_> = cir::functions(&module)
        .iter()
        .map(|function| function.name(&module))
        .collect();
    assert_eq!(names, ["body", "reduce", "_Z4fdimff.body"]);
}

#[test]
fn each_body_for_images_compiles() {
    let names = Builtin::ALL.iter().map(|&builtin| Name::plain(builtin));
    for overload in names.flat_map(Overload::all).filter(waits_for_launch) {
        let text = source::source(&overload, Target::Host(VectorIsa::Avx2).into(), None).unwrap();
        if let Err(report) = kiln_frontend::compile("body.cl", &text, &Options::default()) {
            panic!("{overload}: {}", report.render(false));
        }
    }
}

#[test]
fn spir_keeps_the_built_ins_that_drivers_get_right() {
    let source = "int f(float x, int n) { return exp(x) + mad_sat(n, n, n); }";
    let module = linked(source, Target::Spir(AddressBits::Bits64)).unwrap();
    let calls = calls_in(&module, module.root());
    let names: Vec<_> = calls
        .iter()
        .map(|call| module.str(call.name(&module)))
        .collect();
    assert_eq!(names, ["exp", "convert_int_sat"]);
}
