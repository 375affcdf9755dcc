//! Makes up for a fault on amdgcn: OpenMPOpt makes functions read the thread's number, but leaves them marked as not
//! needing it. Their callers then pass none, and they read whatever the register holds.
//!
//! The marks are the `amdgpu-no-*` attributes, which LLVM 19 adds when it compiles a file. OpenMPOpt adds the reads
//! when it turns a kernel SPMD, so that one thread does each store.

use crate::ffi::llvm::{Global, Module};
use rustc_hash::FxHashSet;

const MARK_PREFIX: &str = "amdgpu-no-";
/// The intrinsic that reads each input, and the mark of a function that does not.
const INPUTS: [(&str, &str); 10] = [
    ("workitem.id.x", "workitem-id-x"),
    ("workitem.id.y", "workitem-id-y"),
    ("workitem.id.z", "workitem-id-z"),
    ("workgroup.id.x", "workgroup-id-x"),
    ("workgroup.id.y", "workgroup-id-y"),
    ("workgroup.id.z", "workgroup-id-z"),
    ("implicitarg.ptr", "implicitarg-ptr"),
    ("dispatch.ptr", "dispatch-ptr"),
    ("dispatch.id", "dispatch-id"),
    ("queue.ptr", "queue-ptr"),
];

/// Takes each mark off the functions that lead to a read of its input.
pub fn unmark_readers(module: &Module) {
    for intrinsic in module.reserved_globals().filter(|global| global.name_starts_with("llvm.amdgcn.")) {
        let name = intrinsic.name();
        if let Some((_, input)) = INPUTS.iter().find(|(own, _)| name[b"llvm.amdgcn.".len()..] == *own.as_bytes()) {
            unmark_callers(intrinsic, |mark| mark[MARK_PREFIX.len()..] == **input);
        }
    }
}

/// Takes the marks that `is_broken` accepts off all that leads to the function.
pub fn unmark_callers(function: Global, is_broken: impl Fn(&str) -> bool) {
    for caller in callers(function) {
        let marks = caller.text_promises().into_iter().map(|(key, _)| key);
        marks
            .filter(|it| it.starts_with(MARK_PREFIX) && is_broken(it))
            .for_each(|it| caller.remove_text_attribute(&it));
    }
}

/// The function's callers, their callers, and so on. Calls through pointers can be ignored: a function that makes one
/// is never marked, unless it has taken the address itself.
fn callers(function: Global<'_>) -> FxHashSet<Global<'_>> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![function.value()]);
    while let Some(used) = pending.pop() {
        let users =
            used.users().filter_map(|user| user.function().or(user.as_global().filter(|alias| alias.is_code())));
        pending.extend(users.filter(|&user| found.insert(user)).map(Global::value));
    }
    found
}
