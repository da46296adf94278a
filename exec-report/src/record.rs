//! `--record`: turns what was copied into launch files, each with a folder of its data.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kiln_exec_state::{RecordedArg, RecordedValue, Recording};
use kiln_jobs::data::{self, Parameter};
use kiln_jobs::{files, terminal};
use tempfile::TempDir;
use toml::Value;

pub struct Records {
    folder: PathBuf,
    /// Inside the user's folder, which is where there is room for the data.
    pub raw: TempDir,
}

impl Records {
    pub fn new(folder: &Path) -> Result<Records> {
        let raw = fs::create_dir_all(folder).and_then(|()| {
            let mut builder = tempfile::Builder::new();
            (builder.prefix(".recording-")).tempdir_in(std::path::absolute(folder)?)
        });
        Ok(Records {
            raw: raw.with_context(|| format!("cannot record in `{}`", folder.display()))?,
            folder: folder.to_owned(),
        })
    }

    /// The oldest first.
    pub fn recordings(&self) -> Result<Vec<Recording>> {
        let mut recordings = Vec::new();
        for entry in self.raw.path().read_dir()? {
            match Recording::read(&entry?.path()) {
                Some(recording) => recordings.push(recording),
                None => terminal::note("warning: the recording of a launch was cut short"),
            }
        }
        recordings.sort_by_key(|recording| recording.when);
        Ok(recordings)
    }

    pub fn finish(self, quiet: bool) -> Result<()> {
        for recording in &self.recordings()? {
            let path = self.write(recording)?;
            if !quiet {
                terminal::note(format_args!("kiln: recorded {}", path.display()));
            }
        }
        Ok(())
    }

    /// The folder may hold the user's own files, so none is replaced.
    fn free_name(&self, kernel: &str) -> String {
        let kernel = &kernel[..kernel.floor_char_boundary(128)];
        let is_taken = |file: &str| self.folder.join(file).symlink_metadata().is_ok();
        let mut names = [kernel.to_owned()]
            .into_iter()
            .chain((2u64..).map(|n| format!("{kernel}-{n}")));
        let free = names.find(|name| !is_taken(name) && !is_taken(&format!("{name}.toml")));
        free.expect("the names do not end")
    }

    /// The launch file comes last, so that it never names a file that is missing.
    pub fn write(&self, recording: &Recording) -> Result<PathBuf> {
        let name = self.free_name(&recording.kernel);
        let data = self.folder.join(&name);
        fs::create_dir(&data).with_context(|| format!("cannot make `{}`", data.display()))?;
        files::write(&data.join("source.cl"), recording.source.as_bytes())?;
        let (source, kernel) = (format!("{name}/source.cl"), recording.kernel.as_str());
        let (source, kernel) = (Value::from(source), Value::from(kernel));
        let mut text = format!("version = 1\nsource = {source}\nkernel = {kernel}\n");
        if !recording.options.is_empty() {
            writeln!(text, "options = {}", Value::from(recording.options.clone()))?;
        }
        writeln!(text, "global = {:?}", recording.global)?;
        for (key, sizes) in [("local", &recording.local), ("offset", &recording.offset)] {
            text.extend(sizes.as_ref().map(|sizes| format!("{key} = {sizes:?}\n")));
        }
        text += "\n[args]\n";
        for arg in &recording.args {
            let entry = toml::Table::from_iter([(arg.name.clone(), self.value(&name, arg)?)]);
            text += &entry.to_string();
        }
        let path = self.folder.join(format!("{name}.toml"));
        files::write(&path, text.as_bytes()).map(|()| path)
    }

    fn value(&self, launch: &str, arg: &RecordedArg) -> Result<Value> {
        let parameter = Parameter::recorded(arg);
        let text = match &arg.value {
            RecordedValue::Buffer(raw) => {
                let file = format!("{launch}/{}.npy", arg.name);
                let contents = data::buffer_file(&parameter, files::read(raw)?)?;
                files::write(&self.folder.join(&file), &contents)?;
                file
            }
            RecordedValue::Omitted(bytes) => data::stand_in(&parameter, *bytes),
            RecordedValue::Alias(first) => format!("@{first}"),
            RecordedValue::Null => "null".into(),
            RecordedValue::Local(bytes) => format!("local:{bytes}"),
            RecordedValue::Bytes(bytes) => data::value_text(&parameter, bytes),
        };
        let integer = text.parse().ok().map(Value::Integer);
        let float = text
            .parse()
            .ok()
            .filter(|float: &f64| format!("{float:?}") == text);
        Ok(integer.or(float.map(Value::Float)).unwrap_or(text.into()))
    }
}
