//! AMD's back end sizes a kernel by the functions in its module, and lld adds nothing up. So each callee of another part
//! gets a stand-in here, which takes the same registers and stack. In the object, its symbol is made undefined again.

use super::needs::{Survey, callee_of};
use super::probes::copy_target_attributes;
use crate::device::abi::{
    FEATURES_ATTRIBUTE, Name, ONE_WAVE_OF_THREADS, THREADS_ATTRIBUTE, WAVES_ATTRIBUTE, amd_registers,
};
use crate::device::codegen::interface::Needs;
use crate::device::codegen::request::Neighbours;
use crate::ffi::llvm::{Attribute, Global, Linkage, Module, Visibility};
use rustc_hash::FxHashMap;

/// The back end adds a slot of this size to any frame.
const SPARE_STACK: u64 = 4;

/// Defines a stand-in for each callee of another part that is only declared here, and returns their names.
pub fn define<'m>(module: &'m Module, neighbours: &Neighbours, survey: &Survey, processor: &str) -> Vec<Name> {
    let kind = |function: Global<'m>| {
        let needs = Needs { shared_memory: 0, ..survey.needs_of_callee(callee_of(function, neighbours)?) };
        Some((function, (needs, function.text_promises(), function.text_attribute(FEATURES_ATTRIBUTE))))
    };
    let declared: Vec<_> = module.globals().into_iter().filter(|it| it.is_declaration()).filter_map(kind).collect();
    let mut kinds = FxHashMap::<_, (usize, Option<Global>)>::default();
    declared.iter().for_each(|(_, kind)| kinds.entry(kind).or_default().0 += 1);
    for (function, kind @ (needs, ..)) in &declared {
        // The back end is slow over a long list of registers, so stand-ins that are alike call one function that has it.
        let (count, model) = kinds.entry(kind).or_default();
        let model = (*count > 1).then(|| *model.get_or_insert_with(|| model_for(module, *function, *needs, processor)));
        stand_in(*function, *needs, model, processor);
    }
    // A call through a pointer is taken to need as much as any function of the module.
    if let Some(needs) = survey.pointer_targets() {
        let function = module.declare_function(b"offlink.pointer_targets");
        function.set_visibility(Visibility::Hidden);
        stand_in(function, needs, None, processor);
    }
    declared.iter().map(|(function, _)| function.name()).collect()
}

/// The function that stand-ins with equal needs all call. It has no parameters, since the back end treats a call that
/// does not match its callee's type as indirect.
fn model_for<'m>(module: &'m Module, like: Global, needs: Needs, processor: &str) -> Global<'m> {
    let model = module.declare_function(b"offlink.stand_in");
    stand_in(model, needs, None, processor);
    model.set_linkage(Linkage::Internal);
    copy_target_attributes(like, model);
    model
}

fn stand_in<'m>(function: Global<'m>, needs: Needs, model: Option<Global<'m>>, processor: &str) {
    let stack = if needs.stack > 0 { needs.stack.saturating_sub(SPARE_STACK).max(1) } else { 0 };
    match model {
        Some(model) => function.define_as_caller_of(model),
        None => function.define_as_user_of(&registers(needs, processor), stack),
    }
    function.set_linkage(if needs.calls_unknown { Linkage::Weak } else { Linkage::External });
    // Without a prologue, so that nothing is saved to the stack.
    function.set(Attribute::Naked, true);
    function.set(Attribute::AlwaysInline, false);
    function.set(Attribute::NoInline, true);
    function.set(Attribute::NoRecurse, !needs.is_stack_dynamic);
    function.set_text_attribute(THREADS_ATTRIBUTE, ONE_WAVE_OF_THREADS);
    function.remove_text_attribute(WAVES_ATTRIBUTE);
}

/// The registers that a stand-in clobbers. As in the stock link, callers keep values in the others, so the list has all
/// that the real callee may change. A weak stand-in needs only the counts, since its callers go by the calling
/// convention.
fn registers(needs: Needs, processor: &str) -> Vec<String> {
    let taken = |(bank, count): (char, u64)| {
        let is_changed = move |number: u64| match bank {
            _ if needs.calls_unknown => false,
            's' => needs.changed_scalars >> number & 1 == 1,
            _ => !amd_registers::is_preserved(bank, number),
        };
        let is_stack_pointer = move |number| bank == 's' && amd_registers::STACK_POINTERS.contains(&number);
        // The last one is named in any case, since it gives the count.
        let numbers = (0..count).filter(move |&it| (it + 1 == count || is_changed(it)) && !is_stack_pointer(it));
        numbers.map(move |number| format!("{bank}{number}"))
    };
    let banks = [('v', needs.vector_registers), ('a', needs.accumulation_registers), ('s', needs.scalar_registers)];
    let special = amd_registers::special(processor, needs.uses_flat_scratch).0;
    banks.into_iter().flat_map(taken).chain(special).chain(["scc", "m0", "exec"].map(String::from)).collect()
}
