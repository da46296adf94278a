//! A cursor that makes ops.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::def::{Parts, SEGMENT_SIZES};
use crate::{Attr, AttrData, Block, Module, Name, NamedAttr, Op, OpDef, Region, Span, Type, Value};

/// Where new ops go. Several put at one point stand in the order in which they came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertPoint {
    Before(Op),
    End(Block),
}

/// The parts of an op that is not made yet.
#[derive(Clone)]
pub struct OpState {
    pub def: &'static OpDef,
    pub operands: SmallVec<[Value; 4]>,
    pub result_types: SmallVec<[Type; 2]>,
    pub attrs: SmallVec<[NamedAttr; 4]>,
    pub regions: SmallVec<[Region; 2]>,
    pub successors: SmallVec<[Block; 2]>,
}

impl OpState {
    pub fn new(def: &'static OpDef) -> OpState {
        OpState {
            def,
            operands: SmallVec::new(),
            result_types: SmallVec::new(),
            attrs: SmallVec::new(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
        }
    }

    pub fn attr(&self, name: Name) -> Option<Attr> {
        self.attrs
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1)
    }

    /// What an adaptor views. This sorts the attributes.
    pub fn parts(&mut self) -> Parts<'_> {
        self.attrs.sort_unstable_by_key(|entry| entry.0);
        Parts {
            def: self.def,
            operands: &self.operands,
            attrs: &self.attrs,
        }
    }

    /// Sets the operands from one slice for each declared group.
    pub fn set_operand_groups(&mut self, module: &mut Module, groups: &[&[Value]]) {
        self.operands = groups.iter().copied().flatten().copied().collect();
        if self.def.has_segments() {
            let sizes = groups.iter().map(|group| group.len() as i64).collect();
            let sizes = module.intern_attr(AttrData::DenseArray(Type::I32, sizes));
            self.attrs.retain(|entry| entry.0 != SEGMENT_SIZES);
            self.attrs.push((SEGMENT_SIZES, sizes));
        }
    }

    /// The parts of `op`, but for its regions.
    pub fn like(module: &Module, op: Op) -> OpState {
        OpState {
            operands: module.operands(op).into(),
            result_types: module
                .results(op)
                .iter()
                .map(|&value| module.ty(value))
                .collect(),
            attrs: module.attrs(op).into(),
            successors: module.successors(op).into(),
            ..OpState::new(module.def(op))
        }
    }
}

/// A module, a place in it, and the source location that new ops get.
pub struct Builder<'m> {
    module: &'m mut Module,
    pub point: InsertPoint,
    pub location: Span,
}

impl<'m> Builder<'m> {
    pub fn new(module: &'m mut Module, point: InsertPoint, location: Span) -> Self {
        Builder {
            module,
            point,
            location,
        }
    }

    /// Builds just before `op`, with its location.
    pub fn before(module: &'m mut Module, op: Op) -> Self {
        let location = module.span(op);
        Builder::new(module, InsertPoint::Before(op), location)
    }

    /// A builder for another place, with this one's location.
    pub fn at(&mut self, point: InsertPoint) -> Builder<'_> {
        Builder::new(self.module, point, self.location)
    }

    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(InsertPoint::End(block))
    }

    pub fn insert(&mut self, state: OpState) -> Op {
        let op = self.module.create_op(state, self.location);
        self.module.move_op(op, self.point);
        op
    }

    /// What each generated `build` does.
    #[doc(hidden)]
    pub fn insert_declared<Types: IntoIterator<Item = Type>>(
        &mut self,
        def: &'static OpDef,
        operand_groups: &[&[Value]],
        attrs: &[(Name, Option<Attr>)],
        successors: &[Block],
        result_types: impl FnOnce(&Module, &OpState) -> Types,
    ) -> Op {
        let mut state = self.declared_state(def, operand_groups, attrs);
        state.successors = successors.into();
        state.result_types = result_types(self, &state).into_iter().collect();
        self.insert(state)
    }

    fn declared_state(
        &mut self,
        def: &'static OpDef,
        operand_groups: &[&[Value]],
        attrs: &[(Name, Option<Attr>)],
    ) -> OpState {
        let mut state = OpState::new(def);
        state
            .attrs
            .extend(attrs.iter().filter_map(|&(name, attr)| Some((name, attr?))));
        state.set_operand_groups(self, operand_groups);
        state
    }
}

impl Deref for Builder<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}
