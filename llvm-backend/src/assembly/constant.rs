//! Constants, which LLVM writes where they are used, and the initializers of globals, whose ops
//! become one constant expression.

use std::fmt::{self, Display, Formatter};

use kiln_dialects::llvm::{self, Global, InsertValue, Instruction, Return};
use kiln_ir::{Attr, AttrData, Op, Type, TypeData, Value, with_stack};

use super::Writer;
use super::spelling::{commas, flag_words, global_name, number, quoted, when};

/// The most elements that an array may have if only some of them are given.
const MAX_EXPANDED_LENGTH: u64 = 1 << 24;

/// A constant on its way to being complete.
#[derive(Clone)]
enum Tree {
    /// `zeroinitializer`, `undef` or `poison`, which stands for each of its parts too.
    Filler(&'static str),
    Bytes(Vec<u8>),
    Text(String),
    Parts(Vec<Tree>),
}

fn filler(instruction: Instruction) -> Option<&'static str> {
    match instruction {
        Instruction::Zero(_) => Some("zeroinitializer"),
        Instruction::Undef(_) => Some("undef"),
        Instruction::Poison(_) => Some("poison"),
        _ => None,
    }
}

impl Writer<'_> {
    /// The text of the result of `op`, if that is a constant and so needs no instruction.
    pub(super) fn literal(&self, op: Op) -> Option<String> {
        let m = self.m;
        match Instruction::of(m, op) {
            Instruction::Constant(constant) => Some(self.attribute(constant.value(m)).to_string()),
            Instruction::AddressOf(address) => {
                Some(global_name(m.str(address.global_name(m))).to_string())
            }
            other => filler(other).map(String::from),
        }
    }

    fn attribute(&self, value: Attr) -> impl Display {
        fmt::from_fn(
            move |f| match (self.m.attr_bytes(value), self.m.attr_data(value)) {
                (Some(bytes), _) => write!(f, "c{}", quoted(bytes)),
                (_, Some(AttrData::Elements(ty, lanes))) => {
                    let element = self.types.name(ty.element());
                    if lanes.iter().all(|&lane| lane == lanes[0]) {
                        return write!(f, "splat ({element} {})", number(lanes[0]));
                    }
                    write!(
                        f,
                        "<{}>",
                        commas(
                            lanes
                                .iter()
                                .map(|&lane| format!("{element} {}", number(lane)))
                        )
                    )
                }
                _ => number(value).fmt(f),
            },
        )
    }

    /// `None` if the global is defined elsewhere.
    pub(super) fn initial_value(&self, global: Global) -> Result<Option<String>, String> {
        let m = self.m;
        let Some(end) = global
            .initializer_block(m)
            .and_then(|block| m.terminator(block))
        else {
            return Ok(global
                .value(m)
                .map(|value| self.attribute(value).to_string()));
        };
        let value = m
            .cast::<Return>(end)
            .and_then(|end| end.value(m))
            .ok_or_else(|| self.misplaced(end))?;
        let tree = self.evaluate(value)?;
        Ok(Some(self.tree(&tree, m.ty(value)).to_string()))
    }

    fn evaluate(&self, mut value: Value) -> Result<Tree, String> {
        let (m, ty) = (self.m, self.m.ty(value));
        // A table is a long chain of insertions: follow it in a loop, and change one tree in place.
        let mut insertions = Vec::new();
        while let Some(insertion) = m.defined_by::<InsertValue>(value) {
            insertions.push(insertion);
            value = insertion.container(m);
        }
        let mut tree = self.expression(
            m.defining_op(value)
                .expect("an initializer has no arguments"),
        )?;
        for insertion in insertions.into_iter().rev() {
            let (mut place, mut ty) = (&mut tree, ty);
            for &index in insertion.position(m) {
                place = &mut self.parts(place, ty)?[index as usize];
                ty = self.part_type(ty, index as usize);
            }
            *place = with_stack(|| self.evaluate(insertion.value(m)))?;
        }
        Ok(tree)
    }

    fn expression(&self, op: Op) -> Result<Tree, String> {
        let (m, instruction) = (self.m, Instruction::of(self.m, op));
        if let Some(word) = filler(instruction) {
            return Ok(Tree::Filler(word));
        }
        if let Some(bytes) = m
            .constant(m.result(op))
            .and_then(|value| m.attr_bytes(value))
        {
            return Ok(Tree::Bytes(bytes.to_vec()));
        }
        Ok(Tree::Text(match instruction {
            Instruction::Cast(cast) => {
                let to = self.types.name(m.ty(cast.result(m)));
                format!(
                    "{} ({} to {to})",
                    self.mnemonic(op),
                    self.typed_constant(cast.input(m))?
                )
            }
            Instruction::GetElementPtr(gep) => {
                let operands = m
                    .operands(op)
                    .iter()
                    .map(|&value| self.typed_constant(value));
                let operands = self.gep_operands(gep, operands.collect::<Result<Vec<_>, _>>()?);
                format!("getelementptr{} ({operands})", flag_words(gep.no_wrap(m)))
            }
            _ => self.literal(op).ok_or_else(|| self.misplaced(op))?,
        }))
    }

    fn typed_constant(&self, value: Value) -> Result<String, String> {
        let (tree, ty) = (with_stack(|| self.evaluate(value))?, self.m.ty(value));
        Ok(format!("{} {}", self.types.name(ty), self.tree(&tree, ty)))
    }

    fn part_type(&self, aggregate: Type, index: usize) -> Type {
        llvm::part_type(self.m, aggregate, &[index as i64]).expect("positions are verified")
    }

    /// Splits an array or struct into its parts, if that has not been done yet.
    fn parts<'t>(&self, tree: &'t mut Tree, ty: Type) -> Result<&'t mut [Tree], String> {
        match (&*tree, self.m.type_data(ty)) {
            (Tree::Bytes(bytes), _) => {
                *tree = Tree::Parts(
                    bytes
                        .iter()
                        .map(|byte| Tree::Text(byte.to_string()))
                        .collect(),
                )
            }
            (Tree::Filler(_), Some(TypeData::Struct { fields, .. })) => {
                *tree = Tree::Parts(vec![tree.clone(); fields.len()])
            }
            (Tree::Filler(_), Some(&TypeData::Array { len, .. })) if len <= MAX_EXPANDED_LENGTH => {
                *tree = Tree::Parts(vec![tree.clone(); len as usize]);
            }
            _ => {}
        }
        match tree {
            Tree::Parts(parts) => Ok(parts),
            _ => Err(format!(
                "{} is too large to be given element by element",
                self.m.type_text(ty)
            )),
        }
    }

    fn tree(&self, tree: &Tree, ty: Type) -> impl Display {
        fmt::from_fn(move |f| match tree {
            Tree::Filler(word) => f.write_str(word),
            Tree::Bytes(bytes) => write!(f, "c{}", quoted(bytes)),
            Tree::Text(text) => f.write_str(text),
            Tree::Parts(parts) => self.write_parts(f, parts, ty),
        })
    }

    fn write_parts(&self, f: &mut Formatter, parts: &[Tree], ty: Type) -> fmt::Result {
        let (open, close) = match self.m.type_data(ty) {
            Some(TypeData::Struct { packed: true, .. }) => ("<{", "}>"),
            Some(TypeData::Struct { .. }) => ("{", "}"),
            _ => ("[", "]"),
        };
        f.write_str(open)?;
        for (index, part) in parts.iter().enumerate() {
            let ty = self.part_type(ty, index);
            write!(
                f,
                "{}{} {}",
                when(index > 0, ", "),
                self.types.name(ty),
                self.tree(part, ty)
            )?;
        }
        f.write_str(close)
    }
}
