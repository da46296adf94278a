//! The arguments and sizes of a launch, and the checks that they pass on every route.

use bytemuck::NoUninit;
use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_abi::target::AddressBits;
use kiln_executor::{Shape, SvmPointer};
use kiln_ir::AddressSpace;

use crate::{Buffer, Context, Device, Error, Image, Result, Sampler};

#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    Buffer(&'a Buffer),
    /// A null `global` or `constant` pointer.
    Null,
    /// This many bytes of local memory.
    Local(usize),
    /// The bytes of a scalar, vector or struct.
    Value(&'a [u8]),
    Image(&'a Image),
    Sampler(&'a Sampler),
    Svm(SvmPointer),
    /// The handle of an object that only a driver's kernel can take, such as a pipe.
    Object(usize),
}

impl<'a> Arg<'a> {
    pub fn value<T: NoUninit>(value: &'a T) -> Arg<'a> {
        Arg::Value(bytemuck::bytes_of(value))
    }

    fn kind(&self) -> ArgKind {
        match self {
            Arg::Buffer(_) | Arg::Null | Arg::Svm(_) => ArgKind::Buffer,
            Arg::Local(_) => ArgKind::Local,
            Arg::Value(_) => ArgKind::Value,
            Arg::Image(_) | Arg::Sampler(_) | Arg::Object(_) => ArgKind::Handle,
        }
    }
}

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgKind {
    Buffer,
    Local,
    Value,
    /// An image, sampler or pipe.
    Handle,
}

impl ArgKind {
    pub fn of(parameter: &KernelArg) -> ArgKind {
        match (parameter.is_pointer(), parameter.address_space) {
            (true, AddressSpace::Local) => ArgKind::Local,
            (true, _) => ArgKind::Buffer,
            (false, AddressSpace::Private) if parameter.base_type_name != "sampler_t" => {
                ArgKind::Value
            }
            (false, _) => ArgKind::Handle,
        }
    }

    const fn description(self) -> &'static str {
        match self {
            ArgKind::Buffer => "a buffer",
            ArgKind::Local => "local memory",
            ArgKind::Value => "a value",
            ArgKind::Handle => "an image or sampler",
        }
    }
}

pub(crate) fn check_args(kernel: &KernelSignature, args: &[Arg], context: &Context) -> Result<()> {
    if args.len() != kernel.args.len() {
        return Err(Error::Argument(format!(
            "kernel `{}` takes {} arguments, but got {}",
            kernel.name,
            kernel.args.len(),
            args.len()
        )));
    }
    let mut local_bytes = 0u64;
    for (parameter, arg) in kernel.args.iter().zip(args) {
        if let Some(problem) = mismatch(parameter, arg, context) {
            return Err(Error::Argument(format!(
                "argument `{}` (`{}`) of kernel `{}` {problem}",
                parameter.name, parameter.type_name, kernel.name
            )));
        }
        if let Arg::Local(bytes) = *arg {
            local_bytes = local_bytes.saturating_add(bytes as u64);
        }
    }
    let limit = context.device().limits().local_memory_bytes;
    if local_bytes > limit {
        return Err(Error::Argument(format!(
            "the arguments of kernel `{}` take {local_bytes} bytes of local memory, \
             but the device has {limit}",
            kernel.name
        )));
    }
    Ok(())
}

fn mismatch(parameter: &KernelArg, arg: &Arg, context: &Context) -> Option<String> {
    let (wanted, given) = (ArgKind::of(parameter), arg.kind());
    match *arg {
        _ if wanted != given => Some(format!(
            "takes {}, but got {}",
            wanted.description(),
            given.description()
        )),
        Arg::Buffer(buffer) if buffer.context() != context => {
            Some("got a buffer of another context".into())
        }
        Arg::Image(image) if !image.layout().fits(parameter) => {
            Some(format!("got an `{}`", image.kind().name()))
        }
        Arg::Image(image) if image.context() != context => {
            Some("got an image of another context".into())
        }
        Arg::Sampler(_) if parameter.access_qualifier != "none" => Some("got a sampler".into()),
        Arg::Sampler(sampler) if sampler.context() != context => {
            Some("got a sampler of another context".into())
        }
        Arg::Local(0) => Some("got no bytes of local memory".into()),
        // A signature that comes from the driver has no sizes, and then the driver checks.
        Arg::Value(bytes) if parameter.size != 0 && parameter.size != bytes.len() as u64 => Some(
            format!("takes {} bytes, but got {}", parameter.size, bytes.len()),
        ),
        _ => None,
    }
}

/// The work-items of a launch, in one to three dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub global: Vec<usize>,
    /// Left to Kiln or the driver if `None`.
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

impl NdRange {
    pub fn new(global: &[usize]) -> NdRange {
        NdRange {
            global: global.to_vec(),
            local: None,
            offset: None,
        }
    }

    pub fn with_local(mut self, local: &[usize]) -> NdRange {
        self.local = Some(local.to_vec());
        self
    }

    pub fn with_offset(mut self, offset: &[usize]) -> NdRange {
        self.offset = Some(offset.to_vec());
        self
    }

    pub(crate) fn check(
        &self,
        kernel: &KernelSignature,
        device: &Device,
        non_uniform: bool,
    ) -> Result<Shape> {
        let mut shape = self.shape().map_err(Error::Range)?;
        check_global(&shape, device.address_bits())
            .and_then(|()| apply_required_size(&mut shape, kernel))
            .and_then(|()| check_local(&shape, device, non_uniform))
            .map_err(Error::Range)?;
        Ok(shape)
    }

    fn shape(&self) -> std::result::Result<Shape, String> {
        let dimensions = self.global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(format!(
                "the global size has {dimensions} dimensions, but must have 1, 2 or 3"
            ));
        }
        for (what, sizes) in [("local size", &self.local), ("offset", &self.offset)] {
            if let Some(sizes) = sizes.as_ref().filter(|sizes| sizes.len() != dimensions) {
                return Err(format!(
                    "the {what} {} and the global size {} differ in their number of dimensions",
                    list(sizes),
                    list(&self.global)
                ));
            }
        }
        let pad = |sizes: &[usize], unused| {
            std::array::from_fn(|d| sizes.get(d).copied().unwrap_or(unused))
        };
        Ok(Shape {
            dimensions,
            global: pad(&self.global, 1),
            local: self.local.as_deref().map(|local| pad(local, 1)),
            offset: pad(self.offset.as_deref().unwrap_or_default(), 0),
        })
    }
}

fn list_used(shape: &Shape, sizes: &[usize; 3]) -> String {
    list(&sizes[..shape.dimensions])
}

pub(crate) fn check_global(shape: &Shape, bits: AddressBits) -> std::result::Result<(), String> {
    let global = || list_used(shape, &shape.global);
    if shape.global.contains(&0) {
        return Err(format!("the global size {} has no work-items", global()));
    }
    let limit = (u64::MAX >> (64 - bits.bits())) as u128;
    let ends = (0..3).map(|d| shape.offset[d] as u128 + shape.global[d] as u128);
    let items = product(&shape.global).filter(|&items| items <= isize::MAX as usize);
    if items.is_none() || ends.max() > Some(limit) {
        return Err(format!(
            "the global size {} at offset {} is too large for the device's `size_t`",
            global(),
            list_used(shape, &shape.offset)
        ));
    }
    Ok(())
}

fn apply_required_size(
    shape: &mut Shape,
    kernel: &KernelSignature,
) -> std::result::Result<(), String> {
    let Some(required) = kernel.required_local_size else {
        return Ok(());
    };
    let required = required.map(|size| size as usize);
    let problem = match shape.local.replace(required) {
        Some(local) if local != required => {
            format!("the local size is {}", list_used(shape, &local))
        }
        _ if required[shape.dimensions..].iter().any(|&size| size != 1) => {
            format!("the global size is {}", list_used(shape, &shape.global))
        }
        _ => return Ok(()),
    };
    Err(format!(
        "kernel `{}` has `reqd_work_group_size({})`, but {problem}",
        kernel.name,
        list(&required)
    ))
}

fn check_local(
    shape: &Shape,
    device: &Device,
    non_uniform: bool,
) -> std::result::Result<(), String> {
    let Some(local) = &shape.local else {
        return Ok(());
    };
    let limits = device.limits();
    let problem = if local.contains(&0) || !(non_uniform || shape.is_uniform()) {
        format!(
            "does not divide the global size {}",
            list_used(shape, &shape.global)
        )
    } else if product(local) > Some(limits.work_group_size) {
        format!(
            "is more than the device's {} work-items in a group",
            limits.work_group_size
        )
    } else if (0..3).any(|d| local[d] > limits.local_size[d]) {
        format!(
            "is more than the device's largest, {}",
            list_used(shape, &limits.local_size)
        )
    } else {
        return Ok(());
    };
    Err(format!(
        "the local size {} {problem}",
        list_used(shape, local)
    ))
}

fn product(sizes: &[usize; 3]) -> Option<usize> {
    sizes[0].checked_mul(sizes[1])?.checked_mul(sizes[2])
}

fn list(sizes: &[usize]) -> String {
    let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
    sizes.join(",")
}
