//! Warns of an image that links, but will not run as the user expects.

use crate::device::environment::Environment;
use crate::device::target_link::TargetLink;
use crate::format::offload_binary::Language;
use crate::image;
use crate::report::diagnostics;
use crate::select::Group;
use crate::toolchain::RELEASE_FOR_OLD_CUBINS;
use anyhow::Result;

/// The program would run its kernels on the host without a word.
pub fn of_unloadable_image(environment: &Environment, group: &Group, image: &[u8]) {
    let is_concerned = environment.toolchain.llvm.major == RELEASE_FOR_OLD_CUBINS
        && group.languages.contains(&Language::OpenMp)
        && !environment.session.options.allows_cuda_13;
    if is_concerned && image::is_new_cubin(image) {
        diagnostics::warning(format_args!(
            "{}: libomptarget 19 rejects the images of CUDA 13, and then runs the kernels on the host: give --cuda-path \
             a CUDA 12, or use a newer clang (--allow-cuda-13 turns this warning off)",
            group.target
        ));
    }
}

pub fn of_missing_kernels(environment: &Environment, link: &TargetLink, image: &[u8]) {
    let has_compiled_kernels = link.plan.parts.iter().any(|part| !part.kernels.is_empty());
    let lacks_others =
        || link.program.ready_made_units().next().is_none() || image::read(image).is_ok_and(|it| it.kernels.is_empty());
    // Without a host link, this is a step in compiling one file, and many files have no kernel.
    let Environment { host, session, .. } = environment;
    let is_final = !host.files.is_empty() && !host.is_relocatable && !session.options.emit_fatbin_only;
    if is_final && !has_compiled_kernels && lacks_others() {
        diagnostics::warning(format_args!(
            "the image for {} has no kernels, and no other image can call its functions: check that the files with \
             kernels are compiled for this target",
            link.id
        ));
    }
}

/// A caller keeps its values in other registers than its callees use, and LLVM 19 does not always see the limit.
pub fn of_oversized_kernels(image: &[u8]) -> Result<()> {
    for kernel in image::read(image)?.kernels.iter().filter(|kernel| kernel.occupancy == Some(0)) {
        diagnostics::warning(format_args!(
            "the kernel {} needs more registers or shared memory than a block of {} threads can have: launch it with fewer threads, or link with --partition=none",
            kernel.name,
            kernel.max_threads.unwrap_or_default()
        ));
    }
    Ok(())
}
