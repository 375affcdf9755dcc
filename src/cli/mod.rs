//! A link's command line: our options, and what the rest says to the host linker.

pub mod controls;
mod family;
mod flags;
pub mod ld_syntax;
mod line;
pub mod names;
mod options;
pub mod response;
mod triple;
mod variables;

pub use family::Family;
pub use flags::{documented, help, parse};
pub use line::{Line, LineInput, PositionalOptions, Source};
pub use options::{Choice, CodeGenerator, DeviceRuntime, MAX_COUNT, Mode, Options, Partition, Topic, parse_count};
pub use triple::usual_triple;
pub use variables::{parse_switch, path_in};
