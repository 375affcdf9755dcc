//! Works out which archive members the host linker will take, since their kernels must be linked too.

use super::host_object::HostObject;
use super::resolve::resolve;
use super::scan::Inputs;
use crate::cli::Line;
use crate::session::{Session, in_order};
use crate::toolchain::Toolchain;
use anyhow::Result;
use rayon::prelude::*;

/// Whether and why the host linker takes an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inclusion {
    /// The line asks for the object itself.
    Named,
    /// A symbol pulls it out of its archive.
    Pulled,
    /// It stays in its archive.
    Left,
}

/// Whether and why each of `inputs.objects` is linked. It is exact only for those that hold device code.
pub fn inclusions(session: &Session, inputs: &Inputs, line: &Line) -> Result<Vec<Inclusion>> {
    let mut inclusions = vec![Inclusion::Left; inputs.objects.len()];
    for mention in inputs.mentions.iter().filter(|mention| !mention.is_lazy) {
        inclusions[mention.objects.clone()].fill(Inclusion::Named);
    }
    // The device runtime's archive is on every line, but nothing on the host can pull in its members.
    let mut in_doubt = inputs
        .objects
        .iter()
        .zip(&inclusions)
        .filter(|(object, inclusion)| **inclusion == Inclusion::Left && !object.images.is_empty());
    if !in_doubt.any(|(object, _)| object.symbols(line).map_or(true, |symbols| !symbols.defined.is_empty())) {
        return Ok(inclusions);
    }

    // Device code decides which libLLVM is loaded, and that one reads the host's bitcode too.
    if inputs.objects.iter().any(HostObject::is_bitcode) {
        let with_images = inputs.objects.iter().zip(&inclusions).filter(|(object, _)| !object.images.is_empty());
        let releases =
            with_images.filter_map(|(object, inclusion)| Some((*inclusion == Inclusion::Named, object.release()?)));
        let release = releases.max_by_key(|(is_named, release)| (*is_named, release.major));
        Toolchain::load(release.map(|(_, release)| release).as_ref(), line)?;
    }
    let symbols =
        session.in_parallel(|| in_order(inputs.objects.par_iter().map(|object| object.symbols(line)).collect()))?;
    let wrappers: Vec<_> = line.wrapped.iter().map(|name| [b"__wrap_", *name].concat()).collect();
    let required = inputs.required.iter().map(|name| &**name).chain(wrappers.iter().map(Vec::as_slice));
    let taken = resolve(&inputs.mentions, &symbols, required.chain(line.wrapped.iter().copied()), inputs.linker);
    // With references that we cannot see, any member may be taken. A spare kernel is better than a lost one.
    let is_opaque = line.has_undefined_glob || symbols.iter().any(|symbols| symbols.is_opaque);
    for ((inclusion, symbols), taken) in inclusions.iter_mut().zip(&symbols).zip(taken) {
        if *inclusion == Inclusion::Left && (taken || is_opaque && !symbols.defined.is_empty()) {
            *inclusion = Inclusion::Pulled;
        }
    }
    Ok(inclusions)
}
