//! Calls, and the instructions that are built-ins of OpenCL C: they become calls as clang writes them.

use std::sync::LazyLock;

use kiln_dialects::builtin::{Builtin, CType, Name, Overload, SpirvForm, write_symbol};
use rspirv::spirv::{BuiltIn, Op, OpenclStd100Op};
use rustc_hash::FxHashMap;

use super::{Code, Val, list, types_of};
use crate::Outcome;
use crate::instruction::Instruction;
use crate::linker::quoted;
use crate::types::{Kind, Type, VOID, WORD};

/// Each with the literal that ends its operands.
type Overloads = Vec<(Overload, Option<u32>)>;

/// By their numbers in OpenCL.std.
static EXTENDED: LazyLock<FxHashMap<u32, Overloads>> = LazyLock::new(|| {
    let builtins = Builtin::ALL.iter().copied();
    let builtins = builtins.filter(|&builtin| {
        !builtin.is_derived() && !matches!(builtin, Builtin::Convert | Builtin::As)
    });
    let mut all: FxHashMap<u32, Vec<_>> = FxHashMap::default();
    for overload in builtins.flat_map(Name::all).flat_map(Overload::all) {
        if let SpirvForm::Extended { number, literal } = overload.spirv_form() {
            all.entry(number).or_default().push((overload, literal));
        }
    }
    all
});

fn input_name(which: BuiltIn) -> Option<&'static str> {
    Some(match which {
        BuiltIn::WorkDim => "get_work_dim",
        BuiltIn::GlobalSize => "get_global_size",
        BuiltIn::GlobalInvocationId => "get_global_id",
        BuiltIn::WorkgroupSize => "get_local_size",
        BuiltIn::EnqueuedWorkgroupSize => "get_enqueued_local_size",
        BuiltIn::LocalInvocationId => "get_local_id",
        BuiltIn::NumWorkgroups => "get_num_groups",
        BuiltIn::WorkgroupId => "get_group_id",
        BuiltIn::GlobalOffset => "get_global_offset",
        BuiltIn::GlobalLinearId => "get_global_linear_id",
        BuiltIn::LocalInvocationIndex => "get_local_linear_id",
        BuiltIn::SubgroupSize => "get_sub_group_size",
        BuiltIn::SubgroupMaxSize => "get_max_sub_group_size",
        BuiltIn::NumSubgroups => "get_num_sub_groups",
        BuiltIn::NumEnqueuedSubgroups => "get_enqueued_num_sub_groups",
        BuiltIn::SubgroupId => "get_sub_group_id",
        BuiltIn::SubgroupLocalInvocationId => "get_sub_group_local_id",
        BuiltIn::SubgroupEqMask => "get_sub_group_eq_mask",
        BuiltIn::SubgroupGeMask => "get_sub_group_ge_mask",
        BuiltIn::SubgroupGtMask => "get_sub_group_gt_mask",
        BuiltIn::SubgroupLeMask => "get_sub_group_le_mask",
        BuiltIn::SubgroupLtMask => "get_sub_group_lt_mask",
        _ => return None,
    })
}

