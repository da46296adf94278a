use crate::{HOST, llvm_ir, lower, run, try_lower};

/// A function `name(out, a, b)` on memory, whose `op` makes `%r` of `%x` and `%y`.
fn on_memory(name: &str, ty: &str, op: &str) -> String {
    format!(
        "cir.func @{name}(%out: !cir.ptr<global>, %a: !cir.ptr<global>, %b: !cir.ptr<global>) {{
           %x = cir.load %a align 1 : {ty}
           %y = cir.load %b align 1 : {ty}
           %r = {op} : {ty}
           cir.store %out, %r align 1 : {ty}
           cir.return
         }}\n"
    )
}

#[test]
fn division_is_exact_and_never_traps() {
    let (mut cir, mut checks) = (String::new(), String::new());
    for bits in [8, 16, 32, 64] {
        for (kind, sign, operator) in [
            ("sdiv", "", '/'),
            ("srem", "", '%'),
            ("udiv", "u", '/'),
            ("urem", "u", '%'),
        ] {
            let (name, op) = (format!("{kind}{bits}"), format!("cir.binary {kind} %x, %y"));
            cir += &on_memory(&name, &format!("i{bits}"), &op);
            cir += &on_memory(&format!("{name}x4"), &format!("vector<4xi{bits}>"), &op);
            checks += &format!("CHECK({name}, {sign}int{bits}_t, {operator}, {bits})\n");
        }
    }
    let c = format!(
        r#"#define CHECK(f, T, op, bits) for (int i = 0; i < 20000; i++) {{ \
             void f(void *, void *, void *), f##x4(void *, void *, void *); \
             T a[4], b[4], all[4], one; \
             for (int k = 0; k < 4; k++) a[k] = pick(bits), b[k] = pick(bits); \
             f##x4(all, a, b); \
             for (int k = 0; k < 4; k++) {{ \
               f(&one, a + k, b + k); \
               if (one != all[k] || (b[k] && one != (T)((__int128)a[k] op b[k]))) return puts(#f); \
             }} \
           }}
           uint64_t state = 1;
           uint64_t next() {{ return (state = state * 6364136223846793005 + 1) >> 32; }}
           uint64_t pick(int bits) {{
             uint64_t near[] = {{0, 1ull << bits - 1, next() << 32 | next(), next() >> next() % 32}};
             return near[next() % 4] + next() % 3 - 1;
           }}
           int main() {{ {checks} puts("done"); }}"#
    );
    assert_eq!(
        run("division", &llvm_ir("division", &lower(&cir, HOST)), &c),
        "done\n"
    );
}

#[test]
fn masked_lanes_touch_no_memory_and_read_zero() {
    let cir =
        "cir.func @f(%out: !cir.ptr<global>, %table: !cir.ptr<constant>, %at: !cir.ptr<global>) {
        %indices = cir.load %at align 8 : vector<4xindex>
        %nine = cir.constant 9 : index
        %limit = cir.splat %nine : vector<4xindex>
        %mask = cir.compare ult %indices, %limit : vector<4xindex>
        %sources = cir.offset %table[%indices * 12] : !cir.ptr<constant>
        %gathered = cir.load %sources mask %mask align 4 : vector<4xi32>
        cir.store %out, %gathered align 4 : vector<4xi32>
        %row = cir.load %table mask %mask align 4 : vector<4xi32>
        %rest = cir.offset %out[%nine * 4] : !cir.ptr<global>
        cir.store %rest, %row mask %mask align 4 : vector<4xi32>
        %targets = cir.offset %out[%indices * 4] : !cir.ptr<global>
        cir.store %targets, %row mask %mask align 4 : vector<4xi32>
        cir.return
    }";
    let c = r#"int main() {
        void f(int *, int *, long *);
        int out[13], table[30];
        for (int k = 0; k < 30; k++) out[k % 13] = -1, table[k] = 100 + k;
        f(out, table, (long[]){5, 1l << 50, 7, 5});
        for (int k = 0; k < 13; k++) printf("%d ", out[k]);
    }"#;
    let printed = run("masks", &llvm_ir("masks", &lower(cir, HOST)), c);
    assert_eq!(printed, "115 0 121 115 -1 103 -1 102 -1 100 -1 102 103 ");
}

#[test]
fn globals_start_with_their_bytes_zeros_and_addresses() {
    let cir = r#"
        cir.global @memset : !cir.ptr<constant>, 6 align 1 = "hello"
        cir.global @table : !cir.ptr<constant>, 4096 align 8 = "\07\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\09"
            {relocations = [[8, @memset, 2]]}
        cir.func @table_address() -> !cir.ptr<constant> {
          %0 = cir.address_of @table : !cir.ptr<constant>
          cir.return %0
        }"#;
    let c = r#"int main() {
        long *table_address(void), *table = table_address();
        printf("%ld %s %ld %ld", table[0], (char *)table[1], table[2], table[511]);
    }"#;
    assert_eq!(
        run("globals", &llvm_ir("globals", &lower(cir, HOST)), c),
        "7 llo 9 0"
    );
}

#[test]
fn local_atomics_are_plain_and_agree_with_shared_ones() {
    let kinds = [
        "add", "sub", "exchange", "and", "or", "xor", "smin", "smax", "umin", "umax",
    ];
    let ops = kinds.map(|kind| format!("cir.atomic {kind} %p, %v"));
    let ops = ops
        .into_iter()
        .chain(["cir.compare_exchange %p, %v, %w".into()]);
    let (mut cir, mut checks) = (String::new(), String::new());
    for (n, op) in ops.enumerate() {
        for space in ["local", "global"] {
            cir += &format!(
                "cir.func @{space}{n}(%p: !cir.ptr<{space}>, %v: i32, %w: i32) -> i32 {{\n%r = {op} : i32\ncir.return %r\n}}\n"
            );
        }
        checks += &format!(
            "int local{n}(int *, int, int), global{n}(int *, int, int); a = b = i / 7 - 3;
             if (local{n}(&a, i % 7 - 3, 9) != global{n}(&b, i % 7 - 3, 9) || a != b) puts(\"{n}\");"
        );
    }
    let ir = llvm_ir("atomics", &lower(&cir, HOST));
    assert_eq!(ir.matches("atomicrmw").count(), kinds.len());
    let c = format!(
        "int main() {{ for (int i = 0, a, b; i < 49; i++) {{ {checks} }} puts(\"done\"); }}"
    );
    assert_eq!(run("atomics", &ir, &c), "done\n");
}

#[test]
fn what_cannot_be_lowered_is_a_located_error() {
    for (op, message) in [
        ("cir.call @g()", "`g` is called, but never defined"),
        ("cir.barrier %0", "`barrier` is outside of any work-group"),
        (
            "%1 = cir.builtin \"hadd\"(%0, %0) : i32",
            "host code has no `hadd` for these operands",
        ),
        (
            "%1 = cir.alloca 8 align 8 %2 = cir.load %1 align 8 : !cir.handle<x>",
            "the type !cir.handle<x> has no form in LLVM",
        ),
    ] {
        let cir = format!("cir.func @g()\ncir.func @f(%0: i32) {{\n{op}\ncir.return\n}}");
        let report = try_lower(&cir, HOST).err().unwrap();
        assert_eq!(report.diagnostics[0].message, message);
        assert!(report.to_string().contains("a.mlir:3:"), "{report}");
    }
}
