//! Who calls whom in a part's module, before or after it is optimized.

use crate::ffi::llvm::{Global, GlobalKind, Value, ValueKind};
use rustc_hash::FxHashSet;

pub type Globals<'m> = FxHashSet<Global<'m>>;

/// A call of an alias counts as indirect, as it does for LLVM.
pub fn calls_through_pointer(function: Global) -> bool {
    function.calls().map(|call| call.callee()).any(|callee| {
        callee.as_inline_assembly().is_none()
            && callee.as_global().is_none_or(|global| global.kind() != GlobalKind::Function)
    })
}

/// These functions, and all that direct calls lead to from them.
pub fn reach<'m>(functions: impl IntoIterator<Item = Global<'m>>) -> Globals<'m> {
    reach_by(functions, Global::callees)
}

/// Like `reach`, with `callees` to say where each function leads.
pub fn reach_by<'m, Next: Iterator<Item = Global<'m>>>(
    functions: impl IntoIterator<Item = Global<'m>>,
    callees: impl Fn(Global<'m>) -> Next,
) -> Globals<'m> {
    let (mut reached, mut pending) = (Globals::default(), Vec::from_iter(functions));
    while let Some(function) = pending.pop() {
        if reached.insert(function) {
            pending.extend(callees(function));
        }
    }
    reached
}

/// The functions whose instructions name the global, directly or inside a constant.
pub fn users(global: Global<'_>) -> Globals<'_> {
    let (mut found, mut pending) = (Globals::default(), Vec::from_iter(global.value().users()));
    while let Some(user) = pending.pop() {
        match user.function() {
            Some(function) => _ = found.insert(function),
            None => pending.extend(user.as_global().is_none().then_some(user).into_iter().flat_map(Value::users)),
        }
    }
    found
}

/// The constants that calls pass as the argument at `position`. None unless every use of the function is such a call.
pub fn values_passed(function: Global, position: usize) -> Option<Vec<u64>> {
    let value = |user: Value| match user.kind() {
        ValueKind::Call(call) if call.arguments().all(|argument| argument != function.value()) => {
            call.arguments().nth(position)?.as_integer()
        }
        _ => None,
    };
    function.value().users().map(value).collect()
}
