//! CUDA and HIP, links that mix languages, `-r` and other hosts: run, and compared with clang-linker-wrapper's.

#[path = "../common/mod.rs"]
mod common;

mod apart;
mod cuda;
mod default_driver;
mod differential;
mod entry_tables;
mod hip;
mod hosts;
mod missing;
mod rare_flags;
mod releases;
mod relocatable;
mod vendors_tools;
