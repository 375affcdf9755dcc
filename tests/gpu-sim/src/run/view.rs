//! Memory as one thread sees it.

use anyhow::{Result, anyhow};

use super::stack::Stack;
use crate::code::Access;
use crate::memory::address::{GLOBAL, LOCAL, SHARED, WINDOW_MASK, stray};
use crate::memory::{GlobalMemory, SharedMemory};
use crate::ptx::Space;

pub struct View<'v, 'a> {
    pub global: &'v mut GlobalMemory,
    pub shared: &'v mut SharedMemory<'a>,
    pub stack: &'v mut Stack,
}

/// An address, with the memory that it belongs to.
#[derive(Clone, Copy)]
pub enum Place {
    Global(u64),
    Shared(u32),
    Local(u64),
}

impl Place {
    /// Where `access` leads when its base holds `base`.
    #[inline(always)]
    pub fn of(access: Access, base: u64) -> Result<Self> {
        let address = base.wrapping_add_signed(access.offset.into());
        let place = match access.space {
            Space::Generic => Self::generic(address),
            Space::Global | Space::Const => Self::Global(address),
            Space::Shared => Self::Shared(address as u32),
            Space::Local | Space::Param => Self::Local((address as u32).into()),
        };
        let size = access.size() as u64;
        if address & (size - 1) != 0 {
            return Err(misaligned(place, address, size));
        }
        Ok(place)
    }

    #[inline(always)]
    pub fn generic(address: u64) -> Self {
        match address & !u64::from(u32::MAX) {
            SHARED => Self::Shared(address as u32),
            LOCAL => Self::Local(address - LOCAL),
            _ => Self::Global(address),
        }
    }

    pub fn is_private(self) -> bool {
        matches!(self, Self::Local(_))
    }
}

#[cold]
fn misaligned(place: Place, address: u64, size: u64) -> anyhow::Error {
    match place {
        Place::Global(_) if address & WINDOW_MASK != GLOBAL => stray(address),
        _ => anyhow!("misaligned access: {size} bytes at {address:#x}"),
    }
}

impl View<'_, '_> {
    #[inline(always)]
    pub fn read(&mut self, place: Place, length: usize) -> Result<&[u8]> {
        match place {
            Place::Global(address) => self.global.bytes(address, length),
            _ => self.write(place, length),
        }
        .map(|bytes| &*bytes)
    }

    #[inline(always)]
    pub fn write(&mut self, place: Place, length: usize) -> Result<&mut [u8]> {
        match place {
            Place::Global(address) => self.global.writable_bytes(address, length),
            Place::Shared(address) => self.shared.bytes(address, length),
            Place::Local(address) => self.stack.bytes(address, length),
        }
    }

    /// The bytes at a generic address, up to a NUL or to `limit`.
    pub fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>> {
        let bytes = (0..limit as u64).map(|index| Ok(self.read(Place::generic(address.wrapping_add(index)), 1)?[0]));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }
}
