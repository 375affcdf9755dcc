//! Functions, variables and aliases: what they are, and how they link.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::{Value, api, borrow_bytes, list};
use serde::{Deserialize, Serialize};
use std::ffi::CStr;
use std::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global<'m>(pub(super) Value<'m>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GlobalKind {
    Function,
    Variable,
    /// An alias or an indirect function: another name for what its operand gives.
    Alias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linkage {
    External,
    ExternalWeak,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    Internal,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

const LINKAGES: [(Linkage, LLVMLinkage); 11] = [
    (Linkage::External, LLVMExternalLinkage),
    (Linkage::ExternalWeak, LLVMExternalWeakLinkage),
    (Linkage::AvailableExternally, LLVMAvailableExternallyLinkage),
    (Linkage::LinkOnce, LLVMLinkOnceAnyLinkage),
    (Linkage::LinkOnceOdr, LLVMLinkOnceODRLinkage),
    (Linkage::Weak, LLVMWeakAnyLinkage),
    (Linkage::WeakOdr, LLVMWeakODRLinkage),
    (Linkage::Common, LLVMCommonLinkage),
    (Linkage::Appending, LLVMAppendingLinkage),
    (Linkage::Internal, LLVMInternalLinkage),
    (Linkage::Private, LLVMPrivateLinkage),
];

const FUNCTION_INDEX: LLVMAttributeIndex = !0;

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Whether all definitions of the name are equivalent.
    pub fn is_odr(self) -> bool {
        matches!(self, Linkage::LinkOnceOdr | Linkage::WeakOdr | Linkage::AvailableExternally)
    }
}

impl<'m> Global<'m> {
    pub fn value(self) -> Value<'m> {
        self.0
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.raw
    }

    pub fn kind(self) -> GlobalKind {
        // SAFETY: the value is live.
        match unsafe { api().LLVMGetValueKind(self.raw()) } {
            LLVMFunctionValueKind => GlobalKind::Function,
            LLVMGlobalVariableValueKind => GlobalKind::Variable,
            _ => GlobalKind::Alias,
        }
    }

    fn with_name<T>(self, read: impl FnOnce(&[u8]) -> T) -> T {
        let mut length = 0;
        // SAFETY: the readers below do not rename the value while they hold its name.
        read(unsafe { borrow_bytes(api().LLVMGetValueName2(self.raw(), &mut length), length) })
    }

    pub fn name(self) -> Box<[u8]> {
        self.with_name(|name| name.into())
    }

    pub fn name_starts_with(self, prefix: &str) -> bool {
        self.with_name(|name| name.starts_with(prefix.as_bytes()))
    }

    pub fn set_name(self, name: &[u8]) {
        // SAFETY: the name is copied.
        unsafe { api().LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) };
    }

    pub fn is_declaration(self) -> bool {
        // SAFETY: the value is a live global.
        unsafe { api().LLVMIsDeclaration(self.raw()) != 0 }
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: the value is a live global.
        let raw = unsafe { api().LLVMGetLinkage(self.raw()) };
        LINKAGES.iter().find(|pair| pair.1 == raw).map_or(Linkage::External, |pair| pair.0)
    }

    pub fn set_linkage(self, linkage: Linkage) {
        let raw = LINKAGES.iter().find(|pair| pair.0 == linkage).map_or(LLVMExternalLinkage, |pair| pair.1);
        // SAFETY: the value is a live global.
        unsafe { api().LLVMSetLinkage(self.raw(), raw) };
    }

    pub fn visibility(self) -> Visibility {
        // SAFETY: the value is a live global.
        match unsafe { api().LLVMGetVisibility(self.raw()) } {
            LLVMHiddenVisibility => Visibility::Hidden,
            LLVMProtectedVisibility => Visibility::Protected,
            _ => Visibility::Default,
        }
    }

    pub fn set_visibility(self, visibility: Visibility) {
        let raw = match visibility {
            Visibility::Default => LLVMDefaultVisibility,
            Visibility::Hidden => LLVMHiddenVisibility,
            Visibility::Protected => LLVMProtectedVisibility,
        };
        // SAFETY: the value is a live global.
        unsafe { api().LLVMSetVisibility(self.raw(), raw) };
    }

    /// Whether every user carries an equivalent copy and none needs its address, so that it need not be exported.
    pub fn is_omittable(self) -> bool {
        // SAFETY: the value is a live global.
        let unnamed = unsafe { api().LLVMGetUnnamedAddress(self.raw()) };
        let read_only = self.kind() != GlobalKind::Variable || self.is_constant_variable();
        self.linkage() == Linkage::LinkOnceOdr
            && (unnamed == LLVMGlobalUnnamedAddr || unnamed == LLVMLocalUnnamedAddr && read_only)
    }

    pub fn section(self) -> Box<[u8]> {
        // SAFETY: the section's name is null or NUL-terminated, and is copied at once.
        unsafe {
            let section = api().LLVMGetSection(self.raw());
            if section.is_null() { Box::default() } else { CStr::from_ptr(section).to_bytes().into() }
        }
    }

    /// For a variable or a function.
    pub fn set_section(self, name: &std::ffi::CStr) {
        if matches!(self.kind(), GlobalKind::Variable | GlobalKind::Function) {
            // SAFETY: it is a global object, and LLVM copies the name.
            unsafe { api().LLVMSetSection(self.raw(), name.as_ptr()) };
        }
    }

    pub fn is_in_comdat(self) -> bool {
        // SAFETY: functions and variables can have a comdat.
        self.kind() != GlobalKind::Alias && unsafe { !api().LLVMGetComdat(self.raw()).is_null() }
    }

    pub fn leave_comdat(self) {
        if self.kind() != GlobalKind::Alias {
            // SAFETY: functions and variables can have a comdat, and null means none.
            unsafe { api().LLVMSetComdat(self.raw(), null_mut()) };
        }
    }

    pub fn address_space(self) -> u32 {
        // SAFETY: a global's type is a pointer.
        unsafe { api().LLVMGetPointerAddressSpace(api().LLVMTypeOf(self.raw())) }
    }

    /// True of functions and of their aliases.
    pub fn is_code(self) -> bool {
        // SAFETY: the value is a live global.
        unsafe { api().LLVMGetTypeKind(api().LLVMGlobalGetValueType(self.raw())) == LLVMFunctionTypeKind }
    }

    /// Runs `act` on a variable only, which is what makes the variable-only calls in it sound.
    fn if_variable<T>(self, act: impl FnOnce(LLVMValueRef) -> T) -> Option<T> {
        (self.kind() == GlobalKind::Variable).then(|| act(self.raw()))
    }

    pub fn is_constant_variable(self) -> bool {
        // SAFETY: see `if_variable`.
        self.if_variable(|raw| unsafe { api().LLVMIsGlobalConstant(raw) }).is_some_and(|flag| flag != 0)
    }

    pub fn has_nonzero_initializer(self) -> bool {
        // SAFETY: an initializer is a live constant. LLVM keeps one zero of each type.
        let is_zero = |value: Value| unsafe { api().LLVMConstNull(api().LLVMTypeOf(value.raw)) == value.raw };
        self.kind() == GlobalKind::Variable && !self.value().operands().all(is_zero)
    }

    pub fn is_externally_initialized(self) -> bool {
        // SAFETY: see `if_variable`.
        self.if_variable(|raw| unsafe { api().LLVMIsExternallyInitialized(raw) }).is_some_and(|flag| flag != 0)
    }

    pub fn make_constant(self) {
        // SAFETY: see `if_variable`.
        self.if_variable(|raw| unsafe { api().LLVMSetGlobalConstant(raw, 1) });
    }

    /// Leaves a declaration of the variable.
    pub fn remove_initializer(self) {
        // SAFETY: see `if_variable`. Constants belong to the context, so no handle dangles.
        self.if_variable(|raw| unsafe { api().LLVMSetInitializer(raw, null_mut()) });
    }

    /// Drops a variable's debug description and other attachments.
    pub fn clear_metadata(self) {
        // SAFETY: see `if_variable`.
        self.if_variable(|raw| unsafe { api().LLVMGlobalClearMetadata(raw) });
    }

    /// The size in bytes of a defined variable; otherwise 0.
    pub fn size(self) -> u64 {
        // SAFETY: see `if_variable`. A definition's type has a size, and its module a layout.
        let size = |raw| unsafe {
            let layout = api().LLVMGetModuleDataLayout(api().LLVMGetGlobalParent(raw));
            api().LLVMABISizeOfType(layout, api().LLVMGlobalGetValueType(raw))
        };
        if self.is_declaration() { 0 } else { self.if_variable(size).unwrap_or(0) }
    }

    /// Whether a function is marked as a GPU kernel.
    pub fn is_gpu_kernel(self) -> bool {
        // SAFETY: only a function is asked for its convention and attributes.
        self.kind() == GlobalKind::Function
            && unsafe {
                matches!(api().LLVMGetFunctionCallConv(self.raw()), PTX_KERNEL | AMDGPU_KERNEL)
                    || !api().LLVMGetStringAttributeAtIndex(self.raw(), FUNCTION_INDEX, c"kernel".as_ptr(), 6).is_null()
            }
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: only a function is asked for parameters, and each index is below their number.
        unsafe {
            let count = if self.kind() == GlobalKind::Function { api().LLVMCountParams(self.raw()) } else { 0 };
            (0..count).map(move |index| Value::from_raw(api().LLVMGetParam(self.raw(), index)))
        }
    }

    /// The instructions of a function whose body has been read.
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: only a function is asked for blocks, which live as long as the module is borrowed.
        unsafe {
            let first =
                if self.kind() == GlobalKind::Function { api().LLVMGetFirstBasicBlock(self.raw()) } else { null_mut() };
            list(first, |block| api().LLVMGetNextBasicBlock(block))
                .flat_map(|block| list(api().LLVMGetFirstInstruction(block), |each| api().LLVMGetNextInstruction(each)))
                .map(|raw| Value::from_raw(raw))
        }
    }

    /// Gives this definition's name and uses to a new declaration, and leaves it local and nameless.
    /// Only its aliases still refer to it, since an alias needs a definition.
    pub fn replace_with_declaration(self) {
        let (api, old) = (api(), self.raw());
        let name = self.name();
        // SAFETY: the declaration has the type and address space of the old value, as replacing requires.
        // Nothing is deleted.
        unsafe {
            let module = api.LLVMGetGlobalParent(old);
            let value_type = api.LLVMGlobalGetValueType(old);
            let new = if self.is_code() {
                api.LLVMAddFunction(module, c"".as_ptr(), value_type)
            } else {
                api.LLVMAddGlobalInAddressSpace(module, value_type, c"".as_ptr(), self.address_space())
            };
            match self.kind() {
                GlobalKind::Function => copy_calling_details(old, new),
                GlobalKind::Variable => {
                    api.LLVMSetAlignment(new, api.LLVMGetAlignment(old));
                    api.LLVMSetThreadLocalMode(new, api.LLVMGetThreadLocalMode(old));
                }
                GlobalKind::Alias => {}
            }
            let aliases: Vec<_> = self.0.users().filter(|user| !api.LLVMIsAGlobalAlias(user.raw).is_null()).collect();
            api.LLVMReplaceAllUsesWith(old, new);
            for alias in aliases {
                api.LLVMAliasSetAliasee(alias.raw, old);
            }
            let new = Global(Value::from_raw(new));
            new.set_visibility(self.visibility());
            self.set_name(b"");
            new.set_name(&name);
        }
        self.set_linkage(Linkage::Internal);
    }
}

const PTX_KERNEL: u32 = 71;
const AMDGPU_KERNEL: u32 = 91;

/// # Safety
/// Both are functions of the same type.
unsafe fn copy_calling_details(from: LLVMValueRef, to: LLVMValueRef) {
    let api = api();
    // SAFETY: as the caller promises; each vector has room for the count that LLVM gave.
    unsafe {
        api.LLVMSetFunctionCallConv(to, api.LLVMGetFunctionCallConv(from));
        // Index 0 is the result. Attributes of the function as a whole describe the old body, and stay behind.
        for index in 0..=api.LLVMCountParams(from) {
            let mut attributes = vec![null_mut(); api.LLVMGetAttributeCountAtIndex(from, index) as usize];
            api.LLVMGetAttributesAtIndex(from, index, attributes.as_mut_ptr());
            for attribute in attributes {
                api.LLVMAddAttributeAtIndex(to, index, attribute);
            }
        }
    }
}
