//! Takes the library members that device code needs, as a linker does with archives.

use super::summary::Symbol;
use super::unit::{Supplier, Unit};
use crate::device::abi::{Name, RPC_CLIENTS, starts_with_any};
use crate::device::environment::Environment;
use crate::ffi::llvm::Linkage;
use crate::report::diagnostics;
use crate::select::DeviceInput;
use crate::session::in_order;
use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Start the names that libomptarget looks up in offlink's own libraries.
const LOOKED_UP_PREFIXES: [&str; 3] = ["__omp_rtl_", RPC_CLIENTS[0], RPC_CLIENTS[1]];

/// An input's place on the link line. The libraries that offlink adds come after those of the line.
type Position = usize;

/// The inputs taken so far, and what they define.
pub struct Extraction<'a> {
    environment: &'a Environment<'a>,
    taken: Vec<(Position, Unit)>,
    defined: FxHashSet<Name>,
    /// The lazy inputs, whether taken or not.
    members: Vec<(Position, Unit)>,
    /// The first of `members` that defines each name.
    offered: FxHashMap<Name, usize>,
    next_position: Position,
    /// Whether members that are an OpenMP runtime are passed over, because the user has chosen another.
    pub skips_runtimes: bool,
}

impl<'a> Extraction<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        let (taken, defined, members, offered) = Default::default();
        Extraction { environment, taken, defined, members, offered, next_position: 0, skips_runtimes: false }
    }

    /// Takes the inputs that are not lazy, and the lazy ones that anything taken needs.
    pub fn add(&mut self, inputs: Vec<DeviceInput>) -> Result<()> {
        for (position, unit) in self.read_next(inputs, Supplier::Build)? {
            if !unit.input.is_lazy {
                self.defined.extend(unit.definitions().cloned());
                self.taken.push((position, unit));
            } else if !(self.skips_runtimes && unit.is_runtime()) {
                for name in unit.definitions() {
                    self.offered.entry(name.clone()).or_insert(self.members.len());
                }
                self.members.push((position, unit));
            }
        }
        self.take_members(Symbol::is_required)
    }

    /// Takes offlink's own libraries or the vendors'. They export only what libomptarget looks up, and an archive
    /// member that defines one of their weak symbols wins.
    pub fn add_fallbacks(&mut self, inputs: Vec<DeviceInput>, supplier: Supplier) -> Result<()> {
        let mut weak = FxHashSet::default();
        for (position, mut unit) in self.read_next(inputs, supplier)? {
            for symbol in unit.summary.symbols.iter_mut().filter(|symbol| symbol.is_global_definition()) {
                symbol.is_public &= starts_with_any(&symbol.name, &LOOKED_UP_PREFIXES);
                if symbol.linkage == Linkage::Weak {
                    weak.insert(symbol.name.clone());
                } else {
                    self.defined.insert(symbol.name.clone());
                }
            }
            self.taken.push((position, unit));
        }
        self.take_members(|symbol| symbol.is_required() || weak.contains(&symbol.name))?;
        self.defined.extend(weak);
        Ok(())
    }

    /// Takes the members that define these names, as a linker's `-u` does.
    pub fn require(&mut self, names: &[Name]) -> Result<()> {
        for name in names {
            if let Some(member) = self.choose_member(name) {
                self.taken.extend(self.read(vec![member], Supplier::Build)?);
                self.take_members(Symbol::is_required)?;
            }
        }
        Ok(())
    }

    /// Gives some inputs other code, which must define the same names. Each is named by its index in `units`.
    pub fn replace_code(&mut self, changes: Vec<(usize, Vec<u8>)>) -> Result<()> {
        let changed = |(at, code): (usize, Vec<u8>)| {
            let (position, unit) = &self.taken[at];
            let input = DeviceInput { code: code.leak(), ..unit.input.clone() };
            Ok((at, (*position, Unit::read(self.environment, input, unit.supplier)?)))
        };
        for (at, unit) in in_order(changes.into_par_iter().with_max_len(1).map(changed).collect())? {
            self.taken[at] = unit;
        }
        Ok(())
    }

    fn take_members(&mut self, asks_for_member: impl Fn(&Symbol) -> bool) -> Result<()> {
        // In rounds, so that the members of a round are read in parallel.
        let mut searched = 0;
        while searched < self.taken.len() {
            let symbols = self.taken[searched..].iter().flat_map(|(_, unit)| &unit.summary.symbols);
            let wanted = symbols.filter(|symbol| asks_for_member(symbol) && self.offered.contains_key(&symbol.name));
            let names: Vec<_> = wanted.map(|symbol| symbol.name.clone()).collect();
            let members = names.iter().filter_map(|name| self.choose_member(name)).collect();
            searched = self.taken.len();
            self.taken.extend(self.read(members, Supplier::Build)?);
        }
        Ok(())
    }

    /// The member to take for a name, unless that is defined already. From now on its names count as defined.
    fn choose_member(&mut self, name: &[u8]) -> Option<(Position, DeviceInput)> {
        let (position, member) = &self.members[*self.offered.get(name).filter(|_| !self.defined.contains(name))?];
        self.defined.extend(member.definitions().cloned());
        Some((*position, DeviceInput { is_lazy: false, ..member.input.clone() }))
    }

    /// Reads inputs that follow all earlier ones on the line.
    fn read_next(&mut self, inputs: Vec<DeviceInput>, supplier: Supplier) -> Result<Vec<(Position, Unit)>> {
        let inputs: Vec<_> = (self.next_position..).zip(inputs).collect();
        self.next_position += inputs.len();
        self.read(inputs, supplier)
    }

    fn read(&self, inputs: Vec<(Position, DeviceInput)>, supplier: Supplier) -> Result<Vec<(Position, Unit)>> {
        let read = |(position, input)| Ok((position, Unit::read(self.environment, input, supplier)?));
        in_order(inputs.into_par_iter().with_max_len(1).map(read).collect())
    }

    /// The inputs taken, in the order in which they were taken.
    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.taken.iter().map(|(_, unit)| unit)
    }

    pub fn runtime(&self) -> Option<&Unit> {
        self.units().find(|unit| unit.is_runtime())
    }

    pub fn symbols(&self) -> impl Iterator<Item = (&Unit, &Symbol)> {
        self.units().flat_map(|unit| unit.summary.symbols.iter().map(move |symbol| (unit, symbol)))
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.defined.contains(name)
    }

    /// The names that nothing taken defines, with the inputs that refer to them.
    pub fn missing(&self) -> impl Iterator<Item = (&Unit, &[u8])> {
        let is_missing = |(_, symbol): &(_, &Symbol)| symbol.is_required() && !self.defines(&symbol.name);
        self.symbols().filter(is_missing).map(|(unit, symbol)| (unit, &*symbol.name))
    }

    /// A weak definition does not pull in a member, here as on the host. The stock wrapper links the member anyway.
    pub fn warn_of_unused_overrides(&self) {
        let is_strong = |symbol: &Symbol| symbol.is_defined && symbol.linkage == Linkage::External;
        let strong: FxHashSet<_> =
            self.symbols().filter(|(_, symbol)| is_strong(symbol)).map(|(_, symbol)| &symbol.name).collect();
        for (unit, weak) in
            self.symbols().filter(|(_, symbol)| symbol.linkage == Linkage::Weak && !strong.contains(&symbol.name))
        {
            let Some((_, member)) = self.offered.get(&weak.name).map(|&at| &self.members[at]) else { continue };
            if member.summary.symbols.iter().any(|symbol| symbol.name == weak.name && is_strong(symbol)) {
                diagnostics::warning(format_args!(
                    "the weak device definition of {} in {} is used, since nothing pulls in the strong one of {}: \
                     to use that, link its archive with --whole-archive",
                    diagnostics::demangle(&weak.name),
                    unit.input.origin,
                    member.input.origin
                ));
            }
        }
    }

    /// The inputs taken, in the order of the line. The definitions of `kept` stay in the image though nothing uses them.
    pub fn finish(mut self, kept: &[Name]) -> Vec<Unit> {
        for name in kept {
            let symbols = self.taken.iter_mut().flat_map(|(_, unit)| &mut unit.summary.symbols);
            symbols.filter(|own| own.name == *name && own.is_global_definition()).for_each(|own| own.is_public = true);
        }
        self.taken.sort_by_key(|(position, _)| *position);
        self.taken.into_iter().map(|(_, unit)| unit).collect()
    }
}
