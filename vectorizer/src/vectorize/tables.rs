//! Looks up a small table of constants in registers, in place of a gather.

use kiln_abi::cpu::Cpu;
use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{BinaryKind, Build, CallBuiltin, CastKind, Load, Predicate};
use kiln_ir::{AddressSpace, Module, Type, Value};

use super::Vectorizer;
use super::access::Site;

/// Whether a load of `ty` through `address` is tried as a look-up. What is `constant` is mostly small.
pub fn may_be_table(m: &Module, cpu: &Cpu, address: Value, ty: Type) -> bool {
    cpu.table_words.is_some()
        && matches!(ty, Type::I32 | Type::F32)
        && m.ty(address).address_space() == Some(AddressSpace::Constant)
}

impl Vectorizer<'_> {
    /// The elements at `indices` from `start`. They come from registers if all are among the first
    /// few, and those lie in one page, so that reading them all cannot fault.
    pub(super) fn look_up_or_gather(&mut self, site: Site, start: Value, indices: Value) -> Value {
        let cpu = self.lane_block.isa.cpu();
        let words = i64::from(cpu.table_words.expect("it may be a table"));
        let is_beyond = self.b.compare_int(Predicate::Uge, indices, words);
        let is_beyond = self.active_where(is_beyond);
        let are_few = self.is_empty(is_beyond);
        let (b, page) = (&mut self.b, i64::from(cpu.page_bytes));
        let address = b.convert(CastKind::PointerToIndex, start, Type::INDEX);
        let in_page = b.binary_int(BinaryKind::And, address, page - 1);
        let is_safe = b.compare_int(Predicate::Sle, in_page, page - 4 * words);
        let is_table = b.binary(BinaryKind::And, are_few, is_safe);
        let look_up = |v: &mut Self| vec![v.look_up(site.ty, address, indices, words / 2)];
        self.either(is_table, look_up, |v| {
            vec![v.gather_at(site, start, indices, 4)]
        })[0]
    }

    /// The table is two registers of `lanes` each.
    fn look_up(&mut self, ty: Type, address: Value, indices: Value, lanes: i64) -> Value {
        let register = ty.vector(lanes as u32);
        let [low, high] = [0, 4 * lanes].map(|offset| {
            let b = &mut self.b;
            let address = b.binary_int(BinaryKind::Add, address, offset);
            let half = b.convert(
                CastKind::IndexToPointer,
                address,
                Type::ptr(AddressSpace::Constant),
            );
            // Unless it is volatile, LLVM may take a read past the end of a variable for a fault.
            Load::build(b, half, None, 4, true, register)
        });
        let (width, name) = (
            i64::from(self.lane_block.width),
            self.b.symbol(Builtin::Shuffle2.name()),
        );
        let of_register = |first: i64| {
            let picks = self.pick(
                indices,
                indices,
                (first..first + lanes).map(|lane| lane.min(width - 1)),
            );
            let call =
                CallBuiltin::build(&mut self.b, &[low, high, picks], name, true, &[register]);
            self.b.result(call.0)
        };
        let parts = Vec::from_iter((0..width).step_by(lanes as usize).map(of_register));
        let all = self.concatenate(&parts);
        self.pick(all, all, 0..width)
    }
}
