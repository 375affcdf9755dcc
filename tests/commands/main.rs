//! The subcommands, the guides and the packages, used as their users would.

#[path = "../common/mod.rs"]
mod common;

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
