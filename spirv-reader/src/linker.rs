//! Gives each function and variable its symbol, and keeps the list of those that are still to be read.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::instruction::Id;
use crate::unit::Unit;

/// The number of a module, and an id in it.
type Item = (usize, Id);

pub struct Linker<'u, 'w> {
    units: &'u [Unit<'w>],
    exports: FxHashMap<String, Item>,
    symbols: FxHashMap<Item, String>,
    wanted: VecDeque<Item>,
    /// The text for each function that no module defines, by its symbol.
    declarations: BTreeMap<String, String>,
}

pub fn quoted(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | ..b' ' | 127.. => format!("\\{byte:02X}"),
        _ => char::from(byte).into(),
    };
    format!("@\"{}\"", String::from_iter(name.bytes().map(escape)))
}

impl<'u, 'w> Linker<'u, 'w> {
    pub fn new(units: &'u [Unit<'w>]) -> Self {
        let mut linker = Linker {
            units,
            exports: FxHashMap::default(),
            symbols: FxHashMap::default(),
            wanted: VecDeque::new(),
            declarations: BTreeMap::new(),
        };
        for unit in units {
            for &id in unit.functions.keys().chain(unit.globals.keys()) {
                if let Some((name, false)) = unit.linkage(id) {
                    linker.exports.entry(name).or_insert((unit.number, id));
                }
            }
            for (id, name) in &unit.kernels {
                linker.symbols.insert((unit.number, *id), quoted(name));
                linker.wanted.push_back((unit.number, *id));
            }
        }
        linker
    }

    /// That of a function or a variable, which is then read in its turn.
    pub fn symbol(&mut self, unit: &Unit, id: Id) -> String {
        let import = unit
            .linkage(id)
            .filter(|linkage| linkage.1)
            .map(|linkage| linkage.0);
        let export = import
            .as_ref()
            .and_then(|name| self.exports.get(name).copied());
        let (number, id) = export.unwrap_or((unit.number, id));
        let symbol = self.symbols.entry((number, id)).or_insert_with(|| {
            self.wanted.push_back((number, id));
            let name = self.units[number].names.get(&id).map_or("", String::as_str);
            quoted(
                &import
                    .filter(|_| export.is_none())
                    .unwrap_or(format!("{name}.{number}.{id}")),
            )
        });
        symbol.clone()
    }

    pub fn next_wanted(&mut self) -> Option<(&'u Unit<'w>, Id)> {
        let (number, id) = self.wanted.pop_front()?;
        Some((&self.units[number], id))
    }

    /// `signature` is what follows the symbol.
    pub fn declare(&mut self, symbol: &str, signature: &str) {
        let text = || format!("llvm.func spir_funccc {symbol}{signature}\n");
        self.declarations.entry(symbol.into()).or_insert_with(text);
    }

    pub fn declarations(&self) -> String {
        self.declarations.values().map(String::as_str).collect()
    }
}
