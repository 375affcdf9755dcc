//! Every foreign call and every `unsafe` block of offlink, behind safe interfaces.
#![allow(unsafe_code)]

mod allocator;
mod environment;
pub mod file_system;
pub mod jobserver;
pub mod limits;
pub mod llvm;
pub mod signals;

pub use environment::{take_variable, taken_variables};
pub use file_system::map_file;
