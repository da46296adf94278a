//! The functions of sub-groups that are ops in host code.

use kiln_dialects::builtin::{Builtin, Overload};
use kiln_dialects::cir::{
    self, BinaryKind, Build, Predicate, SubGroupBallot, SubGroupBarrier, SubGroupCombine,
    SubGroupShuffle,
};
use kiln_ir::{Builder, Type, Value};

/// Builds the op for a call and gives its results, if there is such an op.
pub(crate) fn as_op(b: &mut Builder, overload: &Overload, args: &[Value]) -> Option<Vec<Value>> {
    let result = match overload.builtin() {
        Builtin::SubGroupBarrier => {
            SubGroupBarrier::build(b, args[0]);
            return Some(Vec::new());
        }
        Builtin::SubGroupShuffle if overload.gentype.lanes == 1 => {
            SubGroupShuffle::build(b, args[0], args[1])
        }
        Builtin::SubGroupBallot => {
            let vote = b.compare_int(Predicate::Ne, args[0], 0);
            let low = SubGroupBallot::build(b, vote);
            let (high, zero) = (b.binary_int(BinaryKind::LShr, low, 32), b.zero(Type::I32));
            let words = [low, high, zero, zero].map(|word| b.resize(word, Type::I32, false));
            cir::Vector::build(b, &words, Type::I32.vector(4))
        }
        builtin => {
            let (how, cluster) = (builtin.combination()?, args.get(1).copied());
            let unsigned = overload.is_unsigned();
            SubGroupCombine::build(b, args[0], cluster, how.extent, how.operation, unsigned)
        }
    };
    Some(vec![result])
}
