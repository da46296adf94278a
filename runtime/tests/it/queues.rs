//! Native launches among the driver's own commands, and on the driver's own threads.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use kiln_runtime::cl::{ClEvent, ClQueue};
use kiln_runtime::{Arg, Buffer, Event, NdRange, Queue, Route, Routing};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, create_command_queue};
use opencl3::event::{CL_COMPLETE, create_user_event, set_user_event_status};
use opencl3::memory::set_mem_object_destructor_callback;
use opencl3::types::cl_mem;

use crate::harness::{Rig, on_each_driver, on_each_driver_with};

const APPEND_DIGIT: &str = "
    kernel void k(global int *numbers, int digit) {
        numbers[get_global_id(0)] = 10 * numbers[get_global_id(0)] + digit;
    }";

fn user_event(rig: &Rig) -> Event {
    // SAFETY: that is a new reference to an event.
    Event::wrap(unsafe { ClEvent::new(create_user_event(rig.context.raw().get()).unwrap()) })
}

#[test]
fn wait_lists_order_an_out_of_order_queue() {
    on_each_driver(|rig| {
        let (context, device) = (rig.context.raw().get(), rig.context.device().raw().get());
        // SAFETY: the device is the context's, and that is a new reference to a queue.
        #[allow(deprecated)]
        let raw = unsafe {
            ClQueue::new(
                create_command_queue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
                    .unwrap(),
            )
        };
        let queue = Queue::wrap(&rig.context, raw);
        let kernels = [Route::Native, Route::Driver].map(|route| rig.kernel(APPEND_DIGIT, route));
        let (buffer, gate) = (rig.buffer(&[0; 999]), user_event(rig));
        let mut last = gate.clone();
        for digit in 1..=5 {
            let (kernel, range) = (&kernels[digit as usize % 2], NdRange::new(&[999]));
            let args = [Arg::Buffer(&buffer), Arg::value::<i32>(&digit)];
            last = queue.launch_after(kernel, &args, &range, &[last]).unwrap();
        }
        set_user_event_status(gate.raw().get(), CL_COMPLETE).unwrap();
        last.wait().unwrap();
        assert_eq!(rig.read::<i32>(&buffer), [12345; 999]);
    });
}

#[test]
fn a_launch_keeps_its_buffers_until_it_has_run_or_never_will() {
    static FREED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_freed(_: cl_mem, _: *mut c_void) {
        FREED.store(true, Ordering::SeqCst);
    }
    let watch = |buffer: &Buffer| {
        FREED.store(false, Ordering::SeqCst);
        // SAFETY: the buffer is alive, and the callback takes no data.
        unsafe {
            set_mem_object_destructor_callback(
                buffer.raw().get(),
                note_freed,
                [0u8; 0].as_mut_ptr().cast(),
            )
        }
    };
    let source = "kernel void k(global int *to, global int *from) { *to = *from; }";
    on_each_driver(|rig| {
        for (status, expected) in [(CL_COMPLETE, 5), (-1, 0)] {
            let (queue, gate) = (Queue::new(&rig.context).unwrap(), [user_event(rig)]);
            let (to, from) = (rig.buffer(&[0]), rig.buffer(&[5]));
            watch(&from).unwrap();
            let (kernel, range) = (rig.kernel(source, Route::Native), NdRange::new(&[1]));
            let args = [Arg::Buffer(&to), Arg::Buffer(&from)];
            let launch = queue.launch_after(&kernel, &args, &range, &gate).unwrap();
            drop((kernel, from));
            assert!(!FREED.load(Ordering::SeqCst));

            set_user_event_status(gate[0].raw().get(), status).unwrap();
            assert_eq!(launch.wait().is_ok(), status == CL_COMPLETE);
            drop(queue);
            assert_eq!(rig.read::<i32>(&to), [expected]);
            // The driver may free it on another thread. The harness ends a wait that is in vain.
            while !FREED.load(Ordering::SeqCst) {
                thread::sleep(Duration::from_millis(1));
            }
        }
    });
}

