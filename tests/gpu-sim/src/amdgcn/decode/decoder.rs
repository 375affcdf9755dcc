//! Turns an instruction's operands into registers and constants, and notes what the instruction needs.

use anyhow::{Context, Result, anyhow};

use crate::alu::float::Format;
use crate::amdgcn::descriptor::RegisterCounts;
use crate::amdgcn::metadata::Family;
use crate::amdgcn::operand::{Field, Operand, Place};
use crate::amdgcn::syntax::integer;
use crate::amdgcn::wave::{EXEC, FIRST_ACCUMULATOR, FLAT_SCRATCH, M0, VCC};
use crate::memory::address::{LOCAL, SHARED};
use crate::ptx::{Kind, Type};

/// The last three fields become those of the `Instruction`.
pub struct Decoder {
    pub family: Family,
    pub wave_size: usize,
    pub needs: RegisterCounts,
    pub may_race: bool,
    pub inputs: Vec<usize>,
}

pub fn unknown() -> anyhow::Error {
    anyhow!("unknown instruction")
}

impl Decoder {
    /// A register or a range of them. `null` and `off` are the constant 0.
    pub fn register(&mut self, text: &str) -> Result<Operand> {
        for (name, first) in [("vcc", VCC), ("exec", EXEC), ("flat_scratch", FLAT_SCRATCH)] {
            match text.strip_prefix(name) {
                Some("") => return Ok(Operand::new(Place::Scalar(first), 2)),
                Some("_lo") => return Ok(Operand::new(Place::Scalar(first), 1)),
                Some("_hi") => return Ok(Operand::new(Place::Scalar(first + 1), 1)),
                _ => {}
            }
        }
        match text {
            "m0" => return Ok(Operand::new(Place::Scalar(M0), 1)),
            "null" | "off" => return Ok(Operand::ZERO),
            "src_scc" => return Ok(Operand::new(Place::Scc, 1)),
            _ => {}
        }
        let not_one = || format!("unknown instruction: operand {text}");
        let (name, half) = text.split_once('.').map_or((text, None), |(name, half)| (name, Some(half)));
        let (letter, numbers) = name.split_at_checked(1).with_context(not_one)?;
        let numbers = numbers.trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let (first, last): (usize, usize) = first.parse().ok().zip(last.parse().ok()).with_context(not_one)?;
        let (place, needed) = match letter {
            "s" => (Place::Scalar(first), &mut self.needs.scalar),
            "v" => (Place::Vector(first), &mut self.needs.vector),
            "a" => (Place::Vector(FIRST_ACCUMULATOR + first), &mut self.needs.accumulation),
            _ => return Err(anyhow!(not_one())),
        };
        *needed = (*needed).max(last + 1);
        let field = half.map(|half| Field { shift: if half == "h" { 16 } else { 0 }, ty: Type::unsigned(16) });
        Ok(Operand { field, keeps_rest: true, ..Operand::new(place, last + 1 - first) })
    }

    /// The first of some vector registers.
    pub fn vector_register(&mut self, text: &str) -> Result<usize> {
        if let Place::Vector(first) = self.register(text)?.place { Ok(first) } else { Err(unknown()) }
    }

    /// A register or a constant, where a value of type `ty` is expected.
    pub fn source(&mut self, text: &str, ty: Type) -> Result<Operand> {
        let (sign, inside) = (1 << (ty.bits - 1), |before, after| text.strip_prefix(before)?.strip_suffix(after));
        if let Some(value) = constant(text, ty) {
            Ok(Operand::new(Place::Constant(value), 1))
        } else if let Some(inner) = inside("-", "").or(inside("neg(", ")")) {
            Ok(Operand { flipped: sign, ..self.source(inner, ty)? })
        } else if let Some(inner) = inside("|", "|") {
            Ok(Operand { cleared: sign, ..self.source(inner, ty)? })
        } else {
            Ok(Operand { is_mask: ty == Type::PREDICATE, ..self.register(inside("sext(", ")").unwrap_or(text))? })
        }
    }

    pub fn mask_register(&self, first: usize) -> Operand {
        Operand { is_mask: true, ..Operand::new(Place::Scalar(first), self.wave_size / 32) }
    }
}

/// The scalar register that instruction `name` computes with, unless it only moves or masks bits.
pub fn computed_with(name: &str, source: Operand) -> Option<usize> {
    let Place::Scalar(first) = source.place else { return None };
    let computes = ["add", "sub", "mul", "mad", "cmp", "cvt", "lshl", "ashr"].iter().any(|it| name.starts_with(it));
    (computes && !source.is_mask).then_some(first)
}

fn constant(text: &str, ty: Type) -> Option<u64> {
    // LLVM marks a literal that could have been an inline constant.
    let text = text.strip_prefix("lit(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    match text {
        "src_shared_base" => Some(SHARED),
        "src_private_base" => Some(LOCAL),
        // A literal has 32 bits. Of a double they are the upper ones.
        _ if text.starts_with("0x") && ty == Type::F64 => {
            integer(text).map(|it| if it >> 32 == 0 { it << 32 } else { it })
        }
        _ if text.contains('.') => {
            let format = Format::nearest(Type { kind: Kind::Float, bits: ty.bits.max(16) });
            text.parse().ok().map(|value| format.write(value))
        }
        _ => integer(text),
    }
}
