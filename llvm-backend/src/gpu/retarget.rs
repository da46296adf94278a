//! Fits a module that was made for SPIR to a GPU.
//!
//! Types keep SPIR's address spaces until they are written out, when private and generic pointers
//! both become flat ones. The result is therefore fit only for `assembly::write`.

use kiln_abi::gpu::GpuArch;
use kiln_abi::signature::KernelArg;
use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{Builtin, Emit, Overload};
use kiln_dialects::llvm::{
    self, Build, CallConv, CastKind, Func, Instruction, Linkage, NoWrap, ParamAttrs, pointer_space,
};
use kiln_ir::{
    AddressSpace, Builder, InsertPoint, Module, Op, Span, Symbol, Type, Value, ValueMap,
};
use rustc_hash::{FxHashMap, FxHashSet};

use kiln_llvm_client::GpuJob;

use super::{cuda, local_pointers, printf, textures};

const PRIVATE: u32 = AddressSpace::Private as u32;
const LOCAL: u32 = AddressSpace::Local as u32;
const GENERIC: u32 = AddressSpace::Generic as u32;
const AMD_STACK: u32 = 5;

/// Zero is a good address in local memory. So a local pointer's number, and its bits in memory, are
/// its address plus this, and the null pointer lies this far below zero.
const LOCAL_BIAS: i64 = 1 << 24;

pub struct Kernel {
    pub name: String,
    /// No launch of it has a short group.
    pub is_uniform: bool,
    pub required_size: Option<[u32; 3]>,
    /// The position of each image and sampler, with its word in `nvvm.annotations`.
    pub handles: Vec<(u64, &'static str)>,
}

pub fn retarget(module: &mut Module, job: GpuJob) -> Result<Vec<Kernel>, String> {
    let arch = job.arch;
    if arch.is_nvidia() {
        printf::rewrite_calls(module)?;
        name_samplers(module)?;
    } else {
        local_pointers::widen_in_memory(module);
    }
    let synchronising = callers_of(module, |function| {
        let mut ops = module.nested_ops(function.0).into_iter();
        orders_memory(function.name(module)) || ops.any(|op| module.is::<llvm::Fence>(op))
    });
    let asking = callers_of(module, |function| {
        job.is_for_cuda && is_query(function.name(module))
    });
    let mut renamed = FxHashMap::default();
    let mut kernels = Vec::new();
    for function in Vec::from_iter(llvm::functions(module)) {
        // PTX can name an image or a sampler only in the kernel itself, and under CUDA only that
        // knows the launch.
        if arch.is_nvidia()
            && function.entry_block(module).is_some()
            && (!handles(module, function).is_empty()
                || asking.contains(&function.sym_name(module)))
        {
            function.set_no_inline(module, false);
            function.set_always_inline(module, true);
        }
        if function.cconv(module) == CallConv::SpirKernel {
            let name = function.sym_name(module);
            check_sub_group_size(module, function, arch)?;
            use_restrict(module, function, synchronising.contains(&name));
            kernels.push(add_entry_point(module, function, job));
            renamed.insert(name, function.sym_name(module));
        }
        function.set_cconv(module, CallConv::C);
    }
    if kernels.is_empty() {
        return Err(format!(
            "cannot make code for {arch} of a source with no kernel"
        ));
    }
    for op in module.nested_ops(module.root()) {
        retarget_op(module, op, arch, &renamed);
    }
    Ok(kernels)
}

fn check_sub_group_size(module: &Module, kernel: Func, arch: GpuArch) -> Result<(), String> {
    let (signature, size) = (kernel.signature(module), arch.sub_group_size());
    match signature.and_then(|signature| signature.required_sub_group_size) {
        Some(required) if required != size => Err(format!(
            "kernel `{}` requires sub-groups of {required} work-items, but those of {arch} have {size}",
            kernel.name(module)
        )),
        _ => Ok(()),
    }
}

fn at_end(module: &mut Module) -> Builder<'_> {
    let end = InsertPoint::End(module.body());
    Builder::new(module, end, Span::UNKNOWN)
}

fn handles(module: &Module, function: Func) -> Vec<(u64, &'static str)> {
    let annotation = |ty| textures::annotation(llvm::target_type(module, ty)?.handle()?);
    let params = (0..).zip(function.param_types(module));
    params
        .filter_map(|(at, &ty)| Some((at, annotation(ty)?)))
        .collect()
}

