//! Tests of the cache, the team cache, the jobserver and clusters, with real processes, faults and servers.

#[path = "../common/mod.rs"]
mod common;

mod cluster;
mod cluster_links;
mod commands;
mod faults;
mod gated;
mod nginx;
mod parallel;
mod program;
mod slurm;
mod team;
