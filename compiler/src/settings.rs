//! What the environment may ask of the compiler, for those who debug or test it.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use kiln_abi::host::Tier;
use kiln_abi::target::VectorIsa;
use kiln_ir::Report;

/// The default is what the environment said when the process first asked. From there on they are
/// passed as a value, as part of the build options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    /// Where to write the IR after each pass.
    pub dump_ir: Option<PathBuf>,
    /// The one tier that kernels are to run in, with no trials.
    tier: Result<Option<Tier>, String>,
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
            tier: named("KILN_TIER", "baseline or optimised"),
            max_isa: named("KILN_MAX_ISA", VectorIsa::NAMES),
            planned_isa: named("KILN_VECTOR_ISA", VectorIsa::NAMES),
        });
        OF_PROCESS.clone()
    }
}

impl Settings {
    pub fn fix_tier(&mut self, tier: Option<Tier>) {
        self.tier = Ok(tier);
    }

    pub(crate) fn tier(&self) -> Result<Option<Tier>, Report> {
        self.tier.clone().map_err(Report::message)
    }

    /// The instructions to use on a processor that has `isa`, and those to plan vectors for.
    pub(crate) fn isas(&self, isa: VectorIsa) -> Result<(VectorIsa, VectorIsa), Report> {
        let most = self.max_isa.clone().map_err(Report::message)?;
        let isa = most.map_or(isa, |most| most.min(isa));
        let planned = self.planned_isa.clone().map_err(Report::message)?;
        Ok((isa, planned.unwrap_or(isa)))
    }
}

fn named<T: FromStr>(variable: &str, names: &str) -> Result<Option<T>, String> {
    let name = env::var(variable).unwrap_or_default();
    let fault = |_| format!("{variable} is `{name}`, but must be {names}");
    (!name.is_empty())
        .then(|| name.parse().map_err(fault))
        .transpose()
}
