//! A module's metadata: its flags, annotations and the like.

use super::bindings::*;
use super::global::{Global, GlobalKind};
use super::library::{api, borrow_bytes, list, loaded};
use super::module::Module;
use super::value::{Value, ValueKind};
use rustc_hash::FxHashSet;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

/// The merge behaviour of a module flag that takes the larger value.
const MAXIMUM: u64 = 7;
const DECLARES_SCOPE: &str = "llvm.experimental.noalias.scope.decl";

/// Nodes with the same contents are equal. A node may refer to a global, so it borrows the module and not just the
/// context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MetadataNode<'m>(pub(super) Value<'m>);

impl<'m> MetadataNode<'m> {
    /// None where the operand is absent or null.
    pub fn operand(self, index: u32) -> Option<Value<'m>> {
        // SAFETY: the node is live, and only an operand that it has is read.
        unsafe {
            let is_there = index < api().LLVMGetMDNodeNumOperands(self.0.raw);
            let raw = if is_there { api().LLVMGetOperand(self.0.raw, index) } else { null_mut() };
            (!raw.is_null()).then(|| Value::from_raw(raw))
        }
    }

    /// The operand, if it is a node.
    pub(super) fn node(self, index: u32) -> Option<MetadataNode<'m>> {
        // SAFETY: the operand is live.
        self.operand(index).filter(|operand| unsafe { !api().LLVMIsAMDNode(operand.raw).is_null() }).map(MetadataNode)
    }

    /// The operand, if it is a string. A module flag has its name at 1.
    pub fn text(self, index: u32) -> Option<&'m [u8]> {
        let (operand, mut length) = (self.operand(index)?, 0);
        // SAFETY: the operand is live, the result is null unless it is a string, and strings never change.
        unsafe {
            let text = api().LLVMGetMDString(operand.raw, &mut length);
            (!text.is_null()).then(|| borrow_bytes(text, length as usize))
        }
    }
}

/// The number by which a context knows a kind of attachment.
///
/// # Safety
/// The context is live.
pub(super) unsafe fn kind_in(context: LLVMContextRef, name: &str) -> u32 {
    // SAFETY: as the caller promises, and the name is copied.
    unsafe { api().LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32) }
}

