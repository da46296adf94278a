//! From OpenCL C to cir.
//!
//! `preprocess` turns files into tokens. `parse` follows the grammar and calls `sema`, which
//! builds the typed `tree`. If that has no errors, `emit` writes it as a module.
//!
//! Internal to Kiln: this interface may change in any release.

mod constant;
mod diagnostics;
mod emit;
mod encoding;
mod extensions;
mod keyword;
mod lexer;
mod limits;
mod link;
mod lint;
mod literal;
mod names;
mod operator;
mod options;
mod parse;
mod preprocess;
mod sema;
mod token;
mod tree;
mod types;
mod warning;

use kiln_abi::debug::Declarations;
use kiln_ir::{Module, Report, SourceMap};

use crate::diagnostics::Diagnostics;
pub use crate::emit::Refusal;
pub use crate::encoding::{UNDECODED, decode_source, undecoded_message};
pub use crate::extensions::{EXTENSIONS, INDEPENDENT_SUB_GROUPS};
pub use crate::link::{Part, check, link};
use crate::names::Names;
pub use crate::options::{LanguageVersion, MacroOption, Options, Warnings};
pub use crate::preprocess::COMMAND_LINE;
use crate::preprocess::Preprocessor;
use crate::sema::Sema;
use crate::token::Token;
pub use crate::warning::WarningChoices;

pub struct Compiled {
    /// The kernels or, if there are none, the external functions; and whatever those use.
    pub module: Module,
    pub warnings: Report,
    /// The kernels that are not in the module, in order.
    pub refusals: Vec<Refusal>,
    pub declarations: Declarations,
}

/// Compiles one source. `name` is for messages, and quoted includes are first sought beside it.
pub fn compile(name: &str, text: &str, options: &Options) -> Result<Compiled, Report> {
    compile_as_told(name, text, options)
        .or_else(|errors| compile_as_told(name, text, &options.second_try().ok_or(errors)?))
}

fn compile_as_told(name: &str, text: &str, options: &Options) -> Result<Compiled, Report> {
    let unit = || Unit::preprocess(name, text, options, SourceMap::default());
    match unit()?.compile(options, true) {
        Some(outcome) => outcome,
        None => unit()?
            .compile(options, false)
            .expect("every tree was kept"),
    }
}

/// The source with its directives obeyed and its macros expanded.
pub fn preprocess(name: &str, text: &str, options: &Options) -> Result<String, Report> {
    let unit = Unit::preprocess(name, text, options, SourceMap::default())?;
    let text = preprocess::print(&unit.tokens, &unit.names);
    unit.finish().map(|_| text)
}

/// What the stages of one compilation share.
struct Unit {
    sources: SourceMap,
    names: Names,
    diagnostics: Diagnostics,
    tokens: Vec<Token>,
}

impl Unit {
    fn preprocess(
        name: &str,
        text: &str,
        options: &Options,
        mut sources: SourceMap,
    ) -> Result<Unit, Report> {
        let fits = text.len() as u64 <= limits::SOURCE_BYTES;
        let Some(main) = fits
            .then(|| sources.add(name.into(), text.into()))
            .flatten()
        else {
            let limit = limits::SOURCE_BYTES >> 20;
            return Err(Report::message(format!(
                "`{name}` is larger than {limit} MiB"
            )));
        };
        let (mut names, mut diagnostics) = (
            Names::new(),
            Diagnostics::new(options.warnings, options.warning_choices),
        );
        let tokens =
            Preprocessor::new(main, options, &mut names, &mut sources, &mut diagnostics).run();
        Ok(Unit {
            sources,
            names,
            diagnostics,
            tokens,
        })
    }

    fn parse(&mut self, options: &Options, drops_unused: bool) -> tree::Tree {
        let tokens = std::mem::take(&mut self.tokens);
        let unused = drops_unused.then(|| parse::unused_functions(&tokens));
        let sema = Sema::new(options, &mut self.names, &mut self.diagnostics);
        parse::parse(&tokens, sema, unused.unwrap_or_default())
    }

    /// `None` if it dropped a function that seemed unused, but was not.
    fn compile(
        mut self,
        options: &Options,
        drops_unused: bool,
    ) -> Option<Result<Compiled, Report>> {
        let tree = self.parse(options, drops_unused);
        let (mut module, mut refusals) = (Module::new(self.sources.clone()), Vec::new());
        let mut declarations = Declarations::default();
        if !self.diagnostics.has_errors() {
            refusals = emit::emit(
                (&mut module, &mut declarations),
                &tree,
                &self.names,
                options,
                &mut self.diagnostics,
            )
            .ok()?
            .refusals;
        }
        Some(self.finish().map(|warnings| Compiled {
            module,
            warnings,
            refusals,
            declarations,
        }))
    }

    /// The warnings or, if there is an error, everything.
    fn finish(self) -> Result<Report, Report> {
        let report = self.diagnostics.into_report(&self.sources);
        if report.has_errors() {
            Err(report)
        } else {
            Ok(report)
        }
    }
}
