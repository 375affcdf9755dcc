//! How each host linker chooses archive members. They differ where several members define one symbol.
//! `tests/link/members.rs` checks all four against the real linkers' map files.

use super::symbols::{Strength, Symbols};
use crate::cli::Family;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::ops::Range;

/// One appearance of a file on the line.
pub struct Mention {
    pub objects: Range<usize>,
    /// Whether its objects are linked only when a symbol needs them.
    pub is_lazy: bool,
    pub is_as_needed: bool,
    /// The same number for the files of one group.
    pub group: Option<usize>,
}

/// Whether the linker takes each object.
pub fn resolve<'a>(
    mentions: &[Mention],
    symbols: &'a [Symbols],
    required: impl Iterator<Item = &'a [u8]>,
    linker: Family,
) -> Vec<bool> {
    let (taken, defined) = (vec![false; symbols.len()], FxHashMap::default());
    let mut link = MemberSearch { symbols, taken, defined, wanted: required.collect() };
    match linker {
        Family::Gnu | Family::Gold => link.in_passes(mentions, linker),
        Family::Lld => link.on_demand(mentions),
        Family::Mold => link.by_rank(mentions),
    }
    link.taken
}

struct MemberSearch<'a> {
    symbols: &'a [Symbols],
    taken: Vec<bool>,
    defined: FxHashMap<&'a [u8], Strength>,
    wanted: FxHashSet<&'a [u8]>,
}

impl<'a> MemberSearch<'a> {
    /// Returns whether the object is new.
    fn take(&mut self, object: usize) -> bool {
        if std::mem::replace(&mut self.taken[object], true) {
            return false;
        }
        let symbols = &self.symbols[object];
        for (name, strength) in &symbols.defined {
            // A shared library's function gives way to a common symbol.
            let strength = if symbols.is_shared && *strength == Strength::Code { Strength::Weak } else { *strength };
            let held = self.defined.entry(name).or_insert(strength);
            if strength.is_strong() || (*held, strength) == (Strength::Weak, Strength::Common) {
                *held = strength;
            }
        }
        self.wanted.extend(symbols.undefined.iter().map(|name| &**name));
        true
    }

    fn lacks(&self, name: &[u8]) -> bool {
        self.wanted.contains(name) && !self.defined.contains_key(name)
    }

    /// GNU ld and gold go through an archive until a pass takes nothing, likewise through a group, and never go back.
    fn in_passes(&mut self, mentions: &[Mention], linker: Family) {
        for group in mentions.chunk_by(|one, next| one.group.is_some() && one.group == next.group) {
            let search = |link: &mut Self, mention| (0..).take_while(|_| link.pass(mention, linker)).count();
            while group.iter().map(|mention| search(self, mention)).sum::<usize>() > 0 && group.len() > 1 {}
        }
    }

    /// Returns whether it took anything.
    fn pass(&mut self, mention: &Mention, linker: Family) -> bool {
        let is_gnu = linker == Family::Gnu;
        let mut took = false;
        for object in mention.objects.clone() {
            let symbols = &self.symbols[object];
            // GNU ld forgets an `--as-needed` library that nothing needs yet.
            let is_optional = mention.is_lazy || is_gnu && mention.is_as_needed && symbols.is_shared;
            // It also takes a member to initialize a common symbol, as Fortran's BLOCK DATA expects.
            let helps = |(name, strength): &(Cow<[u8]>, Strength)| {
                self.lacks(name)
                    || is_gnu && *strength == Strength::Data && self.defined.get(&**name) == Some(&Strength::Common)
            };
            if !self.taken[object] && (!is_optional || symbols.defined.iter().any(helps)) {
                took = self.take(object);
            }
        }
        took
    }

    /// lld remembers the first member that defines each symbol, and takes it as soon as something refers to that.
    fn on_demand(&mut self, mentions: &[Mention]) {
        let mut offered = FxHashMap::default();
        for (object, is_lazy) in objects_of(mentions) {
            if is_lazy && !self.symbols[object].defined.iter().any(|(name, _)| self.lacks(name)) {
                self.symbols[object].defined.iter().for_each(|(name, _)| _ = offered.entry(&**name).or_insert(object));
                continue;
            }
            // A shared library lists its references before its definitions.
            let symbols = &self.symbols[object];
            if !symbols.is_shared {
                self.take(object);
            }
            let mut references = Vec::from_iter(symbols.undefined.iter().rev());
            while let Some(name) = references.pop() {
                let member = offered.get(&**name).copied().filter(|_| !self.defined.contains_key(&**name));
                if let Some(member) = member.filter(|&member| self.take(member)) {
                    references.extend(self.symbols[member].undefined.iter().rev());
                }
            }
            self.take(object);
        }
    }

    /// mold first gives each symbol to its best definition anywhere on the line, and then follows references.
    fn by_rank(&mut self, mentions: &[Mention]) {
        let mut best = FxHashMap::<&[u8], (_, usize)>::default();
        for (object, is_lazy) in objects_of(mentions) {
            let symbols = &self.symbols[object];
            for (name, strength) in &symbols.defined {
                let rank = (*strength == Strength::Common, is_lazy || symbols.is_shared, *strength == Strength::Weak);
                let held = best.entry(name).or_insert((rank, object));
                if rank < held.0 {
                    *held = (rank, object);
                }
            }
        }
        let mut pending = Vec::new();
        for mention in mentions.iter().filter(|mention| !mention.is_lazy) {
            pending
                .extend(mention.objects.clone().filter(|&own| !(mention.is_as_needed && self.symbols[own].is_shared)));
        }
        pending.extend(self.wanted.iter().filter_map(|name| Some(best.get(name)?.1)));
        while let Some(object) = pending.pop() {
            if self.take(object) {
                let Symbols { defined, undefined, .. } = &self.symbols[object];
                pending.extend(undefined.iter().filter_map(|name| Some(best.get(&**name)?.1)));
                let commons = defined.iter().filter(|(_, strength)| *strength == Strength::Common);
                pending.extend(commons.map(|(name, _)| best[&**name]).filter(|(rank, _)| !rank.0).map(|best| best.1));
            }
        }
    }
}

/// In the order of the line, each with whether it is lazy there.
fn objects_of(mentions: &[Mention]) -> impl Iterator<Item = (usize, bool)> {
    mentions.iter().flat_map(|mention| mention.objects.clone().map(|object| (object, mention.is_lazy)))
}
