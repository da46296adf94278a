//! Separate compilation. Each source is written into one shared module, where names with external
//! linkage meet. Then the declarations go, and so does whatever no kernel reaches.

use std::collections::hash_map::Entry;

use kiln_abi::debug::Declarations;
use kiln_dialects::cir::{AddressOf, Call, Func, Global};
use kiln_ir::{Diagnostic, Module, Op, Report, SourceMap, Span, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Compiled, Options, Unit, emit};

/// One source of a program that has several.
#[derive(Clone)]
pub struct Part<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub options: Options,
}

/// Checks a source whose functions and variables may be defined elsewhere, and gives its warnings.
pub fn check(part: &Part) -> Result<Report, Report> {
    let check = |options: &Options| {
        let mut unit = Unit::preprocess(part.name, part.text, options, SourceMap::default())?;
        unit.parse(options, true);
        unit.finish()
    };
    check(&part.options).or_else(|errors| check(&part.options.second_try().ok_or(errors)?))
}

/// The warnings are not repeated, as [`check`] has given them.
pub fn link(parts: &[Part]) -> Result<Compiled, Report> {
    link_as_told(parts).or_else(|errors| {
        let mut wider = parts.to_vec();
        for part in &mut wider {
            part.options = part.options.second_try().unwrap_or(part.options.clone());
        }
        link_as_told(&wider).map_err(|_| errors)
    })
}

fn link_as_told(parts: &[Part]) -> Result<Compiled, Report> {
    let (mut module, mut weak) = (Module::default(), FxHashSet::default());
    let mut declarations = Declarations::default();
    for (number, part) in parts.iter().enumerate() {
        let options = Options {
            part: Some(number),
            allows_refusals: false,
            ..part.options.clone()
        };
        let mut unit = Unit::preprocess(part.name, part.text, &options, module.sources.clone())?;
        let tree = unit.parse(&options, false);
        module.sources = unit.sources.clone();
        if !unit.diagnostics.has_errors() {
            let emitted = emit::emit(
                (&mut module, &mut declarations),
                &tree,
                &unit.names,
                &options,
                &mut unit.diagnostics,
            );
            weak.extend(emitted.ok().expect("every tree was kept").weak_functions);
        }
        unit.finish()?;
    }
    match resolve(&mut module, &weak) {
        Ok(()) => Ok(Compiled {
            warnings: Report::new(&module.sources, []),
            module,
            refusals: Vec::new(),
            declarations,
        }),
        Err(error) => Err(Report::new(&module.sources, [*error])),
    }
}

type Outcome<T> = Result<T, Box<Diagnostic>>;

fn resolve(module: &mut Module, weak: &FxHashSet<Op>) -> Outcome<()> {
    let all = module.op_list(module.body());
    let definitions = definitions(module, &all, weak)?;
    let mut walk = Walk {
        module,
        definitions,
        is_finished: FxHashMap::default(),
    };
    for &op in &all {
        let function = module.cast::<Func>(op);
        if function.is_some_and(|f| f.is_kernel(module) && f.block(module).is_some()) {
            walk.visit(op)?;
        }
    }
    let reached = walk.is_finished;
    for op in all.into_iter().filter(|op| !reached.contains_key(op)) {
        module.erase(op);
    }
    Ok(())
}

fn clash(
    module: &Module,
    name: Symbol,
    problem: &str,
    here: Span,
    definition: Op,
) -> Box<Diagnostic> {
    let error = Diagnostic::error(here, format!("`{}` {problem}", module.str(name)));
    error
        .with_label(module.span(definition), "defined here")
        .into()
}

/// What each name stands for, if every declaration of a function agrees with that.
fn definitions(
    module: &Module,
    all: &[Op],
    weak: &FxHashSet<Op>,
) -> Outcome<FxHashMap<Symbol, Op>> {
    let declaration = |op| {
        module
            .cast::<Func>(op)
            .filter(|f| f.block(module).is_none())
    };
    let mut definitions = FxHashMap::default();
    let defined = all.iter().filter(|&&op| declaration(op).is_none());
    let (giving_way, firm): (Vec<Op>, Vec<Op>) = defined.partition(|op| weak.contains(op));
    for op in firm {
        let name = module
            .symbol_name(op)
            .expect("it is a function or a global");
        if let Some(first) = definitions.insert(name, op) {
            return Err(clash(
                module,
                name,
                "is defined twice",
                module.span(op),
                first,
            ));
        }
    }
    let mut declarations: Vec<Func> = all.iter().filter_map(|&op| declaration(op)).collect();
    for function in giving_way.into_iter().map(Func) {
        match definitions.entry(function.sym_name(module)) {
            Entry::Vacant(entry) => _ = entry.insert(function.0),
            Entry::Occupied(_) => declarations.push(function),
        }
    }
    for declared in declarations {
        let (name, ty) = (declared.sym_name(module), declared.function_type(module));
        if let Some(&op) = definitions.get(&name)
            && module
                .cast::<Func>(op)
                .is_none_or(|f| f.function_type(module) != ty)
        {
            let span = module.span(declared.0);
            return Err(clash(
                module,
                name,
                "is declared with other types",
                span,
                op,
            ));
        }
    }
    Ok(definitions)
}

/// A use of a function or variable.
struct Reference {
    name: Symbol,
    span: Span,
    /// The type that a variable's address is taken to have.
    pointer: Option<Type>,
}

/// A search from the kernels, depth first.
struct Walk<'m> {
    module: &'m Module,
    definitions: FxHashMap<Symbol, Op>,
    /// Has all that is reached. What is not finished is on the path.
    is_finished: FxHashMap<Op, bool>,
}

impl Walk<'_> {
    fn visit(&mut self, op: Op) -> Outcome<()> {
        if self.is_finished.contains_key(&op) {
            return Ok(());
        }
        self.is_finished.insert(op, false);
        for reference in references(self.module, op) {
            let target = self.target(&reference)?;
            kiln_ir::with_stack(|| self.visit(target))?;
        }
        self.is_finished.insert(op, true);
        Ok(())
    }

    fn target(
        &self,
        &Reference {
            name,
            span,
            pointer,
        }: &Reference,
    ) -> Outcome<Op> {
        let module = self.module;
        let Some(&target) = self.definitions.get(&name) else {
            let message = format!("`{}` is used, but no source defines it", module.str(name));
            return Err(Diagnostic::error(span, message).into());
        };
        let global = module.cast::<Global>(target);
        let problem = if pointer.is_some() && pointer != global.map(|g| g.pointer_type(module)) {
            "is declared with another type"
        } else if global.is_none() && self.is_finished.get(&target) == Some(&false) {
            "comes to call itself, and OpenCL C does not allow recursion"
        } else {
            return Ok(target);
        };
        Err(clash(module, name, problem, span, target))
    }
}

fn references(module: &Module, definition: Op) -> Vec<Reference> {
    let reference = |op, name, pointer| Reference {
        name,
        span: module.span(op),
        pointer,
    };
    if let Some(global) = module.cast::<Global>(definition) {
        let relocations = global.relocation_list(module).into_iter().flatten();
        return (relocations.map(|entry| reference(definition, entry.global, None))).collect();
    }
    let of_op = |op| match module.cast::<AddressOf>(op) {
        Some(address) => Some(reference(
            op,
            address.global(module),
            Some(module.ty(address.result(module))),
        )),
        None => Some(reference(op, module.cast::<Call>(op)?.callee(module), None)),
    };
    module
        .nested_ops(definition)
        .into_iter()
        .filter_map(of_op)
        .collect()
}
