//! Functions, variables and aliases: what they are, and how they link.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::library::{api, borrow_bytes, list};
use super::value::{Value, ValueKind};
use serde::{Deserialize, Serialize};
use std::ffi::CStr;
use std::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global<'m>(pub(super) Value<'m>);

/// Identifies a comdat: a group of globals that a linker takes together, from one input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comdat(usize);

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
    /// # Safety
    /// `raw` is a global that lives for `'m`.
    pub(super) unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        // SAFETY: as the caller promises.
        Global(unsafe { Value::from_raw(raw) })
    }

    pub fn value(self) -> Value<'m> {
        self.0
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.raw
    }

    pub(super) fn raw_context(self) -> LLVMContextRef {
        self.0.raw_context()
    }

    pub(super) fn raw_module(self) -> LLVMModuleRef {
        // SAFETY: the value is a live global.
        unsafe { api().LLVMGetGlobalParent(self.raw()) }
    }

    /// The data layout of its module.
    pub(super) fn layout(self) -> LLVMTargetDataRef {
        // SAFETY: the module is live, and always has a layout.
        unsafe { api().LLVMGetModuleDataLayout(self.raw_module()) }
    }

    /// The type of what it holds. Its own type is a pointer.
    pub(super) fn value_type(self) -> LLVMTypeRef {
        // SAFETY: the value is a live global.
        unsafe { api().LLVMGlobalGetValueType(self.raw()) }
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

    /// Whether it need not be exported: each module that uses it has an equivalent copy, and none depends on its
    /// address.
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

    /// Does nothing to an alias.
    pub fn set_section(self, name: &CStr) {
        if matches!(self.kind(), GlobalKind::Variable | GlobalKind::Function) {
            // SAFETY: it is a global object, and LLVM copies the name.
            unsafe { api().LLVMSetSection(self.raw(), name.as_ptr()) };
        }
    }

    /// None if it is in no comdat, or in one whose copies are all kept.
    pub fn comdat(self) -> Option<Comdat> {
        // SAFETY: functions and variables can have a comdat, which lives as long as their module.
        unsafe {
            let raw = if self.kind() == GlobalKind::Alias { null_mut() } else { api().LLVMGetComdat(self.raw()) };
            let is_chosen =
                !raw.is_null() && api().LLVMGetComdatSelectionKind(raw) != LLVMNoDeduplicateComdatSelectionKind;
            is_chosen.then_some(Comdat(raw.addr()))
        }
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

    /// True for functions and for their aliases.
    pub fn is_code(self) -> bool {
        // SAFETY: the value is a live global.
        unsafe { api().LLVMGetTypeKind(self.value_type()) == LLVMFunctionTypeKind }
    }

    /// Runs `act` only if this is a variable, so `act` may make the calls that LLVM allows only on variables.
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
        let size = |_| unsafe { api().LLVMABISizeOfType(self.layout(), self.value_type()) };
        if self.is_declaration() { 0 } else { self.if_variable(size).unwrap_or(0) }
    }

    /// A variable's alignment in bytes. It is 0 for other globals, and for a declaration that states none.
    pub fn alignment(self) -> u32 {
        // SAFETY: see `if_variable`. A definition's type has a size, and its module a layout.
        let alignment = |raw| unsafe {
            match api().LLVMGetAlignment(raw) {
                0 if !self.is_declaration() => api().LLVMPreferredAlignmentOfGlobal(self.layout(), raw),
                stated => stated,
            }
        };
        self.if_variable(alignment).unwrap_or(0)
    }

    /// Does nothing unless this is a variable.
    pub fn raise_alignment(self, bytes: u32) {
        if bytes.is_power_of_two() && bytes > self.alignment() {
            // SAFETY: see `if_variable`.
            self.if_variable(|raw| unsafe { api().LLVMSetAlignment(raw, bytes) });
        }
    }

    /// Whether a function that runs at load time chooses its code: an `ifunc`.
    pub fn is_indirect_function(self) -> bool {
        // SAFETY: the value is live.
        unsafe { api().LLVMGetValueKind(self.raw()) == LLVMGlobalIFuncValueKind }
    }

    pub fn is_variadic(self) -> bool {
        // SAFETY: only the type of a function is asked.
        self.is_code() && unsafe { api().LLVMIsFunctionVarArg(self.value_type()) != 0 }
    }

    pub fn has_garbage_collector(self) -> bool {
        // SAFETY: only a function is asked.
        self.kind() == GlobalKind::Function && unsafe { !api().LLVMGetGC(self.raw()).is_null() }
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

    /// Adds an exported variable that holds this one's address. LLVM numbers a name that is taken.
    pub fn add_pointer(self, name: &CStr) -> Global<'m> {
        let api = api();
        // SAFETY: the new variable is in this one's module, and has the type of the pointer that initializes it.
        unsafe {
            let (module, pointer_type) = (self.raw_module(), api.LLVMTypeOf(self.raw()));
            let slot = api.LLVMAddGlobal(module, pointer_type, name.as_ptr());
            api.LLVMSetInitializer(slot, self.raw());
            api.LLVMSetAlignment(slot, api.LLVMABIAlignmentOfType(self.layout(), pointer_type));
            Global::from_raw(slot)
        }
    }
}

impl<'m> Value<'m> {
    pub fn as_global(self) -> Option<Global<'m>> {
        // SAFETY: the value is live.
        unsafe { (!api().LLVMIsAGlobalValue(self.raw).is_null()).then_some(Global(self)) }
    }

    /// The global that a constant points into, through offsets and casts.
    pub fn base_global(mut self) -> Option<Global<'m>> {
        while self.is_constant() && matches!(self.kind(), ValueKind::DerivedAddress) {
            self = self.operands().next()?;
        }
        self.as_global()
    }

    /// The function that an instruction is in.
    pub fn function(self) -> Option<Global<'m>> {
        let api = api();
        // SAFETY: the value is live, and so are an instruction's block and function.
        unsafe {
            let function = || api.LLVMGetBasicBlockParent(api.LLVMGetInstructionParent(self.raw));
            (!api.LLVMIsAInstruction(self.raw).is_null()).then(|| Global::from_raw(function()))
        }
    }
}
