//! Each control of device optimization, seen in the code that it yields. tests/corpus runs programs under each.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../link/project.rs"]
mod project;

mod built;
mod controls;
mod openmp;
mod reports;
