//! Scalar arithmetic. It is done on whole numbers, so that one formula serves every width and sign.

use anyhow::Result;

use super::decoder::{Decoder, computed_with, unknown};
use super::number::type_named;
use super::step::{Step, plain_step};
use crate::amdgcn::operand::{Operand, Place};
use crate::amdgcn::syntax::{Statement, integer};
use crate::amdgcn::wave::{EXEC, UNSET};
use crate::ptx::Type;

#[derive(Clone, Copy)]
struct Inputs {
    a: i128,
    b: i128,
    /// What the destination held.
    old: i128,
    scc: bool,
    ty: Type,
}

impl Inputs {
    fn shift(self, amount: i128) -> u32 {
        amount as u32 % u32::from(self.ty.bits)
    }

    fn bit_field(self) -> i128 {
        let (moved, width) = (self.a >> self.shift(self.b), (self.b >> 16 & 0x7F).min(64) as u8);
        if width == 0 { 0 } else { Type { bits: width, ..self.ty }.integer(moved as u64) }
    }

    /// For a signed type, how many bits equal the sign.
    fn leading_zeros(self) -> i128 {
        let bits = (if self.a < 0 { !self.a } else { self.a }) as u64;
        if bits == 0 { -1 } else { i128::from(bits.leading_zeros()) - 64 + i128::from(self.ty.bits) }
    }
}

/// What an instruction leaves in SCC.
#[derive(Clone, Copy)]
enum Scc {
    Kept,
    NonZero,
    /// A carry, a borrow or an overflow.
    DoesNotFit,
    ChoseFirst,
}

type Formula = fn(Inputs) -> i128;

fn formula(name: &str) -> Option<(Scc, Formula)> {
    use Scc::*;
    Some(match name {
        "mov" => (Kept, |it| it.a),
        "cmov" => (Kept, |it| if it.scc { it.a } else { it.old }),
        "cselect" => (Kept, |it| if it.scc { it.a } else { it.b }),
        "add" => (DoesNotFit, |it| it.a + it.b),
        "sub" => (DoesNotFit, |it| it.a - it.b),
        "addc" => (DoesNotFit, |it| it.a + it.b + i128::from(it.scc)),
        "subb" => (DoesNotFit, |it| it.a - it.b - i128::from(it.scc)),
        "lshl1_add" => (DoesNotFit, |it| 2 * it.a + it.b),
        "lshl2_add" => (DoesNotFit, |it| 4 * it.a + it.b),
        "lshl3_add" => (DoesNotFit, |it| 8 * it.a + it.b),
        "lshl4_add" => (DoesNotFit, |it| 16 * it.a + it.b),
        "mul" => (Kept, |it| it.a * it.b),
        "mul_hi" => (Kept, |it| (it.a * it.b) >> 32),
        "min" => (ChoseFirst, |it| it.a.min(it.b)),
        "max" => (ChoseFirst, |it| it.a.max(it.b)),
        "abs" => (NonZero, |it| it.a.abs()),
        "absdiff" => (NonZero, |it| i128::from((it.a - it.b) as i32).abs()),
        "not" => (NonZero, |it| !it.a),
        "and" => (NonZero, |it| it.a & it.b),
        "or" => (NonZero, |it| it.a | it.b),
        "xor" => (NonZero, |it| it.a ^ it.b),
        "nand" => (NonZero, |it| !(it.a & it.b)),
        "nor" => (NonZero, |it| !(it.a | it.b)),
        "xnor" => (NonZero, |it| !(it.a ^ it.b)),
        "andn1" | "and_not0" => (NonZero, |it| !it.a & it.b),
        "andn2" | "and_not1" => (NonZero, |it| it.a & !it.b),
        "orn2" | "or_not1" => (NonZero, |it| it.a | !it.b),
        "lshl" => (NonZero, |it| it.a << it.shift(it.b)),
        "lshr" | "ashr" => (NonZero, |it| it.a >> it.shift(it.b)),
        "bfe" => (NonZero, Inputs::bit_field),
        "bfm" => (Kept, |it| ((1 << it.shift(it.a)) - 1) << it.shift(it.b)),
        "brev" => (Kept, |it| ((it.a as u64).reverse_bits() >> (64 - it.ty.bits)).into()),
        "bitset0" => (Kept, |it| it.old & !(1 << it.shift(it.a))),
        "bitset1" => (Kept, |it| it.old | 1 << it.shift(it.a)),
        "bcnt0_i32" => (NonZero, |it| (u32::from(it.ty.bits) - it.a.count_ones()).into()),
        "bcnt1_i32" => (NonZero, |it| it.a.count_ones().into()),
        "ff1_i32" | "ctz_i32" => (Kept, |it| if it.a == 0 { -1 } else { it.a.trailing_zeros().into() }),
        "flbit" | "flbit_i32" | "clz_i32" | "cls" | "cls_i32" => (Kept, Inputs::leading_zeros),
        "sext_i32" => (Kept, |it| it.a),
        "pack_ll_b32" => (Kept, |it| it.a & 0xFFFF | it.b << 16),
        "pack_lh_b32" => (Kept, |it| it.a & 0xFFFF | it.b & !0xFFFF),
        "pack_hl_b32" => (Kept, |it| it.a >> 16 | it.b << 16),
        "pack_hh_b32" => (Kept, |it| it.a >> 16 | it.b & !0xFFFF),
        // These have no destination.
        "cmp_eq" => (NonZero, |it| (it.a == it.b).into()),
        "cmp_lg" => (NonZero, |it| (it.a != it.b).into()),
        "cmp_lt" => (NonZero, |it| (it.a < it.b).into()),
        "cmp_le" => (NonZero, |it| (it.a <= it.b).into()),
        "cmp_gt" => (NonZero, |it| (it.a > it.b).into()),
        "cmp_ge" => (NonZero, |it| (it.a >= it.b).into()),
        "bitcmp0" => (NonZero, |it| !it.a >> it.shift(it.b) & 1),
        "bitcmp1" => (NonZero, |it| it.a >> it.shift(it.b) & 1),
        _ => return None,
    })
}

