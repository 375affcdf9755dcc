//! What the computing instructions do to their operands' bits.

pub mod convert;
pub mod float;
mod formula;
pub mod integer;

pub use formula::{Formula, formula};
