//! Parses ops, blocks and regions, in custom or generic syntax, and resolves their names.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::nesting::Extent;
use super::{ParseResult, Parser, format};
use crate::builtin::{self, ModuleOp};
use crate::def::Syntax;
use crate::{
    Block, Dialect, InsertPoint, Module, Op, OpDef, OpState, Region, Report, SourceMap, Type,
    Value, ValueDef, with_stack,
};

const MAX_REGION_DEPTH: usize = 20_000;

/// All of [`parse`](crate::parse()) but the verifier.
pub(crate) fn parse_unverified(
    name: &str,
    text: &str,
    dialects: &[&Dialect],
) -> Result<Module, Report> {
    let mut sources = SourceMap::default();
    let Some(file) = sources.add(name.into(), text.into()) else {
        return Err(Report::message(format!("{name} is larger than 4 GiB")));
    };
    let defs = dialects
        .iter()
        .flat_map(|dialect| dialect.ops)
        .chain(builtin::DIALECT.ops);
    let mut parser = Parser {
        module: Module::new(sources),
        text,
        position: if text.starts_with('\u{feff}') {
            '\u{feff}'.len_utf8()
        } else {
            0
        },
        base: file.start,
        attr_depth: 0,
        extent: Extent::default(),
        op_defs: defs.map(|def| (def().name, def())).collect(),
        attr_aliases: FxHashMap::default(),
        type_aliases: FxHashMap::default(),
        names: Names::default(),
    };
    parser
        .file()
        .map_err(|error| Report::new(&parser.module.sources, [*error]))?;
    Ok(parser.module)
}

/// `%name`, or `%name#1` for one of several results.
type ValueName<'t> = (&'t str, u32);

#[derive(Default)]
pub(super) struct Names<'t> {
    values: FxHashMap<ValueName<'t>, Value>,
    /// Stand-ins for values used before their definition, each with the place of its first use.
    forward: FxHashMap<ValueName<'t>, (Value, usize)>,
    regions: Vec<RegionNames<'t>>,
    result_count: usize,
}

#[derive(Default)]
struct RegionNames<'t> {
    values: Vec<ValueName<'t>>,
    blocks: FxHashMap<&'t str, (Block, usize)>,
}

impl<'t> Parser<'t> {
    fn file(&mut self) -> ParseResult<()> {
        let body = self.module.body();
        self.names.regions.push(RegionNames::default());
        while !self.rest().is_empty() {
            if self.eat("#") {
                let name = self.word()?;
                self.expect("=")?;
                if !self.skip_location()? {
                    let attr = self.define_alias(Self::attr)?;
                    self.attr_aliases.insert(name, attr);
                }
            } else if self.eat("!") {
                let name = self.word()?;
                self.expect("=")?;
                let ty = self.define_alias(Self::ty)?;
                self.type_aliases.insert(name, ty);
            } else {
                self.op(body)?;
            }
        }
        self.close_region()?;
        if let Some((&(name, _), &(_, start))) =
            self.names.forward.iter().min_by_key(|entry| entry.1.1)
        {
            self.position = start + name.len();
            return self.error_from(start, format!("'{name}' is not defined"));
        }
        self.adopt_explicit_module();
        Ok(())
    }

    /// If the text is one `module { … }`, that is the root.
    fn adopt_explicit_module(&mut self) {
        let m = &mut self.module;
        let only = m.first_op(m.body()).filter(|&op| m.next_op(op).is_none());
        if let Some(op) = only.filter(|&op| m.is::<ModuleOp>(op)) {
            m.detach(op);
            m.root = op;
            if m.entry_block(m.regions(op)[0]).is_none() {
                m.append_block(m.regions(op)[0], &[]);
            }
        }
    }

    fn skip_location(&mut self) -> ParseResult<bool> {
        let found = self.eat("loc");
        if found {
            self.skip_balanced('(', ')')?;
        }
        Ok(found)
    }

    /// How many results the op being read has names for.
    pub fn result_count(&self) -> usize {
        self.names.result_count
    }

    fn result_names(&mut self) -> ParseResult<SmallVec<[ValueName<'t>; 2]>> {
        let mut names = SmallVec::new();
        while self.at("%") {
            let name = self.sigil_name("%")?;
            let count: u16 = if self.eat(":") { self.integer()? } else { 1 };
            names.extend((0..count.into()).map(|index| (name, index)));
            if !self.eat(",") {
                self.expect("=")?;
                break;
            }
        }
        Ok(names)
    }

