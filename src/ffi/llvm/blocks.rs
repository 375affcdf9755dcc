//! A function's blocks: reading how they connect, splitting and deleting them, and putting a loop around some.

use super::bindings::*;
use super::builder::InstructionBuilder;
use super::global::{Global, GlobalKind};
use super::library::{api, list};
use super::module::Module;
use super::value::Value;
use rustc_hash::FxHashMap;
use std::marker::PhantomData;
use std::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m> {
    pub(super) raw: LLVMBasicBlockRef,
    module: PhantomData<&'m ()>,
}

/// A set of blocks that is entered only at `entry`, which has no phi. Control leaves it only through the blocks in
/// `exits`, or by a dead end. There is at least one exit, and each jumps to a block that has no other predecessor.
pub struct Region<'m> {
    pub entry: Block<'m>,
    pub blocks: Vec<Block<'m>>,
    pub exits: Vec<Block<'m>>,
}

/// The functions that steer the loop `for (start(&state);;) { if (enters(&state)) REGION; if (!goes_on(&state)) break;
/// }`. The state is an `i64` on the stack. `enters` must return true exactly once.
pub struct LoopControl<'m> {
    pub start: Global<'m>,
    pub enters: Global<'m>,
    pub goes_on: Global<'m>,
}

fn block<'m>(raw: LLVMBasicBlockRef) -> Block<'m> {
    Block { raw, module: PhantomData }
}

impl<'m> Block<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the block and its instructions live as long as the module is borrowed.
        unsafe {
            list(api().LLVMGetFirstInstruction(self.raw), |each| api().LLVMGetNextInstruction(each))
                .map(|raw| Value::from_raw(raw))
        }
    }

    fn terminator(self) -> LLVMValueRef {
        // SAFETY: the block is live.
        unsafe { api().LLVMGetBasicBlockTerminator(self.raw) }
    }

    pub fn successors(self) -> impl Iterator<Item = Block<'m>> {
        let last = self.terminator();
        // SAFETY: every block that is handed out has a terminator, and each index is below its number of successors.
        unsafe { (0..api().LLVMGetNumSuccessors(last)).map(move |index| block(api().LLVMGetSuccessor(last, index))) }
    }

    pub(super) fn value(self) -> Value<'m> {
        // SAFETY: a live block is a live value.
        unsafe { Value::from_raw(api().LLVMBasicBlockAsValue(self.raw)) }
    }

    pub fn predecessors(self) -> impl Iterator<Item = Block<'m>> {
        self.value().users().filter_map(Value::block)
    }

    pub fn has_phi(self) -> bool {
        // SAFETY: no block is empty.
        unsafe { !api().LLVMIsAPHINode(api().LLVMGetFirstInstruction(self.raw)).is_null() }
    }

    /// Whether it ends in `unreachable`, as after a trap.
    pub fn is_dead_end(self) -> bool {
        // SAFETY: the terminator is a live instruction.
        unsafe { api().LLVMGetInstructionOpcode(self.terminator()) == LLVMUnreachable }
    }

    /// Makes this block's jumps to `from` go to `to`.
    ///
    /// # Safety
    /// The phis of `from` and `to` must be right afterwards.
    unsafe fn redirect(self, from: Block, to: Block) {
        for (index, _) in (0..).zip(self.successors()).filter(|(_, successor)| successor.raw == from.raw) {
            // SAFETY: the index is that of a successor.
            unsafe { api().LLVMSetSuccessor(self.terminator(), index, to.raw) };
        }
    }
}

impl<'m> Global<'m> {
    /// The blocks of a function, starting with its entry.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let first = self.instructions().next().and_then(Value::block).map_or(null_mut(), |first| first.raw);
        // SAFETY: the blocks live as long as the module is borrowed.
        unsafe { list(first, |each| api().LLVMGetNextBasicBlock(each)).map(block) }
    }

    pub fn has_computed_goto(self) -> bool {
        // SAFETY: the blocks are live, and each has a terminator.
        self.blocks().any(|each| unsafe { api().LLVMGetInstructionOpcode(each.terminator()) == LLVMIndirectBr })
    }
}

