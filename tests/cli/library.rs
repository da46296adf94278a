//! The Rust library, through its public items alone.
#![allow(unsafe_code)]

use std::path::Path;
use std::{env, ptr, thread};

use kiln::bytemuck::{Pod, Zeroable};
use kiln::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use kiln::opencl3::context::Context;
use kiln::opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use kiln::opencl3::memory::{self, CL_MEM_COPY_HOST_PTR};
use kiln::{Argument, Error, Event, Kernel, Local, NdRange, Null, Options, Queue, Route};

use crate::drivers;
use crate::shell::{SAXPY, Shell};

const IS_CHILD: &str = "KILN_TEST_CHILD";

/// Runs `test` in a process of its own, as the loader picks its drivers only once. Gives what that
/// wrote to standard error, or `None` in the process itself.
fn on_driver(driver: &Path, variables: &[(&str, &str)], test: fn()) -> Option<String> {
    if env::var_os(IS_CHILD).is_some() {
        test();
        return None;
    }
    let shell = Shell::new();
    let mut child = shell.command(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]);
    child.env(IS_CHILD, "1").env("OCL_ICD_VENDORS", driver);
    let output = child.envs(variables.iter().copied()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert!(
        output.status.success() && stdout.contains("1 passed"),
        "with {driver:?}: {}\n{stdout}{stderr}",
        output.status
    );
    Some(stderr)
}

/// `more` are further values for `OCL_ICD_VENDORS`.
fn on_each_driver(more: &[&str], test: fn()) {
    let all = drivers::all().into_iter().chain([drivers::kiln()]);
    let mut all = all.chain(more.iter().map(Into::into));
    all.try_for_each(|driver| on_driver(&driver, &[], test).map(drop));
}

fn kernel(queue: &Queue, source: &str) -> Kernel {
    let program = queue.compile(source, &Options::new().strict(true)).unwrap();
    program
        .kernel(program.kernel_names().next().unwrap())
        .unwrap()
}

