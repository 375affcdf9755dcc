//! Where an instruction takes its values from, and where it puts its result.

use std::ops::Range;

use super::wave::{Lanes, Wave};
use crate::machine::LaneSet;
use crate::ptx::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Scalar(usize),
    Vector(usize),
    /// As a destination, it discards.
    Constant(u64),
    Scc,
}

/// Some of an operand's bits. The type's sign says how they are widened.
#[derive(Clone, Copy)]
pub struct Field {
    pub shift: u32,
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub place: Place,
    /// How many registers.
    pub count: usize,
    pub field: Option<Field>,
    /// For a destination: whether the bits outside the field stay.
    pub keeps_rest: bool,
    /// For a source: it is a lane mask, and each lane reads its own bit.
    pub is_mask: bool,
    /// For a source: the sign bit, if its absolute value is meant.
    pub cleared: u64,
    /// For a source: the sign bit, if it is negated.
    pub flipped: u64,
}

impl Operand {
    pub const ZERO: Self = Self::new(Place::Constant(0), 1);

    pub const fn new(place: Place, count: usize) -> Self {
        Self { place, count, field: None, keeps_rest: false, is_mask: false, cleared: 0, flipped: 0 }
    }

    /// The value of an operand that is not a vector register.
    #[inline]
    pub fn scalar(&self, wave: &Wave) -> u64 {
        match self.place {
            Place::Scalar(first) if self.count == 1 => wave.scalars[first].into(),
            Place::Scalar(first) => wave.pair(first),
            Place::Constant(value) => value,
            Place::Scc => wave.scc.into(),
            Place::Vector(_) => unreachable!("the encoding has no room for a vector register"),
        }
    }

    #[inline]
    pub fn set_scalar(&self, wave: &mut Wave, value: u64) {
        match self.place {
            Place::Scalar(first) if self.count == 1 => wave.scalars[first] = value as u32,
            Place::Scalar(first) => wave.set_pair(first, value),
            _ => {}
        }
    }

    #[inline]
    pub fn read(&self, wave: &Wave, span: Range<usize>, into: &mut Lanes) {
        let into = &mut into[span.clone()];
        match self.place {
            Place::Vector(first) => {
                into.iter_mut().zip(&wave.vectors[first][span.clone()]).for_each(|(to, &low)| *to = low.into());
                if self.count > 1 {
                    let highs = &wave.vectors[first + 1][span];
                    into.iter_mut().zip(highs).for_each(|(to, &high)| *to |= u64::from(high) << 32);
                }
            }
            _ if self.is_mask => {
                let mask = self.scalar(wave);
                into.iter_mut().zip(span).for_each(|(to, lane)| *to = mask >> lane & 1);
            }
            _ => into.fill(self.scalar(wave)),
        }
        if let Some(Field { shift, ty }) = self.field {
            into.iter_mut().for_each(|value| *value = ty.extend(*value >> shift));
        }
        if self.cleared | self.flipped != 0 {
            into.iter_mut().for_each(|value| *value = *value & !self.cleared ^ self.flipped);
        }
    }

    /// To a scalar register goes a mask of the values' lowest bits, with zeros for the lanes that are off.
    #[inline]
    pub fn write(&self, wave: &mut Wave, active: LaneSet, values: &Lanes) {
        let Place::Vector(first) = self.place else {
            return self.set_scalar(wave, active.fold(0, |mask, lane| mask | (values[lane] & 1) << lane));
        };
        if let Some(Field { shift, ty }) = self.field {
            let kept = if self.keeps_rest { !(ty.truncate(u64::MAX) << shift) as u32 } else { 0 };
            let register = &mut wave.vectors[first];
            return active.for_each(|lane| {
                register[lane] = register[lane] & kept | (ty.extend(values[lane]) << shift) as u32;
            });
        }
        for (register, shift) in wave.vectors[first..first + self.count].iter_mut().zip([0, 32]) {
            if active.has_gaps() {
                active.for_each(|lane| register[lane] = (values[lane] >> shift) as u32);
            } else {
                let pairs = register[active.span()].iter_mut().zip(&values[active.span()]);
                pairs.for_each(|(to, value)| *to = (value >> shift) as u32);
            }
        }
    }
}
