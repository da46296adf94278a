//! The code that other choices would have made for the same facts, so that tests can compare it.

use std::fmt::{self, Display, Formatter};

use kiln_abi::host::{LaunchFacts, Lean};
use kiln_abi::signature::KernelSignature;
use kiln_abi::target::VectorIsa;
use kiln_ir::Report;

use super::{Draft, HostKernel, HostObject};

/// One choice that is taken from the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alternative {
    Baseline,
    VectorBaseline(Draft),
    /// Scalar code, in which no fact but the local size and the scalars is used.
    Plain,
    /// Only the vector code that takes over when a speculation fails.
    NoSpeculation,
    Leaning(Lean),
    PlannedFor(VectorIsa),
    Width(u32),
    Rows(u32),
}

impl Display for Alternative {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Alternative::Baseline => write!(f, "as baseline code"),
            Alternative::VectorBaseline(draft) => write!(f, "as vector baseline code ({draft:?})"),
            Alternative::Plain => write!(f, "as plain scalar code"),
            Alternative::NoSpeculation => write!(f, "with no speculation"),
            Alternative::Leaning(lean) => write!(f, "with the lean `{}`", lean.name()),
            Alternative::PlannedFor(isa) => write!(f, "with vectors planned for {isa:?}"),
            Alternative::Width(width) => write!(f, "with a vector width of {width}"),
            Alternative::Rows(rows) => write!(f, "with {rows} rows together"),
        }
    }
}

impl HostKernel {
    /// Those that must give the same bits as [`HostKernel::compile`].
    pub fn alternatives(&self, facts: &LaunchFacts) -> Vec<Alternative> {
        use Alternative::*;
        if self.vectors.is_none() {
            return Vec::new();
        }
        let mut all = vec![Plain, NoSpeculation];
        if !self.options.flushes_denormals {
            all.push(Baseline);
            all.extend([Draft::Rough, Draft::Fair].map(VectorBaseline));
        }
        // The other leans pick among the widths and heights below.
        let leans = [Lean::Scalar, Lean::OtherVectors].into_iter();
        all.extend(leans.filter(|&lean| self.may_lean(lean)).map(Leaning));
        let isas = VectorIsa::ALL.into_iter();
        all.extend((isas.filter(|&isa| Some(isa) != self.vectors)).map(PlannedFor));
        let powers_up_to = |most: u32| (0..=most.ilog2()).map(|power| 1 << power);
        all.extend(powers_up_to(kiln_vectorizer::MAX_WIDTH).map(Width));
        let heights = powers_up_to(kiln_vectorizer::MAX_COARSENING);
        if facts.local_size[1].is_multiple_of(2) {
            all.extend(
                (heights.filter(|&rows| facts.local_size[1].is_multiple_of(rows))).map(Rows),
            );
        }
        all
    }

    pub fn compile_alternative(
        &self,
        facts: &LaunchFacts,
        alternative: Alternative,
    ) -> Result<HostObject, Report> {
        let (mut module, mut vectors) = (self.prepared()?.clone(), self.vectors);
        let (m, kernel) = (&mut module, self.kernel);
        match alternative {
            Alternative::Baseline => return self.compile_baseline(&facts.for_baseline()),
            Alternative::VectorBaseline(draft) => {
                return self.compile_vector_baseline(facts, draft);
            }
            Alternative::Leaning(lean) => return self.compile_leaning(facts, &[lean]),
            Alternative::Plain => vectors = None,
            Alternative::NoSpeculation => kiln_vectorizer::forbid_speculation(m, kernel),
            Alternative::PlannedFor(isa) => vectors = Some(isa),
            Alternative::Width(width) => {
                kiln_vectorizer::set_vector_width(m, kernel, width).map_err(Report::message)?
            }
            Alternative::Rows(rows) => {
                kiln_vectorizer::set_coarsening(m, kernel, rows).map_err(Report::message)?
            }
        }
        self.lower(module, vectors, facts)
    }

    /// Why two runs of one launch cannot be compared, if they cannot.
    pub fn obstacle_to_comparing(&self) -> Result<Option<&'static str>, Report> {
        Ok(kiln_vectorizer::shows_order(self.prepared()?))
    }

    pub fn signature(&self) -> KernelSignature {
        (self.kernel.signature(&self.source)).expect("a kernel has a signature")
    }
}
