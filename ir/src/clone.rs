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
            keeps_spans: true,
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
            keeps_spans: false,
            values,
            blocks: FxHashMap::default(),
        }
        .copy(self, op)
    }
}

impl Module {
    /// A module with copies of `main` and of the other ops of the body that are `wanted`. It has no
    /// room for erased ops. The copy of `main` is made first, so it has the same id in every extract.
    pub fn extract(&self, main: Op, wanted: impl Fn(Op) -> bool) -> (Module, Op) {
        let mut module = Module::new(self.sources.clone());
        let (root, end) = (module.root(), InsertPoint::End(module.body()));
        for &(name, attr) in self.attrs(self.root()) {
            let attr = module.import_attr(self, attr);
            module.set_attr(root, name, attr);
        }
        let copy = |module: &mut Module, op: Op| {
            let mut copier = Copier {
                source: Some(self),
                keeps_spans: true,
                values: &mut ValueMap::default(),
                blocks: FxHashMap::default(),
            };
            copier.copy(&mut Builder::new(module, end, self.span(op)), op)
        };
        let main_copy = copy(&mut module, main);
        for op in self.ops(self.body()) {
            if op == main {
                module.move_op(main_copy, end);
            } else if wanted(op) {
                copy(&mut module, op);
            }
        }
        (module, main_copy)
    }
}

/// Copies in the order of the text, so a block must come after those that dominate it.
struct Copier<'a> {
    source: Option<&'a Module>,
    keeps_spans: bool,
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
        if self.keeps_spans {
            let span = self.source.unwrap_or(b).span(op);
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
