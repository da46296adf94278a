//! All that one module declares outside its functions, and where those are.

use std::collections::BTreeMap;

use kiln_abi::target::AddressBits;
use rspirv::spirv::{AddressingModel, Decoration, ExecutionMode, ExecutionModel, LinkageType, Op};
use rustc_hash::FxHashMap;

use crate::instruction::{self, Id, Instruction, string};
use crate::types::{Kind, Types};
use crate::{Outcome, Specialisation};

#[derive(Default)]
pub struct Unit<'w> {
    pub number: usize,
    pub address_bits: AddressBits,
    pub types: Types,
    /// Constants and variables.
    pub globals: FxHashMap<Id, Instruction<'w>>,
    /// From `OpFunction` up to `OpFunctionEnd`.
    pub functions: BTreeMap<Id, Vec<Instruction<'w>>>,
    pub kernels: Vec<(Id, String)>,
    pub names: FxHashMap<Id, String>,
    pub strings: Vec<String>,
    /// The name of each set of extended instructions.
    pub sets: FxHashMap<Id, String>,
    pub forbids_contraction: bool,
    pub specialisation_sizes: BTreeMap<u32, usize>,
    numbers: FxHashMap<Id, u64>,
    modes: FxHashMap<(Id, u32), &'w [u32]>,
    /// Each is the decoration's number and then its operands.
    decorations: FxHashMap<Id, Vec<&'w [u32]>>,
}

impl<'w> Unit<'w> {
    pub fn read(number: usize, words: &'w [u32], values: &Specialisation) -> Outcome<Unit<'w>> {
        let mut unit = Unit {
            number,
            ..Unit::default()
        };
        let all = instruction::all(words)?;
        let mut rest = &all[..];
        while let Some(&it) = rest.first() {
            let mut length = 1;
            if it.op == Op::Function {
                let end = rest.iter().position(|it| it.op == Op::FunctionEnd);
                length += end.ok_or("the module is cut short")?;
                unit.functions.insert(it.id, rest[..length - 1].to_vec());
            } else {
                unit.declare(it, values)
                    .map_err(|problem| it.locate(&problem))?;
            }
            rest = &rest[length..];
        }
        match unit.types.pointer_size {
            0 => Err("the module has no `OpMemoryModel`".into()),
            _ => Ok(unit),
        }
    }

    fn declare(&mut self, it: Instruction<'w>, values: &Specialisation) -> Outcome<()> {
        match it.op {
            Op::MemoryModel => {
                self.address_bits = match AddressingModel::from_u32(it.arg(0)?) {
                    Some(AddressingModel::Physical32) => AddressBits::Bits32,
                    Some(AddressingModel::Physical64) => AddressBits::Bits64,
                    _ => return Err("the module is a shader, and not for OpenCL".into()),
                };
                self.types.pointer_size = u64::from(self.address_bits.bits() / 8);
            }
            Op::EntryPoint if it.arg(0)? != ExecutionModel::Kernel as u32 => {
                return Err("it is no kernel".into());
            }
            Op::EntryPoint => self.kernels.push((it.arg(1)?, string(it.args_from(2)).0)),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.forbids_contraction |= it.arg(1)? == ExecutionMode::ContractionOff as u32;
                self.modes.insert((it.arg(0)?, it.arg(1)?), it.args_from(2));
            }
            Op::ExtInstImport => _ = self.sets.insert(it.id, string(it.args).0),
            Op::String => self.strings.push(string(it.args).0),
            Op::Name => _ = self.names.insert(it.arg(0)?, string(it.args_from(1)).0),
            Op::Decorate => self
                .decorations
                .entry(it.arg(0)?)
                .or_default()
                .push(it.args_from(1)),
            Op::GroupDecorate => {
                let group = self
                    .decorations
                    .get(&it.arg(0)?)
                    .cloned()
                    .unwrap_or_default();
                for &target in it
                    .args_from(1)
                    .iter()
                    .filter(|&target| Some(target) != it.args.first())
                {
                    self.decorations.entry(target).or_default().extend(&group);
                }
            }
            _ if it.op.is_type() || it.op == Op::TypeForwardPointer => {
                let is_packed = self.decoration(it.id, Decoration::CPacked).is_some();
                let length = it.args.get(1).and_then(|&length| self.number_of(length));
                self.types.define(self.number, it, is_packed, length)?;
            }
            _ if it.ty != 0 => self.value(it, values)?,
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, it: Instruction<'w>, values: &Specialisation) -> Outcome<()> {
        let ty = self.types.get(it.ty)?;
        let mut number = match (it.op, it.args) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => Some(0),
            (Op::Constant | Op::SpecConstant, &[low]) => Some(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                Some(u64::from(high) << 32 | u64::from(low))
            }
            _ => None,
        };
        if let Some(&[id]) = self.decoration(it.id, Decoration::SpecId) {
            self.specialisation_sizes
                .insert(id, ty.bits().div_ceil(8) as usize);
            number = values.get(&id).copied().or(number);
        }
        if let Some(number) = number.filter(|_| ty.bits() > 0 && ty.lanes == 1) {
            let number = match ty.kind {
                Kind::Int(1) => (number != 0).into(),
                _ => number & u64::MAX >> (64 - ty.bits()),
            };
            self.numbers.insert(it.id, number);
        }
        self.globals.insert(it.id, it);
        Ok(())
    }

    /// The bits of a scalar constant.
    pub fn number_of(&self, id: Id) -> Option<u64> {
        self.numbers.get(&id).copied()
    }

    pub fn mode(&self, kernel: Id, mode: ExecutionMode) -> Option<&'w [u32]> {
        self.modes.get(&(kernel, mode as u32)).copied()
    }

    /// The operands of each such decoration of `id`.
    pub fn decorations(&self, id: Id, wanted: Decoration) -> impl Iterator<Item = &'w [u32]> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter_map(move |words| words.strip_prefix(&[wanted as u32]))
    }

    pub fn decoration(&self, id: Id, wanted: Decoration) -> Option<&'w [u32]> {
        self.decorations(id, wanted).next()
    }

    pub fn has_attribute(
        &self,
        param: Id,
        wanted: rspirv::spirv::FunctionParameterAttribute,
    ) -> bool {
        self.decorations(param, Decoration::FuncParamAttr)
            .any(|operands| operands == [wanted as u32])
    }

    pub fn alignment(&self, id: Id) -> Option<u32> {
        self.decoration(id, Decoration::Alignment)?.first().copied()
    }

    /// The name that `id` is linked by, and whether another module is to define it.
    pub fn linkage(&self, id: Id) -> Option<(String, bool)> {
        let (name, rest) = string(self.decoration(id, Decoration::LinkageAttributes)?);
        Some((name, rest == [LinkageType::Import as u32]))
    }
}
