//! An opcode's modifiers, which the decoder takes one by one. Any that is left over makes the instruction unknown.

use anyhow::{Result, anyhow};

use crate::ptx::{Space, Type};

pub struct Mnemonic<'a> {
    text: &'a str,
    pub opcode: &'a str,
    modifiers: Vec<&'a str>,
}

impl<'a> Mnemonic<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut words = text.split('.');
        Self { text, opcode: words.next().unwrap_or_default(), modifiers: words.collect() }
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self.modifiers.iter().enumerate().find_map(|(i, name)| Some((i, meaning(name)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    /// Like `take_with`, where the instruction must have such a modifier.
    pub fn require<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Result<T> {
        self.take_with(meaning).ok_or_else(|| self.unknown())
    }

    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take_with(|name| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1))
    }

    pub fn require_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.choose(choices).ok_or_else(|| self.unknown())
    }

    pub fn take(&mut self, name: &str) -> bool {
        self.take_any(&[name])
    }

    /// Takes all of `names` that are present, and says whether any was.
    pub fn take_any(&mut self, names: &[&str]) -> bool {
        let before = self.modifiers.len();
        self.modifiers.retain(|modifier| !names.contains(modifier));
        self.modifiers.len() < before
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.require(Type::named)
    }

    /// A type, and whether a register holds two of it, as for `.f16x2`.
    pub fn packable_type(&mut self) -> Result<(Type, bool)> {
        self.require(|name| match name.strip_suffix("x2") {
            Some(half) => Type::named(half).filter(|ty| ty.bits == 16 && ty.is_float()).map(|ty| (ty, true)),
            None => Type::named(name).map(|ty| (ty, false)),
        })
    }

    pub fn space(&mut self) -> Space {
        self.take_with(Space::named).unwrap_or(Space::Generic)
    }

    pub fn finish(self) -> Result<()> {
        if self.modifiers.is_empty() { Ok(()) } else { Err(self.unknown()) }
    }

    pub fn unknown(&self) -> anyhow::Error {
        anyhow!("unknown instruction {}", self.text)
    }
}
