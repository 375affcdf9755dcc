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

/// What a command that must succeed printed.
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&common::stdout_of(command)).unwrap()
}
