//! A program as Kiln's compiler has read it, which every route starts from.

use std::sync::Arc;

use kiln_abi::signature::KernelSignature;
use kiln_compiler::{Program, Unit};
use kiln_executor::Shape;

use crate::launch::check_args;
use crate::{Arg, Context, Error, NdRange, Result, Route};

pub struct Input {
    /// At least one. SPIR-V has one with no text.
    pub units: Vec<Unit>,
    /// An error if Kiln's compiler refused the source, or there is no source.
    pub compiled: Result<Arc<Program>>,
    pub signatures: Vec<KernelSignature>,
    pub context: Context,
}

impl Input {
    /// Compiles and links `units`, with the macros of the first of `routes`.
    pub fn link(context: &Context, mut units: Vec<Unit>, routes: &[Route]) -> Input {
        let device = context.device();
        for Unit { options, .. } in &mut units {
            device.restrict(options, routes[0]);
            if context.checks().fault_log.is_some() {
                options.prepare_for_checker();
            }
            if routes.contains(&Route::Driver) {
                options.allow_refusals();
            }
        }
        let compiled = Program::link(&units, device.address_bits())
            .map(Arc::new)
            .map_err(Error::from);
        Input {
            signatures: compiled
                .as_ref()
                .map_or(Vec::new(), |all| all.kernels().to_vec()),
            units,
            compiled,
            context: context.clone(),
        }
    }

    pub fn compiled(&self) -> Result<&Program> {
        self.compiled.as_deref().map_err(Error::clone)
    }

    /// The names of the kernels, for a message.
    pub fn kernel_list(&self) -> String {
        let names = self.signatures.iter();
        let names: Vec<_> = names.map(|kernel| format!("`{}`", kernel.name)).collect();
        match names.is_empty() {
            true => "no kernels".into(),
            false => names.join(", "),
        }
    }

    pub fn signature(&self, name: &str) -> Result<&KernelSignature> {
        let signature = self.signatures.iter().find(|kernel| kernel.name == name);
        signature.ok_or_else(|| Error::NoSuchKernel {
            program: self.units[0].name.clone(),
            wanted: name.to_owned(),
            kernels: self.kernel_list(),
        })
    }

    /// Where Kiln has not read the source, the driver decides whether groups may be non-uniform.
    pub fn check_launch(
        &self,
        kernel: &KernelSignature,
        args: &[Arg],
        range: &NdRange,
    ) -> Result<Shape> {
        check_args(kernel, args, &self.context)?;
        let compiled = self.compiled.as_ref().ok();
        let non_uniform = compiled.is_none_or(|all| all.options().has_non_uniform_groups());
        range.check(kernel, self.context.device(), non_uniform)
    }
}
