//! Reads `NAME.toml`, as docs/launch-files.md describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kiln_compiler::{UNDECODED, undecoded_message};
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error as _};
use toml::Value;

use super::{Entries, Entry, Launch, Sizes, Step, TuneTable, join_options};
use crate::data::{Tolerance, ToleranceOverride};
use crate::{files, spelling};

const VERSION: u32 = 1;

/// Read first, so that a newer file is refused for its version and not for a new key.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(rename = "version")]
    _version: Option<u32>,
    source: PathBuf,
    kernel: Option<String>,
    #[serde(default)]
    options: Vec<String>,
    schedule: Option<PathBuf>,
    global: Option<SizeList>,
    local: Option<SizeList>,
    offset: Option<SizeList>,
    repeat: Option<u64>,
    #[serde(default)]
    swap: Swaps,
    #[serde(default)]
    seed: u64,
    tolerance: Option<f64>,
    outliers: Option<f64>,
    #[serde(default)]
    args: BTreeMap<String, Value>,
    #[serde(default)]
    step: Vec<StepTable>,
    #[serde(default)]
    out: BTreeMap<String, String>,
    #[serde(default)]
    expect: BTreeMap<String, Value>,
    #[serde(default)]
    tune: TuneTable,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StepTable {
    kernel: Option<String>,
    global: Option<SizeList>,
    local: Option<SizeList>,
    offset: Option<SizeList>,
    repeat: Option<u64>,
    #[serde(default)]
    swap: Swaps,
    #[serde(default)]
    args: BTreeMap<String, Value>,
    #[serde(default)]
    step: Vec<StepTable>,
}

/// The long form of an entry of `[expect]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectTable {
    value: Value,
    tolerance: Option<f64>,
    outliers: Option<f64>,
    within: Option<f64>,
}

struct SizeList(Sizes);

impl<'de> Deserialize<'de> for SizeList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<SizeList, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            single => vec![single],
        };
        let size = |item| match item {
            Value::Integer(size @ 0..) => Ok(size.to_string()),
            Value::String(name) if super::is_computed_size(&name) => Ok(name),
            _ => Err(D::Error::custom(format_args!(
                "a size is a whole number or \"@NAME\", not `{item}`"
            ))),
        };
        let sizes: Result<_, _> = items.into_iter().map(size).collect();
        sizes.map(SizeList)
    }
}

#[derive(Default)]
struct Swaps(Vec<[String; 2]>);

impl<'de> Deserialize<'de> for Swaps {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Swaps, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let pairs = (value.clone().try_into().map(|pair| vec![pair])).or_else(|_| value.try_into());
        let form = "`swap` takes two names, as in [\"old\", \"new\"], or a list of such pairs";
        pairs.map(Swaps).map_err(|_| D::Error::custom(form))
    }
}

pub fn read(path: &Path) -> Result<Launch> {
    let text = files::read_text(path)?;
    let folder = path.parent().unwrap_or(path);
    parse(&text, folder).with_context(|| format!("in `{}`", path.display()))
}

/// Paths in `text` are relative to `folder`.
pub fn parse(text: &str, folder: &Path) -> Result<Launch> {
    let version = deserialize::<Versioned>(text)?.version.unwrap_or(VERSION);
    ensure!(
        version == VERSION,
        "the file has version {version}, but this Kiln reads only version {VERSION}"
    );
    if text.contains(UNDECODED)
        && let Some(key) = undecoded_key("", &deserialize(text)?)
    {
        bail!(undecoded_message(&format!("`{key}`")));
    }
    let mut file: Table = deserialize(text)?;
    ensure!(
        file.global.is_some() || !file.step.is_empty(),
        "missing key `global`"
    );
    let root = StepTable {
        kernel: file.kernel,
        global: file.global,
        local: file.local,
        offset: file.offset,
        repeat: file.repeat,
        swap: file.swap,
        args: BTreeMap::new(),
        step: file.step,
    };
    let out = (file.out.into_iter()).map(|(name, path)| (name, Value::String(path)));
    Ok(Launch {
        source: folder.join(file.source),
        options: options(&file.options, folder)?,
        spirv_version: None,
        schedule: file.schedule.map(|path| folder.join(path)),
        tune: file.tune,
        seed: file.seed,
        root: root.into_step(folder)?,
        args: entries(file.args, folder)?,
        out: entries(out, folder)?,
        tolerance_overrides: take_tolerance_overrides(&mut file.expect)?,
        expect: entries(file.expect, folder)?,
        tolerance: Tolerance::default().with(ToleranceOverride {
            tolerance: file.tolerance,
            outliers: file.outliers,
            within: None,
        })?,
    })
}

