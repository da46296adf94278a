//! Textures, which are read through a sampler, and surfaces, which are written.

use opencl_sys as cl;

use super::Block;
use crate::Result;
use crate::memory::number;
use crate::ptx::Role;
use crate::sampler::Sampler;
use crate::semantics::{Action, Geometry, Kind, Type, half_to_single, single_to_half};

/// Its texels lie in global memory with no gaps.
#[derive(Clone, Copy)]
pub struct Image {
    pub address: u64,
    /// An array's layers take the axis after the others.
    pub size: [usize; 3],
    pub dimensions: usize,
    pub is_array: bool,
    /// OpenCL's numbers.
    pub order: u32,
    pub channel_type: u32,
}

/// For each channel in memory, the components that it gives. The first is the one that is written.
fn channels(order: u32) -> Option<&'static [&'static [usize]]> {
    Some(match order {
        cl::CL_R => &[&[0]],
        cl::CL_A => &[&[3]],
        cl::CL_RG => &[&[0], &[1]],
        cl::CL_RA => &[&[0], &[3]],
        cl::CL_RGBA => &[&[0], &[1], &[2], &[3]],
        cl::CL_BGRA => &[&[2], &[1], &[0], &[3]],
        cl::CL_ARGB => &[&[3], &[0], &[1], &[2]],
        cl::CL_INTENSITY => &[&[0, 1, 2, 3]],
        cl::CL_LUMINANCE => &[&[0, 1, 2]],
        _ => return None,
    })
}

/// How a channel is stored, and whether it is an integer that stands for a fraction.
fn storage(channel_type: u32) -> Option<(Type, bool)> {
    let (name, is_normalized) = match channel_type {
        cl::CL_SNORM_INT8 => ("s8", true),
        cl::CL_SNORM_INT16 => ("s16", true),
        cl::CL_UNORM_INT8 => ("u8", true),
        cl::CL_UNORM_INT16 => ("u16", true),
        cl::CL_SIGNED_INT8 => ("s8", false),
        cl::CL_SIGNED_INT16 => ("s16", false),
        cl::CL_SIGNED_INT32 => ("s32", false),
        cl::CL_UNSIGNED_INT8 => ("u8", false),
        cl::CL_UNSIGNED_INT16 => ("u16", false),
        cl::CL_UNSIGNED_INT32 => ("u32", false),
        cl::CL_HALF_FLOAT => ("f16", false),
        cl::CL_FLOAT => ("f32", false),
        _ => return None,
    };
    Some((Type::named(name)?, is_normalized))
}

impl Image {
    /// `None` for a format that there is not.
    pub fn texel_size(order: u32, channel_type: u32) -> Option<usize> {
        Some(channels(order)?.len() * storage(channel_type)?.0.size())
    }

    fn format(&self) -> (&'static [&'static [usize]], Type, bool) {
        let found = channels(self.order).zip(storage(self.channel_type));
        let (channels, (ty, is_normalized)) = found.expect("the driver knows the format");
        (channels, ty, is_normalized)
    }

    fn holds_floats(&self) -> bool {
        let (_, ty, is_normalized) = self.format();
        is_normalized || ty.is_float()
    }

    /// `None` gives the border's colour.
    fn decode(&self, texel: Option<&[u8]>) -> [u32; 4] {
        let (channels, ty, is_normalized) = self.format();
        let mut colour = [
            0,
            0,
            0,
            if self.holds_floats() {
                1f32.to_bits()
            } else {
                1
            },
        ];
        for (position, components) in channels.iter().enumerate() {
            let bits = texel.map_or(0, |bytes| {
                number(&bytes[position * ty.size()..][..ty.size()])
            });
            let value = match ty {
                _ if is_normalized => (ty.integer(bits) as f32 / ty.saturate(i128::MAX) as f32)
                    .max(-1.0)
                    .to_bits(),
                Type::F16 => half_to_single(bits as u16).to_bits(),
                _ => ty.extend(bits) as u32,
            };
            components
                .iter()
                .for_each(|&component| colour[component] = value);
        }
        colour
    }

    pub fn encode(&self, colour: &[u64], texel: &mut [u8]) {
        let channels = self.format().0.iter();
        self.store(&Vec::from_iter(channels.map(|of| colour[of[0]])), texel);
    }

    /// `channels` are in the order of memory, as a card takes them whatever the image's order is.
    fn store(&self, channels: &[u64], texel: &mut [u8]) {
        let (_, ty, is_normalized) = self.format();
        for (&given, bytes) in channels.iter().zip(texel.chunks_mut(ty.size())) {
            let real = f32::from_bits(given as u32);
            let bits = match ty {
                _ if is_normalized => ty.saturate(
                    (real.clamp(-1.0, 1.0) * ty.saturate(i128::MAX) as f32).round_ties_even()
                        as i128,
                ),
                Type::F16 => single_to_half(real).into(),
                Type::F32 => given,
                _ => ty.saturate(Type { bits: 32, ..ty }.integer(given)),
            };
            bytes.copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
        }
    }
}

