//! Removing the cases of switch instructions.

use super::blocks::Block;
use super::library::api;
use super::value::Value;

#[derive(Clone, Copy)]
pub struct Switch<'m>(Value<'m>);

impl<'m> Switch<'m> {
    pub fn new(instruction: Value<'m>) -> Option<Self> {
        // SAFETY: the value is live.
        unsafe { (!api().LLVMIsASwitchInst(instruction.raw).is_null()).then_some(Switch(instruction)) }
    }

    pub fn condition(self) -> Value<'m> {
        // SAFETY: a switch's first operand is its condition.
        unsafe { Value::from_raw(api().LLVMGetOperand(self.0.raw, 0)) }
    }

    /// Sends the cases that `keep` refuses to the default block. A case stays if a phi depends on its edge. All stay in
    /// releases of LLVM where the values of cases are not operands.
    pub fn retain_cases(self, keep: impl Fn(u64) -> bool) {
        let values: Vec<_> = self.0.operands().skip(2).filter_map(Value::as_integer).collect();
        let successors: Vec<_> = self.0.block().into_iter().flat_map(Block::successors).collect();
        let [default, ref cases @ ..] = successors[..] else { return };
        if default.has_phi() || values.len() != cases.len() {
            return;
        }
        for ((index, value), case) in (1..).zip(values).zip(cases) {
            if !keep(value) && !case.has_phi() {
                // SAFETY: the index is that of a successor, and neither block has a phi that names this one.
                unsafe { api().LLVMSetSuccessor(self.0.raw, index, default.raw) };
            }
        }
    }
}
