//! Gives a source that a program holds in a string a file, for an editor or a debugger to open.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, PathBuf};
use std::sync::{Mutex, PoisonError};

use kiln_ir::Line;

use super::cache_directory;

/// The line's own name if that is a file with the same text, or if `#line` has given it.
pub fn path_to_open(line: &Line, is_absolute: bool) -> String {
    let Line { file, name, .. } = *line;
    let has_text = |bytes| kiln_frontend::decode_source(bytes) == file.text;
    let is_file = || {
        fs::metadata(name).is_ok_and(|found| found.is_file()) && fs::read(name).is_ok_and(has_text)
    };
    let path = if name != file.name || line.number != line.index {
        None
    } else if is_file() {
        path::absolute(name).ok().filter(|_| is_absolute)
    } else {
        save(&file.text).ok()
    };
    path.map_or(name.into(), |path| path.display().to_string())
}

/// In the cache, or else among the system's temporary files.
fn save(text: &str) -> io::Result<PathBuf> {
    static SAVED: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let name = format!("{}.cl", &blake3::hash(text.as_bytes()).to_hex()[..16]);
    let mut saved = SAVED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(path) = saved.get(&name) {
        return Ok(path.clone());
    }
    let write = |folder: PathBuf| {
        let mut file = tempfile::Builder::new()
            .prefix("kiln-")
            .suffix(".cl")
            .tempfile_in(folder)?;
        file.write_all(text.as_bytes()).map(|()| file)
    };
    let path = match cache_directory() {
        Some(cache) => {
            let folder = path::absolute(cache.join("sources"))?;
            fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&folder)?;
            let path = folder.join(&name);
            write(folder)?.persist(&path).map(|_| path)?
        }
        None => write(std::env::temp_dir())?.keep()?.1,
    };
    Ok(saved.entry(name).or_insert(path).clone())
}
