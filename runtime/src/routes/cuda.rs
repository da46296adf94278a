//! The `ptx` route on Kiln's own CUDA device. [`kiln_abi::cuda`] says how a kernel is called.
#![allow(unsafe_code)]

mod grids;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kiln_abi::cuda::LOCAL_ALIGN;
use kiln_abi::gpu::GpuArch;
use kiln_abi::host::HandleFact;
use kiln_abi::signature::KernelSignature;
use kiln_compiler::Program;
use kiln_cuda::{Card, Function, Module, Occupancy};
use kiln_executor::{Shape, lock};
use kiln_icd::boundary::as_list;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_platform::{Command, Memory};

use super::ptx::Ptx;
use super::specialised::DeviceCode;
use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::cl::{ClEvent, ClMemory};
use crate::error::During;
use crate::queue::Held;
use crate::{Arg, ArgKind, Error, Event, Extent, ImageLayout, LaunchOrder, Queue, Result};

pub struct Cuda;

#[derive(Clone, Copy)]
struct Target {
    card: &'static Card,
    arch: GpuArch,
}

pub struct CudaProgram {
    target: Target,
    /// The kernels that take no images or samplers, if there are any.
    module: Option<Arc<Module>>,
    /// Each of the others, as a program of its own.
    with_handles: HashMap<String, Arc<Program>>,
}

struct CudaKernel {
    target: Target,
    signature: KernelSignature,
    /// If it takes images or samplers, it gets code for each set of formats and modes.
    source: Option<Arc<Program>>,
    functions: Mutex<HashMap<Vec<HandleFact>, Arc<Function>>>,
}

impl DeviceCode for Cuda {
    type Built = CudaProgram;

    fn build(input: &Input, compiled: &Program) -> Result<CudaProgram> {
        let device = input.context.device();
        let target = Target {
            // SAFETY: the context keeps its device.
            card: unsafe { kiln_platform::card_of(device.raw().get()) }.expect("it is of CUDA"),
            arch: device.arch().expect("the device has the route"),
        };
        let takes_handle = |kernel: &&KernelSignature| {
            kernel
                .args
                .iter()
                .any(|arg| ArgKind::of(arg) == ArgKind::Handle)
        };
        let (apart, together): (Vec<_>, Vec<_>) = compiled.kernels().iter().partition(takes_handle);
        let part = |kernels: &[&KernelSignature]| {
            let names = Vec::from_iter(kernels.iter().map(|kernel| kernel.name.as_str()));
            compiled.subset(&names).ok_or_else(|| {
                let why = "on the CUDA device, a program with images cannot have variables in `global` memory";
                Error::from(kiln_ir::Report::message(why))
            })
        };
        let module = match (&together[..], &apart[..]) {
            ([], _) => None,
            (_, []) => Some(target.load(compiled)?),
            _ => Some(target.load(&part(&together)?)?),
        };
        let each = apart
            .iter()
            .map(|&kernel| Ok((kernel.name.clone(), Arc::new(part(&[kernel])?))));
        Ok(CudaProgram {
            target,
            module,
            with_handles: each.collect::<Result<_>>()?,
        })
    }

    fn check_shape(shape: &Shape) -> Result<()> {
        Ptx::check_shape(shape)
    }
}

impl Target {
    fn load(self, program: &Program) -> Result<Arc<Module>> {
        Module::load(self.card, program.for_cuda(self.arch)?).map_err(refusal)
    }
}

fn refusal(error: kiln_cuda::Error) -> Error {
    Error::DriverBuild {
        what: "Kiln's PTX",
        code: CL_BUILD_PROGRAM_FAILURE,
        log: format!("{error}\n{}", error.log).trim_end().into(),
    }
}

impl RouteProgram for CudaProgram {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>> {
        let source = self.with_handles.get(&signature.name).cloned();
        let mut functions = HashMap::new();
        if let (None, Some(module)) = (&source, &self.module) {
            functions.insert(
                Vec::new(),
                Arc::new(module.function(&signature.name).map_err(refusal)?),
            );
        }
        Ok(Box::new(CudaKernel {
            target: self.target,
            signature: signature.clone(),
            source,
            functions: Mutex::new(functions),
        }))
    }
}

/// A launch's arguments, as the kernel takes them.
#[derive(Default)]
struct Arguments {
    values: Vec<Vec<u8>>,
    handles: Vec<HandleFact>,
    local_bytes: usize,
}

