//! The arenas, and how to read them. `edit.rs` changes them.
//!
//! Ids are never reused, so a side table indexed by them stays right while the IR changes.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::uses::{Slot, UseLink};
use crate::builtin::SYMBOL_NAME;
use crate::intern::Interner;
use crate::{
    Attr, AttrData, Effect, Name, NamedAttr, OpDef, OpHandle, OpState, SourceMap, Span, Symbol,
    Trait, Type, TypeData, builtin,
};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// An operation of any kind.
    Op = "op";
    /// The result of an op, or the argument of a block.
    Value = "v";
    /// A list of ops, with arguments.
    Block = "block";
    /// The blocks inside an op.
    Region = "region";
}

/// Where a value comes from, with its position among the results or arguments there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    Result(Op, u32),
    Argument(Block, u32),
}

/// The functions and globals of a module, by name.
pub type SymbolTable = FxHashMap<Symbol, Op>;

/// A run of entries in one of the module's pools.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    pub start: u32,
    pub len: u32,
}

impl Run {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Clone)]
pub(crate) struct OpData {
    pub def: &'static OpDef,
    pub span: Span,
    pub operands: Run,
    pub attrs: Run,
    pub results: EntityList<Value>,
    pub regions: EntityList<Region>,
    pub successors: EntityList<Block>,
    pub parent: PackedOption<Block>,
    pub prev: PackedOption<Op>,
    pub next: PackedOption<Op>,
    pub erased: bool,
}

#[derive(Clone)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub def: ValueDef,
    pub first_use: PackedOption<Slot>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub args: EntityList<Value>,
    pub first: PackedOption<Op>,
    pub last: PackedOption<Op>,
    pub parent: PackedOption<Region>,
}

#[derive(Clone, Default)]
pub(crate) struct RegionData {
    pub blocks: EntityList<Block>,
    pub parent: PackedOption<Op>,
}

/// A `builtin.module` op and all that is in it. Cloning copies a few flat vectors.
#[derive(Clone)]
pub struct Module {
    /// What the spans of the ops point into.
    pub sources: SourceMap,
    pub(crate) ops: PrimaryMap<Op, OpData>,
    pub(crate) values: PrimaryMap<Value, ValueData>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) regions: PrimaryMap<Region, RegionData>,
    pub(crate) operands: Vec<Value>,
    /// One for each entry of `operands`.
    pub(crate) use_links: PrimaryMap<Slot, UseLink>,
    pub(crate) attrs: Vec<NamedAttr>,
    pub(crate) value_lists: ListPool<Value>,
    pub(crate) block_lists: ListPool<Block>,
    pub(crate) region_lists: ListPool<Region>,
    pub(crate) strings: Interner<str>,
    pub(crate) types: Interner<TypeData>,
    pub(crate) compound_attrs: Interner<AttrData>,
    pub(crate) root: Op,
    /// The symbols as they were when one was first asked for. See [`Module::named`].
    known_symbols: std::sync::OnceLock<SymbolTable>,
    /// See [`Module::track_replacements`].
    pub(crate) replacements: Option<Vec<(Value, Value)>>,
}

impl Default for Module {
    fn default() -> Self {
        Module::new(SourceMap::default())
    }
}

impl Module {
    /// An empty module.
    pub fn new(sources: SourceMap) -> Module {
        let mut module = Module {
            sources,
            ops: PrimaryMap::new(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            operands: Vec::new(),
            use_links: PrimaryMap::new(),
            attrs: Vec::new(),
            value_lists: ListPool::new(),
            block_lists: ListPool::new(),
            region_lists: ListPool::new(),
            strings: Interner::default(),
            types: Interner::default(),
            compound_attrs: Interner::default(),
            root: Op(0),
            known_symbols: Default::default(),
            replacements: None,
        };
        module.root = module.create_op(OpState::new(builtin::ModuleOp::def()), Span::UNKNOWN);
        module.append_block(module.regions(module.root)[0], &[]);
        module
    }

    /// The `builtin.module` op, which carries the module's attributes.
    pub fn root(&self) -> Op {
        self.root
    }

    /// The block that holds the functions and globals.
    pub fn body(&self) -> Block {
        self.blocks(self.regions(self.root)[0])[0]
    }

    /// How many ops were ever made. Ops made from now on have this index or a higher one.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    fn data(&self, op: Op) -> &OpData {
        debug_assert!(
            !self.is_erased(op),
            "{op}, a {}, was erased",
            self.ops[op].def.name
        );
        &self.ops[op]
    }

