//! The text of one function, or of one variable with its initializer.

mod arithmetic;
mod builtins;
mod composites;
mod constants;
mod control;
mod groups;
mod images;
mod memory;
mod order;

use std::fmt::{self, Display, Write};

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::linker::Linker;
use crate::types::{Kind, Type};
use crate::unit::Unit;

pub fn define<'u, 'w>(linker: &mut Linker<'u, 'w>, unit: &'u Unit<'w>, id: Id) -> Outcome<String> {
    let symbol = linker.symbol(unit, id);
    let mut code = Code {
        unit,
        linker,
        prologue: String::new(),
        text: String::new(),
        names: 0,
        values: FxHashMap::default(),
        sampled: FxHashMap::default(),
    };
    match (unit.functions.get(&id), unit.globals.get(&id)) {
        (Some(body), _) => code.function(&symbol, body),
        (_, Some(&it)) if it.op == Op::Variable => code
            .variable(&symbol, it)
            .map_err(|problem| it.locate(&problem)),
        _ => Err(format!("%{id} is not a function")),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Val {
    name: u32,
    ty: Type,
}

impl Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.name)
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn types_of(values: &[Val]) -> String {
    list(values.iter().map(|value| value.ty))
}

struct Code<'a, 'u, 'w> {
    unit: &'u Unit<'w>,
    linker: &'a mut Linker<'u, 'w>,
    /// The ops for the module's constants and variables, which come before all others.
    prologue: String,
    text: String,
    /// How many values and blocks have been named.
    names: u32,
    values: FxHashMap<Id, Val>,
    /// Each image with its sampler.
    sampled: FxHashMap<Id, [Val; 2]>,
}

impl Code<'_, '_, '_> {
    fn fresh(&mut self, ty: Type) -> Val {
        self.names += 1;
        Val {
            name: self.names,
            ty,
        }
    }

    fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.text, "{text}");
    }

    /// An op whose result is a `ty`, or that has none if that is void.
    fn op(&mut self, ty: Type, text: impl Display) -> Val {
        let result = self.fresh(ty);
        match ty.kind {
            Kind::Void => self.line(text),
            _ => self.line(format_args!("{result} = {text}")),
        }
        result
    }

    fn value(&mut self, id: Id) -> Outcome<Val> {
        match self.values.get(&id) {
            Some(&value) => Ok(value),
            None => self.global(id),
        }
    }

    fn operand(&mut self, it: &Instruction, index: usize) -> Outcome<Val> {
        self.value(it.arg(index)?)
    }

    fn operands(&mut self, ids: &[Id]) -> Outcome<Vec<Val>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// Any instruction but those of control flow. A `ty` of void stands for no result.
    fn instruction(&mut self, it: &Instruction, ty: Type) -> Outcome<Val> {
        let families = [
            Self::arithmetic,
            Self::composite,
            Self::memory,
            Self::builtin,
            Self::group,
            Self::image,
        ];
        for family in families {
            if let Some(result) = family(self, it, ty)? {
                return Ok(result);
            }
        }
        Err("this instruction is not supported".into())
    }
}
