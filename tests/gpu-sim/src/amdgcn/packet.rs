//! The packet that launches a kernel. libomptarget writes its own; for HIP, the runtime does.

use anyhow::Result;

use super::code_object::Kernel;
use crate::machine::Launch;
use crate::memory::{GARBAGE, read_value};

pub const PACKET_SIZE: usize = 64;
/// What HIP gives each thread where the compiler could not bound the stack.
const HIP_STACK_SIZE: u32 = 1024;

/// `hsa_kernel_dispatch_packet_t`
pub struct Packet(pub [u8; PACKET_SIZE]);

impl Packet {
    fn field(&self, offset: usize, length: usize) -> u64 {
        read_value(&self.0[offset..offset + length])
    }

    pub fn group_size(&self) -> [u32; 3] {
        [4, 6, 8].map(|offset| self.field(offset, 2) as u32)
    }

    /// In threads.
    pub fn grid_size(&self) -> [u32; 3] {
        [12, 16, 20].map(|offset| self.field(offset, 4) as u32)
    }

    pub fn scratch_size(&self) -> usize {
        self.field(24, 4) as usize
    }

    pub fn lds_size(&self) -> usize {
        self.field(28, 4) as usize
    }

    pub fn descriptor_address(&self) -> u64 {
        self.field(32, 8)
    }

    pub fn arguments_address(&self) -> u64 {
        self.field(40, 8)
    }
}

/// The packet and the arguments. Of the hidden ones, only those that the kernel's metadata lists are set.
pub fn hip_launch(kernel: &Kernel, launch: &Launch) -> Result<(Packet, Vec<u8>)> {
    const DISPATCH_IN_THREE_DIMENSIONS: [u8; 4] = [2, 0, 3, 0];
    let descriptor = &kernel.descriptor;
    let needed = kernel.parameters().last().map_or(0, |place| place.end);
    launch.check_arguments(needed)?;
    let mut arguments = launch.arguments[..needed].to_vec();
    for argument in &kernel.note.arguments {
        let Some(kind) = argument.kind.strip_prefix("hidden_") else { continue };
        let axis = ["_x", "_y", "_z"].iter().position(|ending| kind.ends_with(ending));
        let value = match axis.map(|axis| (&kind[..kind.len() - 2], axis)) {
            Some(("block_count", axis)) => launch.grid[axis].into(),
            Some(("group_size", axis)) => launch.block[axis].into(),
            None if kind == "grid_dims" => 3,
            None if kind == "dynamic_lds_size" => launch.dynamic_shared_size as u64,
            _ => 0,
        };
        arguments.resize(argument.place.start, GARBAGE);
        arguments.extend(value.to_le_bytes().iter().take(argument.place.len()));
    }
    arguments.resize(descriptor.arguments_size as usize, GARBAGE);

    let scratch_size = descriptor.scratch_size.max(if descriptor.has_dynamic_stack { HIP_STACK_SIZE } else { 0 });
    let lds_size = descriptor.lds_size.saturating_add(launch.dynamic_shared_size.try_into()?);
    let [x, y, z] = [0, 1, 2].map(|axis| launch.grid[axis].saturating_mul(launch.block[axis]));
    let mut packet = DISPATCH_IN_THREE_DIMENSIONS.to_vec();
    for size in launch.block.into_iter().chain([0]) {
        packet.extend(u16::try_from(size)?.to_le_bytes());
    }
    packet.extend([x, y, z, scratch_size, lds_size].into_iter().flat_map(u32::to_le_bytes));
    packet.extend([kernel.address, 0, 0, 0].into_iter().flat_map(u64::to_le_bytes));
    Ok((Packet(packet.try_into().expect("a packet's fields")), arguments))
}
