//! Finds the jobserver of make or ninja.

use jobserver::{Client, FromEnvError};

/// Call this before opening any pipe. make may name descriptors that it has closed, and a new pipe of ours could get
/// their numbers and pass for the jobserver.
pub fn connect() -> Result<Client, FromEnvError> {
    // SAFETY: the descriptors are checked to be pipes, so they are inherited and nothing else here owns them.
    unsafe { Client::from_env_ext(true) }.client
}
