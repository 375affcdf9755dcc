//! A module's named metadata: its flags, annotations and the like.

use super::bindings::LLVMValueRef;
use super::{Module, Value, api, borrow_bytes, loaded};
use std::ffi::CStr;
use std::ptr::null_mut;

/// The merge behaviour of a module flag that takes the larger value.
const MAXIMUM: u64 = 7;

/// One node in a list of named metadata. Nodes with the same contents are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry<'c>(Value<'c>);

impl<'c> Entry<'c> {
    /// None where the operand is absent or null.
    pub fn operand(self, index: u32) -> Option<Value<'c>> {
        // SAFETY: the node is live, and only an operand that it has is read.
        unsafe {
            let is_there = index < api().LLVMGetMDNodeNumOperands(self.0.raw);
            let raw = if is_there { api().LLVMGetOperand(self.0.raw, index) } else { null_mut() };
            (!raw.is_null()).then(|| Value::from_raw(raw))
        }
    }

    /// The operand, if it is a string. A module flag has its name at 1.
    pub fn text(self, index: u32) -> Option<&'c [u8]> {
        let (operand, mut length) = (self.operand(index)?, 0);
        // SAFETY: the operand is live, the result is null unless it is a string, and strings never change.
        unsafe {
            let text = api().LLVMGetMDString(operand.raw, &mut length);
            (!text.is_null()).then(|| borrow_bytes(text, length as usize))
        }
    }
}

impl<'c> Module<'c> {
    /// Keeps the entries of a list that `keep` accepts.
    pub fn retain_named_metadata(&mut self, name: &CStr, mut keep: impl FnMut(Entry<'c>) -> bool) {
        let kept: Vec<_> = self.named_metadata(name).into_iter().filter(|&entry| keep(entry)).collect();
        // SAFETY: the list is null or this module's. Its nodes belong to the context, so they outlive the clearing.
        unsafe {
            let list = api().LLVMGetNamedMetadata(self.raw, name.as_ptr(), name.count_bytes());
            if !list.is_null() {
                (loaded().clear_named_metadata)(list);
                kept.iter().for_each(|entry| api().LLVMAddNamedMetadataOperand(self.raw, name.as_ptr(), entry.0.raw));
            }
        }
    }

    /// Lets modules that disagree on a flag be linked, provided that each has been through this.
    pub fn relax_flag(&mut self, name: &str) {
        let flags = self.named_metadata(c"llvm.module.flags").into_iter();
        for flag in flags.filter(|flag| flag.text(1) == Some(name.as_bytes())) {
            // SAFETY: the node is live, and has a second operand and so a first.
            unsafe {
                let integer = api().LLVMConstInt(api().LLVMInt32TypeInContext(self.context.raw), MAXIMUM, 0);
                api().LLVMReplaceMDNodeOperandWith(flag.0.raw, 0, api().LLVMValueAsMetadata(integer));
            }
        }
    }

    fn named_metadata(&self, name: &CStr) -> Vec<Entry<'c>> {
        // SAFETY: the vector has room for the count that LLVM gave, and the nodes live as long as the context.
        unsafe {
            let count = api().LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr());
            let mut nodes: Vec<LLVMValueRef> = vec![null_mut(); count as usize];
            api().LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|node| Entry(Value::from_raw(node))).collect()
        }
    }
}
