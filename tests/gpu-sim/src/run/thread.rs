//! The interpreter: runs one thread until it has to let others run.

use std::hash::{Hash, Hasher};

use anyhow::{Context, Result, bail, ensure};

use super::barrier::Arrival;
use super::builtins;
use super::grid::Grid;
use super::stack::Stack;
use super::view::{Place, View};
use super::warp::Request;
use crate::code::{Builtin, Call, Callee, FRAME_POINTER, Function, Op, Register, Source, Special, WARP_SIZE};
use crate::machine::{Launch, coordinate};
use crate::memory::{GARBAGE_WORD, SharedMemory, read_value, write_value};
use crate::ptx::Space;

/// A thread that only computes still ends its turn, at the first branch after this many instructions.
const TURN_LENGTH: u64 = 2048;
/// Registers of all frames together; bounds the memory that runaway recursion takes.
const MAX_REGISTERS: usize = 1 << 23;

/// Why a turn ended.
pub enum Pause {
    Yield,
    Exit,
    Barrier(Arrival),
    Warp(Request),
}

/// Why the interpreter left a frame.
enum Leave<'a> {
    Pause(Pause),
    Call(&'a Call, u64),
    Return,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    /// The step to execute next.
    next: usize,
    first_register: usize,
    address: u64,
    /// The top of the stack before this frame was pushed.
    callers_top: u64,
    call: Option<&'a Call>,
}

pub struct Thread<'a> {
    index: usize,
    block: u64,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    /// Never shrinks or gets cleared: a register's first value is undefined anyway.
    registers: Vec<u64>,
    stack: Stack,
}

impl<'a> Thread<'a> {
    pub fn new(index: usize, kernel: &'a Function) -> Self {
        let frame = Frame { function: kernel, next: 0, first_register: 0, address: 0, callers_top: 0, call: None };
        Self { index, block: 0, frame, callers: Vec::new(), registers: Vec::new(), stack: Stack::default() }
    }

    /// Puts the thread at the start of the kernel, as a member of `block`.
    pub fn start(&mut self, grid: &Grid<'a>, block: u64) -> Result<()> {
        let kernel = &grid.program.functions[grid.kernel];
        self.block = block;
        self.callers.clear();
        self.stack.pop_to(0);
        self.frame = self.new_frame(kernel, 0, None)?;
        let size = kernel.parameter_bytes();
        self.stack.bytes(self.frame.address, size)?.copy_from_slice(&grid.launch.arguments[..size]);
        Ok(())
    }

    pub fn take_turn(&mut self, grid: &mut Grid<'a>, shared: &mut SharedMemory) -> Result<Pause> {
        let mut executed = 0;
        let pause = self.run(grid, shared, &mut executed);
        grid.counts.instructions += executed;
        grid.machine.clock += executed;
        pause.with_context(|| format!("block {}, thread {}, {}", self.block, self.index, self.last_location()))
    }

    /// Delivers the result of the barrier or warp operation that the thread waits at.
    pub fn set(&mut self, register: Register, value: u64) {
        self.registers[self.frame.first_register + register as usize] = value;
    }

    /// The PTX line of the step that failed or that the thread waits in.
    pub fn last_location(&self) -> String {
        self.location(self.frame.next - 1)
    }

    pub fn next_location(&self) -> String {
        self.location(self.frame.next)
    }

    fn location(&self, step: usize) -> String {
        let function = self.frame.function;
        format!("at {}:{} in {}", function.file, function.steps[step].line, function.name)
    }

    fn run(&mut self, grid: &mut Grid<'a>, shared: &mut SharedMemory, executed: &mut u64) -> Result<Pause> {
        loop {
            match self.interpret(grid, shared, executed)? {
                Leave::Pause(pause) => return Ok(pause),
                Leave::Call(call, address) => match Callee::at(address, grid.program.functions.len()) {
                    Some(Callee::Defined(index)) => self.enter(&grid.program.functions[index], call)?,
                    Some(Callee::Builtin(builtin)) => {
                        grid.machine.progress += 1;
                        let view = View { global: &mut grid.machine.memory, shared, stack: &mut self.stack };
                        builtins::call(builtin, call, self.frame.address, view, &mut grid.machine.output)?;
                    }
                    None => bail!("call through {address:#x}, which is not the address of a device function"),
                },
                Leave::Return => match self.callers.pop() {
                    Some(caller) => self.return_to(caller),
                    None => return Ok(Pause::Exit),
                },
            }
        }
    }

