//! Programs of PTX, their kernels, and launches.

use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};

use super::device::{LONGEST_SIDES, MOST_THREADS, SHARED_BYTES};
use super::events::command;
use super::images::SamplerObject;
use super::memory::Mem;
use super::*;
use crate::memory::Space;
use crate::ptx::{Function, Role};
use crate::{Grid, Module, Parameter, report};

/// The error is the build log.
struct Program(Result<Module, String>);

struct Kernel {
    program: Held,
    number: usize,
    parameters: Mutex<Vec<Option<Parameter>>>,
    has_run: AtomicBool,
}

impl Kernel {
    fn module(&self) -> Outcome<&Module> {
        self.program
            .get::<Program>()?
            .0
            .as_ref()
            .or(Err(CL_INVALID_PROGRAM_EXECUTABLE))
    }

    fn function(&self) -> Outcome<&Function> {
        Ok(&self.module()?.functions[self.number])
    }

    fn parameters(&self) -> MutexGuard<'_, Vec<Option<Parameter>>> {
        self.parameters.lock().expect("a panic ends the process")
    }
}

/// `hosted.rs` leads to the other functions.
pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clCreateProgramWithBinary => from_binary,
        clEnqueueTask => task,
    }
}

/// A program whose build fails with this log.
pub fn unbuildable(log: &str) -> Handle {
    create(Program(Err(log.into())))
}

extern "C" fn from_binary(
    _: Given,
    _: u32,
    _: Handle,
    &len: &usize,
    &bytes: &*const u8,
    each: Out<cl_int>,
    code: Out<cl_int>,
) -> Handle {
    // SAFETY: there is one device, so these are its binary and the length of that.
    let bytes = unsafe { slice::from_raw_parts(bytes, len) };
    if bytes.starts_with(b"\x7fELF") {
        settings::keep("given.hsaco", bytes);
        return made(code, || Ok(unbuildable("the emulator runs only PTX")));
    }
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_end_matches('\0');
    settings::keep_ptx(text);
    let load = |()| Module::load(&faults::misread(text), &mut device_memory());
    each.put(status(faults::on_creation));
    made(code, || {
        faults::on_creation()?;
        Ok(create(Program(faults::on_build(text).and_then(load))))
    })
}

pub extern "C" fn build(program: Given) -> cl_int {
    status(|| {
        program
            .get::<Program>()?
            .0
            .as_ref()
            .map(drop)
            .or(Err(CL_BUILD_PROGRAM_FAILURE))
    })
}

pub extern "C" fn program_info(
    program: Given,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || {
        let functions = program
            .get::<Program>()?
            .0
            .iter()
            .flat_map(|module| &module.functions);
        let names: Vec<&str> = functions
            .filter(|f| f.is_kernel)
            .map(|f| f.name.as_str())
            .collect();
        (name == CL_PROGRAM_KERNEL_NAMES)
            .then(|| text(&names.join(";")))
            .ok_or(CL_INVALID_VALUE)
    })
}

pub extern "C" fn build_info(
    program: Given,
    _: Handle,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || {
        match (name, &program.get::<Program>()?.0) {
            (CL_PROGRAM_BUILD_LOG, outcome) => {
                Ok(text(outcome.as_ref().err().map_or("", |log| log)))
            }
            (CL_PROGRAM_BUILD_STATUS, Ok(_)) => Ok(values(&[CL_BUILD_SUCCESS])),
            (CL_PROGRAM_BUILD_STATUS, Err(_)) => Ok(values(&[CL_BUILD_ERROR])),
            _ => Err(CL_INVALID_VALUE),
        }
    })
}

pub extern "C" fn kernel(program: Given, name: *const c_char, code: Out<cl_int>) -> Handle {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    made(code, || {
        let module = program
            .get::<Program>()?
            .0
            .as_ref()
            .or(Err(CL_INVALID_PROGRAM_EXECUTABLE))?;
        let number = module.kernel(&name).ok_or(CL_INVALID_KERNEL_NAME)?;
        let parameters = Mutex::new(vec![None; module.functions[number].parameters.len()]);
        Ok(create(Kernel {
            program: program.hold(),
            number,
            parameters,
            has_run: false.into(),
        }))
    })
}

pub extern "C" fn kernel_info(
    kernel: Given,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || {
        match (name, kernel.get::<Kernel>()?.function()?) {
            (CL_KERNEL_NUM_ARGS, function) => Ok(values(&[function.parameters.len() as u32])),
            (CL_KERNEL_FUNCTION_NAME, function) => Ok(text(&function.name)),
            _ => Err(CL_INVALID_VALUE),
        }
    })
}

pub extern "C" fn group_info(
    kernel: Given,
    _: Handle,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || {
        let function = kernel.get::<Kernel>()?.function()?;
        Ok(values(&[match name {
            CL_KERNEL_WORK_GROUP_SIZE => MOST_THREADS,
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => 32,
            CL_KERNEL_PRIVATE_MEM_SIZE => function.frame_size,
            CL_KERNEL_LOCAL_MEM_SIZE => function.shared_size,
            _ => return Err(CL_INVALID_VALUE),
        }]))
    })
}

