//! What the language leaves to the device, the options and the driver, and its limits.

use crate::shell::Shell;

const LAUNCH: &str = "--global 4 --arg out=zeros:4 --out out=out.npy";

#[test]
fn only_the_kernel_that_kiln_cannot_take_goes_to_the_driver() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "int helper(int x) { __asm__ volatile(\"nop\" : \"+r\"(x)); return x; }
        kernel void foreign(global int *out) { out[get_global_id(0)] = helper(7); }
        kernel void plain(global int *out) { out[get_global_id(0)] = 8; }",
    );
    let foreign = shell
        .succeeds(&format!("run k.cl --kernel foreign {LAUNCH}"))
        .stderr;
    assert!(
        foreign.contains("`driver` route: inline assembly is not supported"),
        "{foreign}"
    );
    assert_eq!(shell.read_npy::<i32>("out.npy").1, [7; 4]);
    let plain = shell.succeeds(&format!("run k.cl --kernel plain {LAUNCH}"));
    assert!((plain.stdout + &plain.stderr).contains("by the native route"));
    assert_eq!(shell.read_npy::<i32>("out.npy").1, [8; 4]);
    let strict = shell.kiln(&format!("run k.cl --kernel plain --strict {LAUNCH}"));
    assert_eq!(strict.status, Some(1));
    assert!(strict.stderr.contains("k.cl:1:21"), "{}", strict.stderr);
}

#[test]
fn each_foreign_feature_is_named() {
    let shell = Shell::new();
    for (body, part) in [
        (
            "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{});",
            "device-side enqueue",
        ),
        ("queue_t queue;", "device-side enqueue"),
        ("int (^twice)(int) = ^(int x) { return 2 * x; };", "a block"),
        ("reserve_id_t place;", "pipes"),
        ("*out = amd_bitalign(1, 2, 3);", "an extension"),
        (
            "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*out));",
            "inline assembly",
        ),
    ] {
        shell.write(
            "k.cl",
            &format!("kernel void k(global int *out) {{ {{ {body} }} }}"),
        );
        let errors = shell.kiln("compile k.cl -cl-std=CL2.0 -o k.spv").stderr;
        assert!(
            errors.contains(part) && errors.contains("is not supported"),
            "{errors}"
        );
        assert_eq!(errors.matches("error").count(), 1, "{errors}");
    }
}

#[test]
fn macros_are_those_of_the_drivers_own_compiler() {
    // pocl 3.1 defines the first one, though its device does not report the extension. Kiln adds
    // the others to any device.
    let others = [
        "depth_images",
        "subgroup",
        "dot_product",
        "bit_ops",
        "float_atomics",
        "ext_fp",
    ];
    let names = kiln_compiler::EXTENSIONS
        .iter()
        .filter(|name| !others.iter().any(|part| name.contains(part)))
        .chain(&["__IMAGE_SUPPORT__"]);
    let tests: String = (names.zip(0..))
        .map(|(name, bit)| format!("#ifdef {name}\nout[1] |= 1L << {bit};\n#endif\n"))
        .collect();
    let shell = Shell::new();
    shell.write(
        "k.cl",
        &format!("kernel void k(global long *out) {{ out[0] = __OPENCL_VERSION__;\n{tests}}}"),
    );
    let run = "run k.cl -cl-std=CL3.0 --global 1 --arg out=zeros:2";
    shell.succeeds(&format!("{run} --route driver --out out=out.npy"));
    shell.succeeds(&format!("{run} --strict --expect out=out.npy"));
}

#[test]
fn the_kernels_of_a_program_share_its_variables() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "int other = 1, total = 100;
        global int *place = &total;
        kernel void add(int amount) { atomic_add(place, amount + other); }
        kernel void read(global int *out) { *out = total; }",
    );
    shell.write(
        "job.toml",
        r#"source = "k.cl"
        options = ["-cl-std=CL3.0"]
        args = { out = "zeros:1" }
        out = { out = "out.npy" }
        step = [
            { kernel = "add", global = [8], args = { amount = 2 } },
            { kernel = "add", global = [6], args = { amount = 10 } },
            { kernel = "read", global = [1] },
        ]"#,
    );
    shell.succeeds("run job.toml --strict");
    assert_eq!(shell.read_npy::<i32>("out.npy").1, [100 + 8 * 3 + 6 * 11]);
}

