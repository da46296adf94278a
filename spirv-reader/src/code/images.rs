//! Images. SPIR-V need not say whether an integer texel has a sign, so the image's format does.

use kiln_abi::image::{ChannelOrder, ChannelType};
use kiln_dialects::builtin::Base;
use rspirv::spirv::Op;

use super::{Code, Val};
use crate::Outcome;
use crate::instruction::Instruction;
use crate::types::{Kind, Type, VOID, WORD};

fn float_suffix(texel: Type) -> &'static str {
    if texel.bits() == 16 { "h" } else { "f" }
}

fn is_depth(image: Val) -> bool {
    matches!(image.ty.kind, Kind::Handle(Base::Image(image)) if image.kind.is_depth())
}

impl Code<'_, '_, '_> {
    pub(super) fn image(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        let pair = |this: &Self| {
            this.sampled
                .get(&it.arg(0)?)
                .copied()
                .ok_or("it has no sampled image".to_owned())
        };
        Ok(Some(match it.op {
            Op::SampledImage => {
                let pair = [self.operand(it, 0)?, self.operand(it, 1)?];
                self.sampled.insert(it.id, pair);
                pair[0]
            }
            Op::Image => pair(self)?[0],
            Op::ImageSampleExplicitLod => {
                let ([image, sampler], at) = (pair(self)?, self.operand(it, 1)?);
                self.read(&[image, sampler, at], ty)?
            }
            Op::ImageRead => {
                let args = [self.operand(it, 0)?, self.operand(it, 1)?];
                self.read(&args, ty)?
            }
            Op::ImageWrite => {
                let args = [
                    self.operand(it, 0)?,
                    self.operand(it, 1)?,
                    self.operand(it, 2)?,
                ];
                self.write(args)?
            }
            // SPIR-V counts these from zero, and OpenCL C from the first constant.
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (name, first) = match it.op {
                    Op::ImageQueryFormat => {
                        ("get_image_channel_data_type", ChannelType::SnormInt8 as u64)
                    }
                    _ => ("get_image_channel_order", ChannelOrder::R as u64),
                };
                let image = self.operand(it, 0)?;
                let (code, first) = (
                    self.call(name, &[image], false, WORD)?,
                    self.number(first, WORD),
                );
                self.binary("sub", code, first)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let image = self.operand(it, 0)?;
                self.sizes(image, ty)?
            }
            _ => return Ok(None),
        }))
    }

    fn has_signs(&mut self, image: Val) -> Outcome<Val> {
        let code = self.call("get_image_channel_data_type", &[image], false, WORD)?;
        Ok(self.compare_with("ule", code, ChannelType::SignedInt32 as u64))
    }

    /// OpenCL C takes three coordinates as four.
    fn padded(&mut self, at: Val) -> Val {
        if at.ty.lanes != 3 {
            return at;
        }
        let lanes = self.lanes(at);
        self.assemble(&lanes, Type { lanes: 4, ..at.ty })
    }

    fn read(&mut self, args: &[Val], ty: Type) -> Outcome<Val> {
        let mut args = args.to_vec();
        let at = args.pop().expect("it has coordinates");
        args.push(self.padded(at));
        if ty.is_float() {
            let texel = if is_depth(args[0]) { ty.element() } else { ty };
            let texel = self.call(
                &format!("read_image{}", float_suffix(ty)),
                &args,
                false,
                texel,
            )?;
            return Ok(if texel.ty == ty {
                texel
            } else {
                self.splat(texel, ty)
            });
        }
        let has_signs = self.has_signs(args[0])?;
        let signed = self.call("read_imagei", &args, false, ty)?;
        let unsigned = self.call("read_imageui", &args, false, ty)?;
        Ok(self.select(has_signs, signed, unsigned))
    }

    fn write(&mut self, [image, at, texel]: [Val; 3]) -> Outcome<Val> {
        let args = [image, self.padded(at), texel];
        if texel.ty.is_float() {
            return self.call(
                &format!("write_image{}", float_suffix(texel.ty)),
                &args,
                false,
                VOID,
            );
        }
        let (has_signs, blocks) = (self.has_signs(image)?, self.fresh(VOID).name);
        self.branch_if(has_signs, &format!("^signed{blocks}"));
        let params = [
            self.in_c(image.ty, false)?,
            self.in_c(args[1].ty, false)?,
            self.in_c(texel.ty, true)?,
        ];
        self.call_with("write_imageui", &params, &args, VOID);
        self.line(format_args!("llvm.br ^written{blocks}\n^signed{blocks}:"));
        let call = self.call("write_imagei", &args, false, VOID);
        self.line(format_args!("llvm.br ^written{blocks}\n^written{blocks}:"));
        call
    }

    fn sizes(&mut self, image: Val, ty: Type) -> Outcome<Val> {
        let Kind::Handle(Base::Image(described)) = image.ty.kind else {
            return Err("its operand is no image".into());
        };
        let names = ["get_image_width", "get_image_height", "get_image_depth"];
        let mut sizes = Vec::new();
        for name in &names[..described.kind.dimensions().into()] {
            sizes.push(self.call(name, &[image], false, WORD)?);
        }
        if described.kind.is_array() {
            sizes.push(self.call("get_image_array_size", &[image], false, self.size_type())?);
        }
        sizes
            .iter_mut()
            .for_each(|size| *size = self.resize(*size, ty.element(), true));
        Ok(if ty.lanes == 1 {
            sizes[0]
        } else {
            self.assemble(&sizes, ty)
        })
    }
}
