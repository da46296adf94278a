//! The proof that a module is valid, which back ends ask for.

use std::ops::Deref;

use crate::{Attr, Module, Name, Report, verify};

/// A module that [`verify()`] accepts. It can be read as any module, but its ops cannot be changed.
///
/// A back end indexes operands and looks up symbols with no checks of its own, so it takes this.
#[derive(Clone)]
pub struct Verified(Module);

impl Verified {
    pub fn new(module: Module) -> Result<Verified, Report> {
        verify(&module).map(|()| Verified(module))
    }

    /// Takes the word of one of Kiln's own stages, whose result debug builds verify. Release builds
    /// thus spend no time on it. What a user wrote must have passed the verifier before.
    pub fn trusted(module: Module) -> Verified {
        Verified(module)
    }

    /// Sets a unit attribute of the whole module, which tells a back end how to work.
    pub fn set_flag(&mut self, name: Name) {
        self.0.set_attr(self.0.root(), name, Attr::Unit);
    }

    pub fn into_module(self) -> Module {
        self.0
    }
}

impl Deref for Verified {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}
