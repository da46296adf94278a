//! Parameters that the source does not have.

use kiln_abi::signature::KernelArg;
use kiln_dialects::cir::{Build, Func};
use kiln_ir::{AddressSpace, Builder, Module, Type, Value};

/// Gives `kernel` a last parameter: a pointer, or with the space `Private` a struct. `size` is that
/// of what it points to.
pub fn add_parameter(
    m: &mut Module,
    kernel: Func,
    name: &str,
    type_name: &str,
    address_space: AddressSpace,
    size: u64,
) -> Value {
    let mut signature = kernel.signature(m).expect("it is a kernel");
    signature.args.push(KernelArg {
        name: name.into(),
        address_space,
        access_qualifier: "none".into(),
        type_name: type_name.into(),
        base_type_name: type_name.into(),
        type_qualifiers: String::new(),
        size,
        align: size.min(8),
    });
    kernel.set_signature(m, &signature);
    let ty = Type::ptr(address_space);
    let params = [kernel.param_types(m), &[ty]].concat();
    let function_type = m.function_type(&params, &[]);
    kernel.set_function_type(m, function_type);
    m.add_arg(kernel.block(m).expect("a kernel has a body"), ty)
}

/// Gives integer parameters their values, by position. Those of other types are passed over.
pub fn fix_scalars(m: &mut Module, kernel: Func, scalars: &[(usize, i64)]) {
    let block = kernel.block(m).expect("a kernel has a body");
    for &(position, value) in scalars {
        let (parameter, start) = (m.args(block)[position], m.start_of(block));
        let ty = m.ty(parameter);
        if ty.is_integer() && !ty.is_vector() {
            let constant = Builder::before(m, kernel.0).at(start).int(value, ty);
            m.replace_all_uses(parameter, constant);
        }
    }
}