impl<'m> Value<'m> {
    /// The block that an instruction is in.
    pub fn block(self) -> Option<Block<'m>> {
        // SAFETY: only an instruction is asked for its block.
        unsafe {
            (!api().LLVMIsAInstruction(self.raw).is_null()).then(|| block(api().LLVMGetInstructionParent(self.raw)))
        }
    }

    /// Moves the instructions before this one, which is not a phi, to a block of their own.
    pub fn split_before(self) {
        let (api, Some(own)) = (api(), self.block()) else { return };
        // SAFETY: the value is live.
        assert!(unsafe { api.LLVMIsAPHINode(self.raw).is_null() }, "a block cannot be split among its phis");
        let earlier: Vec<_> = own.instructions().take_while(|&each| each != self).collect();
        // SAFETY: the new block gets the phis together with their predecessors, and the old one keeps its terminator,
        // so all phis stay right.
        unsafe {
            let context = self.raw_context();
            let front = block(api.LLVMInsertBasicBlockInContext(context, own.raw, c"".as_ptr()));
            Vec::from_iter(own.predecessors()).into_iter().for_each(|each| each.redirect(own, front));
            let builder = InstructionBuilder::new(context);
            api.LLVMPositionBuilderAtEnd(builder.raw, front.raw);
            for instruction in earlier {
                api.LLVMInstructionRemoveFromParent(instruction.raw);
                api.LLVMInsertIntoBuilder(builder.raw, instruction.raw);
            }
            api.LLVMBuildBr(builder.raw, own.raw);
        }
    }
}

impl Module<'_> {
    /// Deletes the blocks that nothing jumps to or depends on, in the functions whose names start with `prefix`.
    pub fn remove_orphan_blocks(&mut self, prefix: &str) {
        for function in self.globals().into_iter().filter(|function| function.name_starts_with(prefix)) {
            let orphans: Vec<_> = function.blocks().skip(1).filter(|&block| is_orphan(block)).collect();
            // SAFETY: `&mut self` proves that no handle to an instruction is left, and nothing outside a deleted
            // block refers to it or into it.
            orphans.into_iter().for_each(|block| unsafe { api().LLVMDeleteBasicBlock(block.raw) });
        }
    }
}

/// Whether nothing outside the block names it, or uses one of its values.
fn is_orphan(block: Block) -> bool {
    block.value().users().next().is_none()
        && !block.successors().any(Block::has_phi)
        && block.instructions().flat_map(Value::users).all(|user| user.block() == Some(block))
}

