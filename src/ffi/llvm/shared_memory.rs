//! Variables in a GPU's shared memory whose addresses offlink chooses, in place of the back end.

use super::address_space::SHARED_MEMORY;
use super::global::{Global, GlobalKind};
use super::library::api;
use super::metadata::kind_in;
use super::module::Module;
use std::ffi::CStr;

const ABSOLUTE: &str = "absolute_symbol";

impl Global<'_> {
    /// Marks a variable as externally initialized, with zeros. Passes then assume nothing about its value, and AMD's
    /// back end leaves it out when it lays out shared memory.
    pub fn make_opaque(self) {
        if self.kind() == GlobalKind::Variable {
            // SAFETY: it is a variable, and gets a value of its own type.
            unsafe {
                api().LLVMSetInitializer(self.raw(), api().LLVMConstNull(self.value_type()));
                api().LLVMSetExternallyInitialized(self.raw(), 1);
            }
        }
    }

    /// The address of a variable in shared memory, once it has one.
    pub fn fixed_address(self) -> Option<u64> {
        self.attachment(ABSOLUTE)?.operand(0)?.as_integer()
    }

    /// Does nothing unless this is a variable.
    pub fn set_fixed_address(self, address: u64) {
        let api = api();
        if self.kind() == GlobalKind::Variable {
            // SAFETY: it is a variable, and the node is of its context.
            unsafe {
                let context = self.raw_context();
                let number =
                    |value| api.LLVMValueAsMetadata(api.LLVMConstInt(api.LLVMInt32TypeInContext(context), value, 0));
                let range = api.LLVMMDNodeInContext2(context, [number(address), number(address + 1)].as_mut_ptr(), 2);
                let kind = kind_in(context, ABSOLUTE);
                api.LLVMGlobalSetMetadata(self.raw(), kind, range);
            }
        }
    }
}

impl Module<'_> {
    pub fn declare_shared_memory(&self, name: &CStr, bytes: u64) -> Global<'_> {
        let api = api();
        // SAFETY: the type is of the module's context.
        unsafe {
            let array = api.LLVMArrayType2(api.LLVMInt8TypeInContext(self.context.raw), bytes);
            Global::from_raw(api.LLVMAddGlobalInAddressSpace(self.raw, array, name.as_ptr(), SHARED_MEMORY))
        }
    }
}
