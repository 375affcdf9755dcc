//! Loading a code object, and finding its kernels and variables.

use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::OnceLock;

use super::replies::Answer::*;
use super::replies::{INVALID_SYMBOL_NAME, SUCCESS, Status, give, give_leaked, reply};
use crate::device::{Device, ModuleId};
use crate::ffi::exports::parameters::Out;
use crate::ffi::exports::session::with_session;

type Image = Vec<u8>;
/// libomptarget loads one code object into each.
type Executable = OnceLock<ModuleId>;

enum Symbol {
    Variable { address: u64, size: usize },
    Kernel { address: u64, arguments_size: u32, lds_size: u32, scratch_size: u32, has_dynamic_stack: bool },
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_code_object_reader_create_from_memory(
    start: *const u8,
    size: usize,
    image: Out<&'static Image>,
) -> Status {
    // SAFETY: the caller's buffer has `size` bytes.
    give_leaked(image, unsafe { slice::from_raw_parts(start, size) }.to_vec())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_code_object_deserialize(
    start: *const u8,
    size: usize,
    _: usize,
    image: Out<&'static Image>,
) -> Status {
    // SAFETY: both calls have the same contract.
    unsafe { hsa_code_object_reader_create_from_memory(start, size, image) }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_create_alt(
    _profile: u32,
    _rounding: u32,
    _: usize,
    result: Out<&'static Executable>,
) -> Status {
    give_leaked(result, Executable::new())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_load_agent_code_object(executable: &Executable, _agent: u64, image: &Image) -> Status {
    executable.get_or_init(|| with_session(|session| session.device.load_code_object(image)));
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_load_code_object(executable: &Executable, agent: u64, image: &Image) -> Status {
    hsa_executable_load_agent_code_object(executable, agent, image)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_validate(_executable: &Executable, problem: Out<u32>) -> Status {
    give(problem, 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_get_symbol_by_name(
    executable: &Executable,
    name: *const c_char,
    _agent: usize,
    result: Out<&'static Symbol>,
) -> Status {
    // SAFETY: the API takes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let find = |device: &Device| {
        let module = *executable.get()?;
        let Some(name) = name.strip_suffix(".kd") else {
            return device.variable(module, &name).map(|(address, size)| Symbol::Variable { address, size });
        };
        let kernel = device.amdgcn_kernel(device.kernel(module, name)?)?;
        let descriptor = &kernel.descriptor;
        Some(Symbol::Kernel {
            address: kernel.address,
            arguments_size: descriptor.arguments_size,
            lds_size: descriptor.lds_size,
            scratch_size: descriptor.scratch_size,
            has_dynamic_stack: descriptor.has_dynamic_stack,
        })
    };
    with_session(|session| Ok(find(&session.device))).map_or(INVALID_SYMBOL_NAME, |symbol| give_leaked(result, symbol))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_symbol_get_info(symbol: &Symbol, attribute: u32, result: *mut c_void) -> Status {
    let answer = match (attribute, symbol) {
        (0, _) => Some(Word(matches!(symbol, Symbol::Kernel { .. }).into())), // TYPE
        (9, &Symbol::Variable { size, .. }) => Some(Word(size as u32)),
        (21, &Symbol::Variable { address, .. }) | (22, &Symbol::Kernel { address, .. }) => Some(Long(address)),
        (11, &Symbol::Kernel { arguments_size, .. }) => Some(Word(arguments_size)),
        (13, &Symbol::Kernel { lds_size, .. }) => Some(Word(lds_size)),
        (14, &Symbol::Kernel { scratch_size, .. }) => Some(Word(scratch_size)),
        (15, &Symbol::Kernel { has_dynamic_stack, .. }) => Some(Flag(has_dynamic_stack)),
        _ => None,
    };
    // SAFETY: the caller's buffer has the attribute's type.
    unsafe { reply(result, answer) }
}
