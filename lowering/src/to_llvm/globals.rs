//! Global variables, and what they start as.

use std::ops::Range;

use kiln_dialects::cir::{self, Relocation};
use kiln_dialects::llvm::{self, Build, Linkage, NoWrap};
use kiln_ir::{AddressSpace, Attr, InsertPoint, Symbol, Type, Value};

use super::layout::Place;
use super::{Lowered, Lowering};

/// A longer run of zeros at the end is not spelled out.
const MAX_PADDING: u64 = 256;

/// A part of a global's first contents.
enum Piece {
    Bytes(Range<u64>),
    Zeros(u64),
    Address(Relocation),
}

impl Lowering<'_> {
    pub(super) fn global(&mut self, op: cir::Global) -> Lowered<()> {
        let src = self.src;
        let bytes = op.bytes(src).and_then(|bytes| src.attr_bytes(bytes));
        let pieces = self.pieces(op, bytes.unwrap_or_default())?;
        match &pieces[..] {
            [] | [Piece::Zeros(_)] => {
                let ty = self.storage(Place::Global(op.sym_name(src)), op.size(src))?;
                let blank = if bytes.is_some() {
                    llvm::Zero::build
                } else {
                    llvm::Undef::build
                };
                self.with_initializer(op, ty, |this| blank(&mut this.b, ty));
            }
            [Piece::Bytes(range)] => {
                let (value, ty) = self.string(bytes.unwrap_or_default(), range);
                self.declare_global(op, ty, Some(value));
            }
            _ => self.pieced_global(op, bytes.unwrap_or_default(), &pieces)?,
        }
        Ok(())
    }

    fn pieces(&self, op: cir::Global, bytes: &[u8]) -> Lowered<Vec<Piece>> {
        let mut relocations = op.relocation_list(self.src).unwrap_or_default();
        relocations.sort_by_key(|relocation| relocation.offset);
        let zeros_from = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last as u64 + 1);
        let (mut pieces, mut done) = (Vec::new(), 0);
        for relocation in relocations.into_iter().map(Some).chain([None]) {
            let end = relocation.map_or(op.size(self.src), |relocation| relocation.offset);
            if end < done {
                return Err(self.error("two addresses in this variable overlap"));
            }
            let split = match zeros_from.clamp(done, end) {
                split if split > done && end - split <= MAX_PADDING => end,
                split => split,
            };
            pieces.extend((done < split).then_some(Piece::Bytes(done..split)));
            pieces.extend((split < end).then_some(Piece::Zeros(end - split)));
            pieces.extend(relocation.map(Piece::Address));
            done = end.saturating_add(self.target.address_bits().bytes());
        }
        Ok(pieces)
    }

    /// A packed struct with a field for each piece.
    fn pieced_global(&mut self, op: cir::Global, bytes: &[u8], pieces: &[Piece]) -> Lowered<()> {
        let fields = pieces.iter().map(|piece| match piece {
            Piece::Bytes(range) => Ok(self.array(range.end - range.start, Type::I8)),
            Piece::Zeros(count) => Ok(self.array(*count, Type::I8)),
            Piece::Address(relocation) => {
                let global = cir::Global(self.symbols[&relocation.global]);
                self.ty(global.pointer_type(self.src))
            }
        });
        let fields: Vec<Type> = fields.collect::<Lowered<_>>()?;
        let ty = self.structure(fields.clone(), true);
        self.with_initializer(op, ty, |this| {
            let mut whole = llvm::Zero::build(&mut this.b, ty);
            for ((piece, field), position) in pieces.iter().zip(fields).zip(0..) {
                let part = match piece {
                    Piece::Zeros(_) => continue,
                    Piece::Address(relocation) => this.relocated(relocation, field),
                    Piece::Bytes(range) => {
                        let (value, _) = this.string(bytes, range);
                        llvm::Constant::build(&mut this.b, value, field)
                    }
                };
                whole = llvm::InsertValue::build(&mut this.b, whole, part, &[position]);
            }
            whole
        });
        Ok(())
    }

    fn relocated(&mut self, relocation: &Relocation, ty: Type) -> Value {
        let (address, index_type) = (self.address(relocation.global, ty), self.index_type());
        if relocation.addend == 0 {
            return address;
        }
        let addend = self.b.int(relocation.addend, index_type);
        self.b.offset(address, addend, Type::I8, NoWrap::NONE)
    }

    /// That part of `bytes`, which zeros follow, and its type.
    fn string(&mut self, bytes: &[u8], range: &Range<u64>) -> (Attr, Type) {
        let byte_at = |at: u64| bytes.get(at as usize).copied().unwrap_or(0);
        let part: Vec<u8> = range.clone().map(byte_at).collect();
        (
            self.b.bytes_attr(&part),
            self.array(part.len() as u64, Type::I8),
        )
    }

    fn with_initializer(
        &mut self,
        op: cir::Global,
        ty: Type,
        value: impl FnOnce(&mut Self) -> Value,
    ) {
        let global = self.declare_global(op, ty, None);
        let block = global.add_initializer_block(&mut self.b);
        self.at(InsertPoint::End(block), |this| {
            let value = value(this);
            llvm::Return::build(&mut this.b, Some(value));
        });
    }

    fn declare_global(&mut self, op: cir::Global, ty: Type, value: Option<Attr>) -> llvm::Global {
        let src = self.src;
        let space = op
            .pointer_type(src)
            .address_space()
            .expect("it is verified");
        // A private name cannot be taken for a library function that LLVM calls, such as `memset`.
        let linkage = if self.is_host() {
            Linkage::Private
        } else {
            Linkage::Internal
        };
        let (name, number) = (
            self.b.symbol(src.str(op.sym_name(src))),
            self.space_number(space),
        );
        let (is_constant, align) = (space == AddressSpace::Constant, Some(op.align(src)));
        llvm::Global::build(
            &mut self.b,
            name,
            ty,
            number,
            linkage,
            is_constant,
            align,
            value,
        )
    }

    pub(super) fn address(&mut self, global: Symbol, ty: Type) -> Value {
        let name = self.b.symbol(self.src.str(global));
        llvm::AddressOf::build(&mut self.b, name, ty)
    }
}
