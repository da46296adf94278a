//! Evaluates the block that gives a variable its first value.

use std::collections::BTreeMap;

use kiln_dialects::llvm::{CastKind, GetElementPtr, Instruction};
use kiln_ir::{Attr, Block, Module, Op, Value};
use rspirv::spirv::Op as Opcode;
use rustc_hash::FxHashMap;

use super::constants::{Constant, array, attr_constant, structure};
use crate::binary::{Id, Shape, Ty, Val, Writer};
use crate::program::Program;
use crate::{Located, Outcome};

/// Zeros cost nothing, but each member of an array that is partly set must be written out.
const MAX_SPELLED_OUT: u64 = 1 << 24;

/// A value of an initializer, before any of it is written.
#[derive(Clone, Default)]
pub enum Contents {
    /// Also stands for poison.
    #[default]
    Zero,
    Attr(Attr),
    /// A pointer to bytes, or an integer made from one.
    Address(Val),
    /// The members of an array or struct that are not zero.
    Members(BTreeMap<u64, Contents>),
}

impl Contents {
    fn member_mut(&mut self, module: &Module, index: u64) -> &mut Contents {
        if let Contents::Members(members) = self {
            return members.entry(index).or_default();
        }
        let bytes = match *self {
            Contents::Attr(attr) => module.attr_bytes(attr).unwrap_or_default(),
            _ => &[],
        };
        let byte = |&byte: &u8| Contents::Attr(Attr::int(byte.into(), kiln_ir::Type::I8));
        *self = Contents::Members((0..).zip(bytes.iter().map(byte)).collect());
        self.member_mut(module, index)
    }

    pub fn write(&self, writer: &mut Writer, module: &Module, ty: Ty) -> Outcome<Constant> {
        let members = match *self {
            Contents::Zero => return Ok(Constant::plain(writer.zero(ty))),
            Contents::Attr(attr) => {
                return Ok(Constant::plain(attr_constant(writer, module, attr, ty)));
            }
            Contents::Address(val) => {
                return Ok(Constant {
                    val,
                    has_address: true,
                });
            }
            Contents::Members(ref members) => members,
        };
        let (count, packed) = match *writer.shape(ty) {
            Shape::Struct { ref fields, packed } => (fields.len() as u64, Some(packed)),
            Shape::Array(_, len) if len <= MAX_SPELLED_OUT => (len, None),
            _ => {
                return Err(format!(
                    "an initializer of more than {MAX_SPELLED_OUT} members"
                ));
            }
        };
        let member = |index| {
            let contents = members.get(&index).unwrap_or(&Contents::Zero);
            let ty = writer
                .member(ty, index)
                .expect("the index is below the count");
            kiln_ir::with_stack(|| contents.write(writer, module, ty))
        };
        let members = (0..count).map(member).collect::<Outcome<Vec<_>>>()?;
        Ok(match packed {
            Some(packed) => structure(writer, &members, packed),
            None => array(writer, &members),
        })
    }
}

/// What the initializer `block` returns.
pub fn evaluate(writer: &mut Writer, program: &mut Program, block: Block) -> Located<Contents> {
    let module = program.module;
    let mut evaluator = Evaluator {
        writer,
        program,
        module,
        values: FxHashMap::default(),
    };
    let mut last = Contents::Zero;
    for op in module.ops(block) {
        let contents = evaluator
            .evaluate(op)
            .map_err(|what| (module.span(op), what))?;
        match module.results(op) {
            &[result] => drop(evaluator.values.insert(result, contents)),
            _ => last = contents,
        }
    }
    Ok(last)
}

/// Runs the ops of an initializer.
struct Evaluator<'a, 'm> {
    writer: &'a mut Writer,
    program: &'a mut Program<'m>,
    module: &'m Module,
    values: FxHashMap<Value, Contents>,
}