/// In PTX each sampler is a variable, so each gets a function of its own.
fn name_samplers(module: &mut Module) -> Result<(), String> {
    let Some(literal) = module.lookup(Builtin::SamplerLiteral.name()).map(Func) else {
        return Ok(());
    };
    let mut declared = FxHashMap::default();
    for op in module.nested_ops(module.root()) {
        let call = module.cast::<llvm::Call>(op);
        let Some(call) = call.filter(|call| call.callee(module) == literal.sym_name(module)) else {
            continue;
        };
        let flags = call
            .args(module)
            .first()
            .and_then(|&flags| module.constant_int(flags));
        let flags = flags.ok_or("a sampler's flags must be a constant")?;
        let function = *declared.entry(flags).or_insert_with(|| {
            let name = format!("{}{flags}", textures::SAMPLER_PREFIX);
            let result = literal.result_type(module);
            Func::declare(&mut at_end(module), &name, &[], result, CallConv::C)
        });
        let sampler = Builder::before(module, op).call(function, &[]);
        module.replace_op(op, sampler.as_slice());
    }
    module.erase(literal.0);
    Ok(())
}

fn orders_memory(symbol: &str) -> bool {
    Overload::demangle(symbol, AddressBits::Bits64).is_some_and(|overload| {
        overload.builtin().is_convergent() || overload.emit() == Emit::Fence
    })
}

fn is_query(symbol: &str) -> bool {
    Overload::demangle(symbol, AddressBits::Bits64).is_some_and(|it| it.emit() == Emit::WorkItem)
}

/// The functions that are wanted, and all that call one of them, however indirectly.
fn callers_of(module: &Module, is_wanted: impl Fn(Func) -> bool) -> FxHashSet<Symbol> {
    let (mut pending, mut callers) = (Vec::new(), FxHashMap::<Symbol, Vec<Symbol>>::default());
    for function in llvm::functions(module) {
        let (name, ops) = (function.sym_name(module), module.nested_ops(function.0));
        if is_wanted(function) {
            pending.push(name);
        }
        for call in ops
            .into_iter()
            .filter_map(|op| module.cast::<llvm::Call>(op))
        {
            callers.entry(call.callee(module)).or_default().push(name);
        }
    }
    let mut found = FxHashSet::default();
    while let Some(name) = pending.pop() {
        found.insert(name);
        pending.extend(callers.remove(&name).unwrap_or_default());
    }
    found
}

/// LLVM takes `noalias` to mean that not even a barrier changes the memory, but other work-items
/// may write it through the same pointer. Nobody writes what is both `restrict` and `const`.
fn use_restrict(module: &mut Module, kernel: Func, synchronises: bool) {
    let args = kernel
        .signature(module)
        .map_or(Vec::new(), |signature| signature.args);
    let is_const = |index| {
        args.get(index)
            .is_some_and(|arg: &KernelArg| arg.type_qualifiers.contains("const"))
    };
    let attrs = (0..kernel.param_types(module).len()).map(|index| {
        let attrs = ParamAttrs::of(module, kernel.0, index);
        ParamAttrs {
            noalias: attrs.noalias && (is_const(index) || !synchronises),
            readonly: attrs.readonly || attrs.noalias && is_const(index),
            ..attrs
        }
    });
    let attrs: Vec<ParamAttrs> = attrs.collect();
    ParamAttrs::attach_all(module, kernel.0, &attrs);
}

/// Makes `body` a plain function, and adds one that takes arguments as the driver passes them.
fn add_entry_point(module: &mut Module, body: Func, job: GpuJob) -> Kernel {
    let arch = job.arch;
    let (name, signature) = (body.name(module).to_owned(), body.signature(module));
    let mut types = body.param_types(module).to_vec();
    let declared = (0..types.len()).map(|index| ParamAttrs::of(module, body.0, index));
    let declared: Vec<ParamAttrs> = declared.collect();
    let symbol = module.symbol(&format!("{name}.body"));
    body.set_sym_name(module, symbol);
    body.set_linkage(module, Linkage::Internal);
    body.set_no_inline(module, false);
    body.set_always_inline(module, true);
    ParamAttrs::attach_all(module, body.0, &vec![ParamAttrs::default(); types.len()]);

    // An AMD kernel takes a struct as a value, and not as a pointer to a copy.
    let as_value = |attrs: &ParamAttrs| attrs.byval.filter(|_| !arch.is_nvidia());
    let mut attrs = declared.clone();
    for (ty, attrs) in types.iter_mut().zip(&mut attrs) {
        if let Some(structure) = as_value(attrs) {
            (*ty, *attrs) = (structure, ParamAttrs::default());
        }
    }
    if job.is_for_cuda {
        cuda::change_parameters(&mut types, &mut attrs);
    }
    let b = &mut at_end(module);
    let entry = Func::declare(b, &name, &types, None, CallConv::C);
    entry.set_no_unwind(b, true);
    entry.set_convergent(b, true);
    ParamAttrs::attach_all(b, entry.0, &attrs);
    if let Some(signature) = signature.as_ref().filter(|_| !job.is_for_cuda) {
        signature.attach(b, entry.0);
    }

    let block = entry.add_entry_block(b);
    b.point = InsertPoint::End(block);
    let mut args = b.args(block).to_vec();
    for (arg, attrs) in args.iter_mut().zip(&declared) {
        if let Some(structure) = as_value(attrs) {
            let one = b.int(1, Type::I32);
            let copy = llvm::Alloca::build(b, one, structure, attrs.align, Type::llvm_ptr(PRIVATE));
            llvm::Store::build(b, *arg, copy, attrs.align, false);
            *arg = copy;
        }
    }
    if job.is_for_cuda {
        cuda::restore_arguments(b, body, &mut args);
    }
    b.call(body, &args);
    llvm::Return::build(b, None);
    Kernel {
        name,
        is_uniform: b.attr(b.root(), llvm::NON_UNIFORM_GROUPS).is_none(),
        handles: handles(b, entry),
        required_size: signature.and_then(|signature| signature.required_local_size),
    }
}

