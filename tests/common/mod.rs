//! What the suites share: the real toolchains, and folders to build programs in. A missing tool fails the test that wants it.

// Each test crate uses its own share of these helpers.
#![allow(dead_code, unused_imports)]

pub mod gpu;
mod image;
mod page;
pub mod project;
mod target;
mod tools;

pub use image::{Image, images, only_image};
pub use page::{follow, page};
pub use target::{Device, LAUNCHES, Language, Target};
pub use tools::*;
