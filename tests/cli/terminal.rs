//! Help, completions, colour and progress.

use std::process::Command;

use crate::shell::Shell;

#[test]
fn each_command_shows_an_example() {
    let shell = Shell::new();
    let help = shell.succeeds("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<&str> = listed
        .map_while(|line| line.split_whitespace().next())
        .collect();
    assert!(names.contains(&"run"));
    for name in names.into_iter().filter(|&name| name != "help") {
        let help = shell.succeeds(&format!("{name} --help")).stdout;
        let example = help.split_once("\nExample").map_or("", |(_, rest)| rest);
        assert!(example.contains(&format!("kiln {name}")), "{help}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let shell = Shell::new();
    shell.write("kiln.bash", &shell.succeeds("completions bash").stdout);
    let complete = |words: &str| {
        let script = format!(
            "source kiln.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _kiln kiln \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        let mut bash = Command::new("bash");
        let output = bash
            .args(["-c", &script])
            .current_dir(shell.path(""))
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete("kiln be"), "bench\n");
    assert_eq!(complete("kiln run --glo"), "--global\n");
    assert_eq!(complete("kiln run --route n"), "native\n");
    assert_eq!(complete("kiln internal"), "\n");
}

/// What `kiln` shows on a terminal, which util-linux's `script` provides.
fn on_terminal(shell: &Shell, settings: &str, line: &str) -> String {
    let kiln = env!("CARGO_BIN_EXE_kiln");
    let line = format!("stty cols 80 rows 24; TERM=xterm NO_COLOR= {settings} '{kiln}' {line}");
    let output = shell
        .command("script")
        .args(["-qc", &line, "/dev/null"])
        .output()
        .unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn colour_is_for_terminals_that_allow_it() {
    let shell = Shell::new();
    shell.write("bad.cl", "kernel void k() { 1 +; }");
    for line in ["compile bad.cl", "compile absent.cl", "compile --bad"] {
        assert!(on_terminal(&shell, "", line).contains("\x1b["), "{line}");
        for plain in [
            on_terminal(&shell, "NO_COLOR=1", line),
            shell.kiln(line).stderr,
        ] {
            assert!(
                plain.starts_with("error: ") && !plain.contains('\x1b'),
                "{plain}"
            );
        }
    }
}

#[test]
fn progress_is_for_terminals() {
    let shell = Shell::new();
    let line = "bench saxpy.cl --global 1 --arg x=[1] --arg y=[1] --arg a=1 --budget 0.01";
    assert!(on_terminal(&shell, "", line).contains("timing ["));
    assert_eq!(shell.succeeds(line).stderr, "");
}
