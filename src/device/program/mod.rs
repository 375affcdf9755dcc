//! From a target's inputs to its whole program: libraries, the runtime, summaries and symbol resolution.

mod agreement;
mod extract;
mod graph;
mod libraries;
mod library_files;
mod runtime;
mod runtime_choice;
mod summary;
mod support;
mod unit;
mod weak;

pub use agreement::Agreed;
pub use graph::{Node, Program};
pub use libraries::Libraries;
pub use library_files::has_nvcc_code;
pub use runtime::LibraryPiece;
pub use summary::{ADAPTOR_PREFIX, Bounds, Digest, InitialValue, LARGE_VARIABLE, Pin, UseKind};
#[cfg(test)]
pub use summary::{AsCallee, StructorEntry, Summary, Symbol, SymbolId, SymbolUse};
pub use unit::{Supplier, Unit, UnitId};
