//! Reads and replaces the initializers of variables as plain bytes. For a large variable, that is far quicker than
//! writing and reading bitcode.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::global::{Global, GlobalKind, Linkage};
use super::library::{StringRef, api, borrow_bytes, loaded};
use super::module::Module;
use super::value::Value;
use anyhow::{Result, bail};
use rustc_hash::FxHashMap;
use std::ffi::CString;

/// The number of fields in OpenMP's `ident_t`.
const LOCATION_FIELDS: usize = 5;

impl Global<'_> {
    /// A variable's initializer as bytes. None unless it is made of numbers alone. Hosts and devices have the same byte
    /// order.
    pub fn contents(self) -> Option<Vec<u8>> {
        let value = self.value().operands().next().filter(|_| self.kind() == GlobalKind::Variable)?;
        let mut bytes = vec![0; self.size().try_into().ok()?];
        let layout = self.layout();
        let mut pending = vec![(value, 0)];
        while let Some((value, start)) = pending.pop() {
            // SAFETY: it is a part of an initializer, and the layout is of its module.
            let own =
                unsafe { bytes_or_elements(value, layout, |element, offset| pending.push((element, start + offset))) }?;
            bytes.get_mut(start..)?.get_mut(..own.len())?.copy_from_slice(&own);
        }
        Some(bytes)
    }

    /// Sets a defined variable's initializer to zero.
    pub fn clear_contents(self) {
        if self.kind() == GlobalKind::Variable && !self.is_declaration() {
            // SAFETY: it is a variable, and gets a value of its own type.
            unsafe { api().LLVMSetInitializer(self.raw(), api().LLVMConstNull(self.value_type())) };
        }
    }
}

/// Returns the bytes of a number or of an array of numbers. For any other array or struct it returns no bytes, and
/// calls `element` with each element and its offset. None if the constant holds an address.
///
/// # Safety
/// `value` is a constant with a size, and `layout` is live.
unsafe fn bytes_or_elements<'m>(
    value: Value<'m>,
    layout: LLVMTargetDataRef,
    mut element: impl FnMut(Value<'m>, usize),
) -> Option<std::borrow::Cow<'m, [u8]>> {
    let (api, raw) = (api(), value.raw);
    // SAFETY: as the caller promises. Each query follows the test of the value's class, and constants never change.
    unsafe {
        let own_type = api.LLVMTypeOf(raw);
        let bits = api.LLVMSizeOfTypeInBits(layout, own_type) as usize;
        match api.LLVMGetValueKind(raw) {
            LLVMConstantAggregateZeroValueKind | LLVMConstantPointerNullValueKind => {}
            LLVMUndefValueValueKind | LLVMPoisonValueValueKind => {}
            LLVMConstantDataArrayValueKind => {
                let StringRef { start, length } = (loaded().raw_data)(raw);
                return Some(borrow_bytes(start, length).into());
            }
            LLVMConstantArrayValueKind => {
                let step = api.LLVMABISizeOfType(layout, api.LLVMGetElementType(own_type)) as usize;
                value.operands().enumerate().for_each(|(at, each)| element(each, at * step));
            }
            LLVMConstantStructValueKind => {
                (0..)
                    .zip(value.operands())
                    .for_each(|(at, each)| element(each, api.LLVMOffsetOfElement(layout, own_type, at) as usize));
            }
            LLVMConstantIntValueKind | LLVMConstantFPValueKind
                if matches!(bits, 8 | 16 | 32 | 64) && cfg!(target_endian = "little") =>
            {
                let integer =
                    api.LLVMConstBitCast(raw, api.LLVMIntTypeInContext(api.LLVMGetTypeContext(own_type), bits as u32));
                return Some(Value::from_raw(integer).as_integer()?.to_le_bytes()[..bits / 8].to_vec().into());
            }
            _ => return None,
        }
    }
    Some(Default::default())
}

