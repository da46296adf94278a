//! One instruction for each op.

use std::fmt::Display;

use kiln_dialects::llvm::{
    AtomicOrdering, AtomicRmw, CmpXchg, FCmp, Flags, GepIndex, GetElementPtr, Instruction, Load,
    ShuffleVector, Store, pointer_space,
};
use kiln_ir::{Op, Symbol};

use super::Writer;
use super::body::Body;
use super::spelling::{self, align, commas, flag_words, quoted, when};

impl Writer<'_> {
    /// The op's name without its dialect, which for most is LLVM's.
    pub(super) fn mnemonic(&self, op: Op) -> &'static str {
        self.m.def(op).name.trim_start_matches("llvm.")
    }

    /// The element type, the base and the indices, given the text of each operand.
    pub(super) fn gep_operands(
        &self,
        gep: GetElementPtr,
        operands: impl IntoIterator<Item = impl Display>,
    ) -> String {
        let mut operands = operands.into_iter().map(|operand| operand.to_string());
        let base = operands.next();
        let indices = gep.indices(self.m).filter_map(|index| match index {
            GepIndex::Constant(index) => Some(format!("i32 {index}")),
            GepIndex::Dynamic(_) => operands.next(),
        });
        format!(
            "{}, {}",
            self.types.name(gep.elem_type(self.m)),
            commas(base.into_iter().chain(indices))
        )
    }
}

impl Body<'_, '_> {
    /// The text after `%1 = `.
    pub fn instruction(&self, op: Op) -> Result<String, String> {
        let (w, m) = (self.writer, self.writer.m);
        let operands = || commas(m.operands(op).iter().map(|&value| self.typed(value)));
        let plain = || format!("{}{} {}", w.mnemonic(op), self.flags(op), operands());
        Ok(match Instruction::of(m, op) {
            Instruction::Binary(_) => self.binary(op, ""),
            Instruction::ICmp(compare) => self.binary(op, compare.predicate(m).keyword()),
            Instruction::FCmp(compare) => self.binary(op, bare(compare.predicate(m).keyword())),
            Instruction::Cast(cast) => format!("{} to {}", plain(), self.type_of(cast.result(m))),
            Instruction::FNeg(_)
            | Instruction::Select(_)
            | Instruction::Freeze(_)
            | Instruction::ExtractElement(_)
            | Instruction::InsertElement(_)
            | Instruction::Unreachable(_) => plain(),
            Instruction::ExtractValue(part) => format!("{}, {}", plain(), commas(part.position(m))),
            Instruction::InsertValue(part) => format!("{}, {}", plain(), commas(part.position(m))),
            Instruction::ShuffleVector(shuffle) => format!("{}, {}", plain(), self.picks(shuffle)),
            Instruction::Alloca(slot) => format!(
                "alloca {}, {}{}, addrspace({})",
                self.ty(slot.elem_type(m)),
                operands(),
                align(slot.alignment(m)),
                pointer_space(m.ty(slot.result(m))).unwrap_or_default(),
            ),
            Instruction::GetElementPtr(gep) => {
                let operands =
                    w.gep_operands(gep, m.operands(op).iter().map(|&value| self.typed(value)));
                format!("getelementptr{} {operands}", flag_words(gep.no_wrap(m)))
            }
            Instruction::Load(load) => self.load(load) + &self.access_groups(op),
            Instruction::Store(store) => self.store(store, &operands()) + &self.access_groups(op),
            Instruction::AtomicRmw(update) => self.update(update, &operands()),
            Instruction::CmpXchg(exchange) => self.exchange(exchange, &operands()),
            Instruction::Fence(fence) => format!(
                "fence{}",
                self.ordering(fence.syncscope(m), fence.ordering(m))
            ),
            Instruction::MaskedLoad(load) => {
                self.masked_read("llvm.masked.load", op, load.alignment(m))
            }
            Instruction::Gather(load) => {
                self.masked_read("llvm.masked.gather", op, load.alignment(m))
            }
            Instruction::MaskedStore(store) => {
                self.masked_write("llvm.masked.store", op, store.alignment(m))
            }
            Instruction::Scatter(store) => {
                self.masked_write("llvm.masked.scatter", op, store.alignment(m))
            }
            Instruction::Memcpy(copy) => self.bytes("llvm.memcpy", op, copy.volatile(m)),
            Instruction::Memset(fill) => self.bytes("llvm.memset", op, fill.volatile(m)),
            Instruction::Call(call) => self.call(call),
            Instruction::CallIntrinsic(call) => {
                self.intrinsic(call.name(m), op, self.arguments(op))
            }
            Instruction::Br(branch) => self.jump(op, branch.dest(m)),
            Instruction::CondBr(branch) => self.conditional_jump(branch),
            Instruction::Return(end) => {
                format!("ret {}{}", when(end.value(m).is_none(), "void"), operands())
            }
            Instruction::Constant(_)
            | Instruction::Poison(_)
            | Instruction::Undef(_)
            | Instruction::Zero(_)
            | Instruction::AddressOf(_)
            | Instruction::Func(_)
            | Instruction::Global(_)
            | Instruction::Foreign => return Err(w.misplaced(op)),
        })
    }

