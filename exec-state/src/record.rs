//! `kiln exec --record`: copies of a program's launches, which the layer leaves in a folder for
//! `kiln exec` to turn into launch files.
//!
//! A launch's inputs are copied in its own queue, just ahead of it. The program is not made to wait
//! for that without end, as what comes before may be waiting for the program.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, thread};

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_executor::lock;
use kiln_icd::sys::cl_event;
use kiln_runtime::{Arg, Buffer, Event, NdRange, Queue, Source};
use serde::{Deserialize, Serialize};

/// Of the different sizes that one kernel is launched with, so many are recorded.
const MOST_SIZES: usize = 8;
/// After this long, the program goes on and a thread waits for the copies.
const PATIENCE: Duration = Duration::from_secs(2);

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    pub when: SystemTime,
    pub kernel: String,
    /// It includes no file.
    pub source: String,
    pub options: Vec<String>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    pub args: Vec<RecordedArg>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedArg {
    pub name: String,
    pub base_type_name: String,
    pub size: usize,
    pub value: RecordedValue,
}

#[derive(Serialize, Deserialize)]
pub enum RecordedValue {
    /// The file that holds its bytes.
    Buffer(PathBuf),
    /// A buffer of so many bytes, which were not copied.
    Omitted(usize),
    /// The same buffer as the argument of this name.
    Alias(String),
    Null,
    Local(usize),
    Bytes(Vec<u8>),
}

impl Recording {
    /// It is written last, so a folder without it holds a recording that was cut short.
    const FILE: &str = "launch.json";

    /// `folder` is one of those that a [`Recorder`] made.
    pub fn read(folder: &Path) -> Option<Recording> {
        serde_json::from_slice(&fs::read(folder.join(Recording::FILE)).ok()?).ok()
    }
}

/// Records one kernel's first launch at each size.
pub struct Recorder {
    folder: PathBuf,
    seen: Mutex<Vec<NdRange>>,
    /// It is for a profile, and must cost the program next to nothing.
    is_sparing: bool,
}

impl Recorder {
    pub fn new(folder: &Path, is_sparing: bool) -> Recorder {
        Recorder {
            is_sparing,
            folder: folder.to_owned(),
            seen: Mutex::default(),
        }
    }

    pub fn is_sparing(&self) -> bool {
        self.is_sparing
    }

    /// True only once for each size or, if it is sparing, for a size far above the earlier ones.
    pub fn wants(&self, range: &NdRange) -> bool {
        let mut seen = lock(&self.seen);
        let items = |range: &NdRange| {
            range
                .global
                .iter()
                .fold(1, |all: usize, &n| all.saturating_mul(n))
        };
        let is_same = |old: &NdRange| match self.is_sparing {
            true => items(range) / 4 <= items(old),
            false => old.global == range.global && old.local == range.local,
        };
        let is_wanted = seen.len() < MOST_SIZES && !seen.iter().any(is_same);
        seen.extend(is_wanted.then(|| range.clone()));
        is_wanted
    }

    /// Gives the events of the copies, which come after `after` and must come before the launch.
    ///
    /// # Safety
    /// The events in `after` are alive.
    pub unsafe fn record(
        &self,
        queue: &Queue,
        (source, kernel): (&Source, &KernelSignature),
        (args, range): (&[Arg], &NdRange),
        after: &[cl_event],
    ) -> Fallible<Vec<Event>> {
        let (text, options) = standalone(source)?;
        let mut hasher = DefaultHasher::new();
        (&kernel.name, &text, &options, &range.global, &range.local).hash(&mut hasher);
        let folder = self.folder.join(format!("{:x}", hasher.finish()));
        let (args, buffers) = describe(kernel, args, &folder, self.is_sparing)?;
        match fs::create_dir(&folder) {
            // Another program or process has the same launch.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(Vec::new()),
            created => created?,
        }
        let recording = Recording {
            when: SystemTime::now(),
            kernel: kernel.name.clone(),
            source: text,
            options,
            global: range.global.clone(),
            local: range.local.clone(),
            offset: (range.offset.clone()).filter(|offset| offset.iter().any(|&n| n > 0)),
            args,
        };
        let mut copies = Vec::new();
        for (path, buffer) in buffers {
            // SAFETY: the caller gives live events.
            copies.push(unsafe { Copy::enqueue(queue, buffer, path, after) }?);
        }
        queue.flush()?;
        let events: Vec<Event> = copies.iter().map(|copy| copy.done.clone()).collect();
        let (start, are_over) = (Instant::now(), || events.iter().all(Event::is_over));
        while !are_over() && start.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
        let save = move || save(&folder, &recording, &copies);
        match are_over() {
            true => save()?,
            false => drop(thread::Builder::new().spawn(save)?),
        }
        Ok(events)
    }
}

