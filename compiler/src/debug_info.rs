//! Turns the spans of a module's ops into the files, lines and scopes that back ends write.

use std::collections::BTreeMap;

use kiln_abi::debug::{
    DebugInfo, Declaration, Declarations, Encoding, Location, Scope, Type, Variable,
};
use kiln_ir::{Module, Op, SourceMap, Span};
use kiln_vectorizer::{FRAME_IDS, FrameSlot};
use rustc_hash::FxHashMap;

use crate::cache::path_to_open;

/// One call of a function, as the span of that call. The kernel itself has none.
type Instance = Option<Span>;

pub struct Describer<'a> {
    sources: &'a SourceMap,
    info: DebugInfo,
    /// In host code, the kernel's name and span. It is shown as a call from the group function.
    kernel: Option<(&'a str, Span)>,
    files: FxHashMap<(u32, &'a str), u32>,
    /// By span, and whether its op is in the group function.
    locations: FxHashMap<(Span, bool), Option<u32>>,
    functions: FxHashMap<(String, u32), u32>,
    /// For the scope of each function: from each position on, the scope that holds there.
    blocks: FxHashMap<u32, BTreeMap<u32, u32>>,
    /// The position in the sources of each location.
    pub positions: Vec<u32>,
}

impl<'a> Describer<'a> {
    pub fn new(sources: &'a SourceMap, kernel: Option<(&'a str, Span)>) -> Describer<'a> {
        Describer {
            sources,
            info: DebugInfo {
                is_for_debugger: true,
                ..DebugInfo::default()
            },
            kernel,
            files: FxHashMap::default(),
            locations: FxHashMap::default(),
            functions: FxHashMap::default(),
            blocks: FxHashMap::default(),
            positions: Vec::new(),
        }
    }

    pub fn describe(&mut self, module: &Module) -> DebugInfo {
        let mut is_in_group_function = false;
        let locate = |op: Op| {
            if module.parent_op(op) == Some(module.root()) {
                let name = module.symbol_name(op).map_or("", |name| module.str(name));
                is_in_group_function = self.kernel.is_some() && name.starts_with("kiln.");
            }
            self.location(module.span(op), is_in_group_function)
        };
        self.info.ops = module
            .nested_ops(module.root())
            .into_iter()
            .map(locate)
            .collect();
        std::mem::take(&mut self.info)
    }

    /// It comes before [`Describer::describe`].
    pub fn add_frame(&mut self, slots: &[FrameSlot], declarations: &Declarations) {
        let mut slots = Vec::from_iter(
            slots
                .iter()
                .map(|slot| (slot, &declarations.variables[slot.declaration])),
        );
        slots.sort_by_key(|(slot, _)| slot.span.start);
        let mut instances: BTreeMap<Instance, Span> = BTreeMap::new();
        for &(slot, declaration) in &slots {
            if declaration.argument.is_none() {
                self.open_block(slot.span, declaration.scope_end.unwrap_or(u32::MAX));
            }
            instances
                .entry(self.sources.inlined(slot.span).map(|call| call.site))
                .or_insert(slot.span);
        }
        for (slot, declaration) in slots {
            self.add_variable(declaration.clone(), slot.span, slot.offset, false);
        }
        self.info.types.clone_from(&declarations.types);
        let element = self.info.types.len() as u32;
        let (name, encoding) = ("size_t".into(), Encoding::Unsigned);
        self.info.types.push(Type::Number {
            name,
            bytes: 8,
            encoding,
        });
        self.info.types.push(Type::Array {
            element,
            length: 3,
            bytes: 24,
            is_vector: false,
        });
        for span in instances.into_values() {
            for ((name, _), offset) in FRAME_IDS.into_iter().zip((0..).step_by(24)) {
                let (name, ty) = (name.into(), element + 1);
                let ids = Declaration {
                    name,
                    ty,
                    argument: None,
                    scope_end: None,
                    is_indirect: false,
                };
                self.add_variable(ids, span, offset, true);
            }
        }
    }

    fn add_variable(
        &mut self,
        declaration: Declaration,
        span: Span,
        offset: u64,
        is_outermost: bool,
    ) {
        let Some(mut location) = self.location(span, true) else {
            return;
        };
        let mut place = self.info.locations[location as usize];
        if let Some((_, caller)) = place
            .inlined
            .filter(|_| is_outermost || declaration.argument.is_some())
        {
            place.inlined = self.function_of(span).map(|function| (function, caller));
            location = self.add_location(place, span);
        }
        self.info.variables.push(Variable {
            declaration,
            location,
            offset,
        });
    }

    /// Blocks must be opened in the order of the source. All calls of a function share them.
    fn open_block(&mut self, span: Span, end: u32) {
        let Some((function, (file, line, _))) = self.function_of(span).zip(self.place(span)) else {
            return;
        };
        let (parent, block) = (
            self.scope_at(function, span.start),
            self.info.scopes.len() as u32,
        );
        let blocks = self.blocks.entry(function).or_default();
        if blocks.get(&span.start).is_none_or(|&known| known != parent) || parent == function {
            blocks.insert(span.start, block);
            blocks.entry(end).or_insert(parent);
            self.info.scopes.push(Scope::Block { parent, file, line });
        }
    }

    fn scope_at(&self, function: u32, position: u32) -> u32 {
        let latest = self
            .blocks
            .get(&function)
            .and_then(|blocks| blocks.range(..=position).next_back());
        latest.map_or(function, |(_, &scope)| scope)
    }

    /// The scope of the function whose text `span` is in, if that was inlined or is the kernel.
    fn function_of(&mut self, span: Span) -> Option<u32> {
        let (name, span) = match self.sources.inlined(span) {
            Some(call) => (call.callee.as_str(), call.callee_span),
            None => self.kernel?,
        };
        let (file, line, _) = self.place(span)?;
        let scopes = &mut self.info.scopes;
        Some(
            *self
                .functions
                .entry((name.into(), span.start))
                .or_insert_with(|| {
                    scopes.push(Scope::Function {
                        name: name.into(),
                        file,
                        line,
                    });
                    scopes.len() as u32 - 1
                }),
        )
    }

    fn place(&mut self, span: Span) -> Option<(u32, u32, u32)> {
        let (line, files) = (self.sources.line(span.start)?, &mut self.info.files);
        let file = *self
            .files
            .entry((line.file.start, line.name))
            .or_insert_with(|| {
                files.push(path_to_open(&line, true));
                files.len() as u32 - 1
            });
        // LLVM has 16 bits for a column.
        Some((
            file,
            line.number as u32,
            u16::try_from(line.column).map_or(0, u32::from),
        ))
    }

    fn location(&mut self, span: Span, is_in_group_function: bool) -> Option<u32> {
        if let Some(&known) = self.locations.get(&(span, is_in_group_function)) {
            return known;
        }
        let (file, line, column) = self.place(span)?;
        let kernel = self
            .kernel
            .map(|(_, kernel)| kernel)
            .filter(|&kernel| is_in_group_function && kernel != span);
        let site = self.sources.inlined(span).map(|call| call.site).or(kernel);
        let caller =
            site.and_then(|site| kiln_ir::with_stack(|| self.location(site, is_in_group_function)));
        let inlined = caller.and_then(|caller| {
            let function = self.function_of(span)?;
            Some((self.scope_at(function, span.start), caller))
        });
        let location = Some(self.add_location(
            Location {
                file,
                line,
                column,
                inlined,
            },
            span,
        ));
        self.locations
            .insert((span, is_in_group_function), location);
        location
    }

    fn add_location(&mut self, location: Location, span: Span) -> u32 {
        self.positions.push(span.start);
        self.info.locations.push(location);
        self.info.locations.len() as u32 - 1
    }
}
