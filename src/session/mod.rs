//! What every step of one link shares: options, threads, the cache, intermediate files, child processes and clean-up.

mod background;
pub mod cleanup;
mod files;
mod in_order;
mod jobs;
mod pool;
mod process;
mod room;
mod state;

pub use background::Background;
pub use files::write_whole;
pub use in_order::in_order;
pub use process::{ToolFailure, exec, output_of, quote, run_in_the_open};
pub use state::Session;
