//! A module: its globals, its special lists, linking and serialization.

use super::bindings::*;
use super::{Context, Global, GlobalKind, Linkage, Value, api, borrow_bytes, list, take_buffer, take_message};
use anyhow::{Result, bail};
use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: &'c Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructorList {
    Constructors,
    Destructors,
}

/// An entry of a `StructorList`.
pub struct Structor<'m> {
    pub priority: u64,
    pub function: Option<Global<'m>>,
    /// The entry counts only if this module's definition of the key is the one linked.
    pub key: Option<Global<'m>>,
}

/// flang writes more such lists, with numbers after these names.
const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];
const DEFAULT_PRIORITY: u64 = 65535;

impl StructorList {
    pub const BOTH: [StructorList; 2] = [StructorList::Constructors, StructorList::Destructors];

    fn variable(self) -> &'static CStr {
        match self {
            StructorList::Constructors => c"llvm.global_ctors",
            StructorList::Destructors => c"llvm.global_dtors",
        }
    }

    fn section(self, priority: u64) -> String {
        let base = if self == StructorList::Constructors { ".init_array" } else { ".fini_array" };
        if priority == DEFAULT_PRIORITY { base.into() } else { format!("{base}.{priority}") }
    }
}

impl<'m> Structor<'m> {
    fn read(entry: Value<'m>) -> Self {
        let mut fields = entry.operands();
        let priority = fields.next().and_then(Value::as_integer).unwrap_or(DEFAULT_PRIORITY);
        let [function, key] = [(); 2].map(|()| fields.next().and_then(Value::base_global));
        Structor { priority, function, key }
    }
}

fn is_used_list(name: &[u8]) -> bool {
    USED_LISTS.iter().any(|list| name.starts_with(list.as_bytes()))
}

fn used_global(entry: Value) -> Option<Global> {
    entry.base_global().filter(|global| !global.name_starts_with("llvm."))
}

impl<'c> Module<'c> {
    /// # Safety
    /// `raw` is a module of `context` that nothing else owns.
    pub(super) unsafe fn from_raw(context: &'c Context, raw: LLVMModuleRef) -> Self {
        Module { raw, context }
    }

