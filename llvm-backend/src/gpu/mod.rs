//! PTX for NVIDIA's OpenCL driver or for CUDA, and code objects for AMD's.
//!
//! The input is the module that is made for 64-bit SPIR. `retarget` fits it to a GPU, `library`
//! defines its primitives, and LLVM optimises the whole. docs/gpus.md says what the output
//! assumes of each driver.

mod cuda;
mod division;
mod library;
mod local_pointers;
mod printf;
mod retarget;
mod textures;

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module as LlvmModule};
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use inkwell::values::FunctionValue;
use kiln_abi::debug::DebugInfo;
use kiln_abi::gpu::GpuArch;
use kiln_abi::target::AddressBits;
use kiln_dialects::llvm;
use kiln_ir::{AddressSpace, Module};
use kiln_llvm_client::GpuJob;

use crate::{assembly, dump, load, run_passes};
use retarget::Kernel;

/// LLVM's numbers for the calling conventions of kernels.
const PTX_KERNEL: u32 = 71;
const AMDGPU_KERNEL: u32 = 91;

/// As for clang, an AMD kernel with no `reqd_work_group_size` takes groups up to this size.
const AMD_DEFAULT_GROUP_LIMIT: u64 = 256;

pub fn compile(
    context: &Context,
    mut source: Module,
    debug_info: Option<&DebugInfo>,
    job: GpuJob,
) -> Result<Vec<u8>, String> {
    let is_spir = llvm::triple(&source).is_none_or(|triple| triple.starts_with("spir"));
    if !is_spir || llvm::address_bits(&source) != AddressBits::Bits64 {
        return Err(format!(
            "code for {} is made from a module for 64-bit SPIR",
            job.arch
        ));
    }
    let machine = target_machine(job)?;
    let kernels = retarget::retarget(&mut source, job)?;
    let layout = machine.get_target_data().get_data_layout();
    let options = assembly::Options {
        target: Some((triple(job), &layout.as_str().to_string_lossy())),
        gpu_image_type: Some(match job.arch {
            GpuArch::Nvidia(_) => "i64",
            GpuArch::Amd(_) => "ptr addrspace(4)",
        }),
        constant_is_global: job.is_for_cuda,
        // Kiln's linker for AMD's objects takes no sections of DWARF.
        debug_info: debug_info.filter(|_| job.arch.is_nvidia()),
        ..assembly::Options::default()
    };
    let module = load(context, assembly::write(&source, &options)?)?;
    division::allow_opencl_error(context, &module);
    library::link(context, &module, job)?;
    keep_bodies(context, &module);
    export_only(context, &module, &kernels, job);
    align_local_arrays(&module, &machine);
    if job.flushes_denormals {
        let mode = context.create_string_attribute("denormal-fp-math-f32", "preserve-sign");
        add_to_definitions(&module, mode);
    }

    let run = |passes| run_passes(&module, passes, &machine);
    run("globaldce,always-inline")?;
    if job.is_for_cuda {
        run("globaldce")?;
        cuda::pass_launch(&module)?;
    }
    if job.optimize {
        // The whole pipeline makes relative look-up tables, with calls that are invalid for AMD's
        // constant memory.
        run(if job.arch.is_nvidia() {
            "default<O3>"
        } else {
            "lto-pre-link<O3>"
        })?;
        // This catches the fault of `sroa` that `host::compile` describes.
        let is_broken = |error| format!("LLVM's optimiser broke the module: {error}");
        module.verify().map_err(is_broken)?;
    } else if kernels.iter().any(|kernel| !kernel.handles.is_empty()) {
        // PTX cannot keep an image or a sampler in memory.
        run("function(sroa)")?;
    }
    if job.exact_division {
        division::round_correctly(context, &module);
    } else if job.arch.is_nvidia() {
        run("function(scalarizer)")?;
        division::use_ptx_approximations(context, &module, job.flushes_denormals)?;
    }
    dump::save_if_asked(&module, &machine)?;

    let form = match job.arch {
        GpuArch::Nvidia(_) => FileType::Assembly,
        GpuArch::Amd(_) => FileType::Object,
    };
    let code = machine.write_to_memory_buffer(&module, form);
    let code = code.map_err(|error| error.to_string())?;
    Ok(match job.arch {
        GpuArch::Nvidia(_) => {
            let ptx = textures::mend(&String::from_utf8_lossy(code.as_slice()));
            // LLVM flushes `half` whenever it does `float`, which OpenCL does not allow.
            ptx.replace(".ftz.f16", ".f16").into()
        }
        GpuArch::Amd(_) => code.as_slice().to_vec(),
    })
}

