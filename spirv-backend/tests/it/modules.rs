//! Hand-written modules, each for one thing that the translation must get right.

use kiln_abi::target::AddressBits;
use kiln_spirv_backend::{Options, Version, disassemble, translate};

use crate::support::{WIDTHS, after, bytes, check, count, kernel, parse, run, validated};

fn newest(text: &str) -> String {
    validated(&parse(text, AddressBits::Bits64), Version::V1_4, "spv1.4")
}

#[test]
fn a_module_asks_for_no_more_than_it_uses() {
    let text = kernel(
        "%p: !llvm.ptr<1>, %i: i32",
        "%q = llvm.getelementptr inbounds %p[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
         %x = llvm.load %q : !llvm.ptr<1> -> f32
         llvm.store volatile %x, %p {alignment = 2 : i64} : f32, !llvm.ptr<1>",
    );
    let spirv = check(&text);
    assert_eq!(after(&spirv, "OpCapability"), ["Addresses", "Kernel"]);
    assert_eq!(count(&spirv, "OpBitcast"), 0);
    assert_eq!(count(&spirv, " Aligned 4"), 1);
    assert_eq!(count(&spirv, "Volatile|Aligned 2"), 1);
    assert_eq!(after(&newest(&text), "; Version:"), ["1.0"]);
}

#[test]
fn wrap_flags_need_version_1_4() {
    let text = kernel("%i: i32", "%r = llvm.add %i, %i overflow<nsw> : i32");
    assert_eq!(count(&check(&text), "NoSignedWrap"), 0);
    assert_eq!(count(&newest(&text), "NoSignedWrap"), 1);
    assert_eq!(after(&newest(&text), "; Version:"), ["1.4"]);
}

#[test]
fn a_pointer_to_half_needs_no_half_arithmetic() {
    let step = "%q = llvm.getelementptr %p[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f16";
    let spirv = check(&kernel("%p: !llvm.ptr<1>", step));
    assert_eq!(after(&spirv, "OpCapability Float"), ["16Buffer"]);
}

#[test]
fn a_null_pointer_is_narrowed_with_no_cast() {
    let narrow = |name: &str| {
        format!("llvm.call spir_funccc @__to_local(%{name}) : (!llvm.ptr<4>) -> !llvm.ptr<3>")
    };
    let body = format!(
        "%null = llvm.mlir.zero : !llvm.ptr<4>
         %any = llvm.addrspacecast %p : !llvm.ptr<1> to !llvm.ptr<4>
         %a = {}\n%b = {}",
        narrow("null"),
        narrow("any")
    );
    let declaration = "llvm.func spir_funccc @__to_local(!llvm.ptr<4>) -> !llvm.ptr<3>\n";
    let spirv = newest(&(kernel("%p: !llvm.ptr<1>", &body) + declaration));
    assert_eq!(count(&spirv, "OpGenericCastToPtrExplicit"), 1);
}

#[test]
fn contraction_follows_the_flags() {
    let with = |flags: &str| {
        let flags = format!("{{fastmathFlags = #llvm.fastmath<{flags}>}} : f32");
        let body = format!("%p = llvm.fmul %a, %b {flags}\n%s = llvm.fsub %a, %p {flags}");
        let spirv = check(&kernel("%a: f32, %b: f32", &body));
        ["ContractionOff", " mad ", "OpFMul", "FPFastMathMode"].map(|mark| count(&spirv, mark))
    };
    assert_eq!(with("none"), [1, 0, 1, 0]);
    assert_eq!(with("contract"), [0, 1, 0, 0]);
    assert_eq!(with("fast"), [0, 0, 1, 2]);
}

