//! From loop annotations and access groups to metadata nodes. Each is written once.

use kiln_dialects::llvm::loop_annotation::{
    ACCESS_GROUPS, Form, GROUPS, LOOP_ANNOTATION, Location, Property, access_group_id,
};
use kiln_ir::{Attr, Module, Op};
use rustc_hash::FxHashMap;

use super::metadata::Metadata;
use super::spelling::commas;

#[derive(Default)]
pub struct LoopNodes {
    annotations: FxHashMap<Attr, usize>,
    access_groups: FxHashMap<u64, usize>,
    /// The function and the file of a location.
    scopes: FxHashMap<(String, String), usize>,
    compile_unit: Option<usize>,
    /// The module has debug information of Kiln's, which a loop's own locations would contradict.
    pub omits_locations: bool,
}

impl Metadata {
    /// The attachment for the branch that closes a loop, with a comma before it.
    pub fn of_loop(&mut self, m: &Module, branch: Op) -> String {
        let node = m
            .attr(branch, LOOP_ANNOTATION)
            .map(|annotation| self.loop_node(m, annotation));
        node.map_or_else(String::new, |node| format!(", !llvm.loop !{node}"))
    }

    /// The attachment for a load or store, with a comma before it.
    pub fn of_access(&mut self, m: &Module, access: Op) -> String {
        let groups = m
            .attr(access, ACCESS_GROUPS)
            .and_then(|list| m.attr_array(list));
        match groups.unwrap_or_default() {
            [] => String::new(),
            one @ [_] => format!(", !llvm.access.group {}", self.access_groups(m, one)),
            many => format!(", !llvm.access.group !{{{}}}", self.access_groups(m, many)),
        }
    }

    fn loop_node(&mut self, m: &Module, annotation: Attr) -> usize {
        if let Some(&node) = self.loops.annotations.get(&annotation) {
            return node;
        }
        let node = self.next_node();
        self.loops.annotations.insert(annotation, node);
        let mut operands = vec![format!("!{node}")];
        for group in GROUPS {
            for &property in group.properties {
                let values = group.values(m, annotation, property.0);
                operands.extend(self.property(m, property, &values));
            }
        }
        put!(
            self.text,
            "!{node} = distinct !{{{}}}\n",
            operands.join(", ")
        );
        node
    }

    fn property(
        &mut self,
        m: &Module,
        (_, name, form): Property,
        values: &[Attr],
    ) -> Option<String> {
        let value = *values.first()?;
        let is_set = value == Attr::bool(true);
        let operands = match form {
            Form::Location if self.loops.omits_locations => return None,
            Form::Location => return Some(self.location(Location::of(m, value)?)),
            Form::FlagUnless(other) if !is_set => return Some(format!("!{{!\"{other}\"}}")),
            Form::Flag | Form::FlagUnless(_) => return is_set.then(|| format!("!{{!\"{name}\"}}")),
            Form::Bool => format!("i1 {is_set}"),
            Form::NegatedBool => format!("i1 {}", !is_set),
            Form::NumberAsBool => format!("i32 {}", u8::from(is_set)),
            Form::Number => format!("i32 {}", value.as_int()?),
            Form::FollowUp => format!("!{}", self.loop_node(m, value)),
            Form::AccessGroups => self.access_groups(m, values),
        };
        Some(format!("!{{!\"{name}\", {operands}}}"))
    }

    fn access_groups(&mut self, m: &Module, groups: &[Attr]) -> String {
        let ids = groups.iter().filter_map(|&group| access_group_id(m, group));
        commas(ids.map(|id| {
            let known = self.loops.access_groups.get(&id).copied();
            let node = known.unwrap_or_else(|| self.add("distinct !{}"));
            self.loops.access_groups.insert(id, node);
            format!("!{node}")
        }))
    }

    fn location(&mut self, location: Location) -> String {
        let Location {
            function,
            line,
            column,
            ..
        } = location;
        let key = (function.to_owned(), location.file.to_owned());
        let known = self.loops.scopes.get(&key).copied();
        let scope = known.unwrap_or_else(|| {
            let file = format!("!DIFile(filename: {}, directory: \"\")", location.file);
            let unit = self.compile_unit(&file);
            self.add(format_args!(
                "distinct !DISubprogram(name: {function}, file: {file}, spFlags: DISPFlagDefinition, unit: !{unit})"
            ))
        });
        self.loops.scopes.insert(key, scope);
        format!("!DILocation(line: {line}, column: {column}, scope: !{scope})")
    }

    fn compile_unit(&mut self, file: &str) -> usize {
        if let Some(unit) = self.loops.compile_unit {
            return unit;
        }
        let unit = self.add_compile_unit(format_args!(
            "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file})"
        ));
        *self.loops.compile_unit.insert(unit)
    }
}
