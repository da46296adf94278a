//! Images and samplers on NVIDIA's GPUs: textures that are read, and surfaces that are written.
//!
//! Each is an `i64` that LLVM must trace back to a kernel's parameter or to a sampler's variable. So no
//! two instructions may be merged into one that chooses between handles.

use std::collections::BTreeSet;

use kiln_abi::image::{AccessQualifier, Addressing, ChannelOrder, ImageType, SamplerMode};
use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{Base, Builtin, CType, Overload};

/// What `retarget` calls for a sampler, with the flags after it.
pub const SAMPLER_PREFIX: &str = "kiln.sampler.";

/// The orders of NVIDIA's driver that do not start as RGBA does, with the component of each channel.
const SWIZZLES: [(ChannelOrder, &[usize]); 4] = [
    (ChannelOrder::A, &[3]),
    (ChannelOrder::Ra, &[0, 3]),
    (ChannelOrder::Bgra, &[2, 1, 0, 3]),
    (ChannelOrder::Argb, &[3, 0, 1, 2]),
];

/// The word in `nvvm.annotations` for a parameter.
pub fn annotation(handle: Base) -> Option<&'static str> {
    Some(match handle {
        Base::Sampler => "sampler",
        _ => ["rdoimage", "wroimage", "rdwrimage"][handle.image()?.access as usize],
    })
}

/// LLVM assembly that defines those of `symbols` which are for images or samplers.
pub fn definitions(symbols: &[String]) -> String {
    let (mut text, mut samplers) = (String::new(), BTreeSet::new());
    for symbol in symbols {
        let flags = symbol.strip_prefix(SAMPLER_PREFIX);
        samplers.extend(flags.and_then(|flags| flags.parse::<u32>().ok()));
        let overload = Overload::demangle(symbol, AddressBits::Bits64);
        if let Some(definition) = overload.and_then(|overload| define(symbol, &overload)) {
            text += &definition;
            samplers.insert(SamplerMode::default().flags());
        }
    }
    text.extend(samplers.into_iter().filter_map(sampler));
    text
}

/// Corrects what LLVM writes: a parameter that is never used would become a pointer, and a write
/// outside a surface would end the kernel.
pub fn mend(ptx: &str) -> String {
    const HANDLES: [&str; 3] = [".ptr .texref ", ".ptr .surfref ", ".ptr .samplerref "];
    let mend = |line: &str| match line.trim_start() {
        code if code.starts_with("sust.p.") => line.replacen(".trap", ".zero", 1),
        code if HANDLES.iter().any(|ty| code.contains(ty)) => line.replacen(".u64 .ptr ", "", 1),
        _ => line.to_owned(),
    };
    ptx.split_inclusive('\n').map(mend).collect()
}

fn sampler(flags: u32) -> Option<String> {
    let mode = SamplerMode::from_flags(flags)?;
    // LLVM keeps the encoding of NVIDIA's own OpenCL headers.
    let addressing = match mode.addressing {
        Addressing::Clamp => 1,
        Addressing::None | Addressing::ClampToEdge => 2,
        Addressing::Repeat => 3,
        Addressing::MirroredRepeat => 4,
    };
    let bits = addressing | u32::from(mode.normalized) << 3 | u32::from(mode.linear) << 4;
    let variable = format!("ptr addrspace(1) @kiln_sampler_{flags}");
    Some(format!(
        "@kiln_sampler_{flags} = internal addrspace(1) global i64 {bits}\n\
         !nvvm.annotations = !{{!{flags}}}\n\
         !{flags} = !{{{variable}, !\"sampler\", i32 1}}\n\
         define i64 @{SAMPLER_PREFIX}{flags}() alwaysinline {{\n\
         %handle = call i64 @llvm.nvvm.texsurf.handle.internal.p1({variable})\n\
         ret i64 %handle\n}}\n"
    ))
}

fn spelled(ty: CType) -> String {
    let element = match ty.base {
        Base::Void => "void",
        Base::Float => "float",
        Base::Int | Base::UInt => "i32",
        _ => "i64",
    };
    match ty.lanes {
        1 => element.into(),
        lanes => format!("<{lanes} x {element}>"),
    }
}

/// `None` for what NVIDIA's OpenCL has no instruction for.
fn define(symbol: &str, overload: &Overload) -> Option<String> {
    use Builtin::*;
    let image = overload.gentype.base.image()?;
    let mut body = Body {
        overload,
        image,
        text: String::new(),
    };
    let result = match overload.builtin() {
        ReadImageF | ReadImageI | ReadImageUI if image.access == AccessQualifier::ReadOnly => {
            body.read()
        }
        WriteImageF | WriteImageI | WriteImageUI => body.write(),
        GetImageWidth => body.query("width"),
        GetImageHeight => body.query("height"),
        GetImageDepth => body.query("depth"),
        GetImageChannelOrder => body.query("channel.order"),
        GetImageChannelDataType => body.query("channel.data.type"),
        GetImageArraySize => {
            let layers = body.query("array.size");
            body.value(&format!("zext i32 {layers} to i64"))
        }
        GetImageDim => {
            let sizes = ["width", "height", "depth"].into_iter();
            let sizes = sizes.take(image.kind.dimensions().into());
            let sizes = sizes.map(|size| body.query(size)).collect();
            body.result(sizes)
        }
        _ => return None,
    };
    let params = overload.params.iter().enumerate();
    let params: Vec<_> = params
        .map(|(at, &ty)| format!("{} %a{at}", spelled(ty)))
        .collect();
    let (params, ty, text) = (params.join(", "), spelled(overload.result), body.text);
    Some(format!(
        "define {ty} @{symbol}({params}) alwaysinline {{\n{text}ret {ty} {result}\n}}\n"
    ))
}