#[test]
fn booleans_are_no_integers() {
    for (int, float, bit) in [
        ("i32", "f32", "i1"),
        ("vector<3xi8>", "vector<3xf32>", "vector<3xi1>"),
    ] {
        let body = format!(
            r#"%t = llvm.trunc %i : {int} to {bit}
               %u = llvm.fptoui %f : {float} to {bit}
               %x = llvm.xor %t, %u : {bit}
               %a = llvm.and %x, %u : {bit}
               %c = llvm.icmp "slt" %a, %t : {bit}
               %s = llvm.sext %c : {bit} to {int}
               %g = llvm.uitofp %c : {bit} to {float}
               %n = llvm.fcmp "_true" %g, %g : {float}
               %one = llvm.icmp "eq" %p, %p : !llvm.ptr<1>
               %r = llvm.select %one, %n, %c : i1, {bit}"#
        );
        let spirv = check(&kernel(
            &format!("%i: {int}, %f: {float}, %p: !llvm.ptr<1>"),
            &body,
        ));
        assert_eq!(count(&spirv, "OpLogical"), 2);
    }
}

#[test]
fn blocks_follow_their_dominators_and_each_edge_has_a_phi_operand() {
    let spirv = check(&kernel(
        "%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %i: i32",
        r#"llvm.br ^first
        ^last(%r: !llvm.ptr<1>):
           llvm.store %sum, %r : i32, !llvm.ptr<1>
           llvm.br ^exit
        ^dead:
           llvm.br ^last(%p : !llvm.ptr<1>)
        ^first:
           %sum = llvm.add %i, %i : i32
           %c = llvm.icmp "eq" %sum, %i : i32
           llvm.cond_br %c, ^last(%p : !llvm.ptr<1>), ^last(%q : !llvm.ptr<1>)
        ^exit:"#,
    ));
    assert_eq!(after(&spirv, "OpPhi")[0].split(' ').count(), 5);
}

