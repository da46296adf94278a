//! Judges a read or a write of an image.

use kiln_abi::check::{AccessKind, SAMPLER_ARGUMENT, TexelAccess, TexelClass};
use kiln_abi::image::{Addressing, ChannelType, ImageKind, SamplerMode};

use super::{Detail, Event, Launch};
use crate::FaultKind;

fn class_of(channel_type: ChannelType) -> TexelClass {
    use ChannelType::*;
    match channel_type {
        SignedInt8 | SignedInt16 | SignedInt32 => TexelClass::Signed,
        UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => TexelClass::Unsigned,
        _ => TexelClass::Float,
    }
}

fn listed(numbers: impl Iterator<Item = impl ToString>, between: &str) -> String {
    Vec::from_iter(numbers.map(|number| number.to_string())).join(between)
}

impl Launch {
    /// `coordinates` has the bits of each `int` or `float`.
    pub(crate) fn watch_texel(&mut self, mut event: Event, sampler: usize, coordinates: [u32; 3]) {
        let object = event.pointer.object;
        let (AccessKind::Texel(access), Some((format, image))) = (
            self.judge.plan.sites[event.site].access,
            self.objects.extents[object].image,
        ) else {
            return;
        };
        let TexelAccess {
            kind,
            class,
            writes,
            has_floats,
        } = access;
        let mode = match sampler.checked_sub(SAMPLER_ARGUMENT) {
            Some(argument) => self.objects.extents[argument].sampler,
            None => SamplerMode::from_flags(sampler as u32).unwrap_or_default(),
        };
        let (plan, verb) = (
            self.judge.plan.clone(),
            if writes { "writes" } else { "reads" },
        );
        let mut report = |kind, rest: &dyn Fn() -> String| {
            self.judge.report_with(kind, event, || {
                Detail::Action(format!("{verb} `{}` {}", plan.objects[object].name, rest()))
            });
        };
        if class != class_of(format.channel_type) {
            let (given, held) = (class.name(), format.channel_type.name());
            return report(FaultKind::Image, &|| {
                format!("as `{given}`, but its channels are CL_{held}")
            });
        }
        if !has_floats && mode.normalized {
            return report(FaultKind::Image, &|| {
                "at integer coordinates, with a sampler for normalised ones".into()
            });
        }
        // The layers of an array lie along z.
        let axes: &[usize] = if kind == ImageKind::LineArray {
            &[0, 2]
        } else {
            &[0, 1, 2][..kind.axes().into()]
        };
        let (mut texel, mut is_outside) = ([0; 3], false);
        for (position, (&axis, bits)) in axes.iter().zip(coordinates).enumerate() {
            let (size, is_layer) = (
                i64::from(image.size[axis]),
                position == usize::from(kind.dimensions()),
            );
            let at = match has_floats {
                true if mode.normalized && !is_layer => {
                    (f32::from_bits(bits) * size as f32).floor() as i64
                }
                true => f32::from_bits(bits).floor() as i64,
                false => (bits as i32).into(),
            };
            texel[axis] = if is_layer && !writes {
                at.clamp(0, size - 1)
            } else {
                at
            };
            is_outside |= !(0..size).contains(&texel[axis]);
        }
        if is_outside && mode.addressing == Addressing::None {
            let (at, size) = (
                axes.iter().map(|&axis| texel[axis]),
                axes.iter().map(|&axis| image.size[axis]),
            );
            report(FaultKind::OutOfBounds, &|| {
                format!(
                    "at ({}), but its size is {}",
                    listed(at.clone(), ", "),
                    listed(size.clone(), "x")
                )
            });
        } else if !is_outside {
            let (size, [x, y, z]) = (format.texel_bytes(), texel.map(|at| at as u64));
            event.pointer.offset =
                (z * image.slice_pitch + y * image.row_pitch + x * size as u64) as usize;
            let access = if writes {
                AccessKind::Write
            } else {
                AccessKind::Read
            };
            self.watch_as(
                event,
                image.address as usize + event.pointer.offset,
                Some((access, size)),
            );
        }
    }
}
