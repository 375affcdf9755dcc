//! What the callers of a function must know of it, if another part compiles it.

use crate::ffi::llvm::Promises;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Interface {
    pub promises: Promises,
    pub needs: Needs,
}

/// What an AMD kernel must have in order to call a function, and all that the function calls by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Needs {
    pub vector_registers: u64,
    pub accumulation_registers: u64,
    /// Without the special ones, such as VCC.
    pub scalar_registers: u64,
    /// A bit for each scalar register that the function may change. Callers keep values in the others.
    pub changed_scalars: u128,
    pub uses_flat_scratch: bool,
    pub stack: u64,
    pub is_stack_dynamic: bool,
    /// The end address of the last variable in shared memory that the function uses.
    pub shared_memory: u64,
    /// Whether it also calls code that these figures do not cover, as through a pointer.
    pub calls_unknown: bool,
}

impl Needs {
    /// Enough for either.
    pub fn or(self, other: Needs) -> Needs {
        Needs {
            vector_registers: self.vector_registers.max(other.vector_registers),
            accumulation_registers: self.accumulation_registers.max(other.accumulation_registers),
            scalar_registers: self.scalar_registers.max(other.scalar_registers),
            changed_scalars: self.changed_scalars | other.changed_scalars,
            uses_flat_scratch: self.uses_flat_scratch || other.uses_flat_scratch,
            stack: self.stack.max(other.stack),
            is_stack_dynamic: self.is_stack_dynamic || other.is_stack_dynamic,
            shared_memory: self.shared_memory.max(other.shared_memory),
            calls_unknown: self.calls_unknown || other.calls_unknown,
        }
    }

    /// The needs of a call through a pointer to the function. The back end marks the stack of such a call as dynamic,
    /// and goes by the calling convention for the registers that it changes.
    pub fn through_pointer(self) -> Needs {
        Needs { changed_scalars: 0, stack: 0, is_stack_dynamic: false, calls_unknown: true, ..self }
    }
}
