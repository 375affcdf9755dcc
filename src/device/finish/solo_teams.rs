//! Gives one thread to each team of a kernel that the compiler has made wrong for more.
//!
//! In both cases every thread has its own copy of a variable that the team should share. The kernel's code cannot be
//! mended, least of all in a cubin, but for a team of one it is right.

use super::references::{References, Vertex};
use crate::device::abi::PARALLEL_REDUCTION;
use crate::device::target_link::TargetLink;
use crate::image::{ExecutionMode, Launch, kernel_name};
use crate::report::diagnostics;
use std::collections::BTreeSet;

/// Only flang has the runtime run a `distribute` loop.
const FLANGS_LOOPS: [&str; 4] = ["4", "4u", "8", "8u"];

/// Returns whether the image has changed.
pub fn impose(link: &TargetLink, image: &mut [u8]) -> bool {
    let program = &link.program;
    let named = |name: &str| program.named(name.as_bytes());
    let loops = FLANGS_LOOPS.iter().filter_map(|suffix| named(&format!("__kmpc_distribute_static_loop_{suffix}")));
    // The runtime defines them in every program.
    let is_called = |&node: &_| program.nodes().any(|own| own != node && program.resolved(own) == node);
    let units = program.units.iter_enumerated();
    let scans: Vec<_> =
        units.flat_map(|(id, unit)| unit.summary.faulty_scans.iter().map(move |&own| program.node(id, own))).collect();
    let loops: Vec<_> = loops.filter(is_called).collect();
    if loops.is_empty() && scans.is_empty() {
        return false;
    }

    let references = References::new(program);
    let kernels = |nodes: Vec<_>| -> BTreeSet<_> {
        nodes.into_iter().flat_map(|node| references.kernels_reaching(Vertex::Node(node))).collect()
    };
    let nested_reductions = &kernels(loops) & &kernels(named(PARALLEL_REDUCTION).into_iter().collect());
    let (reducing, scanning) =
        (with_launches(nested_reductions, &references, image), with_launches(kernels(scans), &references, image));
    let mut has_changed = false;
    let mut keep_solo = |kernel: Vertex, launch: Option<Launch>, cause: &str| {
        let (target, name) = (&link.id, kernel_name(references.name(kernel)));
        let outcome = if launch.is_some() { "runs with one thread in each team" } else { "gives wrong results" };
        diagnostics::warning(format_args!("{target}: the kernel {name} {outcome}, since {cause}"));
        launch.iter().for_each(|launch| launch.keep_to_one_thread(image));
        has_changed |= launch.is_some();
    };
    for (kernel, launch) in reducing {
        // A generic kernel of flang's runs its parallel regions on one thread anyway.
        if launch.as_ref().is_none_or(|launch| launch.mode == ExecutionMode::GenericSpmd) {
            let cause = "flang gives the result of a reduction inside `teams distribute` to one thread, and lets all go \
                         on: combine the loops in `teams distribute parallel do`";
            keep_solo(kernel, launch, cause);
        }
    }
    for (kernel, launch) in scanning {
        let cause = "clang gives each thread its own buffer for a `scan`: write the scan without that directive";
        keep_solo(kernel, launch.filter(|launch| launch.mode != ExecutionMode::Generic), cause);
    }
    has_changed
}

fn with_launches(kernels: BTreeSet<Vertex>, references: &References, image: &[u8]) -> Vec<(Vertex, Option<Launch>)> {
    kernels.into_iter().map(|kernel| (kernel, Launch::of(image, references.name(kernel)))).collect()
}
