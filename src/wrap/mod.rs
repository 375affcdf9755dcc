//! Host objects that register the linked images with their runtime, one file for each offload language.

mod openmp;

pub use openmp::openmp;
