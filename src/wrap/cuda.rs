//! CUDA: the images in a fat binary. Its format is NVIDIA's own, so their tool writes it.

use super::entries::Entries;
use super::fat_binary::{self, Runtime};
use super::package::Package;
use crate::device::{Environment, LinkedImage};
use crate::format::fat_binary::SECTION;
use crate::report::diagnostics;
use crate::session::Session;
use crate::toolchain::cuda_tool;
use anyhow::{Context, Result};
use std::fs;
use std::process::Command;

/// clang has no managed variables in CUDA, and CUDA 12 has no calls for surfaces and textures.
const RUNTIME: Runtime = Runtime {
    prefix: "__cuda",
    descriptor_magic: 0x4662_43B1,
    descriptor_section: ".nvFatBinSegment",
    calls: &[],
    finish: Some("RegisterFatBinaryEnd"),
};

pub fn package(environment: &Environment, images: &[&LinkedImage], entries: &Entries) -> Result<Package> {
    let container = create(environment.session, images).context("cannot make the fat binary")?;
    let code = fat_binary::code(&RUNTIME, entries);
    Ok(Package { containers: vec![container], section: SECTION, alignment: 8, code })
}

fn create(session: &Session, images: &[&LinkedImage]) -> Result<Vec<u8>> {
    let mut fatbinary = Command::new(cuda_tool("fatbinary", session.options.cuda_path.as_deref())?);
    let output = std::path::absolute(session.file("fatbin")?)?;
    // The tool has no way to name a file whose path holds a quote, so it works in a folder of its own.
    let folder = tempfile::tempdir_in(output.parent().context("the fat binary's path has no folder")?)?;
    fatbinary.current_dir(&folder).args(["-64", "--create"]).arg(&output);
    for (index, image) in images.iter().enumerate() {
        fs::write(folder.path().join(format!("{index}.cubin")), &image.bytes)?;
        let model = image.target.processor.trim_start_matches("sm_");
        fatbinary.arg(format!("--image3=kind=elf,sm={model},file={index}.cubin"));
    }
    diagnostics::pass_on(session.run_tool(fatbinary)?);
    session.read(&output)
}
