//! Starts a function: its header, and its parameters.

use kiln_abi::signature::KernelArg;
use kiln_dialects::builtin::pointee;
use kiln_dialects::llvm::{Instruction, KERNEL_ARG_INFO, ParamAttrs};
use kiln_ir::{Module, Value};
use rspirv::spirv::FunctionControl;

use super::Function;
use crate::Outcome;
use crate::binary::{MemoryOperands, Shape, Ty, Val};
use crate::builtins::c_type;
use crate::callee::{Callee, Param};

/// Whether anything but a read can come of `pointer`.
fn may_be_written(module: &Module, pointer: Value) -> bool {
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        for found in module.uses(pointer) {
            match (Instruction::of(module, found.op), found.index) {
                (Instruction::Load(_), _) | (Instruction::Memcpy(_), 1) => {}
                (Instruction::GetElementPtr(gep), 0) => pending.push(gep.result(module)),
                _ => return true,
            }
        }
    }
    false
}

impl Function<'_, '_> {
    /// Writes all that comes before the first block.
    pub(super) fn open(&mut self) -> Outcome<Callee> {
        let (module, func) = (self.module, self.func);
        if func.is_variadic(module) {
            return Err(format!("`{}`, which is variadic", func.name(module)));
        }
        let values = func
            .entry_block(module)
            .map_or(&[][..], |entry| module.args(entry));
        let args = func
            .signature(module)
            .map_or(Vec::new(), |signature| signature.args);
        let mut callee = Callee {
            id: 0,
            result: self.return_type()?,
            params: (values.iter().enumerate())
                .map(|(at, &value)| self.param(at, value, args.get(at)))
                .collect::<Outcome<_>>()?,
        };
        let mut control = FunctionControl::NONE;
        control.set(FunctionControl::DONT_INLINE, func.no_inline(module));
        control.set(FunctionControl::INLINE, func.always_inline(module));
        let (id, params) = callee.write_header(self.code.writer, control);
        callee.id = id;
        for ((&value, mut val), param) in values.iter().zip(params).zip(&callee.params) {
            if func.is_kernel(module)
                && param.attrs.byval.is_some()
                && may_be_written(module, value)
            {
                val = self.private_copy(val, param.attrs.align);
            }
            self.vals.insert(value, val);
        }
        if !func.is_kernel(module) {
            self.code.writer.name(id, func.name(module));
        }
        Ok(callee)
    }

    /// pocl lets all work-items of a group share a struct that is passed by value.
    fn private_copy(&mut self, original: Val, align: Option<u64>) -> Val {
        let writer = &mut *self.code.writer;
        let Some((_, ty)) = writer
            .as_pointer(original.ty)
            .filter(|&(_, ty)| writer.size_of(ty) > 0)
        else {
            return original;
        };
        let (size, align) = (
            writer.size(writer.size_of(ty)),
            align.unwrap_or(writer.align_of(ty)),
        );
        let copy = self.code.variable(ty, align);
        let is_volatile = false;
        self.code
            .copy(copy, original, size, MemoryOperands { align, is_volatile });
        copy
    }

    pub(super) fn return_type(&mut self) -> Outcome<Ty> {
        let result = self.func.result_type(self.module);
        if result.is_some() && self.func.is_kernel(self.module) {
            return Err("a kernel that returns a value".into());
        }
        self.convert(result.unwrap_or(kiln_ir::Type::VOID))
    }

    fn param(&mut self, index: usize, value: Value, arg: Option<&KernelArg>) -> Outcome<Param> {
        let module = self.module;
        let attrs = ParamAttrs::of(module, self.func.0, index);
        let pointee = match (
            attrs.byval,
            arg.and_then(|arg| pointee(&arg.base_type_name)),
        ) {
            (Some(ty), _) => Some(self.by_value(ty)?),
            (None, Some(ty)) => Some(c_type(self.code.writer, ty)),
            (None, None) => self.pointee_wanted(value),
        };
        let keeps_names = module.attr(module.root(), KERNEL_ARG_INFO).is_some();
        Ok(Param {
            ty: self.type_with_pointee(value, pointee)?,
            attrs,
            name: arg.filter(|_| keeps_names).map(|arg| arg.name.clone()),
        })
    }

    /// Drivers expect what is passed by value to be a struct.
    fn by_value(&mut self, ty: kiln_ir::Type) -> Outcome<Ty> {
        let ty = self.stored(ty)?;
        Ok(match self.code.writer.shape(ty) {
            Shape::Struct { .. } => ty,
            _ => self.code.writer.ty(Shape::Struct {
                fields: vec![ty],
                packed: false,
            }),
        })
    }
}
