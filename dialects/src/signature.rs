//! What a kernel takes, as its source declared it.

use kiln_ir::AddressSpace;

/// One kernel of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelSignature {
    pub name: String,
    pub args: Vec<KernelArg>,
    /// From `reqd_work_group_size`.
    pub required_local_size: Option<[u32; 3]>,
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
