//! Constants, each declared once.

use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::{Id, Shape, Ty, Val, Writer};

pub(super) type Key = (Op, Ty, SmallVec<[u32; 4]>);

impl Writer {
    /// The constant that `op` makes of `operands`.
    pub fn constant(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Val {
        let key = (op, ty, SmallVec::from_slice(operands));
        if let Some(&id) = self.constants.get(&key) {
            return Val { id, ty };
        }
        let (type_id, constant) = (self.value_type_id(ty), self.new_val(ty));
        self.declarations
            .push(op, &[&[type_id, constant.id], operands]);
        self.constants.insert(key, constant.id);
        constant
    }

    /// The scalar with the low bits of `bits`, or a vector with it in every lane.
    pub fn number(&mut self, ty: Ty, bits: u64) -> Val {
        match *self.shape(ty) {
            Shape::Vector(element, lanes) => {
                let lane = self.number(element, bits).id;
                self.constant(Op::ConstantComposite, ty, &vec![lane; lanes as usize])
            }
            Shape::Bool if bits & 1 == 0 => self.constant(Op::ConstantFalse, ty, &[]),
            Shape::Bool => self.constant(Op::ConstantTrue, ty, &[]),
            _ => self.constant(Op::Constant, ty, &self.literal(ty, bits)),
        }
    }

    /// The words of a literal number. Bits beyond the type's width are zero.
    pub fn literal(&self, ty: Ty, bits: u64) -> SmallVec<[u32; 2]> {
        match self.size_of(ty) {
            size @ 1..=4 => [bits as u32 & (u32::MAX >> (32 - size * 8))][..].into(),
            _ => [bits as u32, (bits >> 32) as u32].into(),
        }
    }

    /// A 32-bit integer, as scopes, semantics and the indices of struct members are.
    pub fn word(&mut self, value: u32) -> Id {
        let ty = self.int_type(32);
        self.number(ty, value.into()).id
    }

    /// A `size_t`.
    pub fn size(&mut self, value: u64) -> Val {
        let ty = self.size_type();
        self.number(ty, value)
    }

    pub fn zero(&mut self, ty: Ty) -> Val {
        match self.shape(ty) {
            Shape::Bool | Shape::Int(_) | Shape::Float(_) => self.number(ty, 0),
            _ => self.constant(Op::ConstantNull, ty, &[]),
        }
    }

    pub fn undefined(&mut self, ty: Ty) -> Val {
        self.constant(Op::Undef, ty, &[])
    }
}
