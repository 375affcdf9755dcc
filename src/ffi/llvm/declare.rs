//! Makes, replaces and removes declarations.

use super::bindings::*;
use super::builder::function_type;
use super::global::{Global, GlobalKind, Linkage};
use super::library::api;
use super::module::Module;
use super::value::Value;
use anyhow::Result;
use rustc_hash::FxHashMap;

impl Module<'_> {
    /// Declares a function without parameters or result. LLVM numbers a name that is taken.
    pub fn declare_function(&self, name: &[u8]) -> Global<'_> {
        // SAFETY: the module is live.
        unsafe { add_plain_function(self.raw, name) }
    }

    /// Replaces each definition that `is_chosen` accepts, by its position in `globals()`, with a declaration of the
    /// same name. The old definition stays, local and nameless. Only its aliases and the addresses of its labels still
    /// refer to it.
    pub fn replace_with_declarations(&mut self, is_chosen: impl Fn(usize) -> bool) {
        for (_, global) in self.globals().into_iter().enumerate().filter(|(position, _)| is_chosen(*position)) {
            // SAFETY: `&mut self` proves that the caller holds no handle, and ours are to globals.
            unsafe { replace_with_declaration(global) };
        }
    }

    /// Points the uses of the variables at these positions in `globals()` at new declarations, which take their names.
    /// Each definition keeps its linkage, and gets `suffix` after its name.
    pub fn declare_ahead(&mut self, positions: &[usize], suffix: &str) {
        let globals = self.globals();
        for variable in positions.iter().map(|&position| globals[position]) {
            let (name, linkage) = ([&variable.name(), suffix.as_bytes()].concat(), variable.linkage());
            // SAFETY: `&mut self` proves that the caller holds no handle, and ours are to globals.
            unsafe { replace_with_declaration(variable) };
            variable.set_linkage(linkage);
            variable.set_name(&name);
        }
    }

    /// Replaces each declared variable whose size differs from what `size_of` gives for its name with a byte array of
    /// that size.
    pub fn resize_declarations(&mut self, size_of: impl Fn(&[u8]) -> Option<u64>) {
        let api = api();
        for old in
            self.globals().into_iter().filter(|global| global.kind() == GlobalKind::Variable && global.is_declaration())
        {
            let name = old.name();
            let Some(size) = size_of(&name) else { continue };
            // SAFETY: both are variables of one address space, and only a type with a size is asked for it. `&mut self`
            // proves that the caller holds no handle, and ours to the old one is not used again.
            unsafe {
                let own_type = old.value_type();
                if api.LLVMTypeIsSized(own_type) != 0
                    && api.LLVMABISizeOfType(api.LLVMGetModuleDataLayout(self.raw), own_type) == size
                {
                    continue;
                }
                let bytes = api.LLVMArrayType2(api.LLVMInt8TypeInContext(self.context.raw), size);
                let new = api.LLVMAddGlobalInAddressSpace(self.raw, bytes, c"".as_ptr(), old.address_space());
                copy_variable_details(old.raw(), new);
                api.LLVMReplaceAllUsesWith(old.raw(), new);
                api.LLVMDeleteGlobal(old.raw());
                Global::from_raw(new).set_name(&name);
            }
        }
    }

    /// Replaces each declared function for which `other_name` gives a name with the function of that name.
    pub fn redirect_declarations<'a>(&mut self, other_name: impl Fn(&[u8]) -> Option<&'a [u8]>) {
        let functions = self.globals().into_iter().filter(|global| global.kind() == GlobalKind::Function);
        let functions: Vec<_> = functions.map(|function| (function.name(), function)).collect();
        let mut by_name: FxHashMap<_, _> = functions.iter().map(|(name, function)| (&**name, *function)).collect();
        for (name, old) in functions.iter().filter(|(_, function)| function.is_declaration()) {
            let Some(other) = other_name(name).filter(|other| other_name(other).is_none()) else { continue };
            match *by_name.entry(other).or_insert(*old) {
                new if new == *old => old.set_name(other),
                // SAFETY: both are functions of the module. `&mut self` proves that the caller holds no handle, and ours
                // to the old one is not used again, since nothing is redirected to a name that is redirected itself.
                new => unsafe {
                    api().LLVMReplaceAllUsesWith(old.raw(), new.raw());
                    api().LLVMDeleteFunction(old.raw());
                },
            }
        }
    }

    /// Gives the weak declarations that `is_absent` accepts by name the address null, and removes them.
    pub fn remove_weak_declarations(&mut self, is_absent: impl Fn(&[u8]) -> bool) {
        let api = api();
        for global in self.globals().into_iter().filter(|global| global.linkage() == Linkage::ExternalWeak) {
            if is_absent(&global.name()) {
                // SAFETY: `&mut self` proves that the caller holds no handle, and ours are to globals. Only functions
                // and variables can be declared, and this one has no use left when it is deleted.
                unsafe {
                    api.LLVMReplaceAllUsesWith(global.raw(), api.LLVMConstNull(api.LLVMTypeOf(global.raw())));
                    if global.is_code() {
                        api.LLVMDeleteFunction(global.raw())
                    } else {
                        api.LLVMDeleteGlobal(global.raw())
                    }
                }
            }
        }
    }

    /// Moves the variables with these names behind all others, in this order. None of them may be local.
    pub fn move_variables_to_end(&mut self, names: &[Box<[u8]>]) -> Result<()> {
        let variables = self.globals().into_iter().filter(|global| global.kind() == GlobalKind::Variable);
        let by_name: FxHashMap<_, _> = variables.map(|variable| (variable.name(), variable)).collect();
        // The C API cannot move a variable. But LLVM's linker moves each one that the source module declares to the
        // end.
        let order = self.context.empty_module("order")?;
        // SAFETY: both modules are live and of one context, and the layout's text is copied.
        unsafe {
            api().LLVMSetDataLayout(order.raw, api().LLVMGetDataLayoutStr(self.raw));
            for variable in names.iter().filter_map(|name| by_name.get(name)) {
                declare(order.raw, *variable).set_name(&variable.name());
            }
        }
        self.link(order)
    }
}

