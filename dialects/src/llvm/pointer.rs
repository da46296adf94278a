//! Making pointers: stack slots and address arithmetic.

use kiln_ir::def::{DenseI32, EnumAttr, Many, OrDefault};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Builder, Module, Name, Op, OpState, Type, TypeData, Value};

use super::{DIALECT, Integer, Integers, OpIndex, Pointer, Pointers, verify_type};
use crate::checks::{require, verify_align};

kiln_ir::flags_attr! {
    pub struct NoWrap("#llvm.gep_no_wrap_flags<") {
        /// Includes `NUSW`.
        INBOUNDS(3) = "inbounds",
        NUSW(2) = "nusw",
        NUW(4) = "nuw",
    }
}

kiln_ir::ops! {
    /// Room on the stack for `count` values, until the function returns.
    Alloca = "llvm.alloca" {
        operands: { count: Integer },
        attributes: { elem_type: Type, alignment: Option<u64> },
        result: Pointer,
        // So that it may be erased, but neither shared nor hoisted.
        traits: [Reads],
        format: "$count `x` $elem_type attr-dict `:` `(` type($count) `)` `->` type($result)",
        verify: verify_alloca,
    }

    /// The first index steps over values of `elem_type`, and each later one goes into such a value.
    /// If any operand is a vector, so is the result.
    GetElementPtr = "llvm.getelementptr" {
        operands: { base: Pointers, dynamic_indices: Many<Integers> },
        attributes: {
            raw_indices as "rawConstantIndices": DenseI32,
            elem_type: Type,
            no_wrap as "noWrapFlags": OrDefault<NoWrap>,
        },
        result: Pointers,
        traits: [Pure],
        custom: (print_gep, parse_gep),
        verify: verify_gep,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepIndex {
    /// MLIR keeps only 29 bits of one.
    Constant(i32),
    Dynamic(Value),
}

/// Stands among the constant indices for one that is an operand.
const DYNAMIC: i64 = i32::MIN as i64;
pub(super) const CONSTANT_LIMIT: i32 = 1 << 28;

const RAW_INDICES: Name = Name("rawConstantIndices");
const ELEM_TYPE: Name = Name("elem_type");
const NO_WRAP: Name = Name("noWrapFlags");

impl GetElementPtr {
    pub fn with_indices(
        builder: &mut Builder,
        base: Value,
        indices: &[GepIndex],
        elem_type: Type,
        no_wrap: NoWrap,
    ) -> Value {
        let (raw, dynamic) = split_indices(indices);
        let ty = gep_type(builder, base, &dynamic);
        GetElementPtr::build(builder, base, &dynamic, &raw, elem_type, no_wrap, ty)
    }

    pub fn indices(self, module: &Module) -> impl Iterator<Item = GepIndex> {
        let mut dynamic = self.dynamic_indices(module).iter();
        self.raw_indices(module)
            .iter()
            .filter_map(move |&raw| match raw {
                DYNAMIC => dynamic.next().copied().map(GepIndex::Dynamic),
                _ => Some(GepIndex::Constant(raw as i32)),
            })
    }
}

impl GepIndex {
    /// Its value, if that is known.
    pub fn constant(self, module: &Module) -> Option<i64> {
        match self {
            GepIndex::Constant(index) => Some(index.into()),
            GepIndex::Dynamic(value) => module.constant_int(value),
        }
    }

    /// The type of the part of `ty` that this index goes into.
    pub fn step_into(self, module: &Module, ty: Type) -> Option<Type> {
        match (module.type_data(ty), self) {
            (Some(TypeData::Array { element, .. }), _) => Some(*element),
            (Some(TypeData::Struct { fields, .. }), GepIndex::Constant(field)) => {
                fields.get(field as usize).copied()
            }
            _ => ty.is_vector().then(|| ty.element()),
        }
    }
}

fn split_indices(indices: &[GepIndex]) -> (Vec<i64>, Vec<Value>) {
    let mut dynamic = Vec::new();
    let raw = indices.iter().map(|&index| match index {
        GepIndex::Constant(index) => index.into(),
        GepIndex::Dynamic(value) => {
            dynamic.push(value);
            DYNAMIC
        }
    });
    (raw.collect(), dynamic)
}

fn gep_type(m: &Module, base: Value, indices: &[Value]) -> Type {
    let vector = indices
        .iter()
        .map(|&index| m.ty(index))
        .find(|ty| ty.is_vector());
    vector.map_or(m.ty(base), |vector| vector.with_element(m.ty(base)))
}

/// `inbounds|nuw %0[%1, 2] : (!llvm.ptr, i64) -> !llvm.ptr, f32`
fn print_gep(p: &mut Printer, op: Op) {
    let (m, gep) = (p.module, GetElementPtr(op));
    let (mut left, mut separator) = (gep.no_wrap(m).number(), " ");
    for &(keyword, bits) in NoWrap::DEF.cases {
        if bits != 0 && left & bits == bits {
            p.display(format_args!("{separator}{keyword}"));
            (left, separator) = (left & !bits, "|");
        }
    }
    p.write(" ");
    p.value(gep.base(m));
    p.write("[");
    p.list(gep.indices(m), |p, index| match index {
        GepIndex::Constant(index) => p.display(index),
        GepIndex::Dynamic(value) => p.value(value),
    });
    p.write("]");
    p.attr_dict(op, &[RAW_INDICES, ELEM_TYPE, NO_WRAP], false);
    p.write(" : ");
    p.signature_of(op);
    p.write(", ");
    p.ty(gep.elem_type(m));
}

fn parse_gep(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    let mut flags = 0;
    while let Some(case) = NoWrap::DEF.cases.iter().find(|case| p.eat(case.0)) {
        flags |= case.1;
        p.eat("|");
    }
    if flags != 0 {
        state
            .attrs
            .push((NO_WRAP, NoWrap::from_number(flags).to_attr()));
    }
    state.operands.push(p.operand()?);
    let indices = p.delimited("[", "]", |p| {
        if p.at("%") {
            p.operand().map(GepIndex::Dynamic)
        } else {
            p.integer().map(GepIndex::Constant)
        }
    })?;
    let (raw, dynamic) = split_indices(&indices);
    state.operands.extend(dynamic);
    state.attrs.push((
        RAW_INDICES,
        p.module.intern_attr(AttrData::DenseArray(Type::I32, raw)),
    ));
    p.attr_dict(state, false)?;
    p.expect(":")?;
    state.result_types = p.signature_of(&state.operands)?.into();
    p.expect(",")?;
    state.attrs.push((ELEM_TYPE, Attr::Type(p.ty()?)));
    Ok(())
}

fn verify_alloca(op: Alloca, m: &Module) -> Result<(), String> {
    verify_type(m, op.elem_type(m))?;
    op.alignment(m).map_or(Ok(()), verify_align)
}

fn verify_gep(op: GetElementPtr, m: &Module) -> Result<(), String> {
    let (dynamic, result) = (op.dynamic_indices(m), m.ty(op.result(m)));
    verify_type(m, op.elem_type(m))?;
    let marks = op.raw_indices(m).iter().filter(|&&raw| raw == DYNAMIC);
    require(
        marks.count() == dynamic.len(),
        "needs an operand for each dynamic index",
    )?;
    let is_small = |index| match index {
        GepIndex::Constant(index) => (-CONSTANT_LIMIT..CONSTANT_LIMIT).contains(&index),
        GepIndex::Dynamic(_) => true,
    };
    require(
        op.indices(m).all(is_small),
        "has a constant index of more than 29 bits",
    )?;
    let has_result_lanes =
        |&value: &Value| !m.ty(value).is_vector() || m.ty(value).lanes() == result.lanes();
    require(
        result == gep_type(m, op.base(m), dynamic) && m.operands(op.0).iter().all(has_result_lanes),
        "needs a result in the base's address space, with the lanes of each vector operand",
    )?;
    let inner = op
        .indices(m)
        .skip(1)
        .try_fold(op.elem_type(m), |ty, index| index.step_into(m, ty));
    require(
        inner.is_some(),
        "has an index that goes into no element or field",
    )
}
