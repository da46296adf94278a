//! What the vectoriser makes of common idioms. That its code is right is shown by running it, in
//! the root package's tests; a slip here would only be slow.

use std::collections::BTreeSet;

use kiln_abi::host::{LaunchFacts, LaunchHints};
use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_compiler::{Options, stages};
use kiln_dialects::cir::{self, AnyOp};
use kiln_ir::{AddressSpace, Module};

fn facts(local_size: [u32; 3]) -> LaunchFacts {
    LaunchFacts::usual(local_size)
}

fn prepared(body: &str, isa: VectorIsa) -> Result<(Module, cir::Func), kiln_ir::Report> {
    let source = format!(
        "kernel void k(global float *out, global const float *in, global int *ints, int n) {{
            int x = get_global_id(0), y = get_global_id(1);
            {body}
        }}"
    );
    let options = Options::parse(&["-cl-std=CL2.0".into()]).unwrap();
    let program = stages::frontend("a.cl", &source, &options, AddressBits::Bits64)?.module;
    let (mut module, kernel) = stages::isolate(&program, "k")?;
    stages::link(&mut module, Target::Host(isa), &Options::default())?;
    stages::prepare_for_host(&mut module, kernel, isa, &Options::default())?;
    Ok((module, kernel))
}

fn group_function(
    body: &str,
    isa: VectorIsa,
    facts: &LaunchFacts,
) -> Result<Module, kiln_ir::Report> {
    let (mut module, kernel) = prepared(body, isa)?;
    stages::build_group_function(&mut module, kernel, Some(isa), facts, &Options::default())?;
    Ok(module)
}

