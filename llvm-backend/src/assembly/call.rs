//! Calls, and the ops that are calls of intrinsics in LLVM. An intrinsic is named without its
//! types and never declared: LLVM's parser does both from the call.

use kiln_dialects::llvm::{Call, ParamAttrs};
use kiln_ir::{Op, Type};

use super::body::Body;
use super::spelling::{call_conv, commas, global_name, when};

impl Body<'_, '_> {
    pub fn call(&self, call: Call) -> String {
        let m = self.writer.m;
        format!(
            "call{} {}{} {} {}({}){}",
            self.flags(call.0),
            call_conv(call.cconv(m)),
            self.writer.param_attrs(ParamAttrs::of_result(m, call.0)),
            self.ty(call.var_callee_type(m).unwrap_or(self.result_type(call.0))),
            global_name(m.str(call.callee(m))),
            commas(self.arguments(call.0)),
            when(call.convergent(m), " convergent"),
        )
    }

    pub fn intrinsic(&self, name: &str, op: Op, arguments: Vec<String>) -> String {
        format!(
            "call{}{} {} {}({})",
            self.flags(op),
            self.writer
                .param_attrs(ParamAttrs::of_result(self.writer.m, op)),
            self.ty(self.result_type(op)),
            global_name(name),
            commas(arguments),
        )
    }

    pub fn masked_read(&self, name: &str, op: Op, alignment: u32) -> String {
        let mut arguments = self.arguments_with_alignment(op, alignment);
        arguments.resize_with(3, || format!("{} poison", self.ty(self.result_type(op))));
        self.intrinsic(name, op, arguments)
    }

    pub fn masked_write(&self, name: &str, op: Op, alignment: u32) -> String {
        self.intrinsic(name, op, self.arguments_with_alignment(op, alignment))
    }

    /// `llvm.memcpy` or `llvm.memset`.
    pub fn bytes(&self, name: &str, op: Op, volatile: bool) -> String {
        let mut arguments = self.arguments(op);
        arguments.push(format!("i1 {volatile}"));
        self.intrinsic(name, op, arguments)
    }

    pub fn arguments(&self, op: Op) -> Vec<String> {
        self.arguments_with(op, |index| ParamAttrs::of(self.writer.m, op, index))
    }

    /// The address is the first operand of a read, and the second of a write.
    fn arguments_with_alignment(&self, op: Op, alignment: u32) -> Vec<String> {
        let address = usize::from(self.result_type(op) == Type::VOID);
        self.arguments_with(op, |index| ParamAttrs {
            align: (index == address).then_some(alignment.into()),
            ..ParamAttrs::default()
        })
    }

    fn arguments_with(&self, op: Op, attrs: impl Fn(usize) -> ParamAttrs) -> Vec<String> {
        let operands = self.writer.m.operands(op).iter().enumerate();
        operands
            .map(|(index, &value)| {
                format!(
                    "{}{} {}",
                    self.type_of(value),
                    self.writer.param_attrs(attrs(index)),
                    self.value(value)
                )
            })
            .collect()
    }

    fn result_type(&self, op: Op) -> Type {
        let m = self.writer.m;
        m.results(op)
            .first()
            .map_or(Type::VOID, |&result| m.ty(result))
    }
}
