//! Operations that the lanes of a warp perform together. Lanes that have exited are left out of every mask.

use anyhow::{Result, ensure};

use crate::code::{Register, WARP_SIZE, WarpKind};
use crate::machine::LaneSet;
use crate::memory::GARBAGE_WORD;

/// The lanes whose bits are set in `mask`.
pub fn lanes(mask: u32) -> LaneSet {
    LaneSet(mask.into())
}

/// One lane's side of an operation.
#[derive(Clone, Copy)]
pub struct Request {
    pub kind: WarpKind,
    pub mask: u32,
    operands: [u64; 3],
    pub to: [Register; 2],
    /// Identifies the instruction.
    site: usize,
}

impl Request {
    pub fn new(
        kind: WarpKind,
        lane: usize,
        mask: u32,
        operands: [u64; 3],
        to: [Register; 2],
        site: usize,
    ) -> Result<Self> {
        ensure!(
            kind == WarpKind::ActiveMask || mask & (1 << lane) != 0,
            "lane {lane} is not in its own mask {mask:#x}"
        );
        Ok(Self { kind, mask, operands, to, site })
    }

    /// Whether two lanes wait for the same operation. Only `activemask` needs them to be at the same instruction.
    pub fn meets(&self, other: &Self) -> bool {
        (self.kind, self.mask) == (other.kind, other.mask)
            && (self.kind != WarpKind::ActiveMask || self.site == other.site)
    }

    pub fn value(&self) -> u64 {
        self.operands[0]
    }

    /// The values for `to`, given those that the lanes in `members` brought.
    pub fn results(&self, lane: usize, members: u32, values: &[u64; WARP_SIZE]) -> [u64; 2] {
        let lanes_with =
            |value| lanes(members).filter(|&other| values[other] == value).fold(0, |mask, other| mask | (1 << other));
        let (members, all_agree) = (u64::from(members), || lanes_with(self.value()) == u64::from(members));
        match self.kind {
            WarpKind::Sync | WarpKind::ActiveMask => [members, 0],
            WarpKind::All => [(lanes_with(0) == 0).into(), 0],
            WarpKind::Any => [(lanes_with(0) != members).into(), 0],
            WarpKind::Uniform => [all_agree().into(), 0],
            WarpKind::Ballot => [members & !lanes_with(0), 0],
            WarpKind::MatchAny => [lanes_with(self.value()), 0],
            WarpKind::MatchAll if all_agree() => [members, 1],
            WarpKind::MatchAll => [0, 0],
            _ => match self.shuffle_source(lane as i32) {
                Some(source) if members & (1 << source) != 0 => [values[source], 1],
                Some(_) => [GARBAGE_WORD, 1],
                None => [self.value(), 0],
            },
        }
    }

    /// The lane to read, unless it lies outside this lane's segment of the warp.
    fn shuffle_source(&self, lane: i32) -> Option<usize> {
        let [distance, clamp, segment] =
            [self.operands[1], self.operands[2], self.operands[2] >> 8].map(|v| v as i32 & 31);
        let (start, bound) = (lane & segment, (lane & segment) | (clamp & !segment));
        let source = match self.kind {
            WarpKind::ShuffleUp => return (lane - distance >= bound).then_some((lane - distance) as usize),
            WarpKind::ShuffleDown => lane + distance,
            WarpKind::ShuffleButterfly => lane ^ distance,
            _ => start | (distance & !segment),
        };
        (source <= bound).then_some(source as usize)
    }
}