#[test]
fn threads_share_a_kernel() {
    on_each_driver(|rig| {
        for route in [Route::Native, Route::Driver] {
            let kernel = &rig.kernel(APPEND_DIGIT, route);
            let append_often = |digit: i32| {
                let (queue, buffer) = (Queue::new(&rig.context).unwrap(), rig.buffer(&[0; 4096]));
                for _ in 0..9 {
                    let args = [Arg::Buffer(&buffer), Arg::value(&digit)];
                    queue.launch(kernel, &args, &NdRange::new(&[4096])).unwrap();
                }
                assert_eq!(
                    queue.read::<i32>(&buffer).unwrap(),
                    [digit * 111_111_111; 4096]
                );
            };
            thread::scope(|scope| {
                for digit in 1..=4 {
                    scope.spawn(move || append_often(digit));
                }
            });
        }
    });
}

#[test]
fn flush_to_zero_does_not_leak_from_the_drivers_kernels() {
    let source = "kernel void k(global float *x) { x[get_global_id(0)] *= 0.5f; }";
    on_each_driver(|rig| {
        let flushing = rig.build(
            source,
            &["-cl-denorms-are-zero"],
            Routing::only(Route::Driver),
        );
        let kernels = [
            flushing.unwrap().kernel("k").unwrap(),
            rig.kernel(source, Route::Native),
        ];
        let range = NdRange::new(&[4096]).with_local(&[8]);
        for _ in 0..8 {
            let buffers = [(); 2].map(|()| rig.buffer(&[f32::MIN_POSITIVE; 4096]));
            for (kernel, buffer) in kernels.iter().zip(&buffers) {
                rig.queue
                    .launch(kernel, &[Arg::Buffer(buffer)], &range)
                    .unwrap();
            }
            assert_eq!(rig.read::<u32>(&buffers[1]), [0x0040_0000; 4096]);
        }
    });
}

#[test]
fn workers_do_not_inherit_the_one_cpu_of_a_drivers_thread() {
    let allowed_cpus = |status: &str| {
        let mut lines = status.lines();
        lines
            .find(|line| line.starts_with("Cpus_allowed:"))
            .unwrap()
            .to_owned()
    };
    on_each_driver_with(&[("POCL_AFFINITY", "1")], |rig| {
        let (kernel, buffer) = (
            rig.kernel(APPEND_DIGIT, Route::Native),
            rig.buffer(&[0; 1 << 16]),
        );
        let args = [Arg::Buffer(&buffer), Arg::value(&1)];
        // The launch is held back, as it would move the workers off its own CPU.
        let gate = [user_event(rig)];
        let launch = rig
            .queue
            .launch_after(&kernel, &args, &NdRange::new(&[1 << 16]), &gate)
            .unwrap();

        let ours = allowed_cpus(&fs::read_to_string("/proc/thread-self/status").unwrap());
        let expected = vec![ours; thread::available_parallelism().unwrap().get() - 1];
        // A worker takes its name only once it has started.
        let started = Instant::now();
        let workers = loop {
            let threads = fs::read_dir("/proc/self/task").unwrap();
            let statuses = threads.flat_map(|task| fs::read_to_string(task?.path().join("status")));
            let workers = statuses.filter(|status| status.contains("kiln-worker"));
            let workers: Vec<_> = workers.map(|status| allowed_cpus(&status)).collect();
            if workers.len() >= expected.len() || started.elapsed() > Duration::from_secs(60) {
                break workers;
            }
            thread::sleep(Duration::from_millis(1));
        };
        set_user_event_status(gate[0].raw().get(), CL_COMPLETE).unwrap();
        assert!(launch.duration().unwrap() > Duration::ZERO);
        assert_eq!(workers, expected);
    });
}
