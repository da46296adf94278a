//! The verifier. It gathers every breach of these rules:
//!
//! - An op has its required attributes, the declared number of operands, results, regions and
//!   successors, and each meets its constraint; its traits hold.
//! - A block ends in a terminator and has no other; successors are in the same region.
//! - A value dominates its uses, and none is used across an op that is isolated from above.
//! - No module defines a name twice, and every symbol reference names something in its module.
//! - If all that holds, each op passes its own `verify`, which may thus trust its neighbours.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::builtin::ModuleOp;
use crate::def::{Arity, GroupDef};
use crate::{
    Attr, Block, Diagnostic, DominatorTree, Module, Op, Region, Report, SymbolTable, Trait, Value,
    with_stack,
};

type Check = Result<(), String>;

const MAX_ERRORS: usize = 20;

pub fn verify(module: &Module) -> Result<(), Report> {
    let mut verifier = Verifier {
        module,
        tables: Vec::new(),
        table: 0,
        defined: SecondaryMap::new(),
        open_regions: FxHashMap::default(),
        function: 1,
        with_own_checks: Vec::new(),
        errors: Vec::new(),
    };
    verifier.visit(module.root());
    if verifier.errors.is_empty() {
        verifier.run_own_checks();
    }
    if verifier.errors.is_empty() {
        Ok(())
    } else {
        Err(Report::new(&module.sources, verifier.errors))
    }
}

struct Verifier<'m> {
    module: &'m Module,
    /// The symbols of each `builtin.module` so far, and which are the innermost one's.
    tables: Vec<SymbolTable>,
    table: usize,
    /// For each value whose definition has been passed, the isolated op that it is in.
    defined: SecondaryMap<Value, u32>,
    /// The regions around the current op, each with the block that it is in there.
    open_regions: FxHashMap<Region, (Block, Option<DominatorTree>)>,
    /// Stands for the innermost isolated op.
    function: u32,
    /// The ops whose declarations have a `verify`, each with its symbol table.
    with_own_checks: Vec<(Op, usize)>,
    errors: Vec<Diagnostic>,
}

impl Verifier<'_> {
    fn note(&mut self, op: Op, check: Check) {
        if let Some(problem) = check.err().filter(|_| self.errors.len() < MAX_ERRORS) {
            let message = format!("'{}' op {problem}", self.module.def(op).name);
            self.errors
                .push(Diagnostic::error(self.module.span(op), message));
        }
    }

    fn visit(&mut self, op: Op) {
        let m = self.module;
        let check = check_values(m, op)
            .and_then(|()| check_structure(m, op))
            .and_then(|()| self.check_references(op));
        self.note(op, check);
        if m.def(op).verify.is_some() || m.def(op).verify_symbols.is_some() {
            self.with_own_checks.push((op, self.table));
        }
        let outer = (self.function, self.table);
        if m.has_trait(op, Trait::IsolatedFromAbove) {
            self.function = op.as_u32() + 1;
        }
        if m.is::<ModuleOp>(op) {
            self.enter_module(op);
        }
        for &region in m.regions(op) {
            with_stack(|| self.visit_region(region));
        }
        (self.function, self.table) = outer;
        self.define(m.results(op));
    }

    fn enter_module(&mut self, module: Op) {
        let (m, symbols) = (self.module, self.module.symbols_of(module));
        for op in m.children(module) {
            if let Some(name) = m.symbol_name(op).filter(|name| symbols[name] != op) {
                let problem = format!("defines '@{}', which is defined again later", m.str(name));
                self.note(op, Err(problem));
            }
        }
        self.table = self.tables.len();
        self.tables.push(symbols);
    }

    fn run_own_checks(&mut self) {
        let m = self.module;
        for (op, table) in std::mem::take(&mut self.with_own_checks) {
            if let Some(verify) = m.def(op).verify {
                self.note(op, verify(m, op));
            }
            if let Some(verify) = m.def(op).verify_symbols {
                self.note(op, verify(m, op, &self.tables[table]));
            }
        }
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.defined[value] = self.function;
        }
    }

    fn visit_region(&mut self, region: Region) {
        let m = self.module;
        let mut order = m.blocks(region).to_vec();
        let Some(&entry) = order.first() else { return };
        let tree = (order.len() > 1).then(|| DominatorTree::new(m, region));
        if let Some(tree) = &tree {
            order.retain(|&block| !tree.is_reachable(block));
            order.splice(..0, tree.reverse_post_order().iter().copied());
        }
        self.open_regions.insert(region, (entry, tree));
        for block in order {
            self.open_regions
                .entry(region)
                .and_modify(|open| open.0 = block);
            self.define(m.args(block));
            for op in m.ops(block) {
                self.visit(op);
            }
        }
        self.open_regions.remove(&region);
    }

    fn is_visible(&self, value: Value) -> bool {
        let m = self.module;
        self.defined[value] == self.function
            && m.defining_block(value).is_some_and(|block| {
                match m
                    .parent_region(block)
                    .and_then(|region| self.open_regions.get(&region))
                {
                    Some((current, Some(tree))) => tree.dominates(block, *current),
                    open => open.is_some(),
                }
            })
    }

    fn check_references(&self, op: Op) -> Check {
        let m = self.module;
        if let Some(index) = m
            .operands(op)
            .iter()
            .position(|&value| !self.is_visible(value))
        {
            return Err(format!("operand #{index} does not dominate this use"));
        }
        for (_, attr) in m.attrs(op) {
            if let Attr::SymbolRef(name) = attr
                && (self.tables.get(self.table)).is_some_and(|symbols| !symbols.contains_key(name))
            {
                return Err(format!(
                    "refers to '@{}', which is not defined",
                    m.str(*name)
                ));
            }
        }
        Ok(())
    }
}

