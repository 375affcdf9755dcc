//! The calls that have nothing to do. libomptarget finds no device unless every call that it knows is exported.

use std::ffi::c_char;

use super::replies::{ERROR, SUCCESS, Status, give};
use crate::ffi::exports::always::always;
use crate::ffi::exports::parameters::Out;

always!(SUCCESS =>
    hsa_init hsa_shut_down hsa_amd_register_system_event_handler hsa_amd_agents_allow_access hsa_amd_memory_unlock
    hsa_signal_destroy hsa_queue_destroy hsa_executable_freeze hsa_executable_destroy hsa_code_object_destroy
    hsa_code_object_reader_destroy
);

// No OpenMP construct reaches these.
always!(ERROR =>
    hsa_memory_copy hsa_amd_memory_fill hsa_executable_create hsa_executable_iterate_symbols
);

#[unsafe(no_mangle)]
extern "C" fn hsa_status_string(_: Status, text: Out<*const c_char>) -> Status {
    give(text, c"the GPU simulator refused the call".as_ptr())
}
