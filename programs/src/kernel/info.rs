//! What a kernel tells of itself. Drivers describe the arguments of SPIR-V kernels wrongly, so
//! those answers come from Kiln's signature on every route.
#![allow(unsafe_code)]

use std::ptr;

use kiln_abi::signature::KernelArg;
use kiln_icd::ask_for;
use kiln_icd::boundary::{Status, checked, require};
use kiln_icd::driver;
use kiln_icd::handle::Handle;
use kiln_icd::info::Info;
use kiln_icd::sys::*;
use kiln_ir::AddressSpace;
use kiln_runtime::Route;

use super::Kernel;
use crate::program::executable::Code;

pub fn general(kernel: &Handle<Kernel>, name: u32) -> Status<Info> {
    let signature = kernel.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Info::of(signature.args.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => Info::of(kernel.other_references()),
        CL_KERNEL_CONTEXT => Info::of(kernel.program().context.raw()),
        CL_KERNEL_PROGRAM => Info::of(kernel.program().raw()),
        CL_KERNEL_ATTRIBUTES => Info::text(signature.attributes()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn of_arg(kernel: &Kernel, index: u32, name: u32) -> Status<Info> {
    let arg = kernel.parameter(index)?;
    require(
        kernel.program().describes_arguments(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    )?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&arg.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&arg.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::of(type_qualifiers(arg)),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match arg.address_space {
            AddressSpace::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match arg.access_qualifier.as_str() {
            "read_only" => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            "write_only" => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            "read_write" => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

fn type_qualifiers(arg: &KernelArg) -> u64 {
    let bits = arg.type_qualifiers.split(' ').map(|word| match word {
        "const" => CL_KERNEL_ARG_TYPE_CONST,
        "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
        "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
        _ => CL_KERNEL_ARG_TYPE_NONE,
    });
    bits.map(u64::from).sum()
}

/// The device may be null if the kernel has only one.
fn code_for(kernel: &Kernel, device: cl_device_id) -> Status<&Code> {
    match &kernel.codes[..] {
        [only] if device.is_null() => Ok(only),
        _ => (kernel.code(kernel.program().context.lineage(device))).ok_or(CL_INVALID_DEVICE),
    }
}

fn required_size(code: &Code) -> [usize; 3] {
    let size = code.signature.required_local_size.unwrap_or_default();
    size.map(|size| size as usize)
}

pub fn of_work_group(kernel: &Kernel, device: cl_device_id, name: u32) -> Status<Info> {
    let code = code_for(kernel, device)?;
    Ok(match name {
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(&required_size(code)),
        CL_KERNEL_WORK_GROUP_SIZE => Info::of(code.limits()?.work_group_size),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(code.limits()?.preferred_multiple),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::of(code.limits()?.private_bytes),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => Info::of(0u64),
        CL_KERNEL_LOCAL_MEM_SIZE => {
            Info::of((code.limits()?.local_bytes).saturating_add(kernel.local_arg_bytes()))
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// `size` is the room for the answer.
pub fn of_sub_group(
    kernel: &Kernel,
    device: cl_device_id,
    name: u32,
    input: Option<&[u8]>,
    size: usize,
) -> Status<Info> {
    let code = code_for(kernel, device)?;
    let id = kernel.context().device_id(code.device);
    // SAFETY: the device is alive. Before OpenCL 2.1 there is no such query, which counts as a yes.
    let most = unsafe { ask_for!(clGetDeviceInfo(id, CL_DEVICE_MAX_NUM_SUB_GROUPS)) };
    let route = code.kernel()?.route();
    let language = kernel.context().devices[code.device]
        .device()
        .language(route);
    let has_any = most != Ok(0u32) || language.contains(&"__opencl_c_subgroups");
    require(has_any, CL_INVALID_OPERATION)?;
    let whole = match route {
        Route::Native => code.signature.host_sub_group_size() as usize,
        Route::Ptx | Route::Amdgcn => {
            let arch = kernel.context().devices[code.device].device().arch();
            arch.ok_or(CL_INVALID_OPERATION)?.sub_group_size() as usize
        }
        Route::Spirv | Route::Driver => {
            return sub_group_info_of_driver(code, device, name, input.unwrap_or_default(), size);
        }
    };
    let numbers = || {
        let input = input.filter(|bytes| matches!(bytes.len(), 8 | 16 | 24));
        let input = Info::list(input.ok_or(CL_INVALID_VALUE)?);
        Ok::<Vec<usize>, cl_int>(input.items().collect())
    };
    let count_in = |local: &[usize]| {
        let items = local.iter().copied().fold(1, usize::saturating_mul);
        items.div_ceil(whole)
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => numbers().map(|_| Info::of(whole))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::of(count_in(&numbers()?)),
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::of(count_in(&[code.limits()?.work_group_size])),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::of(0usize),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            Info::of(code.signature.required_sub_group_size.unwrap_or(0) as usize)
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let most = code.limits()?.work_group_size / whole;
            let local = match (&numbers()?[..], required_size(code)) {
                (&[count], [0, ..]) if (1..=most).contains(&count) => [count * whole, 1, 1],
                (&[count], required) if count == count_in(&required) => required,
                ([_], _) => [0; 3],
                _ => return Err(CL_INVALID_VALUE),
            };
            Info::list(&local[..(size / size_of::<usize>()).clamp(1, 3)])
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

fn sub_group_info_of_driver(
    code: &Code,
    device: cl_device_id,
    name: u32,
    input: &[u8],
    size: usize,
) -> Status<Info> {
    let mut answer = vec![0u8; size.clamp(size_of::<usize>(), size_of::<[usize; 3]>())];
    let (mut length, place) = (answer.len(), answer.as_mut_ptr().cast());
    let start = input.first().map_or(ptr::null(), |_| input.as_ptr().cast());
    let ask = |raw| {
        // SAFETY: each pointer has as many bytes as it is said to.
        checked(unsafe {
            driver!(clGetKernelSubGroupInfo(
                raw,
                device,
                name,
                input.len(),
                start,
                length,
                place,
                &mut length
            ))
        })
    };
    code.kernel()?
        .with_raw(ask)
        .unwrap_or(Err(CL_INVALID_KERNEL))?;
    answer.truncate(length);
    Ok(Info(answer))
}
