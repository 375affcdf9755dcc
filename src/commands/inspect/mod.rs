//! `offlink inspect`: the device images in files, and their kernels.

mod diff;
mod extract;
mod find;
mod form;
mod found;

use crate::report::{diagnostics, print, print_json};
use crate::session::cleanup;
use anyhow::{Result, bail};
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct InspectArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write each image into FOLDER
    #[arg(long, value_name = "FOLDER")]
    extract: Option<PathBuf>,
    /// Show the kernels whose registers, spills, scratch or shared memory differ between two files
    #[arg(long, conflicts_with = "extract")]
    diff: bool,
    /// Objects, archives, libraries, programs or bare images
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: &InspectArguments) -> Result<ExitCode> {
    // Damaged bitcode can crash LLVM.
    cleanup::watch_signals()?;
    match (arguments.diff, &arguments.files[..]) {
        (false, _) => list(arguments),
        (true, [old, new]) => diff::run(old, new, arguments.json).map(|()| ExitCode::SUCCESS),
        (true, _) => bail!("--diff compares two files: write offlink inspect --diff OLD NEW"),
    }
}

/// A file that cannot be read does not hide the others.
fn list(arguments: &InspectArguments) -> Result<ExitCode> {
    let (mut images, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for file in &arguments.files {
        match find::images_in(file) {
            Ok(found) if found.is_empty() => diagnostics::note(format_args!("{} has no device images", file.display())),
            Ok(found) => images.extend(found),
            Err(error) => {
                diagnostics::error(format_args!("{error:#}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    if let Some(folder) = &arguments.extract {
        extract::write_all(&mut images, folder)?;
    }
    if arguments.json {
        print_json(&json!({ "images": images }))?;
    } else {
        print(images.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(status)
}
