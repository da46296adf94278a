//! `kiln run` and `kiln devices`

use crate::drivers;
use crate::shell::Shell;

#[test]
fn every_route_of_every_device_runs() {
    let mut shell = Shell::new();
    shell.write_npy("y.npy", vec![1f32, 3.5, 6.0]);
    for driver in drivers::all() {
        shell.drivers = driver.into();
        let devices = shell.succeeds("devices --json").json();
        assert_eq!(devices[0]["routes"][0], "native");
        for route in devices[0]["routes"].as_array().unwrap() {
            let line = format!(
                "run saxpy.cl --global 3 --arg y=fill:3:1 --arg x=range:3 --arg a=2.5 \
                 --expect y=y.npy --device 0 --strict --json --route {}",
                route.as_str().unwrap()
            );
            let summary = shell.succeeds(&line).json();
            assert_eq!(
                (&summary["route"], &summary["driver"]),
                (route, &devices[0]["driver"])
            );
        }
    }
}

/// The expected numbers come from a separate implementation of what the manual says.
#[test]
fn random_numbers_never_change() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global float *x, global int *n, global ulong *u) {}",
    );
    shell.succeeds(
        "run k.cl --global 1 --arg x=random:3:-1:1 --arg n=random:3:-5:1000 --arg u=random:2 \
         --out x=x.npy --out n=n.npy --out u=u.npy",
    );
    let floats = [-0.597_583_4, 0.617_053_5, 0.286_647_26];
    assert_eq!(shell.read_npy::<f32>("x.npy").1, floats);
    assert_eq!(shell.read_npy::<i32>("n.npy").1, [446, 627, 489]);
    let longs = [1_850_164_343_588_981_329, 9_422_452_851_054_870_726];
    assert_eq!(shell.read_npy::<u64>("u.npy").1, longs);
}

#[test]
fn vectors_structs_and_typedefs_get_their_values() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "typedef float3 point;
         typedef struct { char tag; float2 weights; } Settings;
         typedef struct { int low, high; } Span;
         kernel void k(global point *points, point shift, Settings settings, global Span *spans,
                       constant uchar *taps, global int *unused, local int *scratch, int2 both) {
             int i = get_global_id(0);
             points[i] = points[i] * settings.weights.y + shift;
             scratch[get_local_id(0)] = settings.tag + taps[i] + both.y + (unused == 0);
             spans[i].high += scratch[get_local_id(0)];
         }",
    );
    shell.succeeds(
        "run k.cl --strict --global 2 --arg points=range:2 --arg shift=[10,20,30] \
         --arg settings=struct:char=-1,float2=[0,0.5] --arg spans=int:range:2:100:-1 \
         --arg taps=[7,0xff] --arg unused=null --arg scratch=local:8 --arg both=1000 \
         --out points=points.npy --out spans=spans.npy",
    );
    let points = vec![10f32, 20.5, 31.0, 11.5, 22.0, 32.5];
    assert_eq!(shell.read_npy("points.npy"), (vec![2, 3], points));
    assert_eq!(
        shell.read_npy("spans.npy"),
        (vec![2, 2], vec![100, 1106, 98, 1352])
    );
}

#[test]
fn a_launch_file_has_paths_of_its_own_and_gives_way_to_flags() {
    let shell = Shell::new();
    shell.write("job/headers/step.h", "#define STEP (N * 100)\n");
    shell.write("job/beside.h", "#include <step.h>\n");
    shell.write(
        "job/k.cl",
        "#include \"beside.h\"
         kernel void k(global int *p, int a) { p[get_global_id(0)] += STEP + a; }",
    );
    shell.write_npy("job/in.npy", vec![1, 2, 3]);
    shell.write(
        "job/k.toml",
        "version = 1\nsource = 'k.cl'\noptions = ['-D N=1', '-I', 'headers', '-Werror']\n\
         global = [1]\noffset = [1]\n[args]\np = 'in.npy'\na = 10\n[out]\np = 'out.npy'",
    );
    for route in ["native", "driver"] {
        shell.succeeds(&format!("run job/k.toml --route {route}"));
        assert_eq!(shell.read_npy::<i32>("job/out.npy").1, [1, 112, 3]);
    }
    shell.succeeds("run job/k.toml --strict -DN=2 --global 2 --arg a=20 --out p=here.npy");
    assert_eq!(shell.read_npy::<i32>("here.npy").1, [1, 222, 223]);
}

#[test]
fn pictures_are_grey_or_rgba() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        "kernel void k(global uchar *grey, global uint *rgba) {}",
    );
    shell.succeeds(
        "run k.cl --global 3,2 --arg grey=range:6 --arg rgba=[0x04030201,0x08070605] \
         --out grey=grey.png --out rgba=rgba.png:1x2",
    );
    assert_eq!(
        shell.read_png("grey.png"),
        (3, 2, png::ColorType::Grayscale, (0..6).collect())
    );
    assert_eq!(
        shell.read_png("rgba.png"),
        (1, 2, png::ColorType::Rgba, (1..9).collect())
    );
}

#[test]
fn the_first_mismatches_are_shown() {
    let shell = Shell::new();
    shell.write_npy("y.npy", vec![0f32, 1.00001, 2.1, 3.0, f32::NAN]);
    let run = "run saxpy.cl --global 5 --arg y=zeros:5 --arg x=range:5 --arg a=1 --expect y=y.npy";
    shell.fails(
        run,
        "error: `y` differs from `y.npy` in 2 of 5 numbers:\n  \
         y[2] is 2.0, not 2.1\n  y[4] is 4.0, not NaN",
    );
    assert_eq!(shell.kiln(&format!("{run} --outliers 0.2")).status, Some(1));
    shell.succeeds(&format!("{run} --outliers 0.2 --tolerance 0.05"));
}

#[test]
fn a_fallback_is_reported_or_forbidden() {
    let shell = Shell::new();
    shell.write(
        "k.cl",
        r#"kernel void k(global int *p, int a) { __asm__("nop"); *p = a; }"#,
    );
    let run = "run k.cl --global 1 --arg p=zeros:1 --arg a=7 --out p=p.npy";
    assert_eq!(shell.kiln(&format!("{run} --strict")).status, Some(1));
    let warning = shell.succeeds(run).stderr;
    assert!(warning.starts_with("warning: kernel `k` fell back to the `driver` route: "));
    assert_eq!(shell.read_npy::<i32>("p.npy").1, [7]);
}

#[test]
fn the_tolerance_follows_the_scale_of_the_data() {
    let shell = Shell::new();
    let run = "run saxpy.cl --global 2 --arg y=zeros:2 --arg a=1";
    for (expectation, status) in [
        ("y=[1.00001e-6,1e30] --arg x=[1e-6,1e30]", 0),
        ("y=[-1e-6,1e30] --arg x=[1e-6,1e30]", 1),
        ("y=[-1e-6,1e30] --arg x=[1e-6,1e30] --within 1e-5", 0),
        ("y=0 --arg x=fill:2:1e-6", 1),
        ("y=0 --arg x=fill:2:1e-6 --tolerance 1e-5", 0),
    ] {
        let outcome = shell.kiln(&format!("{run} --expect {expectation}"));
        assert_eq!(outcome.stderr.contains("`y` differs"), status == 1);
        assert_eq!(
            outcome.status,
            Some(status),
            "{expectation}\n{}",
            outcome.stderr
        );
    }
}
