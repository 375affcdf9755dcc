//! What the vector instructions compute for one lane. Names lack the `v_` and RDNA's `_nc`.

use std::cmp::Ordering;

use super::number::{Carried, Float, Half, Number, Operation, binary, ternary, type_named, unary};
use crate::alu::convert::convert;
use crate::alu::float::{Format, greatest, least};
use crate::ptx::Type;

/// The bits of 2/π after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xA2F9836E4E441529,
    0xFC2757D1F534DDC0,
    0xDB6295993C439041,
    0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0,
    0x06492EEA09D1921C,
    0xFE1DEB1CB129A73E,
    0xE88235F52EBB4484,
    0xE99C7026B45F7E41,
    0x3991D639835339F4,
    0x9C845F8BBDF9283B,
    0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F,
    0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D,
    0x7527BAC7EBE5F17B,
    0x3D0739F78A5292EA,
    0x6BFB5FB11F8D5D08,
    0x56033046FC7B6BAB,
];

/// With `saturates`, the form that the `clamp` modifier makes of an integer instruction.
pub fn operation(name: &str, saturates: bool) -> Option<Operation> {
    let (stem, ty) = name.rsplit_once('_')?;
    let by_type = match ty {
        "f16" => float::<Half>(stem),
        "f32" => float::<f32>(stem),
        "f64" => float::<f64>(stem),
        "u16" | "b16" => integer_u16(stem, saturates),
        "u32" | "b32" => integer_u32(stem, saturates),
        "u64" | "b64" => integer_u64(stem, saturates),
        "i16" => integer_i16(stem, saturates),
        "i32" => integer_i32(stem, saturates),
        "i64" => integer_i64(stem, saturates),
        _ => None,
    };
    by_type.or_else(|| irregular(name).or_else(|| conversion(name)).filter(|it| !saturates || it.result.is_float()))
}

/// Whether the comparison holds for operands that are less, equal, greater or unordered.
fn comparison(name: &str) -> Option<impl Fn(Option<Ordering>) -> bool + use<>> {
    const BY_BITS: [&str; 16] =
        ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
    let name = name.strip_prefix("cmp_")?;
    let bits = BY_BITS.iter().position(|&own| own == name || (own, name) == ("lg", "ne"))?;
    Some(move |order: Option<Ordering>| bits >> order.map_or(3, |order| order as i32 + 1) & 1 == 1)
}

macro_rules! integer_tables {
    ($($table:ident: $T:ty,)*) => {$(
        fn $table(name: &str, saturates: bool) -> Option<Operation> {
            type T = $T;
            Some(match name {
                "add" if saturates => binary(T::saturating_add),
                "sub" if saturates => binary(T::saturating_sub),
                "subrev" if saturates => binary(|a: T, b: T| b.saturating_sub(a)),
                _ if saturates => return None,
                "mov" | "accvgpr_mov" | "accvgpr_read" | "accvgpr_write" => unary(|a: T| a),
                "cndmask" => ternary(|a: T, b: T, second: bool| if second { b } else { a }),
                "add" => binary(T::wrapping_add),
                "sub" => binary(T::wrapping_sub),
                "subrev" => binary(|a: T, b: T| b.wrapping_sub(a)),
                "mul_lo" => binary(T::wrapping_mul),
                "mad" | "mad_legacy" => ternary(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c)),
                "not" => unary(|a: T| !a),
                "and" => binary(|a: T, b: T| a & b),
                "or" => binary(|a: T, b: T| a | b),
                "xor" => binary(|a: T, b: T| a ^ b),
                "lshlrev" => binary(|shift: u32, a: T| a.wrapping_shl(shift)),
                "lshrrev" | "ashrrev" => binary(|shift: u32, a: T| a.wrapping_shr(shift)),
                "lshl_add" => ternary(|a: T, shift: u32, c: T| a.wrapping_shl(shift).wrapping_add(c)),
                "min" => binary(T::min),
                "max" => binary(T::max),
                "min3" => ternary(|a: T, b: T, c: T| a.min(b).min(c)),
                "max3" => ternary(|a: T, b: T, c: T| a.max(b).max(c)),
                "minmax" => ternary(|a: T, b: T, c: T| a.min(b).max(c)),
                "maxmin" => ternary(|a: T, b: T, c: T| a.max(b).min(c)),
                "med3" => ternary(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
                _ => {
                    let holds = comparison(name)?;
                    binary(move |a: T, b: T| holds(Some(a.cmp(&b))))
                }
            })
        }
    )*};
}

