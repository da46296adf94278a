//! Declarative formats, which both the printer and the parser follow.

use smallvec::SmallVec;

use super::{ParseResult, Parser, Printer};
use crate::def::{Arity, AttrDef, AttrSyntax, SEGMENT_SIZES};
use crate::{Attr, Name, Op, OpDef, OpState, Value};

/// One part of a format, spelled as in MLIR's `assemblyFormat`. Operand types may be left out,
/// and so may a result type that is inferred.
pub enum Element {
    /// `` `word` ``
    Literal(&'static str),
    /// `$operands`
    Operands(usize),
    /// `$attribute`, spelled as its [`AttrSyntax`] says.
    Attribute(&'static AttrDef),
    /// A unit attribute that anchors a group which something else starts. It has no text.
    Implied(&'static AttrDef),
    /// `$region`
    Region(usize),
    /// `$successor`
    Successor(usize),
    /// `type($operands)`
    OperandTypes(usize),
    /// `type($result)` or `type($results)`
    ResultTypes,
    /// `functional-type`: `(i32, f32) -> f32`, for all operands and results.
    FunctionalType,
    /// `attr-dict` or `attr-dict-with-keyword`: the attributes that stand nowhere else.
    AttrDict { with_keyword: bool },
    /// `( … anchor^ … )?`: printed if the anchor is there, and parsed if its first part is.
    Optional { parts: Vec<Element>, anchor: usize },
}

/// The format of an op that has only MLIR's generic syntax, and no region or successor.
pub const GENERIC: &str = "";

pub(super) fn elements(def: &'static OpDef, format: &'static str) -> &'static [Element] {
    def.format_cache
        .get_or_init(|| compile(def, &mut format.split_whitespace()).0)
}

/// Reads up to the end or a `)?`, and gives the position of the anchor too. A format is part of
/// Kiln's source, so a fault in one is a panic.
fn compile(
    def: &'static OpDef,
    words: &mut impl Iterator<Item = &'static str>,
) -> (Vec<Element>, usize) {
    let (mut parts, mut anchor) = (Vec::new(), 0);
    while let Some(word) = words.next().filter(|&word| word != ")?") {
        if word.ends_with('^') {
            anchor = parts.len();
        }
        parts.push(match word {
            "(" => {
                let (mut parts, anchor) = compile(def, words);
                if let Element::Attribute(attr) = parts[anchor]
                    && anchor > 0
                    && matches!(attr.shape.syntax, AttrSyntax::Flag)
                {
                    parts[anchor] = Element::Implied(attr);
                }
                Element::Optional { parts, anchor }
            }
            _ => simple_element(def, word.trim_end_matches('^'))
                .unwrap_or_else(|| panic!("`{word}` in the format of {} means nothing", def.name)),
        });
    }
    (parts, anchor)
}

fn simple_element(def: &'static OpDef, word: &'static str) -> Option<Element> {
    let operands = |name| def.operands.iter().position(|group| group.name == name);
    if let Some(literal) = word.strip_prefix('`') {
        return literal.strip_suffix('`').map(Element::Literal);
    }
    if word == "functional-type" {
        return Some(Element::FunctionalType);
    }
    if let Some(keyword) = word.strip_prefix("attr-dict") {
        return Some(Element::AttrDict {
            with_keyword: keyword == "-with-keyword",
        });
    }
    if let Some(name) = word.strip_prefix("type($") {
        let name = name.strip_suffix(')')?;
        let is_results = def.results.is_some_and(|group| group.name == name);
        return is_results
            .then_some(Element::ResultTypes)
            .or(operands(name).map(Element::OperandTypes));
    }
    let name = word.strip_prefix('$')?;
    let position = |names: &[&str]| names.iter().position(|&other| other == name);
    (operands(name).map(Element::Operands))
        .or(def.attr_def(name).map(Element::Attribute))
        .or(position(def.regions).map(Element::Region))
        .or(position(def.successors).map(Element::Successor))
}

fn placed_attrs(parts: &[Element], names: &mut SmallVec<[Name; 8]>) {
    for part in parts {
        match part {
            Element::Attribute(attr) | Element::Implied(attr) => names.push(attr.name),
            Element::Optional { parts, .. } => placed_attrs(parts, names),
            _ => {}
        }
    }
}

impl<'m> Printer<'m> {
    fn group(&self, op: Op, group: usize) -> &'m [Value] {
        let m = self.module;
        &m.operands(op)[m.def(op).operand_range(m, op, group)]
    }

    fn is_present(&self, op: Op, part: &Element) -> bool {
        let m = self.module;
        match *part {
            Element::Operands(group) | Element::OperandTypes(group) => {
                !self.group(op, group).is_empty()
            }
            Element::Attribute(attr) | Element::Implied(attr) => m.attr(op, attr.name).is_some(),
            Element::Region(index) => m.entry_block(m.regions(op)[index]).is_some(),
            Element::ResultTypes => !m.results(op).is_empty(),
            _ => true,
        }
    }

    pub(super) fn formatted(&mut self, op: Op, whole: &[Element], parts: &[Element]) {
        let m = self.module;
        for (index, part) in parts.iter().enumerate() {
            if !matches!(part, Element::Region(_)) && !self.is_present(op, part) {
                continue;
            }
            let hugs = match part {
                Element::Literal(")" | "]" | ">" | ",") => true,
                Element::Literal("(" | "[" | "<") => {
                    index == 0 || !matches!(parts[index - 1], Element::Literal(":" | "," | "->"))
                }
                Element::AttrDict { .. } | Element::Optional { .. } | Element::Implied(_) => true,
                _ => self.out.ends_with(['(', '[', '<']),
            };
            if !hugs {
                self.write(" ");
            }
            match *part {
                Element::Literal(text) => self.write(text),
                Element::Operands(group) => self.values(self.group(op, group)),
                Element::OperandTypes(group) => self.types_of(self.group(op, group)),
                Element::ResultTypes => self.types_of(m.results(op)),
                Element::FunctionalType => self.signature_of(op),
                Element::Attribute(attr) => self.declared_attr(op, attr),
                Element::Implied(_) => {}
                Element::Region(index) => self.region(m.regions(op)[index], true),
                Element::Successor(index) => self.block_name(m.successors(op)[index]),
                Element::AttrDict { with_keyword } => {
                    let mut placed = smallvec::smallvec![SEGMENT_SIZES];
                    placed_attrs(whole, &mut placed);
                    self.attr_dict(op, &placed, with_keyword);
                }
                Element::Optional { ref parts, anchor } => {
                    if self.is_present(op, &parts[anchor]) {
                        self.formatted(op, whole, parts);
                    }
                }
            }
        }
    }
}

type Groups = SmallVec<[SmallVec<[Value; 4]>; 4]>;

impl Parser<'_> {
    pub(super) fn formatted(&mut self, state: &mut OpState, parts: &[Element]) -> ParseResult<()> {
        let mut groups: Groups = state.def.operands.iter().map(|_| SmallVec::new()).collect();
        self.format_parts(state, &mut groups, parts)?;
        let groups: SmallVec<[&[Value]; 4]> = groups.iter().map(|group| &group[..]).collect();
        state.set_operand_groups(&mut self.module, &groups);
        Ok(())
    }

