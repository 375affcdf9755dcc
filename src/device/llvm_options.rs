//! `-mllvm` options. LLVM holds one set for the whole process, so those of all targets apply together.

use super::Environment;
use super::settings::Settings;
use anyhow::{Context, Result};
use std::process::Command;

pub fn apply<'a>(environment: &Environment, settings: impl Iterator<Item = &'a Settings>) -> Result<()> {
    let mut options = environment.session.options.llvm_options.clone();
    settings.for_each(|settings| options.extend_from_slice(&settings.llvm_options));
    if options.is_empty() {
        return Ok(());
    }
    // The C API says nothing of an option that it does not know, and clang has the same options.
    let mut check = Command::new(environment.toolchain.installation.program("clang", "clang")?);
    check
        .args(["-cc1", "-fsyntax-only", "-xc", "/dev/null"])
        .args(options.iter().flat_map(|option| ["-mllvm", option]));
    environment.session.run_tool(check).with_context(|| format!("LLVM refuses the options {}", options.join(" ")))?;
    environment.toolchain.llvm.set_options(&options)
}
