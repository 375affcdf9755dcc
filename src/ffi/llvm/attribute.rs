//! Attributes of functions and calls.

use super::bindings::*;
use super::global::{Global, GlobalKind};
use super::library::{api, borrow_bytes};
use super::value::Call;
use std::ptr::null_mut;

/// The index of the attributes of a function as a whole. Its result has index 0, and its parameters count from 1.
pub(super) const FUNCTION_INDEX: LLVMAttributeIndex = !0;

/// An attribute of a whole function or call. Only `Memory` has a value.
#[derive(Clone, Copy)]
pub enum Attribute {
    AlwaysInline,
    Convergent,
    Memory,
    MinSize,
    Naked,
    NoCallback,
    NoInline,
    NoRecurse,
    OptNone,
    OptSize,
    WillReturn,
}

impl Attribute {
    /// Its number, which differs between releases. LLVM uses 0 for no attribute.
    fn kind(self) -> u32 {
        let name = match self {
            Attribute::AlwaysInline => "alwaysinline",
            Attribute::Convergent => "convergent",
            Attribute::Memory => "memory",
            Attribute::MinSize => "minsize",
            Attribute::Naked => "naked",
            Attribute::NoCallback => "nocallback",
            Attribute::NoInline => "noinline",
            Attribute::NoRecurse => "norecurse",
            Attribute::OptNone => "optnone",
            Attribute::OptSize => "optsize",
            Attribute::WillReturn => "willreturn",
        };
        kind_named(name).unwrap_or(0)
    }
}

/// The number of an attribute. None if this release does not know it.
pub(super) fn kind_named(name: &str) -> Option<u32> {
    // SAFETY: the name is only read.
    let kind = unsafe { api().LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    (kind != 0).then_some(kind)
}

impl<'m> Global<'m> {
    /// The value of a function's attribute such as `"target-cpu"="gfx90a"`.
    pub fn text_attribute(self, key: &str) -> Option<&'m [u8]> {
        let (api, mut length) = (api(), 0);
        // SAFETY: only a function is asked. Attributes belong to the context, and never change.
        unsafe {
            let find =
                || api.LLVMGetStringAttributeAtIndex(self.raw(), FUNCTION_INDEX, key.as_ptr().cast(), key.len() as u32);
            let attribute = (self.kind() == GlobalKind::Function).then(find).filter(|found| !found.is_null())?;
            Some(borrow_bytes(api.LLVMGetStringAttributeValue(attribute, &mut length), length as usize))
        }
    }

    /// Does nothing unless this is a function.
    pub fn set_text_attribute(self, key: &str, value: &[u8]) {
        let (api, raw) = (api(), self.raw());
        if self.kind() == GlobalKind::Function {
            // SAFETY: it is a function, the attribute is of its context, and both texts are copied.
            unsafe {
                let context = self.raw_context();
                let (key_length, length) = (key.len() as u32, value.len() as u32);
                let attribute = api.LLVMCreateStringAttribute(
                    context,
                    key.as_ptr().cast(),
                    key_length,
                    value.as_ptr().cast(),
                    length,
                );
                api.LLVMAddAttributeAtIndex(raw, FUNCTION_INDEX, attribute);
            }
        }
    }

    /// Does nothing unless this is a function.
    pub fn remove_text_attribute(self, key: &str) {
        if self.kind() == GlobalKind::Function {
            // SAFETY: it is a function, and the key is only read.
            unsafe {
                api().LLVMRemoveStringAttributeAtIndex(
                    self.raw(),
                    FUNCTION_INDEX,
                    key.as_ptr().cast(),
                    key.len() as u32,
                )
            };
        }
    }

    /// False unless this is a function.
    pub fn has(self, attribute: Attribute) -> bool {
        self.attribute_at(FUNCTION_INDEX, attribute.kind()).is_some()
    }

    /// Does nothing unless this is a function.
    pub fn set(self, attribute: Attribute, is_present: bool) {
        self.set_attribute_at(FUNCTION_INDEX, attribute.kind(), is_present.then_some(0));
    }

    /// The value of the `memory` attribute. It has two bits for each kind of memory: one for reads, one for writes.
    pub(super) fn memory_effects(self) -> Option<u64> {
        self.attribute_at(FUNCTION_INDEX, Attribute::Memory.kind())
    }

    /// The value of an attribute that is a number, or 0 for one that is a flag. None if the function lacks it.
    pub(super) fn attribute_at(self, index: LLVMAttributeIndex, kind: u32) -> Option<u64> {
        if self.kind() != GlobalKind::Function {
            return None;
        }
        // SAFETY: it is a function, and our callers ask only for flags and numbers.
        unsafe {
            let attribute = api().LLVMGetEnumAttributeAtIndex(self.raw(), index, kind);
            (!attribute.is_null()).then(|| api().LLVMGetEnumAttributeValue(attribute))
        }
    }

    /// Sets or removes an attribute that is a flag or a number. Does nothing unless this is a function.
    pub(super) fn set_attribute_at(self, index: LLVMAttributeIndex, kind: u32, value: Option<u64>) {
        if self.kind() != GlobalKind::Function {
            return;
        }
        let (api, raw) = (api(), self.raw());
        // SAFETY: it is a function, the attribute is of its context, and our callers set only flags and numbers.
        unsafe {
            match value.map(|value| api.LLVMCreateEnumAttribute(self.raw_context(), kind, value)) {
                Some(attribute) => api.LLVMAddAttributeAtIndex(raw, index, attribute),
                None => api.LLVMRemoveEnumAttributeAtIndex(raw, index, kind),
            }
        }
    }

    /// Empty unless this is a function.
    pub(super) fn attributes_at(self, index: LLVMAttributeIndex) -> Vec<LLVMAttributeRef> {
        if self.kind() != GlobalKind::Function {
            return Vec::new();
        }
        // SAFETY: it is a function, and the vector has room for the count that LLVM gave.
        unsafe {
            let mut attributes = vec![null_mut(); api().LLVMGetAttributeCountAtIndex(self.raw(), index) as usize];
            api().LLVMGetAttributesAtIndex(self.raw(), index, attributes.as_mut_ptr());
            attributes
        }
    }
}

