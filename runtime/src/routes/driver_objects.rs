//! Programs and kernels that belong to the driver, as the `spirv`, `ptx` and `driver` routes make.
#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Mutex;

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_executor::{Shape, lock};
use kiln_ir::AddressSpace;
use opencl3::error_codes::ClError;
use opencl3::kernel::{self as cl, Kernel as ClKernel};
use opencl3::memory::ClMem;
use opencl3::program::{
    CL_PROGRAM_KERNEL_NAMES, Program as ClProgram, get_program_info, release_program,
};
use opencl3::types::{cl_kernel, cl_mem, cl_program};

use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::error::During;
use crate::{Arg, Context, Error, Event, LaunchOrder, Queue, Result};

/// One reference to a built program. opencl3's type cannot take over what `clLinkProgram` gives.
pub struct DriverProgram(pub cl_program);

// SAFETY: OpenCL's programs may be used from any thread.
unsafe impl Send for DriverProgram {}
// SAFETY: as above.
unsafe impl Sync for DriverProgram {}

impl Drop for DriverProgram {
    fn drop(&mut self) {
        // SAFETY: the reference is this object's. A failure leaves nothing to be done.
        let _ = unsafe { release_program(self.0) };
    }
}

impl DriverProgram {
    pub fn build(
        context: &Context,
        mut program: ClProgram,
        what: &'static str,
        line: &str,
    ) -> Result<DriverProgram> {
        let device = context.device().raw().id();
        match program.build(&[device], line) {
            Ok(()) => Ok(DriverProgram(ManuallyDrop::new(program).get())),
            Err(error) => Err(refusal(context, &program, what, error)),
        }
    }

    fn create_kernel(&self, name: &str) -> opencl3::Result<ClKernel> {
        let name = CString::new(name).unwrap_or_default();
        Ok(ClKernel::new(cl::create_kernel(self.0, &name)?))
    }

    pub fn driver_kernel(&self, name: &str) -> Result<DriverKernel> {
        let raw = self.create_kernel(name).during("create a kernel")?;
        Ok(DriverKernel {
            raw: Mutex::new(raw),
        })
    }

    /// What the driver tells of the kernels, for a source that Kiln cannot read. It must have
    /// been built with `-cl-kernel-arg-info`. The driver knows no sizes and resolves no typedefs.
    pub fn signatures(&self, context: &Context) -> Result<Vec<KernelSignature>> {
        let names =
            get_program_info(self.0, CL_PROGRAM_KERNEL_NAMES).during("describe a program")?;
        let names = String::from(names);
        let describe = |name: &str| {
            let kernel = self.create_kernel(name)?;
            let required = kernel.get_compile_work_group_size(context.device().raw().id())?;
            let args = (0..kernel.num_args()?).map(|index| describe_arg(&kernel, index));
            Ok(KernelSignature {
                name: name.to_owned(),
                args: args.collect::<opencl3::Result<_>>()?,
                required_local_size: match required[..] {
                    [x, y, z] if x != 0 => Some([x as u32, y as u32, z as u32]),
                    _ => None,
                },
                hints: hints_among(&kernel.attributes()?),
            })
        };
        let signatures = names
            .split(';')
            .filter(|name| !name.is_empty())
            .map(describe);
        (signatures.collect::<opencl3::Result<_>>()).during("describe a kernel")
    }
}

pub fn option_line(options: &[String]) -> Result<String> {
    let options: Vec<String> = options.iter().map(|option| quote(option)).collect();
    let line = Some(options.join(" ")).filter(|line| !line.contains('\0'));
    line.ok_or_else(|| Error::Argument("a build option holds a NUL byte".into()))
}

pub fn refusal(
    context: &Context,
    program: &ClProgram,
    what: &'static str,
    error: ClError,
) -> Error {
    let log = program.get_build_log(context.device().raw().id());
    Error::DriverBuild {
        what,
        code: error.0,
        log: log.unwrap_or_default().trim().to_owned(),
    }
}

pub fn not_accepted(what: &'static str, error: ClError) -> Error {
    Error::DriverBuild {
        what,
        code: error.0,
        log: "it did not accept the module".into(),
    }
}

