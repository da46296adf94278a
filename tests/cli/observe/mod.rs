//! What a running kernel shows of itself: to the profiler, gdb and perf, and when it crashes.

mod crash;
mod gdb;
mod profile;

use std::process::Command;

use crate::drivers;
use crate::shell::{Shell, output};

impl Shell {
    /// Builds `./client` here.
    fn with_client() -> Shell {
        let shell = Shell::new();
        shell.write("client.c", include_str!("client.c"));
        shell.tool("cc -Wall -Werror -o client client.c -l:libOpenCL.so.1");
        shell
    }

    fn on_own_driver(mut self) -> Shell {
        self.drivers = drivers::kiln().into();
        self
    }

    /// `words` come before the client's own: the kernel's file, its options and its number.
    fn client_under(&self, words: &[&str], arguments: [&str; 3]) -> Command {
        let mut command = self.command(words[0].replace("kiln", env!("CARGO_BIN_EXE_kiln")));
        command.args(&words[1..]).arg("./client").args(arguments);
        command
    }
}

#[test]
fn perf_names_the_kernel_and_its_line() {
    let shell = Shell::with_client().on_own_driver();
    shell.write("k.cl", profile::SPIN);
    // Some kernels of Linux let no user sample, so the map is judged by the client's own samples too.
    let mut client =
        shell.client_under(&["env", "KILN_PERF=1", "SAMPLE=1"], ["k.cl", "", "400000"]);
    let told = output(&mut client);
    let (process, addresses) = told.split_once('\n').unwrap();
    let file = format!("/tmp/perf-{process}.map");
    let map = std::fs::read_to_string(&file).unwrap();
    std::fs::remove_file(file).unwrap();
    let number = |text: &str| u64::from_str_radix(text, 16).unwrap();
    let symbol = |address: &str| {
        map.lines().find_map(|line| {
            let [start, size, name] = Vec::from_iter(line.splitn(3, ' '))[..] else {
                panic!("{line}");
            };
            (number(address).wrapping_sub(number(start)) < number(size)).then_some(name)
        })
    };
    let symbols = Vec::from_iter(addresses.lines().filter_map(symbol));
    let on_the_line = symbols
        .iter()
        .filter(|it| it.starts_with("k (") && it.ends_with(":4)"));
    assert!(2 * on_the_line.count() > symbols.len(), "{symbols:?}");

    let record = [
        "perf",
        "record",
        "-q",
        "-e",
        "cpu-clock:u",
        "-o",
        "perf.data",
    ];
    if shell
        .command("perf")
        .args(&record[1..])
        .arg("true")
        .output()
        .unwrap()
        .status
        .success()
    {
        output(&mut shell.client_under(&record, ["k.cl", "", "400000"]));
        let report = shell.tool("perf report --stdio --sort symbol -i perf.data");
        assert!(
            report
                .lines()
                .any(|it| it.contains("] k (") && it.contains(":4)")),
            "{report}"
        );
    }
}
