//! The on-disk cache of compiled code.
//!
//! It lies behind the frontend, which always runs: a key starts from the IR that the frontend
//! made. So macros, headers and include paths need no rules of their own, warnings appear on every
//! build, and a change to a comment or to another kernel keeps an entry in use.
//!
//! The cache only ever saves time. If anything about it fails, the code is compiled.

mod identity;
mod sources;
mod store;

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{any, env};

use kiln_ir::Module;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Options;
use crate::settings::Settings;
pub(crate) use sources::path_to_open;
use store::Store;

const CAPACITY_BYTES: u64 = 256 << 20;

/// The store, and the start of every key. `None` if the cache is off.
static CACHE: LazyLock<Option<(Store, Digest)>> = LazyLock::new(|| {
    let store = Store::new(cache_directory()?.join("code"), CAPACITY_BYTES);
    let mut digest = Digest::default();
    identity::of_compiler()?.hash(&mut digest);
    Some((store, digest))
});

/// Where Kiln keeps what it can make again, unless `KILN_CACHE=0` forbids that.
pub fn cache_directory() -> Option<PathBuf> {
    if env::var_os("KILN_CACHE").is_some_and(|value| value == "0") {
        return None;
    }
    path_in("KILN_CACHE_DIR").or_else(|| {
        let caches = path_in("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
        let caches = caches.or_else(|| Some(env::home_dir()?.join(".cache")))?;
        Some(caches.join("kiln"))
    })
}

/// `kiln bench` and `kiln tune` give their workers `KILN_CACHE=verdicts`, as they time every build.
pub(crate) fn keeps_code() -> bool {
    static KEEPS: LazyLock<bool> =
        LazyLock::new(|| env::var_os("KILN_CACHE").is_none_or(|value| value != "verdicts"));
    CACHE.is_some() && *KEEPS
}

/// The answer that this build of Kiln has stored for `question`, or else what `find` gives.
pub fn remembered<T: Serialize + DeserializeOwned, E>(
    question: impl Hash,
    find: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    Key::start().and(question).get_or_make(find)
}

fn path_in(variable: &str) -> Option<PathBuf> {
    let value = env::var_os(variable).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

/// Feeds whatever derives `Hash` to a hash without collisions, so that a new field of the options
/// or of the launch facts becomes part of the key by itself.
#[derive(Clone, Default)]
struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = *self.0.finalize().as_bytes();
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }
}

/// All that a result depends on. It is empty, and costs nothing, if the cache is off.
#[derive(Clone)]
pub(crate) struct Key(Option<Digest>);

impl Key {
    fn start() -> Key {
        Key(CACHE.as_ref().map(|(_, digest)| digest.clone()))
    }

    /// The places of the module's ops in the source are not part of it.
    fn of(module: &Module, settings: &Settings) -> Key {
        // A hit would leave a dump with nothing to write.
        let is_dumped = settings.dump_ir.is_some() || path_in("KILN_LLVM_DUMP").is_some();
        match keeps_code() && !is_dumped {
            true => Key::start().and(module.to_string()),
            false => Key(None),
        }
    }

    /// A program has the same key from its source and from its binary, which embeds the headers.
    pub fn for_build(module: &Module, options: &Options) -> Key {
        let key = Key::of(module, &options.settings);
        if !options.has_debug_info() {
            return key.and(options.after_preprocessing());
        }
        // The code then holds the places of ops, and the files that a debugger is sent to.
        let files = module.sources.files().map(|file| {
            let first_line = module.sources.line(file.start);
            (&file.text, first_line.map(|line| path_to_open(&line, true)))
        });
        key.and((options, Vec::from_iter(files)))
    }

    pub fn and(&self, more: impl Hash) -> Key {
        let mut key = self.clone();
        if let Some(digest) = &mut key.0 {
            more.hash(digest);
        }
        key
    }

    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        let (store, name) = self.place_of::<T>()?;
        postcard::from_bytes(&store.read(name)?).ok()
    }

    /// Whether something is stored, which is not read.
    pub fn has<T>(&self) -> bool {
        (self.place_of::<T>()).is_some_and(|(store, name)| store.has(name))
    }

    /// The stored result, or else what `make` gives, which is then stored. Errors are not.
    pub fn get_or_make<T: Serialize + DeserializeOwned, E>(
        &self,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        make().inspect(|value| self.put(value))
    }

    pub fn put<T: Serialize>(&self, value: &T) {
        if let Some((store, name)) = self.place_of::<T>()
            && let Ok(bytes) = postcard::to_stdvec(value)
        {
            // A full or read-only disk is no reason to fail a build.
            let _ = store.write(name, &bytes);
        }
    }

    /// One key has an entry for each type.
    fn place_of<T>(&self) -> Option<(&'static Store, blake3::Hash)> {
        let digest = self.and(any::type_name::<T>()).0?;
        Some((&CACHE.as_ref()?.0, digest.0.finalize()))
    }
}
