//! Prints ops, blocks and values. Values and blocks are numbered in the order in which the text
//! first names them, so equal IR always gives equal text.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::format;
use crate::builtin::ModuleOp;
use crate::def::Syntax;
use crate::{Attr, Block, Module, Name, Op, Region, Trait, Type, Value, with_stack};

/// Indentation stops growing here, so that the text of deep nests stays linear in size.
const MAX_INDENT: usize = 64;

/// What an op's custom `print` writes with.
pub struct Printer<'m> {
    pub module: &'m Module,
    pub(super) out: String,
    depth: usize,
    value_numbers: FxHashMap<Value, usize>,
    block_numbers: FxHashMap<Block, usize>,
}

impl<'m> Printer<'m> {
    fn print(module: &'m Module, what: impl FnOnce(&mut Printer<'m>)) -> String {
        let mut printer = Printer {
            module,
            out: String::new(),
            depth: 0,
            value_numbers: FxHashMap::default(),
            block_numbers: FxHashMap::default(),
        };
        what(&mut printer);
        printer.out
    }

    pub fn write(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn display(&mut self, item: impl fmt::Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{item}");
    }

    /// Prints each item, with commas between them.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.write(", ");
            }
            each(self, item);
        }
    }

    pub fn value(&mut self, value: Value) {
        let next = self.value_numbers.len();
        let number = *self.value_numbers.entry(value).or_insert(next);
        self.write("%");
        self.display(number);
    }

    pub fn values(&mut self, values: &[Value]) {
        self.list(values, |p, &value| p.value(value));
    }

    pub fn types_of(&mut self, values: &[Value]) {
        self.list(values, |p, &value| p.ty(p.module.ty(value)));
    }

    /// `%0: i32`
    pub fn argument(&mut self, value: Value) {
        self.value(value);
        self.write(": ");
        self.ty(self.module.ty(value));
    }

    pub fn block_name(&mut self, block: Block) {
        let next = self.block_numbers.len();
        let number = *self.block_numbers.entry(block).or_insert(next);
        self.write("^bb");
        self.display(number);
    }

    /// A space and the attributes of `op` that are not in `placed`, if there are any.
    pub fn attr_dict(&mut self, op: Op, placed: &[Name], with_keyword: bool) {
        let attrs = self.module.attrs(op).iter();
        let mut attrs = attrs.filter(|entry| !placed.contains(&entry.0)).peekable();
        if attrs.peek().is_some() {
            self.write(if with_keyword { " attributes " } else { " " });
            self.dictionary(attrs);
        }
    }

    /// `{ … }`. Pass `false` if the op has printed the entry block's arguments itself.
    pub fn region(&mut self, region: Region, with_entry_args: bool) {
        let m = self.module;
        self.write("{");
        for (index, &block) in m.blocks(region).iter().enumerate() {
            if index > 0 || (with_entry_args && !m.args(block).is_empty()) {
                self.block_header(block);
            }
            self.depth += 1;
            for op in m.ops(block) {
                self.new_line();
                with_stack(|| self.op(op));
            }
            self.depth -= 1;
        }
        self.new_line();
        self.write("}");
    }

    fn block_header(&mut self, block: Block) {
        self.new_line();
        self.block_name(block);
        let args = self.module.args(block);
        if !args.is_empty() {
            self.write("(");
            self.list(args, |p, &arg| p.argument(arg));
            self.write(")");
        }
        self.write(":");
    }

    fn new_line(&mut self) {
        self.out.push('\n');
        self.out
            .extend(std::iter::repeat_n(' ', 2 * self.depth.min(MAX_INDENT)));
    }

    fn generic_op(&mut self, op: Op) {
        let m = self.module;
        self.display(format_args!("\"{}\"(", m.def(op).name));
        self.values(m.operands(op));
        self.write(")");
        self.attr_dict(op, &[], false);
        self.write(" : ");
        self.signature_of(op);
    }

    /// `(i32, f32) -> f32`: the types of the operands and the results.
    pub fn signature_of(&mut self, op: Op) {
        let m = self.module;
        self.function_type(&m.types_of(m.operands(op)), &m.types_of(m.results(op)));
    }

    fn op(&mut self, op: Op) {
        let m = self.module;
        let def = m.def(op);
        if def.has(Trait::IsolatedFromAbove) && m.parent_block(op) == Some(m.body()) {
            // Clearing would cost each small function as much as the largest one before it.
            (self.value_numbers, self.block_numbers) = Default::default();
        }
        if !m.results(op).is_empty() {
            self.values(m.results(op));
            self.write(" = ");
        }
        if matches!(def.syntax, Syntax::Format(format::GENERIC)) {
            return self.generic_op(op);
        }
        self.write(if m.is::<ModuleOp>(op) {
            "module"
        } else {
            def.name
        });
        match def.syntax {
            Syntax::Format(text) => {
                let parts = format::elements(def, text);
                self.formatted(op, parts, parts);
            }
            Syntax::Custom { print, .. } => print(self, op),
        }
    }
}

impl Module {
    pub fn op_text(&self, op: Op) -> String {
        Printer::print(self, |p| p.op(op))
    }

    pub fn type_text(&self, ty: Type) -> String {
        Printer::print(self, |p| p.ty(ty))
    }

    pub fn attr_text(&self, attr: Attr) -> String {
        Printer::print(self, |p| p.attr(attr))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.op_text(self.root()))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
