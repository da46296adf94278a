//! What an arithmetic op may assume. MLIR spreads this over five attributes.

use kiln_ir::def::{AttrKind, OrDefault};
use kiln_ir::{Attr, Module, Name, Op};

kiln_ir::flags_attr! {
    pub struct Overflow("#llvm.overflow<") { NSW(1) = "nsw", NUW(2) = "nuw" }

    pub struct FastMath("#llvm.fastmath<") {
        NNAN(1) = "nnan", NINF(2) = "ninf", NSZ(4) = "nsz", ARCP(8) = "arcp",
        CONTRACT(16) = "contract", AFN(32) = "afn", REASSOC(64) = "reassoc", FAST(127) = "fast",
    }
}

/// The flags of any op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub overflow: Overflow,
    pub fast_math: FastMath,
    pub exact: bool,
    pub disjoint: bool,
    pub non_negative: bool,
}

const OVERFLOW: Name = Name("overflowFlags");
const FAST_MATH: Name = Name("fastmathFlags");
const EXACT: Name = Name("isExact");
const DISJOINT: Name = Name("isDisjoint");
const NON_NEGATIVE: Name = Name("nonNeg");

impl Flags {
    pub fn of(module: &Module, op: Op) -> Flags {
        let declared = |name: Name| {
            module
                .attr(op, name)
                .filter(|_| module.def(op).attr_def(name.0).is_some())
        };
        Flags {
            overflow: OrDefault::read(module, declared(OVERFLOW)),
            fast_math: OrDefault::read(module, declared(FAST_MATH)),
            exact: declared(EXACT).is_some(),
            disjoint: declared(DISJOINT).is_some(),
            non_negative: declared(NON_NEGATIVE).is_some(),
        }
    }

    /// Gives `op` those of the flags that its kind can have.
    pub fn apply(self, module: &mut Module, op: Op) {
        let attrs = [
            (OVERFLOW, OrDefault::write(module, self.overflow)),
            (FAST_MATH, OrDefault::write(module, self.fast_math)),
            (EXACT, self.exact.then_some(Attr::Unit)),
            (DISJOINT, self.disjoint.then_some(Attr::Unit)),
            (NON_NEGATIVE, self.non_negative.then_some(Attr::Unit)),
        ];
        for (name, attr) in attrs {
            if attr.is_some() && module.def(op).attr_def(name.0).is_some() {
                module.set_attr(op, name, attr);
            }
        }
    }
}
