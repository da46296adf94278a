//! From `!llvm.loop` metadata to `#llvm.loop_annotation`.
//!
//! What is ill-formed gets a warning and is dropped, as far as MLIR drops it: a wrong operand
//! takes its group of properties with it, and any other fault the whole node.

use std::collections::BTreeMap;

use kiln_dialects::llvm::loop_annotation::{Form, GROUPS, Group, Property};
use rustc_hash::FxHashMap;

use super::handles::{Shape, Value};
use crate::assembly::spelling::{commas, quoted};

/// A follow-up is written out for each use, so nesting can multiply the text many times.
const MAX_ANNOTATION_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct Loops<'m> {
    pub warnings: Vec<String>,
    /// The name of the function that is being imported.
    pub function: Vec<u8>,
    /// The `<…>` of each node that has been met, or `None` if nothing is left of it.
    annotations: FxHashMap<Value<'m>, Option<String>>,
    access_groups: FxHashMap<Value<'m>, usize>,
}

/// The parts of a node that no property has taken yet.
#[derive(Default)]
struct Parts<'m> {
    named: BTreeMap<String, Vec<Option<Value<'m>>>>,
    /// The last comes first.
    locations: Vec<String>,
}

impl<'m> Loops<'m> {
    /// A dictionary with a space before it, or nothing.
    pub fn of_branch(&mut self, branch: Value<'m>) -> String {
        let annotation = branch
            .attachment("llvm.loop")
            .and_then(|node| self.annotation(node));
        annotation.map_or_else(String::new, |text| {
            format!(" {{loop_annotation = #llvm.loop_annotation{text}}}")
        })
    }

    /// Call this for a whole function before its branches, which name the groups.
    pub fn note_access_groups(&mut self, instruction: Value<'m>) {
        for group in access_groups(instruction) {
            let next = self.access_groups.len();
            self.access_groups.entry(group).or_insert(next);
        }
    }

    /// An entry of a dictionary with a comma after it, or nothing.
    pub fn of_access(&self, access: Value<'m>) -> String {
        let groups = access_groups(access)
            .into_iter()
            .filter_map(|group| self.access_group(group));
        match commas(groups.map(|group| format!("#llvm.access_group{group}"))).as_str() {
            "" => String::new(),
            groups => format!("access_groups = [{groups}], "),
        }
    }

    fn access_group(&self, group: Value<'m>) -> Option<String> {
        Some(format!(
            "<id = distinct[{}]<>>",
            self.access_groups.get(&group)?
        ))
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

    fn annotation(&mut self, node: Value<'m>) -> Option<String> {
        if let Some(known) = self.annotations.get(&node) {
            return known.clone();
        }
        // A node that is its own follow-up finds this.
        self.annotations.insert(node, None);
        let text = self.convert(node);
        self.annotations.insert(node, text.clone());
        text
    }

    fn convert(&mut self, node: Value<'m>) -> Option<String> {
        let parts = self.parts(node);
        let mut parts = self.or_warn(parts)?;
        let (mut params, mut is_whole) = (Vec::new(), true);
        for group in GROUPS {
            match (group.key, self.group(group, &mut parts)) {
                (None, None) => is_whole = false,
                (None, Some(own)) => params.extend(own),
                (Some(key), Some(nested)) if !nested.is_empty() => {
                    params.push(format!("{key} = <{}>", commas(nested)))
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
        let text = commas(params);
        faults.extend(
            (text.len() > MAX_ANNOTATION_BYTES).then(|| "a node has too many follow-ups".into()),
        );
        faults.iter().for_each(|fault| self.warn(fault));
        (is_whole && faults.is_empty() && !text.is_empty()).then(|| format!("<{text}>"))
    }

    fn parts(&self, node: Value<'m>) -> Result<Parts<'m>, String> {
        let operands = node.node_operands().unwrap_or_default();
        if operands.first() != Some(&Some(node)) {
            return Err("a node does not start with itself".into());
        }
        let mut parts = Parts::default();
        for &operand in &operands[1..] {
            if let Some((file, line, column)) = operand.and_then(Value::location) {
                let (function, file) = (quoted(&self.function), quoted(&file));
                parts
                    .locations
                    .push(format!("loc(fused<{function}>[{file}:{line}:{column}])"));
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

    /// `key = value` for each property that is there, or `None` if one is ill-formed.
    fn group(&mut self, group: &Group, parts: &mut Parts<'m>) -> Option<Vec<String>> {
        let (mut params, mut is_whole) = (Vec::new(), true);
        for &property in group.properties {
            let value = self.property(property, parts);
            match self.or_warn(value) {
                Some(value) => {
                    params.extend(value.map(|value| format!("{} = {value}", property.0)))
                }
                None => is_whole = false,
            }
        }
        is_whole.then_some(params)
    }

    fn property(
        &mut self,
        (_, name, form): Property,
        parts: &mut Parts<'m>,
    ) -> Result<Option<String>, String> {
        let mut flag = |name: &str| match parts.named.remove(name) {
            Some(values) if !values.is_empty() => Err(format!("`{name}` must hold no value")),
            values => Ok(values.is_some()),
        };
        match form {
            Form::Location => Ok(parts.locations.pop()),
            Form::Flag => Ok(flag(name)?.then(|| "true".into())),
            Form::FlagUnless(other) => {
                let (is_set, is_unset) = (flag(name), flag(other));
                match (is_set?, is_unset?) {
                    (true, true) => Err(format!("`{other}` and `{name}` exclude each other")),
                    (is_set, is_unset) => Ok((is_set || is_unset).then(|| is_set.to_string())),
                }
            }
            _ => parts
                .named
                .remove(name)
                .map_or(Ok(None), |values| self.value(name, form, &values)),
        }
    }

    fn value(
        &mut self,
        name: &str,
        form: Form,
        values: &[Option<Value<'m>>],
    ) -> Result<Option<String>, String> {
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
        Ok(Some(match (form, &nodes[..]) {
            (Form::FollowUp, &[node]) => return Ok(self.annotation(node)),
            (Form::FollowUp, _) => return Err(format!("`{name}` must hold one node")),
            (Form::AccessGroups, []) => return Err(format!("`{name}` must hold nodes")),
            (Form::AccessGroups, nodes) => return Ok(self.parallel_accesses(nodes)),
            (Form::Number, _) => format!("{} : i32", number(32)? as i32),
            (Form::NumberAsBool, _) => (number(32)? != 0).to_string(),
            (Form::NegatedBool, _) => (number(1)? == 0).to_string(),
            _ => (number(1)? != 0).to_string(),
        }))
    }

    fn parallel_accesses(&mut self, nodes: &[Value<'m>]) -> Option<String> {
        let mut groups = Vec::new();
        for &node in nodes {
            let known = members(node)
                .into_iter()
                .map(|group| self.access_group(group));
            let known = known
                .collect::<Option<Vec<_>>>()
                .filter(|known| !known.is_empty());
            let known = known.ok_or("a parallel access group is on no instruction".into());
            groups.extend(self.or_warn(known).unwrap_or_default());
        }
        (!groups.is_empty()).then(|| commas(groups))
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