/// Programs read arrays of scalars as vectors, which a GPU must find aligned. So each variable in
/// local memory gets as much alignment as divides its size, up to that of the widest access.
fn align_local_arrays(module: &LlvmModule, machine: &TargetMachine) {
    let (layout, local) = (
        machine.get_target_data(),
        (AddressSpace::Local as u16).into(),
    );
    for variable in module.get_globals() {
        if variable.as_pointer_value().get_type().get_address_space() == local {
            let size = layout.get_abi_size(&variable.get_value_type());
            variable.set_alignment(
                variable
                    .get_alignment()
                    .max(1 << (size | 16).trailing_zeros()),
            );
        }
    }
}

fn triple(job: GpuJob) -> &'static str {
    match job.arch {
        GpuArch::Nvidia(_) if job.is_for_cuda => "nvptx64-nvidia-cuda",
        GpuArch::Nvidia(_) => "nvptx64-nvidia-nvcl",
        GpuArch::Amd(_) => "amdgcn-amd-amdhsa",
    }
}

fn target_machine(job: GpuJob) -> Result<TargetMachine, String> {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let config = InitializationConfig {
            disassembler: false,
            ..InitializationConfig::default()
        };
        Target::initialize_nvptx(&config);
        Target::initialize_amd_gpu(&config);
    });
    let features = match job.arch {
        GpuArch::Nvidia(sm) => format!("+ptx{}", sm.ptx_version()),
        GpuArch::Amd(_) => String::new(),
    };
    let level = match job.optimize {
        true => OptimizationLevel::Aggressive,
        false => OptimizationLevel::None,
    };
    let (triple, cpu) = (TargetTriple::create(triple(job)), job.arch.to_string());
    Target::from_triple(&triple)
        .map_err(|error| error.to_string())?
        .create_target_machine(
            &triple,
            &cpu,
            &features,
            level,
            RelocMode::PIC,
            CodeModel::Default,
        )
        .ok_or_else(|| format!("LLVM cannot make code for {cpu}"))
}

/// LLVM's AMD passes know OpenCL's built-ins by the start of a name, and would replace their calls.
fn keep_bodies(context: &Context, module: &LlvmModule) {
    let attribute =
        context.create_enum_attribute(Attribute::get_named_enum_kind_id("nobuiltin"), 0);
    add_to_definitions(module, attribute);
}

fn add_to_definitions(module: &LlvmModule, attribute: Attribute) {
    for function in module
        .get_functions()
        .filter(|f| f.count_basic_blocks() > 0)
    {
        function.add_attribute(AttributeLoc::Function, attribute);
    }
}

/// Makes entry points of `kernels`, and lets LLVM drop whatever they do not use.
fn export_only<'c>(context: &'c Context, module: &LlvmModule<'c>, kernels: &[Kernel], job: GpuJob) {
    let functions = module.get_functions().map(FunctionValue::as_global_value);
    for global in functions.chain(module.get_globals()) {
        if !global.is_declaration() {
            global.set_linkage(Linkage::Internal);
        }
    }
    for kernel in kernels {
        let function = module.get_function(&kernel.name);
        let function = function.expect("linking keeps the names of external functions");
        function.set_linkage(Linkage::External);
        let add = |key, value: &str| {
            let attribute = context.create_string_attribute(key, value);
            function.add_attribute(AttributeLoc::Function, attribute);
        };
        if job.arch.is_nvidia() {
            function.set_call_conventions(PTX_KERNEL);
            annotate_handles(context, module, function, kernel);
            if let Some([x, y, z]) = kernel.required_size {
                add("nvvm.reqntid", &format!("{x},{y},{z}"));
                if job.takes_all_registers {
                    add("nvvm.minctasm", "1");
                }
            }
        } else {
            function.set_call_conventions(AMDGPU_KERNEL);
            (function.as_global_value()).set_visibility(inkwell::GlobalVisibility::Protected);
            let items =
                |size: [u32; 3]| size.map(u64::from).into_iter().fold(1, u64::saturating_mul);
            let (least, most) = (kernel.required_size.map(items))
                .map_or((1, AMD_DEFAULT_GROUP_LIMIT), |items| (items, items));
            add("amdgpu-flat-work-group-size", &format!("{least},{most}"));
            add("uniform-work-group-size", &kernel.is_uniform.to_string());
        }
    }
}

/// Tells LLVM which of a PTX kernel's parameters are images and samplers.
fn annotate_handles<'c>(
    context: &'c Context,
    module: &LlvmModule<'c>,
    function: FunctionValue<'c>,
    kernel: &Kernel,
) {
    for &(position, annotation) in &kernel.handles {
        let node = context.metadata_node(&[
            function.as_global_value().as_pointer_value().into(),
            context.metadata_string(annotation).into(),
            context.i32_type().const_int(position, false).into(),
        ]);
        (module.add_global_metadata("nvvm.annotations", &node)).expect("it is a node");
    }
}
