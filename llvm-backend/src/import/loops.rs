//! From `!llvm.loop` metadata to `#llvm.loop_annotation`.
//!
//! What is ill-formed gets a warning and is dropped, as far as MLIR drops it: a wrong operand
//! takes its group of properties with it, and any other fault the whole node.

use std::collections::BTreeMap;

use kiln_dialects::llvm::loop_annotation::{Form, GROUPS, Group, Property};
use kiln_ir::{Attr, AttrData, Module, Name, Type};
use rustc_hash::FxHashMap;

use super::handles::{Shape, Value};
use crate::assembly::spelling::quoted;

/// A follow-up is written out for each use, so nesting can multiply the text many times.
const MAX_ANNOTATION_PARTS: usize = 1 << 13;

/// A parameter of an attribute. One with no name continues the list of the one before it.
type Param = (Option<Name>, Attr);

#[derive(Default)]
pub struct Loops<'m> {
    pub warnings: Vec<String>,
    /// The name of the function that is being imported.
    pub function: Vec<u8>,
    /// The parameters of each node that has been met, or `None` if nothing is left of it.
    annotations: FxHashMap<Value<'m>, Option<Vec<Param>>>,
    /// How many attributes each nested one has, once it is written out.
    sizes: FxHashMap<Attr, usize>,
    access_groups: FxHashMap<Value<'m>, usize>,
}

/// The parts of a node that no property has taken yet.
#[derive(Default)]
struct Parts<'m> {
    named: BTreeMap<String, Vec<Option<Value<'m>>>>,
    /// The last comes first.
    locations: Vec<Attr>,
}

impl<'m> Loops<'m> {
    pub fn of_branch(&mut self, m: &mut Module, branch: Value<'m>) -> Option<Attr> {
        let params = self.annotation(m, branch.attachment("llvm.loop")?)?;
        let name = Name("llvm.loop_annotation");
        Some(m.intern_attr(AttrData::Dialect { name, params }))
    }

    /// Call this for a whole function before its branches, which name the groups.
    pub fn note_access_groups(&mut self, instruction: Value<'m>) {
        for group in access_groups(instruction) {
            let next = self.access_groups.len();
            self.access_groups.entry(group).or_insert(next);
        }
    }

    /// The list of its access groups, if it has any.
    pub fn of_access(&self, m: &mut Module, access: Value<'m>) -> Option<Attr> {
        let groups = access_groups(access).into_iter();
        let groups = groups.filter_map(|group| self.access_group(m, "llvm.access_group", group));
        let groups = Vec::from_iter(groups);
        (!groups.is_empty()).then(|| m.intern_attr(AttrData::Array(groups)))
    }

    fn access_group(&self, m: &mut Module, name: &'static str, group: Value<'m>) -> Option<Attr> {
        let id = m.symbol(&format!("distinct[{}]<>", self.access_groups.get(&group)?));
        let (name, params) = (Name(name), vec![(Some(Name("id")), Attr::Keyword(id))]);
        Some(m.intern_attr(AttrData::Dialect { name, params }))
    }

    fn size(&self, params: &[Param]) -> usize {
        let size = |param: &Param| self.sizes.get(&param.1).copied().unwrap_or(1);
        params.iter().map(size).sum()
    }

    /// An attribute inside another, where it needs no name.
    fn nested(&mut self, m: &mut Module, params: Vec<Param>) -> Attr {
        let (name, size) = (Name(""), 1 + self.size(&params));
        let attr = m.intern_attr(AttrData::Dialect { name, params });
        self.sizes.insert(attr, size);
        attr
    }

    fn warn(&mut self, fault: &str) {
        let function = self.function.escape_ascii();
        self.warnings.push(format!(
            "dropped from the loop metadata of `{function}`: {fault}"
        ));
    }

    fn or_warn<T>(&mut self, outcome: Result<T, String>) -> Option<T> {
        outcome.map_err(|fault| self.warn(&fault)).ok()
    }

    fn annotation(&mut self, m: &mut Module, node: Value<'m>) -> Option<Vec<Param>> {
        if let Some(known) = self.annotations.get(&node) {
            return known.clone();
        }
        // A node that is its own follow-up finds this.
        self.annotations.insert(node, None);
        let params = self.convert(m, node);
        self.annotations.insert(node, params.clone());
        params
    }

    fn convert(&mut self, m: &mut Module, node: Value<'m>) -> Option<Vec<Param>> {
        let parts = self.parts(m, node);
        let mut parts = self.or_warn(parts)?;
        let (mut params, mut is_whole) = (Vec::new(), true);
        for group in GROUPS {
            match (group.key, self.group(m, group, &mut parts)) {
                (None, None) => is_whole = false,
                (None, Some(own)) => params.extend(own),
                (Some(key), Some(nested)) if !nested.is_empty() => {
                    params.push((Some(Name(key)), self.nested(m, nested)))
                }
                (Some(_), _) => {}
            }
        }
        let mut faults: Vec<_> = parts
            .named
            .keys()
            .map(|name| format!("`{name}` is an unknown property"))
            .collect();
        faults.extend(
            parts
                .locations
                .first()
                .map(|_| "a node has more than two locations".into()),
        );
        faults.extend(
            (self.size(&params) > MAX_ANNOTATION_PARTS)
                .then(|| "a node has too many follow-ups".into()),
        );
        faults.iter().for_each(|fault| self.warn(fault));
        (is_whole && faults.is_empty() && !params.is_empty()).then_some(params)
    }

