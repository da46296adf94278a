//! `kiln compile`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use kiln_abi::gpu::{GpuArch, Sm};
use kiln_abi::host::LaunchFacts;
use kiln_abi::target::{AddressBits, VectorIsa};
use kiln_compiler::{EmitKind, HostKernel, Options, Program, SpirvVersion};
use kiln_jobs::files;
use kiln_jobs::terminal::{self, Rendered};

use crate::flags::{after_help, exit_with_usage_error, sizes};
use crate::output;

/// Compile a source to SPIR-V, LLVM IR, PTX, an AMD code object, CPU assembly or one of Kiln's stages
#[derive(Args)]
#[command(after_help = after_help("kiln compile saxpy.cl -DN=4 -o saxpy.spv"))]
pub struct CompileFlags {
    /// OpenCL C (.cl), C++ for OpenCL (.clcpp), SPIR-V (.spv), LLVM IR for spir64 (.ll or .bc), or one of Kiln's stages (.mlir)
    pub file: PathBuf,
    /// What to make
    #[arg(long, value_name = "KIND", default_value = "spirv")]
    pub emit: Emit,
    /// Where to write it, or `-` [default: standard output for text, else NAME.spv, .bc, .o or .hsaco]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The width of pointers and `size_t`
    #[arg(long, value_name = "32|64", default_value = "64", value_parser = address_bits)]
    pub address_bits: AddressBits,
    /// The GPU: sm_50 to sm_120 for `ptx` [default: sm_50], or gfx… for `amdgcn` and `hsaco`
    #[arg(long)]
    pub arch: Option<GpuArch>,
    /// The version of SPIR-V, 1.0 to 1.4 [default: 1.0]
    #[arg(long, value_name = "VERSION")]
    pub spirv_version: Option<SpirvVersion>,
    /// Optimise with this transform script instead of the default schedule
    #[arg(long, value_name = "FILE")]
    pub schedule: Option<PathBuf>,
    /// For `host` and `asm`: the kernel, if the source has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// For `host` and `asm`: the local size [default: the one that the kernel requires, else 64]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = local_size)]
    pub local: Option<[u32; 3]>,
    /// For `host` and `asm`: the processor [default: this one]
    #[arg(long, value_name = "sse2|avx2|avx512")]
    pub cpu: Option<VectorIsa>,
    /// Write the IR after each pass, with its time, to this folder
    #[arg(long, value_name = "DIR")]
    pub dump_ir: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    /// A SPIR-V module
    Spirv,
    /// SPIR-V as text
    SpirvAsm,
    /// LLVM IR as text
    Llvm,
    /// LLVM bitcode
    Bitcode,
    /// PTX for NVIDIA's OpenCL driver
    Ptx,
    /// A relocatable code object for an AMD GPU
    Amdgcn,
    /// That object, linked for ROCm to load
    Hsaco,
    /// The cir dialect
    Cir,
    /// cir with the index dialect, before lowering
    Index,
    /// The llvm dialect
    Mlir,
    /// One kernel as vectorised cir, for the CPU
    Host,
    /// The x86-64 assembly of that
    Asm,
}

enum Product {
    /// All kernels, for one work-item at a time.
    Program(EmitKind),
    VectorizedIr,
    Assembly,
}

fn local_size(text: &str) -> Result<[u32; 3], &'static str> {
    let given = sizes(text)?;
    let items = given
        .iter()
        .fold(1, |items, &size| size.saturating_mul(items));
    if !(1..=1 << 16).contains(&items) {
        return Err("expected a work-group of 1 to 65536 work-items");
    }
    Ok([0, 1, 2].map(|dimension| given.get(dimension).map_or(1, |&size| size as u32)))
}

fn address_bits(text: &str) -> Result<AddressBits, &'static str> {
    let bits = text.parse().ok().and_then(AddressBits::from_bits);
    bits.ok_or("expected 32 or 64")
}

