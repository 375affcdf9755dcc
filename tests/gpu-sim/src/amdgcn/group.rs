//! Runs a dispatch: sets up the waves of each work-group, and gives them turns.

use std::hash::{Hash, Hasher};

use anyhow::{Context as _, Result, ensure};

use super::access::{Context, SCRATCH_BASE, SCRATCH_RESOURCE, scratch_offset};
use super::code_object::{CodeObject, Kernel};
use super::decode::{Flow, Instruction};
use super::descriptor::Input;
use super::packet::Packet;
use super::program::Code;
use super::wave::{EXEC, FIRST_ACCUMULATOR, MAX_LANES, State, Wave};
use crate::machine::{Counts, Machine, Resident, check_shape, coordinate, run_blocks, volume};
use crate::memory::{GARBAGE, Owner};

pub const MAX_LDS_BYTES: usize = 64 << 10;
/// After this many instructions, a turn ends at the next jump.
const TURN_LENGTH: u64 = 1024;

struct Grid<'a> {
    kernel: &'a Kernel,
    code: Code<'a>,
    packet: &'a Packet,
    /// In groups.
    size: [u32; 3],
    packet_address: u64,
    arguments_address: u64,
    context: Context<'a>,
}

impl AsMut<Machine> for Grid<'_> {
    fn as_mut(&mut self) -> &mut Machine {
        self.context.machine
    }
}

/// Returns when the kernel has finished.
pub fn dispatch(
    (object, kernel): (&CodeObject, &Kernel),
    packet: &Packet,
    arguments: &[u8],
    machine: &mut Machine,
    counts: &mut Counts,
) -> Result<()> {
    check_shape(packet.grid_size(), packet.group_size(), kernel.note.max_threads)?;
    ensure!(packet.lds_size() <= MAX_LDS_BYTES, "launched with {} bytes of LDS", packet.lds_size());
    let axes = [0, 1, 2].map(|axis| (packet.grid_size()[axis], packet.group_size()[axis]));
    ensure!(axes.iter().all(|(grid, group)| grid % group == 0), "launched with a partial block");
    counts.launches += 1;
    machine.launches += 1;

    let inputs = [("the dispatch packet", &packet.0[..]), ("the kernel's arguments", arguments)];
    let mut addresses = [0; 2];
    for (address, (name, bytes)) in addresses.iter_mut().zip(inputs) {
        *address = machine.memory.allocate(bytes.len(), Owner::Input(name)).context("device memory is full")?;
        machine.memory.bytes(*address, bytes.len())?.copy_from_slice(bytes);
    }
    let descriptor = &kernel.descriptor;
    let context = Context {
        machine,
        counts,
        scalar_cache: Default::default(),
        lds: Vec::new(),
        scratch_size: if descriptor.has_scratch { packet.scratch_size().next_multiple_of(4) } else { 0 },
        registers: descriptor.registers,
        sources: [[0; MAX_LANES]; 3],
        results: [[0; MAX_LANES]; 2],
    };
    let (code, size) = (object.program.for_waves_of(descriptor.wave_size)?, axes.map(|(grid, group)| grid / group));
    let [packet_address, arguments_address] = addresses;
    let mut grid = Grid { kernel, code, packet, size, packet_address, arguments_address, context };
    run_blocks::<_, Group>(&mut grid, volume(size))?;
    addresses
        .into_iter()
        .zip(inputs)
        .try_for_each(|(address, (name, _))| machine.memory.free(address, Owner::Input(name)))
}

struct Group<'a> {
    index: u64,
    code: Code<'a>,
    waves: Vec<Wave>,
    lds: Vec<u8>,
    /// The waves of this round; a field only so that its allocation is reused.
    order: Vec<usize>,
}

impl Hash for Group<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.index, &self.waves).hash(hasher);
    }
}

