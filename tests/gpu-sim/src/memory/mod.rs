//! Device memory. An address names its allocation, so every access is checked against that allocation's bounds.

pub mod address;
mod bytes;
mod global;
mod pinned;
mod shared;
pub mod unified;

pub use bytes::{GARBAGE, GARBAGE_WORD, out_of_bounds, read_value, write_value};
pub use global::{GlobalMemory, Owner};
pub use pinned::pinned;
pub use shared::{SharedMemory, SharedVariable};
