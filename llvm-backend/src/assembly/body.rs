//! The blocks of a function, in reverse post-order, with phis in place of their arguments.

use std::fmt::{self, Display};

use kiln_abi::debug::FRAME_SYMBOL;
use kiln_dialects::llvm::{self, Call, CondBr, Func};
use kiln_ir::{Block, DominatorTree, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Writer;
use super::debug::FRAME;
use super::spelling::commas;

/// One way into a block: the label that it comes from, and the values that it brings.
type Edge<'w> = (usize, &'w [Value]);

pub(super) struct Body<'w, 'm> {
    pub writer: &'w Writer<'m>,
    /// `%1`, or the text of a constant.
    operands: FxHashMap<Value, String>,
    labels: FxHashMap<Block, usize>,
    /// A phi has only one value for each predecessor, so when both edges of a branch go to one
    /// block, the second goes through an empty block with this label.
    detours: FxHashMap<Op, usize>,
    incoming: FxHashMap<Block, Vec<Edge<'w>>>,
}

pub(super) fn write(writer: &Writer, func: Func, out: &mut String) -> Result<(), String> {
    let tree = DominatorTree::new(writer.m, func.body(writer.m));
    let mut body = Body {
        writer,
        operands: FxHashMap::default(),
        labels: FxHashMap::default(),
        detours: FxHashMap::default(),
        incoming: FxHashMap::default(),
    };
    body.number(tree.reverse_post_order());
    tree.reverse_post_order()
        .iter()
        .try_for_each(|&block| body.block(out, block))
}

impl Body<'_, '_> {
    /// LLVM wants values and labels numbered in the order of the text, from the parameters on.
    fn number(&mut self, order: &[Block]) {
        let m = self.writer.m;
        let mut count = 0;
        let mut next = || {
            count += 1;
            count - 1
        };
        for (index, &block) in order.iter().enumerate() {
            let label = (index > 0).then(&mut next);
            self.operands.extend(
                m.args(block)
                    .iter()
                    .map(|&arg| (arg, format!("%{}", next()))),
            );
            let label = label.unwrap_or_else(&mut next);
            self.labels.insert(block, label);
            for op in m.ops(block) {
                for &result in m.results(op) {
                    let text = self
                        .writer
                        .literal(op)
                        .unwrap_or_else(|| format!("%{}", next()));
                    self.operands.insert(result, text);
                }
                if !m.successors(op).is_empty() {
                    self.note_edges(op, label, &mut next);
                }
            }
        }
    }

    fn note_edges(&mut self, branch: Op, mut label: usize, mut next: impl FnMut() -> usize) {
        let m = self.writer.m;
        for (index, (dest, args)) in llvm::edges(m, branch).enumerate() {
            if index > 0 && dest == m.successors(branch)[0] {
                label = next();
                self.detours.insert(branch, label);
            }
            self.incoming.entry(dest).or_default().push((label, args));
        }
    }

    fn block(&self, mut out: &mut String, block: Block) -> Result<(), String> {
        let m = self.writer.m;
        put!(out, "{}:\n", self.labels[&block]);
        // Only the entry has no way into it.
        if !self.incoming.contains_key(&block) {
            *out += &self
                .writer
                .describe(|nodes, out| nodes.declare_variables(out));
        }
        if let Some(edges) = self.incoming.get(&block) {
            for (index, &arg) in m.args(block).iter().enumerate() {
                let choices = edges
                    .iter()
                    .map(|(label, args)| format!("[{}, %{label}]", self.value(args[index])));
                put!(
                    out,
                    "{} = phi {} {}\n",
                    self.value(arg),
                    self.type_of(arg),
                    commas(choices)
                );
            }
        }
        for op in m.ops(block) {
            match m.results(op).first().map(|&result| self.value(result)) {
                Some(name) if name.starts_with('%') => put!(out, "{name} = "),
                Some(_constant) => continue,
                None => {}
            }
            let callee = m.cast::<Call>(op).map(|call| m.str(call.callee(m)));
            if callee == Some(FRAME_SYMBOL) && self.writer.debug.is_some() {
                put!(
                    out,
                    "store {}, ptr {FRAME}\n",
                    self.typed(m.operands(op)[0])
                );
                continue;
            }
            *out += &self.instruction(op)?;
            *out += &(self.writer)
                .describe(|nodes, out| nodes.of_instruction(m.span(op), callee.is_some(), out));
            out.push('\n');
        }
        Ok(())
    }

    pub fn jump(&self, branch: Op, dest: Block) -> String {
        format!("br label %{}{}", self.labels[&dest], self.loop_hint(branch))
    }

    pub fn conditional_jump(&self, branch: CondBr) -> String {
        let m = self.writer.m;
        let detour = self.detours.get(&branch.0);
        let (if_true, if_false) = (
            self.labels[&branch.true_dest(m)],
            self.labels[&branch.false_dest(m)],
        );
        let (condition, hint) = (self.typed(branch.condition(m)), self.loop_hint(branch.0));
        let mut text = format!(
            "br {condition}, label %{if_true}, label %{}{hint}",
            detour.unwrap_or(&if_false)
        );
        if let Some(detour) = detour {
            put!(text, "\n{detour}:\nbr label %{if_false}{hint}");
        }
        text
    }

    fn loop_hint(&self, branch: Op) -> String {
        self.writer
            .metadata
            .borrow_mut()
            .of_loop(self.writer.m, branch)
    }

    pub fn access_groups(&self, access: Op) -> String {
        self.writer
            .metadata
            .borrow_mut()
            .of_access(self.writer.m, access)
    }

    pub fn value(&self, value: Value) -> &str {
        &self.operands[&value]
    }

    pub fn ty(&self, ty: Type) -> impl Display {
        self.writer.types.name(ty)
    }

    pub fn type_of(&self, value: Value) -> impl Display {
        self.ty(self.writer.m.ty(value))
    }

    /// `i32 %1`
    pub fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.type_of(value), self.value(value)))
    }
}
