//! Decides which devices the link is for, and which images belong to each.

mod coverage;
mod group;
mod named_files;
mod tables;
mod target_id;
mod unforeseen;

pub use group::{DeviceInput, Group, device_inputs};
pub use target_id::{AMD_TRIPLE, NVIDIA_TRIPLE, TargetId, Vendor};

use crate::cli::Line;
use crate::format::offload_binary::{Image, Language};
use crate::input::{self, EntryTable, HostObject, Inclusion, Inputs};
use crate::session::Session;
use crate::toolchain::Release;
use anyhow::{Result, bail, ensure};
use group::images_for;
use std::collections::{BTreeMap, BTreeSet};
use unforeseen::Unforeseen;

pub struct Selection {
    /// In the order of registration.
    pub groups: Vec<Group>,
    /// The newest LLVM among the objects with device code.
    pub release: Option<Release>,
    oldest_release: Option<Release>,
    pub host_triple: Option<&'static str>,
    /// Describes the first device code in a language or for a device that we do not know.
    pub foreign_code: Option<String>,
    pub unforeseen: Unforeseen,
    /// The names under which objects of HIP's default driver expect the images and the runtime's handle for them.
    pub registration_symbols: BTreeSet<&'static str>,
    /// For each of `Inputs::objects`.
    inclusions: Vec<Inclusion>,
}

/// `known_taken` are members that the host linker has been seen to take.
pub fn select(session: &Session, inputs: &Inputs, line: &Line, known_taken: &BTreeSet<usize>) -> Result<Selection> {
    let mut inclusions = input::inclusions(session, inputs, line)?;
    known_taken.iter().for_each(|&member| inclusions[member] = Inclusion::Pulled);
    let unforeseen = Unforeseen::new(&inputs.objects, &inclusions, line)?;
    let with_images: Vec<_> =
        inputs.objects.iter().zip(inclusions.iter().copied()).filter(|(object, _)| !object.images.is_empty()).collect();
    let linked: Vec<_> =
        with_images.iter().filter(|(_, inclusion)| *inclusion != Inclusion::Left).map(|(object, _)| *object).collect();

    let foreign_code =
        linked.iter().find_map(|object| object.images.iter().find_map(|image| foreign_code(image, object)));

    let group = |target: TargetId| {
        let inputs = with_images
            .iter()
            .flat_map(|(object, inclusion)| device_inputs(object, &target, *inclusion == Inclusion::Left));
        let images = linked.iter().flat_map(|object| images_for(object, &target));
        Group { inputs: inputs.collect(), languages: images.filter_map(|image| image.language).collect(), target }
    };
    let (options, requested_archs) = (session.options, &session.options.requested_archs);
    let mut groups: Vec<_> = targets(&with_images, requested_archs).into_iter().rev().map(group).collect();
    // An image without a language, as in a device library, adds no target of its own. If all are such, they count as
    // OpenMP.
    if groups.iter().all(|group| group.languages.is_empty()) {
        groups.iter_mut().for_each(|group| group.languages.extend([Language::OpenMp]));
    }
    groups.retain(|group| !group.languages.is_empty());
    if !options.overriding_images.is_empty() {
        groups = options
            .overriding_images
            .iter()
            .map(|value| named_files::overriding_group(value))
            .collect::<Result<_>>()?;
    } else if !groups.is_empty() && foreign_code.is_none() {
        named_files::add_bitcode_libraries(&mut groups, &options.bitcode_libraries)?;
        coverage::warn_of_unmatched_requests(&groups, requested_archs);
        groups.iter().try_for_each(|group| coverage::warn_of_missing_kernels(group, &linked, line))?;
    }
    let is_openmp = |group: &Group| group.languages.iter().eq([&Language::OpenMp]);
    ensure!(
        !options.embed_bitcode || groups.iter().all(is_openmp),
        "only OpenMP's runtime can compile bitcode: leave out --embed-bitcode (-fopenmp-target-jit)"
    );

    let releases: Vec<_> = linked.iter().filter_map(|object| object.release()).collect();
    Ok(Selection {
        groups,
        unforeseen,
        registration_symbols: linked.iter().flat_map(|object| object.expected_registration()).collect(),
        release: releases.iter().rev().max_by_key(|release| release.major).cloned(),
        oldest_release: releases.iter().min_by_key(|release| release.major).cloned(),
        host_triple: linked.iter().find_map(|object| object.triple()),
        foreign_code,
        inclusions,
    })
}

/// The objects that the line names choose the targets, so a library built for many GPUs is linked only for the
/// program's. An archive member that fits none of them adds its own, or its kernels would be lost.
fn targets(with_images: &[(&HostObject, Inclusion)], requested_archs: &[String]) -> Vec<TargetId> {
    let images_of = |wanted| {
        with_images.iter().filter(move |(_, inclusion)| *inclusion == wanted).map(|(object, _)| &object.images)
    };
    let mut targets: BTreeSet<_> = images_of(Inclusion::Named).flatten().map(TargetId::of).collect();
    // The user may write a target's settings in any order.
    let is_requested =
        |image: &&Image| requested_archs.iter().any(|arch| TargetId::new(image.triple, arch) == TargetId::of(image));
    targets.extend(images_of(Inclusion::Pulled).flatten().filter(is_requested).map(TargetId::of));
    for images in images_of(Inclusion::Pulled) {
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

/// Describes the image, if offlink does not link its language for its device.
fn foreign_code(image: &Image, object: &HostObject) -> Option<String> {
    match (image.language, TargetId::of(image).vendor()) {
        (_, None) => Some(format!("{} ({})", image.triple, object.origin)),
        (None | Some(Language::OpenMp), _)
        | (Some(Language::Cuda), Some(Vendor::Nvidia))
        | (Some(Language::Hip), Some(Vendor::Amd)) => None,
        (Some(language), _) => Some(format!("{language} for {} ({})", image.triple, object.origin)),
    }
}

impl Selection {
    pub fn has_device_code(&self) -> bool {
        !self.groups.is_empty()
    }

    pub fn languages(&self) -> BTreeSet<Language> {
        self.groups.iter().flat_map(|group| &group.languages).copied().collect()
    }

    /// Where the objects list each language's kernels and variables.
    pub fn entry_tables(&self, inputs: &Inputs, line: &Line) -> Result<BTreeMap<Language, EntryTable>> {
        tables::entry_tables(&self.languages(), &inputs.objects, &self.inclusions, line)
    }

    /// Before 21, each release had an interface of its own between compiled code and the runtimes.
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
