//! offlink's own device runtime: what it does on the simulator, what it leaves in the code, and how it gets into a link.

#[path = "../common/mod.rs"]
mod common;

mod behaviour;
mod code;
mod delivery;
mod release_23;
