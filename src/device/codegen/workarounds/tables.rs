//! Makes up for two faults in OpenMPOpt, which replace a load by the wrong part of a variable's initializer. Before
//! LLVM 22, it takes the first of the few places that it knows the load to read. And it loses count of a pointer that
//! nested loops advance.
//!
//! OpenMPOpt knows that more often in a part, where a function has fewer callers. It gives up on a variable whose
//! address is stored where it cannot follow, so `leak_addresses` stores the address in another global. The other
//! passes still fold loads from constants.

use crate::device::abi::{KERNEL_ENVIRONMENT_SUFFIX, SHARED_MEMORY};
use crate::ffi::llvm::{Global, Linkage, Module, Value, ValueKind};
use std::ffi::CStr;

const LEAK: &CStr = c"offlink.leak";

pub fn leak_addresses(module: &Module) {
    let is_at_risk = |variable: &Global| {
        // OpenMPOpt must see through a kernel's environment, whose fields have a load each.
        !variable.name().ends_with(KERNEL_ENVIRONMENT_SUFFIX)
            && variable.address_space() != SHARED_MEMORY
            && variable.has_nonzero_initializer()
            && !is_read_at_fixed_places(variable.value())
    };
    module.globals().into_iter().filter(is_at_risk).for_each(|variable| _ = variable.add_pointer(LEAK));
}

/// Makes the globals that `leak_addresses` added private, so that `globaldce` removes them.
pub fn drop_leaks(module: &Module) {
    let leaks = module.globals().into_iter().filter(|global| global.name().starts_with(LEAK.to_bytes()));
    leaks.for_each(|leak| leak.set_linkage(Linkage::Private));
}

fn is_read_at_fixed_places(address: Value) -> bool {
    address.users().all(|user| match user.kind() {
        ValueKind::Load => true,
        ValueKind::DerivedAddress => user.is_constant() && is_read_at_fixed_places(user),
        _ => false,
    })
}
