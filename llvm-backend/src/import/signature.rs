//! From a kernel's `kernel_arg_*` metadata to the attributes that hold its signature.

use kiln_abi::signature::{
    KERNEL_ARGS, KernelArg, KernelSignature, REQUIRED_LOCAL_SIZE, REQUIRED_SUB_GROUP_SIZE,
};
use kiln_dialects::builtin::{Base, CType, pointee};
use kiln_dialects::llvm::{self, Func};
use kiln_ir::{AddressSpace, Attr, AttrData, Module, Name, Op, Type, TypeKind};

use super::Outcome;
use super::handles::{Attribute, Shape, Value};

pub fn attach(m: &mut Module, kernel: Value, op: Op) -> Outcome<()> {
    match kernel.attachment("kernel_arg_addr_space") {
        Some(_) => copy_arguments(m, kernel, op)?,
        None => derive_arguments(m, kernel, Func(op)).attach(m, op),
    }
    copy_sizes(m, kernel, op)
}

/// For a front end that writes no metadata. Integers count as signed, and pointers as being to `void`.
fn derive_arguments<'m>(m: &Module, kernel: Value<'m>, function: Func) -> KernelSignature {
    let params = kernel
        .params()
        .into_iter()
        .zip(own_names(kernel))
        .zip(function.param_types(m));
    let argument = |(((param, name), &ty), place): (((Value<'m>, Vec<u8>), &Type), u32)| {
        let space = llvm::pointer_space(ty).and_then(AddressSpace::from_number);
        let handle = llvm::target_type(m, ty).and_then(|target| target.handle());
        let base = match ty.kind() {
            TypeKind::Int(bits) => Base::integer(bits, false),
            TypeKind::Float(bits) => [Base::Half, Base::Float, Base::Double]
                .into_iter()
                .find(|base| base.bits() == Some(bits)),
            _ => handle,
        };
        let image = handle.and_then(Base::image);
        let type_name = match (base, space) {
            _ if let Some(image) = image => image.kind.name().into(),
            (Some(base), _) => CType::vector(base, ty.lanes() as u8).to_string(),
            (_, None | Some(AddressSpace::Private)) => "struct".into(),
            _ => "void*".to_owned(),
        };
        let (size, align) = layout(kernel, place, param, type_name.as_bytes());
        KernelArg {
            name: String::from_utf8_lossy(&name).into_owned(),
            address_space: image
                .map(|_| AddressSpace::Global)
                .or(space)
                .unwrap_or(AddressSpace::Private),
            access_qualifier: image.map_or("none", |image| image.access.keyword()).into(),
            base_type_name: type_name.clone(),
            type_name,
            type_qualifiers: String::new(),
            size,
            align,
        }
    };
    KernelSignature {
        name: function.name(m).into(),
        args: params.zip(1..).map(argument).collect(),
        required_local_size: None,
        required_sub_group_size: None,
        hints: String::new(),
    }
}

/// The verifier checks that the lists are as long as that of the parameters.
fn copy_arguments(m: &mut Module, kernel: Value, op: Op) -> Outcome<()> {
    let strings = |key: &str| list(kernel, &format!("kernel_arg_{key}"), Value::node_string);
    let spaces = list(kernel, "kernel_arg_addr_space", Value::bits)?;
    let mut entries = vec![(Name("addr_space"), numbers(m, Type::I32, spaces))];
    let mut add = |key, items: Vec<Vec<u8>>| {
        let items = items.iter().map(|item| m.bytes_attr(item)).collect();
        entries.push((Name(key), m.intern_attr(AttrData::Array(items))));
    };
    for key in ["access_qual", "type", "base_type", "type_qual"] {
        add(key, strings(key)?);
    }
    add(
        "name",
        strings("name").unwrap_or_else(|_| own_names(kernel)),
    );
    let (params, base_types) = (kernel.params(), strings("base_type")?);
    let layouts = params.iter().zip(1..).zip(&base_types);
    let layouts =
        layouts.map(|((&param, place), base_type)| layout(kernel, place, param, base_type));
    let (sizes, aligns) = layouts.unzip();
    entries.push((Name("size"), numbers(m, Type::I64, sizes)));
    entries.push((Name("align"), numbers(m, Type::I64, aligns)));
    let entries = m.intern_attr(AttrData::Dictionary(entries));
    m.set_attr(op, KERNEL_ARGS, entries);
    Ok(())
}

fn copy_sizes(m: &mut Module, kernel: Value, op: Op) -> Outcome<()> {
    if kernel.attachment(REQUIRED_LOCAL_SIZE.0).is_some() {
        let sizes = list(kernel, REQUIRED_LOCAL_SIZE.0, Value::bits)?;
        let sizes = numbers(m, Type::I32, sizes);
        m.set_attr(op, REQUIRED_LOCAL_SIZE, sizes);
    }
    if kernel.attachment(REQUIRED_SUB_GROUP_SIZE.0).is_some() {
        let sizes = list(kernel, REQUIRED_SUB_GROUP_SIZE.0, Value::bits)?;
        let size = sizes.first().map(|&size| Attr::int(size as i64, Type::I32));
        m.set_attr(op, REQUIRED_SUB_GROUP_SIZE, size);
    }
    Ok(())
}

fn list<'m, T>(kernel: Value<'m>, name: &str, read: fn(Value<'m>) -> Option<T>) -> Outcome<Vec<T>> {
    let operands = kernel.attachment(name).and_then(Value::node_operands);
    let items =
        operands.and_then(|operands| operands.into_iter().map(|operand| read(operand?)).collect());
    items.ok_or_else(|| format!("a kernel whose `!{name}` is missing or ill-formed"))
}

fn numbers(m: &mut Module, ty: Type, items: Vec<u64>) -> Attr {
    let items = items.into_iter().map(u64::cast_signed).collect();
    m.intern_attr(AttrData::DenseArray(ty, items))
}

/// The names of the parameters in the IR, or else `arg0`, `arg1` and so on.
fn own_names(kernel: Value) -> Vec<Vec<u8>> {
    let name = |(index, param): (usize, Value)| {
        let name = Some(param.name()).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| format!("arg{index}").into())
    };
    kernel.params().into_iter().enumerate().map(name).collect()
}

/// The size and alignment of an argument, or of what it points to.
fn layout<'m>(kernel: Value<'m>, place: u32, param: Value<'m>, base_type: &[u8]) -> (u64, u64) {
    let declared = match kernel.attribute(place, "align") {
        Some(Attribute::Number(align)) => Some(align),
        _ => None,
    };
    let (size, align) = match (kernel.attribute(place, "byval"), param.ty().shape()) {
        (Some(Attribute::Type(ty)), _) => kernel.layout_of(ty),
        (_, Shape::Pointer(_)) => {
            pointee_layout(kernel, &String::from_utf8_lossy(base_type)).unwrap_or((0, 1))
        }
        _ => kernel.layout_of(param.ty()),
    };
    (size, declared.unwrap_or(align))
}

/// Pointers are opaque, so only the C name tells. clang names a struct after its tag or typedef.
fn pointee_layout(kernel: Value, base_type: &str) -> Option<(u64, u64)> {
    if let Some(ty) = pointee(base_type) {
        let bytes = u64::from(ty.base.bits()? / 8) * u64::from(ty.lanes).next_power_of_two();
        return Some((bytes, bytes));
    }
    let name = base_type.strip_suffix('*')?;
    let names = [
        name.replace(' ', "."),
        format!("struct.{name}"),
        format!("union.{name}"),
    ];
    let ty = names.iter().find_map(|name| kernel.struct_named(name))?;
    Some(kernel.layout_of(ty))
}