/// The kinds of load from global memory, such as `16`, `8 masked` or `16 gathered`.
fn loads(body: &str, isa: VectorIsa, facts: &LaunchFacts) -> Vec<String> {
    let m = &group_function(body, isa, facts).unwrap_or_else(|report| panic!("{report}"));
    let loads = m
        .nested_ops(m.root())
        .into_iter()
        .filter_map(|op| m.cast::<cir::Load>(op));
    let describe = |load: cir::Load| {
        let gathered = if m.ty(load.address(m)).is_vector() {
            " gathered"
        } else {
            ""
        };
        let masked = if load.mask(m).is_some() {
            " masked"
        } else {
            ""
        };
        format!("{}{gathered}{masked}", m.ty(load.result(m)).lanes())
    };
    let is_global =
        |load: &cir::Load| m.ty(load.address(m)).address_space() == Some(AddressSpace::Global);
    loads
        .filter(is_global)
        .map(describe)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

#[test]
fn the_width_follows_the_processor() {
    let body = "if (x < n) out[x] = in[x];";
    assert_eq!(
        loads(body, VectorIsa::Avx2, &facts([64, 1, 1])),
        ["16", "8 masked"]
    );
    assert_eq!(
        loads(body, VectorIsa::Avx512, &facts([64, 1, 1])),
        ["16 masked", "32"]
    );
}

#[test]
fn unit_stride_is_seen_through_narrow_indices() {
    for index in [
        "y * n + x - 1",
        "(uint)y * n + x - 1",
        "n - x",
        "(size_t)y * n + x",
    ] {
        let found = loads(
            &format!("out[x] = in[{index}];"),
            VectorIsa::Avx512,
            &facts([64, 1, 1]),
        );
        assert_eq!(found, ["16 masked", "32"], "{index}");
    }
}

#[test]
fn only_the_edges_gather_where_an_index_may_bend() {
    let small = facts([64, 1, 1]);
    let large = LaunchFacts {
        fits_30_bits: false,
        ..small.clone()
    };
    for (index, facts) in [
        ("clamp(x - 1, 0, n)", &small),
        ("(x + 1) % n", &small),
        ("x ? x - 1 : 0", &small),
        ("x + n", &large),
    ] {
        let found = loads(
            &format!("out[x] = sqrt(in[{index}] * 3 + 1) * 5 + y;"),
            VectorIsa::Avx512,
            facts,
        );
        assert!(
            found.contains(&"32".into()) && found.contains(&"16 gathered masked".into()),
            "{index}: {found:?}"
        );
    }
}

#[test]
fn an_index_may_bend_after_a_write_too() {
    let avx512 = |body| loads(body, VectorIsa::Avx512, &facts([64, 1, 1]));
    let straight = avx512("ints[x] = 0; out[x] = in[(x + 1) % n];");
    assert!(straight.contains(&"32".into()), "{straight:?}");
    assert!(!straight.contains(&"32 gathered".into()), "{straight:?}");
    let repeated = avx512("for (int i = 0; i < n; i++) out[i * n + x] = in[min(x + i, n)];");
    assert!(
        repeated.iter().any(|load| ["16", "32"].contains(&&**load)),
        "{repeated:?}"
    );
}

#[test]
fn the_range_of_an_id_settles_tests_and_remainders() {
    let body = "int l = get_local_id(0); if (l < 64) out[x] = in[l % 64 + l / 64 * n];";
    assert_eq!(loads(body, VectorIsa::Avx2, &facts([64, 1, 1])), ["32"]);
}

#[test]
fn a_counter_keeps_its_stride_across_barriers() {
    let body = "local float tile[64]; int l = get_local_id(0); float sum = 0;
        for (int round = 0, i = l; round < n; round++, i += n) {
            tile[l] = in[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += tile[63 - l];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[x] = sum;";
    assert_eq!(loads(body, VectorIsa::Avx2, &facts([64, 1, 1])), ["32"]);
}

#[test]
fn sparse_rows_and_locks_stay_scalar() {
    let sparse = "float sum = 0; for (int j = ints[x]; j < ints[x + 1]; j++) sum += in[ints[j]]; out[x] = sum;";
    let lock = "while (atomic_cmpxchg(ints, 0, 1)) {} out[0] += in[x]; atomic_xchg(ints, 0);";
    for body in [sparse, lock] {
        assert_eq!(
            loads(body, VectorIsa::Avx2, &facts([64, 1, 1])),
            ["1"],
            "{body}"
        );
    }
}

#[test]
fn members_and_rounds_are_loaded_a_block_at_a_time() {
    let members = "global const float *p = in + ints[x]; out[x] = p[2] * p[0] + p[1] * p[3];";
    assert!(loads(members, VectorIsa::Avx2, &facts([64, 1, 1])).contains(&"4".into()));
    let row = "float sum = 0; for (int j = 0; j < n; j++) sum += in[x * n + j]; out[x] = sum;";
    // The last rounds load lane by lane, or by a gather where lanes may be idle.
    let found = loads(row, VectorIsa::Avx2, &facts([64, 1, 1]));
    assert_eq!(found, ["1", "4", "8 gathered"]);
}

#[test]
fn full_vectors_and_independent_rounds_stay_as_they_are() {
    let found = |body| loads(body, VectorIsa::Avx2, &facts([64, 1, 1]));
    assert_eq!(found("vstore8(vload8(x, in) * 2, x, out);"), ["8"]);
    let row = "for (int j = n; j > 0; j--) out[x * n + j] = in[x * n + j] + in[x * n + j - 1];";
    assert_eq!(found(row), ["1"]);
}

#[test]
fn much_arithmetic_keeps_vectors_only_if_they_fill_a_register() {
    let rounds = "v = (v ^ v << 3) + (v >> 5); ".repeat(12);
    for (ty, lanes) in [("uint8", "8"), ("ulong4", "4")] {
        let body =
            format!("{ty} v = ((global const {ty} *)in)[x]; {rounds} ((global {ty} *)out)[x] = v;");
        let found = |isa| loads(&body, isa, &facts([64, 1, 1]));
        assert_eq!(found(VectorIsa::Avx2), [lanes]);
        assert_ne!(found(VectorIsa::Avx512), [lanes]);
    }
}

#[test]
fn a_fixed_stride_makes_a_gather_contiguous() {
    let fixed = LaunchFacts {
        scalars: vec![(3, 1)],
        ..facts([64, 1, 1])
    };
    assert_eq!(
        loads("out[x] = in[x * n];", VectorIsa::Avx2, &fixed),
        ["16", "8 masked"]
    );
}

#[test]
fn hints_name_what_a_launch_should_tell() {
    let hints = |body: &str| {
        let (module, kernel) = prepared(body, VectorIsa::Avx2).unwrap();
        kiln_vectorizer::launch_hints(&module, kernel, Some(VectorIsa::Avx2))
    };
    let plain = hints("if (x < n) out[y * n + x] = in[x];");
    assert!(plain.work.fixed > 0 && plain.work.each_round == 0);
    assert_eq!(
        plain,
        LaunchHints {
            has_fixed_cost: true,
            work: plain.work.clone(),
            ..LaunchHints::default()
        }
    );
    assert_eq!(hints("out[x] = in[x % n];").divisors, [3]);
    assert_eq!(hints("out[x] = in[x * n];").control_args, [3]);
    assert!(hints("for (int i = x; i < n; i += get_global_size(0)) out[i] = 1;").lockstep);
    assert!(hints("for (int i = 1; i < n; i++) out[i * n + x] = in[i * n + x];").lockstep);
    assert!(!hints("for (int i = 1; i < n; i++) ints[0] += in[i * n + x];").lockstep);
    let product =
        hints("for (int k = 0; k < n; k++) out[x * n + y] += in[x * n + k] * in[k * n + y];");
    assert_eq!((product.lane_dimension, product.packs), (1, true));
}

#[test]
fn nothing_of_a_kernel_is_left() {
    let body = "local int a[4]; a[get_local_id(n) & 3] = get_group_id(1); barrier(CLK_LOCAL_MEM_FENCE); ints[x] = a[1];";
    let m = &group_function(body, VectorIsa::Sse2, &facts([5, 3, 2])).unwrap();
    let is_left = |&op: &_| {
        matches!(
            AnyOp::of(m, op),
            AnyOp::WorkItem(_) | AnyOp::Barrier(_) | AnyOp::Global(_)
        )
    };
    assert!(!m.nested_ops(m.root()).iter().any(is_left), "{m}");
}

#[test]
fn too_much_private_memory_is_refused() {
    let body =
        "int big[16000000]; big[ints[x]] = n; barrier(CLK_LOCAL_MEM_FENCE); ints[x] = big[n];";
    let report = group_function(body, VectorIsa::Avx2, &facts([2048, 1, 1])).unwrap_err();
    assert!(
        report
            .to_string()
            .contains("of 2048 items of this kernel needs 131072"),
        "{report}"
    );
}

/// Few machines can run all three, but any can compile for them.
#[test]
fn every_kernel_compiles_for_every_processor() {
    for (name, source) in super::kernels() {
        let program = super::compile(&name, &source, "", AddressBits::Bits64);
        let signature = &program.kernels()[0];
        for isa in [VectorIsa::Sse2, VectorIsa::Avx512] {
            let facts = facts(signature.required_local_size.unwrap_or([48, 1, 1]));
            let compiled = program
                .host_kernel(&signature.name, isa)
                .and_then(|kernel| kernel.compile(&facts));
            let compiled = compiled.unwrap_or_else(|report| panic!("{name} for {isa:?}: {report}"));
            assert!(compiled.object.starts_with(b"\x7fELF"));
        }
    }
}

/// A sum that is held back goes to an address that was kept as a number.
#[test]
fn only_relaxed_sums_within_the_device_are_held_back() {
    let is_held_back = |order: &str, scope: &str| {
        let body = format!(
            "atomic_fetch_add_explicit((global atomic_int *)ints + (int)in[x], 1,
                memory_order_{order}, memory_scope_{scope});"
        );
        let m = &group_function(&body, VectorIsa::Avx2, &facts([64, 1, 1])).unwrap();
        let ops = m.nested_ops(m.root()).into_iter();
        let mut casts = ops.filter_map(|op| m.cast::<cir::Cast>(op));
        casts.any(|cast| cast.kind(m) == cir::CastKind::IndexToPointer)
    };
    assert!(is_held_back("relaxed", "device"));
    assert!(!is_held_back("relaxed", "all_svm_devices"));
    for order in ["acquire", "release", "seq_cst"] {
        assert!(!is_held_back(order, "device"), "{order}");
    }
}

#[test]
fn lanes_a_constant_stride_apart_gather_only_under_a_mask() {
    let found = |body| loads(body, VectorIsa::Avx512, &facts([64, 1, 1]));
    assert_eq!(found("out[x] = in[x * 40];"), ["1", "16 gathered masked"]);
}

#[test]
fn lanes_avoid_rows_that_share_a_set_of_the_cache() {
    let dimension = |row: u32| {
        let body = format!(
            "float4 sum = 0;
            for (int k = 0; k < n; k++)
                sum += vload4(k, in + x * {row}) * vload4(y, in + k * {row});
            ints[0] = sum.x + sum.y + sum.z + sum.w;"
        );
        let (module, kernel) = prepared(&body, VectorIsa::Avx512).unwrap();
        kiln_vectorizer::launch_hints(&module, kernel, Some(VectorIsa::Avx512)).lane_dimension
    };
    assert_eq!([1000, 1024].map(dimension), [0, 1]);
}