impl Block<'_> {
    /// `handles` are what the image's parameter holds and, for a fetch, what the sampler does.
    pub(super) fn use_image(
        &mut self,
        action: &Action,
        handles: &[u64],
        operands: &[u64],
    ) -> Result<[u32; 4]> {
        let is_texture = matches!(
            action,
            Action::Fetch { .. }
                | Action::Query {
                    is_texture: true,
                    ..
                }
        );
        let wanted = if is_texture {
            Role::Texture
        } else {
            Role::Surface
        };
        let found = self
            .images
            .get(handles[0] as usize)
            .filter(|found| found.0 == wanted);
        let image = found.ok_or(format!("the operand is no {wanted:?}"))?.1;
        if let Action::Fetch { geometry, .. } | Action::Write { geometry, .. } = action {
            self.counts.global += 1;
            if (geometry.dimensions, geometry.is_array) != (image.dimensions, image.is_array) {
                return Err("the image has another geometry than the instruction".into());
            }
        }
        match *action {
            Action::Fetch {
                geometry,
                texel,
                coordinates,
            } => {
                if (texel.kind == Kind::Float) != image.holds_floats() {
                    return Err("the texture holds another type than the instruction reads".into());
                }
                Ok(self.fetch(
                    image,
                    Sampler::from_bits(handles[1]),
                    geometry,
                    coordinates,
                    operands,
                ))
            }
            Action::Write { geometry, traps } => {
                let (coordinates, colour) = operands.split_at(operands.len() - 4);
                let mut place = [0; 3];
                let used = &mut place[..geometry.dimensions + usize::from(geometry.is_array)];
                (used.iter_mut().zip(coordinates))
                    .for_each(|(index, &bits)| *index = bits as u32 as usize);
                used.rotate_left(geometry.is_array.into());
                match self.texel(image, place) {
                    Some(texel) => image.store(colour, texel),
                    None if traps => return Err("a write lies outside its surface".into()),
                    None => {}
                }
                Ok([0; 4])
            }
            Action::Query { ref property, .. } => Ok([match property.as_str() {
                "width" => image.size[0] as u32,
                "height" => image.size[1] as u32,
                "depth" => image.size[2] as u32,
                "array_size" if image.is_array => image.size[image.dimensions] as u32,
                "channel_order" => image.order,
                "channel_data_type" => image.channel_type,
                _ => 0,
            }; 4]),
            _ => unreachable!("only these use images"),
        }
    }

    fn texel(&mut self, image: Image, [x, y, z]: [usize; 3]) -> Option<&mut [u8]> {
        let ([width, height, depth], size) = (
            image.size,
            Image::texel_size(image.order, image.channel_type)?,
        );
        (x < width && y < height && z < depth).then_some(())?;
        self.memory.bytes(
            image.address + ((x + width * (y + height * z)) * size) as u64,
            size,
        )
    }

    fn fetch(
        &mut self,
        image: Image,
        mut sampler: Sampler,
        geometry: Geometry,
        ty: Type,
        operands: &[u64],
    ) -> [u32; 4] {
        let (layer, coordinates) = operands.split_at(geometry.is_array.into());
        let mut taps = [[(Some(0), 1.0), (None, 0.0)]; 3];
        if let [layer] = *layer {
            taps[image.dimensions][0].0 =
                Some((layer as u32 as usize).min(image.size[image.dimensions] - 1));
        }
        sampler.linear &= ty.is_float() && image.holds_floats();
        sampler.normalized &= ty.is_float();
        for (axis, &bits) in coordinates.iter().enumerate().take(image.dimensions) {
            let coordinate = if ty.is_float() {
                f32::from_bits(bits as u32)
            } else {
                bits as i32 as f32
            };
            taps[axis] = sampler.taps(coordinate, image.size[axis]);
        }
        let mut colour_at = |corner: usize| {
            let [x, y, z] = [0, 1, 2].map(|axis| taps[axis][corner >> axis & 1]);
            let texel =
                x.0.zip(y.0)
                    .zip(z.0)
                    .and_then(|((x, y), z)| self.texel(image, [x, y, z]));
            (image.decode(texel.as_deref()), x.1 * y.1 * z.1)
        };
        if !sampler.linear {
            return colour_at(0).0;
        }
        let mut sum = [0f32; 4];
        for (colour, weight) in (0..8).map(colour_at).filter(|corner| corner.1 != 0.0) {
            (sum.iter_mut().zip(colour))
                .for_each(|(sum, bits)| *sum += weight * f32::from_bits(bits));
        }
        sum.map(f32::to_bits)
    }
}