fn launch(
    queue: &Queue,
    kernel: &Kernel,
    range: impl Into<NdRange>,
    args: &[&dyn Argument],
) -> kiln::Result<Event> {
    // SAFETY: every launch in this file stays inside its buffers, or is refused.
    unsafe { queue.launch(kernel, range, args) }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Line {
    slope: f32,
    start: i32,
}

// SAFETY: it is two numbers, with no padding.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

#[test]
fn each_kind_of_argument_arrives() {
    // With no driver at all, the device is the embedded one.
    on_each_driver(&["/nonexistent"], || {
        let queue = Queue::new().unwrap();
        let source = "typedef struct { float slope; int start; } Line;
            kernel void k(global float2 *p, Line line, float3 v, global int *none, local long *s) {
                int i = get_local_id(0);
                s[i] = get_global_id(0);
                barrier(CLK_LOCAL_MEM_FENCE);
                p[i] = (float2)(line.slope * s[1 - i] + line.start, v.z * SCALE + (none == 0));
            }";
        let options = Options::new().define("SCALE", 10).route(Route::Native);
        let k = queue
            .compile(source, &options)
            .unwrap()
            .kernel("k")
            .unwrap();
        let points = queue.zeros::<[f32; 2]>(2).unwrap();
        let (line, v) = (
            Line {
                slope: 0.5,
                start: 7,
            },
            [1f32, 2.0, 3.0, 0.0],
        );
        let range = NdRange::new([2]).local([2]).offset([4]);
        let event = launch(&queue, &k, range, &[&points, &line, &v, &Null, &Local(2)]);
        event.unwrap().duration().unwrap();
        let numbers = queue.read(&points.cast::<f32>().unwrap()).unwrap();
        assert_eq!(numbers, [9.5, 31.0, 9.0, 31.0]);
    });
}

#[test]
fn mistakes_are_errors_of_their_own_kinds() {
    on_driver(&drivers::system_pocl(), &[], || {
        let queue = Queue::new().unwrap();
        let k = kernel(&queue, "kernel void k(global float3 *p, uint n) {}");
        let floats = queue.zeros::<f32>(12).unwrap();
        let refusal = |args: &[&dyn Argument]| launch(&queue, &k, 1, args).unwrap_err();
        let wrong_type = |args: &[&dyn Argument]| match refusal(args) {
            Error::ArgumentType {
                name,
                expected,
                given,
                ..
            } => [name, expected, given],
            other => panic!("{other}"),
        };
        assert_eq!(wrong_type(&[&floats, &1]), ["n", "uint", "`i32`"]);
        assert_eq!(wrong_type(&[&Local(1), &1u32]), ["p", "float3*", "`Local`"]);
        assert_eq!(wrong_type(&[&floats.cast::<u32>().unwrap(), &1u32])[0], "p");
        assert_eq!(
            wrong_type(&[&floats.cast::<Line>().unwrap(), &1u32])[0],
            "p"
        );
        assert_eq!(
            refusal(&[&floats.cast::<[f32; 3]>().unwrap(), &1u32]).to_string(),
            "argument `p` of kernel `k` is `float3*`, but got `Buffer<[f32; 3]>` of 48 bytes"
        );
        assert!(matches!(
            refusal(&[&floats]),
            Error::ArgumentCount {
                expected: 2,
                given: 1,
                ..
            }
        ));
        let foreign = Queue::new().unwrap().zeros::<f32>(4).unwrap();
        assert!(matches!(refusal(&[&foreign, &1u32]), Error::Memory(_)));
        let uneven = launch(&queue, &k, NdRange::new([3]).local([2]), &[&floats, &1u32]);
        assert!(matches!(uneven, Err(Error::Range(_))));
        launch(&queue, &k, [1, 1], &[&floats, &1u32]).unwrap();

        for length in [0, usize::MAX] {
            assert!(matches!(queue.zeros::<u64>(length), Err(Error::Memory(_))));
        }
        assert!(matches!(
            queue.write(&floats, &[0.0; 13]),
            Err(Error::Memory(_))
        ));
        let none = Options::new();
        let Err(Error::Compile(error)) = queue.compile("kernel void k() {\n  1 +;\n}", &none)
        else {
            panic!("the source is wrong");
        };
        assert_eq!(error.location(), Some(("<source>", 2, 6)));
        let program = queue.compile_file("saxpy.cl", &none).unwrap();
        assert!(matches!(
            program.kernel("k"),
            Err(Error::NoSuchKernel { .. })
        ));
        assert!(matches!(
            queue.compile_file("absent.cl", &none),
            Err(Error::File { .. })
        ));
        let unknown = queue.compile(SAXPY, &Options::new().flag("-cl-no-such"));
        assert!(matches!(unknown, Err(Error::BuildOption(_))));
        assert!(matches!(
            queue.load_spirv(b"junk"),
            Err(Error::Unsupported(_))
        ));
        assert!(matches!(
            Queue::on_device("no such"),
            Err(Error::NoDevice(_))
        ));
    });
}

#[test]
fn a_users_buffers_and_sub_buffers_are_shared_and_outlive_the_user() {
    on_each_driver(&[], || {
        let device = Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0]);
        let context = Context::from_device(&device).unwrap();
        #[allow(deprecated)]
        let own = CommandQueue::create_default(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let queue = Queue::from_opencl3(&own.unwrap()).unwrap();
        let shared = [
            0,
            memory::CL_MEM_HOST_WRITE_ONLY,
            memory::CL_MEM_HOST_READ_ONLY,
        ]
        .map(|access| {
            let mut numbers: Vec<i32> = (0..512).collect();
            let (flags, start) = (CL_MEM_COPY_HOST_PTR | access, numbers.as_mut_ptr().cast());
            // SAFETY: the driver copies the 512 numbers, and the sub-buffer lies among them.
            let buffers = unsafe {
                let whole = memory::Buffer::<i32>::create(&context, flags, 512, start).unwrap();
                [whole.create_sub_buffer(0, 256, 2).unwrap(), whole]
            };
            buffers.map(|buffer| queue.share_opencl3(&buffer).unwrap())
        });
        // SAFETY: the buffer has no host pointer.
        let [hidden, divided] = [(); 2].map(|()| unsafe {
            let flags = memory::CL_MEM_HOST_NO_ACCESS;
            memory::Buffer::<i32>::create(&context, flags, 1, ptr::null_mut()).unwrap()
        });
        // SAFETY: the sub-buffer lies in its buffer.
        let part = unsafe { divided.create_sub_buffer(0, 0, 1) }.unwrap();
        assert!(matches!(queue.share_opencl3(&part), Err(Error::Memory(_))));
        // A driver that does not count the sub-buffer's reference has no trouble with it either.
        let _ = queue.share_opencl3(&divided);
        let hidden = queue.share_opencl3(&hidden).unwrap();
        drop(context);

        let k = kernel(
            &queue,
            "kernel void k(global int *part, global int *whole, global int *hidden, global int *out) {
                 *hidden = part[1];
                 part[1] += 1000;
                 *out = whole[257] + *hidden;
             }",
        );
        for [part, whole] in &shared {
            let out = queue.zeros::<i32>(1).unwrap();
            launch(&queue, &k, 1, &[part, whole, &hidden, &out]).unwrap();
            assert_eq!(queue.read(&out).unwrap(), [1514]);
        }
        assert_eq!(queue.read(&shared[0][1]).unwrap()[256..258], [256, 1257]);
    });
}

