//! GCC's atomic functions, `__sync_*` and `__atomic_*`, in terms of C11's.

use kiln_dialects::cir::AtomicKind;
use kiln_ir::Span;

use super::atomic::Action;
use super::{Name, Sema};
use crate::operator::Arithmetic;
use crate::token::Punct;
use crate::tree::ExprId;
use crate::types::{Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The same operands and result as in C11.
    Plain,
    /// Gives the value that this operator has left in the object.
    GivesNew(Arithmetic),
    /// Takes the expected value itself, and gives either the old one or whether it wrote.
    Swap { gives_old: bool },
}

#[derive(Clone, Copy)]
pub struct SyncFunction {
    action: Action,
    form: Form,
    /// Whether orders follow the operands, as they do for `__atomic_*`.
    has_orders: bool,
}

fn update(name: &str) -> Option<(Action, Arithmetic)> {
    Some(match name {
        "add" => (Action::Fetch(AtomicKind::Add), Arithmetic::Add),
        "sub" => (Action::Fetch(AtomicKind::Sub), Arithmetic::Subtract),
        "and" => (Action::Fetch(AtomicKind::And), Arithmetic::And),
        "or" => (Action::Fetch(AtomicKind::Or), Arithmetic::Or),
        "xor" => (Action::Fetch(AtomicKind::Xor), Arithmetic::Xor),
        "nand" => (Action::Nand, Arithmetic::And),
        _ => return None,
    })
}

impl SyncFunction {
    pub fn named(name: &str) -> Option<SyncFunction> {
        let (family, name) = name.strip_prefix("__")?.split_once('_')?;
        let has_orders = match family {
            "atomic" => true,
            "sync" => false,
            _ => return None,
        };
        // `__sync_fetch_and_add_4` repeats the size that the pointer's type gives.
        let sized = name
            .rsplit_once('_')
            .filter(|(_, size)| ["1", "2", "4", "8"].contains(size));
        let name = sized.map_or(name, |(name, _)| name);
        let (before, after) = match has_orders {
            true => ("fetch_", "_fetch"),
            false => ("fetch_and_", "_and_fetch"),
        };
        let plain = |action| (action, Form::Plain);
        let swap = |gives_old| (Action::CompareExchange, Form::Swap { gives_old });
        let (action, form) = match (has_orders, name) {
            (true, "load_n") => plain(Action::Load),
            (true, "store_n") => plain(Action::Store),
            (true, "compare_exchange_n") => plain(Action::CompareExchange),
            (true, "thread_fence") | (false, "synchronize") => plain(Action::Fence),
            (true, "exchange_n") | (false, "lock_test_and_set" | "swap") => {
                plain(Action::Fetch(AtomicKind::Exchange))
            }
            (false, "lock_release") => plain(Action::Clear),
            (false, "bool_compare_and_swap") => swap(false),
            (false, "val_compare_and_swap") => swap(true),
            _ => match name.strip_prefix(before) {
                Some("min") => plain(Action::Fetch(AtomicKind::SMin)),
                Some("max") => plain(Action::Fetch(AtomicKind::SMax)),
                Some("umin") => plain(Action::Fetch(AtomicKind::UMin)),
                Some("umax") => plain(Action::Fetch(AtomicKind::UMax)),
                Some(name) => plain(update(name)?.0),
                None => update(name.strip_suffix(after)?)
                    .map(|(action, operator)| (action, Form::GivesNew(operator)))?,
            },
        };
        Some(SyncFunction {
            action,
            form,
            has_orders,
        })
    }

    /// How many operands it takes, and how many arguments in all.
    fn counts(self) -> (usize, usize) {
        let (operands, options) = match self.action {
            Action::Fence => (0, 1),
            Action::Load | Action::Clear => (1, 1),
            // Whether it may fail for no reason comes before the two orders.
            Action::CompareExchange => (3, 3),
            _ => (2, 1),
        };
        (operands, operands + options * usize::from(self.has_orders))
    }
}

impl Sema<'_> {
    pub(super) fn call_sync(
        &mut self,
        function: SyncFunction,
        callee: Name,
        arguments: &mut [ExprId],
        span: Span,
    ) -> ExprId {
        let (operands, all) = function.counts();
        // `__sync_*` may name the variables that it protects, which are all anyway.
        if arguments.len() < all || arguments.len() > all && function.has_orders {
            return self.miscounted(callee, all, arguments.len(), span);
        }
        let (operands, options) = arguments[..all].split_at_mut(operands);
        for option in options.iter_mut() {
            *option = self.assigned(*option, Scalar::UInt.into());
        }
        let ordering = self.ordering(&options[options.len().saturating_sub(2)..], None);
        let Some(&object) = operands.first() else {
            let flags = self.integer(0, Scalar::UInt, span);
            let fence = self.work_item_fence(flags, ordering, span);
            return self.after_effects(options, fence);
        };
        let pointee = self.tree.types.pointee(self.ty(object));
        if pointee.is_some_and(|pointee| pointee.is_pointer() || pointee.is_wide()) {
            self.unsupported(span, "an atomic function on a pointer or a `long long`");
            return self.invalid(span);
        }
        let ty = pointee.and_then(Type::scalar).unwrap_or(Scalar::Int).into();
        let mut effects = options.to_vec();
        if function.form != Form::Plain {
            let value = self.assigned(operands[1], ty);
            let (keep, kept) = self.remember(value);
            effects.push(keep);
            operands[1] = kept;
        }
        let result = match function.form {
            Form::Plain => self.atomic_access(function.action, operands, ordering, span),
            Form::GivesNew(operator) => {
                let old = self.atomic_access(function.action, operands, ordering, span);
                self.updated(old, operator, operands[1], function.action == Action::Nand)
            }
            Form::Swap { gives_old } => {
                let expected = operands[1];
                let operands = [object, self.address_of(expected, span), operands[2]];
                let wrote = self.atomic_access(function.action, &operands, ordering, span);
                if gives_old {
                    self.comma(wrote, expected)
                } else {
                    wrote
                }
            }
        };
        self.after_effects(&effects, result)
    }

    /// What an atomic update has left. It wraps, as the update did.
    fn updated(
        &mut self,
        old: ExprId,
        operator: Arithmetic,
        value: ExprId,
        inverts: bool,
    ) -> ExprId {
        let (ty, span) = (self.ty(old), self.span(old));
        let old = match ty.is_integer() {
            true => self.convert(old, Scalar::ULong.into()),
            false => old,
        };
        let mut new = self.arithmetic(operator, old, value, span);
        if inverts {
            new = self.unary(Punct::Tilde, new, span);
        }
        self.convert(new, ty)
    }
}