    fn new_frame(
        &mut self,
        function: &'a Function,
        first_register: usize,
        call: Option<&'a Call>,
    ) -> Result<Frame<'a>> {
        let register_count = first_register + function.register_count;
        ensure!(register_count <= MAX_REGISTERS, "stack overflow: calls are nested {} deep", self.callers.len());
        if self.registers.len() < register_count {
            self.registers.resize(register_count, GARBAGE_WORD);
        }
        let callers_top = self.stack.top();
        let address = self.stack.push(function.frame_size as u64, function.frame_align)?;
        self.registers[first_register + FRAME_POINTER as usize] = address;
        Ok(Frame { function, next: 0, first_register, address, callers_top, call })
    }

    fn enter(&mut self, callee: &'a Function, call: &'a Call) -> Result<()> {
        let (given, needed) = (call.arguments.len(), callee.parameters.len());
        ensure!(given >= needed, "{} is called with {given} arguments, but takes {needed}", callee.name);
        let caller = self.frame;
        self.frame = self.new_frame(callee, caller.first_register + caller.function.register_count, Some(call))?;
        self.callers.push(caller);
        for (from, to) in call.arguments.iter().zip(&callee.parameters) {
            self.stack.copy(from.address(caller.address), to.address(self.frame.address), from.size.min(to.size));
        }
        Ok(())
    }

    fn return_to(&mut self, caller: Frame<'a>) {
        let callee = std::mem::replace(&mut self.frame, caller);
        for (from, to) in callee.function.results.iter().zip(callee.call.iter().flat_map(|call| &call.results)) {
            self.stack.copy(from.address(callee.address), to.address(caller.address), from.size.min(to.size));
        }
        self.stack.pop_to(callee.callers_top);
    }

    /// Executes steps of the current frame. `executed` counts the instructions of this turn.
    fn interpret(&mut self, grid: &mut Grid<'a>, shared: &mut SharedMemory, executed: &mut u64) -> Result<Leave<'a>> {
        let Frame { function, first_register, address: frame_address, .. } = self.frame;
        let (steps, constants) = (&function.steps[..], &function.constants[..]);
        let registers = &mut self.registers[first_register..];
        let mut view = View { global: &mut grid.machine.memory, shared, stack: &mut self.stack };
        let next = &mut self.frame.next;
        loop {
            let step = &steps[*next];
            let turn_is_fresh = *executed == 0;
            *next += 1;
            *executed += u64::from(step.starts_instruction);
            let read = |source: Source| source.read(registers, constants);

            // Ending the turn just before a step that can race lets every other thread read the old value first.
            macro_rules! let_others_run_if {
                ($can_race:expr) => {
                    if !turn_is_fresh && $can_race {
                        *next -= 1;
                        *executed -= u64::from(step.starts_instruction);
                        return Ok(Leave::Pause(Pause::Yield));
                    }
                };
            }

            match step.op {
                Op::Compute { ref formula, to, from: [a, b, c] } => {
                    registers[to as usize] = formula(read(a), read(b), read(c));
                }
                Op::Move { to, from } => registers[to as usize] = read(from),
                Op::ReadSpecial { to, special } => {
                    let clock = grid.machine.clock + *executed;
                    registers[to as usize] =
                        read_special(special, grid.launch, self.block, self.index, clock, grid.machine.launches);
                }
                Op::Load { access, ref to, volatile } => {
                    let place = Place::of(access, read(access.base))?;
                    let_others_run_if!(volatile && !place.is_private());
                    grid.counts.memory_accesses += u64::from(access.space != Space::Param);
                    for (bytes, &to) in view.read(place, access.size())?.chunks(access.element.bytes()).zip(to) {
                        registers[to as usize] = access.element.extend(read_value(bytes));
                    }
                }
                Op::Store { access, ref from } => {
                    let place = Place::of(access, read(access.base))?;
                    let_others_run_if!(!place.is_private());
                    grid.counts.memory_accesses += u64::from(access.space != Space::Param);
                    let mut elements = view.write(place, access.size())?;
                    for &from in &from[..access.count.into()] {
                        let bytes;
                        (bytes, elements) = elements.split_at_mut(access.element.bytes());
                        let value = access.element.truncate(read(from));
                        grid.machine.progress += u64::from(!place.is_private() && read_value(bytes) != value);
                        write_value(bytes, value);
                    }
                }
                Op::Atomic { access, ref formula, to, from: [b, c] } => {
                    let place = Place::of(access, read(access.base))?;
                    let_others_run_if!(!place.is_private());
                    grid.counts.memory_accesses += 1;
                    let bytes = view.write(place, access.size())?;
                    let old = read_value(bytes);
                    let new = access.element.truncate(formula(old, read(b), read(c)));
                    write_value(bytes, new);
                    grid.machine.progress += u64::from(new != old);
                    registers[to as usize] = old;
                }
                Op::Allocate { to, size, align } => registers[to as usize] = view.stack.push(read(size), align)?,
                Op::SaveStack { to } => registers[to as usize] = view.stack.top(),
                Op::RestoreStack { from } => {
                    let frame_end = frame_address + function.frame_size as u64;
                    ensure!(read(from) >= frame_end, "stackrestore to an address below the function's frame");
                    view.stack.pop_to(read(from));
                }
                Op::Branch { target, condition, when } => {
                    if (read(condition) != 0) == when {
                        *next = target;
                        if *executed > TURN_LENGTH {
                            return Ok(Leave::Pause(Pause::Yield));
                        }
                    }
                }
                Op::BranchTable { ref targets, index } => {
                    *next = *targets.get(read(index) as u32 as usize).context("branch index out of range")?;
                    if *executed > TURN_LENGTH {
                        return Ok(Leave::Pause(Pause::Yield));
                    }
                }
                Op::Call(ref call) => {
                    let_others_run_if!(read(call.callee) == Callee::Builtin(Builtin::Free).address());
                    return Ok(Leave::Call(call, read(call.callee)));
                }
                Op::Return => return Ok(Leave::Return),
                Op::Exit => return Ok(Leave::Pause(Pause::Exit)),
                Op::Nothing => {}
                Op::Barrier { kind, id, threads, vote, to } => {
                    grid.counts.barriers += 1;
                    let arrival = Arrival::new(kind, read(id) as u32, read(threads) as u32, read(vote) != 0, to)?;
                    return Ok(Leave::Pause(Pause::Barrier(arrival)));
                }
                Op::Warp { kind, mask, from, to } => {
                    let site = std::ptr::from_ref(step).addr();
                    let request =
                        Request::new(kind, self.index % WARP_SIZE, read(mask) as u32, from.map(read), to, site)?;
                    return Ok(Leave::Pause(Pause::Warp(request)));
                }
                Op::Fail(ref message) => bail!("{message}"),
            }
        }
    }
}

impl Hash for Thread<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for frame in self.callers.iter().chain([&self.frame]) {
            (std::ptr::from_ref(frame.function), frame.next).hash(state);
        }
        (&self.registers, &self.stack).hash(state);
    }
}

fn read_special(special: Special, launch: &Launch, block: u64, thread: usize, clock: u64, launches: u64) -> u64 {
    let lane = thread % WARP_SIZE;
    match special {
        Special::Thread(axis) => coordinate(thread as u64, launch.block, axis),
        Special::BlockSize(axis) => launch.block[axis].into(),
        Special::Block(axis) => coordinate(block, launch.grid, axis),
        Special::GridSize(axis) => launch.grid[axis].into(),
        Special::Launch => launches,
        Special::Lane => lane as u64,
        Special::Warp => (thread / WARP_SIZE) as u64,
        Special::LaneMask { below, same, above } => {
            let own = 1u64 << lane;
            (u64::from(below) * (own - 1)) | (u64::from(same) * own) | (u64::from(above) * !(2 * own - 1))
        }
        Special::DynamicSharedSize => launch.dynamic_shared_size as u64,
        Special::Clock => clock,
    }
}
