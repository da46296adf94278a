//! Saves what LLVM made of a module, for someone who is tuning Kiln.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use inkwell::module::Module;
use inkwell::targets::{FileType, TargetMachine};

const MAX_NAME_LENGTH: usize = 100;

pub fn save_if_asked(module: &Module, machine: &TargetMachine) -> Result<(), String> {
    let Some(folder) = env::var_os("KILN_LLVM_DUMP")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
    else {
        return Ok(());
    };
    let ir = module.print_to_string();
    // Code generation changes the module that it is given.
    let assembly = machine
        .write_to_memory_buffer(&module.clone(), FileType::Assembly)
        .map_err(|error| error.to_string())?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(ir.to_bytes()) as u32;
    let stem = folder.join(format!("{}-{hash:08x}", first_function_name(module)));
    fs::create_dir_all(&folder)
        .and_then(|()| write_whole(&stem.with_extension("ll"), ir.to_bytes()))
        .and_then(|()| write_whole(&stem.with_extension("s"), assembly.as_slice()))
        .map_err(|error| {
            format!(
                "cannot write to {}, which KILN_LLVM_DUMP names: {error}",
                folder.display()
            )
        })
}

/// Made safe for a file's name.
fn first_function_name(module: &Module) -> String {
    let defined = module
        .get_functions()
        .find(|function| function.count_basic_blocks() > 0);
    let name = defined
        .as_ref()
        .map_or(c"module", |function| function.get_name());
    let safe = |&byte: &u8| {
        if byte.is_ascii_alphanumeric() {
            char::from(byte)
        } else {
            '_'
        }
    };
    name.to_bytes()
        .iter()
        .take(MAX_NAME_LENGTH)
        .map(safe)
        .collect()
}

fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial = path.with_added_extension(format!("{}.partial", process::id()));
    fs::write(&partial, bytes)?;
    fs::rename(partial, path)
}
