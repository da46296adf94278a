//! Entry points, and what drivers read about a kernel's arguments.

use kiln_abi::signature::KernelArg;
use kiln_dialects::llvm::Func;
use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel, FunctionControl, Op, StorageClass};

use crate::Version;
use crate::binary::{Id, Writer, string};
use crate::callee::Callee;
use crate::program::{Needs, Program};

/// Call this once all functions are written, as the interface depends on the module's version.
/// `needs` are those of the kernel and of all that it calls or names.
pub fn add_entry_point<'a>(
    writer: &mut Writer,
    program: &Program,
    kernel: Func,
    is_called: bool,
    needs: impl Iterator<Item = &'a Needs>,
) {
    let module = program.module;
    let (name, callee) = (
        kernel.name(module),
        &program.functions[&kernel.sym_name(module)],
    );
    let id = if is_called {
        writer.name(callee.id, &format!("{name}.body"));
        write_wrapper(writer, callee)
    } else {
        callee.id
    };
    writer.name(id, name);

    let (mut interface, mut forbids_contraction) = (Vec::new(), false);
    for needs in needs {
        let listed = needs.interface.iter().filter(|variable| {
            writer.version() >= Version::V1_4
                || matches!(
                    writer.as_pointer(variable.ty),
                    Some((StorageClass::Input, _))
                )
        });
        interface.extend(listed.map(|variable| variable.id));
        forbids_contraction |= needs.forbids_contraction;
    }
    interface.sort_unstable();
    interface.dedup();
    writer.entry_points.push(
        Op::EntryPoint,
        &[
            &[ExecutionModel::Kernel as u32, id],
            &string(name),
            &interface,
        ],
    );

    let mut set_mode = |mode: ExecutionMode, literals: &[u32]| {
        writer
            .execution_modes
            .push(Op::ExecutionMode, &[&[id, mode as u32], literals]);
    };
    if forbids_contraction {
        set_mode(ExecutionMode::ContractionOff, &[]);
    }
    if let Some(&[x, y, z]) = kernel.reqd_work_group_size(module) {
        set_mode(ExecutionMode::LocalSize, &[x, y, z].map(|size| size as u32));
    }
    if let Some(signature) = kernel.signature(module) {
        if let Some(size) = signature.required_sub_group_size {
            set_mode(ExecutionMode::SubgroupSize, &[size]);
            writer.require(Capability::SubgroupDispatch);
            writer.require_version(Version::V1_1);
        }
        note_args(writer, "type", name, &signature.args, |arg| &arg.type_name);
        note_args(writer, "type_qual", name, &signature.args, |arg| {
            &arg.type_qualifiers
        });
        for note in crate::summary::notes(&signature) {
            writer.note(&note);
        }
    }
}

/// An entry point may not be called, so a kernel that is gets one of its own.
fn write_wrapper(writer: &mut Writer, callee: &Callee) -> Id {
    let (wrapper, params) = callee.write_header(writer, FunctionControl::NONE);
    let args: Vec<Id> = params.iter().map(|param| param.id).collect();
    let (void, label, call) = (
        writer.type_id(callee.result),
        writer.new_id(),
        writer.new_id(),
    );
    let code = &mut writer.functions;
    code.push(Op::Label, &[&[label]]);
    code.push(Op::FunctionCall, &[&[void, call, callee.id], &args]);
    code.push(Op::Return, &[]);
    code.push(Op::FunctionEnd, &[]);
    wrapper
}

/// SPIR-V has no place for C's type names. Khronos's translator reads them from such strings.
fn note_args(
    writer: &mut Writer,
    key: &str,
    kernel: &str,
    args: &[KernelArg],
    field: fn(&KernelArg) -> &str,
) {
    let list: String = args.iter().flat_map(|arg| [field(arg), ","]).collect();
    writer.note(&format!("kernel_arg_{key}.{kernel}.{list}"));
}