    /// MLIR lets the ops of these two dialects go without their prefix.
    fn op_def(&self, name: &str) -> Option<&'static OpDef> {
        let in_dialect = |prefix| self.op_defs.get(format!("{prefix}.{name}").as_str());
        let found = self.op_defs.get(name);
        found
            .or_else(|| ["builtin", "func"].into_iter().find_map(in_dialect))
            .copied()
    }

    fn op(&mut self, block: Block) -> ParseResult<Op> {
        let start = self.mark();
        let names = self.result_names()?;
        let (name_start, generic) = (self.mark(), self.at("\""));
        let name = self
            .word_or_string()
            .or_else(|_| self.error("expected an op"))?;
        let Some(def) = self.op_def(&name) else {
            return self.error_from(name_start, format!("unknown op '{name}'"));
        };
        let span = self.span_from(name_start);
        let mut state = OpState::new(def);
        let outer_count = std::mem::replace(&mut self.names.result_count, names.len());
        match def.syntax {
            _ if generic => self.generic_op(&mut state)?,
            Syntax::Format(format::GENERIC) => {
                return self.error_from(name_start, format!("'{name}' must be written in quotes"));
            }
            Syntax::Format(text) => self.formatted(&mut state, format::elements(def, text))?,
            Syntax::Custom { parse, .. } => parse(self, &mut state)?,
        }
        self.names.result_count = outer_count;
        self.sort_attrs(start, &mut state.attrs)?;
        if let Some(infer) = def
            .infer
            .filter(|_| !generic && state.result_types.is_empty())
        {
            state.result_types.push(infer(&self.module, &state));
        }
        if !names.is_empty() && names.len() != state.result_types.len() {
            let (has, named) = (state.result_types.len(), names.len());
            return self.error_from(
                start,
                format!("'{name}' has {has} results here, not {named}"),
            );
        }
        let op = self.module.create_op(state, span);
        self.module.move_op(op, InsertPoint::End(block));
        for (index, name) in names.into_iter().enumerate() {
            self.define(start, name, self.module.results(op)[index])?;
        }
        self.skip_location()?;
        Ok(op)
    }

    /// `(operands) [successors] <{properties}> (regions) {attributes} : type`
    fn generic_op(&mut self, state: &mut OpState) -> ParseResult<()> {
        state.operands = self.delimited("(", ")", Self::operand)?.into();
        if self.at("[") {
            state.successors = self.delimited("[", "]", Self::successor)?.into();
        }
        if self.eat("<") {
            self.attr_dict(state, false)?;
            self.expect(">")?;
        }
        if self.at("(") {
            state.regions = self.delimited("(", ")", |p| p.region(&[]))?.into();
        }
        self.attr_dict(state, false)?;
        self.expect(":")?;
        state.result_types = self.signature_of(&state.operands)?.into();
        Ok(())
    }

    /// `(i32, f32) -> f32`: checks the types of `operands`, and gives those of the results.
    pub fn signature_of(&mut self, operands: &[Value]) -> ParseResult<Vec<Type>> {
        self.expect("(")?;
        self.types_of(operands)?;
        self.expect(")")?;
        self.expect("->")?;
        self.result_types()
    }

    /// A value that is not defined yet has type `void` until [`Self::types_of`] reads its type.
    pub fn operand(&mut self) -> ParseResult<Value> {
        let start = self.mark();
        let name = (
            self.sigil_name("%")?,
            if self.eat("#") { self.integer()? } else { 0 },
        );
        if let Some(&value) = self.names.values.get(&name) {
            return Ok(value);
        }
        let nowhere = ValueDef::Argument(self.module.body(), u32::MAX);
        let stand_in = self.names.forward.entry(name);
        Ok(stand_in
            .or_insert_with(|| (self.module.create_value(Type::VOID, nowhere), start))
            .0)
    }

    /// Any number of operands. A comma that no operand follows is left unread.
    pub fn operands(&mut self) -> ParseResult<Vec<Value>> {
        let mut values = Vec::new();
        let mut end = self.position;
        while (values.is_empty() || self.eat(",")) && self.at("%") {
            values.push(self.operand()?);
            end = self.position;
        }
        self.position = end;
        Ok(values)
    }

    /// Reads a type for each of `values`, and checks that they have those types.
    pub fn types_of(&mut self, values: &[Value]) -> ParseResult<()> {
        let start = self.mark();
        let types = self.counted_types(values.len())?;
        values
            .iter()
            .zip(types)
            .try_for_each(|(&value, ty)| self.check_type(start, value, ty))
    }

    /// Checks that `value` has the type `ty`, which was read from `start` on.
    pub fn check_type(&mut self, start: usize, value: Value, ty: Type) -> ParseResult<()> {
        match self.module.ty(value) {
            Type::VOID => self.module.set_type(value, ty),
            actual if actual != ty => {
                let (actual, ty) = (self.module.type_text(actual), self.module.type_text(ty));
                return self.error_from(start, format!("a value of type {actual} is used as {ty}"));
            }
            _ => {}
        }
        Ok(())
    }

    fn region_names(&mut self) -> &mut RegionNames<'t> {
        self.names.regions.last_mut().expect("the file is a region")
    }

    fn define(&mut self, start: usize, name: ValueName<'t>, value: Value) -> ParseResult<()> {
        if self.names.values.insert(name, value).is_some() {
            return self.error_from(start, format!("'{}' is defined twice", name.0));
        }
        self.region_names().values.push(name);
        if let Some((stand_in, _)) = self.names.forward.remove(&name) {
            self.check_type(start, stand_in, self.module.ty(value))?;
            self.module.replace_all_uses(stand_in, value);
        }
        Ok(())
    }

    /// `^name`
    pub fn successor(&mut self) -> ParseResult<Block> {
        let start = self.mark();
        let name = self.sigil_name("^")?;
        if let Some(&(block, _)) = self.region_names().blocks.get(name) {
            return Ok(block);
        }
        let block = self.module.create_block(&[]);
        self.region_names().blocks.insert(name, (block, start));
        Ok(block)
    }

    /// `%name`, to pass to [`Self::region`].
    pub fn argument_name(&mut self) -> ParseResult<&'t str> {
        self.sigil_name("%")
    }

    /// `%name: type`, to pass to [`Self::region`].
    pub fn argument(&mut self) -> ParseResult<(&'t str, Type)> {
        let name = self.argument_name()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.skip_location()?;
        Ok((name, ty))
    }

    /// An [argument](Self::argument), or as in a declaration a type alone, with an empty name.
    pub fn parameter(&mut self) -> ParseResult<(&'t str, Type)> {
        if self.at("%") {
            self.argument()
        } else {
            Ok(("", self.ty()?))
        }
    }

    /// `{ … }`, whose entry block has `entry_args` if the op has named any.
    pub fn region(&mut self, entry_args: &[(&'t str, Type)]) -> ParseResult<Region> {
        let start = self.mark();
        self.expect("{")?;
        if self.names.regions.len() > MAX_REGION_DEPTH {
            return self.error_from(
                start,
                format!("regions may nest only {MAX_REGION_DEPTH} deep"),
            );
        }
        self.names.regions.push(RegionNames::default());
        let region = self.module.create_region();
        if !entry_args.is_empty() || !(self.at("^") || self.at("}")) {
            let entry = self.module.append_block(region, &[]);
            self.block_body(start, entry, entry_args)?;
        }
        while !self.eat("}") {
            let start = self.mark();
            let block = self.successor()?;
            if self.module.parent_region(block).is_some() {
                return self.error_from(start, "this block is defined twice");
            }
            self.module.attach_block(region, block);
            let args = if self.at("(") {
                self.delimited("(", ")", Self::argument)?
            } else {
                Vec::new()
            };
            self.expect(":")?;
            self.block_body(start, block, &args)?;
        }
        self.close_region()?;
        Ok(region)
    }

    fn block_body(
        &mut self,
        start: usize,
        block: Block,
        args: &[(&'t str, Type)],
    ) -> ParseResult<()> {
        for &(name, ty) in args {
            let value = self.module.add_arg(block, ty);
            self.define(start, (name, 0), value)?;
        }
        while !self.at("}") && !self.at("^") {
            with_stack(|| self.op(block))?;
        }
        Ok(())
    }

    fn close_region(&mut self) -> ParseResult<()> {
        let names = self.names.regions.pop().expect("a region is open");
        for name in &names.values {
            self.names.values.remove(name);
        }
        let undefined = names
            .blocks
            .iter()
            .filter(|entry| self.module.parent_region(entry.1.0).is_none());
        match undefined.min_by_key(|entry| entry.1.1) {
            Some((name, &(_, start))) => {
                self.position = start + name.len();
                self.error_from(start, format!("'{name}' is not defined"))
            }
            None => Ok(()),
        }
    }
}
