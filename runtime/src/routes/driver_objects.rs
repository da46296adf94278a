//! Programs that belong to the driver, as every route but `native` makes.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::ptr;

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_icd::boundary::Status;
use kiln_icd::info::{Info, Plain, single};
use kiln_icd::sys::*;
use kiln_ir::AddressSpace;

use crate::cl::{ClKernel, ClProgram, cl};
use crate::error::During;
use crate::{Context, Error, Result};

/// A program that has been built.
pub struct DriverProgram(pub ClProgram);

impl DriverProgram {
    pub fn build(
        context: &Context,
        program: ClProgram,
        what: &'static str,
        line: &str,
    ) -> Result<DriverProgram> {
        let (device, line) = (
            context.device().raw().get(),
            CString::new(line).unwrap_or_default(),
        );
        // SAFETY: the program and the device are alive.
        match unsafe {
            cl!(clBuildProgram(
                program.get(),
                1,
                &device,
                line.as_ptr(),
                None,
                ptr::null_mut()
            ))
        } {
            CL_SUCCESS => Ok(DriverProgram(program)),
            code => Err(refusal(context, &program, what, code)),
        }
    }

    pub fn from_binary(
        context: &Context,
        what: &'static str,
        code: &[u8],
    ) -> Result<DriverProgram> {
        let (raw, device) = (context.raw().get(), context.device().raw().get());
        let (size, mut start, no_status) = (code.len(), code.as_ptr(), ptr::null_mut());
        // SAFETY: the device is the context's, and there is one binary for it.
        let program = unsafe {
            ClProgram::create(|code| {
                cl!(clCreateProgramWithBinary(
                    raw, 1, &device, &size, &mut start, no_status, code
                ))
            })
        };
        let program = program.map_err(|error| not_accepted(what, error))?;
        DriverProgram::build(context, program, what, "")
    }

    pub(super) fn create_kernel(&self, name: &str) -> Status<ClKernel> {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the program is alive.
        unsafe { ClKernel::create(|code| cl!(clCreateKernel(self.0.get(), name.as_ptr(), code))) }
    }

    /// What the driver tells of the kernels, for a source that Kiln cannot read. It must have
    /// been built with `-cl-kernel-arg-info`. The driver knows no sizes and resolves no typedefs.
    pub fn signatures(&self, context: &Context) -> Result<Vec<KernelSignature>> {
        let names = (self.0.ask_text(CL_PROGRAM_KERNEL_NAMES)).during("describe a program")?;
        let describe = |name: &str| {
            let kernel = self.create_kernel(name)?;
            let required: [usize; 3] =
                ask_work_group(&kernel, context, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
            let args =
                (0..kernel.ask(CL_KERNEL_NUM_ARGS)?).map(|index| describe_arg(&kernel, index));
            Ok(KernelSignature {
                name: name.to_owned(),
                args: args.collect::<Status<_>>()?,
                required_sub_group_size: None,
                required_local_size: match required {
                    [x, y, z] if x != 0 => Some([x as u32, y as u32, z as u32]),
                    _ => None,
                },
                hints: hints_among(&kernel.ask_text(CL_KERNEL_ATTRIBUTES)?),
            })
        };
        let signatures = names
            .split(';')
            .filter(|name| !name.is_empty())
            .map(describe);
        (signatures.collect::<Status<_>>()).during("describe a kernel")
    }
}

pub fn option_line(options: &[String]) -> Result<String> {
    let options: Vec<String> = options.iter().map(|option| quote(option)).collect();
    let line = Some(options.join(" ")).filter(|line| !line.contains('\0'));
    line.ok_or_else(|| Error::Argument("a build option holds a NUL byte".into()))
}

pub fn refusal(context: &Context, program: &ClProgram, what: &'static str, code: cl_int) -> Error {
    let (program, device) = (program.get(), context.device().raw().get());
    // SAFETY: both are alive, and there is room for `size` bytes.
    let log = Info::ask(|size, value, size_ret| unsafe {
        cl!(clGetProgramBuildInfo(
            program,
            device,
            CL_PROGRAM_BUILD_LOG,
            size,
            value,
            size_ret
        ))
    });
    let log = log
        .map(Info::into_text)
        .unwrap_or_default()
        .trim()
        .to_owned();
    Error::DriverBuild { what, code, log }
}

pub fn not_accepted(what: &'static str, code: cl_int) -> Error {
    let log = "it did not accept the module".into();
    Error::DriverBuild { what, code, log }
}

pub(super) fn ask_work_group<T: Plain>(
    kernel: &ClKernel,
    context: &Context,
    name: u32,
) -> Status<T> {
    let (kernel, device) = (kernel.get(), context.device().raw().get());
    // SAFETY: both are alive, and there is room for `size` bytes.
    single(|size, value| unsafe {
        cl!(clGetKernelWorkGroupInfo(
            kernel,
            device,
            name,
            size,
            value,
            ptr::null_mut()
        ))
    })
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

fn describe_arg(kernel: &ClKernel, index: u32) -> Status<KernelArg> {
    let ask = |name| {
        // SAFETY: the kernel is alive, and there is room for `size` bytes.
        Info::ask(|size, value, size_ret| unsafe {
            cl!(clGetKernelArgInfo(
                kernel.get(),
                index,
                name,
                size,
                value,
                size_ret
            ))
        })
    };
    let type_name = ask(CL_KERNEL_ARG_TYPE_NAME)?.into_text();
    let qualifiers: u64 = ask(CL_KERNEL_ARG_TYPE_QUALIFIER)?.first()?;
    let qualifiers: Vec<&str> = [
        (CL_KERNEL_ARG_TYPE_RESTRICT, "restrict"),
        (CL_KERNEL_ARG_TYPE_CONST, "const"),
        (CL_KERNEL_ARG_TYPE_VOLATILE, "volatile"),
    ]
    .into_iter()
    .filter_map(|(bit, word)| (qualifiers & u64::from(bit) != 0).then_some(word))
    .collect();
    let access = match ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)?.first()? {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => "read_only",
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => "write_only",
        CL_KERNEL_ARG_ACCESS_READ_WRITE => "read_write",
        _ => "none",
    };
    Ok(KernelArg {
        name: ask(CL_KERNEL_ARG_NAME)?.into_text(),
        address_space: match ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.first()? {
            CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
            CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
            CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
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
