//! What a kernel takes, as its source declared it.

use kiln_ir::{AddressSpace, Attr, AttrData, Module, Name, Op, Type};

/// One kernel of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelSignature {
    pub name: String,
    pub args: Vec<KernelArg>,
    /// From `reqd_work_group_size`.
    pub required_local_size: Option<[u32; 3]>,
    /// From `intel_reqd_sub_group_size`.
    pub required_sub_group_size: Option<u32>,
    /// `work_group_size_hint(8,2,1)` and `vec_type_hint(float4)`, if given, with a space between.
    pub hints: String,
}

/// One argument. The first six fields are OpenCL's `kernel_arg_*` metadata, spelled as clang does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelArg {
    pub name: String,
    /// What a pointer points into; `Global` for an image and `Private` for any other value.
    pub address_space: AddressSpace,
    /// `none`, `read_only`, `write_only` or `read_write`.
    pub access_qualifier: String,
    /// With typedefs kept, such as `real*`.
    pub type_name: String,
    /// With typedefs resolved, such as `uint*` or `float __attribute__((ext_vector_type(4)))*`.
    pub base_type_name: String,
    /// Those of `restrict`, `const` and `volatile` that apply, with a space between them.
    pub type_qualifiers: String,
    /// The size in bytes of the value, or of what a pointer points to; zero if that has none.
    pub size: u64,
    pub align: u64,
}

impl KernelArg {
    pub fn is_pointer(&self) -> bool {
        self.base_type_name.ends_with('*')
    }
}

/// The function attribute that holds the arguments: a dictionary with one list for each field,
/// and the kernel's `hints` if it has any.
pub const KERNEL_ARGS: Name = Name("kiln.kernel_args");
pub const REQUIRED_LOCAL_SIZE: Name = Name("reqd_work_group_size");
pub const REQUIRED_SUB_GROUP_SIZE: Name = Name("intel_reqd_sub_group_size");

/// The sizes of sub-groups that a kernel may require.
pub const SUB_GROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// That of host code, if the kernel requires none. It is the same on every processor, so that
/// results are.
pub const HOST_SUB_GROUP_SIZE: u32 = 16;

pub const ONLY_FOR_KERNELS: &str = "is no kernel, so it may not have 'kiln.kernel_args'";

impl KernelSignature {
    /// The signature on a function of any dialect, or `None` if it is no kernel.
    pub fn of(module: &Module, function: Op) -> Option<KernelSignature> {
        read(module, function).ok()
    }

    /// What `CL_KERNEL_ATTRIBUTES` answers.
    pub fn attributes(&self) -> String {
        let size = (self.required_local_size)
            .map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})"))
            .unwrap_or_default();
        let sub_group = (self.required_sub_group_size)
            .map(|size| format!("{REQUIRED_SUB_GROUP_SIZE}({size})"))
            .unwrap_or_default();
        let mut parts = vec![size.as_str(), &self.hints, &sub_group];
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }

    pub fn host_sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(HOST_SUB_GROUP_SIZE)
    }

    /// Puts the signature on a function of any dialect.
    pub fn attach(&self, module: &mut Module, function: Op) {
        let mut lists = Vec::new();
        let mut texts = |key, field: fn(&KernelArg) -> &str| {
            let items = self
                .args
                .iter()
                .map(|arg| module.string_attr(field(arg)))
                .collect();
            lists.push((Name(key), module.intern_attr(AttrData::Array(items))));
        };
        texts("name", |arg| &arg.name);
        texts("access_qual", |arg| &arg.access_qualifier);
        texts("type", |arg| &arg.type_name);
        texts("base_type", |arg| &arg.base_type_name);
        texts("type_qual", |arg| &arg.type_qualifiers);
        let mut numbers = |key, ty, field: fn(&KernelArg) -> u64| {
            let items = self.args.iter().map(|arg| field(arg) as i64).collect();
            lists.push((
                Name(key),
                module.intern_attr(AttrData::DenseArray(ty, items)),
            ));
        };
        numbers("addr_space", Type::I32, |arg| arg.address_space as u64);
        numbers("size", Type::I64, |arg| arg.size);
        numbers("align", Type::I64, |arg| arg.align);
        if !self.hints.is_empty() {
            lists.push((Name("hints"), module.string_attr(&self.hints)));
        }
        let lists = module.intern_attr(AttrData::Dictionary(lists));
        module.set_attr(function, KERNEL_ARGS, lists);
        let size = self.required_local_size.map(|size| {
            module.intern_attr(AttrData::DenseArray(Type::I32, size.map(i64::from).into()))
        });
        module.set_attr(function, REQUIRED_LOCAL_SIZE, size);
        let size = (self.required_sub_group_size).map(|size| Attr::int(size.into(), Type::I32));
        module.set_attr(function, REQUIRED_SUB_GROUP_SIZE, size);
    }
}

