//! Variables and constants at the scope of the program, as bytes and relocations.

use kiln_dialects::cir::{self, Relocation};
use kiln_dialects::llvm::{self, CastKind, Instruction};
use kiln_ir::{AddressSpace, Attr, AttrData, Builder, Symbol, Type, Value, with_stack};

use crate::layout::Layout;
use crate::{Outcome, unsupported};

const MAX_BYTES: u64 = 1 << 30;

pub fn raise(b: &mut Builder, layout: &mut Layout, global: llvm::Global) -> Outcome<()> {
    let m = layout.source;
    let (ty, extent) = (global.global_type(m), layout.extent(global.global_type(m)));
    let space = AddressSpace::from_number(global.addr_space(m))
        .filter(|space| !matches!(space, AddressSpace::Private | AddressSpace::Generic))
        .ok_or_else(|| unsupported(b.location, "a variable in this address space"))?;
    if extent.size > MAX_BYTES {
        return Err(unsupported(b.location, "a variable of more than 1 GiB"));
    }
    let mut contents = Contents {
        b,
        layout,
        bytes: Vec::new(),
        relocations: Vec::new(),
    };
    let end = global
        .initializer_block(m)
        .and_then(|block| m.last_op(block));
    match (global.value(m), end.and_then(|end| m.operands(end).first())) {
        _ if space == AddressSpace::Local => {}
        (Some(value), _) => contents.write_attr(value, ty, 0),
        (_, Some(&value)) => contents.write(value, 0)?,
        _ => {
            let what = format!("`{}`, which is declared but never defined,", global.name(m));
            return Err(unsupported(b.location, &what));
        }
    }
    let Contents {
        bytes, relocations, ..
    } = contents;
    let bytes = (space != AddressSpace::Local).then(|| b.bytes_attr(&bytes));
    let (name, align) = (
        b.symbol(global.name(m)),
        global.alignment(m).unwrap_or(extent.align),
    );
    let copy = cir::Global::build(b, name, Type::ptr(space), extent.size, align, bytes);
    copy.set_relocation_list(b, &relocations);
    Ok(())
}

struct Contents<'a, 'b, 's> {
    b: &'a mut Builder<'b>,
    layout: &'a mut Layout<'s>,
    /// Zeros follow these.
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl Contents<'_, '_, '_> {
    fn put(&mut self, offset: u64, bytes: &[u8]) {
        let (start, end) = (offset as usize, offset as usize + bytes.len());
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[start..end].copy_from_slice(bytes);
    }

    fn write_attr(&mut self, value: Attr, ty: Type, offset: u64) {
        let m = self.layout.source;
        let size = self.layout.extent(ty).size.min(8) as usize;
        match (value, m.attr_data(value)) {
            (Attr::Int(number, Type::I1), _) => self.put(offset, &[number as u8 & 1]),
            (Attr::Int(number, _), _) => self.put(offset, &number.to_le_bytes()[..size]),
            (Attr::Float(bits, _), _) => self.put(offset, &bits.to_le_bytes()[..size]),
            (_, Some(AttrData::Elements(_, lanes))) => {
                for index in 0..ty.lanes() as usize {
                    let lane = self.layout.member(ty, index as i64);
                    self.write_attr(lanes[index % lanes.len()], lane.ty, offset + lane.offset);
                }
            }
            _ => self.put(offset, m.attr_bytes(value).unwrap_or_default()),
        }
    }

    fn write(&mut self, mut value: Value, offset: u64) -> Outcome<()> {
        let (m, ty) = (self.layout.source, self.layout.source.ty(value));
        let mut insertions = Vec::new();
        while let Some(insert) = m.defined_by::<llvm::InsertValue>(value) {
            insertions.push(insert);
            value = insert.container(m);
        }
        match m.defining_op(value).map(|op| Instruction::of(m, op)) {
            Some(Instruction::Zero(_) | Instruction::Undef(_) | Instruction::Poison(_)) => {}
            Some(Instruction::Constant(constant)) => self.write_attr(constant.value(m), ty, offset),
            _ => match self.address(value)? {
                (Some(global), addend) => self.relocations.push(Relocation {
                    offset,
                    global,
                    addend,
                }),
                (None, number) => self.write_attr(Attr::Int(number, Type::I64), ty, offset),
            },
        }
        for insert in insertions.into_iter().rev() {
            let member = self.layout.member_at(ty, insert.position(m));
            with_stack(|| self.write(insert.value(m), offset + member.offset))?;
        }
        Ok(())
    }

    /// The variable that `value` points into, if any, and how far.
    fn address(&mut self, value: Value) -> Outcome<(Option<Symbol>, i64)> {
        let m = self.layout.source;
        let op = m
            .defining_op(value)
            .expect("an initializer has no arguments");
        let refusal = || unsupported(m.span(op), "this op in an initializer");
        Ok(match Instruction::of(m, op) {
            Instruction::Zero(_) => (None, 0),
            Instruction::Constant(_) => (None, m.constant_int(value).ok_or_else(refusal)?),
            Instruction::AddressOf(address) => {
                (Some(self.b.symbol(m.str(address.global_name(m)))), 0)
            }
            Instruction::Cast(cast)
                if matches!(
                    cast.kind,
                    CastKind::AddrSpaceCast | CastKind::IntToPtr | CastKind::PtrToInt
                ) && self.layout.extent(m.ty(value)).size * 8
                    == self.layout.address_bits.into() =>
            {
                with_stack(|| self.address(cast.input(m)))?
            }
            Instruction::GetElementPtr(gep) => {
                let (global, before) = with_stack(|| self.address(gep.base(m)))?;
                let indices: Option<Vec<i64>> =
                    gep.indices(m).map(|index| index.constant(m)).collect();
                let indices = indices.ok_or_else(refusal)?;
                let (&first, rest) = indices.split_first().unwrap_or((&0, &[]));
                let whole = first.wrapping_mul(self.layout.extent(gep.elem_type(m)).size as i64);
                let within = self.layout.member_at(gep.elem_type(m), rest).offset as i64;
                (global, before.wrapping_add(whole).wrapping_add(within))
            }
            _ => return Err(refusal()),
        })
    }
}
