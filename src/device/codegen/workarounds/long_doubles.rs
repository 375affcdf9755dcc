//! Keeps floats that are wider than double from the GPUs' back ends. They crash on them, or give up without naming them.

use crate::ffi::llvm::{Global, Location, Module, Operation, Value};
use crate::image::function_name;
use anyhow::{Result, bail};

/// Fails if the module computes with such a float. Call it after optimizing, which folds constants of those types.
pub fn refuse(module: &Module) -> Result<()> {
    let Some(instruction) =
        module.defined_functions().flat_map(Global::instructions).find(|&each| computes_widely(each))
    else {
        return Ok(());
    };
    let function = instruction.function().map(|function| function_name(&function.name())).unwrap_or_default();
    let place =
        instruction.location().map(|Location { file, line, .. }| format!(" at {file}:{line}")).unwrap_or_default();
    bail!(
        "{function} computes with long double{place}, which GPUs lack, as they do __float128 and Fortran's kinds 10 and 16: \
         use double. In libstdc++, the distributions of <random> compute with it too"
    )
}

fn computes_widely(instruction: Value) -> bool {
    let computes = match instruction.operation() {
        Some(Operation::Call(call)) => call.callee().as_global().is_some_and(|callee| callee.name_starts_with("llvm.")),
        Some(Operation::Arithmetic | Operation::FromInteger { .. } | Operation::ToInteger { .. }) => true,
        _ => false,
    };
    computes
        && (instruction.is_wider_than_double()
            || instruction.operands().next().is_some_and(Value::is_wider_than_double))
}
