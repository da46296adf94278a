//! A program's source, from which the tuner and tuned schedules build variants of its kernels.

use std::sync::Arc;

use kiln_abi::target::AddressBits;
use kiln_compiler::{Options, Schedule};

use crate::{Kernel, Program, Result, Route, Routing};

/// A program, with what it was built from.
#[derive(Clone)]
pub struct Source {
    pub program: Program,
    pub name: String,
    pub text: Arc<str>,
    pub options: Options,
}

impl Source {
    /// Under further macros, each `NAME=VALUE`.
    pub fn fingerprint(&self, defines: &[String]) -> String {
        kiln_compiler::fingerprint(self.preprocess(defines).as_deref().unwrap_or(&self.text))
    }

    pub fn preprocess(&self, defines: &[String]) -> Result<String> {
        let (options, bits) = self.for_device(defines);
        Ok(kiln_compiler::preprocess(
            &self.name, &self.text, &options, bits,
        )?)
    }

    /// For a look at its IR.
    pub fn compile(&self, defines: &[String]) -> Result<kiln_compiler::Program> {
        let (mut options, bits) = self.for_device(defines);
        options.allow_refusals();
        Ok(kiln_compiler::Program::compile(
            &self.name, &self.text, &options, bits,
        )?)
    }

    fn for_device(&self, defines: &[String]) -> (Options, AddressBits) {
        let (device, mut options) = (self.program.context().device(), self.options.with(defines));
        device.restrict(&mut options, self.program.best_route());
        (options, device.address_bits())
    }

    /// The kernel under another schedule and further macros.
    pub fn vary(
        &self,
        kernel: &str,
        schedule: Option<Schedule>,
        defines: &[String],
        route: Route,
    ) -> Result<Kernel> {
        let mut options = self.options.with(defines);
        options.schedule = schedule.or(options.schedule.take());
        // The program's other kernels may have fallen back.
        options.allow_refusals();
        let (context, routing) = (self.program.context(), Routing::only(route));
        Program::build(context, &self.name, &self.text, &options, routing)?.kernel(kernel)
    }
}