    fn starts_here(&mut self, part: &Element) -> bool {
        match part {
            Element::Literal(text) => self.at(text),
            Element::Operands(_) => self.at("%"),
            Element::Region(_) => self.at("{"),
            Element::Successor(_) => self.at("^"),
            Element::Attribute(attr) => match attr.shape.syntax {
                AttrSyntax::Flag => self.at(attr.name.0),
                AttrSyntax::Enum(def) => def.cases.iter().any(|case| self.at(case.0)),
                AttrSyntax::SymbolName => self.at("@"),
                AttrSyntax::DenseI32 => self.at("["),
                AttrSyntax::Integer(_) | AttrSyntax::Generic => true,
            },
            _ => true,
        }
    }

    fn format_parts(
        &mut self,
        state: &mut OpState,
        groups: &mut Groups,
        parts: &[Element],
    ) -> ParseResult<()> {
        let def = state.def;
        for part in parts {
            match *part {
                Element::Literal(text) => self.expect(text)?,
                Element::Operands(group) => match def.operands[group].arity {
                    Arity::Many => groups[group] = self.operands()?.into(),
                    Arity::Maybe if !self.at("%") => {}
                    Arity::One | Arity::Maybe => groups[group].push(self.operand()?),
                },
                Element::OperandTypes(group) => self.types_of(&groups[group])?,
                Element::ResultTypes => {
                    let count = self.result_count();
                    let many = def.results.is_some_and(|group| group.arity == Arity::Many);
                    state.result_types = self.counted_types(if many { count } else { 1 })?.into();
                }
                Element::FunctionalType => {
                    state.result_types = self.signature_of(&groups.concat())?.into();
                }
                Element::Attribute(attr) => {
                    if attr.shape.required || self.starts_here(part) {
                        let value = self.declared_attr(attr)?;
                        state.attrs.push((attr.name, value));
                    }
                }
                Element::Implied(attr) => state.attrs.push((attr.name, Attr::Unit)),
                Element::Region(_) => state.regions.push(self.region(&[])?),
                Element::Successor(_) => state.successors.push(self.successor()?),
                Element::AttrDict { with_keyword } => self.attr_dict(state, with_keyword)?,
                Element::Optional { ref parts, .. } => {
                    if self.starts_here(&parts[0]) {
                        self.format_parts(state, groups, parts)?;
                    }
                }
            }
        }
        Ok(())
    }
}
