//! Finds the device images in a file, whatever holds them.

use super::form::CodeForm;
use super::found::FoundImage;
use crate::cli::Line;
use crate::format::offload_binary::{self, Image, Language};
use crate::format::{Format, bundle, fat_binary};
use crate::input::{self, HostObject, Member};
use crate::select::{AMD_TRIPLE, NVIDIA_TRIPLE};
use crate::session::cleanup;
use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection};
use std::path::Path;

const DAMAGED: &str = "the embedded device code is damaged";

pub fn images_in(path: &Path) -> Result<Vec<FoundImage>> {
    let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    let mut found = Vec::new();
    for member in input::members_of(path)? {
        cleanup::doing(format!("reading {}", member.origin), || {
            in_member(&member)?
                .iter()
                .try_for_each(|image| FoundImage::new(&member.origin, image).map(|it| found.push(it)))
        })?;
    }
    Ok(found)
}

fn in_member(member: &Member) -> Result<Vec<Image<'static>>> {
    let bytes = member.bytes;
    match (CodeForm::of(bytes), Format::of(bytes)) {
        (_, Format::OffloadBinary) => offload_binary::parse(bytes).context(DAMAGED),
        _ if bytes.starts_with(fat_binary::MAGIC) => in_fat_binary(bytes).context(DAMAGED),
        (_, Format::Bundle) => in_bundle(bytes).context(DAMAGED),
        (CodeForm::Cubin, _) => Ok(vec![image(None, NVIDIA_TRIPLE, "", bytes)]),
        (CodeForm::CodeObject, _) => Ok(vec![image(None, AMD_TRIPLE, "", bytes)]),
        (_, Format::Elf) => in_sections(bytes),
        (_, Format::Bitcode) => Ok(HostObject::read(member.clone(), &Line::default())?.images),
        _ if member.is_in_archive => Ok(Vec::new()),
        _ => bail!("it is not an object, an archive, a library, a program or a linked image"),
    }
}

fn in_sections(bytes: &'static [u8]) -> Result<Vec<Image<'static>>> {
    let mut images = Vec::new();
    for section in object::File::parse(bytes).context("it is damaged; rebuild it")?.sections() {
        images.extend(input::bundled_image(&section));
        let parse: fn(&'static [u8]) -> Result<Vec<Image<'static>>> = match section.name().unwrap_or_default() {
            fat_binary::SECTION | fat_binary::RELOCATABLE_SECTION => in_fat_binary,
            bundle::SECTION => in_bundle,
            name if name.starts_with(offload_binary::SECTION) => |bytes| offload_binary::parse(bytes),
            _ => continue,
        };
        images.extend(parse(section.data().context(DAMAGED)?).context(DAMAGED)?);
    }
    Ok(images)
}

fn in_fat_binary(bytes: &'static [u8]) -> Result<Vec<Image<'static>>> {
    let images = fat_binary::parse(bytes)?.into_iter();
    Ok(images
        .map(|(sm, code)| image(Some(Language::Cuda), NVIDIA_TRIPLE, format!("sm_{sm}").leak(), code.leak()))
        .collect())
}

fn in_bundle(bytes: &'static [u8]) -> Result<Vec<Image<'static>>> {
    let of_entry = |entry: &'static bundle::BundleEntry| {
        entry.target().map(|(triple, arch)| image(Some(Language::Hip), triple, arch, &entry.payload))
    };
    Ok(bundle::parse(bytes)?.leak().iter().filter_map(of_entry).collect())
}

fn image<'a>(language: Option<Language>, triple: &'a str, arch: &'a str, payload: &'a [u8]) -> Image<'a> {
    Image { triple, arch, features: Vec::new(), language, payload }
}
