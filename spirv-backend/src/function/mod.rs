//! Translates one function, an op at a time.

mod aggregate;
mod arithmetic;
mod calls;
mod casts;
mod control;
mod loops;
mod memory;
mod pointers;
mod signature;

use kiln_dialects::llvm::{Func, Instruction};
use kiln_ir::{Module, Op, Type, Value};
use rspirv::spirv::Op as Opcode;
use rustc_hash::FxHashMap;

use crate::binary::{Code, Ty, Val, Writer};
use crate::builtins::Argument;
use crate::global::attr_constant;
use crate::program::{Needs, Program};
use crate::{Located, Outcome, Version};

struct Function<'a, 'm> {
    module: &'m Module,
    program: &'a mut Program<'m>,
    code: Code<'a>,
    func: Func,
    vals: FxHashMap<Value, Val>,
    blocks: control::Blocks,
    forbids_contraction: bool,
}

/// Writes `func`, whose callees and globals must have been written.
pub fn define(writer: &mut Writer, program: &mut Program, func: Func) -> Located<Needs> {
    let module = program.module;
    let mut function = Function {
        module,
        program,
        code: Code::new(writer),
        func,
        vals: FxHashMap::default(),
        blocks: control::Blocks::default(),
        forbids_contraction: false,
    };
    let callee = function
        .open()
        .map_err(|what| (module.span(func.0), what))?;
    function.translate_blocks()?;
    function
        .code
        .writer
        .functions
        .push(Opcode::FunctionEnd, &[]);
    function
        .program
        .functions
        .insert(func.sym_name(module), callee);
    Ok(Needs {
        interface: function.code.interface,
        forbids_contraction: function.forbids_contraction,
    })
}

impl Function<'_, '_> {
    fn convert(&mut self, ty: Type) -> Outcome<Ty> {
        self.program.types.convert(self.code.writer, ty)
    }

    fn stored(&mut self, ty: Type) -> Outcome<Ty> {
        self.program.types.stored(self.code.writer, ty)
    }

    fn result_type(&mut self, op: Op) -> Outcome<Ty> {
        self.convert(self.module.ty(self.module.result(op)))
    }

    /// A constant is declared at its first use, as many end up as literals or not at all.
    fn val(&mut self, value: Value) -> Outcome<Val> {
        if let Some(&val) = self.vals.get(&value) {
            return Ok(val);
        }
        let module = self.module;
        let ty = self.convert(module.ty(value))?;
        let writer = &mut *self.code.writer;
        let definition = module.defining_op(value);
        let val = match definition.map(|op| Instruction::of(module, op)) {
            Some(Instruction::Constant(constant)) => {
                attr_constant(writer, module, constant.value(module), ty)
            }
            Some(Instruction::Zero(_)) => writer.zero(ty),
            Some(Instruction::Undef(_) | Instruction::Poison(_)) => writer.undefined(ty),
            _ => return Err("a value that is used before it is defined".into()),
        };
        self.vals.insert(value, val);
        Ok(val)
    }

    /// `value`, cast if it is a pointer of another type.
    fn val_as(&mut self, value: Value, ty: Ty) -> Outcome<Val> {
        let val = self.val(value)?;
        Ok(self.code.cast(val, ty))
    }

    fn argument(&mut self, value: Value) -> Outcome<Argument> {
        let unused = 64u32.saturating_sub(self.module.ty(value).element_bits(64));
        let zero_extend = |known: i64| (known as u64) << unused >> unused;
        Ok(Argument {
            val: self.val(value)?,
            known: self.module.constant_int(value).map(zero_extend),
        })
    }

    /// Raises the module's version to `version`, if the options allow that.
    fn allow_version(&mut self, version: Version) -> bool {
        let allowed = version <= self.program.options.highest_version;
        if allowed {
            self.code.writer.require_version(version);
        }
        allowed
    }

    fn translate(&mut self, op: Op) -> Outcome<()> {
        if self.program.options.has_lines
            && let Some(line) = self.module.sources.line(self.module.span(op).start)
            && let Some(file) = self.code.writer.file(line.name)
        {
            self.code.effect(
                Opcode::Line,
                &[file, line.number as u32, line.column as u32],
            );
        }
        if let (Some(val), &[result]) = (self.instruction(op)?, self.module.results(op)) {
            self.vals.insert(result, val);
        }
        Ok(())
    }

    /// Gives the op's result, unless it has none or that is made where it is used.
    fn instruction(&mut self, op: Op) -> Outcome<Option<Val>> {
        use Instruction as I;
        let nothing = |done: Outcome<()>| done.map(|()| None);
        let result = match Instruction::of(self.module, op) {
            I::Constant(_) | I::Zero(_) | I::Undef(_) | I::Poison(_) => return Ok(None),
            I::Binary(binary) if self.is_fused(binary) => return Ok(None),
            I::Binary(binary) => self.binary(binary),
            I::FNeg(negate) => self.negate(negate.input(self.module)),
            I::ICmp(compare) => self.compare_integers(compare),
            I::FCmp(compare) => self.compare_floats(compare),
            I::Select(select) => self.select(select),
            I::Freeze(freeze) => self.freeze(freeze.input(self.module)),
            I::Cast(cast) => self.cast(cast),
            I::AddressOf(address) => self.program.address_of(address.global_name(self.module)),
            I::Alloca(alloca) => self.alloca(alloca),
            I::GetElementPtr(gep) => self.element_pointer(gep),
            I::Load(load) => self.load(load),
            I::AtomicRmw(update) => self.atomic_update(update),
            I::CmpXchg(exchange) => self.compare_exchange(exchange),
            I::ExtractValue(extract) => self.extract_value(extract),
            I::InsertValue(insert) => self.insert_value(insert),
            I::ExtractElement(extract) => self.extract_lane(extract),
            I::InsertElement(insert) => self.insert_lane(insert),
            I::ShuffleVector(shuffle) => self.shuffle(shuffle),
            I::Call(call) => return self.call(call),
            I::CallIntrinsic(call) => return self.intrinsic(call),
            I::Store(store) => return nothing(self.store(store)),
            I::Memcpy(copy) => return nothing(self.memcpy(copy)),
            I::Memset(fill) => return nothing(self.memset(fill)),
            I::Fence(fence) => return nothing(self.fence(fence)),
            I::Br(branch) => return nothing(self.branch(branch)),
            I::CondBr(branch) => return nothing(self.conditional_branch(branch)),
            I::Return(leave) => return nothing(self.leave(leave)),
            I::Unreachable(_) => {
                self.code.effect(Opcode::Unreachable, &[]);
                return Ok(None);
            }
            _ => Err(format!("`{}`", self.module.def(op).name)),
        };
        result.map(Some)
    }
}
