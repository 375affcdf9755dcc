//! The device support library: its results, its failures, how it gets into a link, and what is said where it cannot help.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../languages/gpu.rs"]
mod gpu;
#[allow(dead_code)]
#[path = "../link/project.rs"]
mod project;

mod building;
mod delivery;
mod failures;
mod messages;
mod results;
mod symbols;
