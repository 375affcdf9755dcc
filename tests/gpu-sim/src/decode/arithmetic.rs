//! Decodes the instructions that compute a register from registers.

use anyhow::{Result, bail, ensure};
use rustc_apfloat::Round;

use super::decoder::{Decoder, exactly};
use super::mnemonic::Mnemonic;
use crate::alu::float::{self, Format};
use crate::alu::{Formula, convert, formula, integer};
use crate::code::{CARRY, Op, SCRATCH, SINK, Source};
use crate::ptx::{Operand, Type};

impl Decoder<'_> {
    pub(super) fn arithmetic(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let (ty, packed) = mnemonic.packable_type()?;
        let sets_carry = mnemonic.take("cc");
        let (count, formula) = match mnemonic.opcode {
            _ if sets_carry => return self.carry_chain(mnemonic, operands, ty, true),
            "addc" | "subc" | "madc" => return self.carry_chain(mnemonic, operands, ty, false),
            "bfi" => return self.insert_field(operands),
            "selp" => (3, formula(|a, b, pick_a| if pick_a != 0 { a } else { b })),
            _ if ty.is_float() => float_formula(mnemonic, ty, packed)?,
            _ => integer_formula(mnemonic, ty)?,
        };
        ensure!(operands.len() == count + 1, "expected {} operands, found {}", count + 1, operands.len());
        let from = self.sources(&operands[1..], ty)?;
        self.compute(self.destination(&operands[0])?, formula, &from);
        Ok(())
    }

    /// `add`, `sub` or `mad` that reads the carry flag, sets it, or both.
    fn carry_chain(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand], ty: Type, sets_carry: bool) -> Result<()> {
        let reads_carry = mnemonic.opcode.strip_suffix('c');
        let operation = reads_carry.unwrap_or(mnemonic.opcode);
        let carry = if reads_carry.is_some() { Source::register(CARRY) } else { Source::ZERO };
        let from = match (operation, &self.sources(operands.get(1..).unwrap_or_default(), ty)?[..]) {
            ("add" | "sub", &[a, b]) => [a, b, carry],
            ("mad", &[a, b, c]) => {
                self.compute(SCRATCH[0], multiplication(mnemonic, ty)?, &[a, b]);
                [Source::register(SCRATCH[0]), c, carry]
            }
            _ => return Err(mnemonic.unknown()),
        };
        let [result, carry_out] = integer::with_carry(ty, operation == "sub");
        self.compute(SCRATCH[1], result, &from);
        if sets_carry {
            self.compute(CARRY, carry_out, &from);
        }
        self.emit(Op::Move { to: self.destination(&operands[0])?, from: Source::register(SCRATCH[1]) });
        Ok(())
    }

    fn insert_field(&mut self, operands: &[Operand]) -> Result<()> {
        let [to, from @ ..] = exactly::<5>(operands)?;
        let from = self.sources(from, Type::U64)?;
        self.compute(SCRATCH[0], formula(|start, length, _| (start & 0xFF) | (length << 8)), &from[2..]);
        self.compute(self.destination(to)?, integer::insert_field(), &[from[0], from[1], Source::register(SCRATCH[0])]);
        Ok(())
    }

    pub(super) fn set_predicate(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let (ty, packed) = mnemonic.packable_type()?;
        let format = Format { flush: mnemonic.take("ftz"), ..Format::nearest(ty) };
        let comparison = mnemonic.require(|relation| match ty.is_float() {
            true => float::compare(relation, format),
            false => integer::compare(relation, ty),
        })?;
        let combine = mnemonic.choose::<fn(u64, u64) -> u64>(&[
            ("and", |a, b| a & b),
            ("or", |a, b| a | b),
            ("xor", |a, b| a ^ b),
        ]);
        let (to, a, b, other) = match (operands, combine) {
            ([to, a, b], None) => (to, a, b, Source::ZERO),
            ([to, a, b, other], Some(_)) => (to, a, b, self.predicate(other, SCRATCH[1])?),
            _ => bail!("wrong number of operands"),
        };
        let ([first, second], from) = (self.destination_pair(to)?, [self.source(a, ty)?, self.source(b, ty)?]);
        if second == SINK && combine.is_none() {
            self.compute(first, comparison, &from);
            return Ok(());
        }

        // Bit 0 goes to the first destination. Bit 16 is the upper halves' result, or else the complement.
        let both = match packed {
            true => float::on_both_halves(comparison),
            false => formula(move |a, b, _| if comparison(a, b, 0) == 0 { 1 << 16 } else { 1 }),
        };
        self.compute(SCRATCH[0], both, &from);
        self.emit(Op::Move { to: SCRATCH[1], from: other });
        let combine = combine.unwrap_or(|a, _| a);
        for (to, bit) in [(first, 0), (second, 16)] {
            let pick = formula(move |both, other, _| combine((both >> bit) & 1, other));
            self.compute(to, pick, &SCRATCH.map(Source::register));
        }
        Ok(())
    }

    pub(super) fn convert(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        let ((to_type, packed), from_type) = (mnemonic.packable_type()?, mnemonic.ty()?);
        let to_whole = mnemonic.take_with(|name| rounding(name.strip_suffix('i')?));
        let single = convert::convert(float_format(mnemonic, to_type), from_type, to_whole);
        let (to, from, formula) = if packed {
            let [to, from @ ..] = exactly::<3>(operands)?;
            (to, &from[..], formula(move |high, low, _| (single(high, 0, 0) << 16) | single(low, 0, 0)))
        } else {
            let [to, from @ ..] = exactly::<2>(operands)?;
            (to, &from[..], single)
        };
        let from = self.sources(from, from_type)?;
        self.compute(self.destination(to)?, formula, &from);
        Ok(())
    }
}

