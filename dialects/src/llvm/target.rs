//! What a module is for: its triple and data layout, and the types that only a target knows.

use kiln_ir::{Module, Name, Type, TypeData};

use crate::builtin::Base;
use kiln_abi::image::ImageType;
use kiln_abi::target::{AddressBits, Target};

const TRIPLE: Name = Name("llvm.target_triple");
const DATA_LAYOUT: Name = Name("llvm.data_layout");

/// A unit attribute of the module: back ends keep the names of kernel arguments.
pub const KERNEL_ARG_INFO: Name = Name("kiln.kernel_arg_info");

/// A unit attribute of the module: a launch may end in smaller work-groups.
pub const NON_UNIFORM_GROUPS: Name = Name("kiln.non_uniform_groups");

pub const HOST_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Gives the module the triple and data layout that clang uses for `target`.
pub fn set_target(module: &mut Module, target: Target) {
    const SPIR: &str =
        "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";
    const HOST: &str =
        "m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    let (triple, layout) = match target {
        Target::Spir(AddressBits::Bits32) => ("spir-unknown-unknown", format!("e-p:32:32-{SPIR}")),
        Target::Spir(AddressBits::Bits64) => ("spir64-unknown-unknown", format!("e-{SPIR}")),
        Target::Host(_) => (HOST_TRIPLE, format!("e-{HOST}")),
    };
    for (name, text) in [(TRIPLE, triple), (DATA_LAYOUT, &layout)] {
        let text = module.string_attr(text);
        module.set_attr(module.root(), name, text);
    }
}

pub fn triple(module: &Module) -> Option<&str> {
    module.attr_str(module.attr(module.root(), TRIPLE)?)
}

pub fn data_layout(module: &Module) -> Option<&str> {
    module.attr_str(module.attr(module.root(), DATA_LAYOUT)?)
}

/// The width of pointers, as the triple gives it.
pub fn address_bits(module: &Module) -> AddressBits {
    match triple(module).and_then(|triple| triple.split('-').next()) {
        Some("spir" | "spirv32" | "nvptx") => AddressBits::Bits32,
        _ => AddressBits::Bits64,
    }
}

/// The parts of a type such as `!llvm.target<"spirv.Image", !llvm.void, 1, 0>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetType<'a> {
    pub name: &'a str,
    /// Whether `void` comes before the numbers. It is the only type parameter that OpenCL uses.
    pub void_param: bool,
    pub int_params: Vec<u32>,
}

impl TargetType<'_> {
    /// What clang makes of an event, a sampler or an image.
    pub fn of_handle(handle: Base) -> Option<TargetType<'static>> {
        let (name, int_params) = match handle {
            Base::Event => ("spirv.Event", Vec::new()),
            Base::Sampler => ("spirv.Sampler", Vec::new()),
            _ => ("spirv.Image", handle.image()?.spirv_operands().into()),
        };
        Some(TargetType {
            name,
            void_param: !int_params.is_empty(),
            int_params,
        })
    }

    /// What [`TargetType::of_handle`] was given.
    pub fn handle(&self) -> Option<Base> {
        match self.name {
            "spirv.Event" => Some(Base::Event),
            "spirv.Sampler" => Some(Base::Sampler),
            "spirv.Image" => ImageType::from_spirv_operands(&self.int_params).map(Base::Image),
            _ => None,
        }
    }

    pub fn intern(&self, module: &mut Module) -> Type {
        let void = if self.void_param { ", !llvm.void" } else { "" };
        let numbers: Vec<String> = self.int_params.iter().map(|n| format!(", {n}")).collect();
        let text = format!("llvm.target<\"{}\"{void}{}>", self.name, numbers.concat());
        module.intern_type(TypeData::Opaque(text))
    }
}

pub fn target_type(module: &Module, ty: Type) -> Option<TargetType<'_>> {
    let TypeData::Opaque(text) = module.type_data(ty)? else {
        return None;
    };
    let mut parts = text
        .strip_prefix("llvm.target<")?
        .strip_suffix('>')?
        .split(',')
        .map(str::trim)
        .peekable();
    Some(TargetType {
        name: parts.next()?.strip_prefix('"')?.strip_suffix('"')?,
        void_param: parts.next_if_eq(&"!llvm.void").is_some(),
        int_params: parts.map(|part| part.parse().ok()).collect::<Option<_>>()?,
    })
}

/// The functions that clang calls for `to_global` and its kin, with the space that each gives.
pub const NARROWING_FUNCTIONS: [(&str, kiln_ir::AddressSpace); 3] = [
    ("__to_global", kiln_ir::AddressSpace::Global),
    ("__to_local", kiln_ir::AddressSpace::Local),
    ("__to_private", kiln_ir::AddressSpace::Private),
];
