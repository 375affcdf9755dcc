//! All unsafe code. `system` lies below the rest of the simulator, and `exports` above it.

mod exports;
pub mod system;