impl Code<'_, '_, '_> {
    fn call_quoted(&mut self, symbol: &str, args: &[Val], ty: Type, extra: &str) -> Val {
        self.op(
            ty,
            format_args!(
                "llvm.call spir_funccc {symbol}({}) {extra} : ({}) -> {ty}",
                list(args),
                types_of(args)
            ),
        )
    }

    /// Calls a function that no module defines.
    pub(super) fn call_symbol(&mut self, name: &str, args: &[Val], ty: Type) -> Val {
        let result = if ty == VOID {
            String::new()
        } else {
            format!(" -> {ty}")
        };
        self.linker
            .declare(&quoted(name), &format!("({}){result}", types_of(args)));
        self.call_quoted(&quoted(name), args, ty, "")
    }

    pub(super) fn call_with(
        &mut self,
        name: &str,
        params: &[CType],
        args: &[Val],
        ty: Type,
    ) -> Val {
        self.call_symbol(
            &write_symbol(name, params, self.unit.address_bits),
            args,
            ty,
        )
    }

    pub(super) fn in_c(&self, ty: Type, unsigned: bool) -> Outcome<CType> {
        let found = match ty.space() {
            Some(space) => self
                .unit
                .types
                .pointee(ty)?
                .in_c(unsigned)
                .map(|pointee| pointee.pointer_in(space)),
            None => ty.in_c(unsigned),
        };
        found.ok_or_else(|| "an operand has a type that it does not take".into())
    }

    /// Calls the built-in whose integers are all `unsigned`, or all not.
    pub(super) fn call(
        &mut self,
        name: &str,
        args: &[Val],
        unsigned: bool,
        ty: Type,
    ) -> Outcome<Val> {
        let params = args.iter().map(|arg| self.in_c(arg.ty, unsigned));
        let params = params.collect::<Outcome<Vec<_>>>()?;
        Ok(self.call_with(name, &params, args, ty))
    }

    /// The value of a built-in variable.
    pub(super) fn input(&mut self, which: u32, ty: Type) -> Outcome<Val> {
        let name = BuiltIn::from_u32(which).and_then(input_name);
        let name = name.ok_or_else(|| format!("built-in variable {which} is not supported"))?;
        if ty.lanes != 3 {
            return self.call(name, &[], true, ty);
        }
        let lanes = (0..3).map(|dimension| {
            let dimension = self.number(dimension, WORD);
            let answer = self.call(name, &[dimension], true, self.size_type())?;
            Ok(self.resize(answer, ty.element(), true))
        });
        let lanes = lanes.collect::<Outcome<Vec<_>>>()?;
        Ok(self.assemble(&lanes, ty))
    }

    pub(super) fn builtin(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        let name = match it.op {
            Op::FunctionCall => {
                let (symbol, args) = (
                    self.linker.symbol(self.unit, it.arg(0)?),
                    self.operands(it.args_from(1))?,
                );
                return Ok(Some(self.call_quoted(&symbol, &args, ty, "")));
            }
            Op::ExtInst => return self.extended_instruction(it, ty).map(Some),
            Op::Dot => "dot",
            Op::BitReverse => "bit_reverse",
            Op::BitFieldInsert => "bitfield_insert",
            Op::BitFieldSExtract => "bitfield_extract_signed",
            Op::BitFieldUExtract => "bitfield_extract_unsigned",
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                return self.integer_dot(it, ty).map(Some);
            }
            _ => return Ok(None),
        };
        let mut args = self.operands(it.args)?;
        if name.starts_with("bitfield") {
            for count in args.iter_mut().rev().take(2) {
                *count = self.resize(*count, WORD, true);
            }
        }
        self.call(name, &args, true, ty).map(Some)
    }

    fn integer_dot(&mut self, it: &Instruction, ty: Type) -> Outcome<Val> {
        let (stem, count) = if it.op as u32 >= Op::SDotAccSat as u32 {
            ("dot_acc_sat", 3)
        } else {
            ("dot", 2)
        };
        let signs = match it.op {
            Op::SDot | Op::SDotAccSat => "ss_int",
            Op::UDot | Op::UDotAccSat => "uu_uint",
            _ => "su_int",
        };
        let mut args = self.operands(it.args.get(..count).ok_or("it has too few operands")?)?;
        if ty != WORD
            || args.iter().any(|arg| {
                arg.ty != WORD
                    && arg.ty
                        != Type {
                            kind: Kind::Int(8),
                            lanes: 4,
                        }
            })
        {
            return Err("only four bytes to a 32-bit result are supported".into());
        }
        args.iter_mut()
            .for_each(|arg| *arg = self.cast("bitcast", *arg, WORD));
        self.call(&format!("{stem}_4x8packed_{signs}"), &args, true, ty)
    }

    fn extended_instruction(&mut self, it: &Instruction, ty: Type) -> Outcome<Val> {
        let (set, number, operands) =
            (self.unit.sets.get(&it.arg(0)?), it.arg(1)?, it.args_from(2));
        match set.map_or("", String::as_str) {
            "OpenCL.std" => {}
            set if set.starts_with("NonSemantic.")
                || set.contains("DebugInfo")
                || set == "SPIRV.debug" =>
            {
                return Ok(self.fresh(VOID));
            }
            set => return Err(format!("the set `{set}` is not supported")),
        }
        if number == OpenclStd100Op::printf as u32 {
            let (args, symbol) = (self.operands(operands)?, quoted(Builtin::Printf.name()));
            self.linker.declare(&symbol, "(!llvm.ptr<2>, ...) -> i32");
            return Ok(self.call_quoted(
                &symbol,
                &args,
                ty,
                "vararg(!llvm.func<i32 (ptr<2>, ...)>)",
            ));
        }
        let unknown =
            || format!("instruction {number} of OpenCL.std is not supported for these types");
        let overloads = EXTENDED.get(&number).ok_or_else(unknown)?;
        let (ids, literal) = operands.split_at(overloads[0].0.params.len().min(operands.len()));
        let (args, bits) = (self.operands(ids)?, self.unit.address_bits);
        let fits = |param: &CType, ty: Type| match param.pointer {
            Some(pointer) => ty.space() == Some(pointer.space),
            None => {
                ty.in_c(param.base.is_unsigned())
                    == Some(CType {
                        base: param.base.canonical(bits),
                        ..*param
                    })
            }
        };
        let (overload, _) = (overloads.iter())
            .find(|(overload, wanted)| {
                wanted.as_slice() == literal
                    && fits(&overload.result, ty)
                    && overload
                        .params
                        .iter()
                        .zip(&args)
                        .all(|(param, arg)| fits(param, arg.ty))
            })
            .ok_or_else(unknown)?;
        Ok(self.call_symbol(&overload.mangle(bits), &args, ty))
    }
}
