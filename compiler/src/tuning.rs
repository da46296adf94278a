//! What a tuned schedule was made for, and what it changes besides the passes. A script carries
//! that in its module's attribute `kiln.tuned`, so the file is still one that MLIR reads.

use std::fmt::Write;

use kiln_ir::{Attr, Module, Name};
use serde::{Deserialize, Serialize};

const ATTRIBUTE: Name = Name("kiln.tuned");
const VERSION: i64 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sizes {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tuning {
    pub kernel: String,
    pub device: String,
    pub route: String,
    /// The [`fingerprint`](crate::fingerprint()) of the source as it was given, and then with `defines`, if it differs.
    pub sources: Vec<String>,
    /// The sizes that the kernel was launched with: at least one.
    pub launches: Vec<Sizes>,
    /// Whether the kernel can tell how its work-items are grouped.
    pub observes_groups: bool,
    /// Each is `NAME=VALUE`.
    pub defines: Vec<String>,
    /// What replaces the launch's own.
    pub global: Option<Vec<usize>>,
    pub local: Option<Vec<usize>>,
    /// `None` in a schedule that does not say.
    pub checked: Option<Checked>,
}

/// The inputs on which the tuner compared the kernel's results with the default's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checked {
    /// A hash of the job's steps and all its data.
    pub job: String,
    /// The global offset and then each argument, if the job was a single launch. Of several, only
    /// the end was compared, and a later one may have hidden a difference.
    pub launch: Vec<String>,
}

impl Tuning {
    /// Adds the attribute to `script`, whose module must have others already.
    pub fn attach(&self, script: &str) -> String {
        let sizes = |global: Option<&Vec<usize>>, local: Option<&Vec<usize>>| {
            let lists = [("global", global), ("local", local)].into_iter();
            let lists = lists.filter_map(|(key, list)| Some(format!("{key} = {:?}", list?)));
            format!("{{{}}}", lists.collect::<Vec<_>>().join(", "))
        };
        let strings = |texts: &[String]| list(texts.iter().map(|text| quote(text)));
        let launches = self.launches.iter();
        let launches = launches.map(|launch| sizes(Some(&launch.global), launch.local.as_ref()));
        let entries = [
            ("version", VERSION.to_string()),
            ("kernel", quote(&self.kernel)),
            ("device", quote(&self.device)),
            ("route", quote(&self.route)),
            ("sources", strings(&self.sources)),
            ("launches", list(launches)),
            ("observes_groups", self.observes_groups.to_string()),
            ("defines", strings(&self.defines)),
            ("sizes", sizes(self.global.as_ref(), self.local.as_ref())),
        ];
        let checked = self.checked.as_ref().map(|Checked { job, launch }| {
            let (job, launch) = (quote(job), strings(launch));
            ("checked", format!("{{job = {job}, launch = {launch}}}"))
        });
        let entries = entries.into_iter().chain(checked);
        let entries: Vec<_> = entries
            .map(|(key, value)| format!("  {key} = {value}"))
            .collect();
        let opening = "module attributes {";
        let attribute = format!("{opening}{ATTRIBUTE} = {{\n{}\n}}, ", entries.join(",\n"));
        script.replacen(opening, &attribute, 1)
    }

