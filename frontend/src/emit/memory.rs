//! Places in memory, and reading and writing them whole or by lanes.

use kiln_abi::check::LENGTH;
use kiln_dialects::cir::{Alloca, Build, CopyBytes, Extract, Fill, Insert, Load, Offset, Store};
use kiln_ir::{AddressSpace, Attr, Builder, Type as IrType, Value};

use super::Emitter;
use crate::tree::{
    Expr, ExprId, ExprKind, Initialiser, Part, Storage, Subscript, SwizzleMask, VariableId,
};
use crate::types::{Kind, Type};

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub ty: Type,
    pub align: u64,
}

/// What an assignment writes to.
#[derive(Clone)]
pub enum Target {
    Whole(Place),
    /// So many lanes of a vector.
    Swizzle(Box<Target>, SwizzleMask, u8),
    Lane(Box<Target>, Value),
}

/// The alignment that is left `offset` bytes further on.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

impl Emitter<'_> {
    pub(super) fn place_at(&self, address: Value, ty: Type) -> Place {
        Place {
            address,
            ty,
            align: self.tree.types.align(ty),
        }
    }

    /// A builder for what must happen once, as the function starts.
    pub(super) fn prologue<R>(&mut self, build: impl FnOnce(&mut Builder) -> R) -> R {
        let entry = self.outer_blocks.get(1).copied().unwrap_or(self.block);
        let point = self
            .frame
            .prologue_end
            .map_or_else(|| self.b.start_of(entry), |op| self.b.after(op));
        let result = build(&mut self.b.at(point));
        self.frame.prologue_end = match point {
            kiln_ir::InsertPoint::Before(next) => self.b.prev_op(next),
            kiln_ir::InsertPoint::End(block) => self.b.last_op(block),
        };
        result
    }

    fn allocate(&mut self, ty: Type, align: u64) -> Place {
        let size = self.tree.types.size(ty);
        Place {
            address: self.prologue(|b| Alloca::build(b, size, align)),
            ty,
            align,
        }
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Place {
        self.allocate(ty.unqualified(), self.tree.types.align(ty))
    }

    pub(super) fn variable_align(&self, id: VariableId) -> u64 {
        let variable = &self.tree.variables[id];
        self.tree
            .types
            .align(variable.ty)
            .max(variable.align.unwrap_or(1))
    }

    pub(super) fn variable(&mut self, id: VariableId) -> Place {
        if let Some(place) = self.slots[id] {
            return place;
        }
        let (variable, align) = (&self.tree.variables[id], self.variable_align(id));
        if !matches!(variable.storage, Storage::Automatic) {
            return Place {
                address: self.address_of_global(id),
                ty: variable.ty,
                align,
            };
        }
        // `--check` finds the variable's name at the location of its allocation.
        let here = std::mem::replace(&mut self.b.location, variable.span);
        let place = self.allocate(variable.ty, align);
        self.b.location = here;
        self.slots[id] = Some(place);
        place
    }

    /// The checker knows the length of a whole variable by itself. An array of one often stands for
    /// a longer one at the end of a struct.
    fn mark_length(&mut self, element: ExprId, address: Value) {
        if let Some(Subscript {
            array,
            index: Some(_),
            length: length @ 2..,
        }) = self.tree.subscript(element)
            && !matches!(self.tree.exprs[array].kind, ExprKind::Variable(_))
            && let Some(offset) = self.b.defined_by::<Offset>(address)
        {
            self.b
                .set_attr(offset.0, LENGTH, Attr::int(length as i64, IrType::I64));
        }
    }

    /// The memory that an expression names or, if it computes a struct, where that is.
    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        let Expr { kind, ty, .. } = self.tree.exprs[expr];
        self.within(expr, |this| match kind {
            ExprKind::Variable(id) => this.variable(id),
            ExprKind::Literal(id, fill) => {
                this.body(fill);
                this.variable(id)
            }
            ExprKind::Deref(pointer) => {
                let (address, known) = this.pointer(pointer);
                if this.options.marks_lengths {
                    this.mark_length(expr, address);
                }
                Place {
                    address,
                    ty,
                    align: this.tree.types.align(ty).min(known),
                }
            }
            ExprKind::Member(whole, offset) => {
                let whole = this.place(whole);
                this.part(whole, offset, ty)
            }
            ExprKind::Load(place) => this.place(place),
            ExprKind::Assign(target, value) => {
                let source = this.place(value);
                let target = this.place(target);
                this.copy(target, source);
                target
            }
            ExprKind::Comma(first, last) => {
                this.discard(first);
                this.place(last)
            }
            ExprKind::Conditional {
                test,
                then,
                otherwise,
            } => {
                let (condition, result) = (this.truth(test), this.temporary(ty));
                this.either(condition, |this, side| {
                    this.assign(result, if side { then } else { otherwise })
                });
                result
            }
            ExprKind::Block(block, Some(result)) => {
                this.scope(|this, _| this.body(block));
                this.variable(result)
            }
            ExprKind::Call(id, arguments) => {
                let address = this.call(id, this.tree.list(arguments), ty);
                this.place_at(address.expect("a struct result has an address"), ty)
            }
            _ => unreachable!("no other expression is in memory"),
        })
    }

    /// A pointer's value, and a bound on its alignment: an array in a packed struct has less
    /// than its type says.
    fn pointer(&mut self, expr: ExprId) -> (Value, u64) {
        match self.tree.exprs[expr].kind {
            ExprKind::AddressOf(place) => {
                let place = self.place(place);
                (place.address, place.align)
            }
            ExprKind::Offset(base, count) => self.within(expr, |this| {
                let (address, align) = this.pointer(base);
                (this.offset(address, this.tree.ty(base), count), align)
            }),
            _ => (self.value(expr), u64::MAX),
        }
    }

    /// The size of what a pointer of type `ty` points to.
    pub(super) fn stride(&self, ty: Type) -> u64 {
        self.tree
            .types
            .pointee(ty)
            .map_or(1, |pointee| self.tree.types.size(pointee))
    }

    pub(super) fn offset(&mut self, pointer: Value, ty: Type, count: ExprId) -> Value {
        let (count, stride) = (self.value(count), self.stride(ty));
        Offset::build(&mut self.b, pointer, count, stride)
    }

    fn part(&mut self, whole: Place, offset: u64, ty: Type) -> Place {
        let align = align_at(whole.align, offset).min(self.tree.types.align(ty));
        Place {
            address: self.b.offset_bytes(whole.address, offset as i64),
            ty,
            align,
        }
    }

    pub(super) fn load(&mut self, place: Place) -> Value {
        let ty = self.ir_type(place.ty);
        Load::build(
            &mut self.b,
            place.address,
            None,
            place.align,
            place.ty.is_volatile(),
            ty,
        )
    }

    pub(super) fn store(&mut self, place: Place, value: Value) {
        Store::build(
            &mut self.b,
            place.address,
            value,
            None,
            place.align,
            place.ty.is_volatile(),
        );
    }

    pub(super) fn copy(&mut self, to: Place, from: Place) {
        let size = self.tree.types.size(to.ty);
        CopyBytes::build(
            &mut self.b,
            to.address,
            from.address,
            size,
            to.align.min(from.align),
        );
    }

    /// Computes `value`, of any type, into `place`.
    pub(super) fn assign(&mut self, place: Place, value: ExprId) {
        if place.ty.is_aggregate() {
            let source = self.place(value);
            self.copy(place, source);
        } else {
            let value = self.value(value);
            self.store(place, value);
        }
    }

    pub(super) fn initialise(&mut self, id: VariableId, parts: &Initialiser) {
        let (whole, types) = (self.variable(id), &self.tree.types);
        let size = types.size(whole.ty);
        let covered = parts.iter().fold(0, |end, &(offset, part)| match part {
            Part::Value(value) if offset == end => end + types.size(self.tree.ty(value)),
            _ => end,
        });
        if covered < size {
            self.clear(whole);
        }
        for &(offset, part) in parts {
            match part {
                Part::Value(value) => {
                    let place = self.part(whole, offset, self.tree.ty(value).within(whole.ty));
                    self.assign(place, value);
                }
                Part::Zeros(ty) => {
                    let place = self.part(whole, offset, ty);
                    self.clear(place);
                }
            }
        }
    }

    fn clear(&mut self, place: Place) {
        let size = self.tree.types.size(place.ty);
        Fill::build(&mut self.b, place.address, size, place.align);
        self.store_nulls(place);
    }

    /// Some drivers, such as Mesa's, have null pointers whose bits are not zero.
    fn store_nulls(&mut self, whole: Place) {
        let types = &self.tree.types;
        let mut pending = vec![(0, whole.ty)];
        while let Some((offset, ty)) = pending.pop() {
            match (ty.kind, types.array(ty)) {
                _ if !types.holds_offsets(ty) => {}
                (Kind::Record(id), _) => {
                    let record = &types.records[id];
                    let count = if record.is_union { 1 } else { usize::MAX };
                    let fields = record.fields.iter().take(count);
                    pending.extend(fields.map(|field| (offset + field.offset, field.ty)));
                }
                (_, Some((element, Some(1)))) => pending.push((offset, element)),
                (_, Some((element, length))) => {
                    let (first, stride) = (self.part(whole, offset, element), types.size(element));
                    let length = self.b.int(length.unwrap_or(0) as i64, IrType::INDEX);
                    self.count_to(length, |this, index| {
                        let address = Offset::build(&mut this.b, first.address, index, stride);
                        let align = align_at(first.align, stride);
                        this.store_nulls(Place {
                            address,
                            align,
                            ..first
                        });
                    });
                }
                _ => {
                    let (place, pointer) = (self.part(whole, offset, ty), self.ir_type(ty));
                    let null = self.b.zero(pointer);
                    self.store(place, null);
                }
            }
        }
    }

    pub(super) fn target(&mut self, expr: ExprId) -> Target {
        let Expr { kind, ty, .. } = self.tree.exprs[expr];
        self.within(expr, |this| match kind {
            ExprKind::Swizzle(whole, lanes) => {
                Target::Swizzle(Box::new(this.target(whole)), lanes, ty.lanes())
            }
            ExprKind::Lane(whole, index) => {
                Target::Lane(Box::new(this.target(whole)), this.value(index))
            }
            _ => Target::Whole(this.place(expr)),
        })
    }

    pub(super) fn read(&mut self, target: &Target) -> Value {
        match *target {
            Target::Whole(place) => self.load(place),
            Target::Swizzle(ref whole, lanes, count) => {
                let whole = self.read(whole);
                self.swizzle(whole, lanes.take(count))
            }
            Target::Lane(ref whole, index) => {
                let whole = self.read(whole);
                Extract::build(&mut self.b, whole, index)
            }
        }
    }

    pub(super) fn write(&mut self, target: &Target, value: Value) {
        match *target {
            Target::Whole(place) => self.store(place, value),
            Target::Lane(ref whole, index) => self.write_lanes(whole, &[(index, value)]),
            Target::Swizzle(ref whole, lanes, count) => {
                let present = match **whole {
                    Target::Whole(place) => place.ty.lanes(),
                    Target::Swizzle(_, _, count) => count,
                    Target::Lane(..) => 1,
                };
                let mut writes = Vec::new();
                for (lane, position) in lanes
                    .take(count)
                    .zip(0..)
                    .filter(|&(lane, _)| lane < present)
                {
                    let value = if count == 1 {
                        value
                    } else {
                        self.b.lane(value, position)
                    };
                    writes.push((self.b.int(lane.into(), kiln_ir::Type::I32), value));
                }
                self.write_lanes(whole, &writes);
            }
        }
    }

    /// In shared memory only those lanes are touched, as other work-items may write the rest.
    /// A private vector is replaced whole, so that it can become a value.
    fn write_lanes(&mut self, vector: &Target, writes: &[(Value, Value)]) {
        if let Target::Whole(whole) = *vector
            && whole.ty.address_space() != AddressSpace::Private
            && let Some(element) = whole.ty.element()
        {
            let ty = Type::from(element).within(whole.ty);
            let size = self.tree.types.size(ty);
            for &(lane, value) in writes {
                let index = self.b.resize(lane, kiln_ir::Type::INDEX, false);
                let address = Offset::build(&mut self.b, whole.address, index, size);
                self.store(
                    Place {
                        address,
                        ty,
                        align: whole.align.min(size),
                    },
                    value,
                );
            }
            return;
        }
        let old = self.read(vector);
        let new = writes.iter().fold(old, |vector, &(lane, value)| {
            Insert::build(&mut self.b, vector, lane, value)
        });
        self.write(vector, new);
    }
}
