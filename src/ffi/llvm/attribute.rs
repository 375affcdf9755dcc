//! Attributes of functions and calls, and the fast-math flags of instructions.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::{Call, Global, GlobalKind, Value, api, borrow_bytes};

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
    /// Its number, which differs between releases.
    pub(super) fn kind(self) -> u32 {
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
        // SAFETY: the name is only read.
        unsafe { api().LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
    }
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

    /// Does nothing to all but functions.
    pub fn set_text_attribute(self, key: &str, value: &[u8]) {
        let (api, raw) = (api(), self.raw());
        if self.kind() == GlobalKind::Function {
            // SAFETY: it is a function, the attribute is of its context, and both texts are copied.
            unsafe {
                let context = api.LLVMGetModuleContext(api.LLVMGetGlobalParent(raw));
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

    /// Does nothing to all but functions.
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

    /// False of all but functions.
    pub fn has(self, attribute: Attribute) -> bool {
        // SAFETY: only a function is asked.
        self.kind() == GlobalKind::Function
            && unsafe { !api().LLVMGetEnumAttributeAtIndex(self.raw(), FUNCTION_INDEX, attribute.kind()).is_null() }
    }

    /// Does nothing to all but functions.
    pub fn set(self, attribute: Attribute, is_present: bool) {
        let (api, raw) = (api(), self.raw());
        // SAFETY: only a function is changed, and the attribute is of its context.
        unsafe {
            if self.kind() == GlobalKind::Function && is_present {
                let context = api.LLVMGetModuleContext(api.LLVMGetGlobalParent(raw));
                let attribute = api.LLVMCreateEnumAttribute(context, attribute.kind(), 0);
                api.LLVMAddAttributeAtIndex(raw, FUNCTION_INDEX, attribute);
            } else if self.kind() == GlobalKind::Function {
                api.LLVMRemoveEnumAttributeAtIndex(raw, FUNCTION_INDEX, attribute.kind());
            }
        }
    }
}

impl Call<'_> {
    /// Whether the call or the function that it names has the attribute.
    pub fn has(self, attribute: Attribute) -> bool {
        // SAFETY: the value is a call.
        let own = unsafe { api().LLVMGetCallSiteEnumAttribute(self.0.raw, FUNCTION_INDEX, attribute.kind()) };
        !own.is_null() || self.callee().as_global().is_some_and(|callee| callee.has(attribute))
    }

    /// Gives the call an attribute of our own, without a value.
    pub fn mark(self, key: &str) {
        let (api, raw) = (api(), self.0.raw);
        // SAFETY: the value is a call, the attribute is of its context, and the key is copied.
        unsafe {
            let context = api.LLVMGetTypeContext(api.LLVMTypeOf(raw));
            let mark = api.LLVMCreateStringAttribute(context, key.as_ptr().cast(), key.len() as u32, c"".as_ptr(), 0);
            api.LLVMAddCallSiteAttribute(raw, FUNCTION_INDEX, mark);
        }
    }

    pub fn is_marked(self, key: &str) -> bool {
        let (key, length) = (key.as_ptr().cast(), key.len() as u32);
        // SAFETY: the value is a call, and the key is only read.
        unsafe { !api().LLVMGetCallSiteStringAttribute(self.0.raw, FUNCTION_INDEX, key, length).is_null() }
    }

    pub fn remove(self, attribute: Attribute) {
        // SAFETY: the value is a call.
        unsafe { api().LLVMRemoveCallSiteEnumAttribute(self.0.raw, FUNCTION_INDEX, attribute.kind()) };
    }
}

/// LLVM's fast-math flags, as in `llvm-c/Core.h`.
pub mod fast_math {
    pub const REASSOCIATE: u32 = 1 << 0;
    pub const NO_NANS: u32 = 1 << 1;
    pub const NO_INFINITIES: u32 = 1 << 2;
    pub const NO_SIGNED_ZEROS: u32 = 1 << 3;
    pub const RECIPROCALS: u32 = 1 << 4;
    pub const CONTRACT: u32 = 1 << 5;
    pub const APPROXIMATE_FUNCTIONS: u32 = 1 << 6;
}

/// An instruction that can have fast-math flags.
#[derive(Clone, Copy)]
pub struct FloatOperation<'m>(Value<'m>);

impl<'m> FloatOperation<'m> {
    pub fn new(value: Value<'m>) -> Option<Self> {
        // SAFETY: the value is live.
        let is_one = unsafe {
            !api().LLVMIsAInstruction(value.raw).is_null() && api().LLVMCanValueUseFastMathFlags(value.raw) != 0
        };
        is_one.then_some(FloatOperation(value))
    }

    /// True of a subtraction, and of adding a constant, which is how LLVM writes subtracting one.
    pub fn may_subtract(self) -> bool {
        // SAFETY: the value is an instruction.
        match unsafe { api().LLVMGetInstructionOpcode(self.0.raw) } {
            LLVMFSub => true,
            LLVMFAdd => self.0.operands().any(Value::is_constant),
            _ => false,
        }
    }

    pub fn allows(self, flags: u32) -> bool {
        // SAFETY: the instruction can have the flags.
        unsafe { api().LLVMGetFastMathFlags(self.0.raw) & flags == flags }
    }

    pub fn allow(self, flags: u32) {
        // SAFETY: the instruction can have the flags.
        unsafe { api().LLVMSetFastMathFlags(self.0.raw, api().LLVMGetFastMathFlags(self.0.raw) | flags) };
    }
}
