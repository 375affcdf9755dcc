//! Makes sure that the PTX functions which run constructors and destructors are kernels.
//!
//! LLVM 19 and 20 mark kernels in `!nvvm.annotations`, and cache the marks by the address of the `GlobalValue`. The
//! code generator creates these functions late, sometimes at the address of a deleted global, and they then get its
//! empty marks. libomptarget silently runs no constructor of such an image. Only their PTX headers are wrong.

use crate::device::abi::NVIDIAS_STRUCTOR_KERNELS as NAMES;
use crate::ffi::llvm::{Global, Module, TargetMachine};
use memchr::memmem::find;

/// LLVM 19 refuses constructor and destructor lists unless the module has the `openmp` flag. A part that only serves
/// ready-made cubins lacks it.
pub fn permit(machine: &TargetMachine, part: &mut Module) {
    let runs_them = |function: Global| NAMES.iter().any(|name| *function.name() == *name.as_bytes());
    if machine.llvm_major() == 19 && part.defined_functions().any(runs_them) {
        part.add_flag("openmp", 50);
    }
}

/// Gives the functions the PTX header of a kernel with one thread.
pub fn declare(mut ptx: Vec<u8>, llvm_major: u32) -> Vec<u8> {
    for name in NAMES.iter().filter(|_| llvm_major <= 20) {
        let header = |kind: &str| format!("\n.weak {kind} {name}()\n");
        if let Some(start) = [".func", ".entry"].iter().find_map(|kind| find(&ptx, header(kind).as_bytes()))
            && let Some(length) = find(&ptx[start..], b"\n{")
        {
            ptx.splice(start..start + length, (header(".entry") + ".maxntid 1, 1, 1").into_bytes());
        }
    }
    ptx
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_are_kernels_whichever_marks_they_got() {
        let ptx = |init: &str, fini: &str| {
            let function = |header: &str| format!("\n.weak {header}\n{{\n\tret;\n}}\n");
            [".func other()", &init.replace('@', NAMES[0]), &fini.replace('@', NAMES[1])].map(function).concat()
        };
        let kernel = ".entry @()\n.maxntid 1, 1, 1";
        let headers = [kernel, ".func @()", ".entry @()", ".entry @()\n.maxntid 1, 1, 1\n.maxclusterrank 1"];
        for (init, fini) in headers.iter().flat_map(|init| headers.map(|fini| (init, fini))) {
            assert_eq!(String::from_utf8(declare(ptx(init, fini).into(), 19)).unwrap(), ptx(kernel, kernel));
        }
    }
}
