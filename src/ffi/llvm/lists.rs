//! The arrays in which a module lists its constructors, its destructors, and the globals that must be kept.

use super::bindings::*;
use super::global::{Global, Linkage};
use super::library::api;
use super::module::Module;
use super::value::Value;
use anyhow::Result;
use std::ffi::{CStr, CString};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructorList {
    Constructors,
    Destructors,
}

/// An entry of a `StructorList`.
pub struct Structor<'m> {
    priority: u64,
    pub function: Option<Global<'m>>,
    /// The entry counts only if this module's definition of the key is the one linked.
    pub key: Option<Global<'m>>,
}

/// These are prefixes: flang writes further lists, with a number after the name.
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

impl Module<'_> {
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

    /// Removes `llvm.global.annotations`. It would bring every annotated function into every part, and no back end
    /// reads it.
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
            Global::from_raw(new).set_linkage(Linkage::Appending);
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
}
