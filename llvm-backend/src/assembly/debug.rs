//! Debug information as LLVM's metadata. Each op's span holds the number of its location.

use kiln_abi::debug::{DebugInfo, Encoding, Location, Scope, Type};
use kiln_ir::{Module, Span};
use rustc_hash::FxHashMap;

use super::metadata::Metadata;
use super::spelling::{commas, quoted, when};

/// Where a function keeps the address of the work-item's frame.
pub const FRAME: &str = "%kiln.frame";

/// Spans outlive the rewriting of ops, as a list by op would not.
pub fn attach_locations(module: &mut Module, info: &DebugInfo) {
    for (op, location) in module.nested_ops(module.root()).into_iter().zip(&info.ops) {
        module.set_span(
            op,
            location.map_or(Span::UNKNOWN, |number| Span::new(number + 1, number + 1)),
        );
    }
}

pub struct DebugNodes<'a> {
    info: &'a DebugInfo,
    unit: usize,
    /// The first of the files' nodes, and of the types'. The others follow each.
    files: usize,
    types: usize,
    signature: usize,
    /// The subprogram of the function at hand, with its file.
    function: (usize, u32),
    /// These are the function's own, as each location leads back to it.
    locations: FxHashMap<u32, usize>,
    scopes: FxHashMap<u32, (usize, u32)>,
    variables: FxHashMap<(u32, &'a str), usize>,
}

