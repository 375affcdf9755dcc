//! Turns the operations that a GPU's back end cannot compile into calls, which the support library answers.
//!
//! It is done before the input is summarized, so that the plan knows of the calls. Each kind of operation gets an
//! adaptor: a small function, written in LLVM's language, with the operation's own types.

mod adaptor;
mod math;
mod wide;

use crate::ffi::llvm::{Context, Linkage, Llvm, Module, Operation, Value};
use crate::select::Vendor;
use adaptor::Adaptor;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

/// Starts the names of adaptors.
pub const ADAPTOR_PREFIX: &str = "__offlink_";

/// Returns whether anything has changed.
pub fn lower<'c>(llvm: &Llvm, context: &'c Context, module: &mut Module<'c>, vendor: Vendor) -> Result<bool> {
    let (mut definitions, mut declarations) = (BTreeMap::new(), BTreeSet::new());
    let is_openmp = module.flags().iter().any(|(name, _)| name.starts_with(b"openmp"));
    module.replace_with_calls(|instruction, operation| {
        let adaptor = match operation {
            Operation::Call(call) => math::adaptor(instruction, call, vendor, llvm.major, is_openmp),
            _ => wide::adaptor(instruction, operation, vendor, llvm.major),
        }?;
        let (name, definition) = define(&adaptor, instruction);
        declarations.extend(adaptor.declarations);
        definitions.insert(name.clone(), definition);
        CString::new(name).ok()
    });
    if definitions.is_empty() {
        return Ok(false);
    }
    let text = Vec::from_iter(declarations.iter().chain(definitions.values()).map(String::as_str)).join("\n");
    let mut adaptors = context.parse_text_with_names(&text)?;
    module.share_target(&mut adaptors);
    module.link(adaptors)?;
    let is_adaptor = |name: &[u8]| str::from_utf8(name).is_ok_and(|name| definitions.contains_key(name));
    module
        .defined_functions()
        .filter(|each| is_adaptor(&each.name()))
        .for_each(|each| each.set_linkage(Linkage::Internal));
    Ok(true)
}

fn define(adaptor: &Adaptor, instruction: Value) -> (String, String) {
    let (result, inputs) =
        (instruction.type_text(), Vec::from_iter(instruction.inputs().into_iter().map(Value::type_text)));
    let name = format!("{ADAPTOR_PREFIX}{}_{result}_{}", adaptor.purpose, inputs.join("_"));
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let parameters = Vec::from_iter(inputs.iter().zip('a'..).map(|(own, name)| format!("{own} %{name}"))).join(", ");
    let promises = if adaptor.is_pure { "willreturn memory(none)" } else { "convergent" };
    let definition =
        format!("define {result} @{name}({parameters}) alwaysinline nounwind {promises} {{\n{}}}", adaptor.body);
    (name, definition)
}
