//! The built-ins of host code that get their bodies after the optimizer has run.

use kiln_abi::host::HandleFact;
use kiln_abi::target::{Target, VectorIsa};
use kiln_dialects::builtin::{Builtin, Overload};
use kiln_dialects::cir::{self, Alloca, Build, Call, CallBuiltin};
use kiln_ir::{Builder, InsertPoint, Module, Report, Span, Symbol, Type};
use rustc_hash::FxHashMap;

/// Gives a prepared kernel the code for the images and samplers of a launch, and prepares it again.
pub(crate) fn link_images(
    module: &mut Module,
    kernel: cir::Func,
    isa: VectorIsa,
    handles: &[HandleFact],
) -> Result<(), Report> {
    kiln_builtins::link_images(module, kernel, isa, handles)?;
    kiln_vectorizer::prepare_for_host(module, kernel, isa)
}

/// Turns the out-of-line built-ins into calls. Until then they are pure ops, which the optimizer
/// and the vectoriser take as they do any other.
pub(crate) fn link_out_of_line(module: &mut Module, isa: VectorIsa) -> Result<(), Report> {
    let ops = module.nested_ops(module.root()).into_iter();
    let calls = ops.filter_map(|op| module.cast::<CallBuiltin>(op));
    let calls = calls.filter(|call| call.builtin(module).is_some_and(Builtin::is_out_of_line));
    let mut callees = FxHashMap::default();
    for call in Vec::from_iter(calls) {
        let overload = call.lane_overload(module).ok_or_else(|| {
            let name = module.str(call.name(module));
            Report::message(format!("the built-in `{name}` does not take these types"))
        })?;
        let argument = call.args(module)[0];
        let ty = module.ty(argument);
        let key = (call.name(module), ty.element());
        let callee = match callees.get(&key) {
            Some(&callee) => callee,
            None => define(module, &overload, isa)?,
        };
        callees.insert(key, callee);

        let b = &mut Builder::before(module, call.0);
        // Only a slot that asks for it aligns the frame, and with it what is spilled around the call.
        let size = cir::store_size(b, ty);
        let align = size.next_power_of_two().min(64);
        let (lanes, count) = (
            Alloca::build(b, size, align),
            b.int(ty.lanes().into(), Type::I32),
        );
        b.store(lanes, argument, align);
        Call::build(b, &[lanes, count], callee, &[]);
        let result = b.load(lanes, ty, align);
        module.replace_op(call.0, &[result]);
    }
    Ok(())
}

fn define(module: &mut Module, overload: &Overload, isa: VectorIsa) -> Result<Symbol, Report> {
    let (mut library, function) = kiln_builtins::for_each_lane(overload, Target::Host(isa))?;
    kiln_vectorizer::prepare_for_host(&mut library, function, isa)?;
    let end = InsertPoint::End(module.body());
    for op in library.ops(library.body()) {
        Builder::new(module, end, Span::UNKNOWN).import_op(&library, op);
    }
    Ok(module.symbol(function.name(&library)))
}