impl<'a> DebugNodes<'a> {
    /// PTX gets only directives for lines, which every driver takes.
    pub fn new(info: &'a DebugInfo, is_ptx: bool, out: &mut Metadata) -> DebugNodes<'a> {
        out.loops.omits_locations = true;
        let files = out.count;
        for name in info.files.iter().map(String::as_str).chain(["kiln"]) {
            out.add(format_args!(
                "!DIFile(filename: {}, directory: \"\")",
                quoted(name.as_bytes())
            ));
        }
        let types = out.count;
        for ty in &info.types {
            out.add(type_node(ty, types));
        }
        let kind = match (is_ptx, info.is_for_debugger) {
            (true, _) => "DebugDirectivesOnly",
            (false, true) => "FullDebug",
            (false, false) => "LineTablesOnly",
        };
        let unit = out.add_compile_unit(format_args!(
            "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: \
             !{files}, producer: \"Kiln\", emissionKind: {kind})"
        ));
        DebugNodes {
            info,
            unit,
            files,
            types,
            signature: out.add("!DISubroutineType(types: !{null})"),
            function: (0, 0),
            locations: FxHashMap::default(),
            scopes: FxHashMap::default(),
            variables: FxHashMap::default(),
        }
    }

    /// Gives the attachment of a function, with a space before it.
    pub fn enter_function(&mut self, name: &str, span: Span, out: &mut Metadata) -> String {
        let place = span
            .start
            .checked_sub(1)
            .map(|number| self.info.locations[number as usize]);
        let (file, line) = place.map_or((0, 0), |place| (place.file, place.line));
        (self.function, self.locations) = (
            (self.subprogram(name, file, line, out), file),
            FxHashMap::default(),
        );
        format!(" !dbg !{}", self.function.0)
    }

    fn subprogram(&self, name: &str, file: u32, line: u32, out: &mut Metadata) -> usize {
        out.add(format_args!(
            "distinct !DISubprogram(name: {}, file: !{}, line: {line}, scopeLine: \
             {line}, type: !{}, spFlags: DISPFlagDefinition, unit: !{})",
            quoted(name.as_bytes()),
            self.files + file as usize,
            self.signature,
            self.unit
        ))
    }

    /// The attachment of an instruction, with a comma before it. LLVM demands one of a call.
    pub fn of_instruction(&mut self, span: Span, is_call: bool, out: &mut Metadata) -> String {
        match span.start.checked_sub(1) {
            Some(number) => format!(", !dbg !{}", self.location(number, out)),
            None if is_call => format!(", !dbg !DILocation(line: 0, scope: !{})", self.function.0),
            None => String::new(),
        }
    }

    fn location(&mut self, number: u32, out: &mut Metadata) -> usize {
        if let Some(&node) = self.locations.get(&number) {
            return node;
        }
        let Location {
            file,
            line,
            column,
            inlined,
        } = self.info.locations[number as usize];
        let ((scope, own_file), caller) = match inlined {
            Some((scope, caller)) => (
                self.scope(scope, out),
                format!(", inlinedAt: !{}", self.location(caller, out)),
            ),
            None => (self.function, String::new()),
        };
        let scope = match file == own_file {
            true => format!("!{scope}"),
            false => format!(
                "!DILexicalBlockFile(scope: !{scope}, file: !{}, discriminator: 0)",
                self.files + file as usize
            ),
        };
        let node = out.add(format_args!(
            "!DILocation(line: {line}, column: {column}, scope: {scope}{caller})"
        ));
        self.locations.insert(number, node);
        node
    }

    /// Its node, and its file.
    fn scope(&mut self, number: u32, out: &mut Metadata) -> (usize, u32) {
        if let Some(&known) = self.scopes.get(&number) {
            return known;
        }
        let made = match self.info.scopes[number as usize] {
            Scope::Function {
                ref name,
                file,
                line,
            } => (self.subprogram(name, file, line, out), file),
            Scope::Block { parent, file, line } => {
                let (parent, node) = (self.scope(parent, out).0, self.files + file as usize);
                (
                    out.add(format_args!(
                        "distinct !DILexicalBlock(scope: !{parent}, file: !{node}, line: {line})"
                    )),
                    file,
                )
            }
        };
        self.scopes.insert(number, made);
        made
    }

    /// The lines that open a function with a frame.
    pub fn declare_variables(&mut self, out: &mut Metadata) -> String {
        if self.info.types.is_empty() {
            return String::new();
        }
        let mut text = format!("{FRAME} = alloca ptr\n");
        for variable in &self.info.variables {
            let (declared, place) = (
                &variable.declaration,
                self.info.locations[variable.location as usize],
            );
            let Some((scope, _)) = place.inlined else {
                continue;
            };
            let (location, (scope_node, _)) = (
                self.location(variable.location, out),
                self.scope(scope, out),
            );
            let node = *self
                .variables
                .entry((scope, &declared.name))
                .or_insert_with(|| {
                    out.add(format_args!(
                        "!DILocalVariable(name: {}, arg: {}, scope: \
                     !{scope_node}, file: !{}, line: {}, type: !{})",
                        quoted(declared.name.as_bytes()),
                        declared.argument.unwrap_or(0),
                        self.files + place.file as usize,
                        place.line,
                        self.types + declared.ty as usize
                    ))
                });
            put!(
                text,
                "#dbg_declare(ptr {FRAME}, !{node}, !DIExpression(DW_OP_deref, \
                 DW_OP_plus_uconst, {}{}), !{location})\n",
                variable.offset,
                when(declared.is_indirect, ", DW_OP_deref")
            );
        }
        text
    }
}

fn type_node(ty: &Type, first: usize) -> String {
    let node = |number: u32| format!("!{}", first + number as usize);
    let text = |name: &str| quoted(name.as_bytes()).to_string();
    match ty {
        Type::Number {
            name,
            bytes,
            encoding,
        } => {
            let encoding = match encoding {
                Encoding::Boolean => "boolean",
                Encoding::Signed => "signed",
                Encoding::Unsigned => "unsigned",
                Encoding::Float => "float",
            };
            format!(
                "!DIBasicType(name: {}, size: {}, encoding: DW_ATE_{encoding})",
                text(name),
                8 * bytes
            )
        }
        Type::Pointer(pointee) => format!(
            "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {}, size: 64)",
            pointee.map_or("null".into(), node)
        ),
        Type::Array {
            element,
            length,
            bytes,
            is_vector,
        } => format!(
            "!DICompositeType(tag: DW_TAG_array_type, baseType: {}, size: \
             {}{}, elements: !{{!DISubrange(count: {length})}})",
            node(*element),
            8 * bytes,
            when(*is_vector, ", flags: DIFlagVector")
        ),
        Type::Record {
            name,
            bytes,
            is_union,
            members,
        } => {
            let members = members.iter().map(|member| {
                format!(
                    "!DIDerivedType(tag: DW_TAG_member, name: {}, baseType: {}, size: {}, offset: {})",
                    text(&member.name),
                    node(member.ty),
                    8 * member.bytes,
                    8 * member.offset
                )
            });
            format!(
                "distinct !DICompositeType(tag: DW_TAG_{}_type, name: {}, size: {}, elements: !{{{}}})",
                if *is_union { "union" } else { "structure" },
                text(name),
                8 * bytes,
                commas(members)
            )
        }
    }
}