impl Arguments {
    fn of(args: &[Arg]) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        args.iter().try_for_each(|arg| arguments.add(arg))?;
        Ok(arguments)
    }

    fn add(&mut self, arg: &Arg) -> Result<()> {
        const ACTION: &str = "set an argument";
        // SAFETY: an argument keeps its object.
        let memory = |raw: &ClMemory| unsafe { Handle::<Memory>::of(raw.get()) }.during(ACTION);
        self.values.push(match *arg {
            Arg::Buffer(buffer) => memory(buffer.raw())?.address().to_ne_bytes().into(),
            Arg::Null => 0u64.to_ne_bytes().into(),
            Arg::Value(bytes) => bytes.into(),
            Arg::Local(bytes) => {
                let start = self.local_bytes.next_multiple_of(LOCAL_ALIGN);
                self.local_bytes = start.saturating_add(bytes).min(u32::MAX as usize);
                (start as u32).to_ne_bytes().into()
            }
            Arg::Sampler(sampler) => {
                self.handles.push(HandleFact::Sampler(sampler.mode()));
                sampler.mode().flags().to_ne_bytes().into()
            }
            Arg::Image(image) => {
                let own = memory(image.raw())?;
                let layout = ImageLayout::of(
                    image.raw(),
                    Extent::in_host_memory(own.address(), own.size()),
                )?;
                let (format, descriptor) = layout
                    .native()
                    .ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)
                    .during(ACTION)?;
                self.handles.push(HandleFact::Image(format));
                descriptor.to_bytes()
            }
            Arg::Svm(_) | Arg::Object(_) => return Err(CL_INVALID_OPERATION).during(ACTION),
        });
        Ok(())
    }
}

impl CudaKernel {
    fn function(&self, handles: &[HandleFact]) -> Result<Arc<Function>> {
        let (name, mut functions) = (&self.signature.name, lock(&self.functions));
        if let (None, Some(source)) = (functions.get(handles), &self.source) {
            let module = self.target.load(&source.with_handles(name, handles)?)?;
            functions.insert(
                handles.to_vec(),
                Arc::new(module.function(name).map_err(refusal)?),
            );
        }
        Ok(functions[handles].clone())
    }
}

impl RouteKernel for CudaKernel {
    fn limits(&self, input: &Input, signature: &KernelSignature) -> Result<KernelLimits> {
        // A block of so many has room for any code, as a thread has at most 255 registers.
        const SURE_THREADS: u32 = 256;
        let known = lock(&self.functions).get(&Vec::new()).cloned();
        let threads = known
            .as_ref()
            .map_or(SURE_THREADS, |function| function.most_threads);
        let required = signature
            .required_local_size
            .map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let memory = input.compiled()?.memory_use(&signature.name);
        Ok(KernelLimits {
            work_group_size: required.unwrap_or(threads) as usize,
            preferred_multiple: self.target.arch.sub_group_size() as usize,
            local_bytes: known
                .as_ref()
                .map_or(memory.local, |it| it.shared_bytes.into()),
            private_bytes: known
                .as_ref()
                .map_or(memory.private, |it| it.local_bytes.into()),
        })
    }

    fn occupancy(&self, args: &[Arg], threads: u32) -> Option<Occupancy> {
        let arguments = Arguments::of(args).ok()?;
        let function = self.function(&arguments.handles).ok()?;
        function.occupancy(threads, arguments.local_bytes).ok()
    }

    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event> {
        const ACTION: &str = "launch the kernel";
        let arguments = Arguments::of(args)?;
        let (function, card) = (self.function(&arguments.handles)?, self.target.card);
        let grids =
            grids::of(shape, &function, arguments.local_bytes, &card.properties).during(ACTION)?;
        let (own, (count, events)) = (queue.own().expect("it is Kiln's"), as_list(order.alone()));
        // SAFETY: a launch's events are alive.
        let (after, held) = (
            unsafe { own.wait_list(count, events) }.during(ACTION)?,
            Held::of(args),
        );
        let command = Command::fallible(CL_COMMAND_NDRANGE_KERNEL, move || {
            let _held = held;
            let time = card.run(|stream| {
                grids.iter().try_for_each(|(grid, part)| {
                    let words = Vec::from_iter(part.words().into_iter().map(u32::to_ne_bytes));
                    let own = arguments.values.iter().map(Vec::as_slice);
                    let all = Vec::from_iter(own.chain(words.iter().map(|word| &word[..])));
                    // SAFETY: the arguments fit the signature, and the command holds their memory.
                    unsafe { stream.launch(&function, *grid, &all) }
                })
            });
            time.map(Some).map_err(kiln_platform::cuda_failure)
        });
        let event = kiln_platform::Queue::enqueue(own, command, &after);
        // SAFETY: that is a new reference to an event.
        Ok(Event::wrap(unsafe { ClEvent::new(event.hand_out()) }))
    }
}
