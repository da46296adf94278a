//! Files of numbers, in the type that a buffer wants.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use zip::ZipArchive;

use super::npy::{self, Contents, NpyFile};
use super::scalar::Scalar;
use super::table;

/// What a buffer's contents depend on, besides their spelling and type.
pub struct Origin<'a> {
    pub name: &'a str,
    pub seed: u64,
    /// What a path is relative to.
    pub folder: &'a Path,
    /// The most bytes that the buffer may have.
    pub limit: u64,
}

pub fn has_ending(text: &str, ending: &str) -> bool {
    let start = text.len().saturating_sub(ending.len());
    text.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
}

/// `FILE.npy`, `FILE.npz[:ARRAY]` or `FILE.csv[:COLUMN]`.
pub struct NumberFile<'a> {
    path: &'a str,
    part: Option<&'a str>,
}

impl<'a> NumberFile<'a> {
    pub fn named(text: &'a str) -> Option<NumberFile<'a>> {
        let has_parts = |path: &str| has_ending(path, ".npz") || has_ending(path, ".csv");
        let (path, part) = match has_parts(text) || has_ending(text, ".npy") {
            true => (text, None),
            false => {
                let (at, _) = text
                    .match_indices(':')
                    .find(|&(at, _)| has_parts(&text[..at]))?;
                (&text[..at], Some(&text[at + 1..]))
            }
        };
        Some(NumberFile { path, part })
    }

    /// Numbers of 64 bits, which NumPy makes by default, and those of a table become `wanted`.
    pub fn read(&self, wanted: Option<Scalar>, origin: &Origin) -> Result<NpyFile> {
        let path = &origin.folder.join(self.path);
        let mut file = if has_ending(self.path, ".csv") {
            let example = self.path;
            let scalar = wanted.with_context(|| {
                format!("nothing says what numbers it holds, so name their type, as in `float:{example}`")
            })?;
            table::read(path, self.part, scalar)?
        } else if has_ending(self.path, ".npz") {
            let context = || format!("`{}` is not a usable .npz file", path.display());
            let archive = File::open(path);
            let archive = archive.with_context(|| format!("cannot read `{}`", path.display()))?;
            self.member(ZipArchive::new(archive).with_context(context)?, origin)?
        } else {
            npy::read(path)?
        };
        if let (Contents::Numbers(given @ Scalar { size: 8, .. }), Some(wanted)) =
            (file.contents, wanted)
            && given != wanted
        {
            convert(&mut file, given, wanted)?;
        }
        Ok(file)
    }

    /// With no name given, it is the only one, or the one that is called as the argument is.
    fn member(&self, mut archive: ZipArchive<File>, origin: &Origin) -> Result<NpyFile> {
        let names = archive
            .file_names()
            .filter_map(|name| name.strip_suffix(".npy"));
        let names = Vec::from_iter(names.map(str::to_owned));
        let name = match (self.part, &names[..]) {
            (None, [only]) => only,
            (part, _) => part.unwrap_or(origin.name),
        };
        if !names.iter().any(|known| known == name) {
            bail!(
                "it has no array `{name}`; choose one, as in `{}:NAME`, of `{}`",
                self.path,
                names.join("`, `")
            );
        }
        let member = archive.by_name(&format!("{name}.npy"))?;
        // A number may take eight bytes here and one in the buffer, and there is a header.
        let (size, most) = (
            member.size(),
            origin.limit.saturating_mul(8).saturating_add(1 << 20),
        );
        ensure!(
            size <= most,
            "`{name}` has {size} bytes, which no buffer on this device holds"
        );
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize)?;
        let read = member
            .take(size + 1)
            .read_to_end(&mut bytes)
            .map_err(Into::into);
        (read.and_then(|_| npy::decode(bytes)))
            .with_context(|| format!("its array `{name}` is not usable"))
    }
}

/// In place, as no type is wider than `given`.
fn convert(file: &mut NpyFile, given: Scalar, wanted: Scalar) -> Result<()> {
    let (count, mut converted) = (file.bytes.len() / given.size, Vec::new());
    for index in 0..count {
        let number = given.decode(&file.bytes[index * given.size..][..given.size]);
        converted.clear();
        (wanted.encode(number.exact(), &mut converted))
            .with_context(|| format!("at {}", npy::subscripts(&file.shape, index as u64)))?;
        file.bytes[index * wanted.size..][..wanted.size].copy_from_slice(&converted);
    }
    file.bytes.truncate(count * wanted.size);
    file.bytes.shrink_to_fit();
    file.contents = Contents::Numbers(wanted);
    Ok(())
}
