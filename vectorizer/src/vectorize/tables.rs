//! Looks up a small table in registers, in place of a gather.

use kiln_abi::cpu::Cpu;
use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    AnyOp, BinaryKind, Build, CallBuiltin, CastKind, Load, Offset, Predicate,
};
use kiln_ir::{AddressSpace, Module, Type, Value};

use super::Vectorizer;
use super::access::Site;
use crate::shape::Shapes;

const BYTE_TABLE: i64 = 256;

/// Whether a load of `ty` through `address` is tried as a look-up. What is `constant` is mostly small.
pub fn may_be_table(m: &Module, cpu: &Cpu, address: Value, ty: Type) -> bool {
    cpu.table_words.is_some()
        && matches!(ty, Type::I32 | Type::F32)
        && m.ty(address).address_space() == Some(AddressSpace::Constant)
}

/// Whether `value` is surely below 256.
fn is_byte(m: &Module, value: Value) -> bool {
    let bits = |value| i64::from(m.ty(value).element_bits(64));
    match m.defining_op(value).map(|op| AnyOp::of(m, op)) {
        Some(AnyOp::Cast(cast)) => match (cast.kind(m), cast.input(m)) {
            (CastKind::ZExt, input) if bits(input) <= 8 => true,
            (CastKind::ZExt | CastKind::SExt, input) => bits(input) > 8 && is_byte(m, input),
            _ => false,
        },
        Some(AnyOp::Binary(binary)) => match (binary.kind(m), m.constant_int(binary.rhs(m))) {
            (BinaryKind::And, Some(mask)) => (0..BYTE_TABLE).contains(&mask),
            (BinaryKind::LShr, Some(count)) => (bits(value) - 8..bits(value)).contains(&count),
            _ => false,
        },
        _ => false,
    }
}

/// The start of the table and the index, if `site` loads a byte that a byte selects.
fn byte_table(m: &Module, site: Site, shapes: &Shapes) -> Option<(Value, Value)> {
    let offset = m.cast::<Offset>(m.defining_op(site.address)?)?;
    let index = offset.index(m);
    let is_table = site.ty == Type::I8
        && is_byte(m, index)
        && offset.scale(m) == 1
        && shapes.is_uniform(offset.base(m))
        && !site.volatile;
    is_table.then(|| (offset.base(m), index))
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
        let address = self.b.convert(CastKind::PointerToIndex, start, Type::INDEX);
        let is_safe = self.is_in_one_page(address, 4 * words);
        let is_table = self.b.binary(BinaryKind::And, are_few, is_safe);
        let look_up = |v: &mut Self| vec![v.look_up(site, address, indices, words / 2)];
        self.either(is_table, look_up, |v| {
            vec![v.gather_at(site, start, indices, 4)]
        })[0]
    }

    /// The table is two registers of `lanes` each.
    fn look_up(&mut self, site: Site, address: Value, indices: Value, lanes: i64) -> Value {
        let table = [0, 4 * lanes].map(|offset| {
            let address = self.b.binary_int(BinaryKind::Add, address, offset);
            self.read_register(site, address, site.ty.vector(lanes as u32))
        });
        let width = i64::from(self.lane_block.width);
        let of_register = |first: i64| {
            let picks = self.pick(
                indices,
                indices,
                (first..first + lanes).map(|lane| lane.min(width - 1)),
            );
            self.permute(table, picks)
        };
        let parts = Vec::from_iter((0..width).step_by(lanes as usize).map(of_register));
        let all = self.concatenate(&parts);
        self.pick(all, all, 0..width)
    }

    /// A table of bytes that a byte indexes fills four registers, whatever its address space.
    pub(super) fn look_up_bytes(&mut self, site: Site) -> Option<Vec<Value>> {
        let lanes = i64::from(self.lane_block.isa.cpu().table_words? / 2);
        let (start, index) = byte_table(&self.b, site, self.shapes)?;
        let (start, index) = (self.first(start), self.vector(index));
        let address = self.b.convert(CastKind::PointerToIndex, start, Type::INDEX);
        // A shorter table may end with its page.
        let is_safe = self.is_in_one_page(address, BYTE_TABLE);
        let look_up = |v: &mut Self| {
            let index = v.b.resize(index, v.wide(Type::I32), false);
            let word = v.b.binary_int(BinaryKind::LShr, index, 2);
            let [low, high] = [0, BYTE_TABLE / 2].map(|half| {
                let address = v.b.binary_int(BinaryKind::Add, address, half);
                v.look_up(
                    Site {
                        ty: Type::I32,
                        ..site
                    },
                    address,
                    word,
                    lanes,
                )
            });
            let is_low = v.b.compare_int(Predicate::Ult, index, BYTE_TABLE / 2);
            let words = v.b.select(is_low, low, high);
            let byte = v.b.binary_int(BinaryKind::And, index, 3);
            let shift = v.b.binary_int(BinaryKind::Shl, byte, 3);
            let words = v.b.binary(BinaryKind::LShr, words, shift);
            v.components(site, words)
        };
        Some(self.either(is_safe, look_up, |v| v.load_lanes(site)))
    }

    fn is_in_one_page(&mut self, address: Value, bytes: i64) -> Value {
        let page = i64::from(self.lane_block.isa.cpu().page_bytes);
        let in_page = self.b.binary_int(BinaryKind::And, address, page - 1);
        self.b.compare_int(Predicate::Sle, in_page, page - bytes)
    }

    /// `address` is an integer, and the bytes may reach beyond the object that `site` reads.
    pub(super) fn read_register(&mut self, site: Site, address: Value, register: Type) -> Value {
        let ty = self.b.ty(site.address);
        let address = self.b.convert(CastKind::IndexToPointer, address, ty);
        // Unless it is volatile, LLVM may take a read past the end of a variable for a fault.
        Load::build(&mut self.b, address, None, 1, true, register)
    }

    /// The words of `table` that the low bits of `picks` name.
    pub(super) fn permute(&mut self, [low, high]: [Value; 2], picks: Value) -> Value {
        let (name, ty) = (self.b.symbol(Builtin::Shuffle2.name()), self.b.ty(low));
        let call = CallBuiltin::build(&mut self.b, &[low, high, picks], name, true, &[ty]);
        self.b.result(call.0)
    }
}
