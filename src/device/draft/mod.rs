//! A part's bitcode, rid of all that does not decide its code. Parts are compiled from these bytes and keyed by them.

mod import;
mod placeholders;
mod prune;
mod real_names;

pub use placeholders::Placeholders;
pub use prune::values_passed;
pub use real_names::restore_object;

use super::abi::Name;
use super::plan::recipe::Recipe;
use super::program::Unit;
use crate::ffi::llvm::{Context, Global, Linkage, Llvm, Module};
use anyhow::Result;
use import::import;
use rustc_hash::FxHashSet;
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
    // It lists every kernel of every input, for the compiler's use.
    module.retain_named_metadata(c"omp_offload.info", |_| false);
    module.unname_alias_scopes();

    let mut real = steady_names(&module);
    // Types are numbered through a whole file. The pass takes the names of local symbols too, so they are set again.
    module.run_plain_passes("strip-nondebug")?;
    let mut placeholders = Placeholders::default();
    // Debug info spells out the real names anyway.
    let is_neutral = names == Names::Neutral && !module.has_debug_info();
    if is_neutral && !real.iter().any(|name| placeholders::has_placeholder(name)) {
        real.iter_mut().for_each(|name| *name = placeholders.neutralize(name));
    }
    module.globals().into_iter().zip(real).for_each(|(global, name)| global.set_name(&name));
    Ok(Draft { bitcode: module.to_bitcode(), placeholders })
}

/// The names of the module's globals, without the numbers that the compiler counts up through a file.
fn steady_names(module: &Module) -> Vec<Name> {
    let used: FxHashSet<_> = module.used().into_iter().collect();
    let globals = module.globals();
    let mut taken: FxHashSet<_> = FxHashSet::default();
    let stem = |global: Global| (global.linkage().is_local() && !used.contains(&global)).then(|| stem_of(global))?;
    taken.extend(globals.iter().filter(|&&global| stem(global).is_none()).map(|global| global.name()));
    let name = |global: Global| match stem(global) {
        None => global.name(),
        Some(stem) if stem.is_empty() => stem,
        Some(stem) => {
            let numbered = (1..).map(|number| [&stem[..], format!("_{number}").as_bytes()].concat().into());
            let mut choices = [stem.clone()].into_iter().chain(numbered);
            choices.find(|name| taken.insert(name.clone())).unwrap_or_default()
        }
    };
    globals.iter().copied().map(name).collect()
}

/// None for a name that the user chose.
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
