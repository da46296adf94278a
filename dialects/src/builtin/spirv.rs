//! The SPIR-V instruction for each overload.

use super::{Combination, Extent, Operation, Overload, Rounding};

/// The table's column. `Ext` numbers are from OpenCL.std, and the rest from the core set.
#[derive(Clone, Copy)]
pub(super) enum Spirv {
    Ext(u32),
    /// For signed and for unsigned integers.
    ExtBySign(u32, u32),
    /// For floats, signed integers and unsigned integers.
    ExtByKind(u32, u32, u32),
    /// For scalars and for vectors, which take their lane count as a literal.
    Load(u32, u32),
    /// For scalars and for vectors. The next number is the one that takes a rounding mode.
    StoreHalf(u32, u32),
    Core(u32),
    CoreBySign(u32, u32),
    Dot,
    Relation(u32),
    SignBits(u32),
    Conversion,
    Variable(u32),
    Image(u32),
    SubGroup(u32),
    Combine(Combination),
    /// None: see [`Builtin::is_derived`](super::Builtin::is_derived).
    Derived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpirvForm {
    /// That OpenCL.std instruction, on the arguments and then the literal.
    Extended { number: u32, literal: Option<u32> },
    /// That opcode. Barriers, fences, atomics and the collective copies need scopes added.
    Core(u32),
    /// That opcode gives Booleans, which become 1 in a scalar and -1 in a vector.
    Relation(u32),
    /// `OpAny` or `OpAll` of "is negative", as 0 or 1. A scalar needs only the comparison.
    SignBits(u32),
    /// That opcode, with the decorations `SaturatedConversion` and `FPRoundingMode` as given.
    Conversion {
        opcode: u32,
        saturate: bool,
        rounding: Option<Rounding>,
    },
    /// A load from the variable with that `BuiltIn` decoration.
    Variable(u32),
    /// That opcode, or its counterpart for a sampler or for an image with no levels of detail.
    Image(u32),
    /// That opcode, on the sub-group's scope, that `GroupOperation`, and the arguments.
    SubGroup { opcode: u32, extent: Option<Extent> },
}

const OP_COPY_OBJECT: u32 = 83;
const OP_CONVERT_F_TO_U: u32 = 109;
const OP_CONVERT_F_TO_S: u32 = 110;
const OP_CONVERT_S_TO_F: u32 = 111;
const OP_CONVERT_U_TO_F: u32 = 112;
const OP_U_CONVERT: u32 = 113;
const OP_S_CONVERT: u32 = 114;
const OP_F_CONVERT: u32 = 115;
const OP_SAT_CONVERT_S_TO_U: u32 = 118;
const OP_SAT_CONVERT_U_TO_S: u32 = 119;
const OP_F_MUL: u32 = 133;
const OP_DOT: u32 = 148;

impl Overload {
    pub fn spirv_form(&self) -> SpirvForm {
        let extended = |number| SpirvForm::Extended {
            number,
            literal: None,
        };
        let by_sign = |signed, unsigned| if self.is_unsigned() { unsigned } else { signed };
        let is_scalar = self.gentype.lanes == 1;
        match self.builtin().entry().spirv {
            Spirv::Ext(number) => extended(number),
            Spirv::ExtByKind(float, ..) if self.gentype.base.is_float() => extended(float),
            Spirv::ExtByKind(_, signed, unsigned) | Spirv::ExtBySign(signed, unsigned) => {
                extended(by_sign(signed, unsigned))
            }
            Spirv::Load(scalar, _) if is_scalar => extended(scalar),
            Spirv::Load(_, number) => SpirvForm::Extended {
                number,
                literal: Some(self.gentype.lanes.into()),
            },
            Spirv::StoreHalf(scalar, vector) => {
                let literal = self.name.rounding.map(|mode| mode as u32);
                let number = if is_scalar { scalar } else { vector } + u32::from(literal.is_some());
                SpirvForm::Extended { number, literal }
            }
            Spirv::Core(opcode) => SpirvForm::Core(opcode),
            Spirv::CoreBySign(signed, unsigned) => SpirvForm::Core(by_sign(signed, unsigned)),
            Spirv::Dot => SpirvForm::Core(if is_scalar { OP_F_MUL } else { OP_DOT }),
            Spirv::Relation(opcode) => SpirvForm::Relation(opcode),
            Spirv::SignBits(opcode) => SpirvForm::SignBits(opcode),
            Spirv::Conversion => self.spirv_conversion(),
            Spirv::Image(opcode) => SpirvForm::Image(opcode),
            Spirv::Variable(decoration) => SpirvForm::Variable(decoration),
            Spirv::SubGroup(opcode) => SpirvForm::SubGroup {
                opcode,
                extent: None,
            },
            Spirv::Combine(combination) => SpirvForm::SubGroup {
                opcode: self.combining_opcode(combination),
                extent: Some(combination.extent),
            },
            Spirv::Derived => unreachable!("no symbol names `{self}`"),
        }
    }

    fn combining_opcode(&self, combination: Combination) -> u32 {
        let [float, signed, unsigned] = match (combination.operation, combination.is_uniform) {
            (Operation::Add, true) => [265, 264, 264],
            (Operation::Min, true) => [266, 268, 267],
            (Operation::Max, true) => [269, 271, 270],
            (Operation::Add, _) => [350, 349, 349],
            (Operation::Mul, _) => [352, 351, 351],
            (Operation::Min, _) => [355, 353, 354],
            (Operation::Max, _) => [358, 356, 357],
            (Operation::And, _) => [359; 3],
            (Operation::Or, _) => [360; 3],
            (Operation::Xor, _) => [361; 3],
        };
        match self.gentype.base {
            base if base.is_float() => float,
            base if base.is_unsigned() => unsigned,
            _ => signed,
        }
    }

    fn spirv_conversion(&self) -> SpirvForm {
        let (from, to) = (self.gentype.base, self.result.base);
        let saturate = self.name.saturate;
        let opcode = match (from.is_float(), to.is_float()) {
            _ if from == to => return SpirvForm::Core(OP_COPY_OBJECT),
            (true, true) => OP_F_CONVERT,
            (true, false) if to.is_unsigned() => OP_CONVERT_F_TO_U,
            (true, false) => OP_CONVERT_F_TO_S,
            (false, true) if from.is_unsigned() => OP_CONVERT_U_TO_F,
            (false, true) => OP_CONVERT_S_TO_F,
            _ if saturate && from.is_unsigned() != to.is_unsigned() => {
                return SpirvForm::Core(if to.is_unsigned() {
                    OP_SAT_CONVERT_S_TO_U
                } else {
                    OP_SAT_CONVERT_U_TO_S
                });
            }
            _ if from.bits() == to.bits() => return SpirvForm::Core(OP_COPY_OBJECT),
            _ if from.is_unsigned() => OP_U_CONVERT,
            _ => OP_S_CONVERT,
        };
        let rounding = self
            .name
            .rounding
            .filter(|_| from.is_float() || to.is_float());
        SpirvForm::Conversion {
            opcode,
            saturate,
            rounding,
        }
    }
}