impl Module<'_> {
    /// Keeps the entries of a list that `keep` accepts.
    pub fn retain_named_metadata(&mut self, name: &CStr, mut keep: impl FnMut(MetadataNode) -> bool) {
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

    /// Clears the names of alias scopes. LLVM names each after the function that it came from, and no pass reads the
    /// name.
    pub fn unname_alias_scopes(&mut self) {
        let api = api();
        let mut lists = FxHashSet::default();
        // SAFETY: the instructions are live. What is attached to one, or passed to that intrinsic, is a node.
        unsafe {
            let kinds = ["alias.scope", "noalias"].map(|name| self.attachment_kind(name));
            for function in self.globals() {
                for instruction in function.instructions() {
                    let attached = kinds.iter().map(|&kind| api.LLVMGetMetadata(instruction.raw, kind));
                    lists.extend(attached.filter(|list| !list.is_null()));
                    if let ValueKind::Call(call) = instruction.kind()
                        && call.callee().as_global().is_some_and(|callee| callee.name_starts_with(DECLARES_SCOPE))
                    {
                        lists.extend(call.arguments().map(|list| list.raw));
                    }
                }
            }
        }
        // SAFETY: the lists are nodes, as above. Only a string is replaced, in a node whose identity is its address.
        unsafe {
            let nothing = api.LLVMMDStringInContext2(self.context.raw, c"".as_ptr(), 0);
            let lists = lists.into_iter().map(|list| MetadataNode(Value::from_raw(list)));
            for scope in lists.flat_map(|list| (0..).map_while(move |index| list.node(index))) {
                for (node, name) in [(Some(scope), 2), (scope.node(1), 1)] {
                    if let Some(node) = node.filter(|&node| node.node(0) == Some(node) && node.text(name).is_some()) {
                        api.LLVMReplaceMDNodeOperandWith(node.0.raw, name, nothing);
                    }
                }
            }
        }
    }

    /// Each flag's name, and its value if that is a number.
    pub fn flags(&self) -> Vec<(&[u8], Option<u64>)> {
        let flags = self.named_metadata(c"llvm.module.flags").into_iter();
        flags.map(|flag| (flag.text(1).unwrap_or_default(), flag.operand(2).and_then(Value::as_integer))).collect()
    }

    /// Does nothing if the module has the flag.
    pub fn add_flag(&mut self, name: &str, value: u32) {
        if self.flags().iter().all(|flag| flag.0 != name.as_bytes()) {
            // SAFETY: the name is copied, and the number is of the module's context.
            unsafe {
                let number = api().LLVMConstInt(api().LLVMInt32TypeInContext(self.context.raw), value.into(), 0);
                let (behaviour, value) = (LLVMModuleFlagBehaviorError, api().LLVMValueAsMetadata(number));
                api().LLVMAddModuleFlag(self.raw, behaviour, name.as_ptr().cast(), name.len(), value);
            }
        }
    }

    /// The names of the lists that `named_metadata` gives.
    pub fn metadata_names(&self) -> Vec<CString> {
        let api = api();
        // SAFETY: the lists are this module's, and each name is copied at once.
        unsafe {
            let name = |each| {
                let mut length = 0;
                CString::new(borrow_bytes(api.LLVMGetNamedMetadataName(each, &mut length), length)).unwrap_or_default()
            };
            list(api.LLVMGetFirstNamedMetadata(self.raw), |each| api.LLVMGetNextNamedMetadata(each)).map(name).collect()
        }
    }

    /// The number by which this module's context knows a kind of attachment, such as `dbg`.
    pub fn attachment_kind(&self, name: &str) -> u32 {
        // SAFETY: the module borrows its context.
        unsafe { kind_in(self.context.raw, name) }
    }

    /// Makes the larger value of a flag win when modules that disagree on it are linked. Call it on each of those
    /// modules.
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

    pub fn named_metadata(&self, name: &CStr) -> Vec<MetadataNode<'_>> {
        // SAFETY: the vector has room for the count that LLVM gave, and the nodes live as long as the context.
        unsafe {
            let count = api().LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr());
            let mut nodes: Vec<LLVMValueRef> = vec![null_mut(); count as usize];
            api().LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|node| MetadataNode(Value::from_raw(node))).collect()
        }
    }
}

impl<'m> Global<'m> {
    /// The kinds of the metadata that is attached to a function or variable.
    pub fn attachment_kinds(self) -> Vec<u32> {
        self.attachments().into_iter().map(|(kind, _)| kind).collect()
    }

    pub fn attachment(self, name: &str) -> Option<MetadataNode<'m>> {
        let api = api();
        // SAFETY: the global is live, and what is attached to it is a node of its context.
        unsafe {
            let context = self.raw_context();
            let kind = kind_in(context, name);
            let (_, node) = self.attachments().into_iter().find(|attachment| attachment.0 == kind)?;
            Some(MetadataNode(Value::from_raw(api.LLVMMetadataAsValue(context, node))))
        }
    }

    pub(super) fn attachments(self) -> Vec<(u32, LLVMMetadataRef)> {
        if self.kind() == GlobalKind::Alias {
            return Vec::new();
        }
        let (api, mut count) = (api(), 0);
        // SAFETY: it is a global object. The array is ours, has `count` entries, and is freed.
        unsafe {
            let entries = api.LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
            let read = |at| {
                (api.LLVMValueMetadataEntriesGetKind(entries, at), api.LLVMValueMetadataEntriesGetMetadata(entries, at))
            };
            let attachments = (0..count as u32).map(read).collect();
            api.LLVMDisposeValueMetadataEntries(entries);
            attachments
        }
    }
}