impl<'a> Resident<Grid<'a>> for Group<'a> {
    fn new(grid: &Grid<'a>, index: u64) -> Result<Self> {
        let (size, granted) = (grid.kernel.descriptor.wave_size, grid.context.registers);
        let registers =
            if granted.accumulation > 0 { FIRST_ACCUMULATOR + granted.accumulation } else { granted.vector };
        let count = (volume(grid.packet.group_size()) as usize).div_ceil(size);
        let waves = (0..count).map(|number| Wave::new(number, size, registers)).collect();
        let mut group = Self { index, code: grid.code, waves, lds: vec![0; grid.packet.lds_size()], order: Vec::new() };
        group.start(grid, index)?;
        Ok(group)
    }

    fn start(&mut self, grid: &Grid<'a>, index: u64) -> Result<()> {
        self.index = index;
        self.lds.fill(GARBAGE);
        self.waves.iter_mut().for_each(|wave| grid.set_up(wave, index));
        Ok(())
    }

    fn run_round(&mut self, grid: &mut Grid<'a>) -> Result<()> {
        self.order.clear();
        self.order.extend(self.waves.iter().filter(|wave| wave.state == State::Ready).map(|wave| wave.number));
        grid.context.machine.shuffle(&mut self.order);
        std::mem::swap(&mut self.lds, &mut grid.context.lds);
        for &number in &self.order {
            let wave = &mut self.waves[number];
            take_turn(wave, self.code, &mut grid.context)
                .with_context(|| format!("block {}, wave {number}, at {}", self.index, self.code.describe(wave.pc)))?;
        }
        std::mem::swap(&mut self.lds, &mut grid.context.lds);
        // A wave that has ended counts as arrived.
        if self.waves.iter().all(|wave| wave.state != State::Ready) {
            self.waves.iter_mut().filter(|wave| wave.state == State::AtBarrier).for_each(|it| it.state = State::Ready);
        }
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.waves.iter().all(|wave| wave.state == State::Ended)
    }

    fn describe_threads(&self) -> String {
        let describe = |wave: &Wave| {
            let doing = if wave.state == State::AtBarrier { "waits at a barrier before" } else { "spins at" };
            let (lanes, place) = (wave.active().0, self.code.describe(wave.pc));
            format!("\n  block {}, wave {} with EXEC {lanes:#x} {doing} {place}", self.index, wave.number)
        };
        self.waves.iter().filter(|wave| wave.state != State::Ended).map(describe).collect()
    }
}

impl Grid<'_> {
    fn set_up(&self, wave: &mut Wave, group: u64) {
        /// No kernel for these GPUs reads its queue. Nothing lies at this address, so one that does faults.
        const QUEUE: u64 = 0x100;
        let (descriptor, group_size) = (&self.kernel.descriptor, self.packet.group_size());
        wave.restart(self.kernel.address.wrapping_add(descriptor.entry_offset));
        let waves = volume(group_size).div_ceil(wave.size as u64);
        for &(input, first, count) in &descriptor.inputs {
            let value: u128 = match input {
                Input::ScratchResource => SCRATCH_RESOURCE | u128::from(SCRATCH_BASE),
                Input::Packet => self.packet_address.into(),
                Input::Queue => QUEUE.into(),
                Input::Arguments => self.arguments_address.into(),
                Input::DispatchId => self.context.machine.launches.into(),
                Input::ScratchBase => SCRATCH_BASE.into(),
                Input::ScratchSize => self.context.scratch_size as u128,
                Input::GroupId(axis) => coordinate(group, self.size, axis).into(),
                Input::GroupInfo => (u64::from(wave.number == 0) << 31 | waves).into(),
                Input::ScratchOffset => scratch_offset(wave).into(),
            };
            (0..count).for_each(|index| wave.scalars[first + index] = (value >> (32 * index)) as u32);
        }
        let threads = ((wave.number * wave.size) as u64..volume(group_size)).take(wave.size);
        wave.set_pair(EXEC, u64::MAX >> (MAX_LANES - threads.clone().count()));
        for (id, thread) in wave.vectors[0].iter_mut().zip(threads) {
            let axes = 0..descriptor.thread_axes.min(3);
            *id = axes.map(|axis| (coordinate(thread, group_size, axis) as u32) << (10 * axis)).sum();
        }
    }
}

/// Runs until the wave waits or ends, or is about to do something that another wave could race with.
/// On a fault, its `pc` is that of the instruction.
fn take_turn(wave: &mut Wave, code: Code, context: &mut Context) -> Result<()> {
    for executed in 0.. {
        let (address, instruction) = (wave.pc, code.at(wave.pc)?);
        if instruction.may_race && executed > 0 {
            break;
        }
        check_registers(instruction, wave, context)?;
        context.counts.instructions += 1;
        context.machine.clock += 1;
        wave.pc += instruction.length;
        match (instruction.step)(wave, context).inspect_err(|_| wave.pc = address)? {
            Flow::Next => continue,
            Flow::Jumped if executed < TURN_LENGTH => continue,
            Flow::Jumped => {}
            Flow::Barrier => {
                context.counts.barriers += 1;
                wave.state = State::AtBarrier;
            }
            Flow::End => {
                context.machine.progress += 1;
                wave.state = State::Ended;
            }
        }
        break;
    }
    Ok(())
}

#[inline]
fn check_registers(instruction: &Instruction, wave: &Wave, context: &Context) -> Result<()> {
    context.registers.must_cover(instruction.needs)?;
    if wave.is_in_entry_block { instruction.check_inputs(wave) } else { Ok(()) }
}
