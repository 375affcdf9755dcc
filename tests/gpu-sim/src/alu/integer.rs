//! Integer, bit and predicate instructions.

use super::formula::{Formula, formula};
use crate::ptx::Type;

/// The operand count and formula of an instruction whose only modifier is its type.
pub fn plain(opcode: &str, ty: Type) -> Option<(usize, Formula)> {
    let bits = u32::from(ty.bits);
    Some(match opcode {
        "add" => (2, formula(|a, b, _| a.wrapping_add(b))),
        "sub" => (2, formula(|a, b, _| a.wrapping_sub(b))),
        // Division by zero does not trap on a GPU.
        "div" => (2, formula(move |a, b, _| ty.integer(a).checked_div(ty.integer(b)).unwrap_or(-1) as u64)),
        "rem" => (2, formula(move |a, b, _| ty.integer(a).checked_rem(ty.integer(b)).unwrap_or(-1) as u64)),
        "min" => (2, formula(move |a, b, _| ty.integer(a).min(ty.integer(b)) as u64)),
        "max" => (2, formula(move |a, b, _| ty.integer(a).max(ty.integer(b)) as u64)),
        "abs" => (1, formula(move |a, _, _| ty.integer(a).unsigned_abs() as u64)),
        "neg" => (1, formula(|a, _, _| a.wrapping_neg())),
        "sad" => (3, formula(move |a, b, c| c.wrapping_add(ty.integer(a).abs_diff(ty.integer(b)) as u64))),
        "and" => (2, formula(|a, b, _| a & b)),
        "or" => (2, formula(|a, b, _| a | b)),
        "xor" => (2, formula(|a, b, _| a ^ b)),
        "not" => (1, formula(move |a, _, _| ty.truncate(!a))),
        "cnot" => (1, formula(move |a, _, _| (ty.truncate(a) == 0).into())),
        "shl" => (2, formula(|a, b, _| a.unbounded_shl(b as u32))),
        "shr" => (2, formula(move |a, b, _| (ty.integer(a) >> (b as u32).min(64)) as u64)),
        "popc" => (1, formula(move |a, _, _| ty.truncate(a).count_ones().into())),
        "clz" => (1, formula(move |a, _, _| (ty.truncate(a).leading_zeros() - (64 - bits)).into())),
        "brev" => (1, formula(move |a, _, _| a.reverse_bits() >> (64 - bits))),
        "bfe" => (3, formula(move |a, start, length| extract_field(ty, a, start as u8, length as u8))),
        "prmt" => (3, formula(permute_bytes)),
        _ => return None,
    })
}

/// `a * b + c`, from the high half of the product.
pub fn multiply_high(ty: Type) -> Formula {
    formula(move |a, b, c| c.wrapping_add((ty.integer(a).wrapping_mul(ty.integer(b)) >> ty.bits) as u64))
}

pub fn multiply_low() -> Formula {
    formula(|a, b, c| a.wrapping_mul(b).wrapping_add(c))
}

pub fn multiply_wide(ty: Type) -> Formula {
    formula(move |a, b, c| ty.extend(a).wrapping_mul(ty.extend(b)).wrapping_add(c))
}

/// `a * b + c`, from the low 24 bits of each factor.
pub fn multiply_24(ty: Type, high: bool) -> Formula {
    let (factor, shift) = (Type { bits: 24, ..ty }, if high { 16 } else { 0 });
    formula(move |a, b, c| (factor.extend(a).wrapping_mul(factor.extend(b)) >> shift).wrapping_add(c))
}

/// The result and the carry (or borrow) of `a ± (b + carry)`.
pub fn with_carry(ty: Type, subtract: bool) -> [Formula; 2] {
    let exact = move |a, b, carry: u64| {
        let (a, b) = (i128::from(ty.truncate(a)), i128::from(ty.truncate(b)) + i128::from(carry & 1));
        if subtract { a - b } else { a + b }
    };
    [formula(move |a, b, c| exact(a, b, c) as u64), formula(move |a, b, c| (exact(a, b, c) >> ty.bits) as u64 & 1)]
}

