//! What the environment may ask of the compiler, for those who debug or test it.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use kiln_abi::target::VectorIsa;
use kiln_ir::Report;

/// The default is what the environment said when the process first asked. From there on they are
/// passed as a value, as part of the build options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    /// Where to write the IR after each pass.
    pub dump_ir: Option<PathBuf>,
    /// Lets tests run what an older processor would.
    max_isa: Result<Option<VectorIsa>, String>,
    /// Lets them try any processor's widths and masks, in this one's instructions.
    planned_isa: Result<Option<VectorIsa>, String>,
}

impl Default for Settings {
    fn default() -> Settings {
        static OF_PROCESS: LazyLock<Settings> = LazyLock::new(|| Settings {
            dump_ir: (env::var_os("KILN_DUMP_IR").filter(|name| !name.is_empty()))
                .map(PathBuf::from),
            max_isa: named_isa("KILN_MAX_ISA"),
            planned_isa: named_isa("KILN_VECTOR_ISA"),
        });
        OF_PROCESS.clone()
    }
}

impl Settings {
    /// The instructions to use on a processor that has `isa`, and those to plan vectors for.
    pub(crate) fn isas(&self, isa: VectorIsa) -> Result<(VectorIsa, VectorIsa), Report> {
        let most = self.max_isa.clone().map_err(Report::message)?;
        let isa = most.map_or(isa, |most| most.min(isa));
        let planned = self.planned_isa.clone().map_err(Report::message)?;
        Ok((isa, planned.unwrap_or(isa)))
    }
}

fn named_isa(variable: &str) -> Result<Option<VectorIsa>, String> {
    let name = env::var(variable).unwrap_or_default();
    let fault = |_| format!("{variable} is `{name}`, but must be {}", VectorIsa::NAMES);
    (!name.is_empty())
        .then(|| name.parse().map_err(fault))
        .transpose()
}
