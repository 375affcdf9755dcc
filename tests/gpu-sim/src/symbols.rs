//! What the names in an image's PTX files stand for.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::code::{Builtin, Callee};
use crate::ptx::{Linkage, Space};

#[derive(Clone, Copy)]
pub struct Symbol {
    /// `Generic` for a function.
    pub space: Space,
    /// Within `space`.
    pub address: u64,
    pub size: usize,
}

impl Symbol {
    pub fn function(callee: Callee) -> Self {
        Self { space: Space::Generic, address: callee.address(), size: 0 }
    }
}

/// The names that one file sees.
#[derive(Clone, Copy)]
pub struct FileScope<'a> {
    symbols: &'a Symbols<'a>,
    file: usize,
}

impl FileScope<'_> {
    pub fn find(self, name: &str) -> Result<Symbol> {
        let symbol = self.symbols.private[self.file].get(name).or_else(|| self.symbols.public.get(name));
        symbol.copied().with_context(|| format!("undefined symbol {name}"))
    }

    /// A `.shared` variable declared inside `function`.
    pub fn find_in_function(self, function: &str, name: &str) -> Option<Symbol> {
        self.symbols.in_functions.get(&(self.file, function, name)).copied()
    }
}

pub struct Symbols<'a> {
    public: FxHashMap<&'a str, Symbol>,
    private: Vec<FxHashMap<&'a str, Symbol>>,
    in_functions: FxHashMap<(usize, &'a str, &'a str), Symbol>,
}

impl<'a> Symbols<'a> {
    /// With only the driver's own functions.
    pub fn new(file_count: usize) -> Self {
        Self {
            public: Builtin::ALL.into_iter().map(|(name, id)| (name, Symbol::function(Callee::Builtin(id)))).collect(),
            private: vec![FxHashMap::default(); file_count],
            in_functions: FxHashMap::default(),
        }
    }

    pub fn define(&mut self, file: usize, name: &'a str, linkage: Linkage, symbol: Symbol) {
        if linkage == Linkage::Private { &mut self.private[file] } else { &mut self.public }.insert(name, symbol);
    }

    pub fn define_in_function(&mut self, file: usize, function: &'a str, name: &'a str, symbol: Symbol) {
        self.in_functions.insert((file, function, name), symbol);
    }

    pub fn seen_from(&'a self, file: usize) -> FileScope<'a> {
        FileScope { symbols: self, file }
    }
}
