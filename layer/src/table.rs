//! Side records of the driver's objects, by their handles.

use std::ffi::c_void;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A record leaves the table before it is dropped, as dropping it may call the driver.
pub struct Table<T>(RwLock<FxHashMap<usize, T>>);

impl<T: Clone> Table<T> {
    pub const fn new() -> Table<T> {
        Table(RwLock::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    fn read(&self) -> RwLockReadGuard<'_, FxHashMap<usize, T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, FxHashMap<usize, T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, handle: *mut c_void) -> Option<T> {
        self.read().get(&handle.addr()).cloned()
    }

    pub fn all(&self) -> Vec<T> {
        self.read().values().cloned().collect()
    }

    /// Gives the record that this one replaces.
    pub fn insert(&self, handle: *mut c_void, record: T) -> Option<T> {
        self.write().insert(handle.addr(), record)
    }

    /// The first record that any thread brings is the one that all get.
    pub fn get_or_insert(&self, handle: *mut c_void, record: &T) -> T {
        let mut table = self.write();
        let kept = table.entry(handle.addr()).or_insert_with(|| record.clone());
        kept.clone()
    }

    pub fn remove(&self, handle: *mut c_void) -> Option<T> {
        self.remove_if(handle, |_| true)
    }

    pub fn remove_if(&self, handle: *mut c_void, is_due: impl FnOnce(&T) -> bool) -> Option<T> {
        let mut table = self.write();
        let is_due = table.get(&handle.addr()).is_some_and(is_due);
        is_due.then(|| table.remove(&handle.addr())).flatten()
    }

    pub fn remove_all(&self, is_due: impl Fn(&T) -> bool) -> Vec<T> {
        let mut table = self.write();
        let removed = table.extract_if(|_, record| is_due(record));
        removed.map(|(_, record)| record).collect()
    }
}
