//! What an instruction computes, as a closure.

/// A result from up to three operands. Types and modifiers are bound when the instruction is decoded.
pub type Formula = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

pub fn formula(function: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static) -> Formula {
    Box::new(function)
}