/// The key of a string that has lost bytes in decoding, and would name the wrong file or macro.
fn undecoded_key<'a>(key: &'a str, value: &'a Value) -> Option<&'a str> {
    match value {
        Value::String(text) => text.contains(UNDECODED).then_some(key),
        Value::Array(items) => items.iter().find_map(|item| undecoded_key(key, item)),
        Value::Table(table) => table
            .iter()
            .find_map(|(key, item)| undecoded_key(key, item)),
        _ => None,
    }
}

impl StepTable {
    fn into_step(self, folder: &Path) -> Result<Step> {
        ensure!(
            self.args.is_empty() || self.step.is_empty(),
            "a step that holds other steps launches no kernel, so it takes no `args`"
        );
        ensure!(self.repeat != Some(0), "`repeat` must be 1 or more");
        let steps = self.step.into_iter().map(|step| step.into_step(folder));
        Ok(Step {
            kernel: self.kernel,
            global: self.global.map(|list| list.0),
            local: self.local.map(|list| list.0),
            offset: self.offset.map(|list| list.0),
            args: entries(self.args, folder)?,
            repeat: self.repeat,
            swaps: self.swap.0,
            steps: steps.collect::<Result<_>>()?,
        })
    }
}

fn options(written: &[String], folder: &Path) -> Result<Vec<String>> {
    let options = join_options(written).into_iter();
    let options = options.map(|option| match option.strip_prefix("-I") {
        Some(path) if !path.is_empty() => format!("-I{}", folder.join(path).display()),
        _ => option,
    });
    let options: Vec<String> = options.collect();
    kiln_compiler::Options::parse(&options)?;
    Ok(options)
}

/// Leaves only the value of each entry that has the long form.
fn take_tolerance_overrides(
    expect: &mut BTreeMap<String, Value>,
) -> Result<BTreeMap<String, ToleranceOverride>> {
    let mut tolerance_overrides = BTreeMap::new();
    for (name, value) in expect.iter_mut().filter(|(_, value)| value.is_table()) {
        let table: ExpectTable = (value.clone().try_into())
            .or_else(|error: toml::de::Error| bail!("`expect.{name}`: {}", reword(&error)))?;
        let given = ToleranceOverride {
            tolerance: table.tolerance,
            outliers: table.outliers,
            within: table.within,
        };
        (Tolerance::default().with(given)).with_context(|| format!("`expect.{name}`"))?;
        tolerance_overrides.insert(name.clone(), given);
        *value = table.value;
    }
    Ok(tolerance_overrides)
}

fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).or_else(|error| match error.span().filter(|span| span.end > 0) {
        Some(span) => {
            let before = text.bytes().take(span.start);
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            let pasted = text.lines().nth(line - 1).and_then(pasted_character);
            bail!(
                "line {line}: {}{}",
                reword(&error),
                pasted.unwrap_or_default()
            )
        }
        None => bail!(reword(&error)),
    })
}

/// Names what a web page or a word processor puts in place of a space or a quote.
fn pasted_character(line: &str) -> Option<&'static str> {
    line.chars().find_map(|character| match character {
        '\u{a0}' => Some("; the line has a non-breaking space where TOML needs a plain one"),
        '‘' | '’' | '“' | '”' => {
            Some("; the line has a curly quote where TOML needs a plain one")
        }
        _ => None,
    })
}

/// Serde's message in TOML's terms, with the likeliest key in place of the list of all.
fn reword(error: &toml::de::Error) -> String {
    let message = error.message().replace(" field ", " key ");
    let unknown = message.strip_prefix("unknown key `");
    let suggested = unknown.and_then(|rest| {
        let (key, known) = rest.split_once("`, expected")?;
        let nearest = spelling::nearest(key, known.split('`').skip(1).step_by(2))?;
        Some(format!("unknown key `{key}`; did you mean `{nearest}`?"))
    });
    suggested.unwrap_or(message)
}

/// The value as the command line would have it.
fn spelling(value: &Value) -> Result<String> {
    let number = |value: &Value| match value {
        Value::Integer(integer) => Ok(integer.to_string()),
        Value::Float(float) => Ok(format!("{float:?}")),
        Value::String(name) if name.starts_with('@') => Ok(name.clone()),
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

fn entries(values: impl IntoIterator<Item = (String, Value)>, folder: &Path) -> Result<Entries> {
    let entry = |(name, value)| {
        let text = spelling(&value).with_context(|| format!("argument `{name}`"))?;
        let folder = folder.to_owned();
        Ok((name, Entry { text, folder }))
    };
    values.into_iter().map(entry).collect()
}
