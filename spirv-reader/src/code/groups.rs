//! Barriers, and what work-groups and sub-groups do together.

use rspirv::spirv::{GroupOperation, MemorySemantics, Op, Scope};

use super::{Code, Val};
use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::types::{BOOL, Type, VOID, WORD};

/// The end of a combination's name in OpenCL C, and whether its integers are unsigned.
fn operation(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", true),
        GroupNonUniformIMul | GroupNonUniformFMul | GroupIMulKHR | GroupFMulKHR => ("mul", true),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", false),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", false),
        GroupUMin | GroupNonUniformUMin => ("min", true),
        GroupUMax | GroupNonUniformUMax => ("max", true),
        GroupNonUniformBitwiseAnd
        | GroupNonUniformLogicalAnd
        | GroupBitwiseAndKHR
        | GroupLogicalAndKHR => ("and", true),
        GroupNonUniformBitwiseOr
        | GroupNonUniformLogicalOr
        | GroupBitwiseOrKHR
        | GroupLogicalOrKHR => ("or", true),
        GroupNonUniformBitwiseXor
        | GroupNonUniformLogicalXor
        | GroupBitwiseXorKHR
        | GroupLogicalXorKHR => ("xor", true),
        _ => return None,
    })
}

/// What follows `sub_group_` or `work_group_`, for an instruction that has only a scope and operands.
fn plain_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupBroadcast => "broadcast",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        Op::GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

impl Code<'_, '_, '_> {
    fn scope(&self, id: Id) -> Option<Scope> {
        Scope::from_u32(self.unit.number_of(id)? as u32)
    }

    fn prefix(&self, it: &Instruction) -> Outcome<&'static str> {
        match self.scope(it.arg(0)?) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("its scope is neither a work-group nor a sub-group".into()),
        }
    }

    /// OpenCL C has truth as an `int`.
    fn collective(
        &mut self,
        name: &str,
        mut args: Vec<Val>,
        unsigned: bool,
        ty: Type,
    ) -> Outcome<Val> {
        for arg in args.iter_mut().filter(|arg| arg.ty == BOOL) {
            *arg = self.resize(*arg, WORD, true);
        }
        let result = self.call(name, &args, unsigned, if ty == BOOL { WORD } else { ty })?;
        Ok(if ty == BOOL {
            self.compare_with("ne", result, 0)
        } else {
            result
        })
    }

    pub(super) fn group(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        let (name, operands, unsigned) = match it.op {
            Op::ControlBarrier => {
                let name = format!("{}_barrier", self.prefix(it)?);
                return self.barrier(&name, it.arg(1)?, it.arg(2)?).map(Some);
            }
            Op::MemoryBarrier => {
                return self.barrier("mem_fence", it.arg(0)?, it.arg(1)?).map(Some);
            }
            Op::GroupAsyncCopy => (
                "async_work_group_strided_copy".into(),
                it.args_from(1),
                true,
            ),
            Op::GroupWaitEvents => ("wait_group_events".into(), it.args_from(1), false),
            Op::SubgroupShuffleINTEL => ("intel_sub_group_shuffle".into(), it.args, true),
            Op::SubgroupShuffleXorINTEL => ("intel_sub_group_shuffle_xor".into(), it.args, true),
            Op::SubgroupShuffleUpINTEL => ("intel_sub_group_shuffle_up".into(), it.args, true),
            Op::SubgroupShuffleDownINTEL => ("intel_sub_group_shuffle_down".into(), it.args, true),
            Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL => {
                return self.block_access(it, ty).map(Some);
            }
            Op::GroupNonUniformRotateKHR if it.args.len() == 4 => {
                ("sub_group_clustered_rotate".into(), it.args_from(1), true)
            }
            Op::GroupNonUniformBallotBitCount => {
                let names = ["bit_count", "inclusive_scan", "exclusive_scan"];
                let name = names
                    .get(it.arg(1)? as usize)
                    .ok_or("its operation is not known")?;
                (format!("sub_group_ballot_{name}"), it.args_from(2), true)
            }
            op if let Some(name) = plain_name(op) => (
                format!("{}_{name}", self.prefix(it)?),
                it.args_from(1),
                true,
            ),
            op if let Some((name, unsigned)) = operation(op) => {
                let prefix = self.prefix(it)?;
                let any = if prefix == "sub_group" {
                    "non_uniform_"
                } else {
                    ""
                };
                let extent = match GroupOperation::from_u32(it.arg(1)?) {
                    Some(GroupOperation::Reduce) => format!("{any}reduce"),
                    Some(GroupOperation::InclusiveScan) => format!("{any}scan_inclusive"),
                    Some(GroupOperation::ExclusiveScan) => format!("{any}scan_exclusive"),
                    Some(GroupOperation::ClusteredReduce) => "clustered_reduce".into(),
                    _ => return Err("its operation is not supported".into()),
                };
                (
                    format!("{prefix}_{extent}_{name}"),
                    it.args_from(2),
                    unsigned,
                )
            }
            _ => return Ok(None),
        };
        let mut args = self.operands(operands)?;
        if name == "work_group_broadcast"
            && let Some(ids) = args.pop()
        {
            args.extend(self.lanes(ids));
        }
        self.collective(&name, args, unsigned, ty).map(Some)
    }

    /// Semantics and scopes that are not constant are taken as the widest.
    fn barrier(&mut self, name: &str, scope: Id, semantics: Id) -> Outcome<Val> {
        let semantics = MemorySemantics::from_bits_retain(
            self.unit.number_of(semantics).unwrap_or(u64::MAX) as u32,
        );
        let fences = [
            MemorySemantics::WORKGROUP_MEMORY,
            MemorySemantics::CROSS_WORKGROUP_MEMORY,
            MemorySemantics::IMAGE_MEMORY,
        ];
        let flags = (0..)
            .zip(fences)
            .map(|(bit, fence)| u64::from(semantics.contains(fence)) << bit)
            .sum();
        let is_wide = matches!(
            self.scope(scope),
            None | Some(Scope::Device | Scope::CrossDevice)
        ) && flags > 1;
        let fence = if is_wide { "llvm.fence seq_cst" } else { "" };
        let flags = self.number(flags, WORD);
        self.line(fence);
        let call = self.call(name, &[flags], true, VOID);
        self.line(fence);
        call
    }

    /// Lane `n` of a value lies `n` whole sub-groups further on.
    fn block_access(&mut self, it: &Instruction, ty: Type) -> Outcome<Val> {
        let (start, written) = (self.operand(it, 0)?, self.operands(it.args_from(1))?.pop());
        let data = written.map_or(ty, |value| value.ty);
        let (element, pointer) = (data.element(), start.ty);
        let mut index = self.call("get_sub_group_local_id", &[], true, WORD)?;
        let stride = self.call("get_max_sub_group_size", &[], true, WORD)?;
        let (given, mut read) = (written.map(|value| self.lanes(value)), Vec::new());
        for lane in 0..data.lanes as usize {
            let address = self.op(
                pointer,
                format_args!(
                    "llvm.getelementptr {start}[{index}] : ({pointer}, i32) -> {pointer}, {element}"
                ),
            );
            read.push(match &given {
                Some(lanes) => self.store(address, lanes[lane], "", ""),
                None => self.op(
                    element,
                    format_args!("llvm.load {address} : {pointer} -> {element}"),
                ),
            });
            index = self.binary("add", index, stride);
        }
        Ok(if ty.lanes == 1 {
            read[0]
        } else {
            self.assemble(&read, ty)
        })
    }
}
