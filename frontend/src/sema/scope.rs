//! What each name means here. A lookup is one array access, and leaving a scope undoes a log.

use kiln_dialects::builtin;
use kiln_ir::Span;

use super::{Sema, TagKind, atomic};
use crate::constant::Constant;
use crate::names::Symbol;
use crate::tree::{FunctionId, VariableId};
use crate::types::{AliasId, Kind, Type};

#[derive(Clone, Copy)]
pub enum Entity {
    Variable(VariableId),
    Function(FunctionId),
    Typedef(Type),
    Enumerator(Constant),
    Builtin(builtin::Name),
    /// A name that has been reported as unknown.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Declared<T> {
    pub meaning: T,
    pub span: Span,
    depth: u32,
}

/// One of C's name spaces.
pub struct Table<T> {
    /// By symbol, one more than the position in `log` of the visible declaration, or zero.
    visible: Vec<u32>,
    /// Each declaration in an open scope, with its name and the one that it hides.
    log: Vec<(Declared<T>, Symbol, u32)>,
    depth: u32,
}

impl<T: Copy> Table<T> {
    fn new(symbols: usize) -> Self {
        Table {
            visible: vec![0; symbols],
            log: Vec::new(),
            depth: 0,
        }
    }

    pub fn get(&self, name: Symbol) -> Option<Declared<T>> {
        let position = self.visible.get(name.index())?.checked_sub(1)?;
        Some(self.log[position as usize].0)
    }

    pub fn in_this_scope(&self, name: Symbol) -> Option<Declared<T>> {
        self.get(name)
            .filter(|declared| declared.depth == self.depth)
    }

    pub fn insert(&mut self, name: Symbol, meaning: T, span: Span) {
        if let Some(visible) = self.visible.get_mut(name.index()) {
            self.log.push((
                Declared {
                    meaning,
                    span,
                    depth: self.depth,
                },
                name,
                *visible,
            ));
            *visible = self.log.len() as u32;
        }
    }

    fn leave(&mut self) {
        while let Some((_, name, hidden)) = self.log.pop_if(|entry| entry.0.depth == self.depth) {
            self.visible[name.index()] = hidden;
        }
        self.depth -= 1;
    }
}

pub struct Scopes {
    pub ordinary: Table<Entity>,
    pub tags: Table<(TagKind, Type)>,
    /// Functions and program-scope variables, which a declaration in any scope refers to.
    pub linked: rustc_hash::FxHashMap<Symbol, Entity>,
    /// The result and the parameters of each typedef of a function type.
    pub function_types: rustc_hash::FxHashMap<AliasId, (Type, Vec<VariableId>)>,
    /// What OpenCL C predefines, for the names that have been asked about.
    predefined: rustc_hash::FxHashMap<Symbol, Option<Entity>>,
}

impl Scopes {
    pub fn new(symbols: usize) -> Scopes {
        Scopes {
            ordinary: Table::new(symbols),
            tags: Table::new(symbols),
            linked: Default::default(),
            function_types: Default::default(),
            predefined: Default::default(),
        }
    }
}

impl Sema<'_> {
    pub fn enter_scope(&mut self) {
        self.scopes.ordinary.depth += 1;
        self.scopes.tags.depth += 1;
    }

    /// Notes where the variables of this scope end.
    pub fn end_variables(&mut self, end: u32) {
        let Table { log, depth, .. } = &self.scopes.ordinary;
        for (declared, ..) in log.iter().rev().take_while(|entry| entry.0.depth == *depth) {
            if let Entity::Variable(id) = declared.meaning {
                self.tree.variables[id].scope_end = Some(end);
            }
        }
    }

    pub fn leave_scope(&mut self) {
        self.scopes.ordinary.leave();
        self.scopes.tags.leave();
    }

    pub fn lookup(&mut self, name: Symbol) -> Option<Entity> {
        if let Some(declared) = self.scopes.ordinary.get(name) {
            return Some(declared.meaning);
        }
        if let Some(&known) = self.scopes.predefined.get(&name) {
            return known;
        }
        let spelling = self.names.get(name);
        let entity = match Kind::predefined(spelling) {
            Some(kind) => Some(Entity::Typedef(self.alias(name, kind.into(), None))),
            None => self
                .predefined_in_2_0(name)
                .or_else(|| builtin::Name::parse(self.names.get(name)).map(Entity::Builtin)),
        };
        self.scopes.predefined.insert(name, entity);
        entity
    }

    fn predefined_in_2_0(&mut self, name: Symbol) -> Option<Entity> {
        let spelling = Some(self.names.get(name)).filter(|_| self.options.is_at_least_2_0())?;
        Some(match atomic::predefined_type(spelling) {
            Some(scalar) => Entity::Typedef(self.alias(name, scalar.into(), None)),
            None => Entity::Enumerator(atomic::predefined_constant(spelling)?),
        })
    }

    pub fn typedef(&mut self, name: Symbol) -> Option<Type> {
        match self.lookup(name)? {
            Entity::Typedef(ty) => Some(ty),
            _ => None,
        }
    }
}