    /// `None` for a script that was not tuned.
    pub(crate) fn read(script: &Module) -> Result<Option<Tuning>, String> {
        let Some(attr) = script.attr(script.root(), ATTRIBUTE) else {
            return Ok(None);
        };
        let entries = Entries { m: script, attr };
        let version = entries.get("version", "a number", Attr::as_int)?;
        if version != VERSION {
            return Err(format!(
                "'{ATTRIBUTE}' has version {version}, but this Kiln reads only version {VERSION}"
            ));
        }
        let launch = |attr| {
            let entries = Entries { m: script, attr };
            let (global, local) = (entries.sizes("global").ok()??, entries.sizes("local").ok()?);
            Some(Sizes { global, local })
        };
        let launches = |attr| {
            let items = script.attr_array(attr).filter(|items| !items.is_empty())?;
            items.iter().copied().map(launch).collect()
        };
        let attr = entries.get("sizes", "a dictionary", Some)?;
        let chosen = Entries { m: script, attr };
        let checked = script.attr_entry(entries.attr, "checked").map(|attr| {
            let entries = Entries { m: script, attr };
            let (job, launch) = (entries.string("job")?, entries.strings("launch")?);
            Ok::<_, String>(Checked { job, launch })
        });
        Ok(Some(Tuning {
            kernel: entries.string("kernel")?,
            device: entries.string("device")?,
            route: entries.string("route")?,
            sources: entries.strings("sources")?,
            launches: entries.get("launches", "a list of sizes", launches)?,
            observes_groups: entries.get("observes_groups", "true or false", Attr::as_int)? != 0,
            defines: entries.strings("defines")?,
            global: chosen.sizes("global")?,
            local: chosen.sizes("local")?,
            checked: checked.transpose()?,
        }))
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// As a string of MLIR's.
fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02X}"),
        }
    }
    quoted + "\""
}

/// A dictionary.
struct Entries<'a> {
    m: &'a Module,
    attr: Attr,
}

impl Entries<'_> {
    fn get<T>(&self, key: &str, what: &str, read: impl Fn(Attr) -> Option<T>) -> Result<T, String> {
        let value = self.m.attr_entry(self.attr, key).and_then(read);
        value.ok_or_else(|| format!("'{ATTRIBUTE}' needs '{key}' to be {what}"))
    }

    fn text(&self, attr: Attr) -> Option<String> {
        self.m.attr_str(attr).map(str::to_owned)
    }

    fn string(&self, key: &str) -> Result<String, String> {
        self.get(key, "a string", |attr| self.text(attr))
    }

    fn strings(&self, key: &str) -> Result<Vec<String>, String> {
        self.get(key, "a list of strings", |attr| {
            let items = self.m.attr_array(attr)?.iter();
            items.map(|&item| self.text(item)).collect()
        })
    }

    /// They may be left out.
    fn sizes(&self, key: &str) -> Result<Option<Vec<usize>>, String> {
        let size = |item: &Attr| usize::try_from(item.as_int()?).ok().filter(|&n| n > 0);
        let sizes = |attr| self.m.attr_array(attr)?.iter().map(size).collect();
        let given = self.m.attr_entry(self.attr, key);
        (given.map(|_| self.get(key, "a list of positive numbers", sizes))).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Schedule;

    const SAMPLE: &str = include_str!("../../tests/samples/tuned-1.mlir");

    #[test]
    fn version_1_is_read_and_written_back() {
        let schedule = Schedule::parse("s.mlir", SAMPLE).unwrap();
        let mut tuning = schedule.tuning().unwrap().clone();
        assert_eq!(tuning.launches[0].local, Some(vec![8]));
        assert_eq!((&tuning.global, &tuning.local), (&None, &Some(vec![16])));
        tuning.defines.push("TEXT=\"\\é\n\"".into());
        assert_eq!(tuning.checked, None);
        tuning.checked = Some(Checked {
            job: "5eed".into(),
            launch: vec!["offset 0,0,0".into(), "buffer 256".into()],
        });
        let written = Schedule::parse("s.mlir", &tuning.attach(Schedule::STANDARD_TEXT));
        assert_eq!(written.unwrap().tuning(), Some(&tuning));
    }

    #[test]
    fn faults_are_named() {
        for (right, wrong, part) in [
            ("version = 1", "version = 2", "has version 2"),
            ("local = [16]", "local = [0]", "'local' to be a list of"),
            ("kernel = ", "kernal = ", "'kernel' to be a string"),
        ] {
            let error = Schedule::parse("s.mlir", &SAMPLE.replace(right, wrong)).unwrap_err();
            assert!(error.to_string().contains(part), "{error}");
        }
    }
}
