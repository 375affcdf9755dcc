//! One wave's registers and its lanes' scratch memory.

use crate::machine::LaneSet;

pub const MAX_LANES: usize = 64;
/// One value for each lane.
pub type Lanes = [u64; MAX_LANES];

// The special registers follow the numbered ones.
pub const VCC: usize = 106;
pub const FLAT_SCRATCH: usize = 108;
pub const M0: usize = 110;
pub const EXEC: usize = 112;
const SCALAR_REGISTERS: usize = 114;
/// Where `a0` is among the vector registers.
pub const FIRST_ACCUMULATOR: usize = 256;

/// What a register holds before it is set. A pair of these is no valid address, and it differs from memory's `GARBAGE`.
pub const UNSET: u32 = 0xA5A5_A5A7;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    Ready,
    AtBarrier,
    Ended,
}

#[derive(Hash)]
pub struct Wave {
    /// Within its group.
    pub number: usize,
    pub size: usize,
    pub state: State,
    pub pc: u64,
    pub scc: bool,
    pub scalars: [u32; SCALAR_REGISTERS],
    pub vectors: Vec<[u32; MAX_LANES]>,
    /// Grows as it is used, since a kernel with a dynamic stack is granted much.
    pub scratch: Vec<Vec<u8>>,
    /// The operands to which `s_set_gpr_idx_on` adds M0: a bit for each of three sources, then the destination.
    pub indexed: u32,
    /// No branch has been met since the kernel or a function began. So far, the compiler has no reason to compute
    /// with a register that is not set. Later it may, for a value that is undefined on one path.
    pub is_in_entry_block: bool,
}

impl Wave {
    pub fn new(number: usize, size: usize, vector_registers: usize) -> Self {
        Self {
            number,
            size,
            state: State::Ended,
            pc: 0,
            scc: false,
            scalars: [UNSET; SCALAR_REGISTERS],
            vectors: vec![[UNSET; MAX_LANES]; vector_registers],
            scratch: vec![Vec::new(); size],
            indexed: 0,
            is_in_entry_block: true,
        }
    }

    pub fn restart(&mut self, entry: u64) {
        (self.state, self.pc, self.is_in_entry_block) = (State::Ready, entry, true);
        self.scalars.fill(UNSET);
        self.vectors.fill([UNSET; MAX_LANES]);
        self.scratch.iter_mut().for_each(Vec::clear);
    }

    #[inline]
    pub fn pair(&self, first: usize) -> u64 {
        u64::from(self.scalars[first + 1]) << 32 | u64::from(self.scalars[first])
    }

    #[inline]
    pub fn set_pair(&mut self, first: usize, value: u64) {
        (self.scalars[first], self.scalars[first + 1]) = (value as u32, (value >> 32) as u32);
    }

    /// A register with a bit for each lane.
    #[inline]
    pub fn mask(&self, first: usize) -> u64 {
        self.pair(first) & u64::MAX >> (MAX_LANES - self.size)
    }

    /// The lanes that `EXEC` turns on.
    #[inline]
    pub fn active(&self) -> LaneSet {
        LaneSet(self.mask(EXEC))
    }
}
