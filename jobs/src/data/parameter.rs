//! A kernel's parameter, as far as giving it a value needs.

use std::fmt;

use kiln_abi::image::ImageKind;
use kiln_abi::signature::KernelArg;
use kiln_exec_state::RecordedArg;
use kiln_runtime::ArgKind;
use serde::{Deserialize, Serialize};

use super::array::Element;

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(with = "Kind")]
    pub kind: ArgKind,
    /// Of the value, or of what is pointed to; zero if unknown.
    pub size: usize,
    type_name: String,
    base_type_name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ArgKind")]
enum Kind {
    Buffer,
    Local,
    Value,
    Handle,
}

impl Parameter {
    pub fn new(arg: &KernelArg) -> Parameter {
        Parameter {
            name: arg.name.clone(),
            kind: ArgKind::of(arg),
            size: arg.size as usize,
            type_name: arg.type_name.clone(),
            base_type_name: arg.base_type_name.clone(),
        }
    }

    /// Only its type is of use.
    pub fn recorded(arg: &RecordedArg) -> Parameter {
        Parameter {
            name: arg.name.clone(),
            kind: ArgKind::Value,
            size: arg.size,
            type_name: arg.base_type_name.clone(),
            base_type_name: arg.base_type_name.clone(),
        }
    }

    /// The type of the value, or of what is pointed to, if that is a scalar or a vector.
    pub fn element(&self) -> Option<Element> {
        let name = &self.base_type_name;
        Element::named(&built_in_name(name.strip_suffix('*').unwrap_or(name)))
    }

    /// Whether it points to a struct that is incomplete, or whose type imported IR has lost.
    pub fn has_unknown_size(&self) -> bool {
        self.size == 0 && self.element().is_none() && self.base_type_name != "void*"
    }

    pub fn image_kind(&self) -> Option<ImageKind> {
        ImageKind::from_name(&self.base_type_name)
    }

    pub fn is_sampler(&self) -> bool {
        self.base_type_name == "sampler_t"
    }

    /// A value that the parameter could take.
    pub fn example(&self) -> &'static str {
        match self.kind {
            ArgKind::Buffer => "zeros:1024",
            ArgKind::Local => "local:1024",
            ArgKind::Handle if self.is_sampler() => "sampler:linear,clamp_to_edge",
            ArgKind::Handle => "zeros:640x480",
            _ if self.element().is_none() => "struct:int=1,float=2",
            _ => "1",
        }
    }
}

/// Turns clang's spelling of a type into OpenCL C's.
fn built_in_name(name: &str) -> String {
    let (name, width) = match name.split_once("__attribute__((ext_vector_type(") {
        Some((scalar, rest)) => (scalar.trim(), rest.trim_end_matches(')')),
        None => (name.trim(), ""),
    };
    let atomic = name.strip_prefix("_Atomic(");
    let name = atomic.map_or(name, |inner| inner.trim_end_matches(')'));
    match name {
        "bool" => "uchar".into(),
        _ if name.starts_with("enum ") => "int".into(),
        _ => name.replace("unsigned ", "u").replace("signed ", "") + width,
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` (`{}`)", self.name, self.type_name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn clangs_spellings_are_understood() {
        let names = [
            "float __attribute__((ext_vector_type(4)))",
            "_Atomic(unsigned int)",
            "signed char",
            "enum mode",
        ];
        let names = names.map(super::built_in_name);
        assert_eq!(names, ["float4", "uint", "char", "int"]);
    }
}
