//! The syntax tree of one PTX file. Names borrow from its text.

use super::types::{Literal, Type};

#[derive(Debug, Default, PartialEq)]
pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    /// Definitions only; a prototype tells the simulator nothing.
    pub functions: Vec<Function<'a>>,
    pub aliases: Vec<Alias<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Private,
    Extern,
    Weak,
    Common,
    Visible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }
}

#[derive(Debug, PartialEq)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub space: Space,
    pub element: Type,
    /// In bytes; 0 for an array of unknown length.
    pub size: usize,
    pub align: usize,
    pub initializer: Vec<Datum<'a>>,
}

/// One element of an initializer.
#[derive(Debug, PartialEq)]
pub enum Datum<'a> {
    Literal(Literal),
    /// `mask` picks the bytes of the address that this element holds.
    Address {
        symbol: &'a str,
        offset: u64,
        generic: bool,
        mask: u64,
    },
}

#[derive(Debug, PartialEq)]
pub struct Function<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// From `.maxntid` or `.reqntid`.
    pub max_threads: Option<u64>,
    pub body: Vec<Statement<'a>>,
    pub last_line: u32,
}

#[derive(Debug, PartialEq)]
pub struct Alias<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub target: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Statement<'a> {
    Block(Vec<Statement<'a>>),
    Label(&'a str),
    BranchTargets {
        name: &'a str,
        labels: Vec<&'a str>,
    },
    /// `count` is the N of `%r<N>`.
    Registers {
        name: &'a str,
        count: Option<u32>,
    },
    Variable(Variable<'a>),
    Instruction(Instruction<'a>),
}

#[derive(Debug, PartialEq)]
pub struct Instruction<'a> {
    pub line: u32,
    /// A `Name` or a `Not`.
    pub guard: Option<Operand<'a>>,
    /// With its modifiers, such as `ld.global.u32`.
    pub mnemonic: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug, PartialEq)]
pub enum Operand<'a> {
    Literal(Literal),
    Name(&'a str),
    /// `!p`
    Not(&'a str),
    /// `p|q`
    Pair(&'a str, &'a str),
    /// `name+4`
    Offset(&'a str, u64),
    /// `[base+4]` or `[4]`
    Memory(Option<&'a str>, u64),
    /// `{a, b}` or `(a, b)`
    List(Vec<Operand<'a>>),
}