/// The source and its options, or if it includes files, what preprocessing makes of them.
fn standalone(source: &Source) -> Fallible<(String, Vec<String>)> {
    let (mut options, sources) = (source.options.to_args(), source.program.sources());
    options.retain(|option| !option.starts_with("-I"));
    if sources.is_none_or(|all| kiln_compiler::included_files(all, &source.name).is_empty()) {
        return Ok((source.text.to_string(), options));
    }
    options.retain(|option| !option.starts_with("-D") && !option.starts_with("-U"));
    Ok((source.preprocess(&[])?, options))
}

type Buffers<'a> = Vec<(PathBuf, &'a Buffer)>;

/// With each buffer once, and the file that is to hold it.
fn describe<'a>(
    kernel: &KernelSignature,
    args: &[Arg<'a>],
    folder: &Path,
    is_sparing: bool,
) -> Fallible<(Vec<RecordedArg>, Buffers<'a>)> {
    let (mut recorded, mut buffers) = (Vec::new(), Buffers::new());
    let mut names = HashMap::new();
    for (parameter, arg) in kernel.args.iter().zip(args) {
        let name = &parameter.name;
        let value = match *arg {
            Arg::Buffer(buffer) => match *names.entry(buffer.raw().get()).or_insert(name) {
                first if first != name => RecordedValue::Alias(first.clone()),
                _ if is_sparing && !is_worth_copying(parameter, buffer) => {
                    RecordedValue::Omitted(buffer.size())
                }
                _ if buffers.iter().any(|(_, other)| overlap(buffer, other)) => {
                    return Err(format!("`{name}` shares part of another buffer").into());
                }
                _ => {
                    let path = folder.join(buffers.len().to_string());
                    buffers.push((path.clone(), buffer));
                    RecordedValue::Buffer(path)
                }
            },
            Arg::Null => RecordedValue::Null,
            Arg::Local(bytes) => RecordedValue::Local(bytes),
            Arg::Value(bytes) => RecordedValue::Bytes(bytes.to_vec()),
            _ => return Err(format!("`{name}` is an image, a sampler or shared memory").into()),
        };
        recorded.push(RecordedArg {
            name: name.clone(),
            base_type_name: parameter.base_type_name.clone(),
            size: parameter.size as usize,
            value,
        });
    }
    Ok((recorded, buffers))
}

/// Floating-point numbers seldom decide how much work a kernel does, as indices and counts do.
fn is_worth_copying(parameter: &KernelArg, buffer: &Buffer) -> bool {
    static SPARE_BYTES: AtomicUsize = AtomicUsize::new(8 << 20);
    let is_float = ["half", "float", "double"]
        .iter()
        .any(|name| parameter.base_type_name.starts_with(name));
    !is_float
        && SPARE_BYTES
            .try_update(Relaxed, Relaxed, |left| left.checked_sub(buffer.size()))
            .is_ok()
}

fn overlap(a: &Buffer, b: &Buffer) -> bool {
    let starts = a.address().zip(b.address());
    starts.is_some_and(|(x, y)| x < y + b.size() && y < x + a.size())
}

/// A buffer as it was before a launch. The host may have no access to the original.
struct Copy {
    buffer: Buffer,
    done: Event,
    path: PathBuf,
}

impl Copy {
    /// # Safety
    /// The events in `after` are alive.
    unsafe fn enqueue(
        queue: &Queue,
        original: &Buffer,
        path: PathBuf,
        after: &[cl_event],
    ) -> kiln_runtime::Result<Copy> {
        let buffer = Buffer::from_slice(queue.context(), &vec![0u8; original.size()])?;
        // SAFETY: the caller gives live events.
        let done = unsafe { queue.copy(original, &buffer, after) }?;
        Ok(Copy { buffer, done, path })
    }
}

fn save(folder: &Path, recording: &Recording, copies: &[Copy]) -> Fallible<()> {
    for Copy { buffer, done, path } in copies {
        done.wait()?;
        fs::write(path, Queue::new(buffer.context())?.read::<u8>(buffer)?)?;
    }
    Ok(fs::write(
        folder.join(Recording::FILE),
        serde_json::to_vec(recording)?,
    )?)
}
