//! Deep copies of ops, within a module or from another.

use rustc_hash::FxHashMap;

use crate::{Block, Builder, InsertPoint, Module, Op, OpState, Value, with_stack};

/// From original values to their copies. A value that is not in it stands for itself.
pub type ValueMap = FxHashMap<Value, Value>;

impl Builder<'_> {
    /// Copies `op` and all that it holds to here, with its operands looked up in `map`, and adds
    /// the values that it defines to `map`.
    pub fn clone_op(&mut self, op: Op, map: &mut ValueMap) -> Op {
        Copier {
            source: None,
            values: map,
            blocks: FxHashMap::default(),
        }
        .copy(self, op)
    }

    /// Copies a function or global of `source` to here. The copies get this builder's location,
    /// since spans mean nothing outside their own module.
    pub fn import_op(&mut self, source: &Module, op: Op) -> Op {
        let values = &mut ValueMap::default();
        Copier {
            source: Some(source),
            values,
            blocks: FxHashMap::default(),
        }
        .copy(self, op)
    }
}

/// Copies in the order of the text, so a block must come after those that dominate it.
struct Copier<'a> {
    source: Option<&'a Module>,
    values: &'a mut ValueMap,
    blocks: FxHashMap<Block, Block>,
}

impl Copier<'_> {
    fn copy(&mut self, b: &mut Builder, op: Op) -> Op {
        let mut state = OpState::like(self.source.unwrap_or(b), op);
        for operand in &mut state.operands {
            *operand = self.values.get(operand).copied().unwrap_or(*operand);
        }
        for successor in &mut state.successors {
            *successor = self.blocks.get(successor).copied().unwrap_or(*successor);
        }
        if let Some(source) = self.source {
            for ty in &mut state.result_types {
                *ty = b.import_type(source, *ty);
            }
            for (_, attr) in &mut state.attrs {
                *attr = b.import_attr(source, *attr);
            }
        }
        let copy = b.insert(state);
        if self.source.is_none() {
            let span = b.span(op);
            b.set_span(copy, span);
        }
        let originals = self.source.unwrap_or(b).results(op);
        self.values.extend(
            originals
                .iter()
                .copied()
                .zip(b.results(copy).iter().copied()),
        );
        for index in 0..b.regions(copy).len() {
            with_stack(|| self.copy_region(b, op, copy, index));
        }
        copy
    }

    fn copy_region(&mut self, b: &mut Builder, op: Op, copy: Op, index: usize) {
        let source = self.source.unwrap_or(b);
        let blocks = source.blocks(source.regions(op)[index]).to_vec();
        let region = b.regions(copy)[index];
        for &block in &blocks {
            let new_block = b.append_block(region, &[]);
            self.blocks.insert(block, new_block);
            for arg in self.source.unwrap_or(b).args(block).to_vec() {
                let ty = match self.source {
                    Some(source) => b.import_type(source, source.ty(arg)),
                    None => b.ty(arg),
                };
                self.values.insert(arg, b.add_arg(new_block, ty));
            }
        }
        for block in blocks {
            let inner = &mut b.at(InsertPoint::End(self.blocks[&block]));
            for op in self.source.unwrap_or(inner).op_list(block) {
                self.copy(inner, op);
            }
        }
    }
}
