//! C11's atomics, as OpenCL C 2.0 has them. An atomic type is another name of its plain type, and
//! an order becomes fences around an operation that orders nothing.

use cranelift_entity::EntityList;
use kiln_dialects::cir::{AtomicKind, FenceKind};
use kiln_ir::{AddressSpace, Span};

use super::{Name, Sema};
use crate::constant::Constant;
use crate::operator::Comparison;
use crate::tree::{AtomicCall, AtomicOperation, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};

// The numbers are clang's.
const RELAXED: u128 = 0;
const ACQUIRE: u128 = 2;
const RELEASE: u128 = 3;
const ACQUIRE_RELEASE: u128 = 4;
const SEQUENTIAL: u128 = 5;

const WORK_ITEM: u128 = 0;
const WORK_GROUP: u128 = 1;
const DEVICE: u128 = 2;
const ALL_DEVICES: u128 = 3;
const SUB_GROUP: u128 = 4;

pub fn predefined_type(name: &str) -> Option<Scalar> {
    Some(match name {
        "atomic_int" | "atomic_flag" => Scalar::Int,
        "atomic_uint" | "memory_order" | "memory_scope" => Scalar::UInt,
        "atomic_long" => Scalar::Long,
        "atomic_ulong" => Scalar::ULong,
        "atomic_float" => Scalar::Float,
        "atomic_double" => Scalar::Double,
        "atomic_intptr_t" | "atomic_ptrdiff_t" => Scalar::PtrDiff,
        "atomic_uintptr_t" | "atomic_size_t" => Scalar::Size,
        _ => return None,
    })
}

pub fn predefined_constant(name: &str) -> Option<Constant> {
    let value = match name.strip_prefix("memory_")? {
        "order_relaxed" => RELAXED,
        "order_acquire" => ACQUIRE,
        "order_release" => RELEASE,
        "order_acq_rel" => ACQUIRE_RELEASE,
        "order_seq_cst" => SEQUENTIAL,
        "scope_work_item" => WORK_ITEM,
        "scope_work_group" => WORK_GROUP,
        "scope_device" => DEVICE,
        "scope_all_devices" | "scope_all_svm_devices" => ALL_DEVICES,
        "scope_sub_group" => SUB_GROUP,
        _ => return None,
    };
    Some(Constant::from_bits(Scalar::Int, value))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Init,
    Load,
    Store,
    Fetch(AtomicKind),
    Nand,
    CompareExchange,
    TestAndSet,
    Clear,
    Fence,
}

#[derive(Clone, Copy)]
pub struct AtomicFunction {
    action: Action,
    /// Whether orders, and perhaps a scope, follow the operands.
    is_explicit: bool,
}

impl AtomicFunction {
    pub fn named(name: &str) -> Option<AtomicFunction> {
        let name = name.strip_prefix("atomic_")?;
        let stem = name.strip_suffix("_explicit");
        let action = match stem.unwrap_or(name) {
            "init" if stem.is_none() => Action::Init,
            "work_item_fence" if stem.is_none() => Action::Fence,
            "load" => Action::Load,
            "store" => Action::Store,
            "exchange" => Action::Fetch(AtomicKind::Exchange),
            "fetch_add" => Action::Fetch(AtomicKind::Add),
            "fetch_sub" => Action::Fetch(AtomicKind::Sub),
            "fetch_and" => Action::Fetch(AtomicKind::And),
            "fetch_or" => Action::Fetch(AtomicKind::Or),
            "fetch_xor" => Action::Fetch(AtomicKind::Xor),
            "fetch_min" => Action::Fetch(AtomicKind::SMin),
            "fetch_max" => Action::Fetch(AtomicKind::SMax),
            "compare_exchange_strong" | "compare_exchange_weak" => Action::CompareExchange,
            "flag_test_and_set" => Action::TestAndSet,
            "flag_clear" => Action::Clear,
            _ => return None,
        };
        Some(AtomicFunction {
            action,
            is_explicit: stem.is_some() || action == Action::Fence,
        })
    }

    /// How many operands and orders it takes.
    fn counts(self) -> (usize, usize) {
        let (operands, orders) = match self.action {
            Action::Load | Action::TestAndSet | Action::Clear | Action::Fence => (1, 1),
            Action::Init | Action::Store | Action::Fetch(_) | Action::Nand => (2, 1),
            Action::CompareExchange => (3, 2),
        };
        (operands, orders * usize::from(self.is_explicit))
    }
}

/// What a call asks for. An order or scope that is not constant counts as the strongest.
#[derive(Clone, Copy)]
pub(super) struct Ordering {
    releases: bool,
    acquires: bool,
    is_sequential: bool,
    is_within_group: bool,
}