/// # Safety
/// The module lives for `'m`.
pub(super) unsafe fn add_plain_function<'m>(module: LLVMModuleRef, name: &[u8]) -> Global<'m> {
    let api = api();
    // SAFETY: as the caller promises.
    let function = unsafe {
        let own_type = function_type(api.LLVMVoidTypeInContext(api.LLVMGetModuleContext(module)), &[]);
        Global::from_raw(api.LLVMAddFunction(module, c"".as_ptr(), own_type))
    };
    function.set_name(name);
    function
}

/// A nameless declaration of the same type.
///
/// # Safety
/// The module is of `like`'s context, and lives for `'m`.
unsafe fn declare<'m>(module: LLVMModuleRef, like: Global<'m>) -> Global<'m> {
    let api = api();
    // SAFETY: as the caller promises. Details are copied only between globals of one kind and type.
    unsafe {
        let value_type = like.value_type();
        let new = if like.is_code() {
            api.LLVMAddFunction(module, c"".as_ptr(), value_type)
        } else {
            api.LLVMAddGlobalInAddressSpace(module, value_type, c"".as_ptr(), like.address_space())
        };
        // PTX declares a function's parameters by their attributes, which an alias lacks.
        let named = std::iter::successors(Some(like), |alias| {
            (!api.LLVMIsAGlobalAlias(alias.raw()).is_null())
                .then(|| Value::from_raw(api.LLVMAliasGetAliasee(alias.raw())).as_global())?
        });
        let body = named.last().filter(|body| body.value_type() == value_type).unwrap_or(like);
        match (body.kind(), like.kind()) {
            (GlobalKind::Function, _) => copy_calling_details(body, new),
            (_, GlobalKind::Variable) => copy_variable_details(like.raw(), new),
            _ => {}
        }
        Global::from_raw(new)
    }
}

/// # Safety
/// No handle to a constant of the module is held, globals aside: those that use `old` are destroyed.
unsafe fn replace_with_declaration(old: Global) {
    let (api, name) = (api(), old.name());
    // SAFETY: the declaration has the type and address space of the old value, as replacing requires. A label's block
    // is in the old function.
    let new = unsafe {
        let new = declare(old.raw_module(), old);
        let aliases: Vec<_> = old.value().users().filter(|user| !api.LLVMIsAGlobalAlias(user.raw).is_null()).collect();
        api.LLVMReplaceAllUsesWith(old.raw(), new.raw());
        for alias in aliases {
            api.LLVMAliasSetAliasee(alias.raw, old.raw());
        }
        // Up to LLVM 20, a label's address is a use of its function.
        let labels: Vec<_> = new.value().users().filter(|user| !api.LLVMIsABlockAddress(user.raw).is_null()).collect();
        for label in labels {
            let in_old = api.LLVMBlockAddress(old.raw(), api.LLVMGetBlockAddressBasicBlock(label.raw));
            api.LLVMReplaceAllUsesWith(label.raw, in_old);
        }
        new
    };
    new.set_visibility(old.visibility());
    old.set_name(b"");
    new.set_name(&name);
    old.set_linkage(Linkage::Internal);
}

/// # Safety
/// Both are functions of the same type.
unsafe fn copy_calling_details(from: Global, to: LLVMValueRef) {
    let api = api();
    // SAFETY: as the caller promises.
    unsafe {
        api.LLVMSetFunctionCallConv(to, api.LLVMGetFunctionCallConv(from.raw()));
        // Index 0 is the result. Attributes of the function as a whole describe the old body, and stay behind.
        for index in 0..=api.LLVMCountParams(from.raw()) {
            for attribute in from.attributes_at(index) {
                api.LLVMAddAttributeAtIndex(to, index, attribute);
            }
        }
    }
}

/// # Safety
/// Both are variables.
unsafe fn copy_variable_details(from: LLVMValueRef, to: LLVMValueRef) {
    let api = api();
    // SAFETY: as the caller promises.
    unsafe {
        api.LLVMSetAlignment(to, api.LLVMGetAlignment(from));
        api.LLVMSetThreadLocalMode(to, api.LLVMGetThreadLocalMode(from));
    }
}