    /// All functions, variables and aliases but LLVM's own. The order is the same each time the bitcode is read.
    pub fn globals(&self) -> Vec<Global<'_>> {
        self.all_globals().filter(|global| !global.name_starts_with("llvm.")).collect()
    }

    /// The intrinsics that it declares, and its special variables such as `llvm.used`.
    pub fn reserved_globals(&self) -> impl Iterator<Item = Global<'_>> {
        self.all_globals().filter(|global| global.name_starts_with("llvm."))
    }

    /// The function or variable of that name.
    pub fn named(&self, name: &(impl AsRef<[u8]> + ?Sized)) -> Option<Global<'_>> {
        let name = std::ffi::CString::new(name.as_ref()).ok()?;
        // SAFETY: the name is only read, and what is found lives as long as the module is borrowed.
        unsafe {
            let found = [
                api().LLVMGetNamedFunction(self.raw, name.as_ptr()),
                api().LLVMGetNamedGlobal(self.raw, name.as_ptr()),
            ];
            found.into_iter().find(|raw| !raw.is_null()).map(|raw| Global(Value::from_raw(raw)))
        }
    }

    /// Variables alone, LLVM's own included.
    pub fn variables(&self) -> impl Iterator<Item = Global<'_>> {
        self.all_globals().filter(|global| global.kind() == GlobalKind::Variable)
    }

    fn all_globals(&self) -> impl Iterator<Item = Global<'_>> {
        let (api, raw) = (api(), self.raw);
        // SAFETY: these lists hold globals of this module.
        unsafe {
            list(api.LLVMGetFirstFunction(raw), |each| api.LLVMGetNextFunction(each))
                .chain(list(api.LLVMGetFirstGlobal(raw), |each| api.LLVMGetNextGlobal(each)))
                .chain(list(api.LLVMGetFirstGlobalAlias(raw), |each| api.LLVMGetNextGlobalAlias(each)))
                .chain(list(api.LLVMGetFirstGlobalIFunc(raw), |each| api.LLVMGetNextGlobalIFunc(each)))
                .map(|each| Global(Value::from_raw(each)))
        }
    }

    pub fn defined_functions(&self) -> impl Iterator<Item = Global<'_>> {
        self.globals().into_iter().filter(|global| global.kind() == GlobalKind::Function && !global.is_declaration())
    }

    /// The defined functions that are marked as GPU kernels.
    pub fn kernels(&self) -> impl Iterator<Item = Global<'_>> {
        self.defined_functions().filter(|function| function.is_gpu_kernel())
    }

    fn variable(&self, name: &CStr) -> Option<Global<'_>> {
        // SAFETY: the result is null or a variable of this module.
        unsafe {
            let raw = api().LLVMGetNamedGlobal(self.raw, name.as_ptr());
            (!raw.is_null()).then(|| Global(Value::from_raw(raw)))
        }
    }

    /// The contents of the byte arrays in a section.
    pub fn section_contents(&self, section: &str) -> Vec<&[u8]> {
        let in_section = self.variables().filter(|variable| *variable.section() == *section.as_bytes());
        in_section.filter_map(|variable| variable.value().operands().next()?.as_bytes()).collect()
    }

    pub fn triple(&self) -> String {
        // SAFETY: the text is NUL-terminated, and is copied at once.
        unsafe { CStr::from_ptr(api().LLVMGetTarget(self.raw)).to_string_lossy().into_owned() }
    }

    pub fn assembly(&self) -> Box<[u8]> {
        let mut length = 0;
        // SAFETY: the text is copied at once.
        unsafe { borrow_bytes(api().LLVMGetModuleInlineAsm(self.raw, &mut length), length).into() }
    }

    fn entries(&self, list: &CStr) -> Vec<Value<'_>> {
        self.variable(list)
            .into_iter()
            .flat_map(|variable| variable.value().operands())
            .flat_map(Value::operands)
            .collect()
    }

    fn used_lists(&self) -> Vec<CString> {
        let names = self.reserved_globals().filter(|global| !global.is_code()).map(Global::name);
        let mut names: Vec<_> =
            names.filter(|name| is_used_list(name)).filter_map(|name| CString::new(name).ok()).collect();
        names.sort();
        names
    }

    /// Those of `globals()` that must be emitted though nothing refers to them.
    pub fn used(&self) -> Vec<Global<'_>> {
        self.used_lists().iter().flat_map(|list| self.entries(list)).filter_map(used_global).collect()
    }

    pub fn structors(&self, list: StructorList) -> Vec<Structor<'_>> {
        self.entries(list.variable()).into_iter().map(Structor::read).collect()
    }

    /// Keeps the entries of the `used` lists that `keep` accepts, by their position in `used()`.
    pub fn retain_used(&mut self, keep: impl Fn(usize) -> bool) {
        let mut position = 0..;
        for list in &self.used_lists() {
            let entries = self.entries(list).into_iter().filter(|&entry| used_global(entry).is_some());
            let kept = entries.zip(&mut position).filter(|entry| keep(entry.1)).map(|entry| entry.0.raw).collect();
            self.replace_list(list, kept);
        }
    }

    /// Keeps the entries that `keep` accepts, by their position in `structors()`, and drops their keys.
    pub fn retain_structors(&mut self, list: StructorList, keep: impl Fn(usize) -> bool) {
        let without_key = |entry: Value<'_>| {
            let mut fields: Vec<_> = entry.operands().map(|field| field.raw).collect();
            // SAFETY: the new struct has the old one's type and a field of the same type in each place.
            unsafe {
                if let Some(key) = fields.get_mut(2) {
                    *key = api().LLVMConstNull(api().LLVMTypeOf(*key));
                }
                api().LLVMConstNamedStruct(api().LLVMTypeOf(entry.raw), fields.as_mut_ptr(), fields.len() as u32)
            }
        };
        let entries = self.entries(list.variable()).into_iter().enumerate();
        let kept = entries.filter(|entry| keep(entry.0)).map(|entry| without_key(entry.1)).collect();
        self.replace_list(list.variable(), kept);
    }

    /// Annotations would bring every annotated function into every part, and mean nothing to a back end.
    pub fn remove_annotations(&mut self) {
        self.replace_list(c"llvm.global.annotations", Vec::new());
    }

    /// Replaces one of LLVM's appending arrays. `entries` are constants of one type.
    fn replace_list(&mut self, name: &CStr, mut entries: Vec<LLVMValueRef>) {
        let api = api();
        // SAFETY: the old array has no use when it is deleted, and `&mut self` proves that no handle to it is left.
        unsafe {
            if let Some(old) = self.variable(name) {
                api.LLVMReplaceAllUsesWith(old.raw(), api.LLVMGetPoison(api.LLVMTypeOf(old.raw())));
                api.LLVMDeleteGlobal(old.raw());
            }
            let Some(&first) = entries.first() else { return };
            let array = api.LLVMConstArray2(api.LLVMTypeOf(first), entries.as_mut_ptr(), entries.len() as u64);
            let new = api.LLVMAddGlobal(self.raw, api.LLVMTypeOf(array), name.as_ptr());
            api.LLVMSetInitializer(new, array);
            Global(Value::from_raw(new)).set_linkage(Linkage::Appending);
            if is_used_list(name.to_bytes()) {
                api.LLVMSetSection(new, c"llvm.metadata".as_ptr());
            }
        }
    }

    /// Moves constructors and destructors into `.init_array` and `.fini_array` sections.
    ///
    /// A target machine made through the C API would write them to `.ctors` and `.dtors`, which lld leaves
    /// where no loader looks.
    pub fn move_structors_to_sections(&mut self) -> Result<()> {
        for list in StructorList::BOTH {
            for Structor { priority, function, .. } in self.structors(list) {
                let Some(function) = function else { continue };
                let slot = function.add_pointer(c"offlink.structor");
                slot.set_linkage(Linkage::Private);
                slot.set_section(&CString::new(list.section(priority))?);
            }
            self.replace_list(list.variable(), Vec::new());
        }
        Ok(())
    }

    pub fn strip_debug_info(&mut self) {
        // SAFETY: the module is live, and no handle into it is left.
        unsafe { api().LLVMStripModuleDebugInfo(self.raw) };
    }

    /// Fills a declared byte array of the same length, and makes it local.
    pub fn define_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let Some(variable) = self.variable(&CString::new(name)?) else { bail!("no variable is named {name}") };
        // SAFETY: the bytes are copied, and used only if their type is the variable's.
        unsafe {
            let contents = api().LLVMConstStringInContext2(self.context.raw, bytes.as_ptr().cast(), bytes.len(), 1);
            if api().LLVMTypeOf(contents) != api().LLVMGlobalGetValueType(variable.raw()) {
                bail!("{name} is not an array of {} bytes", bytes.len());
            }
            api().LLVMSetInitializer(variable.raw(), contents);
        }
        variable.set_linkage(Linkage::Internal);
        Ok(())
    }

    /// Moves in `source`'s external definitions and lists, and the local definitions that those refer to.
    pub fn link(&mut self, source: Module<'c>) -> Result<()> {
        assert_eq!(self.context.raw, source.context.raw, "only modules of one context can be linked");
        // SAFETY: linking frees the source, so its destructor must not run.
        let failed = unsafe { api().LLVMLinkModules2(self.raw, ManuallyDrop::new(source).raw) };
        self.context.check(failed != 0)
    }

    pub fn verify(&self) -> Result<()> {
        let mut message = null_mut();
        // SAFETY: the module is live, and the message is ours.
        let (failed, message) =
            unsafe { (api().LLVMVerifyModule(self.raw, LLVMReturnStatusAction, &mut message), take_message(message)) };
        if failed != 0 {
            bail!("invalid IR: {message}");
        }
        Ok(())
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is ours.
        unsafe { take_buffer(api().LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the module, and values borrow it, so none is left.
        unsafe { api().LLVMDisposeModule(self.raw) };
    }
}
