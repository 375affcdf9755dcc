//! PTX text in, syntax tree out.

mod lexer;
mod parser;
mod syntax;
mod types;

pub use parser::parse;
pub use syntax::*;
pub use types::{Kind, Literal, Type};
