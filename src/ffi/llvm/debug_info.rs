//! A module's debug info, through the places that LLVM gives the operands of its nodes.

use super::metadata::MetadataNode;
use super::{Module, Value, api};
use rustc_hash::FxHashSet;

/// Of a location.
const SCOPE: u32 = 0;
const INLINED_AT: u32 = 1;
/// Of a scope.
const PARENT: u32 = 1;
/// Of a function: as in the source, and as its symbol.
const NAMES: [u32; 2] = [2, 3];

impl Module<'_> {
    pub fn has_debug_info(&self) -> bool {
        !self.named_metadata(c"llvm.dbg.cu").is_empty()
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

    /// Each once, in the order of the code.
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
