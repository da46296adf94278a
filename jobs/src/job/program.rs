//! What is known of a source's kernels once it has been read.

use anyhow::{Context, Result, bail};
use kiln_abi::signature::KernelSignature;
use serde::{Deserialize, Serialize};

use super::names::quoted;
use crate::data::Parameter;

#[derive(Clone, Serialize, Deserialize)]
pub struct ProgramInfo {
    pub name: String,
    pub kernels: Vec<KernelInfo>,
    /// The size in bytes of the largest buffer that the device can have.
    pub buffer_limit: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

impl ProgramInfo {
    /// The kernel of this name, or else the only one.
    pub fn kernel(&self, wanted: Option<&str>) -> Result<&KernelInfo> {
        let name = &self.name;
        let list = || quoted(self.kernels.iter().map(|kernel| kernel.name.as_str()));
        match (wanted, &self.kernels[..]) {
            (_, []) => bail!("`{name}` has no kernels"),
            (None, [only]) => Ok(only),
            (None, _) => bail!(
                "`{name}` has several kernels, so choose one with `--kernel`: {}",
                list()
            ),
            (Some(wanted), kernels) => (kernels.iter().find(|kernel| kernel.name == wanted))
                .with_context(|| {
                    format!("`{name}` has no kernel named `{wanted}`; it has {}", list())
                }),
        }
    }
}

impl KernelInfo {
    pub fn new(kernel: &KernelSignature) -> KernelInfo {
        KernelInfo {
            name: kernel.name.clone(),
            parameters: kernel.args.iter().map(Parameter::new).collect(),
        }
    }

    pub fn parameter(&self, name: &str) -> Result<&Parameter> {
        let parameter = self.parameters.iter().find(|p| p.name == name);
        parameter.with_context(|| {
            let names = quoted(self.parameters.iter().map(|p| p.name.as_str()));
            let kernel = &self.name;
            format!("kernel `{kernel}` has no argument `{name}`; it has {names}")
        })
    }
}
