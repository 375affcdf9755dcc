//! flang has no `-foffload-lto`. So offlink runs the driver's steps itself: the one that would write PTX writes
//! bitcode, in the place of ptxas's output.

use super::listing::{DriverStep, Listing, has, is_ptxas};
use crate::cli::path_in;
use crate::report::diagnostics;
use crate::session::{ToolFailure, cleanup, run_in_the_open};
use crate::toolchain::PREFIX_VARIABLE;
use anyhow::Result;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, ExitCode};

/// Runs the steps that `driver` lists. None if the driver must run the line itself: to report an error, or because its
/// steps are not those that we know.
pub fn compile(mut driver: Command) -> Result<Option<ExitCode>> {
    cleanup::watch_signals()?;
    let path = driver.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, value)| Some(value?.to_owned()));
    cleanup::in_temporary_folder(|folder| {
        driver.env("TMPDIR", folder);
        let Some(listing) = Listing::of(driver).filter(|listing| !listing.has_errors()) else { return Ok(None) };
        let Some(steps) = with_bitcode(listing.steps) else { return Ok(None) };
        listing.messages.iter().for_each(diagnostics::print);
        // A link finds the installation by the compiler that started it, but here offlink starts it.
        let prefix = listing.banner.prefix.filter(|_| path_in(PREFIX_VARIABLE).is_none());
        for step in steps {
            let mut command = Command::new(&step[0]);
            command.args(&step[1..]).envs(prefix.iter().map(|prefix| (PREFIX_VARIABLE, prefix)));
            command.envs(path.iter().map(|path| ("PATH", path)));
            match run_in_the_open(&mut command) {
                // The step has said why.
                Err(error) if error.downcast_ref::<ToolFailure>().is_some_and(ToolFailure::has_exited) => {
                    return Ok(Some(ExitCode::FAILURE));
                }
                result => result?,
            }
        }
        Ok(Some(ExitCode::SUCCESS))
    })
}

/// Drops each run of ptxas, and makes the step that fed it write bitcode to ptxas's output. None if that step is not
/// found.
fn with_bitcode(mut steps: Vec<DriverStep>) -> Option<Vec<DriverStep>> {
    let after = |step: &DriverStep, flag: &str| {
        Some(step.iter().position(|word| word == flag)? + 1).filter(|&at| at < step.len())
    };
    while let Some(at) = steps.iter().position(|step| is_ptxas(step)) {
        let ptxas = steps.remove(at);
        let cubin = &ptxas[after(&ptxas, "--output-file")?];
        let writes_ptx =
            |step: &&mut DriverStep| has(step, "-S") && after(step, "-o").is_some_and(|at| ptxas.contains(&step[at]));
        let writer = steps[..at].iter_mut().rfind(writes_ptx)?;
        let (output, action) = (after(writer, "-o")?, after(writer, "-S")? - 1);
        writer[output] = cubin.clone();
        writer.splice(action..=action, ["-emit-llvm-bc", "-flto=full"].map(OsString::from));

        // The link takes the version of PTX from the package.
        let version = writer.iter().find(|word| word.as_bytes().starts_with(b"+ptx")).cloned();
        let package = [b"--image=file=", cubin.as_bytes(), b","].concat();
        let image = steps[at..].iter_mut().flatten().find(|word| word.as_bytes().starts_with(&package))?;
        image.extend(version.into_iter().flat_map(|version| [",feature=".into(), version]));
    }
    Some(steps)
}