integer_tables!(integer_u16: u16, integer_u32: u32, integer_u64: u64,);
integer_tables!(integer_i16: i16, integer_i32: i32, integer_i64: i64,);

/// The approximate instructions give the host's result, which is at least as close. Of the instructions that make up
/// a division, `div_scale` therefore scales nothing, and `div_fixup` does the whole division.
fn float<F: Float>(name: &str) -> Option<Operation> {
    fn of_one<F: Float>(f: impl Fn(f64) -> f64 + Send + 'static) -> Operation {
        unary(move |a: F| F::new(f(a.get())))
    }
    fn of_two<F: Float>(f: impl Fn(f64, f64) -> f64 + Send + 'static) -> Operation {
        binary(move |a: F, b: F| F::new(f(a.get(), b.get())))
    }
    fn of_three<F: Float>(f: impl Fn(f64, f64, f64) -> f64 + Send + 'static) -> Operation {
        ternary(move |a: F, b: F, c: F| F::new(f(a.get(), b.get(), c.get())))
    }
    let turns = |a: f64| (a - a.round()) * std::f64::consts::TAU;
    Some(match name {
        "add" => of_two::<F>(|a, b| a + b),
        "sub" => of_two::<F>(|a, b| a - b),
        "subrev" => of_two::<F>(|a, b| b - a),
        "mul" => of_two::<F>(|a, b| a * b),
        "fma" | "fmac" | "fmaak" | "fmamk" | "div_fmas" => ternary(F::fused),
        "mad" | "mac" | "madak" | "madmk" => of_three::<F>(|a, b, c| F::of(F::new(a * b).bits()).get() + c),
        "min" => of_two::<F>(least),
        "max" => of_two::<F>(greatest),
        "min3" => of_three::<F>(|a, b, c| least(least(a, b), c)),
        "max3" => of_three::<F>(|a, b, c| greatest(greatest(a, b), c)),
        "minmax" => of_three::<F>(|a, b, c| greatest(least(a, b), c)),
        "maxmin" => of_three::<F>(|a, b, c| least(greatest(a, b), c)),
        "med3" => of_three::<F>(|a, b, c| match a.is_nan() || b.is_nan() || c.is_nan() {
            true => least(least(a, b), c),
            false => greatest(least(a, b), least(greatest(a, b), c)),
        }),
        "trunc" => of_one::<F>(f64::trunc),
        "floor" => of_one::<F>(f64::floor),
        "ceil" => of_one::<F>(f64::ceil),
        "rndne" => of_one::<F>(f64::round_ties_even),
        "fract" => of_one::<F>(|a| (a - a.floor()).clamp(0.0, F::of(F::new(1.0).bits() - 1).get())),
        "rcp" | "rcp_iflag" => of_one::<F>(f64::recip),
        "sqrt" => of_one::<F>(f64::sqrt),
        "rsq" => of_one::<F>(|a| a.sqrt().recip()),
        "exp" => of_one::<F>(f64::exp2),
        "log" => of_one::<F>(f64::log2),
        "sin" => of_one::<F>(move |a| turns(a).sin()),
        "cos" => of_one::<F>(move |a| turns(a).cos()),
        "div_scale" => of_three::<F>(|a, _, _| a),
        "div_fixup" => of_three::<F>(|_, denominator, numerator| numerator / denominator),
        "ldexp" if F::TYPE.bits == 16 => binary(|a: F, power: i16| F::new(scale(a.get(), power.into()))),
        "ldexp" => binary(|a: F, power: i32| F::new(scale(a.get(), power))),
        "frexp_mant" => of_one::<F>(|a| scale(a, -exponent(a))),
        "frexp_exp_i32" => unary(|a: F| exponent(a.get())),
        "frexp_exp_i16" => unary(|a: F| exponent(a.get()) as i16),
        "cmp_class" => binary(|a: F, classes: u32| classes >> class(a) & 1 == 1),
        _ => {
            let holds = comparison(name)?;
            binary(move |a: F, b: F| holds(a.get().partial_cmp(&b.get())))
        }
    })
}