/// Checks the signature of a kernel that has `param_count` parameters.
pub fn verify(module: &Module, function: Op, param_count: usize) -> Result<(), String> {
    match read(module, function)?.args.len() {
        count if count == param_count => Ok(()),
        count => Err(format!(
            "has {param_count} parameters, but '{KERNEL_ARGS}' describes {count}"
        )),
    }
}

fn read(module: &Module, function: Op) -> Result<KernelSignature, String> {
    let lists = module.attr(function, KERNEL_ARGS).ok_or("is no kernel")?;
    let list = |key| module.attr_entry(lists, key);
    let count = list("addr_space")
        .and_then(|list| module.attr_dense_array(list))
        .map_or(0, <[i64]>::len);
    let fault =
        |key, items| format!("needs '{key}' in '{KERNEL_ARGS}' to be a list of {count} {items}");
    let text = |key, index: usize| {
        let items = list(key)
            .and_then(|list| module.attr_array(list))
            .filter(|items| items.len() == count);
        items
            .and_then(|items| module.attr_str(items[index]))
            .map(String::from)
            .ok_or_else(|| fault(key, "strings"))
    };
    let number = |key, index: usize| {
        let items = list(key)
            .and_then(|list| module.attr_dense_array(list))
            .filter(|items| items.len() == count);
        items
            .and_then(|items| u32::try_from(items[index]).ok())
            .ok_or_else(|| fault(key, "numbers"))
    };
    let arg = |index| {
        Ok(KernelArg {
            name: text("name", index)?,
            address_space: AddressSpace::from_number(number("addr_space", index)?)
                .ok_or_else(|| fault("addr_space", "address spaces"))?,
            access_qualifier: text("access_qual", index)?,
            type_name: text("type", index)?,
            base_type_name: text("base_type", index)?,
            type_qualifiers: text("type_qual", index)?,
            size: number("size", index)?.into(),
            align: number("align", index)?.into(),
        })
    };
    let local_size = |attr| match module.attr_dense_array(attr) {
        Some(&[x, y, z]) if x > 0 && y > 0 && z > 0 => Ok([x as u32, y as u32, z as u32]),
        _ => Err(format!("needs '{REQUIRED_LOCAL_SIZE}' to be three sizes")),
    };
    let sub_group_size = |attr: Attr| {
        let mut sizes = SUB_GROUP_SIZES.into_iter();
        (sizes.find(|&size| attr.as_int() == Some(size.into())))
            .ok_or_else(|| format!("needs '{REQUIRED_SUB_GROUP_SIZE}' to be 4, 8, 16, 32 or 64"))
    };
    Ok(KernelSignature {
        name: module
            .str(module.symbol_name(function).ok_or("has no name")?)
            .into(),
        args: (0..count).map(arg).collect::<Result<_, String>>()?,
        required_local_size: module
            .attr(function, REQUIRED_LOCAL_SIZE)
            .map(local_size)
            .transpose()?,
        required_sub_group_size: module
            .attr(function, REQUIRED_SUB_GROUP_SIZE)
            .map(sub_group_size)
            .transpose()?,
        hints: list("hints")
            .map_or(Some(""), |hints| module.attr_str(hints))
            .ok_or_else(|| format!("needs 'hints' in '{KERNEL_ARGS}' to be a string"))?
            .into(),
    })
}
