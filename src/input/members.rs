//! Works out which archive members the host linker will take, since their kernels must be linked too.

use super::host_object::Symbols;
use super::{Inputs, Line, Mention, in_order};
use crate::host::MemberOrder;
use crate::session::Session;
use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inclusion {
    /// The line asks for the object itself.
    Named,
    /// A symbol pulls it out of its archive.
    Pulled,
    Left,
}

/// The fate of each of `inputs.objects`. It is exact only for those that hold device code.
pub fn host_linked(session: &Session, inputs: &Inputs, line: &Line) -> Result<Vec<Inclusion>> {
    let mut fates = vec![Inclusion::Left; inputs.objects.len()];
    for mention in inputs.mentions.iter().filter(|mention| !mention.is_lazy) {
        fates[mention.objects.clone()].fill(Inclusion::Named);
    }
    // The device runtime's archive is on every line, but nothing on the host can pull in its members.
    let mut in_doubt = inputs
        .objects
        .iter()
        .zip(&fates)
        .filter(|(object, fate)| **fate == Inclusion::Left && !object.images.is_empty());
    if !in_doubt.any(|(object, _)| object.symbols(line).map_or(true, |symbols| !symbols.defined.is_empty())) {
        return Ok(fates);
    }

    let symbols =
        session.in_parallel(|| in_order(inputs.objects.par_iter().map(|object| object.symbols(line)).collect()))?;
    let wrappers: Vec<_> = line.wrapped.iter().map(|name| [b"__wrap_", *name].concat()).collect();
    let required = inputs.required.iter().map(|name| &**name).chain(wrappers.iter().map(Vec::as_slice));
    let taken = resolve(&inputs.mentions, &symbols, required.chain(line.wrapped.iter().copied()), inputs.member_order);
    // With references that we cannot see, any member may be taken. A spare kernel is better than a lost one.
    let is_opaque = line.has_undefined_glob || symbols.iter().any(|symbols| symbols.is_opaque);
    for ((fate, symbols), taken) in fates.iter_mut().zip(&symbols).zip(taken) {
        if *fate == Inclusion::Left && (taken || is_opaque && !symbols.defined.is_empty()) {
            *fate = Inclusion::Pulled;
        }
    }
    Ok(fates)
}

fn resolve<'a>(
    mentions: &[Mention],
    symbols: &'a [Symbols],
    required: impl Iterator<Item = &'a [u8]>,
    order: MemberOrder,
) -> Vec<bool> {
    let mut resolver = Resolver {
        symbols,
        taken: vec![false; symbols.len()],
        defined: FxHashSet::default(),
        wanted: required.collect(),
        offered: FxHashMap::default(),
    };
    if order == MemberOrder::ObjectsFirst {
        let named = mentions.iter().filter(|mention| !mention.is_lazy).flat_map(|mention| mention.objects.clone());
        let objects = named.map(|object| &symbols[object]).filter(|object| !object.is_shared);
        resolver.defined.extend(objects.flat_map(|object| &object.defined).map(|name| &**name));
    }
    let mut scope = None;
    for mention in mentions {
        if scope.replace(mention.scope) != Some(mention.scope) && order == MemberOrder::Forward {
            resolver.offered.clear();
        }
        for object in mention.objects.clone() {
            // GNU ld forgets an `--as-needed` library that nothing needs yet.
            let is_optional = mention.is_as_needed && symbols[object].is_shared && order == MemberOrder::Forward;
            if mention.is_lazy || is_optional { resolver.offer(object) } else { resolver.take(object) }
        }
    }
    resolver.taken
}

struct Resolver<'a> {
    symbols: &'a [Symbols],
    taken: Vec<bool>,
    defined: FxHashSet<&'a [u8]>,
    wanted: FxHashSet<&'a [u8]>,
    /// The first member within reach that defines each symbol.
    offered: FxHashMap<&'a [u8], usize>,
}

impl Resolver<'_> {
    fn offer(&mut self, member: usize) {
        for name in &self.symbols[member].defined {
            if self.wanted.contains(&**name) && !self.defined.contains(&**name) {
                return self.take(member);
            }
            self.offered.entry(name).or_insert(member);
        }
    }

    fn take(&mut self, object: usize) {
        let mut references = Vec::new();
        let mut next = Some(object);
        loop {
            if let Some(object) = next.filter(|&object| !self.taken[object]) {
                self.taken[object] = true;
                self.defined.extend(self.symbols[object].defined.iter().map(|name| &**name));
                references.extend(self.symbols[object].undefined.iter().rev().map(|name| &**name));
            }
            let Some(name) = references.pop() else { return };
            self.wanted.insert(name);
            next = self.offered.get(name).copied().filter(|_| !self.defined.contains(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One object for each word `defined>undefined`, of one letter a symbol. A leading digit makes it lazy, in that scope.
    fn taken(line: &str, order: MemberOrder) -> String {
        let (mut mentions, mut symbols) = (Vec::new(), Vec::new());
        for (index, word) in line.split(' ').enumerate() {
            let scope = word.chars().next().and_then(|first| first.to_digit(10));
            let (defined, undefined) = word.trim_start_matches(char::is_numeric).split_once('>').unwrap();
            let [defined, undefined] =
                [defined, undefined].map(|names| names.bytes().map(|name| vec![name].into()).collect());
            symbols.push(Symbols { defined, undefined, ..Symbols::default() });
            let (is_lazy, scope) = (scope.is_some(), scope.map_or(100 + index, |scope| scope as usize));
            mentions.push(Mention { objects: index..index + 1, is_lazy, is_as_needed: false, scope });
        }
        resolve(&mentions, &symbols, [].into_iter(), order).iter().map(|&taken| if taken { 'y' } else { 'n' }).collect()
    }

    #[test]
    fn members_follow_references_within_an_archive() {
        assert_eq!(taken("m>a 1b> 1c> 1a>b", MemberOrder::Forward), "yyny");
    }

    #[test]
    fn linkers_differ_in_which_definition_they_take() {
        assert_eq!(taken("m>a 1b> 2a>b 3b>", MemberOrder::Forward), "ynyy");
        assert_eq!(taken("m>a 1b> 2a>b 3b>", MemberOrder::Remembering), "yyyn");
        assert_eq!(taken("m>a 1a> a>", MemberOrder::Remembering), "yyy");
        assert_eq!(taken("m>a 1a> a>", MemberOrder::ObjectsFirst), "yny");
    }
}
