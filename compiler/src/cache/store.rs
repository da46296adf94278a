//! A bounded folder of entries, which any number of processes may use at once with no lock.
//!
//! An entry is written under another name and then renamed, so it is there whole or not at all.
//! It starts with a checksum of its name and contents, which finds what a crash of the machine or
//! of the disk has left. Entries are spread over a few shelves, and a writer trims only its own
//! shelf, so that no write has to list them all.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::{Hash, OUT_LEN};

/// One for each first digit of a name.
const SHELVES: u64 = 16;
/// What the smallest entry counts as. This bounds their number, and so the time to list a shelf.
const LEAST_CHARGE: u64 = 16 << 10;
const UNFINISHED: &str = "unfinished-";

pub struct Store {
    folder: PathBuf,
    shelf_bytes: u64,
}

impl Store {
    pub fn new(folder: PathBuf, capacity: u64) -> Store {
        Store {
            // The program may change its directory later.
            folder: std::path::absolute(&folder).unwrap_or(folder),
            shelf_bytes: capacity / SHELVES,
        }
    }

    fn shelf(&self, name: Hash) -> PathBuf {
        self.folder.join(&name.to_hex()[..1])
    }

    fn path(&self, name: Hash) -> PathBuf {
        self.shelf(name).join(name.to_hex().as_str())
    }

    /// [`Self::read`] may still find the entry damaged.
    pub fn has(&self, name: Hash) -> bool {
        self.path(name).is_file()
    }

    pub fn read(&self, name: Hash) -> Option<Vec<u8>> {
        let path = self.path(name);
        // Opening a pipe would wait for ever.
        let mut file = File::open(path.is_file().then_some(path)?).ok()?;
        let metadata = file.metadata().ok()?;
        // Entries hold code that is run, so another user's are not trusted.
        let is_trusted = [0, rustix::process::geteuid().as_raw()].contains(&metadata.uid());
        if !is_trusted || metadata.len() > self.shelf_bytes {
            return None;
        }
        let (mut stored_sum, mut contents) = ([0; OUT_LEN], Vec::new());
        file.read_exact(&mut stored_sum).ok()?;
        file.read_to_end(&mut contents).ok()?;
        // Marks it as used. A read-only cache still serves.
        let _ = file.set_modified(SystemTime::now());
        (checksum(name, &contents) == stored_sum).then_some(contents)
    }

    pub fn write(&self, name: Hash, contents: &[u8]) -> io::Result<()> {
        let length = (OUT_LEN + contents.len()) as u64;
        let room = self.shelf_bytes.checked_sub(length.max(LEAST_CHARGE));
        let room = room.ok_or(io::ErrorKind::FileTooLarge)?;
        let shelf = self.shelf(name);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&shelf)?;
        trim(&shelf, room)?;
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .tempfile_in(shelf)?;
        file.write_all(checksum(name, contents).as_bytes())?;
        file.write_all(contents)?;
        file.persist(self.path(name))?;
        Ok(())
    }
}

fn checksum(name: Hash, contents: &[u8]) -> Hash {
    blake3::keyed_hash(name.as_bytes(), contents)
}

/// Keeps the most recently used files that fit in `room`. What a killed writer left ages and goes
/// like any entry, and files that are not Kiln's stay.
fn trim(shelf: &Path, room: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_ours = name.starts_with(UNFINISHED) || Hash::from_hex(&name).is_ok();
        let metadata = entry.metadata().ok().filter(|_| is_ours)?;
        Some((metadata.modified().ok()?, metadata.len(), name))
    };
    let mut files: Vec<_> = shelf.read_dir()?.flatten().filter_map(describe).collect();
    files.sort_unstable();
    let mut used = 0;
    for (_, length, name) in files.into_iter().rev() {
        used += length.max(LEAST_CHARGE);
        if used > room {
            // Another writer may have been quicker.
            let _ = fs::remove_file(shelf.join(name));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use tempfile::TempDir;

    use super::*;

    /// A shelf holds four small entries.
    fn small_store() -> (TempDir, Store) {
        let folder = TempDir::new().unwrap();
        let store = Store::new(folder.path().join("a/b"), 4 * LEAST_CHARGE * SHELVES);
        (folder, store)
    }

    /// All lie on one shelf.
    fn name(number: u8) -> Hash {
        let mut bytes = [number; OUT_LEN];
        bytes[0] = 0;
        Hash::from_bytes(bytes)
    }

    fn set_age(path: &Path, minutes: u64) {
        let then = SystemTime::now() - Duration::from_secs(60 * minutes);
        File::open(path).unwrap().set_modified(then).unwrap();
    }

    #[test]
    fn a_damaged_entry_is_a_miss_and_is_mended() {
        let (_folder, store) = small_store();
        store.write(name(1), b"contents").unwrap();
        store.write(name(2), b"contents").unwrap();
        let [whole, another] = [1, 2].map(|n| fs::read(store.path(name(n))).unwrap());
        let mut damaged = vec![another, [&whole[..], b"\0"].concat()];
        for at in 0..whole.len() {
            damaged.extend([whole[..at].to_vec(), whole.clone()]);
            damaged.last_mut().unwrap()[at] ^= 1;
        }
        for bytes in damaged {
            fs::write(store.path(name(1)), bytes).unwrap();
            assert_eq!(store.read(name(1)), None);
        }
        store.write(name(1), b"contents").unwrap();
        assert_eq!(store.read(name(1)).unwrap(), b"contents");
    }

    #[test]
    fn the_least_recently_used_entries_make_room() {
        let (_folder, store) = small_store();
        for number in 0..4 {
            store.write(name(number), b"small").unwrap();
            set_age(&store.path(name(number)), 10 - u64::from(number));
        }
        assert!(store.read(name(0)).is_some());
        store.write(name(4), &[0; LEAST_CHARGE as usize]).unwrap();
        let kept = [0, 1, 2, 3, 4].map(|number| store.read(name(number)).is_some());
        assert_eq!(kept, [true, false, false, true, true]);
        assert!(
            store
                .write(name(5), &[0; 4 * LEAST_CHARGE as usize])
                .is_err()
        );
    }

    #[test]
    fn a_killed_writers_file_goes_in_time_and_a_strangers_stays() {
        let (_folder, store) = small_store();
        store.write(name(0), b"small").unwrap();
        let files = ["unfinished-a1b2c3", "notes.txt"].map(|file| store.shelf(name(0)).join(file));
        for file in &files {
            fs::write(file, "half an ent").unwrap();
            set_age(file, 5);
        }
        (1..4).for_each(|number| store.write(name(number), b"small").unwrap());
        assert_eq!(files.map(|file| file.exists()), [false, true]);
    }

    #[test]
    fn a_reader_among_writers_sees_one_whole_entry() {
        let (_folder, store) = small_store();
        let contents = |writer: u8| vec![writer; 1000 * usize::from(writer)];
        thread::scope(|scope| {
            for writer in 1..=4 {
                let store = &store;
                scope.spawn(move || {
                    for _ in 0..50 {
                        // A full shelf may cost a writer its unfinished file.
                        let _ = store.write(name(0), &contents(writer));
                        let read = store.read(name(0));
                        assert!(read.is_none_or(|read| read == contents(read[0])));
                    }
                });
            }
        });
        store.write(name(0), b"last").unwrap();
        assert_eq!(store.read(name(0)).unwrap(), b"last");
        assert_eq!(store.shelf(name(0)).read_dir().unwrap().count(), 1);
    }
}
