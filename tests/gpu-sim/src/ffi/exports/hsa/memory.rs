//! Memory pools, and copies between the host and the device.

use std::ffi::c_void;
use std::{ptr, slice};

use super::agents::HOST;
use super::replies::Answer::*;
use super::replies::{OUT_OF_RESOURCES, SUCCESS, Status, Visitor, give, reply, visit};
use super::signals::{Signal, in_turn, wait_for_all};
use crate::amdgcn::MAX_LDS_BYTES;
use crate::device::Device;
use crate::ffi::exports::parameters::Out;
use crate::ffi::exports::session::{stop, with_session};
use crate::memory::address::is_on_host;
use crate::memory::{GlobalMemory, pinned};

// A global pool's handle is its flags.
const FINE_GRAINED: u64 = 2;
const FOR_ARGUMENTS: u64 = FINE_GRAINED | 1;
const COARSE_GRAINED: u64 = 4;
const LDS: u64 = 8;

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_iterate_memory_pools(agent: u64, visitor: Visitor, data: *mut c_void) -> Status {
    visit(if agent == HOST { [FINE_GRAINED, FOR_ARGUMENTS] } else { [COARSE_GRAINED, LDS] }, visitor, data)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_pool_get_info(pool: u64, attribute: u32, result: *mut c_void) -> Status {
    let (segment, size) = if pool == LDS { (3, MAX_LDS_BYTES) } else { (0, GlobalMemory::CAPACITY) };
    let answer = match attribute {
        0 => Some(Word(segment)),         // SEGMENT
        1 => Some(Word(pool as u32 & 7)), // GLOBAL_FLAGS
        2 => Some(Long(size as u64)),     // SIZE
        5 => Some(Flag(pool != LDS)),     // RUNTIME_ALLOC_ALLOWED
        6 | 7 => Some(Long(4096)),        // RUNTIME_ALLOC_GRANULE, RUNTIME_ALLOC_ALIGNMENT
        _ => None,
    };
    // SAFETY: the caller's buffer has the attribute's type.
    unsafe { reply(result, answer) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_agent_memory_pool_get_info(
    agent: u64,
    pool: u64,
    attribute: u32,
    result: *mut c_void,
) -> Status {
    let has_access = agent != HOST || pool & FINE_GRAINED != 0;
    // SAFETY: the caller's buffer has the attribute's type.
    unsafe { reply(result, (attribute == 0).then_some(Word(has_access.into()))) }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(pool: u64, size: usize, _flags: u32, address: Out<u64>) -> Status {
    let found = match pool {
        COARSE_GRAINED => with_session(|session| Ok(session.device.allocate(size))),
        _ => pinned().allocate(size),
    };
    found.map_or(OUT_OF_RESOURCES, |found| give(address, found))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_free(address: u64) -> Status {
    match is_on_host(address) {
        true => pinned().free(address).unwrap_or_else(|error| stop(error)),
        false => with_session(|session| session.device.free(address)),
    }
    SUCCESS
}

/// libomptarget locks memory only for copies, which can reach any host memory here. Kernels cannot use the address.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_lock(host: u64, _size: usize, _agents: usize, _count: u32, locked: Out<u64>) -> Status {
    give(locked, host)
}

/// `info` is the start of the record: its size, then the kind of memory.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(_address: u64, info: &mut [u32; 2]) -> Status {
    const UNKNOWN: u32 = 0;
    info[1] = UNKNOWN;
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_async_copy(
    to: u64,
    _to_agent: u64,
    from: u64,
    _from_agent: u64,
    size: usize,
    signal_count: u32,
    signals: *const &'static Signal,
    completion: &'static Signal,
) -> Status {
    // SAFETY: the caller passes that many signals.
    let signals: Vec<_> = (0..signal_count as usize).map(|index| unsafe { *signals.add(index) }).collect();
    let on_host = |address| ptr::with_exposed_provenance_mut::<u8>(address as usize);
    let copy = move |device: &mut Device| {
        let bytes = match is_on_host(from) {
            false => device.memory(from, size)?.to_vec(),
            // SAFETY: the caller's buffer has `size` bytes, until the copy is complete.
            true => unsafe { slice::from_raw_parts(on_host(from), size) }.to_vec(),
        };
        match is_on_host(to) {
            false => device.memory(to, size)?.copy_from_slice(&bytes),
            // SAFETY: likewise.
            true => unsafe { on_host(to).copy_from_nonoverlapping(bytes.as_ptr(), size) },
        }
        Ok(())
    };
    in_turn(move || {
        wait_for_all(signals);
        with_session(|session| copy(&mut session.device));
        completion.subtract(1);
    });
    SUCCESS
}
