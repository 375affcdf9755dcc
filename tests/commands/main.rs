//! The subcommands, the guides and the packages, used as their users would.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../link/project.rs"]
mod project;

mod doctor;
mod guides;
mod inspect;
mod launcher;
mod layers;
mod manual;
mod package;
mod released;
mod resources;
mod run;
mod terminal;

use assert_cmd::Command;
use serde_json::Value;
use std::fs;
use std::path::PathBuf;

/// What a command that must succeed printed.
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&common::stdout_of(command)).unwrap()
}

/// All files below the folder.
fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(path) } else { vec![path] }).collect()
}
