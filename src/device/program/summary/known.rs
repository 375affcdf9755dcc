//! What is known to keep its meaning when a program is cut into parts, from LLVM 19 to 23. Nothing else is split.

use crate::device::abi::{
    CODE_MODEL, CODE_OBJECT_VERSION, CONSTANT_MEMORY, GENERIC_MEMORY, GLOBAL_MEMORY, SHARED_MEMORY,
};
use crate::ffi::llvm::{Global, Module};

/// Generic and global memory, and the two that the planner has rules for.
pub const ADDRESS_SPACES: [u32; 4] = [GENERIC_MEMORY, GLOBAL_MEMORY, SHARED_MEMORY, CONSTANT_MEMORY];

/// Module flags that decide how any code of the image is generated. The inputs must agree, and every part gets them.
const IMAGE_FLAGS: &[&str] =
    &[CODE_OBJECT_VERSION, CODE_MODEL, "amdgpu.xnack", "amdgpu.sramecc", "override-stack-alignment"];

// In these lists, a word that ends in `*` stands for all that start so.

/// Module flags that concern only the code of the file that has them, or that no back end reads.
const FILE_FLAGS: &str = "\
    wchar_size, min_enum_size, PIC Level, PIE Level, Large Data Threshold, probe-stack, stack-probe-size, stack-protector-guard*, \
    uwtable, frame-pointer, \
    direct-access-external-data, RtLibUseGOT, SemanticInterposition, SkipRaxSetup, function_return_thunk_extern, \
    indirect_branch_cs_prefix, cf-protection-*, branch-target-enforcement, branch-protection-pauth-lr, \
    guarded-control-stack, sign-return-address*, openmp, openmp-device, Dwarf Version, DWARF64, Debug Info Version, \
    debug-info-assignment-tracking, SDK Version, ThinLTO, EnableSplitLTOUnit, UnifiedLTO, Virtual Function Elim, \
    StrictVTablePointers*, ProfileSummary, CSProfileSummary, CG Profile, nvvm-reflect-*, amdgpu_printf_kind";

/// `llvm.printf.fmts` is not among them: each part would list its formats, and ROCm refuses an image with two lists.
const NAMED_METADATA: &str = "\
    llvm.module.flags, llvm.ident, llvm.commandline, llvm.dbg.cu, llvm.linker.options, llvm.dependent-libraries, \
    llvm.errno.tbaa, llvm.embedded.objects, llvm.offloading.symbols, omp_offload.info, nvvm.annotations, \
    nvvmir.version, opencl.*";

/// Metadata that describes a function or variable by itself. `associated` and `absolute_symbol` do not.
const ATTACHMENTS: &str = "\
    dbg, prof, type, vcall_visibility, kcfi_type, section_prefix, callback, annotation, srcloc, exclude, guid, \
    PGOFuncName, PGOName, reqd_work_group_size, work_group_size_hint, vec_type_hint, kernel_arg_addr_space, \
    kernel_arg_access_qual, kernel_arg_type, kernel_arg_base_type, kernel_arg_type_qual, kernel_arg_name";

const SPECIAL_VARIABLES: &str = "\
    llvm.used*, llvm.compiler.used*, llvm.global_ctors, llvm.global_dtors, llvm.global.annotations, llvm.embedded.*, \
    llvm.cmdline";

/// Intrinsics to which a global is an address like any other.
const PLAIN_INTRINSICS: &str = "\
    llvm.memcpy*, llvm.memmove*, llvm.memset*, llvm.experimental.memset.*, llvm.masked.*, llvm.vp.*, llvm.matrix.*, \
    llvm.lifetime.*, llvm.invariant.*, llvm.launder.*, llvm.strip.*, llvm.objectsize*, llvm.is.constant*, \
    llvm.prefetch*, llvm.ptrmask*, llvm.fake.use, llvm.va_*, llvm.annotation*, llvm.var.annotation*, \
    llvm.ptr.annotation*, llvm.threadlocal.address*, llvm.eh.typeid.for*, llvm.amdgcn.is.*, llvm.amdgcn.global.*, \
    llvm.amdgcn.flat.*, llvm.amdgcn.atomic.*, llvm.amdgcn.load.*, llvm.amdgcn.make.buffer.rsrc*, llvm.nvvm.ldg.*, \
    llvm.nvvm.ldu.*, llvm.nvvm.atomic.*, llvm.nvvm.isspacep.*, llvm.nvvm.prefetch*, llvm.nvvm.cp.async.*, \
    llvm.nvvm.wmma.*";