pub fn compare(relation: &str, ty: Type) -> Option<Formula> {
    // Moving the value to the top bits, and flipping a sign bit, makes every comparison an unsigned one.
    let (unused, flip) = (64 - ty.bits, u64::from(ty.is_signed()) << 63);
    let key = move |value: u64| (value << unused) ^ flip;
    Some(match relation {
        "eq" => formula(move |a, b, _| (key(a) == key(b)).into()),
        "ne" => formula(move |a, b, _| (key(a) != key(b)).into()),
        "lt" | "lo" => formula(move |a, b, _| (key(a) < key(b)).into()),
        "le" | "ls" => formula(move |a, b, _| (key(a) <= key(b)).into()),
        "gt" | "hi" => formula(move |a, b, _| (key(a) > key(b)).into()),
        "ge" | "hs" => formula(move |a, b, _| (key(a) >= key(b)).into()),
        _ => return None,
    })
}

/// The new contents of memory, from the old ones and the operands.
pub fn atomic(operation: &str, ty: Type) -> Option<Formula> {
    Some(match operation {
        "exch" => formula(|_, new, _| new),
        "cas" => formula(move |old, expected, new| if ty.truncate(old ^ expected) == 0 { new } else { old }),
        "inc" => formula(move |old, limit, _| increment(old, ty.truncate(limit))),
        "dec" => formula(move |old, limit, _| decrement(old, ty.truncate(limit))),
        "add" | "and" | "or" | "xor" | "min" | "max" => plain(operation, ty)?.1,
        _ => return None,
    })
}

/// Counts up, and wraps from `limit` to 0.
pub fn increment(old: u64, limit: u64) -> u64 {
    if old >= limit { 0 } else { old + 1 }
}

/// Counts down, and wraps from 0 to `limit`.
pub fn decrement(old: u64, limit: u64) -> u64 {
    if old == 0 || old > limit { limit } else { old - 1 }
}

/// `bfind`: the position of the highest bit that is not a sign bit, or the shift that would bring it to the top.
pub fn find_highest_bit(ty: Type, as_shift: bool) -> Formula {
    formula(move |a, _, _| {
        let value = ty.integer(a);
        match (if value < 0 { !value } else { value }).checked_ilog2() {
            None => u32::MAX.into(),
            Some(position) if as_shift => (u32::from(ty.bits) - 1 - position).into(),
            Some(position) => position.into(),
        }
    })
}

/// `shf`: shifts the 64 bits `high:low`, and keeps the half that bits move into.
pub fn funnel_shift(left: bool, clamp: bool) -> Formula {
    formula(move |low, high, amount| {
        let amount = bit_count(amount, clamp);
        let both = (high << 32) | Type::U32.truncate(low);
        if left { (both << amount) >> 32 } else { both >> amount }
    })
}

/// `bmsk`: `length` ones, from bit `start` up.
pub fn bit_mask(clamp: bool) -> Formula {
    formula(move |start, length, _| ((1 << bit_count(length, clamp)) - 1) << bit_count(start, clamp))
}

/// `szext`: widens the low bits, by sign or by zeros as the type asks.
pub fn extend_low_bits(ty: Type, clamp: bool) -> Formula {
    formula(move |a, length, _| extract_field(ty, a, 0, bit_count(length, clamp) as u8))
}

/// `prmt.f4e`: four consecutive bytes of `high:low`.
pub fn extract_four_bytes() -> Formula {
    formula(|low, high, start| permute_bytes(low, high, 0x3210 + 0x1111 * (start & 3)))
}

/// An operand that counts the bits of a 32-bit word, under `.clamp` or `.wrap`.
fn bit_count(operand: u64, clamp: bool) -> u32 {
    if clamp { (operand as u32).min(32) } else { operand as u32 & 31 }
}

/// `bfi`, with the field's start in the low byte of the third operand and its length in the next.
pub fn insert_field() -> Formula {
    formula(|field, base, place| {
        let (start, length) = (u32::from(place as u8), u32::from((place >> 8) as u8));
        let mask = (!u64::MAX.unbounded_shl(length)).unbounded_shl(start);
        (base & !mask) | (field.unbounded_shl(start) & mask)
    })
}

fn extract_field(ty: Type, value: u64, start: u8, length: u8) -> u64 {
    let shifted = (ty.integer(value) >> start.min(64)) as u64;
    if length == 0 { 0 } else { Type { bits: length.min(64), ..ty }.extend(shifted) }
}

fn permute_bytes(low: u64, high: u64, selectors: u64) -> u64 {
    let bytes = ((high << 32) | Type::U32.truncate(low)).to_le_bytes();
    let pick = |position: usize| {
        let selector = (selectors >> (4 * position)) as usize;
        let byte = bytes[selector & 7];
        if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes(std::array::from_fn(pick)).into()
}
