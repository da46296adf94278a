//! Runs a test once for each driver. The OpenCL loader picks its drivers once in a process, so the
//! test starts itself again for each.

use std::process::Command;
use std::{env, thread};

use bytemuck::{NoUninit, Pod};
use kiln_compiler::Options;
use kiln_runtime::{Buffer, Checks, Context, Kernel, Program, Queue, Result, Route, Routing};
use kiln_testing::drivers;

const IS_CHILD: &str = "KILN_TEST_CHILD";

pub struct Rig {
    pub context: Context,
    pub queue: Queue,
}

pub fn on_each_driver(test: impl FnOnce(&Rig)) {
    on_each_driver_with(&[], test);
}

pub fn on_each_driver_with(variables: &[(&str, &str)], test: impl FnOnce(&Rig)) {
    if env::var_os(IS_CHILD).is_some() {
        let context = Context::select(None, &Checks::from_environment()).unwrap();
        let queue = Queue::new(&context).unwrap();
        return test(&Rig { context, queue });
    }
    let name = thread::current().name().unwrap().to_owned();
    for driver in drivers::all() {
        let output = Command::new("timeout")
            .arg("300")
            .arg(env::current_exe().unwrap())
            .args(["--exact", &name])
            .env(IS_CHILD, "1")
            .env("OCL_ICD_VENDORS", &driver)
            .env("POCL_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && printed.contains("1 passed"),
            "with {driver:?}: {}\n{printed}",
            output.status
        );
    }
}

impl Rig {
    pub fn routes(&self) -> Vec<Route> {
        self.context.device().routes().to_vec()
    }

    pub fn build(&self, source: &str, options: &[&str], routing: Routing) -> Result<Program> {
        let options: Vec<String> = options.iter().map(|&option| option.into()).collect();
        let options = Options::parse(&options).unwrap();
        Program::build(&self.context, "test.cl", source, &options, routing)
    }

    /// The kernel `k`.
    pub fn kernel(&self, source: &str, route: Route) -> Kernel {
        let program = self.build(source, &[], Routing::only(route));
        let kernel = program.and_then(|program| program.kernel("k"));
        kernel.unwrap_or_else(|error| panic!("on {route}: {error}"))
    }

    pub fn buffer<T: NoUninit>(&self, data: &[T]) -> Buffer {
        Buffer::from_slice(&self.context, data).unwrap()
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer) -> Vec<T> {
        self.queue.read(buffer).unwrap()
    }
}