    #[inline]
    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].erased
    }

    #[inline]
    pub fn def(&self, op: Op) -> &'static OpDef {
        self.data(op).def
    }

    /// A typed handle to `op`, if it is a `T`.
    pub fn cast<T: OpHandle>(&self, op: Op) -> Option<T> {
        self.is::<T>(op).then(|| T::wrap(op))
    }

    pub fn is<T: OpHandle>(&self, op: Op) -> bool {
        std::ptr::eq(self.def(op), T::def())
    }

    #[inline]
    pub fn has_trait(&self, op: Op, wanted: Trait) -> bool {
        self.def(op).has(wanted)
    }

    /// What running `op` may do. An op with regions is taken to write.
    #[inline]
    pub fn effect(&self, op: Op) -> Effect {
        let def = self.def(op);
        def.effect
            .map_or(def.declared_effect(), |effect| effect(self, op))
    }

    #[inline]
    pub fn span(&self, op: Op) -> Span {
        self.data(op).span
    }

    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands[self.data(op).operands.range()]
    }

    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        self.data(op).results.as_slice(&self.value_lists)
    }

    /// The first result.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.data(op).regions.as_slice(&self.region_lists)
    }

    pub fn successors(&self, op: Op) -> &[Block] {
        self.data(op).successors.as_slice(&self.block_lists)
    }

    /// Sorted by name.
    #[inline]
    pub fn attrs(&self, op: Op) -> &[NamedAttr] {
        &self.attrs[self.data(op).attrs.range()]
    }

    #[inline]
    pub fn attr(&self, op: Op, name: Name) -> Option<Attr> {
        self.attrs(op)
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    #[inline]
    pub fn value_def(&self, value: Value) -> ValueDef {
        self.values[value].def
    }

    /// The op that `value` is a result of.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        match self.value_def(value) {
            ValueDef::Result(op, _) => Some(op),
            ValueDef::Argument(..) => None,
        }
    }

    /// The `T` that `value` is a result of.
    pub fn defined_by<T: OpHandle>(&self, value: Value) -> Option<T> {
        self.cast(self.defining_op(value)?)
    }

    /// The block that `value` is an argument of, or that holds its op.
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.value_def(value) {
            ValueDef::Result(op, _) => self.parent_block(op),
            ValueDef::Argument(block, _) => Some(block),
        }
    }

    /// The constant that `value` is, in any dialect.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Attr> {
        let op = self.defining_op(value)?;
        self.has_trait(op, Trait::Constant)
            .then(|| self.attr(op, Name("value")))?
    }

    /// The integer constant that `value` is, sign-extended.
    #[inline]
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        self.constant(value)?.as_int()
    }

    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        self.regions[region].blocks.as_slice(&self.block_lists)
    }

    pub fn entry_block(&self, region: Region) -> Option<Block> {
        self.blocks(region).first().copied()
    }

    /// The blocks of all of `op`'s regions.
    pub fn inner_blocks(&self, op: Op) -> impl DoubleEndedIterator<Item = Block> {
        self.regions(op)
            .iter()
            .flat_map(|&region| self.blocks(region))
            .copied()
    }

    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        self.blocks[block].args.as_slice(&self.value_lists)
    }

    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    /// The last op, if it is a terminator.
    pub fn terminator(&self, block: Block) -> Option<Op> {
        self.last_op(block)
            .filter(|&op| self.has_trait(op, Trait::Terminator))
    }

    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.data(op).next.expand()
    }

    #[inline]
    pub fn prev_op(&self, op: Op) -> Option<Op> {
        self.data(op).prev.expand()
    }

    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The ops directly inside `op`.
    pub fn children(&self, op: Op) -> impl Iterator<Item = Op> {
        self.inner_blocks(op).flat_map(|block| self.ops(block))
    }

    /// The ops of `block` as they are now, to go through while changing it.
    pub fn op_list(&self, block: Block) -> Vec<Op> {
        self.ops(block).collect()
    }

    /// Every op inside `op`, each before those that it holds, in the order of the text.
    pub fn nested_ops(&self, op: Op) -> Vec<Op> {
        let first_ops = |op| {
            self.inner_blocks(op)
                .rev()
                .filter_map(|block| self.first_op(block))
        };
        let mut found = Vec::new();
        let mut pending: Vec<Op> = first_ops(op).collect();
        while let Some(op) = pending.pop() {
            found.push(op);
            if let Some(next) = self.next_op(op) {
                pending.push(next);
            }
            if !self.regions(op).is_empty() {
                pending.extend(first_ops(op));
            }
        }
        found
    }

    #[inline]
    pub fn parent_block(&self, op: Op) -> Option<Block> {
        self.data(op).parent.expand()
    }

    pub fn parent_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].parent.expand()
    }

    /// The op that `block` is in.
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.regions[self.parent_region(block)?].parent.expand()
    }

    pub fn parent_op(&self, op: Op) -> Option<Op> {
        self.block_owner(self.parent_block(op)?)
    }

    /// The ops around `op`, innermost first.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent_op(op), |&op| self.parent_op(op))
    }

    /// The name that a function or global defines.
    pub fn symbol_name(&self, op: Op) -> Option<Symbol> {
        match self.attr(op, SYMBOL_NAME)? {
            Attr::String(name) => Some(name),
            _ => None,
        }
    }

    /// The functions and globals, by name.
    pub fn symbol_table(&self) -> SymbolTable {
        self.symbols_of(self.root)
    }

    /// The same for any `builtin.module` op.
    pub fn symbols_of(&self, module: Op) -> SymbolTable {
        self.children(module)
            .filter_map(|op| Some((self.symbol_name(op)?, op)))
            .collect()
    }

    /// The function or global called `name`. It is quick for one that has long been in the module,
    /// so a pass on one function need not pay for a table of all.
    pub fn named(&self, name: Symbol) -> Option<Op> {
        let known = self
            .known_symbols
            .get_or_init(|| self.symbol_table())
            .get(&name)
            .copied();
        let is_it = |&op: &Op| {
            !self.is_erased(op)
                && self.parent_block(op) == Some(self.body())
                && self.symbol_name(op) == Some(name)
        };
        known
            .filter(is_it)
            .or_else(|| self.ops(self.body()).find(is_it))
    }

    /// The function or global called `name`. For many look-ups take a [`Self::symbol_table`].
    pub fn lookup(&self, name: &str) -> Option<Op> {
        let name = self.find_symbol(name)?;
        self.ops(self.body())
            .find(|&op| self.symbol_name(op) == Some(name))
    }
}