fn integer_formula(mnemonic: &mut Mnemonic, ty: Type) -> Result<(usize, Formula)> {
    let opcode = mnemonic.opcode;
    let factors_and_addend = if opcode.starts_with("mad") { 3 } else { 2 };
    Ok(match opcode {
        "mul" | "mad" => (factors_and_addend, multiplication(mnemonic, ty)?),
        "mul24" | "mad24" => {
            (factors_and_addend, integer::multiply_24(ty, mnemonic.require_one_of(&[("lo", false), ("hi", true)])?))
        }
        "add" if mnemonic.take("sat") => (2, formula(move |a, b, _| ty.saturate(ty.integer(a) + ty.integer(b)))),
        "sub" if mnemonic.take("sat") => (2, formula(move |a, b, _| ty.saturate(ty.integer(a) - ty.integer(b)))),
        "bfind" => (1, integer::find_highest_bit(ty, mnemonic.take("shiftamt"))),
        "shf" => {
            let left = mnemonic.require_one_of(&[("l", true), ("r", false)])?;
            (3, integer::funnel_shift(left, clamps(mnemonic)?))
        }
        "bmsk" => (2, integer::bit_mask(clamps(mnemonic)?)),
        "szext" => (2, integer::extend_low_bits(ty, clamps(mnemonic)?)),
        "prmt" if mnemonic.take("f4e") => (3, integer::extract_four_bytes()),
        _ => integer::plain(opcode, ty).ok_or_else(|| mnemonic.unknown())?,
    })
}

fn clamps(mnemonic: &mut Mnemonic) -> Result<bool> {
    mnemonic.require_one_of(&[("clamp", true), ("wrap", false)])
}

fn multiplication(mnemonic: &mut Mnemonic, ty: Type) -> Result<Formula> {
    mnemonic.require(|half| match half {
        "lo" => Some(integer::multiply_low()),
        "hi" => Some(integer::multiply_high(ty)),
        "wide" => Some(integer::multiply_wide(ty)),
        _ => None,
    })
}

fn float_formula(mnemonic: &mut Mnemonic, ty: Type, packed: bool) -> Result<(usize, Formula)> {
    if mnemonic.opcode == "testp" {
        return Ok((1, mnemonic.require(|class| float::classify(class, ty))?));
    }
    mnemonic.take_any(&["approx", "full"]);
    let format = float_format(mnemonic, ty);
    let (count, mut formula) = float::arithmetic(mnemonic.opcode, format).ok_or_else(|| mnemonic.unknown())?;
    if mnemonic.take("NaN") {
        formula = float::propagating_nan(formula, format);
    }
    Ok((count, if packed { float::on_both_halves(formula) } else { formula }))
}

fn float_format(mnemonic: &mut Mnemonic, ty: Type) -> Format {
    let round = mnemonic.take_with(rounding).unwrap_or(Round::NearestTiesToEven);
    Format { ty, round, flush: mnemonic.take("ftz"), saturate: mnemonic.take("sat") }
}

fn rounding(name: &str) -> Option<Round> {
    match name {
        "rn" => Some(Round::NearestTiesToEven),
        "rz" => Some(Round::TowardZero),
        "rm" => Some(Round::TowardNegative),
        "rp" => Some(Round::TowardPositive),
        _ => None,
    }
}