#[test]
fn loop_hints_become_loop_controls() {
    let looping = |hint: &str| {
        let body = format!(
            r#"llvm.br ^loop(%n : i32)
            ^loop(%i: i32):
               %next = llvm.add %i, %n : i32
               %more = llvm.icmp "slt" %next, %n : i32
               llvm.cond_br %more, ^loop(%next : i32), ^exit
                   {{loop_annotation = #llvm.loop_annotation<unroll = <{hint}>>}}
            ^exit:"#
        );
        kernel("%n: i32", &body)
    };
    let control = |spirv: &str| {
        after(spirv, "OpLoopMerge")[0]
            .splitn(3, ' ')
            .last()
            .unwrap()
            .to_owned()
    };
    assert_eq!(control(&check(&looping("disable = true"))), "DontUnroll");
    assert_eq!(control(&check(&looping("count = 4 : i32"))), "Unroll");
    assert_eq!(
        control(&newest(&looping("count = 4 : i32"))),
        "Unroll|PartialCount 4"
    );
}

#[test]
fn fills_and_copies() {
    let spirv = check(&kernel(
        "%p: !llvm.ptr<1>, %byte: i8, %n: i32",
        r#"%zero = llvm.mlir.constant(0 : i8) : i8
           %none = llvm.mlir.constant(0 : isize) : isize
           %size = llvm.mlir.constant(40 : isize) : isize
           %a = llvm.alloca %size x i8 {alignment = 4 : i64} : (isize) -> !llvm.ptr
           "llvm.intr.memset"(%a, %zero, %size) <{isVolatile = false}> : (!llvm.ptr, i8, isize) -> ()
           "llvm.intr.memset"(%p, %byte, %n) <{isVolatile = false}> : (!llvm.ptr<1>, i8, i32) -> ()
           "llvm.intr.memcpy"(%p, %a, %size) <{isVolatile = false}> : (!llvm.ptr<1>, !llvm.ptr, isize) -> ()
           "llvm.intr.memcpy"(%p, %a, %none) <{isVolatile = false}> : (!llvm.ptr<1>, !llvm.ptr, isize) -> ()
           llvm.br ^exit(%n : i32)
        ^exit(%after_the_loop: i32):"#,
    ));
    assert_eq!(count(&spirv, "OpCopyMemorySized"), 1);
    assert_eq!(count(&spirv, "OpPhi"), 2);
}

#[test]
fn atomic_instructions_and_aggregates() {
    let spirv = check(&kernel(
        "%p: !llvm.ptr<1>, %i: i32",
        "%old = llvm.atomicrmw umax %p, %i monotonic : !llvm.ptr<1>, i32
         %pair = llvm.cmpxchg %p, %old, %i acq_rel acquire : !llvm.ptr<1>, i32
         %wrote = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
         %other = llvm.insertvalue %i, %pair[0] : !llvm.struct<(i32, i1)>
         %either = llvm.select %wrote, %pair, %other : i1, !llvm.struct<(i32, i1)>
         %seen = llvm.load %p atomic acquire {alignment = 4 : i64} : !llvm.ptr<1> -> i32
         llvm.store %seen, %p atomic release {alignment = 4 : i64} : i32, !llvm.ptr<1>
         llvm.fence seq_cst",
    ));
    let names: Vec<_> = after(&spirv, "OpAtomic")
        .iter()
        .map(|rest| rest.split(' ').next().unwrap())
        .collect();
    assert_eq!(names, ["UMax", "CompareExchange", "Load", "Store"]);
}

#[test]
fn generic_pointers() {
    let text = kernel(
        "%p: !llvm.ptr<1>, %i: i32",
        "%g = llvm.addrspacecast %p : !llvm.ptr<1> to !llvm.ptr<4>
         llvm.store %i, %g : i32, !llvm.ptr<4>
         %back = llvm.addrspacecast %g : !llvm.ptr<4> to !llvm.ptr<1>",
    );
    for bits in WIDTHS {
        let spirv = validated(&parse(&text, bits), Version::V1_0, "opencl2.0");
        assert_eq!(count(&spirv, "GenericPointer"), 1);
    }
}

const GLOBALS: &str = r#"
llvm.mlir.global internal constant @text("abcdefgh") {addr_space = 2 : i32, alignment = 4 : i64}
llvm.mlir.global internal constant @unused("x") {addr_space = 2 : i32}
llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<4 x f32> {
    %none = llvm.mlir.undef : !llvm.array<4 x f32>
    llvm.return %none : !llvm.array<4 x f32>
}
llvm.mlir.global internal constant @table() {addr_space = 2 : i32} : !llvm.struct<packed (i8, array<2 x ptr<2>>)> {
    %zero = llvm.mlir.zero : !llvm.struct<packed (i8, array<2 x ptr<2>>)>
    %text = llvm.mlir.addressof @text : !llvm.ptr<2>
    %inside = llvm.getelementptr %text[1, 1] : (!llvm.ptr<2>) -> !llvm.ptr<2>, !llvm.struct<(i8, i16)>
    %all = llvm.insertvalue %inside, %zero[1, 1] : !llvm.struct<packed (i8, array<2 x ptr<2>>)>
    llvm.return %all : !llvm.struct<packed (i8, array<2 x ptr<2>>)>
}
llvm.func @_Z12get_work_dimv() -> i32
llvm.func spir_kernelcc @inner(%s: !llvm.ptr {llvm.byval = !llvm.array<8 x i8>, llvm.align = 4 : i64})
    attributes {reqd_work_group_size = array<i32: 4, 2, 1>} {
    %table = llvm.mlir.addressof @table : !llvm.ptr<2>
    %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %dim = llvm.call @_Z12get_work_dimv() : () -> i32
    %byte = llvm.load %table : !llvm.ptr<2> -> i8
    %sum = llvm.add %byte, %byte overflow<nsw> : i8
    llvm.store %sum, %tile : i8, !llvm.ptr<3>
    llvm.return
}
llvm.func spir_kernelcc @outer(%s: !llvm.ptr {llvm.byval = !llvm.struct<(i32, i32)>}) {
    llvm.call spir_kernelcc @inner(%s) : (!llvm.ptr) -> ()
    llvm.return
}
"#;

#[test]
fn constants_hold_addresses() {
    let spirv = check(GLOBALS);
    assert_eq!(count(&spirv, "OpSpecConstantComposite"), 2);
    assert_eq!(count(&spirv, "\"unused\""), 0);
    let offset = after(&spirv, " PtrAccessChain")[0]
        .split(' ')
        .nth(1)
        .unwrap();
    assert!(
        after(&spirv, &format!("{offset} = OpConstant"))[0].ends_with(" 6"),
        "{spirv}"
    );
}

#[test]
fn a_called_kernel_keeps_its_entry_point_and_hands_on_its_interface() {
    let interface_lengths = |spirv: &str| -> Vec<usize> {
        let entries = after(spirv, "OpEntryPoint Kernel");
        entries
            .iter()
            .map(|rest| rest.split(' ').count() - 2)
            .collect()
    };
    let spirv = check(GLOBALS);
    assert_eq!(interface_lengths(&spirv), [1, 1]);
    assert_eq!(interface_lengths(&newest(GLOBALS)), [4, 4]);
    assert_eq!(after(&spirv, "LocalSize"), ["4 2 1"]);
    assert_eq!(count(&spirv, "ByVal"), 3);
}

#[test]
fn an_array_too_long_for_one_instruction_is_cut_up() {
    let bytes = "x".repeat(70_001);
    let global =
        format!("llvm.mlir.global internal constant @g(\"{bytes}\") {{addr_space = 2 : i32}}\n");
    let spirv = check(&(global + &kernel("", "%g = llvm.mlir.addressof @g : !llvm.ptr<2>")));
    assert_eq!(count(&spirv, "OpConstantComposite"), 3);
}

#[test]
fn a_module_without_kernels_is_a_library() {
    let spirv = check("llvm.func @f() {\nllvm.return\n}");
    assert_eq!(after(&spirv, "LinkageAttributes"), ["\"f\" Export"]);
    assert_eq!(count(&check("module {}"), "OpFunction"), 0);
}

#[test]
fn a_struct_argument_is_copied_only_if_it_may_change() {
    let copies = |access: &str| {
        let params = "%s: !llvm.ptr {llvm.byval = !llvm.struct<(i32, i32)>}, %i: i32";
        let member = "%m = llvm.getelementptr %s[4] : (!llvm.ptr) -> !llvm.ptr, i8\n";
        count(
            &check(&kernel(params, &(member.to_owned() + access))),
            "OpCopyMemorySized",
        )
    };
    assert_eq!(copies("%r = llvm.load %m : !llvm.ptr -> i32"), 0);
    assert_eq!(copies("llvm.store %i, %m : i32, !llvm.ptr"), 1);
}

#[test]
fn the_text_assembles_to_the_same_words() {
    const HEADER_WORDS: usize = 5;
    let numbers: [(&str, &[&str]); 4] = [
        ("f16", &["1.5", "-0.0", "0x0001", "0x7C00", "0xFE01"]),
        (
            "f32",
            &["0.1", "-0.0", "0x00000001", "0xFF800000", "0x7FC00001"],
        ),
        (
            "f64",
            &["1.0e300", "0x7FF0000000000000", "0x7FF8000000000000"],
        ),
        ("i8", &["-1"]),
    ];
    let mut body = String::new();
    for (ty, numbers) in numbers {
        for number in numbers {
            let name = body.len();
            body += &format!(
                "%{name} = llvm.mlir.constant({number} : {ty}) : {ty}
                 llvm.store %{name}, %p : {ty}, !llvm.ptr<1>\n"
            );
        }
    }
    let module = parse(
        &(kernel("%p: !llvm.ptr<1>", &body) + GLOBALS),
        AddressBits::Bits64,
    );
    let words = translate(&module, &Options::default()).unwrap();
    let args = ["--preserve-numeric-ids", "-o", "-"];
    let assembled = run("spirv-as", &args, disassemble(&words).as_bytes());
    assert_eq!(assembled[HEADER_WORDS * 4..], bytes(&words[HEADER_WORDS..]));
}
