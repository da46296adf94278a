//! A function's type, and the decorations of its parameters.

use kiln_dialects::llvm::ParamAttrs;
use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op};

use crate::binary::{Id, Shape, Ty, Val, Writer};

/// What a call needs to know of a function.
pub struct Callee {
    pub id: Id,
    pub result: Ty,
    pub params: Vec<Param>,
}

pub struct Param {
    pub ty: Ty,
    pub attrs: ParamAttrs,
    pub name: Option<String>,
}

impl Callee {
    /// Starts a new function of this type, and gives its id and its parameters.
    pub fn write_header(&self, writer: &mut Writer, control: FunctionControl) -> (Id, Vec<Val>) {
        let params = self.params.iter().map(|param| param.ty);
        let ty = writer.ty(Shape::Function(
            [self.result].into_iter().chain(params).collect(),
        ));
        let (result, ty) = (writer.value_type_id(self.result), writer.type_id(ty));
        let id = writer.new_id();
        writer
            .functions
            .push(Op::Function, &[&[result, id, control.bits(), ty]]);
        (
            id,
            self.params
                .iter()
                .map(|param| param.write(writer))
                .collect(),
        )
    }
}

impl Param {
    fn write(&self, writer: &mut Writer) -> Val {
        use FunctionParameterAttribute::*;
        let (type_id, param) = (writer.value_type_id(self.ty), writer.new_val(self.ty));
        writer
            .functions
            .push(Op::FunctionParameter, &[&[type_id, param.id]]);
        let attrs = self.attrs;
        for (applies, attribute) in [
            (attrs.zeroext, Zext),
            (attrs.signext, Sext),
            (attrs.byval.is_some(), ByVal),
            (attrs.noalias, NoAlias),
            (attrs.nocapture, NoCapture),
            (attrs.readonly, NoWrite),
        ] {
            if applies {
                writer.decorate(param.id, Decoration::FuncParamAttr, &[attribute as u32]);
            }
        }
        if let (Some(align), Some(_)) = (attrs.align, writer.as_pointer(self.ty)) {
            writer.align(param, align);
        }
        if let Some(name) = &self.name {
            writer.name(param.id, name);
        }
        param
    }
}
