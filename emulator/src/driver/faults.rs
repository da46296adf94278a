//! Ways in which a real driver might differ from what Kiln takes it to do. The setting `FAULT` names
//! one. None of them touches a program that the driver has built from source.

use std::sync::LazyLock;

use opencl_sys::*;

use super::Outcome;
use crate::memory::Space;
use crate::ptx::{Formal, Role};
use crate::sampler::Wrap;
use crate::settings::setting;
use crate::{Grid, Parameter};

pub fn fault() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| setting("FAULT").unwrap_or_default());
    &NAME
}

/// On being given PTX or SPIR-V.
pub fn on_creation() -> Outcome {
    match fault() {
        "refuses-binaries" => Err(CL_INVALID_BINARY),
        _ => Ok(()),
    }
}

/// The log, if it will not build PTX or SPIR-V. The latter has no text.
pub fn on_build(text: &str) -> Result<(), String> {
    let is_refused = match fault() {
        "refuses-builds" => true,
        "refuses-saxpy" => text.contains("saxpy"),
        "no-vprintf" => text.contains("vprintf"),
        "no-sust" => text.contains("sust.p"),
        _ => false,
    };
    match is_refused {
        true => Err(format!("the driver has the fault `{}`", fault())),
        false => Ok(()),
    }
}

/// On launching PTX or SPIR-V. Gives the global offset that the kernel gets.
pub fn on_launch(offset: *const usize) -> Outcome<*const usize> {
    match fault() {
        "out-of-memory" => Err(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        "out-of-resources" => Err(CL_OUT_OF_RESOURCES),
        "no-offset" => Ok(std::ptr::null()),
        _ => Ok(offset),
    }
}

/// The PTX that the driver takes `text` to be.
pub fn misread(text: &str) -> String {
    let mut last_store = "";
    let lines = text.lines().map(|line| {
        let mut words = line.split_whitespace();
        let (opcode, result) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        let is = |starts: &[&str]| starts.iter().any(|start| opcode.starts_with(start));
        let masked = |mask: &str| format!("{line} and.b32 {result} {result} {mask};");
        // An estimate of a `double` keeps only its exponent.
        let rough = || format!("{line} and.b64 {result} {result} 0xfff0000000000000;");
        if is(&["st.global", "st.shared"]) {
            last_store = &opcode[3..9];
        }
        match fault() {
            "constant-as-global" => line.replace(".ptr .const", ".ptr .global"),
            "no-local-arguments" => line.replace(".ptr .shared", ""),
            "local-alignment" if line.contains(".ptr .shared") => {
                let (start, name) = line.rsplit_once(' ').expect("it has several words");
                format!("{start} .align 4 {name}")
            }
            "blank-constants" if is(&[".const"]) => {
                line.split([';', '=']).next().unwrap_or("").to_owned() + ";"
            }
            "local-barriers" if is(&["bar."]) && last_store == "shared" => String::new(),
            "global-barriers" if is(&["bar."]) && last_store == "global" => String::new(),
            "global-atomics" if is(&["atom.", "red."]) => line.replace("global.add", "global.max"),
            "local-atomics" if is(&["atom.", "red."]) => line.replace("shared.add", "shared.max"),
            "sampler-addressing" => line.replace("clamp_to_border", "clamp_to_edge"),
            "sampler-filter" => line.replace("filter_mode = linear", "filter_mode = nearest"),
            "sampler-coordinates" => line.replace("coords = 1", "coords = 0"),
            "format-numbers" if is(&["txq.channel", "suq.channel"]) => masked("15"),
            "image-sizes" if is(&["txq.", "suq."]) => line.replace(".width", ".height"),
            "rough-rcp" if is(&["rcp.approx.ftz.f64"]) => rough(),
            "rough-rsqrt" if is(&["rsqrt.approx.ftz.f64"]) => rough(),
            name => match name.strip_prefix("coarse-") {
                Some(name) if is(&[name]) && opcode.ends_with(".f32") => masked("0xffff0000"),
                _ => line.to_owned(),
            },
        }
    });
    let mut text = Vec::from_iter(lines).join("\n");
    if fault() == "failing-vprintf" {
        text += "\n.func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values)
            { st.param.b32 [count], -1; ret; }";
    }
    text
}

/// Changes the registers of one part of a launch.
pub fn mislead(grid: &mut Grid) {
    let Grid {
        blocks,
        threads,
        environment,
        ..
    } = grid;
    if let Some(number) = fault().strip_prefix("envreg") {
        environment[number.parse::<usize>().expect("it ends in a number")] = 0;
    }
    for d in 0..3 {
        let items_before = environment[d] * threads[d];
        match fault() {
            "offset-of-launch" => environment[3 + d] -= items_before,
            "groups-of-part" => environment[6 + d] = blocks[d],
            "unused-axes" if d as u32 >= environment[9] => environment[6 + d] = 0,
            // As a driver would seem that splits only what the hardware cannot take.
            "large-launches" if environment[6 + d] > 65_535 => environment[d] = items_before,
            _ => {}
        }
    }
}

/// Changes what a kernel finds in a parameter.
pub fn misbind(formal: &Formal, parameter: &mut Parameter) {
    match (fault(), formal.role, &mut *parameter) {
        ("global-addresses", Role::Pointer(Space::Global, _), Parameter::Address(address)) => {
            *address &= u64::from(u32::MAX);
        }
        ("narrow-scalars", _, Parameter::Bytes(bytes)) if bytes.len() <= 2 => bytes.fill(0),
        ("wide-scalars", _, Parameter::Bytes(bytes)) if bytes.len() == 8 => bytes[4..].fill(0),
        // These two land a word or two from where the kernel looks.
        ("vector-layout", _, Parameter::Bytes(bytes)) if bytes.len() == 16 => bytes.rotate_left(8),
        ("struct-layout", _, Parameter::Bytes(bytes)) if !bytes.len().is_power_of_two() => {
            let distance = 4 % bytes.len();
            bytes.rotate_left(distance);
        }
        ("local-overlap", _, &mut Parameter::Shared(size)) => {
            *parameter = Parameter::SharedAtZero(size);
        }
        ("sampler-arguments", _, Parameter::Sampler(sampler)) => sampler.wrap = Wrap::Edge,
        ("texture-format", Role::Texture, Parameter::Image(image)) if image.order == CL_RGBA => {
            image.order = CL_BGRA;
        }
        // It takes the colour's bits for integers.
        ("raw-surfaces", Role::Surface, Parameter::Image(image))
            if image.channel_type == CL_HALF_FLOAT =>
        {
            image.channel_type = CL_UNSIGNED_INT16
        }
        _ => {}
    }
}
