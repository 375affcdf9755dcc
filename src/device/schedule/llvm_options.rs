//! `-mllvm` options. LLVM holds one set for the whole process, so targets with different ones compile one after
//! another.

use crate::device::environment::Environment;
use anyhow::{Context, Result};
use std::fmt;
use std::process::Command;

/// Words in the names of LLVM's options that make it print as it works.
const WATCHING: [&str; 7] = ["print", "debug", "stats", "time-", "verbose", "dump", "view"];

/// libLLVM does not know one of these. A linker that runs LTO may.
#[derive(Debug)]
pub struct RefusedOptions(String);

impl fmt::Display for RefusedOptions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "LLVM refuses the options {}", self.0)
    }
}

pub fn watch_llvm(options: &[String]) -> bool {
    options.iter().any(|option| WATCHING.iter().any(|word| option.contains(word)))
}

pub fn apply(environment: &Environment, options: &[String]) -> Result<()> {
    if !options.is_empty() {
        // The C API says nothing of an option that it does not know, and clang has the same options.
        let mut check = Command::new(environment.toolchain.installation.program("clang", "clang")?);
        check.args(["-cc1", "-fsyntax-only", "-xc", "/dev/null"]);
        check.args(options.iter().flat_map(|option| ["-mllvm", option]));
        environment.session.run_tool(check).with_context(|| RefusedOptions(options.join(" ")))?;
    }
    environment.toolchain.llvm.set_options(options)
}
