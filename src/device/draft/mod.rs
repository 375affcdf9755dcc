//! Makes a part's draft: its bitcode before optimization, without anything that does not decide its code. A part is
//! compiled from these bytes, and their hash goes into its key.

pub mod call_graph;
mod import;
mod placeholders;
mod prune;
mod real_names;

pub use placeholders::Placeholders;
pub use real_names::restore_object;

use super::abi::{Name, name_fields};
use super::plan::recipe::Recipe;
use super::program::Unit;
use crate::ffi::llvm::{Context, Global, Linkage, Llvm, Module};
use crate::select::Vendor;
use anyhow::Result;
use import::import;
use placeholders::Neutralizer;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub struct Draft {
    pub bitcode: Vec<u8>,
    pub placeholders: Placeholders,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Names {
    Neutral,
    Real,
}

pub fn draft(llvm: &Llvm, recipe: &Recipe, sources: &[&Unit], names: Names) -> Result<Draft> {
    let context = Context::new(llvm);
    context.discard_value_names();
    let mut module = import(&context, recipe, sources)?;
    // This metadata lists every kernel of every input, and only the compiler needs it.
    module.retain_named_metadata(c"omp_offload.info", |_| false);
    module.unname_alias_scopes();
    if module.has_debug_info() {
        module.edit_source_locations(steady_location);
    }

    let mut real = steady_names(&module);
    // The names of types have numbers that run through a whole file, so they are stripped. The pass strips the names of
    // local symbols too, so those are set again below.
    module.run_plain_passes("strip-nondebug")?;
    let mut neutralizer = Neutralizer::default();
    // ptxas re-encodes the debug info, so placeholders in it could not be replaced afterwards.
    let has_hidden_names = module.has_debug_info() && Vendor::of_triple(&module.triple()) == Some(Vendor::Nvidia);
    if names == Names::Neutral && !has_hidden_names && !real.iter().any(|name| placeholders::has_placeholder(name)) {
        real.iter_mut().for_each(|name| *name = neutralizer.neutralize(name));
        if module.has_debug_info() && !neutralizer.placeholders.is_empty() {
            module.rename_in_debug_info(|name| neutralizer.neutralize(name));
        }
    }
    module.globals().into_iter().zip(real).for_each(|(global, name)| global.set_name(&name));
    Ok(Draft { bitcode: module.to_bitcode(), placeholders: neutralizer.placeholders })
}

/// Rewrites OpenMP's `;PATH;FUNCTION;LINE;COLUMN;;` without the path's folder, which `-ffile-prefix-map` misses here,
/// and without the changing fields of a kernel's name. Device code only ever prints this text.
fn steady_location(text: &[u8]) -> Name {
    let path = text.rsplitn(6, |&byte| byte == b';').last().unwrap_or_default();
    let file = memchr::memrchr(b'/', path).map_or(1, |slash| slash + 1);
    name_fields::stable(&[b";", &text[file..]].concat())
}

/// The names of the module's globals, without the numbers that the compiler counts up through a file.
fn steady_names(module: &Module) -> Vec<Name> {
    let used: FxHashSet<_> = module.used().into_iter().collect();
    let globals = module.globals();
    let mut taken: FxHashSet<_> = FxHashSet::default();
    let stem = |global: Global| (global.linkage().is_local() && !used.contains(&global)).then(|| stem_of(global))?;
    taken.extend(globals.iter().filter(|&&global| stem(global).is_none()).map(|global| global.name()));
    let mut untried = FxHashMap::default();
    let name = |global: Global| match stem(global) {
        None => global.name(),
        Some(stem) if stem.is_empty() => stem,
        Some(stem) => {
            let numbered = |number| match number {
                0 => stem.clone(),
                _ => [&stem[..], format!("_{number}").as_bytes()].concat().into(),
            };
            let mut choices = untried.entry(stem.clone()).or_insert(0..).map(numbered);
            choices.find(|name| taken.insert(name.clone())).unwrap_or_default()
        }
    };
    globals.iter().copied().map(name).collect()
}

/// A compiler-generated name without its numbers, or empty for a private variable. None for a name that the user chose.
fn stem_of(global: Global) -> Option<Name> {
    let name = global.name();
    if !global.is_code() && global.linkage() == Linkage::Private {
        return Some(Name::default());
    }
    let generated = ["omp_outlined", "_omp_reduction_", "omp_task_", "omp.reduction"];
    let start = generated.iter().find_map(|word| memchr::memmem::find(&name, word.as_bytes()))?;
    let (own, made_up) = name.split_at(start);
    let made_up = made_up.iter().filter(|byte| !byte.is_ascii_digit() && **byte != b'.');
    Some(own.iter().chain(made_up).copied().collect())
}
