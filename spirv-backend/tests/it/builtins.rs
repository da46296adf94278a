//! Every overload in the table of built-ins.

use std::collections::BTreeSet;
use std::fmt::Write;

use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{Base, Builtin, CType, Name, Overload};
use kiln_ir::AddressSpace;
use kiln_spirv_backend::Version;

use crate::support::{WIDTHS, after, check, count, kernel, parse, validated};

fn llvm_type(ty: CType, bits: AddressBits) -> String {
    let base = ty.base.canonical(bits);
    let element = match (ty.pointer, base.bits()) {
        (Some(pointer), _) => return format!("!llvm.ptr<{}>", pointer.space as u32),
        (_, Some(width)) if base.is_float() => format!("f{width}"),
        (_, Some(width)) => format!("i{width}"),
        _ if base == Base::Event => r#"!llvm.target<"spirv.Event">"#.into(),
        _ => "()".into(),
    };
    match ty.lanes {
        1 => element,
        lanes => format!("vector<{lanes}x{element}>"),
    }
}

/// A declaration of the overload, and a function that calls it.
fn caller(overload: &Overload, bits: AddressBits) -> String {
    let types: Vec<String> = overload
        .params
        .iter()
        .map(|&ty| llvm_type(ty, bits))
        .collect();
    let args: Vec<String> = (0..types.len()).map(|at| format!("%{at}")).collect();
    let params: Vec<String> = args
        .iter()
        .zip(&types)
        .map(|(arg, ty)| format!("{arg}: {ty}"))
        .collect();
    let [types, args, params] = [types, args, params].map(|list| list.join(", "));
    let (symbol, result) = (overload.mangle(bits), llvm_type(overload.result, bits));
    let (arrow, binding) = match overload.result.base {
        Base::Void => (String::new(), ""),
        _ => (format!("-> {result}"), "%r ="),
    };
    format!(
        "llvm.func @{symbol}({types}) {arrow}
         llvm.func @call{symbol}({params}) {{
             {binding} llvm.call @{symbol}({args}) : ({types}) -> {result}
             llvm.return
         }}"
    )
}

#[test]
fn every_overload_is_valid() {
    // One lane count of each kind is enough, and OpenCL 1.2 has no generic pointers.
    let is_sampled = |overload: &Overload| {
        let is_generic = |ty: &CType| {
            ty.pointer
                .is_some_and(|at| at.space == AddressSpace::Generic)
        };
        let lanes: &[u8] = match overload.builtin() {
            Builtin::Convert => &[3],
            _ => &[1, 3, 16],
        };
        // Images, samplers and printf have tests of their own, from source.
        let is_other = |&ty: &CType| llvm_type(ty, AddressBits::Bits64) == "()";
        overload.builtin() != Builtin::Printf
            && !overload.params.iter().any(is_other)
            && (overload.result.base == Base::Void || !is_other(&overload.result))
            && lanes.contains(&overload.gentype.lanes)
            && !overload.params.iter().any(is_generic)
    };
    let names = Builtin::ALL.iter().flat_map(|&builtin| Name::all(builtin));
    let names = names.filter(|name| !name.builtin.is_derived());
    let overloads: Vec<Overload> = names.flat_map(Overload::all).filter(is_sampled).collect();
    // Most instructions of sub-groups came with SPIR-V 1.3.
    let is_late = |overload: &Overload| overload.builtin().name().contains("sub_group");
    let sets = [(false, "spv1.0"), (true, "spv1.3")];
    for (bits, (late, environment)) in WIDTHS
        .into_iter()
        .flat_map(|bits| sets.map(|set| (bits, set)))
    {
        let callers: BTreeSet<String> = overloads
            .iter()
            .filter(|overload| is_late(overload) == late)
            .map(|overload| caller(overload, bits))
            .collect();
        let module = parse(
            &callers
                .iter()
                .flat_map(|text| [text, "\n"])
                .collect::<String>(),
            bits,
        );
        // The validator's OpenCL environments know neither cl_khr_fp16 nor 64-bit atomics.
        let text = validated(&module, Version::V1_0, environment);
        assert_eq!(count(&text, "OpFunctionEnd"), callers.len());
        assert_eq!(count(&text, "OpFunctionCall"), 0);
    }
}

fn query(name: &str, dimension: &str) -> String {
    let symbol = format!("_Z{}{name}j", name.len());
    let body = format!(
        "%three = llvm.mlir.constant(3 : i32) : i32
         %r = llvm.call @{symbol}({dimension}) : (i32) -> isize
         llvm.store %r, %out : isize, !llvm.ptr<1>"
    );
    check(&format!(
        "llvm.func @{symbol}(i32) -> isize\n{}",
        kernel("%out: !llvm.ptr<1>, %d: i32", &body)
    ))
}

#[test]
fn past_the_third_dimension_sizes_are_one_and_ids_zero() {
    for (name, answer) in [
        ("get_local_size", " 1"),
        ("get_num_groups", " 1"),
        ("get_global_id", " 0"),
    ] {
        let text = query(name, "%three");
        let stored = after(&text, "OpStore")[0].split(' ').nth(1).unwrap();
        assert!(
            after(&text, &format!("{stored} = OpConstant"))[0].ends_with(answer),
            "{text}"
        );
        assert_eq!(count(&text, "BuiltIn"), 0);
    }
    assert_eq!(count(&query("get_global_id", "%d"), "OpSelect"), 3);
}

#[test]
fn a_scalar_that_stands_for_a_vector_is_splat() {
    let call = "%r = llvm.call @_Z3minDv4_ff(%v, %s) : (vector<4xf32>, f32) -> vector<4xf32>";
    let declaration = "llvm.func @_Z3minDv4_ff(vector<4xf32>, f32) -> vector<4xf32>\n";
    let text = check(&(declaration.to_owned() + &kernel("%v: vector<4xf32>, %s: f32", call)));
    assert_eq!(count(&text, "OpVectorShuffle"), 1);
}

#[test]
fn intrinsics_become_extended_instructions() {
    let mut body = String::new();
    for (name, args, types, result) in [
        ("fmuladd.f32", "%f, %f, %f", "f32, f32, f32", "f32"),
        ("abs", "%i, %no", "i32, i1", "i32"),
        ("uadd.sat.i32", "%i, %i", "i32, i32", "i32"),
        ("fshl", "%i, %i, %i", "i32, i32, i32", "i32"),
    ] {
        let at = body.len();
        writeln!(
            body,
            r#"%r{at} = llvm.call_intrinsic "llvm.{name}"({args}) : ({types}) -> {result}"#
        )
        .unwrap();
    }
    let body = format!("%no = llvm.mlir.constant(false) : i1\n{body}");
    let text = check(&kernel("%f: f32, %i: i32", &body));
    let names: Vec<_> = after(&text, "OpExtInst ")
        .iter()
        .map(|rest| rest.split(' ').nth(2).unwrap())
        .collect();
    assert_eq!(names, ["mad", "s_abs", "u_add_sat"]);
}
