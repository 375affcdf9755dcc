//! The functions that a kernel can reach.

use super::kernel::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};

/// The helpers that ptxas adds for divisions and barriers, which no flag can inline.
const HELPER_PREFIXES: [&[u8]; 2] = [b"__cuda_", b"$__internal_"];
/// The entry point of the runtime that every OpenMP kernel calls first, unless it is bare.
pub const KERNEL_START: &str = "__kmpc_target_init";

pub struct Function<'a> {
    pub name: &'a [u8],
    pub size: u64,
    /// The functions that it calls or takes the address of, as keys of the `FunctionTable`.
    pub callees: Vec<u64>,
}

/// Functions by their addresses in an AMD image, or by the indices of their symbols in a cubin.
#[derive(Default)]
pub struct FunctionTable<'a>(pub FxHashMap<u64, Function<'a>>);

impl FunctionTable<'_> {
    /// Fills in the code size and the callees of the kernel that is the function `own`.
    pub fn describe(&self, kernel: &mut Kernel, own: u64) {
        let (mut seen, mut pending, mut reached) = (FxHashSet::from_iter([own]), vec![own], Vec::new());
        while let Some(key) = pending.pop() {
            if let Some(function) = self.0.get(&key) {
                reached.push(function);
                pending.extend(function.callees.iter().filter(|&&next| seen.insert(next)));
            }
        }
        let Some((_, callees)) = reached.split_first() else { return };
        let is_helper = |function: &&&Function| HELPER_PREFIXES.iter().any(|prefix| function.name.starts_with(prefix));
        kernel.code_size = Some(reached.iter().fold(0, |sum, function| function.size.saturating_add(sum)));
        kernel.callees = Some(callees.iter().filter(|function| !is_helper(function)).count() as u64);
        kernel.calls_runtime = callees.iter().any(|function| function.name == KERNEL_START.as_bytes());
    }
}
