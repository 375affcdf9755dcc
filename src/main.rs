//! The program: the library, with a faster allocator.

use std::process::ExitCode;

/// Replaces libLLVM's `malloc` too, which is where a link spends much of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    offlink::main(std::env::args_os().collect())
}
