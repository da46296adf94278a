//! Making, moving and erasing ops, blocks and values.

use cranelift_entity::EntityList;

use super::module::{BlockData, OpData, RegionData, Run, ValueData};
use crate::{
    Attr, Block, InsertPoint, Module, Name, NamedAttr, Op, OpState, Region, Span, Type, Value,
    ValueDef,
};

impl Module {
    /// Makes an op that is in no block yet. Regions that `state` lacks are made empty.
    pub fn create_op(&mut self, mut state: OpState, span: Span) -> Op {
        let op = self.ops.push(OpData {
            def: state.def,
            span,
            operands: Run::default(),
            attrs: Run::default(),
            results: EntityList::new(),
            regions: EntityList::new(),
            successors: EntityList::from_slice(&state.successors, &mut self.block_lists),
            parent: None.into(),
            prev: None.into(),
            next: None.into(),
            erased: false,
        });
        self.set_operands(op, &state.operands);
        self.store_attrs(op, &mut state.attrs);
        for &ty in &state.result_types {
            self.add_result(op, ty);
        }
        while state.regions.len() < state.def.regions.len() {
            state.regions.push(self.create_region());
        }
        for &region in &state.regions {
            self.regions[region].parent = op.into();
            self.ops[op].regions.push(region, &mut self.region_lists);
        }
        op
    }

    /// Makes a region for an [`OpState`].
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Makes a block that is in no region yet.
    pub fn create_block(&mut self, arg_types: &[Type]) -> Block {
        let block = self.blocks.push(BlockData::default());
        for &ty in arg_types {
            self.add_arg(block, ty);
        }
        block
    }

    /// Puts a block from [`Self::create_block`] at the end of `region`.
    pub fn attach_block(&mut self, region: Region, block: Block) {
        assert!(self.blocks[block].parent.is_none());
        self.blocks[block].parent = region.into();
        self.regions[region]
            .blocks
            .push(block, &mut self.block_lists);
    }

    pub fn append_block(&mut self, region: Region, arg_types: &[Type]) -> Block {
        let block = self.create_block(arg_types);
        self.attach_block(region, block);
        block
    }

    /// Takes the blocks out of `region`, to be attached elsewhere.
    pub fn take_blocks(&mut self, region: Region) -> Vec<Block> {
        let blocks = self.blocks(region).to_vec();
        self.regions[region].blocks.clear(&mut self.block_lists);
        for &block in &blocks {
            self.blocks[block].parent = None.into();
        }
        blocks
    }

    pub(crate) fn create_value(&mut self, ty: Type, def: ValueDef) -> Value {
        self.values.push(ValueData {
            ty,
            def,
            first_use: None.into(),
        })
    }

    pub fn add_result(&mut self, op: Op, ty: Type) -> Value {
        let value = self.create_value(ty, ValueDef::Result(op, self.results(op).len() as u32));
        self.ops[op].results.push(value, &mut self.value_lists);
        value
    }

    pub fn add_arg(&mut self, block: Block, ty: Type) -> Value {
        let value = self.create_value(ty, ValueDef::Argument(block, self.args(block).len() as u32));
        self.blocks[block].args.push(value, &mut self.value_lists);
        value
    }

    /// Removes a result or block argument that has no uses.
    pub fn remove_value(&mut self, value: Value) {
        assert!(!self.is_used(value));
        let (list, index) = match self.value_def(value) {
            ValueDef::Result(op, index) => (&mut self.ops[op].results, index as usize),
            ValueDef::Argument(block, index) => (&mut self.blocks[block].args, index as usize),
        };
        list.remove(index, &mut self.value_lists);
        for &later in &list.as_slice(&self.value_lists)[index..] {
            let (ValueDef::Result(_, position) | ValueDef::Argument(_, position)) =
                &mut self.values[later].def;
            *position -= 1;
        }
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    pub fn set_span(&mut self, op: Op, span: Span) {
        self.ops[op].span = span;
    }

    /// Sets an attribute, or removes it if `value` is `None`.
    pub fn set_attr(&mut self, op: Op, name: Name, value: impl Into<Option<Attr>>) {
        let mut attrs = self.attrs(op).to_vec();
        attrs.retain(|entry| entry.0 != name);
        attrs.extend(value.into().map(|value| (name, value)));
        self.store_attrs(op, &mut attrs);
    }

    fn store_attrs(&mut self, op: Op, attrs: &mut [NamedAttr]) {
        attrs.sort_unstable_by_key(|entry| entry.0);
        let run = &mut self.ops[op].attrs;
        let fits = attrs.len() <= run.len as usize;
        run.len = attrs.len() as u32;
        if fits {
            self.attrs[run.range()].copy_from_slice(attrs);
        } else {
            run.start = self.attrs.len() as u32;
            self.attrs.extend_from_slice(attrs);
        }
    }

    /// Puts `op` at `point`, taking it from where it was, if anywhere.
    pub fn move_op(&mut self, op: Op, point: InsertPoint) {
        if point == InsertPoint::Before(op) {
            return;
        }
        self.detach(op);
        let (block, prev, next) = match point {
            InsertPoint::End(block) => (block, self.last_op(block), None),
            InsertPoint::Before(next) => {
                let block = self.parent_block(next).expect("the op is in a block");
                (block, self.prev_op(next), Some(next))
            }
        };
        self.ops[op].parent = block.into();
        self.join(block, prev, Some(op));
        self.join(block, Some(op), next);
    }

    /// Takes `op` out of its block. It keeps its operands and its uses.
    pub fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        if let Some(block) = data.parent.take() {
            let (prev, next) = (data.prev.take(), data.next.take());
            self.join(block, prev, next);
        }
    }

    fn join(&mut self, block: Block, first: Option<Op>, second: Option<Op>) {
        match first {
            Some(first) => self.ops[first].next = second.into(),
            None => self.blocks[block].first = second.into(),
        }
        match second {
            Some(second) => self.ops[second].prev = first.into(),
            None => self.blocks[block].last = first.into(),
        }
    }

    /// Erases `op` and all that it holds. Whatever uses its results must be erased too.
    pub fn erase(&mut self, op: Op) {
        self.detach(op);
        if !self.regions(op).is_empty() {
            for inner in self.nested_ops(op) {
                self.set_operands(inner, &[]);
                self.ops[inner].erased = true;
            }
        }
        self.set_operands(op, &[]);
        self.ops[op].erased = true;
    }

    /// Erases `op`, after giving the users of its results `values` instead.
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        assert_eq!(self.results(op).len(), values.len());
        for (index, &value) in values.iter().enumerate() {
            self.replace_all_uses(self.results(op)[index], value);
        }
        self.erase(op);
    }

    /// The place just after `op`, as its block is now.
    pub fn after(&self, op: Op) -> InsertPoint {
        match self.next_op(op) {
            Some(next) => InsertPoint::Before(next),
            None => InsertPoint::End(self.parent_block(op).expect("the op is in a block")),
        }
    }

    /// The place before every op that `block` has now.
    pub fn start_of(&self, block: Block) -> InsertPoint {
        self.first_op(block)
            .map_or(InsertPoint::End(block), InsertPoint::Before)
    }

    /// The first place where `value` may be used.
    pub fn after_definition(&self, value: Value) -> InsertPoint {
        match self.value_def(value) {
            ValueDef::Result(op, _) => self.after(op),
            ValueDef::Argument(block, _) => self.start_of(block),
        }
    }
}