pub fn compile(flags: &CompileFlags, build_options: &[String]) -> Result<()> {
    let (product, binary_extension) = product(flags);
    let mut options = Options::parse(build_options)?;
    options.spirv_version = flags.spirv_version;
    options.settings.dump_ir = flags.dump_ir.clone().or(options.settings.dump_ir);
    options.schedule = flags
        .schedule
        .as_deref()
        .map(files::read_schedule)
        .transpose()?;
    let (name, text) = (
        flags.file.to_string_lossy(),
        files::read_source(&flags.file)?,
    );
    let program = Program::compile(&name, &text, &options, flags.address_bits);
    let program = program.map_err(Rendered::from)?;
    if !program.warnings().diagnostics.is_empty() {
        terminal::note(program.warnings().render(terminal::colour()));
    }
    let bytes = match product {
        Product::Program(kind) => program.emit(kind),
        Product::VectorizedIr => {
            let (kernel, facts) = host_kernel(&program, flags)?;
            kernel.vectorized_text(&facts)
        }
        Product::Assembly => {
            let (kernel, facts) = host_kernel(&program, flags)?;
            kernel.assembly(&facts)
        }
    };
    let bytes = bytes.map_err(Rendered::from)?;
    let default = binary_extension.map(|extension| in_current_folder(&flags.file, extension));
    let is_source = |path: &PathBuf| {
        path.canonicalize()
            .is_ok_and(|path| Some(path) == flags.file.canonicalize().ok())
    };
    ensure!(
        flags.output.is_some() || !default.as_ref().is_some_and(is_source),
        "the output would replace `{name}`: name another file with `-o`"
    );
    match flags.output.clone().or(default) {
        Some(path) if path != Path::new("-") => files::write(&path, &bytes),
        _ => output::print_bytes(&bytes),
    }
}

/// The kernel that the flags choose, and the facts of an everyday launch of it.
fn host_kernel(program: &Program, flags: &CompileFlags) -> Result<(HostKernel, LaunchFacts)> {
    let name = match (&flags.kernel, program.kernels()) {
        (Some(name), _) => name,
        (None, [only]) => &only.name,
        (None, []) => bail!("{} has no kernel", flags.file.display()),
        (None, several) => {
            let names = Vec::from_iter(several.iter().map(|kernel| kernel.name.as_str()));
            bail!("choose a kernel with `--kernel`: {}", names.join(", "))
        }
    };
    let cpu = flags
        .cpu
        .or_else(VectorIsa::detect)
        .unwrap_or(VectorIsa::Sse2);
    let kernel = program.host_kernel(name, cpu).map_err(Rendered::from)?;
    let required = kernel.signature().required_local_size;
    let local = flags.local.or(required).unwrap_or([64, 1, 1]);
    if let Some([x, y, z]) = required.filter(|&required| required != local) {
        bail!("`{name}` requires the local size {x},{y},{z}");
    }
    Ok((kernel, LaunchFacts::usual(local)))
}

/// What to make, and the extension of its file if it is not text. Wrong usage ends the process.
fn product(flags: &CompileFlags) -> (Product, Option<&'static str>) {
    let require = |condition: bool, message| {
        if !condition {
            exit_with_usage_error(message)
        }
    };
    require(
        flags.arch.is_none() || matches!(flags.emit, Emit::Ptx | Emit::Amdgcn | Emit::Hsaco),
        "`--arch` is for `--emit ptx`, `amdgcn` and `hsaco`",
    );
    require(
        flags.spirv_version.is_none() || matches!(flags.emit, Emit::Spirv | Emit::SpirvAsm),
        "`--spirv-version` is for `--emit spirv` and `--emit spirv-asm`",
    );
    require(
        (flags.kernel.is_none() && flags.local.is_none() && flags.cpu.is_none())
            || matches!(flags.emit, Emit::Host | Emit::Asm),
        "`--kernel`, `--local` and `--cpu` are for `--emit host` and `--emit asm`",
    );
    let gpu = |is_nvidia, message| {
        let arch = flags.arch.unwrap_or(GpuArch::Nvidia(Sm::oldest()));
        require(arch.is_nvidia() == is_nvidia, message);
        let is_wide = flags.address_bits == AddressBits::Bits64;
        require(is_wide, "PTX and AMD code objects have 64-bit addresses");
        arch
    };
    let (kind, extension) = match flags.emit {
        Emit::Host => return (Product::VectorizedIr, None),
        Emit::Asm => return (Product::Assembly, None),
        Emit::Spirv => (EmitKind::Spirv, Some("spv")),
        Emit::SpirvAsm => (EmitKind::SpirvAsm, None),
        Emit::Llvm => (EmitKind::Llvm, None),
        Emit::Bitcode => (EmitKind::Bitcode, Some("bc")),
        Emit::Ptx => (
            EmitKind::Gpu(gpu(true, "`--emit ptx` takes an `--arch` such as sm_90")),
            None,
        ),
        Emit::Amdgcn => (
            EmitKind::Gpu(gpu(
                false,
                "`--emit amdgcn` needs an `--arch` such as gfx90a",
            )),
            Some("o"),
        ),
        Emit::Hsaco => (
            EmitKind::Hsaco(gpu(
                false,
                "`--emit hsaco` needs an `--arch` such as gfx90a",
            )),
            Some("hsaco"),
        ),
        Emit::Cir => (EmitKind::Cir, None),
        Emit::Index => (EmitKind::Index, None),
        Emit::Mlir => (EmitKind::Mlir, None),
    };
    (Product::Program(kind), extension)
}

fn in_current_folder(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}
