//! The module's constants and variables, which become ops where they are first used.

use kiln_abi::image::{Addressing, SamplerMode};
use kiln_dialects::builtin::Builtin;
use kiln_ir::{AddressSpace, with_stack};
use rspirv::spirv::{Decoration, Op};

use super::{Code, Val};
use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, Type, WORD};

impl Code<'_, '_, '_> {
    /// A number, given by its bits. A vector has it in every lane.
    pub(super) fn number(&mut self, bits: u64, ty: Type) -> Val {
        let (unused, element) = (64 - ty.bits().max(1), ty.element());
        let text = match ty.kind {
            Kind::Int(1) => (bits & 1 == 1).to_string(),
            Kind::Float(width) => format!(
                "0x{bits:0digits$X} : {element}",
                digits = width as usize / 4
            ),
            _ => format!("{} : {element}", (bits as i64) << unused >> unused),
        };
        let scalar = self.op(
            element,
            format_args!("llvm.mlir.constant({text}) : {element}"),
        );
        self.splat(scalar, ty)
    }

    pub(super) fn zero(&mut self, ty: Type) -> Val {
        self.op(ty, format_args!("llvm.mlir.zero : {ty}"))
    }

    pub(super) fn global(&mut self, id: Id) -> Outcome<Val> {
        let it = *self
            .unit
            .globals
            .get(&id)
            .ok_or_else(|| format!("%{id} is not defined before this"))?;
        let ty = self.unit.types.get(it.ty)?;
        // One that is made of itself then uses a value that nothing defines.
        let undefined = self.fresh(ty);
        self.values.insert(id, undefined);
        let outside = std::mem::take(&mut self.text);
        let value = with_stack(|| self.make_global(it, ty));
        self.prologue += &std::mem::replace(&mut self.text, outside);
        let value = value.map_err(|problem| match problem.starts_with("Op") {
            true => problem,
            false => it.locate(&problem),
        })?;
        self.values.insert(id, value);
        Ok(value)
    }

    fn make_global(&mut self, it: Instruction, ty: Type) -> Outcome<Val> {
        if let Some(bits) = self.unit.number_of(it.id) {
            return Ok(self.number(bits, ty));
        }
        match (it.op, it.args) {
            (Op::ConstantNull | Op::Undef, _) => Ok(self.zero(ty)),
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => self.construct(parts, ty),
            (Op::SpecConstantOp, [opcode, args @ ..]) => {
                let op = Op::from_u32(*opcode).ok_or("its opcode is not known")?;
                self.instruction(&Instruction { op, args, ..it }, ty)
            }
            (Op::ConstantSampler, &[addressing, normalized, linear]) => {
                let mut modes = Addressing::ALL.into_iter();
                let mode = SamplerMode {
                    addressing: modes
                        .find(|&mode| mode as u32 == addressing)
                        .ok_or("its addressing is not known")?,
                    normalized: normalized != 0,
                    linear: linear != 0,
                };
                let flags = self.number(mode.flags().into(), WORD);
                Ok(self.call_symbol(Builtin::SamplerLiteral.name(), &[flags], ty))
            }
            (Op::Variable, _)
                if let Some(&[which]) = self.unit.decoration(it.id, Decoration::BuiltIn) =>
            {
                let pointee = self.unit.types.pointee(ty)?;
                let (value, place) = (self.input(which, pointee)?, self.allocate(ty, None)?);
                self.store(place, value, "", "");
                Ok(place)
            }
            (Op::Variable, _) => {
                let symbol = self.linker.symbol(self.unit, it.id);
                Ok(self.op(ty, format_args!("llvm.mlir.addressof {symbol} : {ty}")))
            }
            _ => Err("this constant is not supported".into()),
        }
    }

    pub(super) fn variable(&mut self, symbol: &str, it: Instruction) -> Outcome<String> {
        let pointer = self.unit.types.get(it.ty)?;
        let (ty, space) = (
            self.unit.types.pointee(pointer)?,
            pointer.space().unwrap_or(AddressSpace::Global),
        );
        let align = self.unit.alignment(it.id).map_or(String::new(), |align| {
            format!(", alignment = {align} : i64")
        });
        let heading = format!(
            "llvm.mlir.global external {symbol}() {{addr_space = {} : i32{align}}} : {ty}",
            space as u32
        );
        let value = match it.args.get(1) {
            Some(&initializer) => self.value(initializer)?,
            None if self.unit.linkage(it.id).is_some_and(|linkage| linkage.1) => {
                return Ok(heading + "\n");
            }
            None => self.zero(ty),
        };
        Ok(format!(
            "{heading} {{\n{}{}llvm.return {value} : {ty}\n}}\n",
            self.prologue, self.text
        ))
    }
}
