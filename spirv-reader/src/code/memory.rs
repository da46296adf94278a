//! Pointers, accesses and atomics.

use kiln_dialects::llvm::NARROWING_FUNCTIONS;
use kiln_ir::AddressSpace;
use rspirv::spirv::{MemoryAccess, MemorySemantics, Op};

use super::{Code, Val, list, types_of};
use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, Type, VOID, WORD};

/// Whether an access is volatile, as text, and its alignment.
fn access(operands: &[u32]) -> (&'static str, Option<u32>) {
    let mask = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
    let volatile = if mask.contains(MemoryAccess::VOLATILE) {
        "volatile"
    } else {
        ""
    };
    (
        volatile,
        operands
            .get(1)
            .copied()
            .filter(|_| mask.contains(MemoryAccess::ALIGNED)),
    )
}

fn aligned(align: Option<u32>) -> String {
    align.map_or(String::new(), |align| {
        format!("{{alignment = {align} : i64}}")
    })
}

fn update_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicExchange | Op::AtomicStore | Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => {
            "xchg"
        }
        Op::AtomicIAdd | Op::AtomicIIncrement => "add",
        Op::AtomicISub | Op::AtomicIDecrement => "sub",
        Op::AtomicSMin => "min",
        Op::AtomicSMax => "max",
        Op::AtomicUMin => "umin",
        Op::AtomicUMax => "umax",
        Op::AtomicAnd => "_and",
        Op::AtomicOr => "_or",
        Op::AtomicXor => "_xor",
        _ => return None,
    })
}

