//! Signals: catching those that would end offlink, and sending them to its children.

mod early;
mod end;
mod forward;
mod handler;
mod watcher;

pub use early::{remove_on_interrupt, spare_file};
pub use end::{die_of, exit_now, exit_with, terminate, terminate_group};
pub use forward::Forwarder;
pub use watcher::{Signal, ThreadId, cancel_deadline, current_thread, is_watching, watch};
