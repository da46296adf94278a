//! Two casts in a row that do the work of one, or of none.

use kiln_dialects::cir::{Build, Cast, CastKind, element_bits};
use kiln_ir::{Builder, Value};

pub(super) fn merge_casts(b: &mut Builder, outer: Cast) -> Option<Value> {
    use CastKind::*;
    let inner = b.defined_by::<Cast>(outer.input(b))?;
    let (source, to) = (inner.input(b), b.ty(outer.result(b)));
    let [first, middle, last] =
        [b.ty(source), b.ty(outer.input(b)), to].map(|ty| element_bits(b, ty));
    match (inner.kind(b), outer.kind(b)) {
        (Trunc | SExt | ZExt, Trunc | SExt | ZExt) => {
            // Between `index` and the integer of its width, `sext` changes no bit.
            let deciding = match (inner.kind(b), outer.kind(b)) {
                (_, kind) if first == middle => kind,
                (kind, _) if last <= middle => kind,
                (ZExt, _) => ZExt,
                (SExt, SExt) => SExt,
                _ => return None,
            };
            Some(b.resize(source, to, deciding == SExt))
        }
        (Bitcast, Bitcast) => Some(b.convert(Bitcast, source, to)),
        (FloatToFloat, FloatToFloat) if first < middle => Some(b.convert(FloatToFloat, source, to)),
        (PointerToIndex, IndexToPointer)
        | (IndexToPointer, PointerToIndex)
        | (AddressSpace, AddressSpace) => (b.ty(source) == to).then_some(source),
        _ => None,
    }
}
