//! A file that all processes under one command map and write to. So nothing is left to do at exit,
//! and a process that crashes or is killed loses nothing.
//!
//! It starts with a [`Header`]. Then come [`Entry`]s, each with a text that is padded to whole words.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering};

use tempfile::TempPath;

/// The file takes room only as it is written.
const PROFILE_BYTES: u64 = 256 << 20;
pub const CRASH_BYTES: usize = 2000;

#[repr(C)]
pub struct Header {
    /// The bytes of all entries.
    used: AtomicU64,
    /// With those that found no room.
    pub intervals: AtomicU64,
    /// Up to its first zero.
    pub crash: [AtomicU8; CRASH_BYTES],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Its hash; its name, a zero and its text.
    Source = 1,
    /// The samples, and the hash of its source; its number, a zero and the kernel's name.
    Line,
    /// The start and the end; the activity, a zero and the name.
    Interval,
}

#[repr(C)]
pub struct Entry {
    /// It is written last.
    kind: AtomicU32,
    length: u32,
    pub process: u32,
    pub thread: u32,
    pub numbers: [AtomicU64; 2],
}

/// The command's end.
pub struct Logbook {
    file: File,
    path: Option<TempPath>,
}

impl Logbook {
    pub fn new(is_for_profile: bool) -> io::Result<Logbook> {
        let (mut file, path) = tempfile::NamedTempFile::with_prefix("kiln-")?.into_parts();
        file.write_all(&[0; size_of::<Header>()])?;
        if is_for_profile {
            file.set_len(PROFILE_BYTES)?;
        }
        Ok(Logbook {
            file,
            path: Some(path),
        })
    }

    /// What to [`open`].
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Once it is open wherever it will be, this leaves no file behind if the command is killed.
    pub fn unlink(&mut self) {
        self.path = None;
    }

    /// The report of a kernel that has crashed, without a leading `error: `.
    pub fn crash(&self) -> Option<String> {
        let mut text = [0; CRASH_BYTES];
        self.file
            .read_exact_at(&mut text, std::mem::offset_of!(Header, crash) as u64)
            .ok()?;
        let text = text.split(|&byte| byte == 0).next()?;
        (!text.is_empty()).then(|| String::from_utf8_lossy(text).into_owned())
    }

    pub(crate) fn pages(&self) -> io::Result<Pages> {
        Pages::of(&self.file)
    }
}

/// The file, mapped for good.
pub struct Pages {
    start: usize,
    size: usize,
}

static OPENED: OnceLock<Pages> = OnceLock::new();

/// Has this process write to a logbook. If that is gone, nobody would read it.
pub fn open(path: &Path) {
    if let Ok(pages) = File::options()
        .read(true)
        .write(true)
        .open(path)
        .and_then(|file| Pages::of(&file))
    {
        OPENED.get_or_init(|| pages);
    }
}

pub fn opened() -> Option<&'static Pages> {
    OPENED.get()
}

#[inline]
pub fn is_profiling() -> bool {
    opened().is_some_and(|pages| pages.size > size_of::<Header>())
}

impl Pages {
    fn of(file: &File) -> io::Result<Pages> {
        let size = file.metadata()?.len() as usize;
        if size < size_of::<Header>() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let start = kiln_os::map_shared(file, size)?.expose_provenance();
        Ok(Pages { start, size })
    }

    pub fn header(&self) -> &'static Header {
        // SAFETY: the pages stay, and hold only atomics.
        unsafe { &*ptr::with_exposed_provenance(self.start) }
    }

    /// Where an entry with a text of this length lies, and its size. `None` if that is past the end.
    fn place(&self, offset: usize, length: usize) -> Option<(*mut Entry, usize)> {
        let (start, size) = (size_of::<Header>() + offset, Pages::entry_size(length));
        (start + size <= self.size)
            .then(|| (ptr::with_exposed_provenance_mut(self.start + start), size))
    }

    fn entry_size(length: usize) -> usize {
        size_of::<Entry>() + length.next_multiple_of(align_of::<Entry>())
    }

    pub fn append(
        &self,
        kind: Kind,
        numbers: [u64; 2],
        texts: [&str; 2],
    ) -> Option<&'static Entry> {
        thread_local!(static IDS: [u32; 2] = [std::process::id(), kiln_os::thread_id()]);
        let length = texts[0].len() + 1 + texts[1].len();
        let offset = self
            .header()
            .used
            .fetch_add(Pages::entry_size(length) as u64, Ordering::Relaxed);
        let ((entry, _), [process, thread]) =
            (self.place(offset as usize, length)?, IDS.with(|ids| *ids));
        let numbers = numbers.map(AtomicU64::new);
        // SAFETY: these bytes are in the file, were zero, and are this call's alone.
        unsafe {
            entry.write(Entry {
                kind: 0.into(),
                length: length as u32,
                process,
                thread,
                numbers,
            });
            let text: *mut u8 = entry.add(1).cast();
            text.copy_from(texts[0].as_ptr(), texts[0].len());
            text.add(texts[0].len() + 1)
                .copy_from(texts[1].as_ptr(), texts[1].len());
            (*entry).kind.store(kind as u32, Ordering::Release);
            Some(&*entry)
        }
    }

    /// Up to the first that is not whole.
    pub fn entries(&self) -> impl Iterator<Item = (Kind, &'static Entry, [&'static str; 2])> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            // SAFETY: both lie in the file, and nothing but the numbers changes once it has a kind.
            let (kind, entry, text) = unsafe {
                let start = self.place(offset, 0)?.0;
                let number = (*start).kind.load(Ordering::Acquire);
                let kind = [Kind::Source, Kind::Line, Kind::Interval]
                    .into_iter()
                    .find(|&kind| kind as u32 == number)?;
                let length = (*start).length as usize;
                offset += self.place(offset, length)?.1;
                (
                    kind,
                    &*start,
                    std::slice::from_raw_parts(start.add(1).cast(), length),
                )
            };
            Some((
                kind,
                entry,
                str::from_utf8(text).ok()?.split_once('\0')?.into(),
            ))
        })
    }
}