/// These take no global, but refer to symbols by metadata, or make LLVM build one table for the whole module.
const MODULE_INTRINSICS: &str = "\
    llvm.type.*, llvm.public.type.test, llvm.icall.branch.funnel, llvm.localescape, llvm.localrecover, \
    llvm.instrprof.*, llvm.reloc.none, llvm.experimental.stackmap, llvm.experimental.patchpoint*, \
    llvm.experimental.gc.*, llvm.amdgcn.reloc.constant, llvm.amdgcn.lds.kernel.id";

/// LLVM answers these by the string that they are given.
const REFLECTING_FUNCTIONS: &str = "__nvvm_reflect*, llvm.nvvm.reflect*";

/// The attributes of a function whose values name a function that LLVM adds calls to.
pub const SYMBOL_ATTRIBUTES: [&str; 7] = [
    "probe-stack",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "alloc-variant-zeroed",
    "modular-format",
];

fn lists(list: &str, name: &[u8]) -> bool {
    list.split(", ").any(|listed| match listed.strip_suffix('*') {
        Some(start) => name.starts_with(start.as_bytes()),
        None => name == listed.as_bytes(),
    })
}

pub fn is_plain_intrinsic(name: &[u8]) -> bool {
    lists(PLAIN_INTRINSICS, name)
}

pub fn is_reflection(name: &[u8]) -> bool {
    lists(REFLECTING_FUNCTIONS, name)
}

fn image_flag((name, value): (&[u8], Option<u64>)) -> Option<(String, u32)> {
    let name = IMAGE_FLAGS.iter().find(|known| known.as_bytes() == name)?;
    Some((name.to_string(), value?.try_into().ok()?))
}

pub fn image_flags(module: &Module) -> Vec<(String, u32)> {
    module.flags().into_iter().filter_map(image_flag).collect()
}

/// The first thing in the module that is not known to be safe, and that concerns no symbol in particular.
pub fn obstacle(module: &Module, globals: &[Global]) -> Option<String> {
    let named = |what: &str, name: &[u8]| format!("{what} {}", String::from_utf8_lossy(name));
    let flag = || {
        let flag = module.flags().into_iter().find(|&flag| !lists(FILE_FLAGS, flag.0) && image_flag(flag).is_none())?;
        Some(named("the module flag", flag.0))
    };
    let metadata = || {
        let mut unknown = module.metadata_names().into_iter().filter(|name| !lists(NAMED_METADATA, name.to_bytes()));
        Some(named("the metadata", unknown.find(|name| !module.named_metadata(name).is_empty())?.to_bytes()))
    };
    let reserved = || {
        module.reserved_globals().find_map(|global| match (global.is_code(), global.name()) {
            (true, name) => lists(MODULE_INTRINSICS, &name).then(|| named("the intrinsic", &name)),
            (false, name) => (!lists(SPECIAL_VARIABLES, &name)).then(|| named("the special variable", &name)),
        })
    };
    let attachment = || {
        let known: Vec<_> = ATTACHMENTS.split(", ").map(|name| module.attachment_kind(name)).collect();
        let global =
            globals.iter().find(|global| global.attachment_kinds().iter().any(|kind| !known.contains(kind)))?;
        Some(named("metadata of an unknown kind on", &global.name()))
    };
    let collector = || {
        let function = globals.iter().find(|global| global.has_garbage_collector())?;
        Some(named("a garbage collector for", &function.name()))
    };
    flag().or_else(metadata).or_else(reserved).or_else(attachment).or_else(collector)
}

#[test]
fn a_star_stands_for_any_ending() {
    assert!(lists(FILE_FLAGS, b"wchar_size") && lists(FILE_FLAGS, b"nvvm-reflect-ftz"));
    assert!(lists(FILE_FLAGS, b"direct-access-external-data"), "the first word of a line");
    assert!(!lists(FILE_FLAGS, b"wchar_size2") && !lists(FILE_FLAGS, b""));
}
