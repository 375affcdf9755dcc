//! Makes up for two faults in OpenMPOpt, which replace a load by the wrong part of a variable's initializer. Before
//! LLVM 22, it takes the first of the few places that it knows the load to read. And it loses count of a pointer that
//! nested loops advance.
//!
//! OpenMPOpt knows that more often in a part, where a function has fewer callers. It gives up on a variable whose
//! address is stored where it cannot follow, so `pin` stores the address in another global. (This is unrelated to the
//! planner's pins.) The other passes still fold loads from constants.

use crate::device::abi::{KERNEL_ENVIRONMENT_SUFFIX, SHARED_MEMORY};
use crate::ffi::llvm::{Global, Linkage, Module, Value, ValueKind};
use std::ffi::CStr;

const PIN: &CStr = c"offlink.pin";

pub fn pin(module: &Module) {
    let is_at_risk = |variable: &Global| {
        // OpenMPOpt must see through a kernel's environment, whose fields have a load each.
        !variable.name().ends_with(KERNEL_ENVIRONMENT_SUFFIX)
            && variable.address_space() != SHARED_MEMORY
            && variable.has_nonzero_initializer()
            && !is_read_at_fixed_places(variable.value())
    };
    module.globals().into_iter().filter(is_at_risk).for_each(|variable| _ = variable.add_pointer(PIN));
}

/// Makes the globals that `pin` added private, so that `globaldce` removes them.
pub fn unpin(module: &Module) {
    let pins = module.globals().into_iter().filter(|global| global.name().starts_with(PIN.to_bytes()));
    pins.for_each(|pin| pin.set_linkage(Linkage::Private));
}

fn is_read_at_fixed_places(address: Value) -> bool {
    address.users().all(|user| match user.kind() {
        ValueKind::Load => true,
        ValueKind::DerivedAddress => user.is_constant() && is_read_at_fixed_places(user),
        _ => false,
    })
}