fn retarget_op(module: &mut Module, op: Op, arch: GpuArch, renamed: &FxHashMap<Symbol, Symbol>) {
    // OpenCL's atomics need not be seen by the host, which LLVM would otherwise provide for.
    let device = module.symbol(if arch.is_nvidia() { "device" } else { "agent" });
    match Instruction::of(module, op) {
        Instruction::Call(call) => {
            call.set_cconv(module, CallConv::C);
            if let Some(&name) = renamed.get(&call.callee(module)) {
                call.set_callee(module, name);
            }
        }
        Instruction::AtomicRmw(update) => update.set_syncscope(module, Some(device)),
        Instruction::CmpXchg(exchange) => exchange.set_syncscope(module, Some(device)),
        Instruction::Alloca(slot) if !arch.is_nvidia() => {
            let (count, ty) = (module.operands(op)[0], slot.elem_type(module));
            let (align, b) = (slot.alignment(module), &mut Builder::before(module, op));
            let slot = llvm::Alloca::build(b, count, ty, align, Type::llvm_ptr(AMD_STACK));
            let flat = b.convert(CastKind::AddrSpaceCast, slot, Type::llvm_ptr(PRIVATE));
            module.replace_op(op, &[flat]);
        }
        Instruction::Zero(_) if space_of(module, module.result(op)) == Some(LOCAL) => {
            let b = &mut Builder::before(module, op);
            let address = b.int(-LOCAL_BIAS, Type::I64);
            let null = b.convert(CastKind::IntToPtr, address, Type::llvm_ptr(LOCAL));
            module.replace_op(op, &[null]);
        }
        Instruction::Store(store) if space_of(module, store.value(module)) == Some(LOCAL) => {
            let b = &mut Builder::before(module, op);
            let biased = moved(b, store.value(b), LOCAL_BIAS);
            b.set_operand(op, 0, biased);
        }
        Instruction::Load(_) if space_of(module, module.result(op)) == Some(LOCAL) => {
            let b = &mut Builder::before(module, op);
            let load = b.clone_op(op, &mut ValueMap::default());
            let pointer = moved(b, b.result(load), -LOCAL_BIAS);
            module.replace_op(op, &[pointer]);
        }
        Instruction::Cast(cast) => retarget_cast(module, cast),
        _ => {}
    }
}

fn space_of(module: &Module, value: Value) -> Option<u32> {
    pointer_space(module.ty(value))
}

fn moved(b: &mut Builder, pointer: Value, bytes: i64) -> Value {
    let bytes = b.int(bytes, Type::I64);
    b.offset(pointer, bytes, Type::I8, NoWrap::NONE)
}

fn retarget_cast(module: &mut Module, cast: llvm::Cast) {
    let (input, result) = (cast.input(module), cast.result(module));
    let (spaces, ty) = (
        (space_of(module, input), space_of(module, result)),
        module.ty(result),
    );
    let b = &mut Builder::before(module, cast.op);
    let replacement = match spaces {
        (Some(PRIVATE | GENERIC), Some(PRIVATE | GENERIC)) => input,
        (Some(LOCAL), None) => {
            let biased = moved(b, input, LOCAL_BIAS);
            b.convert(CastKind::PtrToInt, biased, ty)
        }
        (None, Some(LOCAL)) => {
            let biased = b.convert(CastKind::IntToPtr, input, ty);
            moved(b, biased, -LOCAL_BIAS)
        }
        _ => return,
    };
    module.replace_op(cast.op, &[replacement]);
}
