//! Resolves operands to registers, constants, labels and frame slots.

use anyhow::{Result, bail};

use super::decoder::{Binding, Decoder};
use crate::alu::formula;
use crate::code::{Register, SINK, Slot, Source, WARP_SIZE};
use crate::ptx::{Operand, Type};

impl<'a> Decoder<'a> {
    pub(super) fn lookup(&self, name: &str) -> Result<Binding<'a>> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = name[stem.len()..].parse::<u32>().ok();
        for scope in self.scopes.iter().rev() {
            match (scope.get(name), scope.get(stem), number) {
                (Some(&binding), ..) if !matches!(binding, Binding::Numbered { .. }) => return Ok(binding),
                (_, Some(&Binding::Numbered { first, count }), Some(number)) if number < count => {
                    return Ok(Binding::Register(first + number));
                }
                _ => {}
            }
        }
        self.file_scope.find(name).map(Binding::Symbol)
    }

    pub(super) fn label(&self, name: &str) -> Result<usize> {
        let Binding::Label(label) = self.lookup(name)? else { bail!("{name} is not a label") };
        Ok(label)
    }

    pub(super) fn frame_slot(&self, operand: &Operand) -> Result<Slot> {
        if let Operand::Name(name) = operand
            && let Binding::Frame(slot) = self.lookup(name)?
        {
            return Ok(slot);
        }
        bail!("expected a .param variable")
    }

    fn register(&self, name: &str) -> Result<Register> {
        if name == "_" {
            return Ok(SINK);
        }
        let Binding::Register(register) = self.lookup(name)? else { bail!("{name} is not a register") };
        Ok(register)
    }

    pub(super) fn destination(&self, operand: &Operand) -> Result<Register> {
        let Operand::Name(name) = operand else { bail!("expected a register") };
        self.register(name)
    }

    /// `d` or `d|p`
    pub(super) fn destination_pair(&self, operand: &Operand) -> Result<[Register; 2]> {
        match operand {
            Operand::Pair(first, second) => Ok([self.register(first)?, self.register(second)?]),
            _ => Ok([self.destination(operand)?, SINK]),
        }
    }

    pub(super) fn constant(&mut self, value: u64) -> Source {
        let constants = &mut self.code.constants;
        Source::constant(*self.constant_indices.entry(value).or_insert_with(|| {
            constants.push(value);
            constants.len() as u32 - 1
        }))
    }

    pub(super) fn source(&mut self, operand: &Operand, ty: Type) -> Result<Source> {
        let (name, offset) = match *operand {
            Operand::Literal(literal) => return Ok(self.constant(literal.bits(ty))),
            Operand::Name("WARP_SZ") => return Ok(self.constant(WARP_SIZE as u64)),
            Operand::Name(name) => (name, 0),
            Operand::Offset(name, offset) => (name, offset),
            _ => bail!("expected a register or a constant"),
        };
        match self.lookup(name)? {
            Binding::Register(register) if offset == 0 => Ok(Source::register(register)),
            Binding::Symbol(symbol) => Ok(self.constant(symbol.address.wrapping_add(offset))),
            _ => bail!("{name} is not a value"),
        }
    }

    pub(super) fn sources(&mut self, operands: &[Operand], ty: Type) -> Result<Vec<Source>> {
        operands.iter().map(|operand| self.source(operand, ty)).collect()
    }

    /// For `p` or `!p`: the predicate, and the value it must have.
    pub(super) fn condition(&mut self, operand: &Operand) -> Result<(Source, bool)> {
        match operand {
            Operand::Not(name) => Ok((Source::register(self.register(name)?), false)),
            _ => Ok((self.source(operand, Type::PREDICATE)?, true)),
        }
    }

    /// The value of `p` or `!p`. The latter is computed into `scratch`.
    pub(super) fn predicate(&mut self, operand: &Operand, scratch: Register) -> Result<Source> {
        let (predicate, as_it_is) = self.condition(operand)?;
        if as_it_is {
            return Ok(predicate);
        }
        self.compute(scratch, formula(|a, _, _| a ^ 1), &[predicate]);
        Ok(Source::register(scratch))
    }
}
