//! Warns of an image that its runtime will not load. The program would run its kernels on the host without a word.

use crate::device::environment::Environment;
use crate::format::offload_binary::Language;
use crate::image;
use crate::report::diagnostics;
use crate::select::Group;

/// This release's libomptarget reads the GPU from a cubin's header only as CUDA 12 writes it.
const RELEASE_FOR_OLD_CUBINS: u32 = 19;

pub fn warn(environment: &Environment, group: &Group, image: &[u8]) {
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
