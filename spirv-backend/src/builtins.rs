//! Calls to OpenCL C's built-in functions, as the instructions that the table gives for them.

use kiln_dialects::builtin::{Base, Builtin, CType, Overload, SpirvForm};
use rspirv::spirv::{BuiltIn, Capability, Decoration, MemorySemantics, Op, Scope};
use smallvec::SmallVec;

use crate::Outcome;
use crate::binary::{Code, Id, MemoryOperands, Shape, Ty, Val, Writer};
use crate::types::handle_shape;

/// An argument, with its value if it is a constant integer.
#[derive(Clone, Copy)]
pub struct Argument {
    pub val: Val,
    pub known: Option<u64>,
}

/// The SPIR-V type for a C type, or for what it points to.
pub fn c_type(writer: &mut Writer, ty: CType) -> Ty {
    let base = ty.base.canonical(writer.address_bits);
    let element = writer.ty(match (base, base.bits()) {
        (Base::Void, _) => Shape::Void,
        _ if let Some(handle) = handle_shape(base) => handle,
        (_, Some(bits)) if base.is_float() => Shape::Float(bits),
        (_, bits) => Shape::Int(bits.unwrap_or(8)),
    });
    writer.vector_type(element, ty.lanes.into())
}

fn opcode(number: u32) -> Op {
    Op::from_u32(number).expect("the table of built-ins holds SPIR-V's opcodes")
}