impl Code<'_, '_, '_> {
    pub(super) fn size_type(&self) -> Type {
        Type::of(Kind::Int(self.unit.address_bits.bits()))
    }

    pub(super) fn allocate(&mut self, pointer: Type, align: Option<u32>) -> Outcome<Val> {
        let (ty, one) = (self.unit.types.pointee(pointer)?, self.number(1, WORD));
        Ok(self.op(
            pointer,
            format_args!(
                "llvm.alloca {one} x {ty} {} : (i32) -> {pointer}",
                aligned(align)
            ),
        ))
    }

    pub(super) fn store(
        &mut self,
        address: Val,
        value: Val,
        volatile: &str,
        attributes: &str,
    ) -> Val {
        self.op(
            VOID,
            format_args!(
                "llvm.store {volatile} {value}, {address} {attributes} : {}, {}",
                value.ty, address.ty
            ),
        )
    }

    pub(super) fn memory(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        Ok(Some(match it.op {
            Op::Variable => {
                let place = self.allocate(ty, self.unit.alignment(it.id))?;
                if let Some(&initial) = it.args.get(1) {
                    let initial = self.value(initial)?;
                    self.store(place, initial, "", "");
                }
                place
            }
            Op::Load => {
                let (address, (volatile, align)) = (self.operand(it, 0)?, access(it.args_from(1)));
                self.op(
                    ty,
                    format_args!(
                        "llvm.load {volatile} {address} {} : {} -> {ty}",
                        aligned(align),
                        address.ty
                    ),
                )
            }
            Op::Store => {
                let (address, value) = (self.operand(it, 0)?, self.operand(it, 1)?);
                let (volatile, align) = access(it.args_from(2));
                self.store(address, value, volatile, &aligned(align))
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy(it)?,
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(it, false, ty)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(it, true, ty)?,
            Op::GenericCastToPtrExplicit => {
                let row = NARROWING_FUNCTIONS
                    .iter()
                    .find(|row| Some(row.1) == ty.space());
                let pointer = self.operand(it, 0)?;
                self.call_symbol(
                    row.ok_or("its result is in no named address space")?.0,
                    &[pointer],
                    ty,
                )
            }
            Op::Bitcast
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::PtrCastToCrossWorkgroupALTERA
            | Op::CrossWorkgroupCastToPtrALTERA => {
                let input = self.operand(it, 0)?;
                self.reinterpret(input, ty)
            }
            Op::PtrDiff => {
                let (lhs, rhs) = (self.operand(it, 0)?, self.operand(it, 1)?);
                let (size, _) = self
                    .unit
                    .types
                    .size_and_align(self.unit.types.pointee(lhs.ty)?);
                let [lhs, rhs] =
                    [lhs, rhs].map(|pointer| self.cast("ptrtoint", pointer, self.size_type()));
                let (bytes, size) = (self.binary("sub", lhs, rhs), self.number(size, lhs.ty));
                let count = self.binary("sdiv", bytes, size);
                self.resize(count, ty, false)
            }
            _ => return self.atomic(it, ty),
        }))
    }

    fn reinterpret(&mut self, input: Val, ty: Type) -> Val {
        let number = |ty: Type| if ty.lanes == 1 { ty } else { self.size_type() };
        match (input.ty.space(), ty.space()) {
            (Some(_), Some(_)) => self.cast("addrspacecast", input, ty),
            (Some(_), None) => {
                let address = self.cast("ptrtoint", input, number(ty));
                self.cast("bitcast", address, ty)
            }
            (None, Some(_)) => {
                let address = self.cast("bitcast", input, number(input.ty));
                self.cast("inttoptr", address, ty)
            }
            (None, None) => self.cast("bitcast", input, ty),
        }
    }

    fn copy(&mut self, it: &Instruction) -> Outcome<Val> {
        let (to, from) = (self.operand(it, 0)?, self.operand(it, 1)?);
        let (size, operands) = match it.op {
            Op::CopyMemorySized => (self.operand(it, 2)?, it.args_from(3)),
            _ => {
                let (size, _) = self
                    .unit
                    .types
                    .size_and_align(self.unit.types.pointee(to.ty)?);
                (self.number(size, self.size_type()), it.args_from(2))
            }
        };
        // A second mask, if there is one, is the source's.
        let (volatile, first) = access(operands);
        let rest = operands
            .get(1 + usize::from(first.is_some())..)
            .unwrap_or_default();
        let second = if rest.is_empty() {
            first
        } else {
            access(rest).1
        };
        let aligns = list(
            [first, second].map(|align| format!("{{llvm.align = {} : i64}}", align.unwrap_or(1))),
        );
        let attributes = format!(
            "arg_attrs = [{aligns}, {{}}], isVolatile = {}",
            !volatile.is_empty()
        );
        let args = [to, from, size];
        Ok(self.op(
            VOID,
            format_args!(
                "\"llvm.intr.memcpy\"({}) {{{attributes}}} : ({}) -> ()",
                list(args),
                types_of(&args)
            ),
        ))
    }

    /// With `steps`, the first index counts whole objects.
    fn chain(&mut self, it: &Instruction, steps: bool, ty: Type) -> Outcome<Val> {
        let (base, types) = (self.operand(it, 0)?, &self.unit.types);
        let whole = types.pointee(base.ty)?;
        let (mut indices, mut operands) = (vec![], vec![base]);
        indices.extend((!steps).then(|| "0".to_owned()));
        let mut outer = whole;
        for &id in it.args_from(1) {
            let number = self.unit.number_of(id);
            let is_field = !indices.is_empty() && types.is_struct(outer);
            if !indices.is_empty() {
                outer = types.member(outer, number.unwrap_or(0))?;
            }
            indices.push(match is_field {
                true => number
                    .ok_or("the index of a field is not a constant")?
                    .to_string(),
                false => operands.push_mut(self.value(id)?).to_string(),
            });
        }
        let whole = if whole == VOID {
            Type::of(Kind::Int(8))
        } else {
            whole
        };
        Ok(self.op(
            ty,
            format_args!(
                "llvm.getelementptr {base}[{}] : ({}) -> {ty}, {whole}",
                list(indices),
                types_of(&operands)
            ),
        ))
    }

    /// Semantics that are not constant get the strongest order.
    fn ordering(&self, semantics: Id) -> &'static str {
        let orders = MemorySemantics::ACQUIRE
            | MemorySemantics::RELEASE
            | MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        match self.unit.number_of(semantics) {
            Some(bits) if bits as u32 & orders.bits() == 0 => "monotonic",
            _ => "seq_cst",
        }
    }

    fn atomic(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        let ordering = it
            .args
            .get(2)
            .map_or("", |&semantics| self.ordering(semantics));
        if let Some(name) = update_name(it.op) {
            let value = match it.op {
                Op::AtomicFlagClear => self.number(0, WORD),
                Op::AtomicFlagTestAndSet => self.number(1, WORD),
                Op::AtomicIIncrement | Op::AtomicIDecrement => self.number(1, ty),
                _ => self.operand(it, 3)?,
            };
            let address = self.operand(it, 0)?;
            let old = self.op(
                value.ty,
                format_args!(
                    "llvm.atomicrmw {name} {address}, {value} {ordering} : {}, {}",
                    address.ty, value.ty
                ),
            );
            return Ok(Some(if it.op == Op::AtomicFlagTestAndSet {
                self.compare_with("ne", old, 0)
            } else {
                old
            }));
        }
        Ok(Some(match it.op {
            Op::AtomicLoad => {
                let (address, align) = (self.operand(it, 0)?, aligned(Some(ty.bits() / 8)));
                self.op(
                    ty,
                    format_args!(
                        "llvm.load {address} atomic {ordering} {align} : {} -> {ty}",
                        address.ty
                    ),
                )
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let (address, new, expected) = (
                    self.operand(it, 0)?,
                    self.operand(it, 4)?,
                    self.operand(it, 5)?,
                );
                let pair = self.op(
                    ty,
                    format_args!(
                        "llvm.cmpxchg {address}, {expected}, {new} {ordering} monotonic : {}, {ty}",
                        address.ty
                    ),
                );
                self.op(
                    ty,
                    format_args!("llvm.extractvalue {pair}[0] : !llvm.struct<({ty}, i1)>"),
                )
            }
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
                let name = match it.op {
                    Op::AtomicFAddEXT => "atomic_fetch_add",
                    Op::AtomicFMinEXT => "atomic_fetch_min",
                    _ => "atomic_fetch_max",
                };
                let (address, value) = (self.operand(it, 0)?, self.operand(it, 3)?);
                let number = ty.in_c(false).ok_or("its result is no number")?;
                let params = [
                    number.pointer_in(address.ty.space().unwrap_or(AddressSpace::Global)),
                    number,
                ];
                self.call_with(name, &params, &[address, value], ty)
            }
            _ => return Ok(None),
        }))
    }
}
