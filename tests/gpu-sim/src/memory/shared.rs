//! One block's shared memory.

use anyhow::{Result, anyhow, ensure};

use super::bytes::{GARBAGE, out_of_bounds};

/// A shared address has 32 bits: one more than the variable's index, and this many bits of offset.
const OFFSET_BITS: u32 = 18;

pub struct SharedVariable {
    pub name: String,
    /// `None` for dynamic shared memory, whose size comes with the launch.
    pub size: Option<usize>,
}

impl SharedVariable {
    pub const MAX_SIZE: usize = 1 << OFFSET_BITS;

    /// Adds this variable to a program's, and returns its address.
    pub fn place(self, variables: &mut Vec<Self>) -> Result<u64> {
        ensure!(self.size.unwrap_or(0) <= Self::MAX_SIZE, "shared variable {} is too large", self.name);
        variables.push(self);
        ensure!(variables.len() < 1 << (32 - OFFSET_BITS), "too many shared variables");
        Ok((variables.len() as u64) << OFFSET_BITS)
    }
}

/// A variable gets its storage on first use, since a kernel touches few of an image's.
pub struct SharedMemory<'a> {
    variables: &'a [SharedVariable],
    dynamic_size: usize,
    storage: Vec<Vec<u8>>,
    touched: Vec<usize>,
}

impl<'a> SharedMemory<'a> {
    pub fn new(variables: &'a [SharedVariable], dynamic_size: usize) -> Self {
        Self { variables, dynamic_size, storage: vec![Vec::new(); variables.len()], touched: Vec::new() }
    }

    /// Turns the contents back into garbage, for the next block.
    pub fn reset(&mut self) {
        self.touched.iter().for_each(|&index| self.storage[index].fill(GARBAGE));
    }

    #[inline]
    pub fn bytes(&mut self, address: u32, length: usize) -> Result<&mut [u8]> {
        let (index, offset) = split(address);
        if self.storage.get(index).is_none_or(|bytes| offset + length > bytes.len()) {
            self.touch(address, length)?;
        }
        Ok(&mut self.storage[index][offset..offset + length])
    }

    #[cold]
    fn touch(&mut self, address: u32, length: usize) -> Result<()> {
        let size_of = |variable: &SharedVariable| variable.size.unwrap_or(self.dynamic_size);
        let (index, offset) = split(address);
        if let Some(size) = self.variables.get(index).map(size_of).filter(|&size| offset + length <= size) {
            self.storage[index] = vec![GARBAGE; size];
            self.touched.push(index);
            return Ok(());
        }
        // Rounding blames an address just below a variable on that variable.
        const HALF: u32 = 1 << (OFFSET_BITS - 1);
        let (index, offset) = split(address.wrapping_add(HALF));
        let variable = self.variables.get(index).ok_or_else(|| anyhow!("invalid shared address {address:#x}"))?;
        let object = format!("shared variable {}", variable.name);
        Err(out_of_bounds(offset as i64 - i64::from(HALF), length, &object, size_of(variable)))
    }
}

#[inline]
fn split(address: u32) -> (usize, usize) {
    (((address >> OFFSET_BITS) as usize).wrapping_sub(1), (address & ((1 << OFFSET_BITS) - 1)) as usize)
}
