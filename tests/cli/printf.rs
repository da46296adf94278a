//! What kernels print.

use crate::drivers;
use crate::shell::Shell;

pub const SOURCE: &str = include_str!("printf.cl");

fn printed(shell: &Shell, flags: &str) -> String {
    shell.write("printf.cl", SOURCE);
    (shell.succeeds(&format!("run printf.cl --strict -w {flags}"))).stdout
}

#[test]
fn each_conversion_prints_as_the_specification_says() {
    let lines = SOURCE
        .lines()
        .filter_map(|line| line.trim().strip_prefix("//> "));
    let expected: String = lines.flat_map(|line| [line, "\n"]).collect();
    for driver in drivers::all() {
        let routes = match driver == drivers::system_pocl() {
            true => ["--route native", "--route native -cl-opt-disable"],
            false => ["--route native", "--route spirv"],
        };
        let mut shell = Shell::new();
        shell.drivers = driver.into();
        for route in routes {
            let flags = format!("{route} --kernel formats --global 1 --arg n=3 --arg x=1.5");
            assert_eq!(
                printed(&shell, &flags),
                expected,
                "{route} on {:?}",
                shell.drivers
            );
        }
    }
}

#[test]
fn the_lines_of_work_items_stay_whole() {
    let text = printed(&Shell::new(), "--kernel parts --global 20000 --local 20");
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_by_key(|line| line.trim_end_matches(" fizz").parse::<u32>().unwrap());
    let expected = (0..20000).map(|i| format!("{i}{}", if i % 3 == 0 { " fizz" } else { "" }));
    assert_eq!(lines, Vec::from_iter(expected));
}

#[test]
fn an_unfinished_line_is_written_and_a_wrong_call_fails() {
    let text = printed(&Shell::new(), "--kernel beyond --global 1 --arg n=3");
    assert_eq!(text, "[  1|0.2   |0.500000|8|3,3] 0 -1");
}
