//! The host, and one GPU of the kind that the program was linked for.

use std::ffi::c_void;
use std::sync::OnceLock;

use super::replies::Answer::*;
use super::replies::{Status, Visitor, reply, visit};
use crate::amdgcn::{Target, target_of};
use crate::machine::MAX_THREADS_PER_BLOCK;

pub const HOST: u64 = 1;
const GPU: u64 = 2;
/// libomptarget starts four teams for each unit, and some test programs expect at least 16 teams.
const COMPUTE_UNITS: u32 = 4;
/// The clock counts instructions.
const TICKS_PER_SECOND: u64 = 1_000_000_000;

static TARGET: OnceLock<Target> = OnceLock::new();

/// The first image for a simulated GPU decides. `image` may be wrapped in a container.
pub fn offer_gpu_for(image: &[u8]) {
    let start = image.windows(4).take(1024).position(|bytes| bytes == object::elf::ELFMAG);
    if let Some(target) = start.and_then(|start| target_of(&image[start..]).ok()) {
        TARGET.get_or_init(|| target);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_iterate_agents(visitor: Visitor, data: *mut c_void) -> Status {
    visit([HOST].into_iter().chain(TARGET.get().map(|_| GPU)), visitor, data)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_iterate_isas(_agent: u64, visitor: Visitor, data: *mut c_void) -> Status {
    visit([GPU], visitor, data)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_isa_get_info_alt(_isa: u64, attribute: u32, result: *mut c_void) -> Status {
    let answer = TARGET.get().and_then(|target| match attribute {
        0 => Some(Word(target.id.len() as u32 + 1)), // NAME_LENGTH
        1 => Some(Text(&target.id)),                 // NAME
        _ => None,
    });
    // SAFETY: the caller's buffer has the attribute's type.
    unsafe { reply(result, answer) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_system_get_info(attribute: u32, result: *mut c_void) -> Status {
    let answer = match attribute {
        0 | 1 => Some(Bytes(&[1, 0])),     // VERSION_MAJOR, VERSION_MINOR
        3 => Some(Long(TICKS_PER_SECOND)), // TIMESTAMP_FREQUENCY
        _ => None,
    };
    // SAFETY: the caller's buffer has the attribute's type.
    unsafe { reply(result, answer) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_agent_get_info(agent: u64, attribute: u32, result: *mut c_void) -> Status {
    let group_limits = [(MAX_THREADS_PER_BLOCK as u16).to_ne_bytes(); 3];
    let answer = match (attribute, TARGET.get()) {
        (17, _) => Some(Word((agent == GPU).into())),               // DEVICE
        (0 | 0xA009, Some(target)) => Some(Text(target.processor)), // NAME, PRODUCT_NAME
        (1, _) => Some(Text("AMD")),                                // VENDOR_NAME
        (2, _) => Some(Word((agent == GPU).into())),                // FEATURE
        (6, Some(target)) => Some(Word(target.usual_wave_size())),  // WAVEFRONT_SIZE
        (7, _) => Some(Bytes(group_limits.as_flattened())),         // WORKGROUP_MAX_DIM
        (8, _) => Some(Word(MAX_THREADS_PER_BLOCK as u32)),         // WORKGROUP_MAX_SIZE
        (9, _) => Some(Bytes(&[0xFF; 12])),                         // GRID_MAX_DIM
        (12, _) => Some(Word(1)),                                   // QUEUES_MAX
        (14, _) => Some(Word(64)),                                  // QUEUE_MAX_SIZE
        (0xA000, _) => Some(Word(0x74A1)),                          // CHIP_ID, which tells an MI300X from an MI300A
        (0xA002, _) => Some(Word(COMPUTE_UNITS)),                   // COMPUTE_UNIT_COUNT
        (0xA00A, _) => Some(Word(32)),                              // MAX_WAVES_PER_CU
        (0xA011, _) => Some(Text("GPU-0")),                         // UUID
        (0xA016, _) => Some(Long(TICKS_PER_SECOND)),                // TIMESTAMP_FREQUENCY
        (0xA114, _) => Some(Long(0)),                               // MEMORY_PROPERTIES
        _ => None,
    };
    // SAFETY: the caller's buffer has the attribute's type.
    unsafe { reply(result, answer) }
}
