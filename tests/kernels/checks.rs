//! Runs tests/cases/checks: kernels of OpenCL C 3.0 that check themselves.

use libtest_mimic::Trial;

use crate::device::{Device, Driver, Route};
use crate::launch::Launch;
use crate::{Outcome, tool};

#[derive(Clone, Copy)]
struct Check {
    file: &'static str,
    kernel: &'static str,
    global: [usize; 2],
    local: &'static str,
    /// Drivers build slowly, so only some checks run on `spirv` too.
    driver: Option<Driver>,
}

const fn check(file: &'static str, kernel: &'static str, driver: Option<Driver>) -> Check {
    Check {
        file,
        kernel,
        global: [40, 1],
        local: "20,1",
        driver,
    }
}

/// Each row of a group holds whole sub-groups.
const fn in_rows(file: &'static str, kernel: &'static str) -> Check {
    Check {
        global: [128, 3],
        local: "64,3",
        ..check(file, kernel, INTEL)
    }
}

/// Sub-groups span rows, and the last is short. Intel's runtime starts a new one in each row.
const fn across_rows(file: &'static str, kernel: &'static str) -> Check {
    Check {
        global: [10, 14],
        local: "5,7",
        ..check(file, kernel, None)
    }
}

const INTEL: Option<Driver> = Some(Driver::Intel);

const CHECKS: &[Check] = &[
    check("atomics", "updates", INTEL),
    check("atomics", "messages", Some(Driver::Pocl7)),
    Check {
        global: [600, 1],
        local: "300,1",
        ..check("groups", "scans", INTEL)
    },
    check("groups", "products_and_bits", INTEL),
    in_rows("sub-groups", "uniform"),
    in_rows("sub-groups", "barriers"),
    in_rows("sub-groups", "shuffles"),
    in_rows("sub-groups", "divergent"),
    in_rows("sub-group-sizes", "of_4"),
    in_rows("sub-group-sizes", "of_64"),
    across_rows("sub-groups", "uniform"),
    across_rows("sub-groups", "barriers"),
    across_rows("sub-groups", "shuffles"),
    across_rows("sub-groups", "divergent"),
    check("sub-groups", "bits", INTEL),
    Check {
        global: [10, 6],
        local: "5,3",
        ..check("groups", "votes", Some(Driver::Pocl7))
    },
    Check {
        global: [11, 7],
        local: "4,3",
        ..check("non-uniform", "edges", INTEL)
    },
    Check {
        global: [11, 7],
        local: "4,3",
        ..check("non-uniform", "ungrouped", None)
    },
    Check {
        global: [11, 1],
        local: "4,1",
        ..check("edge-size", "edge_size", INTEL)
    },
    check("spaces", "pointers", INTEL),
    check("spaces", "mixed", None),
    check("spaces", "variables", INTEL),
    check("math", "properties", None),
    check("math", "huge_angles", None),
    check("math", "cheaper_forms", None),
    check("kinds", "barriers", INTEL),
    check("kinds", "inactive_lanes", None),
    check("kinds", "jumps", None),
    check("kinds", "numbers", INTEL),
    check("kinds", "objects", INTEL),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &check in CHECKS {
        let on_spirv = check.driver.map(|driver| Device::new(driver, Route::Spirv));
        // Of the drivers' own compilers, only Intel's has every feature.
        let is_wanted = |device: &Device| {
            *device == Device::DEFAULT
                || Some(*device) == on_spirv
                // NVIDIA's driver has no short groups, and one size of sub-groups.
                || matches!(device.route, Route::Ptx | Route::Auto) && !["non-uniform", "edge-size", "sub-group-sizes"].contains(&check.file)
                // rusticl has no short groups either, and lacks generic pointers and a program's variables.
                || *device == Device::RUSTICL && ["groups", "kinds"].contains(&check.file)
                || *device == Device::new(Driver::Intel, Route::Driver) && (check.driver.is_some() || !check.file.starts_with("sub-group"))
        };
        for device in Device::all().into_iter().filter(is_wanted) {
            let name = format!(
                "check::{}::{}::{}::{}",
                check.file,
                check.kernel,
                check.local,
                device.name()
            );
            trials.push(Trial::test(name, move || run(check, device)));
        }
    }
    trials
}

fn run(check: Check, device: Device) -> Outcome {
    let source = tool::in_repository(&format!("tests/cases/checks/{}.cl", check.file));
    let [width, height] = check.global;
    let offset = if check.file == "non-uniform" {
        "2,5"
    } else {
        "0,0"
    };
    let results = Launch::new(&source, device)
        .option("-cl-std=CL3.0")
        .flag("--kernel", check.kernel)
        .flag("--global", format_args!("{width},{height}"))
        .flag("--local", check.local)
        .flag("--offset", offset)
        .output::<i32>("out", width * height)
        .run()?;
    results.expect("out", (0..width * height).map(|item| (item, 1)))
}
