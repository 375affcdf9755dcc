//! Decoded code, in which every name has become a register, a constant or an index.
//!
//! A register has 64 bits. Those above the width of its PTX type are unspecified, so each reader truncates.
//! A predicate is exactly 0 or 1.

use crate::alu::Formula;
use crate::memory::address::FUNCTIONS;
use crate::ptx::{Space, Type};

pub const WARP_SIZE: usize = 32;

/// An index into the registers of the running function.
pub type Register = u32;

/// Holds the local address of the function's parameters and `.local` variables.
pub const FRAME_POINTER: Register = 0;
pub const CARRY: Register = 1;
/// Takes results that nothing reads.
pub const SINK: Register = 2;
/// Hold values between the steps of one PTX instruction.
pub const SCRATCH: [Register; 2] = [3, 4];
pub const FIRST_DECLARED_REGISTER: Register = 5;

/// A register, or an entry of the function's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source(u32);

impl Source {
    const CONSTANT: u32 = 1 << 31;
    /// Every function's first constant.
    pub const ZERO: Self = Self::constant(0);

    pub const fn constant(index: u32) -> Self {
        Self(Self::CONSTANT | index)
    }

    pub const fn register(register: Register) -> Self {
        Self(register)
    }

    #[inline(always)]
    pub fn read(self, registers: &[u64], constants: &[u64]) -> u64 {
        let values = if self.0 & Self::CONSTANT == 0 { registers } else { constants };
        values[(self.0 & !Self::CONSTANT) as usize]
    }
}

pub struct Function {
    pub name: String,
    /// The PTX file that defines it.
    pub file: String,
    pub max_threads: Option<u64>,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    pub register_count: usize,
    pub frame_size: usize,
    pub frame_align: usize,
    pub constants: Vec<u64>,
    pub steps: Vec<Step>,
}

impl Function {
    /// The parameters come first in the frame, and take this much of it.
    pub fn parameter_bytes(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.offset + last.size)
    }
}

/// A piece of a stack frame.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub offset: usize,
    pub size: usize,
}

impl Slot {
    pub fn address(self, frame: u64) -> u64 {
        frame + self.offset as u64
    }
}

/// A PTX instruction becomes one or more steps.
pub struct Step {
    pub op: Op,
    pub line: u32,
    /// Set on the first step of an instruction, which is the one that counts it.
    pub starts_instruction: bool,
}

pub enum Op {
    Move {
        to: Register,
        from: Source,
    },
    Compute {
        formula: Formula,
        to: Register,
        from: [Source; 3],
    },
    ReadSpecial {
        to: Register,
        special: Special,
    },
    Load {
        access: Access,
        to: [Register; 4],
        volatile: bool,
    },
    Store {
        access: Access,
        from: [Source; 4],
    },
    /// `formula` gives the new contents from the old ones and `from`.
    Atomic {
        access: Access,
        formula: Formula,
        to: Register,
        from: [Source; 2],
    },
    Allocate {
        to: Register,
        size: Source,
        align: usize,
    },
    SaveStack {
        to: Register,
    },
    RestoreStack {
        from: Source,
    },
    /// Taken if `condition` equals `when`.
    Branch {
        target: usize,
        condition: Source,
        when: bool,
    },
    BranchTable {
        targets: Box<[usize]>,
        index: Source,
    },
    Call(Box<Call>),
    Return,
    Exit,
    /// A fence or a cache hint: memory here is sequentially consistent.
    Nothing,
    /// `threads` is 0 for the whole block.
    Barrier {
        kind: BarrierKind,
        id: Source,
        threads: Source,
        vote: Source,
        to: Register,
    },
    Warp {
        kind: WarpKind,
        mask: Source,
        from: [Source; 3],
        to: [Register; 2],
    },
    /// Stops the run with this message.
    Fail(String),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub element: Type,
    pub count: u8,
    pub base: Source,
    pub offset: i32,
}

impl Access {
    pub fn size(self) -> usize {
        self.element.bytes() * usize::from(self.count)
    }
}

pub struct Call {
    /// Holds a `Callee`'s address.
    pub callee: Source,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Defined(usize),
    Builtin(Builtin),
}

/// The functions that the driver provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Vprintf,
    Malloc,
    Free,
    AssertFail,
}

impl Builtin {
    pub const ALL: [(&str, Self); 4] = [
        ("vprintf", Self::Vprintf),
        ("malloc", Self::Malloc),
        ("free", Self::Free),
        ("__assertfail", Self::AssertFail),
    ];
}

impl Callee {
    /// C++ member pointers need the low bits clear.
    const SPACING: u64 = 16;

    pub fn address(self) -> u64 {
        let index = match self {
            Self::Builtin(builtin) => builtin as usize,
            Self::Defined(index) => Builtin::ALL.len() + index,
        };
        FUNCTIONS + index as u64 * Self::SPACING
    }

    pub fn at(address: u64, function_count: usize) -> Option<Self> {
        let offset = address.checked_sub(FUNCTIONS).filter(|offset| offset.is_multiple_of(Self::SPACING))?;
        let index = (offset / Self::SPACING) as usize;
        match index.checked_sub(Builtin::ALL.len()) {
            None => Some(Self::Builtin(Builtin::ALL[index].1)),
            Some(index) => (index < function_count).then_some(Self::Defined(index)),
        }
    }
}

/// The numbers are axes.
#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Launch,
    Lane,
    Warp,
    /// The lanes that compare with this one in the ways that are set.
    LaneMask {
        below: bool,
        same: bool,
        above: bool,
    },
    DynamicSharedSize,
    Clock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpKind {
    Sync,
    ActiveMask,
    ShuffleUp,
    ShuffleDown,
    ShuffleButterfly,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
}