impl Module<'_> {
    /// Makes these bytes the initializer of the variable of their size. The module must define exactly one such
    /// variable.
    pub fn fill_only_variable(&mut self, bytes: &[u8]) -> Result<()> {
        let mut defined = self.globals();
        defined.retain(|global| global.kind() == GlobalKind::Variable && global.size() == bytes.len() as u64);
        let [old] = defined[..] else {
            bail!("expected one variable of {} bytes, and found {}", bytes.len(), defined.len())
        };
        // SAFETY: `&mut self` proves that the caller holds no handle, and ours is not used again.
        unsafe { self.replace_with_bytes(old, bytes) };
        Ok(())
    }

    /// Fills a declared byte array of the same length, and makes it local.
    pub fn define_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let Some(variable) = self.variable(&CString::new(name)?) else { bail!("no variable is named {name}") };
        // SAFETY: the bytes are copied, and used only if their type is the variable's.
        unsafe {
            let contents = api().LLVMConstStringInContext2(self.context.raw, bytes.as_ptr().cast(), bytes.len(), 1);
            if api().LLVMTypeOf(contents) != variable.value_type() {
                bail!("{name} is not an array of {} bytes", bytes.len());
            }
            api().LLVMSetInitializer(variable.raw(), contents);
        }
        variable.set_linkage(Linkage::Internal);
        Ok(())
    }

    /// Edits the text of OpenMP's source locations. Each is an `ident_t`, whose last two fields are a string's length
    /// and address.
    pub fn edit_source_locations(&mut self, edit: impl Fn(&[u8]) -> Box<[u8]>) {
        let mut edited = FxHashMap::default();
        for record in self.variables() {
            let Some(value) = record.value().operands().next() else { continue };
            let mut fields: Vec<_> = value.operands().take(LOCATION_FIELDS + 1).collect();
            let [_, _, _, length, address] = fields[..] else { continue };
            let Some(string) = address.base_global().filter(|string| string.is_constant_variable()) else { continue };
            let is_location = |old: &&[u8]| {
                old.starts_with(b";") && old.ends_with(b";;\0") && length.as_integer() == Some(old.len() as u64 - 1)
            };
            let Some(old) = string.value().operands().next().and_then(Value::as_bytes).filter(is_location) else {
                continue;
            };
            let new = edit(old);
            if *new == *old {
                continue;
            }
            // SAFETY: only a struct has both a number and an address. The new number is of the old one's type.
            unsafe {
                fields[3] = Value::from_raw(api().LLVMConstInt(api().LLVMTypeOf(length.raw), new.len() as u64 - 1, 0));
                let mut fields = Vec::from_iter(fields.iter().map(|field| field.raw));
                let value =
                    api().LLVMConstNamedStruct(api().LLVMTypeOf(value.raw), fields.as_mut_ptr(), fields.len() as u32);
                api().LLVMSetInitializer(record.raw(), value);
            }
            edited.insert(string, new);
        }
        // In the module's order, so that the result does not depend on addresses.
        for (string, new) in
            Vec::from_iter(self.variables().filter_map(|string| Some((string, edited.remove(&string)?))))
        {
            // SAFETY: `&mut self` proves that the caller holds no handle, and each of ours is used once.
            unsafe { self.replace_with_bytes(string, &new) };
        }
    }

    /// # Safety
    /// `old` is a variable of this module. No handle to it, or to a constant that uses it, is used again.
    unsafe fn replace_with_bytes(&self, old: Global, bytes: &[u8]) {
        let (api, name) = (api(), old.name());
        // SAFETY: as the caller promises. Both are variables of one address space, and the bytes are copied.
        unsafe {
            let contents = api.LLVMConstStringInContext2(self.context.raw, bytes.as_ptr().cast(), bytes.len(), 1);
            let raw =
                api.LLVMAddGlobalInAddressSpace(self.raw, api.LLVMTypeOf(contents), c"".as_ptr(), old.address_space());
            let new = Global::from_raw(raw);
            api.LLVMSetInitializer(raw, contents);
            api.LLVMSetAlignment(raw, old.alignment());
            api.LLVMSetThreadLocalMode(raw, api.LLVMGetThreadLocalMode(old.raw()));
            api.LLVMSetGlobalConstant(raw, old.is_constant_variable().into());
            api.LLVMSetExternallyInitialized(raw, old.is_externally_initialized().into());
            old.attachments().into_iter().for_each(|(kind, node)| api.LLVMGlobalSetMetadata(raw, kind, node));
            api.LLVMSetUnnamedAddress(raw, api.LLVMGetUnnamedAddress(old.raw()));
            new.set_linkage(old.linkage());
            new.set_visibility(old.visibility());
            api.LLVMReplaceAllUsesWith(old.raw(), raw);
            api.LLVMDeleteGlobal(old.raw());
            new.set_name(&name);
        }
    }
}
