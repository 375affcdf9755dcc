//! Where the cache keeps things, and how links share it and the machine: real processes, real faults, a real server.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../link/project.rs"]
mod project;

mod cluster;
mod commands;
mod faults;
mod gated;
mod nginx;
mod parallel;
mod program;
mod slurm;
mod team;
