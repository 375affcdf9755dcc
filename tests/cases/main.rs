//! Ordinary links that users expect to work, each with clang 19 and 22. clang-linker-wrapper fails more than half.

#[path = "../common/mod.rs"]
mod common;

mod cuda_and_hip;
mod openmp;
mod reproducible;