    fn parts(&self, m: &mut Module, node: Value<'m>) -> Result<Parts<'m>, String> {
        let operands = node.node_operands().unwrap_or_default();
        if operands.first() != Some(&Some(node)) {
            return Err("a node does not start with itself".into());
        }
        let mut parts = Parts::default();
        for &operand in &operands[1..] {
            if let Some((file, line, column)) = operand.and_then(Value::location) {
                let (function, file) = (quoted(&self.function), quoted(&file));
                let text = format!("loc(fused<{function}>[{file}:{line}:{column}])");
                parts.locations.push(Attr::Keyword(m.symbol(&text)));
                continue;
            }
            let property = operand.and_then(Value::node_operands);
            let property = property.ok_or("a property is neither a node nor a location")?;
            let (name, values) = property.split_first().ok_or("a property is empty")?;
            let name = name
                .and_then(Value::node_string)
                .ok_or("a property has no name")?;
            let name = name.escape_ascii().to_string();
            if parts.named.insert(name.clone(), values.to_vec()).is_some() {
                return Err(format!("`{name}` is given twice"));
            }
        }
        parts.locations.reverse();
        Ok(parts)
    }

    /// The values of each property that is there, or `None` if one is ill-formed.
    fn group(
        &mut self,
        m: &mut Module,
        group: &Group,
        parts: &mut Parts<'m>,
    ) -> Option<Vec<Param>> {
        let (mut params, mut is_whole) = (Vec::new(), true);
        for &property in group.properties {
            let values = self.property(m, property, parts);
            match self.or_warn(values) {
                Some(values) => {
                    let mut key = Some(Name(property.0));
                    params.extend(values.into_iter().map(|value| (key.take(), value)));
                }
                None => is_whole = false,
            }
        }
        is_whole.then_some(params)
    }

    fn property(
        &mut self,
        m: &mut Module,
        (_, name, form): Property,
        parts: &mut Parts<'m>,
    ) -> Result<Vec<Attr>, String> {
        let mut flag = |name: &str| match parts.named.remove(name) {
            Some(values) if !values.is_empty() => Err(format!("`{name}` must hold no value")),
            values => Ok(values.is_some()),
        };
        let value = match form {
            Form::Location => parts.locations.pop(),
            Form::Flag => flag(name)?.then_some(Attr::bool(true)),
            Form::FlagUnless(other) => {
                let (is_set, is_unset) = (flag(name), flag(other));
                match (is_set?, is_unset?) {
                    (true, true) => {
                        return Err(format!("`{other}` and `{name}` exclude each other"));
                    }
                    (is_set, is_unset) => (is_set || is_unset).then_some(Attr::bool(is_set)),
                }
            }
            _ => match parts.named.remove(name) {
                Some(values) => return self.values(m, name, form, &values),
                None => None,
            },
        };
        Ok(Vec::from_iter(value))
    }

    fn values(
        &mut self,
        m: &mut Module,
        name: &str,
        form: Form,
        values: &[Option<Value<'m>>],
    ) -> Result<Vec<Attr>, String> {
        let number = |width: u32| {
            let number = match values {
                &[Some(one)] if matches!(one.ty().shape(), Shape::Int(bits) if bits == width) => {
                    one.bits()
                }
                _ => None,
            };
            number.ok_or_else(|| format!("`{name}` must hold one i{width}"))
        };
        let nodes = values
            .iter()
            .map(|value| value.filter(|value| value.node_operands().is_some()));
        let nodes: Vec<_> = nodes.collect::<Option<_>>().unwrap_or_default();
        Ok(match (form, &nodes[..]) {
            (Form::FollowUp, &[node]) => Vec::from_iter(
                self.annotation(m, node)
                    .map(|params| self.nested(m, params)),
            ),
            (Form::FollowUp, _) => return Err(format!("`{name}` must hold one node")),
            (Form::AccessGroups, []) => return Err(format!("`{name}` must hold nodes")),
            (Form::AccessGroups, nodes) => self.parallel_accesses(m, nodes),
            (Form::Number, _) => vec![Attr::int(number(32)? as i64, Type::I32)],
            (Form::NumberAsBool, _) => vec![Attr::bool(number(32)? != 0)],
            (Form::NegatedBool, _) => vec![Attr::bool(number(1)? == 0)],
            _ => vec![Attr::bool(number(1)? != 0)],
        })
    }

    fn parallel_accesses(&mut self, m: &mut Module, nodes: &[Value<'m>]) -> Vec<Attr> {
        let mut groups = Vec::new();
        for &node in nodes {
            let known = members(node)
                .into_iter()
                .map(|group| self.access_group(m, "", group));
            let known = known
                .collect::<Option<Vec<_>>>()
                .filter(|known| !known.is_empty());
            let known = known.ok_or("a parallel access group is on no instruction".into());
            groups.extend(self.or_warn(known).unwrap_or_default());
        }
        groups
    }
}

fn access_groups(instruction: Value) -> Vec<Value> {
    instruction
        .attachment("llvm.access.group")
        .map(members)
        .unwrap_or_default()
}

/// A node is one access group, or a list of them.
fn members(node: Value) -> Vec<Value> {
    let listed = node
        .node_operands()
        .unwrap_or_default()
        .into_iter()
        .flatten();
    listed
        .chain([node])
        .filter(|group| group.is_access_group())
        .collect()
}
