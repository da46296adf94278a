//! Reads `NAME.toml`, as docs/launch-files.md describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::Value;

use crate::data::Tolerance;
use crate::files;
use crate::launch::{Entries, Entry, Launch, join_options};

const VERSION: u32 = 1;

/// Read first, so that a newer file is refused for its version and not for a new key.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LaunchFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    source: PathBuf,
    kernel: Option<String>,
    #[serde(default)]
    options: Vec<String>,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
    tolerance: Option<f64>,
    outliers: Option<f64>,
    #[serde(default)]
    args: BTreeMap<String, Value>,
    #[serde(default)]
    out: BTreeMap<String, String>,
    #[serde(default)]
    expect: BTreeMap<String, String>,
}

pub fn read(path: &Path) -> Result<Launch> {
    let text = files::read_text(path)?;
    let folder = path.parent().unwrap_or(path);
    parse(&text, folder).with_context(|| format!("in `{}`", path.display()))
}

fn parse(text: &str, folder: &Path) -> Result<Launch> {
    let version = deserialize::<Versioned>(text)?.version.unwrap_or(VERSION);
    ensure!(
        version == VERSION,
        "the file has version {version}, but this Kiln reads only version {VERSION}"
    );
    let file: LaunchFile = deserialize(text)?;
    let mut args = BTreeMap::new();
    for (name, value) in file.args {
        let text = spelling(&value).with_context(|| format!("argument `{name}`"))?;
        args.insert(name, text);
    }
    let options = join_options(&file.options).into_iter();
    let options = options.map(|option| match option.strip_prefix("-I") {
        Some(path) if !path.is_empty() => format!("-I{}", folder.join(path).display()),
        _ => option,
    });
    let options: Vec<String> = options.collect();
    kiln_compiler::Options::parse(&options)?;
    Ok(Launch {
        spirv_version: None,
        source: folder.join(file.source),
        kernel: file.kernel,
        options,
        schedule: None,
        global: file.global,
        local: file.local,
        offset: file.offset,
        args: entries(args, folder),
        out: entries(file.out, folder),
        expect: entries(file.expect, folder),
        tolerance: Tolerance::default().with(file.tolerance, file.outliers)?,
    })
}

fn deserialize<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).or_else(|error| {
        let message = error.message().replace(" field ", " key ");
        match error.span().filter(|span| span.end > 0) {
            Some(span) => {
                let before = text.bytes().take(span.start);
                let line = 1 + before.filter(|&byte| byte == b'\n').count();
                bail!("line {line}: {message}")
            }
            None => bail!(message),
        }
    })
}

/// The value as the command line would have it.
fn spelling(value: &Value) -> Result<String> {
    let number = |value: &Value| match value {
        Value::Integer(integer) => Ok(integer.to_string()),
        Value::Float(float) => Ok(format!("{float:?}")),
        _ => bail!("expected a number, a list of numbers or a string, not `{value}`"),
    };
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Array(items) => {
            let items = items.iter().map(number).collect::<Result<Vec<_>>>()?;
            Ok(format!("[{}]", items.join(",")))
        }
        _ => number(value),
    }
}

fn entries(texts: BTreeMap<String, String>, folder: &Path) -> Entries {
    let entry = |(name, text)| {
        let folder = folder.to_owned();
        (name, Entry { text, folder })
    };
    texts.into_iter().map(entry).collect()
}
