//! Shows the checker the built-ins that it must judge by their arguments: those of images, and
//! asynchronous copies.

use kiln_abi::check::{AccessKind, Hook, Plan, SAMPLER_ARGUMENT, TexelAccess, TexelClass};
use kiln_abi::image::{Addressing, SamplerMode};
use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{BinaryKind, Build, Call, CallBuiltin, CastKind, Func, Offset, Predicate};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Module, Op, Span, Type, Value};

use super::hooks::{Hooks, as_index, number};
use super::origins::Origins;
use super::sites::site;

const COPY: &str = "kiln.check.copies";
const WAIT: &str = "kiln.check.waits";

/// Puts a call before each asynchronous copy and wait, which outlasts the inlining of their bodies.
pub fn announce_copies(m: &mut Module) {
    let (ops, end) = (m.nested_ops(m.root()), InsertPoint::End(m.body()));
    let b = &mut Builder::new(m, end, Span::UNKNOWN);
    let [copy, wait] = [(COPY, 4), (WAIT, 2)]
        .map(|(name, count)| Func::declare(b, name, &vec![Type::INDEX; count], &[]).sym_name(b));
    for op in ops {
        (b.point, b.location) = (InsertPoint::Before(op), b.span(op));
        match b.cast::<CallBuiltin>(op).and_then(|call| call.builtin(b)) {
            Some(Builtin::AsyncWorkGroupCopy | Builtin::AsyncWorkGroupStridedCopy) => {
                // The last is the event.
                let given = b
                    .operands(op)
                    .split_last()
                    .map_or(Vec::new(), |(_, given)| given.to_vec());
                let mut args = Vec::from_iter(given.into_iter().map(|arg| as_index(b, arg)));
                args.resize(4, number(b, 1));
                Call::build(b, &args, copy, &[]);
                pass_on_shares(b, CallBuiltin(op), args[3]);
            }
            Some(Builtin::WaitGroupEvents) => {
                let args = [0, 1].map(|at| as_index(b, b.operands(op)[at]));
                Call::build(b, &args, wait, &[]);
            }
            _ => {}
        }
    }
}

/// Any work-item may copy any element, but in Kiln's code each takes the one of its own number. That
/// would hide the commonest race. So the first element gets a call of its own, and the rest move up.
fn pass_on_shares(b: &mut Builder, call: CallBuiltin, stride: Value) {
    let element = call.overload(b).expect("it is a built-in").params[0];
    let size = element.base.bits().unwrap_or(8) / 8 * u32::from(element.lanes.next_power_of_two());
    let (mut args, name, unsigned) = (call.args(b).to_vec(), call.name(b), call.unsigned(b));
    let (count, ty) = (args[2], b.ty(args[2]));
    let (any, one) = (b.compare_int(Predicate::Ne, count, 0), number(b, 1));
    args[2] = b.resize(any, ty, false);
    let event = b.ty(b.result(call.0));
    CallBuiltin::build(b, &args, name, unsigned, &[event]);
    for pointer in &mut args[..2] {
        let is_local = b.ty(*pointer).address_space() == Some(AddressSpace::Local);
        *pointer = Offset::build(
            b,
            *pointer,
            if is_local { one } else { stride },
            size.into(),
        );
    }
    args[2] = b.binary(BinaryKind::Sub, count, args[2]);
    b.set_operands(call.0, &args);
}

pub fn watch_builtins(
    b: &mut Builder,
    kernel: Func,
    ops: &[Op],
    origins: &Origins,
    hooks: &mut Hooks,
) {
    let params = b
        .args(kernel.block(b).expect("a kernel has a body"))
        .to_vec();
    for &op in ops {
        (b.point, b.location) = (InsertPoint::Before(op), b.span(op));
        match b.cast::<Call>(op).map(|call| b.str(call.callee(b))) {
            Some(COPY) => {
                let (site, given) = (
                    site(b, op, AccessKind::AsyncCopy, 0, 1),
                    b.operands(op).to_vec(),
                );
                let args = [&[hooks.add_site(b, site), hooks.item][..], &given].concat();
                hooks.call(b, Hook::AsyncCopy, &args);
            }
            Some(WAIT) => {
                let (site, count) = (site(b, op, AccessKind::AsyncCopy, 0, 1), b.operands(op)[0]);
                // Each work-item has its own list, so only places in that can be compared.
                let list = b
                    .defining_op(b.operands(op)[1])
                    .and_then(|cast| b.operands(cast).first().copied());
                let place = list
                    .filter(|&list| b.ty(list).is_pointer())
                    .map_or(count, |list| origins.get(list).offset);
                let args = [hooks.add_site(b, site), hooks.item, count, place];
                hooks.call(b, Hook::AsyncWait, &args);
            }
            _ => {
                b.cast(op)
                    .and_then(|call| watch_texel(b, call, &params, hooks));
                continue;
            }
        }
        b.erase(op);
    }
}

/// `None` if the call is of another kind, or its image is chosen at run time.
fn watch_texel(
    b: &mut Builder,
    call: CallBuiltin,
    params: &[Value],
    hooks: &mut Hooks,
) -> Option<()> {
    use Builtin::*;
    let (class, writes) = match call.builtin(b)? {
        builtin @ (ReadImageF | WriteImageF) => (TexelClass::Float, builtin == WriteImageF),
        builtin @ (ReadImageI | WriteImageI) => (TexelClass::Signed, builtin == WriteImageI),
        builtin @ (ReadImageUI | WriteImageUI) => (TexelClass::Unsigned, builtin == WriteImageUI),
        _ => return None,
    };
    let args = call.args(b).to_vec();
    let object_of =
        |value| Some(Plan::FIRST_ARGUMENT + params.iter().position(|&param| param == value)?);
    let (image, kind) = (
        object_of(args[0])?,
        call.overload(b)?.params[0].base.image()?.kind,
    );
    let has_sampler = !writes && args.len() == 3;
    let literal = b
        .defined_by::<CallBuiltin>(args[1])
        .filter(|it| it.builtin(b) == Some(SamplerLiteral));
    let sampler = match (object_of(args[1]), literal) {
        _ if !has_sampler => number(b, 0),
        (Some(object), _) => number(b, SAMPLER_ARGUMENT + object),
        (_, Some(literal)) => literal.args(b)[0],
        // One that is chosen at run time is taken to allow anything.
        _ => number(
            b,
            SamplerMode {
                addressing: Addressing::Clamp,
                ..SamplerMode::default()
            }
            .flags() as usize,
        ),
    };
    let at = args[1 + usize::from(has_sampler)];
    let has_floats = b.ty(at).is_float();
    let site = site(
        b,
        call.0,
        AccessKind::Texel(TexelAccess {
            kind,
            class,
            writes,
            has_floats,
        }),
        0,
        1,
    );
    let mut args = vec![
        hooks.add_site(b, site),
        hooks.item,
        number(b, image),
        sampler,
    ];
    for axis in 0..kind.axes().into() {
        let coordinate = if b.ty(at).is_vector() {
            b.lane(at, axis)
        } else {
            at
        };
        args.push(b.convert(CastKind::Bitcast, coordinate, Type::I32));
    }
    args.resize(7, number(b, 0));
    hooks.call(b, Hook::Texel, &args);
    if writes {
        b.point = b.after(call.0);
        hooks.call(b, Hook::Written, &[]);
    }
    Some(())
}