impl Evaluator<'_, '_> {
    /// Moves the contents out where it can, or a chain of insertions would take quadratic time.
    fn take(&mut self, value: Value) -> Contents {
        let contents = self.values.entry(value).or_default();
        if self.module.has_one_use(value) {
            std::mem::take(contents)
        } else {
            contents.clone()
        }
    }

    fn scalar(&mut self, value: Value) -> Outcome<Val> {
        let ty = self
            .program
            .types
            .convert(self.writer, self.module.ty(value))?;
        Ok(self.take(value).write(self.writer, self.module, ty)?.val)
    }

    fn evaluate(&mut self, op: Op) -> Outcome<Contents> {
        let module = self.module;
        let refusal = || format!("`{}` in an initializer", module.def(op).name);
        let (opcode, operands) = match Instruction::of(module, op) {
            Instruction::Zero(_) | Instruction::Undef(_) | Instruction::Poison(_) => {
                return Ok(Contents::Zero);
            }
            Instruction::Constant(constant) => return Ok(Contents::Attr(constant.value(module))),
            Instruction::Return(_) => {
                let value = module.operands(op).first();
                return value.map(|&value| self.take(value)).ok_or_else(refusal);
            }
            Instruction::InsertValue(insert) => {
                let mut whole = self.take(insert.container(module));
                let path = insert.position(module).iter();
                let part = path.fold(&mut whole, |part, &at| part.member_mut(module, at as u64));
                *part = self.take(insert.value(module));
                return Ok(whole);
            }
            Instruction::AddressOf(address) => {
                let variable = self.program.address_of(address.global_name(module))?;
                (Opcode::Bitcast, vec![variable.id])
            }
            Instruction::GetElementPtr(gep) => (Opcode::PtrAccessChain, self.access_chain(gep)?),
            Instruction::Cast(cast) => {
                let opcode = match cast.kind {
                    CastKind::PtrToInt => Opcode::ConvertPtrToU,
                    CastKind::IntToPtr => Opcode::ConvertUToPtr,
                    _ => return Err(refusal()),
                };
                (opcode, vec![self.scalar(cast.input(module))?.id])
            }
            _ => return Err(refusal()),
        };
        let ty = self
            .program
            .types
            .stored(self.writer, module.ty(module.result(op)))?;
        Ok(Contents::Address(self.compute(opcode, ty, &operands)))
    }

    fn compute(&mut self, opcode: Opcode, ty: Ty, operands: &[Id]) -> Val {
        let operands = [&[opcode as u32], operands].concat();
        self.writer.constant(Opcode::SpecConstantOp, ty, &operands)
    }

    /// Steps over arrays of one byte, because rspirv reads back only a chain with one last index.
    fn access_chain(&mut self, gep: GetElementPtr) -> Outcome<Vec<Id>> {
        let (base, offset) = (self.scalar(gep.base(self.module))?, self.byte_offset(gep)?);
        let (class, byte) = self.writer.as_pointer(base.ty).ok_or("this address")?;
        let array = self.writer.ty(Shape::Array(byte, 1));
        let ty = self.writer.pointer_type(class, array);
        let base = self.compute(Opcode::Bitcast, ty, &[base.id]);
        Ok(vec![
            base.id,
            self.writer.size(offset).id,
            self.writer.size(0).id,
        ])
    }

    fn byte_offset(&mut self, gep: GetElementPtr) -> Outcome<u64> {
        let element = self
            .program
            .types
            .stored(self.writer, gep.elem_type(self.module))?;
        let (mut ty, mut offset) = (self.writer.ty(Shape::Array(element, 1)), 0u64);
        for index in gep.indices(self.module) {
            let index = index.constant(self.module);
            let index = index.ok_or("a computed index in an initializer")? as u64;
            offset = offset.wrapping_add(self.writer.offset_of(ty, index));
            ty = self
                .writer
                .member(ty, index)
                .ok_or("an index into an empty array")?;
        }
        Ok(offset)
    }
}