    pub fn flags(&self, op: Op) -> String {
        let m = self.writer.m;
        let mut flags = Flags::of(m, op);
        // MLIR allows fast-math flags on any call or select; LLVM only where there are floats.
        if !m.results(op).iter().any(|&result| m.ty(result).is_float()) && !m.is::<FCmp>(op) {
            flags.fast_math = Default::default();
        }
        spelling::flags(flags, self.writer.options.ignored_fast_math)
    }

    fn binary(&self, op: Op, predicate: &str) -> String {
        let operands = self.writer.m.operands(op);
        format!(
            "{}{} {predicate} {}, {}",
            self.writer.mnemonic(op),
            self.flags(op),
            self.typed(operands[0]),
            self.value(operands[1])
        )
    }

    fn picks(&self, shuffle: ShuffleVector) -> String {
        let mask = shuffle.mask(self.writer.m);
        let pick = |&lane: &i64| {
            if lane < 0 {
                "i32 poison".into()
            } else {
                format!("i32 {lane}")
            }
        };
        format!("<{} x i32> <{}>", mask.len(), commas(mask.iter().map(pick)))
    }

    fn ordering(&self, scope: Option<Symbol>, ordering: AtomicOrdering) -> String {
        match scope.map(|scope| self.writer.m.str(scope)) {
            _ if ordering == AtomicOrdering::NotAtomic => String::new(),
            Some(scope) => format!(
                " syncscope({}) {}",
                quoted(scope.as_bytes()),
                ordering.keyword()
            ),
            None => format!(" {}", ordering.keyword()),
        }
    }

    fn load(&self, load: Load) -> String {
        let m = self.writer.m;
        format!(
            "load{}{} {}, {}{}{}{}{}",
            when(load.ordering(m) != AtomicOrdering::NotAtomic, " atomic"),
            when(load.volatile(m), " volatile"),
            self.type_of(load.result(m)),
            self.typed(load.address(m)),
            self.ordering(load.syncscope(m), load.ordering(m)),
            align(load.alignment(m)),
            when(load.invariant(m), ", !invariant.load !{}"),
            when(load.nontemporal(m), NONTEMPORAL),
        )
    }

    fn store(&self, store: Store, operands: &str) -> String {
        let m = self.writer.m;
        format!(
            "store{}{} {operands}{}{}{}",
            when(store.ordering(m) != AtomicOrdering::NotAtomic, " atomic"),
            when(store.volatile(m), " volatile"),
            self.ordering(store.syncscope(m), store.ordering(m)),
            align(store.alignment(m)),
            when(store.nontemporal(m), NONTEMPORAL),
        )
    }

    fn update(&self, update: AtomicRmw, operands: &str) -> String {
        let m = self.writer.m;
        format!(
            "atomicrmw{} {} {operands}{}{}",
            when(update.volatile(m), " volatile"),
            bare(update.kind(m).keyword()),
            self.ordering(update.syncscope(m), update.ordering(m)),
            align(update.alignment(m)),
        )
    }

    fn exchange(&self, exchange: CmpXchg, operands: &str) -> String {
        let m = self.writer.m;
        format!(
            "cmpxchg{}{} {operands}{} {}{}",
            when(exchange.weak(m), " weak"),
            when(exchange.volatile(m), " volatile"),
            self.ordering(exchange.syncscope(m), exchange.success_ordering(m)),
            exchange.failure_ordering(m).keyword(),
            align(exchange.alignment(m)),
        )
    }
}

const NONTEMPORAL: &str = ", !nontemporal !{i32 1}";

/// MLIR puts an underscore before the words that C++ reserves.
fn bare(keyword: &str) -> &str {
    keyword.trim_start_matches('_')
}