impl Decoder {
    pub(super) fn scalar(&mut self, name: &str, statement: &Statement) -> Result<Step> {
        statement.allow_only(&[])?;
        let (name, ty) = name.rsplit_once('_').ok_or_else(unknown)?;
        let ty = if name.starts_with("pack_") { Type::U32 } else { type_named(ty).ok_or_else(unknown)? };
        let (name, saves_exec) = name.strip_suffix("_saveexec").map_or((name, false), |name| (name, true));
        // `s_addk_i32` and its like end in a constant of 16 bits.
        let is_short = ["movk", "cmovk", "addk", "mulk", "cmpk"].iter().any(|start| name.starts_with(start));
        let name = if is_short { name.replacen('k', "", 1) } else { name.into() };
        let (rule, formula) = formula(&name).ok_or_else(unknown)?;

        let wide = Type { bits: ty.bits.max(32), ..ty };
        let operands = statement.operands.iter().map(|text| self.source(text, wide));
        let mut sources = operands.collect::<Result<Vec<_>>>()?;
        if is_short {
            let short = integer(statement.operand(1)?).ok_or_else(unknown)?;
            sources[1].place = Place::Constant(Type { bits: 16, ..ty }.extend(short));
        }
        let to = match &*name {
            _ if name.contains("cmp") => Operand::ZERO,
            "add" | "mul" if is_short => sources[0],
            _ => sources.remove(0),
        };
        // A kernel with calls computes its scratch address even if it asks for no scratch memory, and so from unset
        // registers. Only a comparison of such a register is a fault. Any other result counts as unset too.
        let mut inputs: Vec<_> = sources.iter().filter_map(|&source| computed_with(&name, source)).collect();
        if name.contains("cmp") {
            self.inputs.append(&mut inputs);
        }
        let exec = Operand::new(Place::Scalar(EXEC), usize::from(wide.bits / 32));
        let (a, b) = (sources[0], if saves_exec { exec } else { sources.get(1).copied().unwrap_or(Operand::ZERO) });

        plain_step(move |wave| {
            if wave.is_in_entry_block && inputs.iter().any(|&register| wave.scalars[register] == UNSET) {
                return to.set_scalar(wave, u64::from(UNSET) << 32 | u64::from(UNSET));
            }
            let value = |operand: Operand| ty.integer(operand.scalar(wave));
            let inputs = Inputs { a: value(a), b: value(b), old: value(to), scc: wave.scc, ty };
            let result = formula(inputs);
            wave.scc = match rule {
                Scc::Kept => inputs.scc,
                Scc::NonZero => wide.truncate(result as u64) != 0,
                Scc::DoesNotFit => wide.integer(result as u64) != result,
                Scc::ChoseFirst => result != inputs.b,
            };
            if saves_exec {
                to.set_scalar(wave, inputs.b as u64);
            }
            (if saves_exec { exec } else { to }).set_scalar(wave, result as u64);
        })
    }
}
