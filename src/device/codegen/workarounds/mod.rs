//! One file for each fault of LLVM that we make up for.

pub mod computed_gotos;
pub mod cycles;
pub mod fences;
pub mod hidden_inputs;
pub mod long_doubles;
pub mod shared_memory;
pub mod stray_guards;
pub mod structor_kernels;
pub mod tables;
pub mod task_privates;