fn irregular(name: &str) -> Option<Operation> {
    let (unsigned_24, signed_24) = (|a: u32| u64::from(a & 0xFF_FFFF), |a: i32| i64::from(a << 8 >> 8));
    let sum = |a: u32, b: u32, carry: bool| Carried(i64::from(a) + i64::from(b) + i64::from(carry));
    let difference = |a: u32, b: u32, borrow: bool| Carried(i64::from(a) - i64::from(b) - i64::from(borrow));
    let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let low_bits = |count: u32| (1u32 << (count % 32)) - 1;
    let or_none = |count: u32| if count == 32 { u32::MAX } else { count };
    Some(match name {
        "add_co_u32" => binary(move |a, b| sum(a, b, false)),
        "sub_co_u32" => binary(move |a, b| difference(a, b, false)),
        "subrev_co_u32" => binary(move |a, b| difference(b, a, false)),
        "addc_co_u32" | "add_co_ci_u32" => ternary(sum),
        "subb_co_u32" | "sub_co_ci_u32" => ternary(difference),
        "subbrev_co_u32" | "subrev_co_ci_u32" => ternary(move |a, b, borrow| difference(b, a, borrow)),
        "add3_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "add_lshl_u32" => ternary(|a: u32, b: u32, shift: u32| a.wrapping_add(b).wrapping_shl(shift)),
        "xad_u32" => ternary(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "sad_u32" => ternary(|a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c)),
        "mul_hi_u32" => binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_u32_u24" => binary(move |a, b| (unsigned_24(a) * unsigned_24(b)) as u32),
        "mul_i32_i24" => binary(move |a, b| (signed_24(a) * signed_24(b)) as i32),
        "mul_hi_u32_u24" => binary(move |a, b| ((unsigned_24(a) * unsigned_24(b)) >> 32) as u32),
        "mul_hi_i32_i24" => binary(move |a, b| ((signed_24(a) * signed_24(b)) >> 32) as i32),
        "mad_u32_u24" => ternary(move |a, b, c: u32| c.wrapping_add((unsigned_24(a) * unsigned_24(b)) as u32)),
        "mad_i32_i24" => ternary(move |a, b, c: i32| c.wrapping_add((signed_24(a) * signed_24(b)) as i32)),
        "mad_u32_u16" => ternary(|a: u16, b: u16, c: u32| c.wrapping_add(u32::from(a) * u32::from(b))),
        "mad_i32_i16" => ternary(|a: i16, b: i16, c: i32| c.wrapping_add(i32::from(a) * i32::from(b))),
        "mad_u64_u32" => ternary(|a: u32, b: u32, c: u64| c.wrapping_add(u64::from(a) * u64::from(b))),
        "mad_i64_i32" => ternary(|a: i32, b: i32, c: i64| c.wrapping_add(i64::from(a) * i64::from(b))),
        "xnor_b32" => binary(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => ternary(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => ternary(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or_b32" => ternary(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => ternary(|a: u32, shift: u32, c: u32| a.wrapping_shl(shift) | c),
        "bfi_b32" => ternary(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        "bfm_b32" => binary(move |width, shift| low_bits(width).wrapping_shl(shift)),
        "bfe_u32" => ternary(move |a: u32, shift, width| a.wrapping_shr(shift) & low_bits(width)),
        "bfe_i32" => ternary(|a: i32, shift: u32, width: u32| {
            let unused = 32 - width % 32;
            a.wrapping_shr(shift).unbounded_shl(unused).wrapping_shr(unused)
        }),
        "bfrev_b32" => unary(u32::reverse_bits),
        "bcnt_u32_b32" => binary(|a: u32, b: u32| b.wrapping_add(a.count_ones())),
        "ffbh_u32" | "clz_i32_u32" => unary(move |a: u32| or_none(a.leading_zeros())),
        "ffbh_i32" | "cls_i32" => unary(move |a: i32| or_none((a ^ a >> 31).leading_zeros())),
        "ffbl_b32" | "ctz_i32_b32" => unary(move |a: u32| or_none(a.trailing_zeros())),
        "alignbit_b32" => ternary(move |a, b, shift: u32| (joined(a, b) >> (shift % 32)) as u32),
        "alignbyte_b32" => ternary(move |a, b, shift: u32| (joined(a, b) >> (shift % 4 * 8)) as u32),
        "perm_b32" => ternary(move |a, b, choices| permute(joined(a, b), choices)),
        "dot4_u32_u8" => ternary(|a: u32, b: u32, c: u32| {
            let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            pairs.fold(c, |sum, (a, b)| sum.wrapping_add(u32::from(a) * u32::from(b)))
        }),
        "pack_b32_f16" => binary(|a: Half, b: Half| (a.bits() | b.bits() << 16) as u32),
        "cvt_f32_ubyte0" | "cvt_f32_ubyte1" | "cvt_f32_ubyte2" | "cvt_f32_ubyte3" => {
            let byte = usize::from(name.bytes().last()? - b'0');
            unary(move |a: u32| f32::from(a.to_le_bytes()[byte]))
        }
        "trig_preop_f64" => binary(bits_of_two_over_pi),
        _ => return None,
    })
}

/// Like PTX's, but a NaN always becomes the integer 0.
fn conversion(name: &str) -> Option<Operation> {
    let (to, from) = name.strip_prefix("cvt_")?.split_once('_')?;
    let (to, from) = (type_named(to)?, type_named(from)?);
    let formula = convert(Format::nearest(to), from, None);
    let is_nan = move |a| from.is_float() && !to.is_float() && Format::nearest(from).read(a).is_nan();
    let operation = unary(move |a: u64| if is_nan(a) { 0 } else { to.truncate(formula(a, 0, 0)) });
    Some(Operation { sources: vec![from], result: to, ..operation })
}

fn scale(value: f64, power: i32) -> f64 {
    use rustc_apfloat::{Float, ieee::Double};
    f64::from_bits(Double::from_bits(value.to_bits().into()).scalbn(power.clamp(-4096, 4096)).to_bits() as u64)
}

/// As C's `frexp` gives it.
fn exponent(value: f64) -> i32 {
    match value {
        _ if value.is_subnormal() => exponent(value * 2f64.powi(64)) - 64,
        _ if value.is_normal() => (value.to_bits() >> 52 & 0x7FF) as i32 - 1022,
        _ => 0,
    }
}

/// The bit that `v_cmp_class` tests: the two kinds of NaN, then from negative infinity up to positive infinity.
fn class<F: Float>(number: F) -> u32 {
    let value = number.get();
    let from_zero = match value.abs() {
        0.0 => 0,
        f64::INFINITY => 3,
        size if size.is_nan() => {
            let quiet_bit = if F::TYPE == Type::F32 { number.bits() >> 22 } else { value.to_bits() >> 51 };
            return quiet_bit as u32 & 1;
        }
        size => 1 + u32::from(size >= F::LEAST_NORMAL),
    };
    if value.is_sign_negative() { 5 - from_zero } else { 6 + from_zero }
}

/// Each byte of `choices` picks a byte, the sign of a 16-bit half, zeros or ones.
fn permute(from: u64, choices: u32) -> u32 {
    let bytes = from.to_le_bytes();
    u32::from_le_bytes(choices.to_le_bytes().map(|choice| match usize::from(choice) {
        index @ 0..8 => bytes[index],
        index @ 8..12 => (bytes[2 * (index - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xFF,
    }))
}

/// One of the pieces of 53 bits that matter for reducing `angle`.
fn bits_of_two_over_pi(angle: f64, piece: u32) -> f64 {
    let exponent = (angle.to_bits() >> 52 & 0x7FF) as usize;
    let first = piece as usize % 32 * 53 + exponent.saturating_sub(1077);
    let bit = |index: usize| TWO_OVER_PI.get(index / 64).map_or(0, |word| word >> (63 - index % 64) & 1);
    let digits = (first..first + 53).fold(0, |digits, index| digits << 1 | bit(index));
    scale(digits as f64, -53 - first as i32 + if exponent >= 1968 { 128 } else { 0 })
}
