//! What a kernel takes. Kiln's own notes say all, and Khronos's translator leaves the names of types.
//! Otherwise it follows from the parameters, and integers count as signed.

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_dialects::builtin::{Base, pointee};
use kiln_ir::AddressSpace;
use kiln_spirv_backend::Summary;
use rspirv::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute, Op};

use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, Type};
use crate::unit::Unit;

pub fn of_kernels(unit: &Unit, bytes: &[u8]) -> Outcome<Vec<KernelSignature>> {
    let noted = Summary::read(bytes).map_or(Vec::new(), |summary| summary.kernels);
    let signature =
        |(id, name): &(Id, String)| match noted.iter().find(|kernel| kernel.name == *name) {
            Some(noted) => Ok(noted.clone()),
            None => derive(unit, *id, name),
        };
    unit.kernels.iter().map(signature).collect()
}

fn derive(unit: &Unit, id: Id, name: &str) -> Outcome<KernelSignature> {
    let body = unit
        .functions
        .get(&id)
        .ok_or("an entry point is no function")?;
    let prefix = format!("kernel_arg_type.{name}.");
    let noted = unit
        .strings
        .iter()
        .find_map(|text| text.strip_prefix(&prefix));
    let mut type_names = noted
        .into_iter()
        .flat_map(|list| list.split_terminator(','));
    let params = body
        .iter()
        .filter(|it| it.op == Op::FunctionParameter)
        .enumerate();
    let args =
        params.map(|(position, param)| argument(unit, body, position, param, type_names.next()));
    let by_ids = || {
        let sizes = unit.mode(id, ExecutionMode::LocalSizeId)?.iter();
        sizes
            .map(|&size| Some(unit.number_of(size)? as u32))
            .collect::<Option<Vec<_>>>()
    };
    let local_size = unit
        .mode(id, ExecutionMode::LocalSize)
        .map(Vec::from)
        .or_else(by_ids);
    Ok(KernelSignature {
        name: name.into(),
        args: args.collect::<Outcome<_>>()?,
        required_local_size: local_size.and_then(|size| size.try_into().ok()),
        required_sub_group_size: unit
            .mode(id, ExecutionMode::SubgroupSize)
            .and_then(|size| size.first().copied()),
        hints: String::new(),
    })
}

/// LLVM's back end declares most pointers as being to bytes, and casts them where they are used.
fn used_type(unit: &Unit, body: &[Instruction], param: &Instruction) -> Outcome<Type> {
    let declared = unit.types.pointee(unit.types.get(param.ty)?)?;
    let mut casts = body
        .iter()
        .filter(|it| it.op == Op::Bitcast && it.args == [param.id]);
    match casts.next().filter(|_| declared == Type::of(Kind::Int(8))) {
        Some(cast) => unit
            .types
            .pointee(unit.types.get(cast.ty)?)
            .or(Ok(declared)),
        None => Ok(declared),
    }
}

fn argument(
    unit: &Unit,
    body: &[Instruction],
    position: usize,
    param: &Instruction,
    noted: Option<&str>,
) -> Outcome<KernelArg> {
    let ty = unit.types.get(param.ty)?;
    let mut space = ty.space().unwrap_or(AddressSpace::Private);
    let described = if ty.space().is_some() {
        used_type(unit, body, param)?
    } else {
        ty
    };
    let (mut size, mut align) = unit.types.size_and_align(described);
    let (mut access, star) = (
        "none",
        if space == AddressSpace::Private {
            ""
        } else {
            "*"
        },
    );
    let mut base_type_name = match (described.kind, described.in_c(false)) {
        (Kind::Handle(Base::Image(image)), _) => {
            (space, access) = (AddressSpace::Global, image.access.keyword());
            image.kind.name().into()
        }
        (Kind::Aggregate(..), _) if ty.space().is_none() => {
            return Err("a kernel takes a struct that is not `ByVal`".into());
        }
        // A pointer to bytes may be to anything.
        _ if star == "*" && described == Type::of(Kind::Int(8)) && noted.is_none() => {
            size = 0;
            "void*".into()
        }
        (_, Some(ty)) => format!("{ty}{star}"),
        _ => format!("struct{star}"),
    };
    if let Some((name, ty)) = noted
        .and_then(|name| Some((name, pointee(name)?)))
        .filter(|_| star == "*")
    {
        size = u64::from(ty.base.bits().unwrap_or(8) / 8) * u64::from(ty.lanes).next_power_of_two();
        (align, base_type_name) = (size, name.into());
    }
    let qualifiers = [
        ("restrict", unit.has_attribute(param.id, Attribute::NoAlias)),
        (
            "const",
            space == AddressSpace::Constant || unit.has_attribute(param.id, Attribute::NoWrite),
        ),
        (
            "volatile",
            unit.decoration(param.id, Decoration::Volatile).is_some(),
        ),
    ];
    let qualifiers = qualifiers
        .into_iter()
        .filter(|row| row.1 && star == "*")
        .map(|row| row.0);
    Ok(KernelArg {
        name: unit
            .names
            .get(&param.id)
            .cloned()
            .unwrap_or(format!("arg{position}")),
        address_space: space,
        access_qualifier: access.into(),
        type_name: noted.unwrap_or(&base_type_name).into(),
        base_type_name,
        type_qualifiers: Vec::from_iter(qualifiers).join(" "),
        size,
        align: unit.alignment(param.id).map_or(align, u64::from),
    })
}