impl Region<'_> {
    /// Checks those conditions of `Region` and `LoopControl` that memory safety depends on.
    fn is_well_formed(&self, control: &LoopControl) -> bool {
        // SAFETY: the blocks and the globals are live.
        unsafe {
            let function = api().LLVMGetBasicBlockParent(self.entry.raw);
            let is_beside = |callee: &Global| {
                callee.kind() == GlobalKind::Function && callee.raw_module() == api().LLVMGetGlobalParent(function)
            };
            let is_plain = |block: &Block| {
                api().LLVMGetBasicBlockParent(block.raw) == function
                    && api().LLVMGetFirstUse(block.terminator()).is_null()
            };
            [control.start, control.enters, control.goes_on].iter().all(is_beside)
                && self.blocks.iter().chain(&self.exits).all(is_plain)
                && !self.entry.has_phi()
                && !self.exits.is_empty()
        }
    }

    /// Wraps the region in the loop that `LoopControl` describes. After the loop, control goes where the exit that was
    /// taken would have led.
    pub fn put_in_loop(&self, control: &LoopControl) {
        assert!(self.is_well_formed(control), "these blocks cannot be put in a loop");
        let (api, name) = (api(), c"".as_ptr());
        let is_inside = |block: &Block| self.blocks.contains(block);
        let ways_in: Vec<_> = self.entry.predecessors().filter(|each| !is_inside(each)).collect();
        // SAFETY: the blocks whose predecessors change have no phis, and each new block gets a terminator. The
        // control's functions take the address of the state.
        unsafe {
            let context = self.entry.value().raw_context();
            let builder = InstructionBuilder::new(context);
            let function = api.LLVMGetBasicBlockParent(self.entry.raw);
            let variable = |value_type| {
                api.LLVMPositionBuilderBefore(
                    builder.raw,
                    api.LLVMGetFirstInstruction(api.LLVMGetFirstBasicBlock(function)),
                );
                api.LLVMBuildAlloca(builder.raw, value_type, name)
            };
            // The loop adds a path around the region, so its values no longer dominate their later uses. They are
            // passed through stack variables instead.
            for value in self.blocks.iter().flat_map(|block| block.instructions()).collect::<Vec<_>>() {
                let users: Vec<_> =
                    value.users().filter(|user| user.block().is_some_and(|at| !is_inside(&at))).collect();
                if !users.is_empty() {
                    pass_through_memory(&builder, value, variable(api.LLVMTypeOf(value.raw)), &users);
                }
            }

            let number = api.LLVMInt64TypeInContext(context);
            let (state, exit_taken) = (variable(number), variable(number));
            let [start, head, latch, after] =
                [(); 4].map(|()| block(api.LLVMInsertBasicBlockInContext(context, self.entry.raw, name)));
            ways_in.into_iter().for_each(|each| each.redirect(self.entry, start));
            let call_in = |block: Block, callee: Global| {
                api.LLVMPositionBuilderAtEnd(builder.raw, block.raw);
                builder.call(callee.value_type(), callee.raw(), &mut [state])
            };
            call_in(start, control.start);
            api.LLVMBuildBr(builder.raw, head.raw);
            api.LLVMBuildCondBr(builder.raw, call_in(head, control.enters), self.entry.raw, latch.raw);
            api.LLVMBuildCondBr(builder.raw, call_in(latch, control.goes_on), head.raw, after.raw);

            let mut choice: LLVMValueRef = null_mut();
            for (index, &exit) in (0..).zip(&self.exits) {
                let (next, index) = (exit.successors().next().expect("a jump"), api.LLVMConstInt(number, index, 0));
                api.LLVMPositionBuilderBefore(builder.raw, exit.terminator());
                api.LLVMBuildStore(builder.raw, index, exit_taken);
                exit.redirect(next, latch);
                if choice.is_null() {
                    api.LLVMPositionBuilderAtEnd(builder.raw, after.raw);
                    choice = api.LLVMBuildSwitch(
                        builder.raw,
                        api.LLVMBuildLoad2(builder.raw, number, exit_taken, name),
                        next.raw,
                        0,
                    );
                } else {
                    api.LLVMAddCase(choice, index, next.raw);
                }
            }
        }
    }
}

/// Stores `value` as soon as it is known, and has `users` load it.
///
/// # Safety
/// `value` is an instruction but no terminator, and `place` is a variable of its type.
unsafe fn pass_through_memory(builder: &InstructionBuilder, value: Value, place: LLVMValueRef, users: &[Value]) {
    let api = api();
    // SAFETY: nothing is put before a phi. A phi's operands are numbered as its blocks are.
    unsafe {
        let later = list(value.raw, |each| api.LLVMGetNextInstruction(each));
        let next = later.skip(1).find(|&each| api.LLVMIsAPHINode(each).is_null()).expect("a terminator");
        api.LLVMPositionBuilderBefore(builder.raw, next);
        api.LLVMBuildStore(builder.raw, value.raw, place);
        // A phi may name one block twice, and must then have one value for both.
        let mut loads = FxHashMap::default();
        for user in users {
            for (index, _) in (0..).zip(user.operands()).filter(|(_, operand)| *operand == value) {
                let is_phi = !api.LLVMIsAPHINode(user.raw).is_null();
                let at = if is_phi { block(api.LLVMGetIncomingBlock(user.raw, index)).terminator() } else { user.raw };
                let loaded = *loads.entry(at).or_insert_with(|| {
                    api.LLVMPositionBuilderBefore(builder.raw, at);
                    api.LLVMBuildLoad2(builder.raw, api.LLVMTypeOf(value.raw), place, c"".as_ptr())
                });
                api.LLVMSetOperand(user.raw, index, loaded);
            }
        }
    }
}
