//! Turns an instruction's text into a closure that executes it.

mod control;
mod decoder;
mod formulas;
mod lanes;
mod memory;
mod number;
mod scalar;
mod step;
mod vector;

use anyhow::{Result, ensure};

use super::access::unset_register;
use super::descriptor::RegisterCounts;
use super::metadata::Family;
use super::syntax::Statement;
use super::wave::{UNSET, Wave};
use decoder::{Decoder, unknown};
pub use step::Flow;
use step::Step;

pub struct Instruction {
    pub step: Step,
    pub length: u64,
    pub needs: RegisterCounts,
    /// Another wave could see or change what it does, so it starts a turn.
    pub may_race: bool,
    /// The scalar registers that it computes with.
    inputs: Vec<usize>,
}

impl Instruction {
    pub fn check_inputs(&self, wave: &Wave) -> Result<()> {
        ensure!(self.inputs.iter().all(|&register| wave.scalars[register] != UNSET), unset_register());
        Ok(())
    }
}

pub fn decode(text: &str, length: usize, family: Family, wave_size: usize) -> Result<Instruction> {
    let mut decoder = Decoder { family, wave_size, needs: Default::default(), may_race: false, inputs: Vec::new() };
    let step = match text.split_once(" :: ") {
        Some((first, second)) => decoder.dual(&Statement::parse(first), &Statement::parse(second)),
        None => decoder.single(&Statement::parse(text)),
    }?;
    let Decoder { needs, may_race, inputs, .. } = decoder;
    Ok(Instruction { step, length: length as u64, needs, may_race, inputs })
}

impl Decoder {
    fn single(&mut self, statement: &Statement) -> Result<Step> {
        if let Some(step) = self.control(statement)?.or(self.across_lanes(statement)?) {
            return Ok(step);
        }
        match statement.name.split_once('_').ok_or_else(unknown)? {
            ("s", name) if name.starts_with("load_") => self.scalar_load(statement),
            ("s", name) => self.scalar(name, statement),
            ("v", name) => self.vector(name, statement),
            (space, name) => self.memory(space, name, statement),
        }
    }
}
