//! For the suites that name `common::project` as their own module.

pub use crate::common::project::*;