impl Code<'_> {
    /// `None` if the function returns nothing.
    pub fn call_builtin(&mut self, overload: &Overload, args: &[Argument]) -> Outcome<Option<Val>> {
        let vals = self.builtin_operands(overload, args)?;
        let mut ids: SmallVec<[Id; 6]> = vals.iter().map(|val| val.id).collect();
        let ty = c_type(self.writer, overload.result);
        let result = match overload.spirv_form() {
            SpirvForm::Extended { number, literal } => {
                ids.extend(literal);
                self.extended(number, ty, &ids)
            }
            SpirvForm::Core(number) => match opcode(number) {
                op @ (Op::ControlBarrier | Op::MemoryBarrier) => {
                    self.barrier(op, Scope::Workgroup, args[0]);
                    return Ok(None);
                }
                Op::GroupWaitEvents => {
                    self.wait_for_events(vals[0], vals[1]);
                    return Ok(None);
                }
                Op::GroupAsyncCopy => self.async_copy(ty, ids),
                Op::CopyObject => vals[0],
                op if overload.params[0].pointer.is_some() => {
                    self.atomic(op, vals[0], &vals[1..], MemorySemantics::RELAXED)?
                }
                op => self.value(op, ty, &ids),
            },
            SpirvForm::SubGroup { opcode: number, .. } if opcode(number) == Op::ControlBarrier => {
                self.writer.require(Capability::Groups);
                self.barrier(Op::ControlBarrier, Scope::Subgroup, args[0]);
                return Ok(None);
            }
            SpirvForm::SubGroup {
                opcode: number,
                extent,
            } => self.on_sub_group(opcode(number), extent, &vals, ty),
            SpirvForm::Image(number) => match opcode(number) {
                Op::ConstantSampler => self.sampler(args[0].known)?,
                op => return Ok(self.on_image(op, overload, &vals, ty)),
            },
            SpirvForm::Relation(number) => {
                let mask_type = self.writer.mask_type(ty);
                let mask = self.value(opcode(number), mask_type, &ids);
                self.extend_mask(mask, ty, overload.result.lanes > 1)
            }
            SpirvForm::SignBits(number) => {
                let mut negative = self.compare_with(Op::SLessThan, vals[0], 0);
                if overload.gentype.lanes > 1 {
                    let bool = self.writer.ty(Shape::Bool);
                    negative = self.value(opcode(number), bool, &[negative.id]);
                }
                self.extend_mask(negative, ty, false)
            }
            SpirvForm::Conversion {
                opcode: number,
                saturate,
                rounding,
            } => {
                if saturate && overload.gentype.base.is_float() {
                    ids[0] = self.zero_for_nan(vals[0]).id;
                }
                let result = self.value(opcode(number), ty, &ids);
                if saturate {
                    self.writer
                        .decorate(result.id, Decoration::SaturatedConversion, &[]);
                }
                if let Some(mode) = rounding {
                    self.writer
                        .decorate(result.id, Decoration::FPRoundingMode, &[mode as u32]);
                }
                result
            }
            SpirvForm::Variable(number) => {
                let built_in = BuiltIn::from_u32(number)
                    .expect("the table of built-ins holds SPIR-V's variables");
                if overload.builtin().name().contains("sub_group") {
                    self.writer.require(Capability::Groups);
                }
                match args.first() {
                    Some(&dimension) => self.work_item(overload.builtin(), built_in, dimension),
                    None => self.read_input(built_in, ty),
                }
            }
        };
        Ok((overload.result.base != Base::Void).then_some(result))
    }

    /// The arguments with the parameters' types: pointers are cast, and scalars are splat.
    fn builtin_operands(
        &mut self,
        overload: &Overload,
        args: &[Argument],
    ) -> Outcome<SmallVec<[Val; 5]>> {
        let mismatch = || format!("a call to `{overload}` with other types");
        if args.len() != overload.params.len() {
            return Err(mismatch());
        }
        let operand = |(arg, &param): (&Argument, &CType)| {
            let ty = c_type(self.writer, param);
            let is_pointer = self.writer.as_pointer(arg.val.ty).is_some();
            match param.pointer {
                Some(_) if is_pointer => Ok(self.point_to(arg.val, ty)),
                None if [ty, self.writer.element(ty)].contains(&arg.val.ty) => {
                    Ok(self.splat(arg.val, param.lanes.into()))
                }
                _ => Err(mismatch()),
            }
        };
        args.iter().zip(&overload.params).map(operand).collect()
    }

    /// A saturating conversion gives zero for NaN, but some of Intel's do not.
    fn zero_for_nan(&mut self, value: Val) -> Val {
        let is_number = self.compare(Op::FOrdEqual, value, value);
        let zero = self.writer.zero(value.ty);
        self.select(is_number, value, zero)
    }

    fn read_input(&mut self, built_in: BuiltIn, ty: Ty) -> Val {
        let variable = self.writer.input(built_in, ty);
        self.interface.push(variable);
        let access = MemoryOperands {
            align: self.writer.align_of(ty),
            is_volatile: false,
        };
        self.load(ty, variable, access)
    }

    /// Past the third dimension, sizes are one and ids are zero.
    fn work_item(&mut self, query: Builtin, built_in: BuiltIn, dimension: Argument) -> Val {
        use Builtin::{GetGlobalId, GetGlobalOffset, GetGroupId, GetLocalId};
        let beyond = u64::from(!matches!(
            query,
            GetGlobalId | GetLocalId | GetGroupId | GetGlobalOffset
        ));
        if dimension.known.is_some_and(|known| known >= 3) {
            return self.writer.size(beyond);
        }
        let ty = self.writer.size_type();
        let vector_type = self.writer.vector_type(ty, 3);
        let all = self.read_input(built_in, vector_type);
        let lane = |code: &mut Self, at| code.value(Op::CompositeExtract, ty, &[all.id, at]);
        if let Some(known) = dimension.known {
            return lane(self, known as u32);
        }
        let beyond = self.writer.size(beyond);
        (0..3).fold(beyond, |otherwise, at| {
            let is_asked = self.compare_with(Op::IEqual, dimension.val, at.into());
            let answer = lane(self, at);
            self.select(is_asked, answer, otherwise)
        })
    }

    /// OpenCL 1.2 allows barriers and fences only one scope, and only the strongest order.
    fn barrier(&mut self, op: Op, scope: Scope, flags: Argument) {
        const FENCES: [(u64, MemorySemantics); 3] = [
            (1, MemorySemantics::WORKGROUP_MEMORY),
            (2, MemorySemantics::CROSS_WORKGROUP_MEMORY),
            (4, MemorySemantics::IMAGE_MEMORY),
        ];
        // Flags that are not known get the fences that every device has.
        let flags = flags.known.unwrap_or(FENCES[0].0 | FENCES[1].0);
        let semantics = FENCES
            .iter()
            .filter(|(flag, _)| flags & flag != 0)
            .fold(MemorySemantics::SEQUENTIALLY_CONSISTENT, |all, fence| {
                all | fence.1
            });
        let group = self.writer.word(scope as u32);
        let semantics = self.writer.word(semantics.bits());
        match op {
            Op::ControlBarrier => self.effect(op, &[group, group, semantics]),
            _ => self.effect(op, &[group, semantics]),
        }
    }

    fn async_copy(&mut self, event_type: Ty, mut operands: SmallVec<[Id; 6]>) -> Val {
        const STRIDE: usize = 3;
        if operands.len() == STRIDE + 1 {
            operands.insert(STRIDE, self.writer.size(1).id);
        }
        operands.insert(0, self.writer.word(Scope::Workgroup as u32));
        self.value(Op::GroupAsyncCopy, event_type, &operands)
    }

    fn wait_for_events(&mut self, count: Val, events: Val) {
        let group = self.writer.word(Scope::Workgroup as u32);
        self.effect(Op::GroupWaitEvents, &[group, count.id, events.id]);
    }
}
