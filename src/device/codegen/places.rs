//! Tells from a part's calls whether a function runs inside a parallel region.

use super::openmp::Use;
use crate::ffi::llvm::Global;
use rustc_hash::FxHashSet;

/// As in `runtime-lib/base/link.h`.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Anywhere,
    OutsideRegions,
    InPlainRegion,
}

/// Whether only chains of plain calls lead to it from kernels.
pub fn is_outside_regions(function: Global) -> bool {
    let enters = |usage, _| match usage {
        Use::Call | Use::LoopBody | Use::Combiner => None,
        _ => Some(Place::Anywhere),
    };
    places(function, enters).into_iter().all(|place| place == Place::OutsideRegions)
}

pub fn of(function: Global) -> Place {
    let enters = |usage, caller| match usage {
        Use::Region { is_plain: true } | Use::Wrapper { is_plain: true } | Use::TeamsCombiner
            if is_outside_regions(caller) =>
        {
            Some(Place::InPlainRegion)
        }
        // These run where their caller does. That holds for a teams reduction too if it is inside a region, as flang's
        // are.
        Use::Call | Use::LoopBody | Use::Combiner | Use::TeamsCombiner => None,
        _ => Some(Place::Anywhere),
    };
    let places = places(function, enters);
    places.first().copied().filter(|&first| places.iter().all(|&place| place == first)).unwrap_or(Place::Anywhere)
}

/// Follows the uses of a function back to those that start a place. `enters` is given a use and the function that holds
/// it, and returns `None` if both functions run in the same place.
fn places<'m>(function: Global<'m>, enters: impl Fn(Use, Global<'m>) -> Option<Place>) -> Vec<Place> {
    let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![function]);
    while let Some(function) = pending.pop() {
        if function.is_gpu_kernel() {
            found.push(Place::OutsideRegions);
            continue;
        }
        if !function.linkage().is_local() {
            return vec![Place::Anywhere];
        }
        for user in function.value().users() {
            let Some(caller) = user.function() else { return vec![Place::Anywhere] };
            match enters(Use::of(user, function), caller) {
                Some(Place::Anywhere) => return vec![Place::Anywhere],
                Some(place) => found.push(place),
                None => pending.extend(seen.insert(caller).then_some(caller)),
            }
        }
    }
    found
}
