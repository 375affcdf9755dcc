//! libLLVM, loaded at run time and used through its C API.
//!
//! Raw pointers stay inside this module. Handles free themselves and borrow their owner: a module borrows its context,
//! and a value its module. A function that deletes values takes the module mutably, so no handle outlives its value.
//!
//! `library`, `context`, `module`, `value` and `global` define the main handles. Each other file has one topic: it adds
//! methods to those, and defines any handles that only its topic needs.

pub mod address_space;
mod attribute;
mod bindings;
mod blocks;
mod builder;
mod calls;
mod constant;
mod contents;
mod context;
mod debug_info;
mod declare;
mod edit;
mod effects;
mod float;
mod global;
mod kernel;
mod library;
mod lists;
mod machine;
mod metadata;
mod module;
mod operation;
mod options;
mod promises;
mod read;
mod remark;
mod shared_memory;
mod stack;
mod stand_in;
mod switch;
mod value;

pub use attribute::Attribute;
pub use blocks::{Block, LoopControl, Region};
pub use constant::ConstantKind;
pub use context::Context;
pub use effects::Effect;
pub use float::{FloatOperation, fast_math};
pub use global::{Global, GlobalKind, Linkage, Visibility};
pub use library::Llvm;
pub use lists::StructorList;
pub use machine::{CodeModel, FileType, OtherLlvm, TargetMachine};
pub use module::Module;
pub use operation::Operation;
pub use promises::Promises;
pub use remark::{Location, Remark};
pub use switch::Switch;
pub use value::{Call, Value, ValueKind};