#[test]
fn groups_must_be_uniform_before_2_0_or_if_the_options_say_so() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }",
    );
    for options in ["", "-cl-std=CL2.0 -cl-uniform-work-group-size"] {
        let errors = shell
            .kiln(&format!("run k.cl --local 3 {LAUNCH} {options}"))
            .stderr;
        assert!(errors.contains("does not divide"), "{errors}");
    }
    shell.succeeds(&format!(
        "run k.cl --strict --local 3 {LAUNCH} -cl-std=CL2.0"
    ));
    assert_eq!(shell.read_npy::<i32>("out.npy").1, [3, 3, 3, 1]);
}

#[test]
fn fast_math_changes_results_only_a_little() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *out, float scale) {
            int id = get_global_id(0);
            float x = (id - 128.5f) / scale, product = x * sin(x);
            out[id] = product + cos(x) + pow(x, id % 4) / 32;
        }",
    );
    let results = |options: &str| {
        let launch = "--global 256 --arg out=zeros:256 --arg scale=43 --out out=out.npy";
        shell.succeeds(&format!("run k.cl --strict {launch} {options}"));
        shell.read_npy::<f32>("out.npy").1
    };
    let exact = results("");
    for options in ["-cl-fast-relaxed-math", "-cl-mad-enable"] {
        let relaxed = results(options);
        assert_ne!(relaxed, exact, "{options}");
        assert!(
            relaxed
                .iter()
                .zip(&exact)
                .all(|(a, b)| (a - b).abs() < 1e-4),
            "{options}"
        );
    }
}

#[test]
fn messages_follow_line_directives() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "\n#line 40 \"template.mako\"\nkernel void k() {\n  missing = 1;\n}\n",
    );
    shell.fails(
        "compile k.cl -o k.spv",
        "error: `missing` is not declared\n  --> template.mako:41:3\n   |\n41 |   missing = 1;\n   |   ^^^^^^^",
    );
}

#[test]
fn what_is_too_large_is_refused_in_few_words() {
    let shell = Shell::new();
    for (body, part) in [
        (
            "int a[1 << 25];".into(),
            "`private` variable is too large: the limit is 64 MiB",
        ),
        (
            "local int a[1 << 25];".into(),
            "`local` variable is too large",
        ),
        (
            "int a[1 << 22] = {[0 ... 1 << 21] = 1};".into(),
            "too many values",
        ),
        (" ".repeat(100_000) + "missing;", "k.cl:1:100019"),
    ] {
        shell.write("k.cl", &format!("kernel void k() {{ {body} }}"));
        let errors = shell.kiln("compile k.cl -o k.spv").stderr;
        assert!(errors.contains(part) && errors.len() < 500, "{errors}");
    }
}

#[test]
fn functions_that_seem_unused_are_still_checked_and_found() {
    let shell = Shell::new();
    let library: String = (0..2000)
        .map(|n| format!("int f{n}(int x) {{ return x + {n}; }}\n"))
        .collect();
    // The parentheses hide the second kernel from the guess at what is used.
    let kernels = "kernel void a(global int *out) { *out = f1(1); }
        kernel void (b)(global int *out) { out[get_global_id(0)] = f7(1); }";
    shell.write("k.cl", &format!("{library}{kernels}"));
    shell.succeeds(&format!("run k.cl --strict --kernel b {LAUNCH}"));
    assert_eq!(shell.read_npy::<i32>("out.npy").1, [8; 4]);
    shell.write(
        "k.cl",
        &format!("{library}int unused(void) {{ return missing; }}{kernels}"),
    );
    assert!(
        shell
            .kiln("compile k.cl -o k.spv")
            .stderr
            .contains("`missing`")
    );
}

/// The specification allows more, but PyOpenCL's tests do not.
#[test]
fn the_rounding_of_pi_does_not_bias_atan() {
    let shell = Shell::new();
    let source = "kernel void k(global float *out) { out[0] = atan(out[1] + 0x1.c82004p0f); }";
    shell.write("k.cl", source);
    shell.succeeds("run k.cl --route native --global 1 --arg out=zeros:2 --out out=out.npy");
    let exact = f64::from(f32::from_bits(0x3fe4_1002)).atan();
    assert_eq!(shell.read_npy::<f32>("out.npy").1[0], exact as f32);
}
