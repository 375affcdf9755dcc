//! Finds the device images in a file, whatever holds them.

use super::found::Found;
use super::kind::Kind;
use crate::format::{Format, offload_binary};
use crate::input::{self, HostObject, Line, Member};
use crate::session::cleanup;
use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection};
use std::path::Path;

pub fn images_in(path: &Path) -> Result<Vec<Found>> {
    let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    let mut images = Vec::new();
    for member in input::members_of(path)? {
        images.extend(cleanup::doing(format!("reading {}", member.origin), || in_member(&member))?);
    }
    Ok(images)
}

fn in_member(member: &Member) -> Result<Vec<Found>> {
    let Member { origin, bytes, .. } = member;
    let bare = |triple| Ok(vec![Found::new(origin, None, triple, "", bytes)?]);
    match (Kind::of(bytes), Format::of(bytes)) {
        (Kind::Cubin, _) => bare(NVIDIA),
        (Kind::CodeObject, _) => bare(AMD),
        (_, Format::Elf) => in_sections(origin, bytes),
        (_, Format::Bitcode) => embedded(origin, HostObject::read(member.clone(), &Line::default())?.images),
        (_, Format::OffloadBinary) => embedded(origin, offload_binary::parse(bytes).context(DAMAGED)?),
        _ if member.is_in_archive => Ok(Vec::new()),
        _ => bail!("it is not an object, an archive, a library, a program or a device image"),
    }
}

const NVIDIA: &str = "nvptx64-nvidia-cuda";
const AMD: &str = "amdgcn-amd-amdhsa";
const DAMAGED: &str = "the embedded device code is damaged";

fn in_sections(origin: &str, bytes: &'static [u8]) -> Result<Vec<Found>> {
    let mut images = Vec::new();
    for section in object::File::parse(bytes).context("it is damaged")?.sections() {
        if section.name()?.starts_with(".llvm.offloading") {
            images.extend(embedded(origin, offload_binary::parse(section.data()?).context(DAMAGED)?)?);
        }
    }
    Ok(images)
}

fn embedded(origin: &str, images: Vec<offload_binary::Image<'static>>) -> Result<Vec<Found>> {
    let language = |image: &offload_binary::Image| image.language.map(|language| language.to_string());
    images.iter().map(|image| Found::new(origin, language(image), image.triple, image.arch, image.payload)).collect()
}
