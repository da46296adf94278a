//! The calls of `cl_intel_unified_shared_memory` that the layer must see. The memory is the
//! driver's, and the other calls go straight there.

use std::ffi::{CStr, c_void};
use std::mem;

use kiln_icd::boundary::{Code, Status, Value, checked, created, status, try_create};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_icd::{ask, ask_for, driver, extension_functions};
use kiln_programs::Kernel;

use crate::host::SVM;
use crate::queues;

type AllocateOnHost = unsafe extern "C" fn(cl_context, *const u64, usize, u32, Code) -> Value;
type Allocate =
    unsafe extern "C" fn(cl_context, cl_device_id, *const u64, usize, u32, Code) -> Value;
type Free = unsafe extern "C" fn(cl_context, Value) -> cl_int;
type SetArg = unsafe extern "C" fn(cl_kernel, u32, *const c_void) -> cl_int;

extension_functions! {
    fn clHostMemAllocINTEL(
        context: cl_context, properties: *const u64, size: usize, align: u32, code: Code,
    ) -> Value
    => created(code, || {
        let allocate: AllocateOnHost = below(context, c"clHostMemAllocINTEL")?;
        let start = try_create(|code| allocate(context, properties, size, align, code))?;
        Ok(SVM.add(start, size, ()))
    });

    fn clDeviceMemAllocINTEL(
        context: cl_context, device: cl_device_id, properties: *const u64, size: usize, align: u32,
        code: Code,
    ) -> Value
    => created(code, || {
        let allocate: Allocate = below(context, c"clDeviceMemAllocINTEL")?;
        let start = try_create(|code| allocate(context, device, properties, size, align, code))?;
        Ok(SVM.add(start, size, ()))
    });

    fn clSharedMemAllocINTEL(
        context: cl_context, device: cl_device_id, properties: *const u64, size: usize, align: u32,
        code: Code,
    ) -> Value
    => created(code, || {
        let allocate: Allocate = below(context, c"clSharedMemAllocINTEL")?;
        let start = try_create(|code| allocate(context, device, properties, size, align, code))?;
        Ok(SVM.add(start, size, ()))
    });

    fn clMemFreeINTEL(context: cl_context, pointer: Value) -> cl_int
    => status(|| {
        let free: Free = below(context, c"clMemFreeINTEL")?;
        SVM.remove(pointer.addr());
        checked(free(context, pointer))
    });

    fn clMemBlockingFreeINTEL(context: cl_context, pointer: Value) -> cl_int
    => status(|| {
        let free: Free = below(context, c"clMemBlockingFreeINTEL")?;
        // The driver does not know what memory host code uses.
        queues::visit_all(|record| {
            if !pointer.is_null() && record.queue.context().raw().get() == context {
                let _ = record.queue.finish();
            }
        });
        SVM.remove(pointer.addr());
        checked(free(context, pointer))
    });

    fn clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: u32, pointer: *const c_void)
    -> cl_int
    => status(|| match Handle::<Kernel>::find(kernel) {
        Some(own) => own?.set_svm_arg(index, pointer),
        None => {
            let context = ask_for!(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT))?;
            let set: SetArg = below(context, c"clSetKernelArgMemPointerINTEL")?;
            checked(set(kernel, index, pointer))
        }
    });
}

/// The function of the context's driver.
///
/// # Safety
/// `context` is null or a live OpenCL object, and `F` is the function's type.
unsafe fn below<F>(context: cl_context, name: &CStr) -> Status<F> {
    // SAFETY: the caller says so, and the driver checks the handle.
    unsafe {
        let device = ask!(clGetContextInfo(context, CL_CONTEXT_DEVICES))?.first()?;
        let platform = ask_for!(clGetDeviceInfo(device, CL_DEVICE_PLATFORM))?;
        let address = driver!(clGetExtensionFunctionAddressForPlatform(
            platform,
            name.as_ptr()
        ));
        let function = (!address.is_null()).then(|| mem::transmute_copy(&address));
        function.ok_or(CL_INVALID_OPERATION)
    }
}
