//! The built-ins of images and samplers.

use kiln_abi::image::{ChannelOrder, ChannelType, ImageKind, SamplerMode};
use kiln_dialects::builtin::{Builtin, Overload};
use rspirv::spirv::{Capability, ImageOperands, Op};

use crate::Outcome;
use crate::binary::{Code, Shape, Ty, Val};

impl Code<'_> {
    pub fn sampler(&mut self, flags: Option<u64>) -> Outcome<Val> {
        let mode = flags.and_then(|flags| SamplerMode::from_flags(flags as u32));
        let mode = mode.ok_or("a sampler whose flags are not a valid constant")?;
        self.writer.require(Capability::LiteralSampler);
        let ty = self.writer.ty(Shape::Sampler);
        let operands = [
            mode.addressing as u32,
            mode.normalized.into(),
            mode.linear.into(),
        ];
        Ok(self.writer.constant(Op::ConstantSampler, ty, &operands))
    }

    /// A read, a write or a query, whose result is a `ty`.
    pub fn on_image(&mut self, op: Op, overload: &Overload, args: &[Val], ty: Ty) -> Option<Val> {
        let image = overload.gentype.base.image();
        let kind = image.expect("these built-ins take an image").kind;
        let ids: Vec<_> = args.iter().map(|arg| arg.id).collect();
        // SPIR-V counts orders and types from zero, and OpenCL C from the first constant.
        let mut counted_from = |first: u32| {
            let number = self.value(op, ty, &ids);
            self.binary_with(Op::IAdd, number, first.into())
        };
        Some(match (op, args) {
            (Op::ImageQueryFormat, _) => counted_from(ChannelType::SnormInt8 as u32),
            (Op::ImageQueryOrder, _) => counted_from(ChannelOrder::R as u32),
            (Op::ImageWrite, _) => {
                self.effect(op, &ids);
                return None;
            }
            (Op::ImageRead, &[image, sampler, at]) => self.sample(image, sampler, at, ty),
            (Op::ImageRead, _) => self.value(op, ty, &ids),
            _ => self.measure(overload.builtin(), args[0], kind, ty),
        })
    }

    fn sample(&mut self, image: Val, sampler: Val, at: Val, ty: Ty) -> Val {
        let pair = self.writer.ty(Shape::SampledImage(image.ty));
        let pair = self.value(Op::SampledImage, pair, &[image.id, sampler.id]);
        let float = self.writer.ty(Shape::Float(32));
        let level = self.writer.zero(float);
        // The instruction gives four lanes even for a depth image.
        let texel = self.writer.vector_type(self.writer.element(ty), 4);
        let operands = [pair.id, at.id, ImageOperands::LOD.bits(), level.id];
        let texel = self.value(Op::ImageSampleExplicitLod, texel, &operands);
        match texel.ty == ty {
            true => texel,
            false => self.value(Op::CompositeExtract, ty, &[texel.id, 0]),
        }
    }

    /// Picks what `query` asks for from the sizes along all axes.
    fn measure(&mut self, query: Builtin, image: Val, kind: ImageKind, ty: Ty) -> Val {
        let word = self.writer.int_type(32);
        let all = self.writer.vector_type(word, kind.axes().into());
        let sizes = match kind {
            ImageKind::LineBuffer => self.value(Op::ImageQuerySize, all, &[image.id]),
            _ => {
                let level = self.writer.word(0);
                self.value(Op::ImageQuerySizeLod, all, &[image.id, level])
            }
        };
        let axis = match query {
            _ if all == ty => return sizes,
            Builtin::GetImageDim => {
                let mut operands = vec![sizes.id, self.writer.zero(all).id];
                operands.extend(0..self.writer.lanes(ty));
                return self.value(Op::VectorShuffle, ty, &operands);
            }
            Builtin::GetImageWidth => 0,
            Builtin::GetImageHeight => 1,
            _ => u32::from(kind.axes()) - 1,
        };
        let size = self.value(Op::CompositeExtract, word, &[sizes.id, axis]);
        self.resize(Op::UConvert, size, ty)
    }
}
