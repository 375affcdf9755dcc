//! Turns a function's syntax tree into steps, once, when its image is loaded.
//!
//! An instruction that cannot be decoded becomes a step that fails, so it only matters if a thread reaches it.

mod arithmetic;
mod control;
mod decoder;
mod memory;
mod mnemonic;
mod operands;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use crate::code::{Function, Op, Register, Slot, Source};
use crate::ptx::{self, Instruction, Operand, Space, Statement, Variable};
use crate::symbols::FileScope;
use decoder::{Binding, Decoder};
use mnemonic::Mnemonic;

const MAX_REGISTERS: u32 = 1 << 22;
const MAX_FRAME_SIZE: usize = 1 << 30;

pub fn decode<'a>(function: &'a ptx::Function<'a>, file: &str, file_scope: FileScope<'a>) -> Result<Function> {
    Decoder::new(function, file, file_scope).function(function).with_context(|| format!("{file}: in {}", function.name))
}

impl<'a> Decoder<'a> {
    fn function(mut self, function: &'a ptx::Function<'a>) -> Result<Function> {
        self.code.parameters = function.parameters.iter().map(|each| self.add_to_frame(each)).collect::<Result<_>>()?;
        self.code.results = function.results.iter().map(|each| self.add_to_frame(each)).collect::<Result<_>>()?;
        self.block(&function.body)?;
        self.line = function.last_line;
        self.emit(Op::Return);

        for step in &mut self.code.steps {
            let targets = match &mut step.op {
                Op::Branch { target, .. } => std::slice::from_mut(target),
                Op::BranchTable { targets, .. } => targets,
                _ => continue,
            };
            targets.iter_mut().for_each(|target| *target = self.label_positions[*target]);
        }
        Ok(self.code)
    }

    fn block(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        let outer_frame_top = self.frame_top;
        self.scopes.push(FxHashMap::default());
        for statement in statements {
            self.declare(statement)?;
        }
        for statement in statements {
            match statement {
                Statement::Block(inner) => self.block(inner)?,
                Statement::Label(name) => self.place_label(self.label(name)?),
                Statement::Instruction(instruction) => self.instruction_or_failure(instruction),
                _ => {}
            }
        }
        self.scopes.pop();
        self.frame_top = outer_frame_top;
        Ok(())
    }

    fn declare(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        let (name, binding) = match *statement {
            Statement::Label(name) => (name, Binding::Label(self.new_label())),
            Statement::BranchTargets { name, ref labels } => (name, Binding::BranchTargets(labels)),
            Statement::Registers { name, count } => {
                let first = self.code.register_count as Register;
                ensure!(count.unwrap_or(1) <= MAX_REGISTERS - first, "too many registers");
                self.code.register_count += count.unwrap_or(1) as usize;
                (name, count.map_or(Binding::Register(first), |count| Binding::Numbered { first, count }))
            }
            Statement::Variable(ref variable) if matches!(variable.space, Space::Local | Space::Param) => {
                return self.add_to_frame(variable).map(drop);
            }
            Statement::Variable(Variable { name, .. }) => match self.file_scope.find_in_function(&self.code.name, name)
            {
                Some(symbol) => (name, Binding::Symbol(symbol)),
                None => bail!("{name} cannot be declared here"),
            },
            Statement::Block(_) | Statement::Instruction(_) => return Ok(()),
        };
        self.bind(name, binding);
        Ok(())
    }

    fn add_to_frame(&mut self, variable: &Variable<'a>) -> Result<Slot> {
        let slot = Slot { offset: self.frame_top.next_multiple_of(variable.align), size: variable.size };
        self.frame_top = slot.offset.saturating_add(slot.size);
        ensure!(self.frame_top <= MAX_FRAME_SIZE, "{} is too large for the stack", variable.name);
        self.code.frame_size = self.code.frame_size.max(self.frame_top);
        self.code.frame_align = self.code.frame_align.max(variable.align);
        self.bind(variable.name, Binding::Frame(slot));
        Ok(slot)
    }

    fn bind(&mut self, name: &'a str, binding: Binding<'a>) {
        self.scopes.last_mut().expect("the function's own scope").insert(name, binding);
    }

    fn instruction_or_failure(&mut self, instruction: &Instruction) {
        let start = self.code.steps.len();
        self.line = instruction.line;
        if let Err(error) = self.guarded_instruction(instruction) {
            self.code.steps.truncate(start);
            self.emit(Op::Fail(format!("{error:#}")));
        }
        self.code.steps[start].starts_instruction = true;
    }

    fn guarded_instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let mut mnemonic = Mnemonic::new(instruction.mnemonic);
        let (condition, when) = match &instruction.guard {
            Some(guard) => self.condition(guard)?,
            None => (Source::ZERO, false),
        };
        if let ("bra", [Operand::Name(label)]) = (mnemonic.opcode, &instruction.operands[..]) {
            mnemonic.take("uni");
            self.emit(Op::Branch { target: self.label(label)?, condition, when });
        } else if instruction.guard.is_some() {
            let after = self.new_label();
            self.emit(Op::Branch { target: after, condition, when: !when });
            self.instruction(&mut mnemonic, &instruction.operands)?;
            self.place_label(after);
        } else {
            self.instruction(&mut mnemonic, &instruction.operands)?;
        }
        mnemonic.finish()
    }

    fn instruction(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand]) -> Result<()> {
        match mnemonic.opcode {
            "mov" => self.mov(mnemonic, operands),
            "ld" | "ldu" => self.load(mnemonic, operands),
            "st" => self.store(mnemonic, operands),
            "atom" | "red" => self.atomic(mnemonic, operands),
            "cvta" | "isspacep" => self.address_space(mnemonic, operands),
            "alloca" | "stacksave" | "stackrestore" => self.stack(mnemonic, operands),
            "call" => self.call(mnemonic, operands),
            "brx" => self.branch_table(mnemonic, operands),
            "bar" | "barrier" => self.barrier(mnemonic, operands),
            "shfl" | "vote" | "match" | "activemask" => self.warp_operation(mnemonic, operands),
            "ret" | "exit" | "trap" | "membar" | "fence" | "nanosleep" | "prefetch" => {
                self.without_result(mnemonic);
                Ok(())
            }
            "setp" => self.set_predicate(mnemonic, operands),
            "cvt" => self.convert(mnemonic, operands),
            _ => self.arithmetic(mnemonic, operands),
        }
    }
}