#[test]
fn threads_share_a_queue_and_a_kernel() {
    on_driver(&drivers::system_pocl(), &[], || {
        let queue = Queue::new().unwrap();
        let saxpy = kernel(&queue, SAXPY);
        let work = |a: f32| {
            let (y, x) = (queue.zeros(8).unwrap(), queue.buffer(&[1f32; 8]).unwrap());
            for _ in 0..50 {
                launch(&queue, &saxpy, 8, &[&y, &x, &a]).unwrap();
            }
            assert_eq!(queue.read::<f32>(&y).unwrap(), [50.0 * a; 8]);
        };
        thread::scope(|scope| {
            for a in [1.0, 2.0, 3.0] {
                scope.spawn(move || work(a));
            }
        });
    });
}

#[test]
fn without_the_llvm_helper_a_kernel_takes_the_next_route_and_says_so_once() {
    for (driver, route) in [
        (drivers::system_pocl(), "driver"),
        (drivers::intel(), "spirv"),
    ] {
        let variables = [("KILN_LLVM", "/nonexistent"), ("ROUTE", route)];
        let Some(stderr) = on_driver(&driver, &variables, || {
            let queue = Queue::new().unwrap();
            let y = queue.buffer(&[1f32]).unwrap();
            let double = |options: &Options| {
                let saxpy = queue.compile(SAXPY, options)?.kernel("saxpy")?;
                (0..2).try_for_each(|_| launch(&queue, &saxpy, 1, &[&y, &y, &1f32]).map(drop))?;
                kiln::Result::Ok(saxpy)
            };
            for quiet in [false, true] {
                let saxpy = double(&Options::new().quiet(quiet)).unwrap();
                assert_eq!(saxpy.route().to_string(), env::var("ROUTE").unwrap());
                assert!(saxpy.fallback().is_some());
            }
            assert_eq!(queue.read(&y).unwrap(), [16.0]);
            let strict = double(&Options::new().strict(true).quiet(true));
            assert_eq!(strict.is_ok(), env::var("ROUTE").unwrap() == "spirv");
        }) else {
            return;
        };
        let start = format!("kiln: warning: kernel `saxpy` fell back to the `{route}` route: ");
        assert!(
            stderr.starts_with(&start) && stderr.contains("LLVM helper"),
            "{stderr}"
        );
        assert_eq!(stderr.matches("warning").count(), 1);
    }
}

#[test]
fn a_gpu_that_fails_its_self_test_still_gives_the_right_answer() {
    let pocl = std::fs::read_to_string(drivers::system_pocl()).unwrap();
    let variables = [
        ("KILN_EMULATOR_COMPILER", pocl.trim()),
        ("KILN_EMULATOR_FAULT", "envreg3"),
    ];
    let Some(stderr) = on_driver(&drivers::emulator(), &variables, || {
        let queue = Queue::new().unwrap();
        let y = queue.buffer(&[1f32; 512]).unwrap();
        let saxpy = |options| queue.compile(SAXPY, &options)?.kernel("saxpy");
        launch(
            &queue,
            &saxpy(Options::new()).unwrap(),
            512,
            &[&y, &y, &1f32],
        )
        .unwrap();
        assert_eq!(queue.read(&y).unwrap(), [2.0; 512]);
        let strict = saxpy(Options::new().strict(true));
        assert!(matches!(strict, Err(Error::Unsupported(why)) if why.contains("ids and offsets")));
    }) else {
        return;
    };
    let why = "fell back to the `driver` route: the self-test of the `ptx` route failed on ids";
    assert!(stderr.contains(why), "{stderr}");
}
