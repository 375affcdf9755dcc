//! What a function's attributes promise to its callers, in a form that can be carried to another module.

use super::attribute::{self, FUNCTION_INDEX};
use super::bindings::*;
use super::global::{Global, GlobalKind};
use super::library::{api, borrow_bytes};
use serde::{Deserialize, Serialize};

/// The attributes that are carried. Each is a flag or a number, and a release need not know them all.
const OF_FUNCTIONS: [&str; 9] =
    ["memory", "nounwind", "willreturn", "nosync", "nofree", "norecurse", "noreturn", "convergent", "nocallback"];
const OF_POINTERS: [&str; 7] = ["nocapture", "captures", "readnone", "readonly", "writeonly", "writable", "nofree"];
/// These say which registers and implicit inputs an AMD function does without.
const TEXT_PREFIXES: [&[u8]; 2] = [b"amdgpu-no-", b"amdgpu-agpr-alloc"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Promises {
    function: [Option<u64>; OF_FUNCTIONS.len()],
    /// None for a parameter that is no pointer.
    parameters: Vec<Option<[Option<u64>; OF_POINTERS.len()]>>,
    texts: Vec<(String, String)>,
}

impl Global<'_> {
    /// Empty unless this is a function.
    pub fn promises(self) -> Promises {
        if self.kind() != GlobalKind::Function {
            return Promises::default();
        }
        let read = |index, name: &str| self.attribute_at(index, attribute::kind_named(name)?);
        let parameter =
            |(index, is_pointer): (u32, bool)| is_pointer.then(|| OF_POINTERS.map(|name| read(index, name)));
        Promises {
            function: OF_FUNCTIONS.map(|name| read(FUNCTION_INDEX, name)),
            parameters: (1..).zip(self.pointer_parameters()).map(parameter).collect(),
            texts: self.text_promises(),
        }
    }

    /// Replaces the function's promises. Does nothing if its parameters differ from those that the promises were made
    /// for, as they can in C without prototypes.
    pub fn set_promises(self, promises: &Promises) {
        let fits = self.pointer_parameters().eq(promises.parameters.iter().map(Option::is_some));
        if self.kind() != GlobalKind::Function || !fits {
            return;
        }
        let write = |index, names: &[&str], values: &[Option<u64>]| {
            for (name, &value) in names.iter().zip(values) {
                if let Some(kind) = attribute::kind_named(name) {
                    self.set_attribute_at(index, kind, value);
                }
            }
        };
        write(FUNCTION_INDEX, &OF_FUNCTIONS, &promises.function);
        for (index, values) in (1..).zip(&promises.parameters) {
            values.iter().for_each(|values| write(index, &OF_POINTERS, values));
        }
        self.text_promises().iter().for_each(|(key, _)| self.remove_text_attribute(key));
        promises.texts.iter().for_each(|(key, value)| self.set_text_attribute(key, value.as_bytes()));
    }

    /// The keys and values of the function's text attributes that start with one of `TEXT_PREFIXES`.
    pub fn text_promises(self) -> Vec<(String, String)> {
        let api = api();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        // SAFETY: attributes belong to the context, and only those that are texts are read as texts.
        unsafe {
            let read = |attribute| {
                let mut length = 0;
                let key = borrow_bytes(api.LLVMGetStringAttributeKind(attribute, &mut length), length as usize);
                let value = borrow_bytes(api.LLVMGetStringAttributeValue(attribute, &mut length), length as usize);
                TEXT_PREFIXES.iter().any(|prefix| key.starts_with(prefix)).then(|| (text(key), text(value)))
            };
            self.attributes_at(FUNCTION_INDEX)
                .into_iter()
                .filter(|&attribute| api.LLVMIsStringAttribute(attribute) != 0)
                .filter_map(read)
                .collect()
        }
    }

    /// False only if a function's attributes promise that it writes no memory.
    pub fn may_write(self) -> bool {
        // Two bits for each kind of memory, of which the higher stands for writing.
        const WRITES: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        self.memory_effects().is_none_or(|effects| effects & WRITES != 0)
    }

    fn pointer_parameters(self) -> impl Iterator<Item = bool> {
        // SAFETY: the parameters are live.
        self.parameters()
            .map(|each| unsafe { api().LLVMGetTypeKind(api().LLVMTypeOf(each.raw)) == LLVMPointerTypeKind })
    }
}
