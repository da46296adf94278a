//! Program binaries. Programs store them, so every later release must read each version.
//!
//! A binary is a line with the version and a checksum, and then JSON. It holds sources, with their
//! options and every file that they included, and never code: that is the cache's job.

use kiln_compiler::Options;
use kiln_icd::sys::*;
use serde::{Deserialize, Serialize};

const MAGIC: &str = "kiln-program";
const VERSION: &str = "1";

/// What messages call a source. It has no folder, so includes are sought in the working one.
pub const SOURCE_NAME: &str = "<source>";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binary {
    /// What `clCompileProgram` makes of a source.
    Object(Unit),
    Library(Vec<Unit>),
    Executable(Vec<Unit>),
    /// With the `cl_program_binary_type` that it has reached.
    Spirv {
        #[serde(flatten)]
        first: Il,
        /// The modules that are linked with it.
        #[serde(default)]
        others: Vec<Il>,
        stage: u32,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Il {
    pub module: Vec<u8>,
    /// The ids of specialisation constants, and their values.
    #[serde(default)]
    pub constants: Vec<(u32, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub source: String,
    pub options: Vec<String>,
    /// The string that `options` are the words of.
    #[serde(default)]
    line: Option<String>,
    /// The name and text of each file that is not sought on disk.
    headers: Vec<(String, String)>,
    /// Whether it has been compiled, so that `headers` has all that `__has_include` found.
    #[serde(default)]
    is_settled: bool,
}

impl Unit {
    pub fn new(source: String, line: Option<&str>, headers: Vec<(String, String)>) -> Unit {
        Unit {
            source,
            options: super::options::words(line.unwrap_or_default()),
            line: line.map(String::from),
            headers,
            is_settled: false,
        }
    }

    pub fn for_compiler(&self) -> kiln_compiler::Unit {
        let mut options = Options::parse_for_driver(&self.options);
        options.embed_headers(self.headers.iter().cloned());
        if self.is_settled {
            options.settle_headers();
        }
        options.line = self.line.clone();
        options.schedule = crate::tuning::plain_schedule();
        kiln_compiler::Unit {
            name: SOURCE_NAME.into(),
            text: without_salt(&self.source).into(),
            options,
        }
    }

    /// Adds the files that were read from disk.
    pub fn embed(&mut self, files: Vec<(String, String)>) {
        self.is_settled = true;
        let known = self.headers.len();
        for file in files {
            if !self.headers[..known]
                .iter()
                .any(|header| header.0 == file.0)
            {
                self.headers.push(file);
            }
        }
    }
}

impl Binary {
    pub fn binary_type(&self) -> cl_program_binary_type {
        match *self {
            Binary::Object(_) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Binary::Library(_) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Binary::Executable(_) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            Binary::Spirv { stage, .. } => stage,
        }
    }

    pub fn units(&self) -> &[Unit] {
        match self {
            Binary::Object(unit) => std::slice::from_ref(unit),
            Binary::Library(units) | Binary::Executable(units) => units,
            Binary::Spirv { .. } => &[],
        }
    }

    pub fn modules(&self) -> Vec<Il> {
        match self {
            Binary::Spirv { first, others, .. } => [std::slice::from_ref(first), others].concat(),
            _ => Vec::new(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = serde_json::to_string(self).expect("a binary has no maps");
        format!("{}\n{body}", heading(body.as_bytes())).into_bytes()
    }

    /// Whether the bytes are Kiln's, however damaged.
    pub fn is_ours(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC.as_bytes())
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Binary> {
        // Some programs keep binaries as C strings.
        let text = str::from_utf8(bytes).ok()?.trim_end_matches('\0');
        let (first, body) = text.split_once('\n')?;
        (first == heading(body.as_bytes())).then(|| serde_json::from_str(body).ok())?
    }
}

fn heading(body: &[u8]) -> String {
    format!("{MAGIC} {VERSION} {:08x}", crc32fast::hash(body))
}

/// PyOpenCL ends a source with a constant of a random name, to defeat drivers' caches. That would
/// also keep a tuned schedule from finding its source.
fn without_salt(source: &str) -> &str {
    let is_salt = |rest: &str| {
        let name = rest.strip_suffix(" = 0;");
        name.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    match source.rsplit_once("\n\n__constant int pyopencl_defeat_cache_") {
        Some((own, rest)) if is_salt(rest) => own,
        _ => source,
    }
}
