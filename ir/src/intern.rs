//! Tables that give equal things equal numbers.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// A string interned in a [`Module`](crate::Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(crate) u32);

#[derive(Debug)]
pub(crate) struct Interner<T: ?Sized> {
    items: Vec<Arc<T>>,
    numbers: FxHashMap<Arc<T>, u32>,
}

impl<T: ?Sized + Eq + Hash> Interner<T> {
    pub fn intern(&mut self, item: impl Borrow<T> + Into<Arc<T>>) -> u32 {
        self.find(item.borrow()).unwrap_or_else(|| {
            let (item, number) = (item.into(), self.items.len() as u32);
            self.items.push(Arc::clone(&item));
            self.numbers.insert(item, number);
            number
        })
    }

    pub fn find(&self, item: &T) -> Option<u32> {
        self.numbers.get(item).copied()
    }

    pub fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

impl Interner<str> {
    pub fn intern_str(&mut self, text: &str) -> Symbol {
        let known = self.find(text);
        Symbol(known.unwrap_or_else(|| self.intern(Arc::<str>::from(text))))
    }
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Interner {
            items: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<T: ?Sized> Clone for Interner<T> {
    fn clone(&self) -> Self {
        Interner {
            items: self.items.clone(),
            numbers: self.numbers.clone(),
        }
    }
}
