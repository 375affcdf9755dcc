//! Runs offlink as users do, with the real compilers and linkers. The hazards of splitting are in tests/corpus.

#[path = "../common/mod.rs"]
mod common;

mod agreement;
mod damage;
mod edits;
mod errors;
mod flags;
mod inputs;
mod large_variables;
mod limits;
mod meaning;
mod members;
mod newer_drivers;
mod parts;
mod relinks;
mod reproduce;
mod symbols;
mod targets;
mod ties;
mod ways_in;
