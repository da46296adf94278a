//! `OUTPUT`: the whole output, kept in the file.

use super::Case;

fn lines(case: &Case) -> impl Iterator<Item = (usize, &str)> {
    (case.marks()).filter_map(|(number, name, text)| (name == "OUTPUT").then_some((number, text)))
}

pub fn of(case: &Case) -> Option<String> {
    let text: String = lines(case).flat_map(|(_, text)| [text, "\n"]).collect();
    (!text.is_empty()).then_some(text)
}

pub fn difference(snapshot: &str, output: &str) -> Option<String> {
    let [mut expected, mut actual] =
        [snapshot, output].map(|text| text.trim_end().lines().map(str::trim_end));
    loop {
        match (expected.next(), actual.next()) {
            (None, None) => return None,
            (expected, actual) if expected == actual => {}
            (expected, actual) => {
                let [expected, actual] = [expected, actual]
                    .map(|line| line.map_or("its end".into(), |line| format!("`{line}`")));
                return Some(format!(
                    "OUTPUT has {expected} for {actual} (KILN_TEST_REFRESH=1 rewrites it)"
                ));
            }
        }
    }
}

/// The case's text, with `output` in place of its `OUTPUT` lines.
pub fn rewritten(case: &Case, output: &str) -> String {
    let old: Vec<usize> = lines(case).map(|(number, _)| number).collect();
    let mut text = String::new();
    for (line, number) in case.text.split_inclusive('\n').zip(1..) {
        if old.first() == Some(&number) {
            for new in output.trim_end().split('\n') {
                text += format!("// OUTPUT: {new}").trim_end();
                text.push('\n');
            }
        } else if !old.contains(&number) {
            text += line;
        }
    }
    text
}
