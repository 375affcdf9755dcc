//! `-r`: an object that registers its own images, and in which no later link finds device code.

use super::entries::Entries;
use crate::device::{Environment, LinkedImage};
use crate::format::offload_binary::{self, Language};
use crate::input::EntryTable;
use anyhow::Result;
use object::elf;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

pub const IMAGE_SECTION: &str = ".llvm.offloading.relocatable";

/// Removes the device code from the object that the host linker wrote, and gives its tables their final names.
pub fn seal(environment: &Environment, tables: &BTreeMap<Language, EntryTable>, images: &[LinkedImage]) -> Result<()> {
    let mut objcopy = Command::new(environment.toolchain.installation.program("llvm-objcopy", "llvm")?);
    objcopy.arg(format!("--remove-section={}", offload_binary::SECTION));
    // clang-linker-wrapper takes any section of the offloading type for code that is yet to be linked.
    objcopy.arg(format!("--set-section-type={IMAGE_SECTION}={}", elf::SHT_PROGBITS.0));
    let rename = |(&language, table): (_, &EntryTable)| {
        let Entries { final_section, .. } = Entries::new(environment, language, table, images);
        format!("--rename-section={}={final_section}", table.section)
    };
    objcopy.args(BTreeSet::from_iter(tables.iter().map(rename)));
    objcopy.arg(Path::new(".").join(&environment.host.output));
    environment.session.run_program(objcopy)
}
