//! Devices on two `pocld` servers. One listens on every address whatever it is told, so the test
//! runs itself again in a network namespace of its own, where there is only loopback.

use std::process::{Child, Command, Stdio};
use std::thread::{self, sleep};
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;

use super::Tuner;
use crate::drivers;
use crate::shell::Shell;

/// Holds the namespace that the test was started in.
const OUTSIDE: &str = "KILN_TEST_OUTER_NETWORK";

const LAUNCH: &str =
    "saxpy.cl --strict --global 64,64,64 --arg x=range:64 --arg y=zeros:64 --arg a=2";

/// It has hundreds of local sizes, so the search does not run out of candidates.
const KERNEL: &str = "kernel void k(global float *y, global const float *x, float a) {
    if (get_global_id(1) + get_global_id(2) == 0) y[get_global_id(0)] += a * x[get_global_id(0)];
}";

struct Server(Child);

impl Server {
    fn start(shell: &Shell, port: u16) -> Server {
        let mut pocld = shell.command(drivers::installed_tool("pocl-7.1/bin/pocld"));
        pocld.args(["-a", "127.0.0.1", "-p", &port.to_string()]);
        pocld.stdin(Stdio::null()).stdout(Stdio::null());
        let mut server = Server(pocld.stderr(Stdio::null()).spawn().unwrap());
        let listens = |port: u16| {
            let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
            sockets.contains(&format!(":{port:04X} 00000000:0000 0A"))
        };
        while !(listens(port) && listens(port + 1)) {
            assert_eq!(server.0.try_wait().unwrap(), None, "pocld has ended");
            sleep(Duration::from_millis(20));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn two_servers_share_the_work_and_may_go_away() {
    let network = fs::read_link("/proc/self/ns/net").unwrap();
    match env::var_os(OUTSIDE) {
        Some(outside) => assert_ne!(network, outside),
        // `make test` sets this, and says so, where it has no way to install pocl 7.1.
        None if env::var_os("KILN_TEST_WITHOUT_POCL_7").is_some() => return,
        None => {
            let mut unshare = Command::new("unshare");
            unshare
                .args(["--map-root-user", "--net"])
                .arg(env::current_exe().unwrap());
            unshare.args(["--exact", thread::current().name().unwrap()]);
            let output = unshare.env(OUTSIDE, network).output().unwrap();
            let said = String::from_utf8_lossy(&output.stdout);
            return assert!(said.contains("ok. 1 passed"), "{said}\n{output:?}");
        }
    }
    let loopback = Command::new("ip")
        .args(["link", "set", "lo", "up"])
        .status();
    assert!(loopback.unwrap().success());
    let mut shell = Shell::new();
    shell.drivers = drivers::installed_tool("pocl-7.1/etc/OpenCL/vendors").into();
    shell.write("saxpy.cl", KERNEL);
    let servers = [11000, 12000].map(|port| Server::start(&shell, port));
    shell.variables = vec![
        ("POCL_DEVICES", "remote remote"),
        ("POCL_REMOTE0_PARAMETERS", "127.0.0.1:11000/0"),
        ("POCL_REMOTE1_PARAMETERS", "127.0.0.1:12000/0"),
    ];
    assert_eq!(
        shell.succeeds("devices --json").json()[1]["server"],
        "127.0.0.1:12000"
    );
    shell.succeeds(&format!(
        "run {LAUNCH} --device 127.0.0.1:12000 --expect y=range:64:0:2"
    ));
    lose_both(&shell, servers);
}

fn lose_both(shell: &Shell, [first, second]: [Server; 2]) {
    let on = |trials: &[Value], server| trials.iter().filter(|t| t["device"] == server).count();
    let (a, b) = ("127.0.0.1:11000", "127.0.0.1:12000");
    let mut tuner = Tuner::start(shell, LAUNCH);
    let before = tuner.wait_until("", |trials| on(trials, a) > 0 && on(trials, b) > 0);
    drop(first);
    let after = tuner.wait_until("", |trials| on(trials, b) >= on(&before, b) + 2);
    assert_eq!(after[..before.len()], before);
    drop(second);
    let outcome = tuner.end();
    for server in [a, b] {
        let line = format!("error: device {server} is lost: the server at {server} has gone away");
        assert!(outcome.stderr.contains(&line), "{}", outcome.stderr);
    }
    assert_eq!(outcome.status, Some(1));
    let said = shell.kiln(&format!("run {LAUNCH}")).stderr;
    assert!(said.contains("that `pocld` answers at each of"), "{said}");

    let mut local = Shell::new();
    local.drivers = shell.drivers.clone();
    let _servers = [11000, 12000].map(|port| Server::start(&local, port));
    let findings = shell
        .succeeds(&format!("tune {LAUNCH} --budget 0.001 --json"))
        .json();
    assert_eq!(findings["trials"].as_array().unwrap()[..after.len()], after);
}
