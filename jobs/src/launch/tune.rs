//! The `[tune]` table of a launch file: the user's own macros, and the sizes that follow from them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::Value;

use crate::expression::Expression;

/// As it is written.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TuneTable {
    #[serde(default)]
    defines: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    constraints: Vec<String>,
    global: Option<Vec<Value>>,
    local: Option<Vec<Value>>,
}

/// The table once it is checked. Variables are the macros, in order.
#[derive(Default)]
pub struct Rules {
    /// Each macro with its values.
    pub defines: Vec<(String, Vec<String>)>,
    pub constraints: Vec<Expression>,
    pub global: Option<Vec<Expression>>,
    pub local: Option<Vec<Expression>>,
}

impl TuneTable {
    pub fn rules(&self) -> Result<Rules> {
        let defines = self.defines.iter().map(|(name, values)| {
            let values = define(name, values).with_context(|| format!("the macro `{name}`"))?;
            Ok((name.clone(), values))
        });
        let defines: Vec<(String, Vec<String>)> = defines.collect::<Result<_>>()?;
        let is_integer = |value: &String| value.parse::<i64>().is_ok();
        // No word is empty, so the other macros keep their places and cannot be named.
        let names = (defines.iter()).map(|(name, values)| match values.iter().all(is_integer) {
            true => name.as_str(),
            false => "",
        });
        let names: Vec<&str> = names.collect();
        let parse = |text: &String| {
            Expression::parse(text, &names).with_context(|| format!("the expression `{text}`"))
        };
        let sizes = |sizes: &Vec<Value>| sizes.iter().map(|size| parse(&spell(size)?)).collect();
        Ok(Rules {
            constraints: self.constraints.iter().map(parse).collect::<Result<_>>()?,
            global: self.global.as_ref().map(sizes).transpose()?,
            local: self.local.as_ref().map(sizes).transpose()?,
            defines,
        })
    }
}

fn define(name: &str, values: &[Value]) -> Result<Vec<String>> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    ensure!(is_word && starts_well, "its name must be an identifier");
    ensure!(!values.is_empty(), "it needs at least one value");
    let mut spellings = Vec::new();
    for value in values {
        let spelling = spell(value)?;
        ensure!(!spellings.contains(&spelling), "it has `{spelling}` twice");
        spellings.push(spelling);
    }
    Ok(spellings)
}

fn spell(value: &Value) -> Result<String> {
    match value {
        Value::Integer(integer) => Ok(integer.to_string()),
        Value::String(text) => Ok(text.clone()),
        _ => bail!("expected an integer or a string, not `{value}`"),
    }
}