/// Drivers take their options as one string, in which a value with spaces needs quotes. pocl takes
/// those only around the value, and keeps a backslash that Intel's runtime would drop.
fn quote(option: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in option.char_indices() {
        let ends_or_escapes = |rest: &str| rest.is_empty() || rest.starts_with(['"', ' ', '\\']);
        if character == '"' || character == '\\' && ends_or_escapes(&option[at + 1..]) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    if !escaped.contains(char::is_whitespace) {
        escaped
    } else if let Some(folder) = escaped.strip_prefix("-I") {
        format!("-I \"{folder}\"")
    } else if let Some(definition) = escaped.strip_prefix("-D") {
        format!("-D \"{definition}\"")
    } else {
        format!("\"{escaped}\"")
    }
}

/// Drivers differ in where they put spaces, and in whether they write `__attribute__((…))`.
fn hints_among(attributes: &str) -> String {
    let text: String = attributes.split_whitespace().collect();
    let hints = ["work_group_size_hint(", "vec_type_hint("]
        .into_iter()
        .filter_map(|start| text[text.find(start)?..].split_inclusive(')').next());
    hints.collect::<Vec<_>>().join(" ")
}

fn describe_arg(kernel: &ClKernel, index: u32) -> opencl3::Result<KernelArg> {
    let type_name = kernel.get_arg_type_name(index)?;
    let qualifiers = kernel.get_arg_type_qualifier(index)?;
    let qualifiers: Vec<&str> = [
        (cl::CL_KERNEL_ARG_TYPE_RESTRICT, "restrict"),
        (cl::CL_KERNEL_ARG_TYPE_CONST, "const"),
        (cl::CL_KERNEL_ARG_TYPE_VOLATILE, "volatile"),
    ]
    .into_iter()
    .filter_map(|(bit, word)| (qualifiers & u64::from(bit) != 0).then_some(word))
    .collect();
    let access = match kernel.get_arg_access_qualifier(index)? {
        cl::CL_KERNEL_ARG_ACCESS_READ_ONLY => "read_only",
        cl::CL_KERNEL_ARG_ACCESS_WRITE_ONLY => "write_only",
        cl::CL_KERNEL_ARG_ACCESS_READ_WRITE => "read_write",
        _ => "none",
    };
    Ok(KernelArg {
        name: kernel.get_arg_name(index)?,
        address_space: match kernel.get_arg_address_qualifier(index)? {
            cl::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
            cl::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
            cl::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
            _ => AddressSpace::Private,
        },
        access_qualifier: access.to_owned(),
        base_type_name: type_name.clone(),
        type_name,
        type_qualifiers: qualifiers.join(" "),
        size: 0,
        align: 1,
    })
}

pub struct DriverKernel {
    /// An OpenCL kernel holds its arguments, so one thread at a time sets them and enqueues it.
    raw: Mutex<ClKernel>,
}

impl RouteProgram for DriverProgram {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>> {
        Ok(Box::new(self.driver_kernel(&signature.name)?))
    }
}

impl RouteKernel for DriverKernel {
    /// The local memory includes that of any arguments that are set.
    fn limits(&self, input: &Input, _: &KernelSignature) -> Result<KernelLimits> {
        const ACTION: &str = "describe a kernel";
        let (kernel, device) = (lock(&self.raw), input.context.device().raw().id());
        Ok(KernelLimits {
            work_group_size: kernel.get_work_group_size(device).during(ACTION)?,
            preferred_multiple: kernel.get_work_group_size_multiple(device).during(ACTION)?,
            local_bytes: kernel.get_local_mem_size(device).during(ACTION)?,
            private_bytes: kernel.get_private_mem_size(device).during(ACTION)?,
        })
    }

    fn with_raw(&self, call: &mut dyn FnMut(cl_kernel)) {
        call(lock(&self.raw).get());
    }

    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event> {
        let after = order.alone();
        let dimensions = shape.dimensions as u32;
        let kernel = lock(&self.raw);
        for (index, arg) in args.iter().enumerate() {
            set_arg(&kernel, index as u32, arg)?;
        }
        let local = (shape.local.as_ref()).map_or(ptr::null(), |local| local.as_ptr());
        // SAFETY: every argument is set, and each size has three dimensions.
        let event = unsafe {
            queue.raw().enqueue_nd_range_kernel(
                kernel.get(),
                dimensions,
                shape.offset.as_ptr(),
                shape.global.as_ptr(),
                local,
                after,
            )
        };
        Ok(Event::wrap(event.during("launch the kernel")?))
    }
}

fn set_arg(kernel: &ClKernel, index: u32, arg: &Arg) -> Result<()> {
    let memory: cl_mem = match arg {
        Arg::Buffer(buffer) => buffer.raw().get(),
        Arg::Image(image) => image.raw().get(),
        Arg::Sampler(sampler) => sampler.raw().get(),
        Arg::Object(handle) => ptr::with_exposed_provenance_mut(*handle),
        _ => ptr::null_mut(),
    };
    let (size, value): (usize, *const c_void) = match *arg {
        Arg::Svm(pointer) => {
            let pointer = ptr::with_exposed_provenance(pointer.address);
            // SAFETY: the driver only keeps the pointer.
            let set = unsafe { cl::set_kernel_arg_svm_pointer(kernel.get(), index, pointer) };
            return set.during("set an argument");
        }
        Arg::Buffer(_) | Arg::Null | Arg::Image(_) | Arg::Sampler(_) | Arg::Object(_) => {
            (size_of::<cl_mem>(), (&raw const memory).cast())
        }
        Arg::Local(bytes) => (bytes, ptr::null()),
        Arg::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
    };
    // SAFETY: `value` is null or points to `size` bytes, and the argument is of the parameter's
    // kind, so no plain bytes are taken for a handle.
    unsafe { cl::set_kernel_arg(kernel.get(), index, size, value) }.during("set an argument")
}
