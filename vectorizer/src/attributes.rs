//! Reads and writes the attributes in which one pass leaves its decisions for the next.

use kiln_ir::{Attr, AttrData, Module, Name, Op, Type};

pub fn number(value: u64) -> Attr {
    Attr::int(value as i64, Type::I64)
}

pub fn numbers(m: &mut Module, values: impl IntoIterator<Item = i64>) -> Attr {
    m.intern_attr(AttrData::DenseArray(Type::I64, Vec::from_iter(values)))
}

/// An entry that is there only if `is_set`.
pub fn flag(is_set: bool) -> Option<Attr> {
    is_set.then_some(Attr::Unit)
}

pub fn dictionary(m: &mut Module, entries: &[(&'static str, Option<Attr>)]) -> Attr {
    let entries = entries
        .iter()
        .filter_map(|&(key, value)| Some((Name(key), value?)));
    m.intern_attr(AttrData::Dictionary(entries.collect()))
}

/// A dictionary that may have been written by hand, so every read can fail.
#[derive(Clone, Copy)]
pub struct Fields<'m> {
    m: &'m Module,
    /// The attribute that it is, or is a part of.
    name: Name,
    attr: Attr,
}

impl<'m> Fields<'m> {
    pub fn of(m: &'m Module, op: Op, name: Name) -> Result<Fields<'m>, String> {
        let missing = || format!("a '{}' lacks the attribute '{name}'", m.def(op).name);
        let attr = m.attr(op, name).ok_or_else(missing)?;
        Ok(Fields { m, name, attr })
    }

    pub fn get(self, key: &str) -> Option<Attr> {
        self.m.attr_entry(self.attr, key)
    }

    pub fn flag(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn number(self, key: &str) -> Result<u64, String> {
        let value = self.get(key).and_then(Attr::as_int);
        Ok(value.ok_or_else(|| self.fault(key, "a number"))? as u64)
    }

    pub fn power_of_two(self, key: &str, most: u32) -> Result<u32, String> {
        let value = u32::try_from(self.number(key)?).ok();
        (value.filter(|&value| value.is_power_of_two() && value <= most))
            .ok_or_else(|| self.fault(key, &format!("a power of two up to {most}")))
    }

    pub fn numbers(self, key: &str) -> Result<&'m [i64], String> {
        let values = self.get(key).and_then(|list| self.m.attr_dense_array(list));
        values.ok_or_else(|| self.fault(key, "an array of numbers"))
    }

    /// Reads a dictionary that lies within this one.
    pub fn inner(self, attr: Attr) -> Fields<'m> {
        Fields { attr, ..self }
    }

    pub fn fault(self, key: &str, wanted: &str) -> String {
        format!("'{key}' in '{}' must be {wanted}", self.name)
    }
}
