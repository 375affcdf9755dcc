//! Decides which devices the link is for, and which images belong to each.

mod target_id;

pub use target_id::{TargetId, Vendor};

use crate::format::offload_binary::Image;
use crate::input::{self, HostObject, Inclusion, Inputs, Line, Release};
use crate::session::Session;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

pub struct Selection {
    /// In the order of registration.
    pub groups: Vec<Group>,
    /// The newest LLVM among the objects with device code.
    pub release: Option<Release>,
    oldest_release: Option<Release>,
    pub host_triple: Option<&'static str>,
    /// Describes the first device code that is not OpenMP for a device that we know.
    pub foreign_code: Option<String>,
}

pub struct Group {
    pub target: TargetId,
    /// In the order of the line.
    pub inputs: Vec<DeviceInput>,
}

#[derive(Clone)]
pub struct DeviceInput {
    pub origin: String,
    /// Bitcode or a ready-made object.
    pub code: &'static [u8],
    pub features: Vec<&'static str>,
    /// Whether it is linked only if device code needs one of its symbols.
    pub is_lazy: bool,
}

pub fn select(session: &Session, inputs: &Inputs, line: &Line) -> Result<Selection> {
    let fates = input::host_linked(session, inputs, line)?;
    let holders: Vec<_> = inputs.objects.iter().zip(fates).filter(|(object, _)| !object.images.is_empty()).collect();
    let linked = || holders.iter().filter(|(_, fate)| *fate != Inclusion::Left).map(|(object, _)| *object);

    let group = |target: TargetId| {
        let inputs = holders.iter().flat_map(|(object, fate)| device_inputs(object, &target, *fate == Inclusion::Left));
        Group { inputs: inputs.collect(), target }
    };
    let releases: Vec<_> = linked().filter_map(HostObject::release).collect();
    Ok(Selection {
        groups: targets(&holders, &session.options.requested_archs).into_iter().rev().map(group).collect(),
        release: releases.iter().rev().max_by_key(|release| release.major).cloned(),
        oldest_release: releases.iter().min_by_key(|release| release.major).cloned(),
        host_triple: linked().find_map(HostObject::triple),
        foreign_code: linked().find_map(|object| object.images.iter().find_map(|image| foreign_code(image, object))),
    })
}

pub fn device_inputs(object: &HostObject, target: &TargetId, is_lazy: bool) -> Vec<DeviceInput> {
    let images = object.images.iter().filter(|image| target.accepts(&TargetId::of(image)));
    let input = |image: &Image<'static>| DeviceInput {
        origin: object.origin.clone(),
        code: image.payload,
        features: image.features.clone(),
        is_lazy,
    };
    images.map(input).collect()
}

/// Plain objects choose the targets, so a library built for many GPUs is linked only for the program's.
/// A member that fits none of them adds its own, or its kernels would be lost.
fn targets(holders: &[(&HostObject, Inclusion)], requested_archs: &[String]) -> Vec<TargetId> {
    let with_fate = |wanted| holders.iter().filter(move |(_, fate)| *fate == wanted).map(|(object, _)| &object.images);
    let mut targets: BTreeSet<_> = with_fate(Inclusion::Named).flatten().map(TargetId::of).collect();
    let is_requested = |image: &&Image| requested_archs.iter().any(|arch| arch == image.arch);
    targets.extend(with_fate(Inclusion::Pulled).flatten().filter(is_requested).map(TargetId::of));
    for images in with_fate(Inclusion::Pulled) {
        let own: Vec<_> = images.iter().map(TargetId::of).collect();
        if !own.iter().any(|own| targets.iter().any(|target| target.accepts(own))) {
            let refines_one = |own: &&TargetId| targets.iter().any(|target| own.accepts(target));
            let refining: Vec<_> = own.iter().filter(refines_one).cloned().collect();
            targets.extend(if refining.is_empty() { own } else { refining });
        }
    }
    // `gfx90a` code joins the `gfx90a:xnack+` image. An image of its own would lack the rest of the program.
    let is_covered = |target: &TargetId| targets.iter().any(|other| other != target && other.accepts(target));
    targets.iter().filter(|target| !is_covered(target)).cloned().collect()
}

fn foreign_code(image: &Image, object: &HostObject) -> Option<String> {
    match TargetId::of(image).vendor() {
        None => Some(format!("{} ({})", image.triple, object.origin)),
        Some(_) => (!image.is_openmp).then(|| format!("CUDA, HIP and SYCL ({})", object.origin)),
    }
}

impl Selection {
    pub fn has_device_code(&self) -> bool {
        !self.groups.is_empty()
    }

    /// The offload entries of different releases lie in different sections, or have different sizes.
    pub fn require_one_release(&self) -> Result<()> {
        let layout = |release: &Release| release.major.clamp(19, 21);
        match (&self.oldest_release, &self.release) {
            (Some(old), Some(new)) if layout(old) != layout(new) => bail!(
                "{} was compiled by LLVM {} and {} by LLVM {}, whose offload code cannot be linked together: \
                 compile both with one clang",
                old.origin,
                old.major,
                new.origin,
                new.major
            ),
            _ => Ok(()),
        }
    }
}
