//! Reads and edits debug info. The C API has few accessors for it, so fields are found by their operand numbers.

use super::library::{api, borrow_bytes};
use super::metadata::MetadataNode;
use super::module::Module;
use super::remark::Location;
use super::value::Value;
use rustc_hash::FxHashSet;

/// The operands of a `DILocation`.
const SCOPE: u32 = 0;
const INLINED_AT: u32 = 1;
/// The operand of a scope that holds the enclosing scope.
const PARENT: u32 = 1;
/// The operands of a `DISubprogram` that hold its name in the source and its symbol.
const NAMES: [u32; 2] = [2, 3];
/// The operand of a `DICompileUnit` that lists its `using` declarations and directives.
const IMPORTS: u32 = 7;
/// The operand of a `DIImportedEntity` that holds what it names.
const IMPORTED: u32 = 1;
/// `DW_TAG_subprogram`.
const FUNCTION_TAG: u16 = 0x2e;

impl Value<'_> {
    /// Where an instruction is in the source, if its debug info says.
    pub fn location(self) -> Option<Location> {
        self.function()?;
        let (api, raw, mut length) = (api(), self.raw, 0);
        // SAFETY: the value is an instruction, and the name is copied at once.
        let (file, line, column) = unsafe {
            let file = borrow_bytes(api.LLVMGetDebugLocFilename(raw, &mut length), length as usize);
            (String::from_utf8_lossy(file).into_owned(), api.LLVMGetDebugLocLine(raw), api.LLVMGetDebugLocColumn(raw))
        };
        (line > 0).then_some(Location { file, line, column })
    }
}

impl Module<'_> {
    pub fn has_debug_info(&self) -> bool {
        !self.named_metadata(c"llvm.dbg.cu").is_empty()
    }

    pub fn strip_debug_info(&mut self) {
        // SAFETY: the module is live, and no handle into it is left.
        unsafe { api().LLVMStripModuleDebugInfo(self.raw) };
    }

    /// Drops the `using` declarations that name functions. C++'s headers have hundreds, which each part would repeat.
    pub fn drop_imported_functions(&mut self) {
        let api = api();
        for unit in self.named_metadata(c"llvm.dbg.cu") {
            let Some(imports) = unit.node(IMPORTS) else { continue };
            // SAFETY: the nodes are live, and the verifier has seen that what is imported has a tag. The new list is of
            // the module's context, and the unit has that operand.
            unsafe {
                let raw = |node: MetadataNode| api.LLVMValueAsMetadata(node.0.raw);
                let is_function = |imported| api.LLVMGetDINodeTag(raw(imported)) == FUNCTION_TAG;
                let all = (0..).map_while(|at| imports.node(at));
                let mut kept = Vec::from_iter(all.filter(|own| !own.node(IMPORTED).is_some_and(is_function)).map(raw));
                let list = api.LLVMMDNodeInContext2(self.context.raw, kept.as_mut_ptr(), kept.len());
                api.LLVMReplaceMDNodeOperandWith(unit.0.raw, IMPORTS, list);
            }
        }
    }

    /// Renames the functions that the code belongs to, or was inlined from.
    pub fn rename_in_debug_info(&mut self, mut rename: impl FnMut(&[u8]) -> Box<[u8]>) {
        for scope in self.scopes() {
            for (place, old) in NAMES.into_iter().filter_map(|place| Some((place, scope.text(place)?))) {
                let new = rename(old);
                if *new != *old {
                    // SAFETY: the node is live and has this operand. The text is copied.
                    unsafe {
                        let text = api().LLVMMDStringInContext2(self.context.raw, new.as_ptr().cast(), new.len());
                        api().LLVMReplaceMDNodeOperandWith(scope.0.raw, place, text);
                    }
                }
            }
        }
    }

    /// The scopes of all functions and instructions, each once, in the order of the code.
    fn scopes(&self) -> Vec<MetadataNode<'_>> {
        let (kind, mut seen, mut scopes) = (self.attachment_kind("dbg"), FxHashSet::default(), Vec::new());
        for function in self.defined_functions() {
            // SAFETY: the instruction is live, and what is attached to it is a node.
            let location = |instruction: Value| unsafe {
                let raw = api().LLVMGetMetadata(instruction.raw, kind);
                (!raw.is_null()).then(|| MetadataNode(Value::from_raw(raw)))
            };
            let locations = function.instructions().filter_map(location);
            let locations =
                locations.flat_map(|innermost| std::iter::successors(Some(innermost), |own| own.node(INLINED_AT)));
            for innermost in function.attachment("dbg").into_iter().chain(locations.filter_map(|own| own.node(SCOPE))) {
                let outwards = std::iter::successors(Some(innermost), |scope| scope.node(PARENT));
                scopes.extend(outwards.take_while(|&scope| seen.insert(scope)));
            }
        }
        scopes
    }
}
