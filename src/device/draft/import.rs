//! Builds a part's module from the inputs, reading only the function bodies that the part needs.

use super::prune;
use crate::device::abi::{FEATURES_ATTRIBUTE, SHARED_MEMORY_ALIGNMENT};
use crate::device::plan::Role;
use crate::device::plan::recipe::{FinalForm, Ingredient, Recipe, Treatment};
use crate::device::program::{Agreed, Unit};
use crate::ffi::llvm::{Attribute, Context, Global, Linkage, Module, StructorList};
use anyhow::{Context as _, Result};

/// Each call to LLVM's linker first walks its whole destination, so many inputs are merged as a tree.
const MOST_MERGED_IN_A_ROW: usize = 16;

/// `sources` has the code of each of the recipe's inputs.
pub fn import<'c>(context: &'c Context, recipe: &Recipe, sources: &[&'c Unit]) -> Result<Module<'c>> {
    let inputs: Vec<_> = recipe.inputs.iter().zip(sources.iter().copied()).collect();
    let mut module = merge(context, &inputs)?;
    // LLVM's linker moves a variable each time that another input declares it.
    if !recipe.ordered_variables.is_empty() {
        module.move_variables_to_end(&recipe.ordered_variables)?;
    }
    module.resize_declarations(|name| recipe.final_forms.get(name)?.size);
    if !recipe.aliases.is_empty() {
        module.redirect_declarations(|name| recipe.aliases.get(name).map(|name| &**name));
    }
    apply_agreed(&recipe.agreed, &mut module);
    for global in module.globals().into_iter().filter(|global| !global.linkage().is_local()) {
        let name = global.name();
        recipe.alignments.get(&name).into_iter().for_each(|&bytes| global.raise_alignment(bytes));
        recipe.final_forms.get(&name).into_iter().for_each(|form| give_form(global, form));
    }
    // The host looks variables up by name, and in a cubin would find a local one as readily as the exported one.
    for variable in module.globals().into_iter().filter(|global| !global.is_code()) {
        let name = variable.name();
        if variable.linkage().is_local() && !recipe.unambiguous_variables.contains(&name) {
            variable.set_name(&[&name[..], b"__offlink_local"].concat());
        }
    }
    // LLVM 19 crashes on the null that a kernel left out of the part leaves in its annotations.
    module.retain_named_metadata(c"nvvm.annotations", |entry| entry.operand(0).is_some());
    if recipe.prunes {
        prune::prune(&mut module);
        module.drop_imported_functions();
    }
    Ok(module)
}

fn give_form(global: Global, form: &FinalForm) {
    global.set_linkage(form.linkage);
    form.new_name.iter().for_each(|name| global.set_name(name));
    form.visibility.into_iter().for_each(|visibility| global.set_visibility(visibility));
    form.attributes.iter().for_each(|(key, value)| global.set_text_attribute(key, value.as_bytes()));
    if form.never_changes {
        global.make_constant();
    }
    if form.is_nonrecursive {
        global.set(Attribute::NoRecurse, true);
    }
    if let Some(address) = form.address {
        global.make_opaque();
        global.set_fixed_address(address);
        // As much alignment as the address has, up to LLVM's limit, so that the variable can be read in wide pieces.
        global.raise_alignment(1 << (address | SHARED_MEMORY_ALIGNMENT).trailing_zeros());
    }
}

fn apply_agreed(agreed: &Agreed, module: &mut Module) {
    agreed.flags.iter().for_each(|(name, &value)| module.add_flag(name, value));
    let Some(wave) = &agreed.wave_feature else { return };
    // A function's own features replace those of the target machine.
    for function in module.defined_functions() {
        let own = function.text_attribute(FEATURES_ATTRIBUTE).unwrap_or_default().split(|&byte| byte == b',');
        let others = own.filter(|feature| !feature.is_empty() && *feature != wave.as_bytes());
        function
            .set_text_attribute(FEATURES_ATTRIBUTE, &others.chain([wave.as_bytes()]).collect::<Vec<_>>().join(&b','));
    }
}

fn merge<'c>(context: &'c Context, inputs: &[(&Ingredient, &'c Unit)]) -> Result<Module<'c>> {
    let mut merged = context.empty_module("offlink")?;
    for branch in inputs.chunks(inputs.len().div_ceil(MOST_MERGED_IN_A_ROW)) {
        if let [(input, source)] = *branch {
            let linked = open(context, input, source).and_then(|module| merged.link(module));
            linked.with_context(|| source.input.origin.clone())?;
        } else {
            merged.link(merge(context, branch)?)?;
        }
    }
    Ok(merged)
}

/// Opens an input so that linking it moves just the part's members. The linker takes every external
/// definition, and a local one only if something that it takes refers to it.
fn open<'c>(context: &'c Context, input: &Ingredient, source: &'c Unit) -> Result<Module<'c>> {
    let slim = source.summary.slim.as_ref().filter(|_| input.is_slim);
    let mut module = context.open_bitcode(slim.map_or(source.input.code, |slim| &slim.code))?;
    module.retain_used(|position| input.keeps_used[position]);
    for (list, keeps) in StructorList::BOTH.into_iter().zip(&input.keeps_structors) {
        module.retain_structors(list, |position| keeps[position]);
    }
    module.remove_annotations();
    // Inputs compiled for thin and for full LTO differ in this flag, which is harmless since all get full LTO here.
    module.relax_flag("EnableSplitLTOUnit");
    if !input.keeps_debug_info {
        module.strip_debug_info();
    }
    input.treatments.iter().zip(module.globals()).for_each(|(treatment, global)| treat(global, treatment));
    module.replace_with_declarations(|position| matches!(input.treatments[position], Treatment::Declare { .. }));
    Ok(module)
}

fn treat(global: Global, treatment: &Treatment) {
    // Resolution has chosen each symbol's definition already.
    global.leave_comdat();
    if let Treatment::TakeIfReferredTo { never_changes: true } | Treatment::Take { never_changes: true, .. } = treatment
    {
        global.make_constant();
    }
    match treatment {
        Treatment::Leave | Treatment::TakeIfReferredTo { .. } => {}
        Treatment::Declare { new_name } => new_name.iter().for_each(|name| global.set_name(name)),
        Treatment::Drop => global.set_linkage(Linkage::Internal),
        Treatment::Take { role, new_name, .. } => {
            global.set_linkage(Linkage::External);
            new_name.iter().for_each(|name| global.set_name(name));
            if *role == Role::Declared {
                global.remove_initializer();
            }
            if matches!(role, Role::Declared | Role::Borrowed) {
                global.clear_metadata();
            }
        }
    }
}
