//! The device support library: its results, its failures, how it gets into a link, and what is said where it cannot help.

#[path = "../common/mod.rs"]
mod common;

mod building;
mod delivery;
mod failures;
mod messages;
mod results;
mod simulator;
mod symbols;
