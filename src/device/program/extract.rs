//! Completes a group's inputs with the library members that its device code needs, the OpenMP runtime among them.

use super::summary::{self, Depth, Summary, Symbol};
use super::unit::Unit;
use crate::device::abi::{
    NVIDIAS_STRUCTOR_KERNELS, Name, RPC_CLIENTS, is_cuda_runtime_name, is_nvidia_driver_name, is_runtime_name,
    starts_with_any,
};
use crate::device::environment::Environment;
use crate::ffi::llvm::{Context, Linkage};
use crate::input::in_order;
use crate::report::diagnostics;
use crate::select::DeviceInput;
use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::env;
use std::path::Path;

/// What libomptarget looks up in offlink's own libraries.
const HOSTS_PREFIXES: [&str; 3] = ["__omp_rtl_", RPC_CLIENTS[0], RPC_CLIENTS[1]];
/// The device linker defines these, or else LLVM answers them.
const LINKERS_PREFIXES: [&str; 7] =
    ["__start_", "__stop_", "__init_array_", "__fini_array_", "__ehdr_", "__nvvm_", "_DYNAMIC"];

/// The inputs taken so far, and what they define.
pub struct Extraction<'a> {
    environment: &'a Environment<'a>,
    /// The inputs taken, each with its position on the link line.
    units: Vec<(usize, Unit)>,
    defined: FxHashSet<Name>,
    members: Vec<(usize, Unit)>,
    /// The first of `members` that defines each name.
    offered: FxHashMap<Name, usize>,
    places_used: usize,
    /// The positions of the fallbacks: offlink's own libraries and the vendors', of which a program uses little.
    fallbacks: Vec<usize>,
    /// Whether members that are an OpenMP runtime are passed over, because the user has chosen another.
    pub skips_runtimes: bool,
}

