//! Each control of device optimization, seen in the code that it yields. tests/corpus runs programs under each.

#[path = "../common/mod.rs"]
mod common;

mod built;
mod controls;
mod openmp;
mod reports;
