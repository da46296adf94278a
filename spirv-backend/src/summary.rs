//! What a runtime must know of a finished module: what it needs of a device, and its kernels.
//!
//! SPIR-V keeps too little of a kernel's signature, so Kiln adds a string for each kernel and for
//! each argument. Their fields have tabs between them.

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_abi::target::AddressBits;
use kiln_ir::AddressSpace;
use rspirv::spirv::{AddressingModel, Capability, MAGIC_NUMBER, Op, OpenclStd100Op};

use crate::Version;

const KERNEL: &str = "kiln.kernel";
const ARGUMENT: &str = "kiln.arg";
const SUB_GROUP_SIZE: &str = "kiln.sub_group_size";
const HEADER_WORDS: usize = 5;

/// The capabilities that a device has only if it has that extension or feature.
const OPTIONAL: [(Capability, &str); 9] = [
    (Capability::Groups, "__opencl_c_subgroups"),
    (
        Capability::GroupNonUniformArithmetic,
        "cl_khr_subgroup_non_uniform_arithmetic",
    ),
    (Capability::GroupNonUniformBallot, "cl_khr_subgroup_ballot"),
    (
        Capability::GroupNonUniformClustered,
        "cl_khr_subgroup_clustered_reduce",
    ),
    (
        Capability::GroupNonUniformShuffle,
        "cl_khr_subgroup_shuffle",
    ),
    (
        Capability::SubgroupDispatch,
        "cl_intel_required_subgroup_size",
    ),
    (Capability::Float16, "cl_khr_fp16"),
    (Capability::Float64, "cl_khr_fp64"),
    (Capability::Int64Atomics, "cl_khr_int64_base_atomics"),
];

#[derive(Debug, Default)]
pub struct Summary {
    pub version: Version,
    pub address_bits: AddressBits,
    /// The OpenCL extensions that its capabilities need.
    pub extensions: Vec<&'static str>,
    /// Whether it calls `printf`.
    pub prints: bool,
    /// Empty if Kiln did not write the module.
    pub kernels: Vec<KernelSignature>,
}

/// The strings from which [`Summary::read`] gets `kernel` back.
pub(crate) fn notes(kernel: &KernelSignature) -> Vec<String> {
    let [x, y, z] = kernel.required_local_size.unwrap_or_default();
    let mut notes = vec![format!("{KERNEL}\t{}\t{x}\t{y}\t{z}", kernel.name)];
    notes.extend((kernel.required_sub_group_size).map(|size| format!("{SUB_GROUP_SIZE}\t{size}")));
    notes.extend(kernel.args.iter().map(|arg| {
        format!(
            "{ARGUMENT}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}",
            arg.name,
            arg.address_space as u32,
            arg.access_qualifier,
            arg.type_name,
            arg.base_type_name,
            arg.type_qualifiers,
            arg.size,
            arg.align
        )
    }));
    notes
}

impl Summary {
    /// The error completes "the module …". This does not validate the code.
    pub fn read(bytes: &[u8]) -> Result<Summary, String> {
        let (words, spare) = bytes.as_chunks();
        let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
        if words.first() != Some(&MAGIC_NUMBER) {
            return Err("is not SPIR-V".into());
        }
        let damaged = || "is cut short or damaged".to_owned();
        let body = words.get(HEADER_WORDS..).filter(|_| spare.is_empty());
        let mut rest = body.ok_or_else(damaged)?;
        let [_, minor, major, _] = words[1].to_le_bytes();
        let version = format!("{major}.{minor}");
        let mut summary = Summary {
            version: (version.parse())
                .map_err(|_| format!("is of SPIR-V {version}, which Kiln does not write"))?,
            ..Summary::default()
        };
        let mut last = None;
        while let Some(&first) = rest.first() {
            let operands = rest.get(1..first as usize >> 16).ok_or_else(damaged)?;
            last = Op::from_u32(first & 0xFFFF);
            summary.add(last, operands).ok_or_else(damaged)?;
            rest = &rest[1 + operands.len()..];
        }
        match last {
            Some(Op::FunctionEnd) => Ok(summary),
            _ => Err(damaged()),
        }
    }

    fn add(&mut self, op: Option<Op>, operands: &[u32]) -> Option<()> {
        match (op, operands) {
            (Some(Op::Capability), &[number]) => {
                let found = OPTIONAL.iter().find(|entry| entry.0 as u32 == number);
                self.extensions.extend(found.map(|entry| entry.1));
            }
            (Some(Op::MemoryModel), &[model, _]) if model == AddressingModel::Physical32 as u32 => {
                self.address_bits = AddressBits::Bits32;
            }
            (Some(Op::ExtInst), &[_, _, _, number, ..]) => {
                self.prints |= number == OpenclStd100Op::printf as u32;
            }
            (Some(Op::String), [_, text @ ..]) => {
                let bytes = text.iter().flat_map(|word| word.to_le_bytes());
                let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
                self.add_note(&String::from_utf8_lossy(&bytes))?;
            }
            _ => {}
        }
        Some(())
    }

    fn add_note(&mut self, note: &str) -> Option<()> {
        match note.split('\t').collect::<Vec<_>>()[..] {
            [KERNEL, name, x, y, z] => {
                let size = [x.parse().ok()?, y.parse().ok()?, z.parse().ok()?];
                self.kernels.push(KernelSignature {
                    name: name.into(),
                    args: Vec::new(),
                    required_local_size: (!size.contains(&0)).then_some(size),
                    required_sub_group_size: None,
                    hints: String::new(),
                });
            }
            [SUB_GROUP_SIZE, size] => {
                self.kernels.last_mut()?.required_sub_group_size = Some(size.parse().ok()?);
            }
            [
                ARGUMENT,
                name,
                space,
                access,
                ty,
                base,
                qualifiers,
                size,
                align,
            ] => {
                self.kernels.last_mut()?.args.push(KernelArg {
                    name: name.into(),
                    address_space: AddressSpace::from_number(space.parse().ok()?)?,
                    access_qualifier: access.into(),
                    type_name: ty.into(),
                    base_type_name: base.into(),
                    type_qualifiers: qualifiers.into(),
                    size: size.parse::<u32>().ok()?.into(),
                    align: align.parse::<u32>().ok()?.into(),
                });
            }
            [KERNEL | ARGUMENT | SUB_GROUP_SIZE, ..] => return None,
            _ => {}
        }
        Some(())
    }
}
