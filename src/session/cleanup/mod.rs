//! Removes what a link leaves behind, whether it ends by itself, by a crash or by a signal.

mod crash;
mod leftovers;

pub use crash::{doing, earlier_crash, leave_at_once, llvm_failed, rewording, start_again_on_crash, watch_signals};
pub(super) use crash::{expect_shortage, has_run_short, watch_signals_in_link};
pub(super) use leftovers::{Guard, leftovers};
pub use leftovers::{SharedFolder, folder, in_temporary_folder};