impl Sema<'_> {
    pub(super) fn call_atomic(
        &mut self,
        function: AtomicFunction,
        callee: Name,
        arguments: &mut [ExprId],
        span: Span,
    ) -> ExprId {
        let (operands, orders) = function.counts();
        let extra = arguments.len().checked_sub(operands + orders);
        if extra.is_none_or(|extra| extra > usize::from(function.is_explicit)) {
            return self.miscounted(callee, operands + orders, arguments.len(), span);
        }
        let (operands, options) = arguments.split_at_mut(operands);
        for option in options.iter_mut() {
            *option = self.assigned(*option, Scalar::UInt.into());
        }
        let ordering = self.ordering(&options[..orders], options.get(orders).copied());
        let call = match function.action {
            Action::Fence => self.work_item_fence(operands[0], ordering, span),
            action => self.atomic_access(action, operands, ordering, span),
        };
        self.after_effects(options, call)
    }

    pub(super) fn is_within_group(&self, scope: ExprId) -> bool {
        let scope = self.tree.constant(scope);
        scope.is_some_and(|scope| matches!(scope.bits(), WORK_ITEM | SUB_GROUP | WORK_GROUP))
    }

    pub(super) fn ordering(&self, orders: &[ExprId], scope: Option<ExprId>) -> Ordering {
        let number = |&order: &ExprId| self.tree.constant(order).map_or(SEQUENTIAL, Constant::bits);
        let exceeds = |weak: &[u128]| {
            orders.is_empty()
                || orders
                    .iter()
                    .map(number)
                    .any(|order| !weak.contains(&order))
        };
        // The host may be watching, and a fence keeps the optimiser from holding an atomic back.
        let reaches_host = scope.is_some_and(|scope| {
            (self.tree.constant(scope)).is_none_or(|scope| scope.bits() == ALL_DEVICES)
        });
        Ordering {
            releases: exceeds(&[RELAXED, ACQUIRE]),
            acquires: exceeds(&[RELAXED, RELEASE]) || reaches_host,
            is_sequential: exceeds(&[RELAXED, ACQUIRE, RELEASE, ACQUIRE_RELEASE]),
            is_within_group: scope.is_some_and(|scope| self.is_within_group(scope)),
        }
    }

    pub(super) fn work_item_fence(
        &mut self,
        flags: ExprId,
        ordering: Ordering,
        span: Span,
    ) -> ExprId {
        let flags = self.assigned(flags, Scalar::UInt.into());
        let kind = match ordering {
            Ordering {
                releases: false,
                acquires: false,
                ..
            } => return self.convert(flags, Kind::Void.into()),
            Ordering {
                is_within_group: true,
                ..
            } => FenceKind::ReadWrite,
            Ordering {
                is_sequential: true,
                ..
            } => FenceKind::Total,
            _ => FenceKind::Device,
        };
        let fence = self.add(ExprKind::Fence(kind), Kind::Void, span);
        self.after_effects(&[flags], fence)
    }

    pub(super) fn atomic_access(
        &mut self,
        action: Action,
        operands: &[ExprId],
        ordering: Ordering,
        span: Span,
    ) -> ExprId {
        let object = operands[0];
        let Some((scalar, space)) = self.atomic_object(action, object) else {
            let message = "this atomic function cannot take {}";
            return self.type_error(self.span(object), self.ty(object), message);
        };
        let ty = Type::from(scalar);
        let value = match action {
            Action::Load | Action::Clear => self.integer(0, Scalar::Int, span),
            Action::TestAndSet => self.integer(1, Scalar::Int, span),
            _ => operands[operands.len() - 1],
        };
        let value = self.assigned(value, ty);
        let is_unsigned = !scalar.is_signed() && !scalar.is_float();
        let kind = match action {
            Action::Init => {
                let place = self.deref(object, span);
                let store = self.assign(place, value);
                return self.convert(store, Kind::Void.into());
            }
            Action::Fetch(AtomicKind::SMin) if is_unsigned => AtomicKind::UMin,
            Action::Fetch(AtomicKind::SMax) if is_unsigned => AtomicKind::UMax,
            Action::Fetch(kind) => kind,
            Action::Load => AtomicKind::Or,
            _ => AtomicKind::Exchange,
        };
        let operation = match action {
            Action::Nand => AtomicOperation::Nand,
            _ => AtomicOperation::Update(kind),
        };
        let fence = match ordering.is_within_group || space == AddressSpace::Local {
            true => FenceKind::ReadWrite,
            false => FenceKind::Device,
        };
        let mut call = AtomicCall {
            operation,
            before: ordering.releases.then_some(fence),
            after: ordering.acquires.then_some(fence),
        };
        if action == Action::CompareExchange {
            call.operation = AtomicOperation::CompareExchange;
            let given = self.tree.types.pointee(self.ty(operands[1]));
            let space = given
                .map(Type::address_space)
                .filter(|&space| space != AddressSpace::Constant);
            let pointer = self
                .tree
                .types
                .pointer_to(ty.in_space(space.unwrap_or(self.default_space)));
            let expected = self.assigned(operands[1], pointer);
            return self.add_atomic(call, &[object, expected, value], Scalar::Bool, span);
        }
        let old = self.add_atomic(call, &[object, value], scalar, span);
        match action {
            Action::Store | Action::Clear => self.convert(old, Kind::Void.into()),
            Action::TestAndSet => self.compare_with_zero(Comparison::NotEqual, old, span),
            _ => old,
        }
    }

    /// The type and the address space of what `pointer` points to, if `action` can work on that.
    fn atomic_object(&self, action: Action, pointer: ExprId) -> Option<(Scalar, AddressSpace)> {
        use AtomicKind::{And, Or, Xor};
        let object = self.tree.types.pointee(self.ty(pointer))?;
        let (scalar, space) = (object.scalar()?, object.address_space());
        let needs_integer = matches!(
            action,
            Action::Fetch(And | Or | Xor) | Action::Nand | Action::TestAndSet | Action::Clear
        );
        let fits = match scalar.is_float() {
            true => scalar != Scalar::Half && !needs_integer,
            false => !scalar.is_wide(),
        };
        (fits && space != AddressSpace::Constant).then_some((scalar, space))
    }

    fn add_atomic(
        &mut self,
        call: AtomicCall,
        operands: &[ExprId],
        result: Scalar,
        span: Span,
    ) -> ExprId {
        let list = EntityList::from_slice(operands, &mut self.tree.lists);
        self.add(ExprKind::Atomic(call, list), result, span)
    }
}
