//! offlink's own device runtime: what it does on the simulator, and how it gets into a link.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../link/project.rs"]
mod project;

mod behaviour;
mod delivery;
mod release_23;
