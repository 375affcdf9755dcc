//! Completes a group's inputs with the library members that its device code needs, the OpenMP runtime among them.

use super::Environment;
use super::summary::{self, Depth, Name, RUNTIME_PREFIX, Summary, Symbol};
use crate::ffi::llvm::Linkage;
use crate::input::in_order;
use crate::select::DeviceInput;
use crate::session::diagnostics;
use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Unit {
    pub input: DeviceInput,
    pub summary: Summary,
}

/// The inputs taken so far, and what they define.
pub struct Extraction<'a> {
    environment: &'a Environment<'a>,
    /// With their places on the line.
    units: Vec<(usize, Unit)>,
    defined: FxHashSet<Name>,
    members: Vec<(usize, Unit)>,
    /// The first of `members` that defines each name.
    offered: FxHashMap<Name, usize>,
    places_used: usize,
}

impl<'a> Extraction<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        let (defined, offered) = Default::default();
        Extraction { environment, units: Vec::new(), defined, members: Vec::new(), offered, places_used: 0 }
    }

    /// Takes the inputs that are not lazy, and the lazy ones that anything taken needs.
    pub fn add(&mut self, inputs: Vec<DeviceInput>) -> Result<()> {
        let placed: Vec<_> = (self.places_used..).zip(inputs).collect();
        self.places_used += placed.len();
        for (place, unit) in self.summarize(placed)? {
            if unit.input.is_lazy {
                for name in definitions(&unit.summary) {
                    self.offered.entry(name).or_insert(self.members.len());
                }
                self.members.push((place, unit));
            } else {
                self.defined.extend(definitions(&unit.summary));
                self.units.push((place, unit));
            }
        }
        // In rounds, so that the members of a round are read in parallel.
        let mut searched = 0;
        while searched < self.units.len() {
            let mut needed = Vec::new();
            for symbol in self.units[searched..].iter().flat_map(|(_, unit)| &unit.summary.symbols) {
                let is_wanted = symbol.is_required() && !self.defined.contains(&symbol.name);
                if let Some((place, member)) =
                    self.offered.get(&symbol.name).filter(|_| is_wanted).map(|&at| &self.members[at])
                {
                    self.defined.extend(definitions(&member.summary));
                    needed.push((*place, DeviceInput { is_lazy: false, ..member.input.clone() }));
                }
            }
            searched = self.units.len();
            self.units.extend(self.summarize(needed)?);
        }
        Ok(())
    }

    fn summarize(&self, inputs: Vec<(usize, DeviceInput)>) -> Result<Vec<(usize, Unit)>> {
        let read = |(place, input): (usize, DeviceInput)| {
            let summary =
                summary::summarize(self.environment, &input, if input.is_lazy { Depth::Names } else { Depth::Full })?;
            Ok((place, Unit { input, summary }))
        };
        in_order(inputs.into_par_iter().with_max_len(1).map(read).collect())
    }

    /// An input that calls the OpenMP runtime, if no input provides it.
    pub fn user_of_missing_runtime(&self) -> Option<&str> {
        let is_missing = |symbol: &Symbol| {
            symbol.is_required()
                && symbol.name.starts_with(RUNTIME_PREFIX.as_bytes())
                && !self.defined.contains(&symbol.name)
        };
        let mut units = self.units.iter().map(|(_, unit)| unit);
        let user = units.clone().find(|unit| unit.summary.symbols.iter().any(is_missing))?;
        (!units.any(Unit::is_runtime)).then_some(&*user.input.origin)
    }

    /// A weak definition does not pull in a member, here as on the host. The stock wrapper links the member anyway.
    pub fn warn_of_unused_overrides(&self) {
        let symbols =
            || self.units.iter().flat_map(|(_, unit)| unit.summary.symbols.iter().map(move |symbol| (unit, symbol)));
        let is_strong = |symbol: &Symbol| symbol.is_defined && symbol.linkage == Linkage::External;
        let strong: FxHashSet<_> =
            symbols().filter(|(_, symbol)| is_strong(symbol)).map(|(_, symbol)| &symbol.name).collect();
        for (unit, weak) in
            symbols().filter(|(_, symbol)| symbol.linkage == Linkage::Weak && !strong.contains(&symbol.name))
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

    /// The inputs taken, in the order of the line.
    pub fn finish(mut self) -> Vec<Unit> {
        self.units.sort_by_key(|(place, _)| *place);
        self.units.into_iter().map(|(_, unit)| unit).collect()
    }
}

impl Unit {
    /// Whether it is the OpenMP device runtime.
    pub fn is_runtime(&self) -> bool {
        let is_entry = |symbol: &Symbol| symbol.is_global_definition() && *symbol.name == *b"__kmpc_target_init";
        !self.summary.is_ready_made && self.summary.symbols.iter().any(is_entry)
    }
}

fn definitions(summary: &Summary) -> impl Iterator<Item = Name> {
    summary.symbols.iter().filter(|symbol| symbol.is_global_definition()).map(|symbol| symbol.name.clone())
}
