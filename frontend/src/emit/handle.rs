//! Events and samplers that the source makes of numbers.

use kiln_abi::image::SamplerMode;
use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{Build, CallBuiltin, Poison};
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::tree::{ExprId, Storage, VariableId};
use crate::types::{Handle, Kind};
use crate::warning::Warning;

impl Emitter<'_> {
    /// For an event, `number` is zero, and cir has only poison for that.
    pub(super) fn handle_constant(&mut self, handle: Handle, number: ExprId, ty: IrType) -> Value {
        match (handle, self.tree.constant(number)) {
            (Handle::Sampler, Some(flags)) => self.sampler(flags.bits() as u32, ty),
            _ => Poison::build(&mut self.b, ty),
        }
    }

    /// A sampler in `constant` memory takes none: each use makes it afresh.
    pub(super) fn static_sampler(&mut self, id: VariableId) -> Option<Value> {
        let variable = &self.tree.variables[id];
        let (Kind::Handle(Handle::Sampler), Storage::Static(data)) =
            (variable.ty.kind, &variable.storage)
        else {
            return None;
        };
        let ty = self.ir_type(variable.ty);
        Some(self.sampler(data.bytes.first().copied().unwrap_or(0).into(), ty))
    }

    fn sampler(&mut self, flags: u32, ty: IrType) -> Value {
        let mode = SamplerMode::from_flags(flags).unwrap_or_else(|| {
            let message = "this sampler has more than one addressing mode";
            self.diagnostics
                .warning(Warning::Sampler, self.b.location, message);
            SamplerMode::default()
        });
        let flags = self.b.int(mode.flags().into(), IrType::I32);
        let name = self.b.symbol(Builtin::SamplerLiteral.name());
        CallBuiltin::build(&mut self.b, &[flags], name, false, &[ty]).results(&self.b)[0]
    }
}