/// What the bytes mean, the driver learns from how the parameter is declared.
pub extern "C" fn set_argument(kernel: Given, index: u32, len: usize, value: *const u8) -> cl_int {
    status(|| {
        let kernel = kernel.get::<Kernel>()?;
        let formal = kernel
            .function()?
            .parameters
            .get(index as usize)
            .ok_or(CL_INVALID_ARG_INDEX)?;
        let is_shared = matches!(formal.role, Role::Pointer(Space::Shared, _));
        if !is_shared && len != formal.bytes.len() {
            return Err(CL_INVALID_ARG_SIZE);
        }
        // SAFETY: it is called only where the value is null or the address of a handle, which may be null.
        let object = || unsafe { value.cast::<Option<Given>>().as_ref().copied().flatten() };
        let mut parameter = match formal.role {
            _ if is_shared && value.is_null() => Parameter::Shared(len),
            Role::Pointer(Space::Global | Space::Const, _) => match object() {
                Some(buffer) => Parameter::Address(buffer.get::<Mem>()?.address),
                None => Parameter::Address(0),
            },
            Role::Bytes if !value.is_null() => {
                // SAFETY: the value has `len` bytes.
                Parameter::Bytes(unsafe { slice::from_raw_parts(value, len) }.to_vec())
            }
            Role::Texture | Role::Surface => Parameter::Image(
                object()
                    .ok_or(CL_INVALID_MEM_OBJECT)?
                    .get::<Mem>()?
                    .image
                    .ok_or(CL_INVALID_MEM_OBJECT)?
                    .0,
            ),
            Role::Sampler => Parameter::Sampler(
                object()
                    .ok_or(CL_INVALID_SAMPLER)?
                    .get::<SamplerObject>()?
                    .sampler,
            ),
            _ => return Err(CL_INVALID_ARG_VALUE),
        };
        faults::misbind(formal, &mut parameter);
        kernel.parameters()[index as usize] = Some(parameter);
        Ok(())
    })
}

extern "C" fn task(
    queue: Given,
    kernel: Given,
    waits: u32,
    list: Handle,
    event: Out<Handle>,
) -> cl_int {
    launch(queue, kernel, 1, ptr::null(), &1, &1, waits, list, event)
}

pub extern "C" fn launch(
    queue: Given,
    kernel: Given,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    let read = |list: *const usize, beyond: usize| {
        (!list.is_null()).then(|| {
            [0, 1, 2].map(|d| {
                if d < dimensions {
                    // SAFETY: a list that is not null has an entry for each dimension.
                    unsafe { *list.add(d as usize) }
                } else {
                    beyond
                }
            })
        })
    };
    command(queue, event, || {
        device::require_sound(queue)?;
        let offset = faults::on_launch(offset)?;
        let (kernel, global) = (
            kernel.get::<Kernel>()?,
            read(global, 1).ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?,
        );
        let required = kernel
            .function()?
            .required_size
            .map(|sizes| sizes.map(|size| size as usize));
        let width = (1..=256)
            .rev()
            .find(|&width| global[0].is_multiple_of(width));
        let local = read(local, 1)
            .or(required)
            .unwrap_or([width.unwrap_or(1), 1, 1]);
        let fits = |d: usize| {
            (1..=LONGEST_SIDES[d]).contains(&local[d]) && global[d].is_multiple_of(local[d])
        };
        if !(0..3).all(fits)
            || local.iter().product::<usize>() > MOST_THREADS
            || required.is_some_and(|required| required != local)
        {
            return Err(CL_INVALID_WORK_GROUP_SIZE);
        }
        run(
            queue,
            kernel,
            &parts(dimensions, read(offset, 0).unwrap_or([0; 3]), global, local),
        )
    })
}

/// A driver may cut a launch up as it likes, so this one halves it along every axis.
fn parts(dimensions: u32, offset: [usize; 3], global: [usize; 3], local: [usize; 3]) -> Vec<Grid> {
    let part = |corner: usize| {
        let mut grid = Grid::default();
        for d in 0..3 {
            let groups = global[d] / local[d];
            let (first, end) = [(0, groups / 2), (groups / 2, groups)][corner >> d & 1];
            (grid.blocks[d], grid.threads[d]) = ((end - first) as u32, local[d] as u32);
            grid.environment[d] = first as u32;
            grid.environment[3 + d] = (offset[d] + first * local[d]) as u32;
            grid.environment[6 + d] = groups as u32;
        }
        grid.environment[9] = dimensions;
        faults::mislead(&mut grid);
        grid
    };
    (0..8)
        .map(part)
        .filter(|grid| !grid.blocks.contains(&0))
        .collect()
}

fn run(queue: Given, kernel: &Kernel, parts: &[Grid]) -> Outcome {
    let parameters: Option<Vec<Parameter>> = kernel.parameters().iter().cloned().collect();
    let parameters = parameters.ok_or(CL_INVALID_KERNEL_ARGS)?;
    if kernel.has_run.swap(true, Ordering::Relaxed) && faults::fault() == "spoilt-arguments" {
        return Err(CL_INVALID_KERNEL_ARGS);
    }
    let shared = |parameter: &Parameter| {
        if let Parameter::Shared(size) = parameter {
            *size
        } else {
            0
        }
    };
    let (module, function, mut counts) = (kernel.module()?, kernel.function()?, report::blank());
    if function.shared_size + parameters.iter().map(shared).sum::<usize>() > SHARED_BYTES {
        return Err(CL_OUT_OF_RESOURCES);
    }
    for grid in parts {
        let outcome = crate::launch(
            module,
            kernel.number,
            grid,
            &parameters,
            &mut device_memory(),
            &mut counts,
        );
        if let Err(fault) = outcome {
            println!("PTX emulator: {fault}");
            return device::spoil(queue);
        }
    }
    super::events::INSTRUCTIONS.fetch_add(counts.instructions, Ordering::Relaxed);
    report::add(&function.name, &counts).or(Err(CL_OUT_OF_HOST_MEMORY))
}
