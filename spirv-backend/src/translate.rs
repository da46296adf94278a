//! The functions and globals of a module, and the order to translate them in.

use kiln_dialects::builtin::Overload;
use kiln_dialects::llvm::{self, Func, Instruction, Linkage};
use kiln_ir::{Module, Op, Span, SymbolTable};
use rspirv::spirv::{Capability, Decoration, LinkageType};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::{Writer, string};
use crate::program::{Needs, Program};
use crate::types::Types;
use crate::{Located, Options, function, global, kernel};

pub fn translate(module: &Module, options: &Options) -> Located<Vec<u32>> {
    check_target(module)?;
    let mut writer = Writer::new(llvm::address_bits(module));
    writer.has_non_uniform_groups = module
        .attr(module.root(), llvm::NON_UNIFORM_GROUPS)
        .is_some();
    writer.require_version(options.lowest_version);
    let (declared, defined): (Vec<Func>, Vec<Func>) =
        llvm::functions(module).partition(|func| func.entry_block(module).is_none());
    let builtin = |func: &Func| {
        let overload = Overload::demangle(func.name(module), writer.address_bits)?;
        Some((func.sym_name(module), overload))
    };
    let mut program = Program {
        module,
        options,
        types: Types::new(module),
        functions: FxHashMap::default(),
        variables: FxHashMap::default(),
        builtins: declared.iter().filter_map(builtin).collect(),
    };
    let (kernels, others): (Vec<Func>, Vec<Func>) =
        defined.iter().partition(|func| func.is_kernel(module));
    let graph = Graph::new(
        module,
        if kernels.is_empty() {
            &others
        } else {
            &kernels
        },
    )?;
    let mut needs = FxHashMap::default();
    for &op in &graph.order {
        needs.insert(op, program.define(&mut writer, op)?);
    }
    let called: FxHashSet<Op> = graph.references.values().flatten().copied().collect();
    for &func in &kernels {
        let needs = graph.reached_from(func.0).map(|op| &needs[&op]);
        kernel::add_entry_point(&mut writer, &program, func, called.contains(&func.0), needs);
    }
    if kernels.is_empty() {
        program.export(&mut writer, &others);
    }
    writer.finish().map_err(|what| (Span::UNKNOWN, what))
}

fn check_target(module: &Module) -> Located<()> {
    let foreign = module.ops(module.body()).find_map(|op| {
        (Instruction::of(module, op) == Instruction::Foreign).then(|| refuse_op(module, op))
    });
    match (foreign, llvm::triple(module)) {
        (Some(refusal), _) => Err(refusal),
        (_, Some(triple)) if !triple.starts_with("spir") => Err((
            module.span(module.root()),
            format!("a module whose target is `{triple}`"),
        )),
        _ => Ok(()),
    }
}

fn refuse_op(module: &Module, op: Op) -> (Span, String) {
    (module.span(op), format!("`{}`", module.def(op).name))
}

impl Program<'_> {
    fn define(&mut self, writer: &mut Writer, op: Op) -> Located<Needs> {
        let module = self.module;
        match Instruction::of(module, op) {
            Instruction::Func(func) => function::define(writer, self, func),
            Instruction::Global(global) => {
                let variable = global::define(writer, self, global)?;
                self.variables.insert(global.sym_name(module), variable);
                Ok(Needs {
                    interface: vec![variable],
                    forbids_contraction: false,
                })
            }
            _ => Err(refuse_op(module, op)),
        }
    }

    /// A module without an entry point must be a library.
    fn export(&self, writer: &mut Writer, functions: &[Func]) {
        writer.require(Capability::Linkage);
        for func in functions {
            if !matches!(
                func.linkage(self.module),
                Linkage::Internal | Linkage::Private
            ) {
                let mut operands = string(func.name(self.module));
                operands.push(LinkageType::Export as u32);
                let id = self.functions[&func.sym_name(self.module)].id;
                writer.decorate(id, Decoration::LinkageAttributes, &operands);
            }
        }
    }
}

/// Who calls or names whom. Functions without a body are left out.
struct Graph {
    references: FxHashMap<Op, Vec<Op>>,
    /// All that the roots lead to, each after what it refers to.
    order: Vec<Op>,
}

impl Graph {
    /// Refuses cycles: OpenCL has no recursion, and a SPIR-V constant names only earlier ones.
    fn new(module: &Module, roots: &[Func]) -> Located<Graph> {
        enum Step {
            Enter(Op, Span),
            Leave(Op),
        }
        let symbols = module.symbol_table();
        let (mut references, mut order) = (FxHashMap::default(), Vec::new());
        let mut open = FxHashSet::default();
        let enter = |func: &Func| Step::Enter(func.0, module.span(func.0));
        let mut steps: Vec<Step> = roots.iter().rev().map(enter).collect();
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(op, span) if open.contains(&op) => {
                    let name = module.symbol_name(op).map_or("", |name| module.str(name));
                    return Err((span, format!("`{name}`, which refers to itself")));
                }
                Step::Enter(op, _) if references.contains_key(&op) => {}
                Step::Enter(op, _) => {
                    let found = references_in(module, &symbols, op);
                    open.insert(op);
                    steps.push(Step::Leave(op));
                    steps.extend(found.iter().rev().map(|&(op, span)| Step::Enter(op, span)));
                    references.insert(op, found.into_iter().map(|(op, _)| op).collect());
                }
                Step::Leave(op) => {
                    open.remove(&op);
                    order.push(op);
                }
            }
        }
        Ok(Graph { references, order })
    }

    /// `root` and all that it leads to.
    fn reached_from(&self, root: Op) -> impl Iterator<Item = Op> {
        let mut seen = FxHashSet::from_iter([root]);
        let mut pending = vec![root];
        std::iter::from_fn(move || {
            let op = pending.pop()?;
            pending.extend(self.references[&op].iter().filter(|&&to| seen.insert(to)));
            Some(op)
        })
    }
}

/// The globals and the defined functions that `op` names, each with the place that names it.
fn references_in(module: &Module, symbols: &SymbolTable, op: Op) -> Vec<(Op, Span)> {
    let reference = |op| {
        let target = match Instruction::of(module, op) {
            Instruction::Call(call) => symbols[&call.callee(module)],
            Instruction::AddressOf(address) => symbols[&address.global_name(module)],
            _ => return None,
        };
        let func = module.cast::<Func>(target);
        func.is_none_or(|func| func.entry_block(module).is_some())
            .then(|| (target, module.span(op)))
    };
    module
        .nested_ops(op)
        .into_iter()
        .filter_map(reference)
        .collect()
}