impl Call<'_> {
    /// Whether the call or the function that it names has the attribute.
    pub fn has(self, attribute: Attribute) -> bool {
        self.has_at(FUNCTION_INDEX, attribute.kind())
            || self.callee().as_global().is_some_and(|callee| callee.has(attribute))
    }

    /// Gives the call a text attribute without a value, so that `is_marked` can find it after passes have run.
    pub fn mark(self, key: &str) {
        let (api, raw) = (api(), self.0.raw);
        // SAFETY: the value is a call, the attribute is of its context, and the key is copied.
        unsafe {
            let context = self.0.raw_context();
            let mark = api.LLVMCreateStringAttribute(context, key.as_ptr().cast(), key.len() as u32, c"".as_ptr(), 0);
            api.LLVMAddCallSiteAttribute(raw, FUNCTION_INDEX, mark);
        }
    }

    pub fn is_marked(self, key: &str) -> bool {
        let (key, length) = (key.as_ptr().cast(), key.len() as u32);
        // SAFETY: the value is a call, and the key is only read.
        unsafe { !api().LLVMGetCallSiteStringAttribute(self.0.raw, FUNCTION_INDEX, key, length).is_null() }
    }

    pub(super) fn has_at(self, index: LLVMAttributeIndex, kind: u32) -> bool {
        // SAFETY: the value is a call.
        unsafe { !api().LLVMGetCallSiteEnumAttribute(self.0.raw, index, kind).is_null() }
    }

    pub fn remove(self, attribute: Attribute) {
        // SAFETY: the value is a call.
        unsafe { api().LLVMRemoveCallSiteEnumAttribute(self.0.raw, FUNCTION_INDEX, attribute.kind()) };
    }
}
