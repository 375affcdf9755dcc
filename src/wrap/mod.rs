//! Host objects that register the linked images with their runtime, one file for each offload language.

mod cuda;
mod entries;
mod fat_binary;
mod hip;
mod object;
mod openmp;
mod package;
mod relocatable;

pub use relocatable::seal;

use crate::device::{Environment, LinkedImage};
use crate::format::offload_binary::Language;
use crate::input::EntryTable;
use crate::select::Selection;
use anyhow::{Context, Result, bail};
use entries::Entries;
use package::Package;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// Returns an object for each language.
pub fn wrap(
    environment: &Environment,
    selection: &Selection,
    tables: &BTreeMap<Language, EntryTable>,
    images: &[LinkedImage],
) -> Result<Vec<PathBuf>> {
    let wrap = |(&language, table): (&Language, _)| {
        let entries = Entries::new(environment, language, table, images);
        let package = package(environment, selection, images, &entries)?;
        let object = object::generate(environment, selection, &package, &entries)?;
        environment.session.write(&format!("{}.registration.o", language.id()), &object)
    };
    tables.iter().map(wrap).collect()
}

/// `--emit-fatbin-only`: the output is the images alone. The compiler embeds and registers them itself.
pub fn write_images(environment: &Environment, selection: &Selection, images: &[LinkedImage]) -> Result<()> {
    let [language] = Vec::from_iter(selection.languages())[..] else {
        bail!("--emit-fatbin-only takes the device code of one language: link each on its own");
    };
    let package =
        package(environment, selection, images, &Entries::new(environment, language, &EntryTable::empty(), images))?;
    let output = &environment.host.output;
    if environment.session.options.dry_run {
        return Ok(());
    }
    fs::write(output, package.containers.concat()).with_context(|| format!("cannot write {}", output.display()))
}

/// A target whose inputs are in several languages is linked once, and each runtime gets that image.
fn package(
    environment: &Environment,
    selection: &Selection,
    images: &[LinkedImage],
    entries: &Entries,
) -> Result<Package> {
    let own = selection.groups.iter().zip(images).filter(|(group, _)| group.languages.contains(&entries.language));
    let images: Vec<_> = own.map(|(_, image)| image).collect();
    match entries.language {
        Language::OpenMp => Ok(openmp::package(environment, selection, &images, entries)),
        Language::Cuda => cuda::package(environment, &images, entries),
        Language::Hip => hip::package(environment, &images, entries, &selection.registration_symbols),
        Language::Sycl => bail!("offlink cannot register SYCL code"),
    }
}
