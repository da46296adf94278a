//! Reads the values of images and samplers.

use anyhow::{Context, Result, bail, ensure};
use kiln_abi::image::{Addressing, ChannelOrder, ChannelType, Format, ImageKind, SamplerMode};
use serde::{Deserialize, Serialize};

use super::array::{Array, Element};
use super::npy::{self, Contents};
use super::number_file::{NumberFile, Origin};
use super::scalar::{Class, Scalar};

/// What makes an image of an [`Array`], in a form that a worker can be sent.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageLayout {
    kind: String,
    order: u32,
    channel_type: u32,
    /// In texels, width first.
    pub size: Vec<usize>,
}

impl ImageLayout {
    pub fn kind_and_format(&self) -> Option<(ImageKind, Format)> {
        let format = Format {
            order: ChannelOrder::from_code(self.order)?,
            channel_type: ChannelType::from_code(self.channel_type)?,
        };
        Some((ImageKind::from_name(&self.kind)?, format))
    }
}

/// Reads `ORDER:TYPE:VALUE`, or a VALUE alone as `rgba:unorm_int8`.
pub fn image(kind: ImageKind, text: &str, origin: &Origin) -> Result<(Array, ImageLayout)> {
    let (format, text) = format_prefix(text)?;
    let element = Element::row(scalar_of(format.channel_type), format.texel_bytes())?;
    let array = match NumberFile::named(text) {
        Some(file) => from_npy(element, format, file.read(Some(element.scalar), origin)?)?,
        None => Array::of_type(element, text, origin)?,
    };
    let (mut size, axes) = (array.lengths(), usize::from(kind.axes()));
    // A picture is a plane, even if it is one row.
    while size.len() > axes && size.pop_if(|length| *length == 1).is_some() {}
    ensure!(
        size.len() == axes,
        "the image needs the shape {}, but the value has {}",
        ["WIDTH", "WIDTHxHEIGHT", "WIDTHxHEIGHTxDEPTH"][axes - 1],
        array.property(None)?
    );
    let layout = ImageLayout {
        kind: kind.name().into(),
        order: format.order as u32,
        channel_type: format.channel_type as u32,
        size,
    };
    Ok((array, layout))
}

fn format_prefix(text: &str) -> Result<(Format, &str)> {
    let named = text.split_once(':');
    let named = named.and_then(|(name, rest)| Some((ChannelOrder::from_name(name)?, rest)));
    let Some((order, rest)) = named else {
        let (order, channel_type) = (ChannelOrder::Rgba, ChannelType::UnormInt8);
        return Ok((
            Format {
                order,
                channel_type,
            },
            text,
        ));
    };
    // A picture's colours would change places.
    ensure!(
        !matches!(order, ChannelOrder::Bgra | ChannelOrder::Argb),
        "use `rgba`, which is the same to a kernel"
    );
    let (name, value) = rest.split_once(':').unwrap_or((rest, ""));
    let channel_type = ChannelType::from_name(name).with_context(|| {
        let names: Vec<_> = ChannelType::ALL.iter().map(|known| known.name()).collect();
        let names = names.join(", ").to_lowercase();
        format!("`{name}` is no channel type; those are {names}")
    })?;
    Ok((
        Format {
            order,
            channel_type,
        },
        value,
    ))
}

fn scalar_of(channel_type: ChannelType) -> Scalar {
    use ChannelType::*;
    let class = match channel_type {
        SnormInt8 | SnormInt16 | SignedInt8 | SignedInt16 | SignedInt32 => Class::Signed,
        UnormInt8 | UnormInt16 | UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => Class::Unsigned,
        HalfFloat | Float => Class::Float,
    };
    Scalar::of(class, channel_type.bytes()).expect("each channel type is a scalar type")
}

fn from_npy(element: Element, format: Format, file: npy::NpyFile) -> Result<Array> {
    ensure!(
        file.contents == Contents::Numbers(element.scalar),
        "an image of `{}` holds {}, and the file does not; name another format in front, as in \
         `r:float:FILE.npy`",
        format.to_string().to_lowercase().replace(' ', ":"),
        npy::numpy_name(element.scalar)
    );
    Ok(Array {
        shape: file.shape,
        ..Array::new(element, file.bytes)?
    })
}

/// Reads `sampler:linear,repeat,normalized`.
pub fn sampler(text: &str) -> Result<SamplerMode> {
    const FORM: &str = "a sampler is `sampler:` and, with commas between them, any of `nearest` \
        or `linear`; `none`, `clamp`, `clamp_to_edge`, `repeat` or `mirrored_repeat`; `normalized`";
    let mut mode = SamplerMode {
        addressing: Addressing::Clamp,
        ..SamplerMode::default()
    };
    for word in text.strip_prefix("sampler:").context(FORM)?.split(',') {
        match word.trim() {
            "nearest" => mode.linear = false,
            "linear" => mode.linear = true,
            "normalized" => mode.normalized = true,
            "none" => mode.addressing = Addressing::None,
            "clamp" => mode.addressing = Addressing::Clamp,
            "clamp_to_edge" => mode.addressing = Addressing::ClampToEdge,
            "repeat" => mode.addressing = Addressing::Repeat,
            "mirrored_repeat" => mode.addressing = Addressing::MirroredRepeat,
            _ => bail!(FORM),
        }
    }
    let repeats = matches!(
        mode.addressing,
        Addressing::Repeat | Addressing::MirroredRepeat
    );
    ensure!(
        mode.normalized || !repeats,
        "a sampler that repeats must be `normalized`"
    );
    Ok(mode)
}