fn check_values(m: &Module, op: Op) -> Check {
    let (def, operands, results) = (m.def(op), m.operands(op), m.results(op));
    let parts = m.parts(op);
    parts.verify(m)?;
    for (index, group) in def.operands.iter().enumerate() {
        check_group(m, group, parts.group(m, index))?;
    }
    match &def.results {
        Some(group) => check_group(m, group, results)?,
        None if results.is_empty() => {}
        None => return Err("must have no results".into()),
    }
    let first_type = operands.first().map(|&first| m.ty(first));
    let same_as_first =
        |values: &[Value]| first_type.is_none_or(|ty| values.iter().all(|&v| m.ty(v) == ty));
    if def.has(Trait::SameOperandTypes) && !same_as_first(operands) {
        return Err("requires all operands to have the same type".into());
    }
    if def.has(Trait::SameOperandsAndResultType)
        && !(same_as_first(operands) && same_as_first(results))
    {
        return Err("requires the same type for all operands and results".into());
    }
    if let Some(infer) = def.infer {
        let expected = infer(m, &crate::OpState::like(m, op));
        if m.ty(results[0]) != expected {
            return Err(format!(
                "must have a result of type {}",
                m.type_text(expected)
            ));
        }
    }
    Ok(())
}

fn check_group(m: &Module, group: &GroupDef, values: &[Value]) -> Check {
    let (name, count) = (group.name, values.len());
    match group.arity {
        Arity::One if count != 1 => return Err(format!("needs one '{name}', but has {count}")),
        Arity::Maybe if count > 1 => return Err(format!("may have one '{name}', but has {count}")),
        _ => {}
    }
    match values
        .iter()
        .map(|&value| m.ty(value))
        .find(|&ty| !(group.rule.allows)(ty))
    {
        Some(ty) => Err(format!(
            "'{name}' must be {}, but is {}",
            group.rule.description,
            m.type_text(ty)
        )),
        None => Ok(()),
    }
}

fn check_structure(m: &Module, op: Op) -> Check {
    let def = m.def(op);
    let (regions, declared) = (m.regions(op).len(), def.regions.len());
    if regions < declared || (regions > declared && !def.has(Trait::VariadicRegions)) {
        return Err(format!("must have {declared} regions"));
    }
    if m.successors(op).len() != def.successors.len() {
        return Err(format!("must have {} successors", def.successors.len()));
    }
    if def.has(Trait::Terminator) && m.next_op(op).is_some() {
        return Err("must be the last op of its block".into());
    }
    for &successor in m.successors(op) {
        let region = m.parent_block(op).and_then(|block| m.parent_region(block));
        if m.parent_region(successor) != region {
            return Err("branches to a block of another region".into());
        }
        if region.and_then(|region| m.entry_block(region)) == Some(successor) {
            return Err("branches to the entry block".into());
        }
    }
    if def.has(Trait::SingleBlock) && m.regions(op).iter().any(|&r| m.blocks(r).len() > 1) {
        return Err("may have only one block in a region".into());
    }
    if !def.has(Trait::NoTerminator)
        && m.inner_blocks(op)
            .any(|block| m.terminator(block).is_none())
    {
        return Err("has a block that does not end in a terminator".into());
    }
    Ok(())
}
