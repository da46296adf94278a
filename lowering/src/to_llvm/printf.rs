//! `printf`: a variadic call for SPIR, and for the host a call of the runtime with an array.

use kiln_abi::host::PRINTF_SYMBOL;
use kiln_dialects::builtin::Builtin;
use kiln_dialects::llvm::widened_lanes;
use kiln_dialects::llvm::{self, Build, NoWrap};
use kiln_ir::{Type, Value};

use super::functions::Behaviour;
use super::{Lowered, Lowering};

impl Lowering<'_> {
    pub(super) fn printf(&mut self, args: &[Value]) -> Lowered<Option<Value>> {
        if self.is_host() {
            return self.host_printf(args[0], &args[1..]);
        }
        let callee = match self.externals.get(Builtin::Printf.name()) {
            Some(&callee) => callee,
            None => self.declare_printf(self.b.ty(args[0]))?,
        };
        Ok(self.b.call(callee, args))
    }

    fn declare_printf(&mut self, format: Type) -> Lowered<llvm::Func> {
        let name = Builtin::Printf.name().into();
        let callee = self.declare_external(name, &[format], Some(Type::I32), Behaviour::WRITES)?;
        let variadic = llvm::function_type(&mut self.b, &[format], Some(Type::I32), true);
        callee.set_function_type(&mut self.b, variadic);
        Ok(callee)
    }

    fn host_printf(&mut self, format: Value, args: &[Value]) -> Lowered<Option<Value>> {
        let lanes = widened_lanes(&mut self.b, args);
        let count = self.int(lanes.len() as i64, Type::I64);
        let align = Some(size_of::<u64>() as u64);
        let array = self.in_prologue(|this| {
            llvm::Alloca::build(&mut this.b, count, Type::I64, align, Type::llvm_ptr(0))
        });
        for (lane, at) in lanes.into_iter().zip(0..) {
            let at = self.int(at, Type::I64);
            let slot = self.b.offset(array, at, Type::I64, NoWrap::NONE);
            llvm::Store::build(&mut self.b, lane, slot, align, false);
        }
        self.call_external(
            PRINTF_SYMBOL.into(),
            &[format, array, count],
            Some(Type::I32),
            Behaviour::WRITES,
        )
    }
}
