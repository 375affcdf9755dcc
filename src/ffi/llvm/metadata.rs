//! Repairs to a module's named metadata. The C API cannot remove an entry, only change its operands.

use super::bindings::LLVMValueRef;
use super::{Module, api, borrow_bytes};
use std::ffi::CStr;
use std::ptr::null_mut;

/// The merge behaviour of a module flag that takes the larger value.
const MAXIMUM: u64 = 7;

impl Module<'_> {
    /// Blanks the `!nvvm.annotations` of kernels that are not in the module. LLVM 19 crashes on their null operand.
    pub fn blank_orphan_annotations(&mut self) {
        for node in self.named_metadata(c"nvvm.annotations") {
            // SAFETY: the node is live, and has the operand that is read and replaced.
            unsafe {
                if api().LLVMGetMDNodeNumOperands(node) > 0 && api().LLVMGetOperand(node, 0).is_null() {
                    self.set_first_operand(node, 0);
                }
            }
        }
    }

    /// Lets modules that disagree on a flag be linked, provided that each has been through this.
    pub fn relax_flag(&mut self, name: &str) {
        for node in self.named_metadata(c"llvm.module.flags") {
            let mut length = 0;
            // SAFETY: the node is live, and has the operands that are read and replaced. Strings never change.
            unsafe {
                if api().LLVMGetMDNodeNumOperands(node) == 3 && !api().LLVMGetOperand(node, 1).is_null() {
                    let own = api().LLVMGetMDString(api().LLVMGetOperand(node, 1), &mut length);
                    if borrow_bytes(own, length as usize) == name.as_bytes() {
                        self.set_first_operand(node, MAXIMUM);
                    }
                }
            }
        }
    }

    fn named_metadata(&self, name: &CStr) -> Vec<LLVMValueRef> {
        // SAFETY: the vector has room for the count that LLVM gave.
        unsafe {
            let mut nodes = vec![null_mut(); api().LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()) as usize];
            api().LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes
        }
    }

    /// # Safety
    /// `node` is a node of this module's context, with an operand.
    unsafe fn set_first_operand(&mut self, node: LLVMValueRef, value: u64) {
        // SAFETY: as the caller promises.
        unsafe {
            let integer = api().LLVMConstInt(api().LLVMInt32TypeInContext(self.context.raw), value, 0);
            api().LLVMReplaceMDNodeOperandWith(node, 0, api().LLVMValueAsMetadata(integer));
        }
    }
}
