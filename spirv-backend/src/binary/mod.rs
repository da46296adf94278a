//! Writes SPIR-V. Nothing here knows Kiln's IR.
//!
//! Instructions go straight into the words of their section. rspirv's builder is not used,
//! because it searches all earlier types to find a duplicate.

mod code;
mod constants;
mod section;
mod types;

use std::collections::BTreeSet;

use kiln_abi::target::AddressBits;
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, MAGIC_NUMBER, MemoryModel, Op,
    SourceLanguage, StorageClass,
};
use rustc_hash::FxHashMap;

pub use code::{Code, MemoryOperands};
pub use section::{MAX_OPERANDS, Section, string};
pub use types::{Shape, Ty};

use crate::{Outcome, Version};

pub type Id = u32;

/// A SPIR-V value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Val {
    pub id: Id,
    pub ty: Ty,
}

/// A module being written. It declares the version and the capabilities that its contents need.
#[derive(Default)]
pub struct Writer {
    pub address_bits: AddressBits,
    pub has_non_uniform_groups: bool,
    last_id: Id,
    version: Version,
    capabilities: BTreeSet<Capability>,
    opencl_std: Option<Id>,
    pub entry_points: Section,
    pub execution_modes: Section,
    strings: Section,
    files: FxHashMap<String, Id>,
    names: Section,
    decorations: Section,
    /// Types, constants and variables.
    declarations: Section,
    pub functions: Section,
    types: types::Table,
    constants: FxHashMap<constants::Key, Id>,
    inputs: FxHashMap<BuiltIn, Val>,
}

impl Writer {
    pub fn new(address_bits: AddressBits) -> Writer {
        Writer {
            address_bits,
            capabilities: [Capability::Addresses, Capability::Kernel].into(),
            ..Writer::default()
        }
    }

    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn new_val(&mut self, ty: Ty) -> Val {
        let id = self.new_id();
        Val { id, ty }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn require_version(&mut self, version: Version) {
        self.version = self.version.max(version);
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    /// The imported set of OpenCL's extended instructions.
    fn opencl_std(&mut self) -> Id {
        let id = self.opencl_std.unwrap_or_else(|| self.new_id());
        *self.opencl_std.insert(id)
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, literals: &[u32]) {
        self.decorations
            .push(Op::Decorate, &[&[target, decoration as u32], literals]);
    }

    /// A name means nothing, so one that is too long for an instruction is left out.
    pub fn name(&mut self, target: Id, name: &str) {
        let name = string(name);
        if name.len() < MAX_OPERANDS {
            self.names.push(Op::Name, &[&[target], &name]);
        }
    }

    /// Adds a string for tools to read, unless it is too long for an instruction.
    pub fn note(&mut self, text: &str) -> Option<Id> {
        let (id, text) = (self.new_id(), string(text));
        (text.len() < MAX_OPERANDS).then(|| {
            self.strings.push(Op::String, &[&[id], &text]);
            id
        })
    }

    /// The string that `OpLine` names a file by.
    pub fn file(&mut self, name: &str) -> Option<Id> {
        let id = self.files.get(name).copied().or_else(|| self.note(name))?;
        Some(*self.files.entry(name.into()).or_insert(id))
    }

    /// A variable at module scope.
    pub fn variable(&mut self, class: StorageClass, ty: Ty, initial: Option<Id>) -> Val {
        let pointer = self.pointer_type(class, ty);
        let (type_id, variable) = (self.type_id(pointer), self.new_val(pointer));
        self.declarations.push(
            Op::Variable,
            &[&[type_id, variable.id, class as u32], initial.as_slice()],
        );
        variable
    }

    /// The variable through which a work-item reads `built_in`, a `ty`.
    pub fn input(&mut self, built_in: BuiltIn, ty: Ty) -> Val {
        if let Some(&variable) = self.inputs.get(&built_in) {
            return variable;
        }
        let variable = self.variable(StorageClass::Input, ty, None);
        self.name(variable.id, &format!("__spirv_BuiltIn{built_in:?}"));
        self.decorate(variable.id, Decoration::BuiltIn, &[built_in as u32]);
        self.decorate(variable.id, Decoration::Constant, &[]);
        self.inputs.insert(built_in, variable);
        variable
    }

    fn preamble(&self) -> Section {
        let mut preamble = Section::default();
        for &capability in &self.capabilities {
            preamble.push(Op::Capability, &[&[capability as u32]]);
        }
        if let Some(id) = self.opencl_std {
            preamble.push(Op::ExtInstImport, &[&[id], &string("OpenCL.std")]);
        }
        let addressing = match self.address_bits {
            AddressBits::Bits32 => AddressingModel::Physical32,
            AddressBits::Bits64 => AddressingModel::Physical64,
        };
        preamble.push(
            Op::MemoryModel,
            &[&[addressing as u32, MemoryModel::OpenCL as u32]],
        );
        preamble
    }

    pub fn finish(mut self) -> Outcome<Vec<u32>> {
        const UNREGISTERED_GENERATOR: u32 = 0;
        const OPENCL_C_2_0: u32 = 200_000;
        // Unless it is told the language, Intel's runtime runs every group at the full size.
        if self.has_non_uniform_groups {
            let source = [SourceLanguage::OpenCL_C as u32, OPENCL_C_2_0];
            self.strings.push(Op::Source, &[&source]);
        }
        let version = 1 << 16 | (self.version as u32) << 8;
        let bound = self.last_id + 1;
        let mut words = vec![MAGIC_NUMBER, version, UNREGISTERED_GENERATOR, bound, 0];
        for section in [
            self.preamble(),
            self.entry_points,
            self.execution_modes,
            self.strings,
            self.names,
            self.decorations,
            self.declarations,
            self.functions,
        ] {
            words.extend_from_slice(section.words()?);
        }
        Ok(words)
    }
}