/// The instructions of one built-in, whose parameters are `%a0`, `%a1` and so on.
struct Body<'a> {
    overload: &'a Overload,
    image: ImageType,
    text: String,
}

impl Body<'_> {
    /// Adds an instruction, and gives the name of its result.
    fn value(&mut self, instruction: &str) -> String {
        let name = format!("%v{}", self.text.len());
        self.text += &format!("{name} = {instruction}\n");
        name
    }

    /// A lane of a parameter. A scalar is in every lane.
    fn lane(&mut self, param: usize, lane: u8) -> String {
        match self.overload.params[param] {
            CType { lanes: 1, .. } => format!("%a{param}"),
            ty => self.value(&format!(
                "extractelement {} %a{param}, i32 {lane}",
                spelled(ty)
            )),
        }
    }

    /// The result, with zero in the lanes after those given.
    fn result(&mut self, mut lanes: Vec<String>) -> String {
        let result = self.overload.result;
        if result.lanes == 1 {
            return lanes.swap_remove(0);
        }
        let (ty, element) = (spelled(result), spelled(CType::scalar(result.base)));
        let lanes = lanes.iter().enumerate();
        lanes.fold("zeroinitializer".into(), |all, (at, lane)| {
            self.value(&format!(
                "insertelement {ty} {all}, {element} {lane}, i32 {at}"
            ))
        })
    }

    fn geometry(&self) -> String {
        let kind = self.image.kind;
        let array = if kind.is_array() { ".array" } else { "" };
        format!("{}d{array}", kind.dimensions())
    }

    /// The operands for the coordinate in a parameter. PTX has the layer first, and as an integer.
    fn coordinates(&mut self, param: usize) -> String {
        let (base, dimensions) = (
            self.overload.params[param].base,
            self.image.kind.dimensions(),
        );
        let mut operands = Vec::new();
        if self.image.kind.is_array() {
            let mut layer = self.lane(param, dimensions);
            if base.is_float() {
                layer = self.value(&format!("call i32 @llvm.nvvm.f2i.rn(float {layer})"));
            }
            layer = self.value(&format!("call i32 @llvm.smax.i32(i32 {layer}, i32 0)"));
            operands.push(format!("i32 {layer}"));
        }
        let element = spelled(CType::scalar(base));
        operands
            .extend((0..dimensions).map(|axis| format!("{element} {}", self.lane(param, axis))));
        operands.join(", ")
    }

    fn read(&mut self) -> String {
        let (last, texel) = (self.overload.params.len() - 1, self.overload.result.base);
        let sampler = match last {
            1 => {
                let plain = SamplerMode::default().flags();
                self.value(&format!("call i64 @{SAMPLER_PREFIX}{plain}()"))
            }
            _ => "%a1".into(),
        };
        let suffix = |base| match base {
            Base::Float => "f32",
            Base::Int => "s32",
            _ => "u32",
        };
        let (to, from) = (suffix(texel), suffix(self.overload.params[last].base));
        let (geometry, at) = (self.geometry(), self.coordinates(last));
        let four = format!("{{{0}, {0}, {0}, {0}}}", spelled(CType::scalar(texel)));
        let all = self.value(&format!(
            "call {four} @llvm.nvvm.tex.{geometry}.v4{to}.{from}(i64 %a0, i64 {sampler}, {at}) nomerge"
        ));
        let lanes = (0..4).map(|lane| self.value(&format!("extractvalue {four} {all}, {lane}")));
        let lanes = lanes.collect();
        self.result(lanes)
    }

    /// The surface's format says whether the bits are floats. Unlike a texture, a surface takes the
    /// channels in the order of memory.
    fn write(&mut self) -> String {
        let element = spelled(CType::scalar(self.overload.params[2].base));
        let (geometry, mut operands) = (self.geometry(), self.coordinates(1));
        let colour = [0, 1, 2, 3].map(|lane| {
            let lane = self.lane(2, lane);
            self.value(&format!("bitcast {element} {lane} to i32"))
        });
        let (found, mut channels) = (self.query("channel.order"), colour.clone());
        for (order, components) in SWIZZLES {
            let is_it = self.value(&format!("icmp eq i32 {found}, {}", order as u32));
            for (channel, &component) in channels.iter_mut().zip(components) {
                let moved = &colour[component];
                *channel = self.value(&format!("select i1 {is_it}, i32 {moved}, i32 {channel}"));
            }
        }
        operands.extend(channels.map(|bits| format!(", i32 {bits}")));
        self.text += &format!(
            "call void @llvm.nvvm.sust.p.{geometry}.v4i32.trap(i64 %a0, {operands}) nomerge\n"
        );
        String::new()
    }

    fn query(&mut self, what: &str) -> String {
        let instruction = match self.image.access {
            AccessQualifier::ReadOnly => "txq",
            _ => "suq",
        };
        self.value(&format!(
            "call i32 @llvm.nvvm.{instruction}.{what}(i64 %a0) nomerge"
        ))
    }
}
