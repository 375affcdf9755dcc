//! The `cvt` instruction.

use rustc_apfloat::Round;

use super::float::Format;
use super::formula::{Formula, formula};
use crate::ptx::Type;

/// `to` carries the instruction's modifiers, also where its type is an integer.
/// `to_whole` says how `.rni` and its like round to a whole number.
pub fn convert(to: Format, from: Type, to_whole: Option<Round>) -> Formula {
    // `.ftz` concerns single precision alone.
    let source = Format { flush: to.flush && from == Type::F32, ..Format::nearest(from) };
    let to = Format { flush: to.flush && to.ty == Type::F32, ..to };
    let whole: fn(f64) -> f64 = match to_whole {
        None => |value| value,
        Some(Round::TowardZero) => f64::trunc,
        Some(Round::TowardNegative) => f64::floor,
        Some(Round::TowardPositive) => f64::ceil,
        Some(_) => f64::round_ties_even,
    };
    match (from.is_float(), to.ty.is_float()) {
        (false, false) if to.saturate => formula(move |a, _, _| to.ty.saturate(from.integer(a))),
        (false, false) => formula(move |a, _, _| to.ty.extend(from.extend(a))),
        (false, true) => formula(move |a, _, _| to.write_integer(from.integer(a))),
        (true, true) => formula(move |a, _, _| to.write(whole(source.read(a)))),
        (true, false) => {
            let for_nan = if from.bits == 64 || to.ty.bits == 64 { to.ty.extend(1 << (to.ty.bits - 1)) } else { 0 };
            formula(move |a, _, _| match source.read(a) {
                value if value.is_nan() => for_nan,
                value => to.ty.saturate(whole(value) as i128),
            })
        }
    }
}
