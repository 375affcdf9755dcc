//! `-mllvm` options. LLVM holds one set for the whole process, so targets with different ones compile in turns.

use super::Environment;
use anyhow::{Context, Result};
use std::process::Command;

pub fn apply(environment: &Environment, options: &[String]) -> Result<()> {
    if !options.is_empty() {
        // The C API says nothing of an option that it does not know, and clang has the same options.
        let mut check = Command::new(environment.toolchain.installation.program("clang", "clang")?);
        check.args(["-cc1", "-fsyntax-only", "-xc", "/dev/null"]);
        check.args(options.iter().flat_map(|option| ["-mllvm", option]));
        environment
            .session
            .run_tool(check)
            .with_context(|| format!("LLVM refuses the options {}", options.join(" ")))?;
    }
    environment.toolchain.llvm.set_options(options)
}
