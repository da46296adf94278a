//! Code objects for AMD's GPUs, and the route that gives them to ROCm. Nothing here runs one.

use std::fs;

use crate::shell::{Shell, in_repository};

const POINTERS: &str = "
    constant int odd[4] = {1, 5, 7, 9}, even[4] = {4, 6, 2, 8}, *constant both[2] = {odd, even};
    global int count = 3, zero, *global chosen = &count;
    kernel void k(global int *a) {
        int i = get_global_id(0);
        a[i] = *chosen + zero++ + both[i & 1][i & 3];
        chosen = &zero;
    }
    kernel void other(global int *a) { a[0] = odd[a[1]]; }";

/// The name and the address of each section that the compiler made.
fn sections(shell: &Shell, file: &str) -> Vec<(String, String)> {
    let table = shell.tool(&format!("llvm-readelf-22 --sections {file}"));
    let rows = table.lines().filter_map(|line| {
        match Vec::from_iter(line.split_once(']')?.1.split_whitespace())[..] {
            [name, "PROGBITS" | "NOTE", address, ..] => Some((name.into(), address.into())),
            _ => None,
        }
    });
    rows.collect()
}

#[test]
fn the_code_is_what_lld_makes_of_the_same_object() {
    let shell = Shell::new();
    shell.write("k.cl", POINTERS);
    for flags in ["--arch gfx1100", "--arch gfx90a -cl-opt-disable"] {
        shell.succeeds(&format!("compile k.cl -cl-std=CL2.0 --emit amdgcn {flags}"));
        shell.succeeds(&format!("compile k.cl -cl-std=CL2.0 --emit hsaco {flags}"));
        let sections = sections(&shell, "k.hsaco");
        assert!(sections.len() >= 5, "{sections:?}");
        let place = |(name, address): &(_, _)| format!("{name} 0x{address} : {{ *({name}) }}\n");
        let places = String::from_iter(sections.iter().map(place));
        shell.write(
            "places",
            &format!("SECTIONS {{ {places} .dynamic 0x100000 : {{ *(.dynamic) }} }}"),
        );
        shell.tool("ld.lld-22 -shared -z norelro -T places k.o -o lld.hsaco");
        let show = |file: &str| {
            let dumps = String::from_iter(
                (sections.iter().filter(|(name, _)| name != ".bss"))
                    .map(|(name, _)| format!("-x {name} ")),
            );
            let text = shell.tool(&format!(
                "llvm-readelf-22 --relocs --file-header {dumps}{file}"
            ));
            let matters = |line: &&str| {
                line.starts_with("0x")
                    || ["R_AMDGPU", "ABI", "Flags:", "Type:"]
                        .iter()
                        .any(|it| line.contains(it))
            };
            let mut lines = Vec::from_iter(text.lines().filter(matters).map(String::from));
            lines.sort();
            (
                lines,
                shell.tool(&format!("llvm-nm-22 --dynamic --format=posix {file}")),
            )
        };
        let ((ours, symbols), (theirs, their_symbols)) = (show("k.hsaco"), show("lld.hsaco"));
        assert_eq!(ours, theirs);
        assert!(ours.iter().any(|line| line.contains("R_AMDGPU_RELATIVE64")));
        let places = |table: &str| {
            let rows = table.lines().map(|row| Vec::from_iter(row.split(' ')));
            Vec::from_iter(rows.map(|row| format!("{} {} {}", row[0], row[2], row[3])))
        };
        assert_eq!(places(&symbols), places(&their_symbols));
        assert!(symbols.contains("other.kd"), "{symbols}");
    }
}

#[test]
fn every_kernel_links() {
    let shell = Shell::new();
    let files = fs::read_dir(in_repository("kernels")).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let sources =
        Vec::from_iter(files.filter(|path| path.extension().is_some_and(|it| it == "cl")));
    assert!(sources.len() > 40);
    for source in sources {
        let source = source.display();
        shell.succeeds(&format!(
            "compile {source} --emit hsaco --arch gfx1100 -o k.hsaco"
        ));
        assert!(shell.read_object("k.hsaco").contains(".kd"), "{source}");
    }
}

#[test]
fn what_only_amds_library_defines_is_named() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global int *out, read_only image2d_t image) { *out = get_image_width(image); }",
    );
    let stderr = shell.kiln("compile k.cl --emit hsaco --arch gfx90a").stderr;
    assert_eq!(
        stderr,
        "error: cannot link Kiln's code for gfx90a: it has no `get_image_width`\n"
    );
}

#[test]
fn the_route_is_taken_only_by_name_and_only_after_its_self_test() {
    let mut shell = Shell::on_gpu();
    shell.set("PLATFORM", "AMD Accelerated Parallel Processing");
    shell.set("NAME", "gfx90a:sramecc+:xnack-");
    let run = format!("run saxpy.cl {}", super::SAXPY_FLAGS);
    let listed = shell.succeeds("devices").stdout;
    assert!(
        listed.contains("no amdgcn: it is taken only with `--route amdgcn`"),
        "{listed}"
    );
    assert!(shell.succeeds(&run).stderr.contains("by the driver route"));
    assert!(!shell.path("given.hsaco").exists());

    let stderr = shell.succeeds(&format!("{run} --route amdgcn")).stderr;
    let cause = "the self-test of the `amdgcn` route failed on building code";
    assert!(
        stderr.contains(cause) && stderr.contains("by the driver route"),
        "{stderr}"
    );
    assert!(
        shell
            .read_object("given.hsaco")
            .contains("amdgcn-amd-amdhsa--gfx90a")
    );
    let strict = shell.kiln(&format!("{run} --route amdgcn --strict"));
    assert!(
        strict.status == Some(1) && strict.stderr.contains(cause),
        "{}",
        strict.stderr
    );

    shell.set("NAME", "gfx9999");
    let stderr = shell.kiln(&format!("{run} --route amdgcn")).stderr;
    assert!(
        stderr.contains("Kiln does not know this processor"),
        "{stderr}"
    );
}

#[test]
fn a_pointer_to_local_memory_keeps_eight_bytes_in_memory() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global int *out, local int *cells, int n) {
            local int *local rows[64];
            rows[get_local_id(0)] = cells + n;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[0] = *rows[n];
        }",
    );
    shell.succeeds("compile k.cl --emit amdgcn --arch gfx1100 -o k.o");
    let notes = shell.tool("llvm-readelf-22 --notes k.o");
    assert!(notes.contains(".group_segment_fixed_size: 512"), "{notes}");
    let code = shell.tool("llvm-objdump-22 -d k.o");
    assert!(code.contains("ds_store_b64"), "{code}");
}
