//! Floating-point instructions. The host computes what rounds to nearest; software computes the other modes.
//! The `.approx` instructions give the host's result, which is at least as close as a GPU's.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::formula::{Formula, formula};
use crate::ptx::{Kind, Type};

/// A float type with the modifiers of one instruction.
#[derive(Clone, Copy)]
pub struct Format {
    pub ty: Type,
    pub round: Round,
    /// `.ftz`: subnormal operands and results become zero.
    pub flush: bool,
    /// `.sat`: results are clamped to 0..=1.
    pub saturate: bool,
}

/// Evaluates `$body` with `$F` naming the software type that matches `$ty`.
macro_rules! with_software_type {
    ($ty:expr, $F:ident => $body:expr) => {
        match ($ty.kind, $ty.bits) {
            (Kind::BrainFloat, _) => with_software_type!(BFloat as $F => $body),
            (_, 16) => with_software_type!(Half as $F => $body),
            (_, 32) => with_software_type!(Single as $F => $body),
            _ => with_software_type!(Double as $F => $body),
        }
    };
    ($software:ty as $F:ident => $body:expr) => {{
        type $F = $software;
        $body
    }};
}

impl Format {
    pub fn nearest(ty: Type) -> Self {
        Self { ty, round: Round::NearestTiesToEven, flush: false, saturate: false }
    }

    /// An operand's value. Every format converts to a double exactly.
    #[inline(always)]
    pub fn read(self, bits: u64) -> f64 {
        let bits = self.flushed(bits);
        match self.ty {
            Type::F64 => f64::from_bits(bits),
            Type::F32 => f32::from_bits(bits as u32).into(),
            _ if self.ty.kind == Kind::BrainFloat => f32::from_bits((bits as u32) << 16).into(),
            _ => {
                let double: Double = Half::from_bits(bits.into()).convert(&mut false).value;
                f64::from_bits(double.to_bits() as u64)
            }
        }
    }

    /// Rounds `value` into a result.
    #[inline(always)]
    pub fn write(self, value: f64) -> u64 {
        self.finish(match self.ty {
            Type::F64 => value.to_bits(),
            Type::F32 if self.round == Round::NearestTiesToEven => (value as f32).to_bits().into(),
            _ => with_software_type!(self.ty, F => {
                let narrow: F = Double::from_bits(value.to_bits().into()).convert_r(self.round, &mut false).value;
                narrow.to_bits() as u64
            }),
        })
    }

    pub fn write_integer(self, value: i128) -> u64 {
        const EXACT_IN_A_DOUBLE: u128 = 1 << f64::MANTISSA_DIGITS;
        if value.unsigned_abs() <= EXACT_IN_A_DOUBLE {
            return self.write(value as i64 as f64);
        }
        self.finish(with_software_type!(self.ty, F => F::from_i128_r(value, self.round).value.to_bits() as u64))
    }

    #[inline(always)]
    fn finish(self, bits: u64) -> u64 {
        let is_nan = bits & !self.sign_bit() > self.exponent_mask();
        match bits {
            _ if self.saturate && (is_nan || bits & self.sign_bit() != 0) => 0,
            _ if self.saturate => self.flushed(bits.min(self.one())),
            // Only doubles keep a NaN's payload.
            _ if is_nan && self.ty != Type::F64 => self.sign_bit() - 1,
            _ => self.flushed(bits),
        }
    }

    #[inline(always)]
    fn flushed(self, bits: u64) -> u64 {
        if self.flush && bits & self.exponent_mask() == 0 { bits & self.sign_bit() } else { self.ty.truncate(bits) }
    }

    fn sign_bit(self) -> u64 {
        1 << (self.ty.bits - 1)
    }

    fn exponent_mask(self) -> u64 {
        with_software_type!(self.ty, F => self.sign_bit() - (1 << (F::PRECISION - 1)))
    }

    fn one(self) -> u64 {
        (self.exponent_mask() >> 1) & self.exponent_mask()
    }