impl<'a> Extraction<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        let (defined, offered) = Default::default();
        let (units, members, fallbacks) = Default::default();
        Extraction { environment, units, defined, members, offered, fallbacks, places_used: 0, skips_runtimes: false }
    }

    /// Takes the inputs that are not lazy, and the lazy ones that anything taken needs.
    pub fn add(&mut self, inputs: Vec<DeviceInput>) -> Result<()> {
        for (place, unit) in self.place(inputs)? {
            if unit.input.is_lazy {
                if self.skips_runtimes && unit.is_runtime() {
                    continue;
                }
                for name in definitions(&unit.summary) {
                    self.offered.entry(name).or_insert(self.members.len());
                }
                self.members.push((place, unit));
            } else {
                self.defined.extend(definitions(&unit.summary));
                self.units.push((place, unit));
            }
        }
        self.take_members(Symbol::is_required)
    }

    /// Takes offlink's own libraries or the vendors'. They export only what libomptarget looks up, and an archive
    /// member that defines one of their weak symbols wins.
    pub fn add_fallbacks(&mut self, inputs: Vec<DeviceInput>) -> Result<()> {
        let mut weak = FxHashSet::default();
        for (place, mut unit) in self.place(inputs)? {
            for symbol in unit.summary.symbols.iter_mut().filter(|symbol| symbol.is_global_definition()) {
                symbol.is_public &= starts_with_any(&symbol.name, &HOSTS_PREFIXES);
                if symbol.linkage == Linkage::Weak {
                    weak.insert(symbol.name.clone());
                } else {
                    self.defined.insert(symbol.name.clone());
                }
            }
            self.fallbacks.push(place);
            self.units.push((place, unit));
        }
        self.take_members(|symbol| symbol.is_required() || weak.contains(&symbol.name))?;
        self.defined.extend(weak);
        Ok(())
    }

    /// Takes the members that define these names, as a linker's `-u` does.
    pub fn require(&mut self, names: &[Name]) -> Result<()> {
        for name in names {
            if let Some(&at) = self.offered.get(name).filter(|_| !self.defined.contains(name)) {
                let (place, member) = &self.members[at];
                self.defined.extend(definitions(&member.summary));
                self.units
                    .extend(self.summarize(vec![(*place, DeviceInput { is_lazy: false, ..member.input.clone() })])?);
                self.take_members(Symbol::is_required)?;
            }
        }
        Ok(())
    }

    fn place(&mut self, inputs: Vec<DeviceInput>) -> Result<Vec<(usize, Unit)>> {
        let placed: Vec<_> = (self.places_used..).zip(inputs).collect();
        self.places_used += placed.len();
        self.summarize(placed)
    }

    fn take_members(&mut self, asks_for_member: impl Fn(&Symbol) -> bool) -> Result<()> {
        // In rounds, so that the members of a round are read in parallel.
        let mut searched = 0;
        while searched < self.units.len() {
            let mut needed = Vec::new();
            for symbol in self.units[searched..].iter().flat_map(|(_, unit)| &unit.summary.symbols) {
                let is_wanted = asks_for_member(symbol) && !self.defined.contains(&symbol.name);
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
        let read = |(place, mut input): (usize, DeviceInput)| {
            let file = input.origin.clone();
            input.origin = source_of_temporary(&file, "").unwrap_or(input.origin);
            let mut summary =
                summary::summarize(self.environment, &input, if input.is_lazy { Depth::Names } else { Depth::Full })?;
            input.code = summary.lowered.take().map_or(input.code, |code| code.leak());
            input.origin = source_of_temporary(&file, &summary.source).unwrap_or(input.origin);
            Ok((place, Unit { input, summary }))
        };
        in_order(inputs.into_par_iter().with_max_len(1).map(read).collect())
    }

    /// The names that nothing taken defines, with the inputs that refer to them.
    pub fn missing(&self) -> impl Iterator<Item = (&Unit, &[u8])> {
        let is_missing = |(_, symbol): &(_, &Symbol)| symbol.is_required() && !self.defined.contains(&symbol.name);
        self.symbols().filter(is_missing).map(|(unit, symbol)| (unit, &*symbol.name))
    }

    /// The missing names that `is_wanted` accepts, without those that only unused code of a library refers to.
    pub fn needed(&self, is_wanted: impl Fn(&[u8]) -> bool) -> BTreeSet<Name> {
        let is_needed = |name: &[u8]| !self.defined.contains(name) && is_wanted(name);
        // LLVM adds the calls that attributes name as it generates code.
        let is_hook = |word: &&Name| word.starts_with(b"__cyg_profile_") || ***word == *b"mcount";
        let hooks = self.symbols().flat_map(|(_, symbol)| &symbol.assembly).filter(is_hook);
        let mut needed: BTreeSet<_> = hooks.filter(|name| is_needed(name)).cloned().collect();
        if !self.missing().any(|(_, name)| is_wanted(name)) {
            return needed;
        }
        let mut in_libraries = FxHashMap::default();
        for (index, (_, unit)) in self.units.iter().enumerate().filter(|(_, placed)| self.is_library(placed)) {
            for (id, symbol) in
                unit.summary.symbols.iter_enumerated().filter(|(_, symbol)| symbol.is_global_definition())
            {
                in_libraries.entry(&symbol.name).or_insert((index, id));
            }
        }
        let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, (_, unit)) in self.units.iter().enumerate().filter(|(_, placed)| !self.is_library(placed)) {
            pending.extend(
                unit.summary.symbols.iter_enumerated().filter(|(_, own)| !own.is_emitted()).map(|(id, _)| (index, id)),
            );
        }
        while let Some((index, id)) = pending.pop() {
            let unit = &self.units[index].1;
            let symbol = &unit.summary.symbols[id];
            // LLVM's runtime names `stdout` in assertions that fold away. Adding our `stdout` for those would make
            // every program seem to print.
            let is_for_assertions = *symbol.name == *b"stdout" && unit.is_runtime();
            if symbol.is_required() && is_needed(&symbol.name) && !is_for_assertions {
                needed.insert(symbol.name.clone());
            }
            let definition = in_libraries.get(&symbol.name).copied().filter(|_| !symbol.is_emitted());
            let references = symbol.references.iter().map(|reference| (index, reference.symbol));
            pending.extend(references.chain(definition).filter(|&next| seen.insert(next)));
        }
        needed
    }

    fn is_library(&self, (place, unit): &(usize, Unit)) -> bool {
        self.fallbacks.contains(place) || unit.is_runtime()
    }

    /// The inputs taken that are neither the OpenMP runtime nor fallbacks.
    pub fn program(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|placed| !self.is_library(placed)).map(|(_, unit)| unit)
    }

    /// The names that the program refers to, and that only fallbacks define.
    pub fn left_to_fallbacks(&self) -> BTreeSet<Name> {
        let fallbacks = self.units.iter().filter(|(place, _)| self.fallbacks.contains(place));
        let mut offered: FxHashSet<_> = fallbacks.flat_map(|(_, unit)| definitions(&unit.summary)).collect();
        for name in self.program().flat_map(|unit| definitions(&unit.summary)) {
            offered.remove(&name);
        }
        let symbols = self.program().flat_map(|unit| &unit.summary.symbols);
        symbols.filter(|symbol| offered.contains(&symbol.name)).map(|symbol| symbol.name.clone()).collect()
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.defined.contains(name)
    }

    /// Makes undefined weak references null, since the GPUs' linkers refuse them, or leave them to a loader that does.
    /// If nvlink has inputs that may define them, they become strong references instead, since ptxas accepts no weak
    /// ones.
    pub fn settle_absent_weak_symbols(&mut self, nvlink_may_define: bool) -> Result<()> {
        let is_absent = |name: &[u8]| {
            let is_linkers = starts_with_any(name, &LINKERS_PREFIXES);
            let is_nvidias = is_cuda_runtime_name(name) || is_nvidia_driver_name(name);
            let is_in_assembly =
                || self.units().any(|unit| unit.summary.assembly.iter().flatten().any(|word| **word == *name));
            !(self.defined.contains(name) || is_linkers || is_nvidias || is_in_assembly())
        };
        let mut changed = Vec::new();
        for (place, unit) in self.units.iter().filter(|(_, unit)| !unit.summary.is_ready_made) {
            let has_absent =
                unit.summary.symbols.iter().any(|own| own.linkage == Linkage::ExternalWeak && is_absent(&own.name));
            if has_absent && !unit.is_runtime() && !self.fallbacks.contains(place) {
                let context = Context::new(self.environment.toolchain.llvm);
                let mut module = context.parse_bitcode(unit.input.code)?;
                if nvlink_may_define {
                    let weak = module.globals().into_iter().filter(|own| own.linkage() == Linkage::ExternalWeak);
                    weak.filter(|own| is_absent(&own.name())).for_each(|own| own.set_linkage(Linkage::External));
                } else {
                    module.remove_weak_declarations(is_absent);
                }
                changed.push((*place, DeviceInput { code: module.to_bitcode().leak(), ..unit.input.clone() }));
            }
        }
        self.units.retain(|(place, _)| changed.iter().all(|other| other.0 != *place));
        self.units.extend(self.summarize(changed)?);
        Ok(())
    }

    fn symbols(&self) -> impl Iterator<Item = (&Unit, &Symbol)> {
        self.units.iter().flat_map(|(_, unit)| unit.summary.symbols.iter().map(move |symbol| (unit, symbol)))
    }

    /// Whether any input taken has constructors, and whether any has destructors. In a cubin, the sign is the kernel
    /// that runs them.
    pub fn has_structors(&self) -> [bool; 2] {
        [0, 1].map(|list| {
            self.defined.contains(NVIDIAS_STRUCTOR_KERNELS[list].as_bytes())
                || self.units.iter().any(|(_, unit)| !unit.summary.structors[list].is_empty())
        })
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().map(|(_, unit)| unit)
    }

    pub fn runtime(&self) -> Option<&Unit> {
        self.units().find(|unit| unit.is_runtime())
    }

    /// An input that calls the OpenMP runtime, if no input provides it.
    pub fn user_of_missing_runtime(&self) -> Option<&str> {
        let (user, _) = self.missing().find(|(_, name)| is_runtime_name(name))?;
        self.runtime().is_none().then_some(&*user.input.origin)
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
            let symbols = self.units.iter_mut().flat_map(|(_, unit)| &mut unit.summary.symbols);
            symbols.filter(|own| own.name == *name && own.is_global_definition()).for_each(|own| own.is_public = true);
        }
        self.units.sort_by_key(|(place, _)| *place);
        self.units.into_iter().map(|(_, unit)| unit).collect()
    }
}

fn definitions(summary: &Summary) -> impl Iterator<Item = Name> {
    summary.symbols.iter().filter(|symbol| symbol.is_global_definition()).map(|symbol| symbol.name.clone())
}

/// A command that compiles and links gives us `/tmp/main-1f2e3d.o`, which is gone when the user reads about it.
fn source_of_temporary(origin: &str, source: &str) -> Option<String> {
    let (stem, random) = origin.strip_suffix(".o")?.rsplit_once('-')?;
    let is_random = random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem = Path::new(stem).strip_prefix(env::temp_dir()).ok().filter(|_| is_random)?.to_str()?;
    let has_stem = Path::new(source).file_stem().and_then(|own| own.to_str()).is_some_and(|own| stem.starts_with(own));
    Some(if has_stem { source.into() } else { format!("the source file {stem}") })
}
