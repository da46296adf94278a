//! Takes out the kernels that reach something which Kiln does not support.

use cranelift_entity::SecondaryMap;
use kiln_abi::signature::KernelSignature;
use kiln_dialects::cir::Global;
use kiln_ir::{AddressSpace, Diagnostic};

use super::Emitter;
use crate::tree::FunctionId;

/// A kernel that is left to another compiler.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub signature: KernelSignature,
    /// Its place among all the kernels of the source.
    pub position: usize,
    pub cause: Diagnostic,
}

impl Emitter<'_> {
    /// Unless refusals are allowed, their causes are errors.
    pub(super) fn remove_refused(&mut self) -> Vec<Refusal> {
        let tree = self.tree;
        let own_cause = |&id: &FunctionId| Some((id, tree.functions[id].refusal.as_deref()?));
        let causes: Vec<_> = self.declared.iter().filter_map(own_cause).collect();
        let is_kernel = |id: &FunctionId| tree.functions[*id].is_kernel;
        let kernels: Vec<FunctionId> = self.declared.iter().copied().filter(is_kernel).collect();
        if causes.is_empty() || kernels.is_empty() || !self.options.allows_refusals {
            for (_, cause) in causes {
                self.diagnostics.push(cause.clone());
            }
            return Vec::new();
        }
        // Two compilers cannot share a program's variables.
        let shared_cause = self.has_variables().then_some(causes[0].1);
        let reached = self.spread_to_callers(causes);
        let cause_of = |id: FunctionId| reached[id].or(shared_cause);
        let refusal = |(position, id): (usize, FunctionId)| {
            Some(Refusal {
                signature: self.functions[id]?.signature(&self.b)?,
                position,
                cause: cause_of(id)?.clone(),
            })
        };
        let refusals = kernels.into_iter().enumerate().filter_map(refusal);
        let refusals = refusals.collect();
        for &id in self.declared.iter().filter(|&&id| cause_of(id).is_some()) {
            self.b.erase(self.functions[id].expect("it is declared").0);
        }
        refusals
    }

    fn has_variables(&self) -> bool {
        let mut globals = self.b.ops(self.b.body()).filter_map(|op| self.b.cast(op));
        globals.any(|global: Global| {
            global.pointer_type(&self.b).address_space() == Some(AddressSpace::Global)
        })
    }

    fn spread_to_callers<'t>(
        &self,
        mut pending: Vec<(FunctionId, &'t Diagnostic)>,
    ) -> SecondaryMap<FunctionId, Option<&'t Diagnostic>> {
        let mut callers: SecondaryMap<FunctionId, Vec<FunctionId>> = SecondaryMap::new();
        for (caller, calls) in self.calls.iter() {
            for &(callee, _) in calls {
                callers[callee].push(caller);
            }
        }
        let mut reached: SecondaryMap<_, Option<_>> = SecondaryMap::new();
        while let Some((id, cause)) = pending.pop() {
            if reached[id].is_none() {
                reached[id] = Some(cause);
                pending.extend(callers[id].iter().map(|&caller| (caller, cause)));
            }
        }
        reached
    }
}