    /// An operation done in double precision. For the basic operations on narrower types, rounding twice is harmless.
    fn via_double(self, operation: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Formula {
        formula(move |a, b, _| self.write(operation(self.read(a), self.read(b))))
    }

    fn in_software(self, opcode: &str) -> Option<Formula> {
        with_software_type!(self.ty, F => {
            let operation: fn(F, F, F, Round) -> F = match opcode {
                "add" => |a, b, _, round| a.add_r(b, round).value,
                "sub" => |a, b, _, round| a.sub_r(b, round).value,
                "mul" => |a, b, _, round| a.mul_r(b, round).value,
                "div" => |a, b, _, round| a.div_r(b, round).value,
                "rcp" => |a, _, _, round| F::from_u128(1).value.div_r(a, round).value,
                "fma" | "mad" => |a, b, c, round| a.mul_add_r(b, c, round).value,
                _ => return None,
            };
            let read = move |bits| F::from_bits(self.flushed(bits).into());
            Some(formula(move |a, b, c| self.finish(operation(read(a), read(b), read(c), self.round).to_bits() as u64)))
        })
    }

    fn square_root(self, bits: u64) -> u64 {
        let value = self.read(bits);
        let nearest = Self::nearest(self.ty).write(value.sqrt());
        if self.round == Round::NearestTiesToEven || !(value > 0.0 && value.is_finite()) {
            return self.finish(nearest);
        }
        // Scaling keeps the error of a tiny root from underflowing to zero.
        let scale = if value < 1.0 { 2f64.powi(256) } else { 1.0 };
        let root = self.read(nearest) * scale;
        let excess = root.mul_add(root, -(value * scale * scale));
        self.finish(match self.round {
            Round::TowardPositive => nearest + u64::from(excess < 0.0),
            _ => nearest - u64::from(excess > 0.0),
        })
    }
}

/// The operand count and formula of an arithmetic instruction.
pub fn arithmetic(opcode: &str, format: Format) -> Option<(usize, Formula)> {
    let operands = match opcode {
        "fma" | "mad" => 3,
        "add" | "sub" | "mul" | "div" | "min" | "max" | "copysign" => 2,
        _ => 1,
    };
    let (sign, nearest) = (format.sign_bit(), format.round == Round::NearestTiesToEven);
    let formula = match opcode {
        "add" if nearest => format.via_double(|a, b| a + b),
        "sub" if nearest => format.via_double(|a, b| a - b),
        "mul" if nearest => format.via_double(|a, b| a * b),
        "div" if nearest => format.via_double(|a, b| a / b),
        "rcp" if nearest => format.via_double(|a, _| a.recip()),
        "fma" | "mad" if nearest && format.ty == Type::F64 => {
            formula(move |a, b, c| format.write(format.read(a).mul_add(format.read(b), format.read(c))))
        }
        "fma" | "mad" if nearest && format.ty == Type::F32 => {
            let read = move |bits| format.read(bits) as f32;
            formula(move |a, b, c| format.write(read(a).mul_add(read(b), read(c)).into()))
        }
        "sqrt" => formula(move |a, _, _| format.square_root(a)),
        "rsqrt" => format.via_double(|a, _| a.sqrt().recip()),
        "sin" => format.via_double(|a, _| a.sin()),
        "cos" => format.via_double(|a, _| a.cos()),
        "tanh" => format.via_double(|a, _| a.tanh()),
        "ex2" => format.via_double(|a, _| a.exp2()),
        "lg2" => format.via_double(|a, _| a.log2()),
        "min" => format.via_double(least),
        "max" => format.via_double(greatest),
        "abs" => formula(move |a, _, _| format.flushed(a) & !sign),
        "neg" => formula(move |a, _, _| format.flushed(a) ^ sign),
        "copysign" => formula(move |a, b, _| (a & sign) | (b & !sign)),
        _ => format.in_software(opcode)?,
    };
    Some((operands, formula))
}

/// `.NaN`: makes `min` or `max` return a NaN if either operand is one.
pub fn propagating_nan(inner: Formula, format: Format) -> Formula {
    let is_nan = move |bits| format.read(bits).is_nan();
    formula(move |a, b, c| if is_nan(a) || is_nan(b) { format.write(f64::NAN) } else { inner(a, b, c) })
}

/// Applies a 16-bit formula to both halves of its operands.
pub fn on_both_halves(half: Formula) -> Formula {
    formula(move |a, b, c| (half(a, b, c) & 0xFFFF) | (half(a >> 16, b >> 16, c >> 16) << 16))
}

pub fn compare(relation: &str, format: Format) -> Option<Formula> {
    let (ordered, if_nan) = match relation {
        "nan" => ("", true),
        _ => relation.strip_suffix('u').map_or((relation, false), |ordered| (ordered, true)),
    };
    let [less, equal, greater] = match ordered {
        "" => [false, false, false],
        "lt" => [true, false, false],
        "le" => [true, true, false],
        "eq" => [false, true, false],
        "ne" => [true, false, true],
        "ge" => [false, true, true],
        "gt" => [false, false, true],
        "num" => [true, true, true],
        _ => return None,
    };
    Some(formula(move |a, b, _| {
        u64::from(match format.read(a).partial_cmp(&format.read(b)) {
            Some(Ordering::Less) => less,
            Some(Ordering::Equal) => equal,
            Some(Ordering::Greater) => greater,
            None => if_nan,
        })
    }))
}

/// `testp`
pub fn classify(class: &str, ty: Type) -> Option<Formula> {
    let format = Format::nearest(ty);
    let test: fn(f64, bool) -> bool = match class {
        "finite" => |value, _| value.is_finite(),
        "infinite" => |value, _| value.is_infinite(),
        "number" => |value, _| !value.is_nan(),
        "notanumber" => |value, _| value.is_nan(),
        "normal" => |value, subnormal| value.is_finite() && !subnormal,
        "subnormal" => |_, subnormal| subnormal,
        _ => return None,
    };
    Some(formula(move |a, _, _| {
        let value = format.read(a);
        test(value, value != 0.0 && a & format.exponent_mask() == 0).into()
    }))
}

pub fn least(a: f64, b: f64) -> f64 {
    extreme(a, b, Ordering::Less)
}

pub fn greatest(a: f64, b: f64) -> f64 {
    extreme(a, b, Ordering::Greater)
}

/// A NaN loses to a number, and -0 is less than +0.
fn extreme(a: f64, b: f64, wanted: Ordering) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == wanted) { a } else { b }
}
