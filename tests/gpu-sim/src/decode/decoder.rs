//! A function while it is decoded: its steps so far, and the names in scope.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::alu::Formula;
use crate::code::{FIRST_DECLARED_REGISTER, Function, Op, Register, Slot, Source, Step};
use crate::ptx::{self, Operand};
use crate::symbols::{FileScope, Symbol};

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Register(Register),
    /// The registers `name0` to `name{count - 1}`.
    Numbered {
        first: Register,
        count: u32,
    },
    Frame(Slot),
    Symbol(Symbol),
    /// An index into `label_positions`.
    Label(usize),
    BranchTargets(&'a [&'a str]),
}

pub struct Decoder<'a> {
    /// Until the end, its branches hold labels and not positions.
    pub code: Function,
    pub file_scope: FileScope<'a>,
    pub scopes: Vec<FxHashMap<&'a str, Binding<'a>>>,
    pub constant_indices: FxHashMap<u64, u32>,
    pub label_positions: Vec<usize>,
    pub frame_top: usize,
    pub line: u32,
}

impl<'a> Decoder<'a> {
    pub fn new(function: &ptx::Function, file: &str, file_scope: FileScope<'a>) -> Self {
        Self {
            code: Function {
                name: function.name.into(),
                file: file.into(),
                max_threads: function.max_threads,
                parameters: Vec::new(),
                results: Vec::new(),
                register_count: FIRST_DECLARED_REGISTER as usize,
                frame_size: 0,
                frame_align: 16,
                constants: vec![0],
                steps: Vec::new(),
            },
            file_scope,
            scopes: vec![FxHashMap::default()],
            constant_indices: FxHashMap::from_iter([(0, 0)]),
            label_positions: Vec::new(),
            frame_top: 0,
            line: 0,
        }
    }

    pub fn new_label(&mut self) -> usize {
        self.label_positions.push(0);
        self.label_positions.len() - 1
    }

    pub fn place_label(&mut self, label: usize) {
        self.label_positions[label] = self.code.steps.len();
    }

    pub fn emit(&mut self, op: Op) {
        self.code.steps.push(Step { op, line: self.line, starts_instruction: false });
    }

    /// Operands that `from` leaves out are zero.
    pub fn compute(&mut self, to: Register, formula: Formula, from: &[Source]) {
        self.emit(Op::Compute { formula, to, from: padded(from, Source::ZERO) });
    }
}

pub fn padded<T: Copy, const N: usize>(items: &[T], filler: T) -> [T; N] {
    std::array::from_fn(|index| items.get(index).copied().unwrap_or(filler))
}

pub fn exactly<'o, 'a, const N: usize>(operands: &'o [Operand<'a>]) -> Result<&'o [Operand<'a>; N]> {
    operands.try_into().ok().with_context(|| format!("expected {N} operands, found {}", operands.len()))
}
