//! What to do about an undefined device symbol, by where it comes from.

use crate::device::abi::{LIBC_PRINT, PARALLEL_PREFIX, RUNTIME_PREFIX, is_listed};
use crate::device::environment::Environment;
use crate::device::program::{LibraryPiece, has_nvcc_code};
use crate::format::{bundle, fat_binary, offload_binary};
use crate::input;
use crate::select::{TargetId, Vendor};
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::path::Path;

const DEFINE: &str = "define them for the device (`declare target`, or `__device__`), or link the file that does, compiled for this target";

/// Advice by the prefix of the symbol's name. The first row that fits is taken.
const BY_PREFIX: [(&str, &str); 13] = [
    (
        LIBC_PRINT,
        "on this GPU, printf and assert need LLVM's GPU C library: link it, remove those calls, or use --device-runtime=bundled",
    ),
    (
        "__asan_ __hwasan_ __lsan_ __msan_ __tsan_ __ubsan_ __sanitizer_",
        "the sanitizer has no library for this device: put -Xarch_host before -fsanitize when compiling, or add -fsanitize-trap",
    ),
    (
        "llvm_gcda_ llvm_gcov_ __gcov_ __llvm_profile_",
        "coverage and profiling have no library for this device: put -Xarch_host before --coverage or the -fprofile flag when compiling",
    ),
    (
        "__dynamic_cast _ZTI _ZTVN10__cxxabiv1",
        "clang writes no type information for GPUs, which dynamic_cast and typeid need: use a virtual function, or static_cast",
    ),
    ("__cxa_ __gxx_personality _Unwind_", "device code has no exceptions: compile it with -fno-exceptions"),
    (
        "_FortranAio",
        "of Fortran's I/O, device code has only `print *` and `write (*, *)`: use those, or do the I/O outside the target region",
    ),
    (
        "_Fortran",
        "Fortran's runtime has this procedure, or this kind, only on the host: move its use out of the target region",
    ),
    (
        "__ocml_",
        "they are in ROCm's math library, amdgcn/bitcode/ocml.bc: install the ROCm device libraries (Debian: rocm-device-libs), or set ROCM_PATH",
    ),
    ("__ockl_ __oclc_", "they are in the ROCm device libraries: compile without -nogpulib"),
    ("__nv_", "they are in CUDA's math library, nvvm/libdevice: name a toolkit that has it with --cuda-path"),
    ("__cudaCDP cudaLaunchDevice cudaGetParameterBuffer", "they are in CUDA's device runtime: link with -lcudadevrt"),
    (
        "__kmpc_ omp_ ompx_",
        "the OpenMP device runtime lacks this routine or construct: move it out of the target region, or try another with --device-runtime",
    ),
    (
        "_ZSt _ZNSt _ZNKSt _ZNSo _ZNSi _ZNSa _ZNSs _ZTVSt _ZTVNSt _ZTTNSt",
        "the C++ library has its streams, strings and hash tables only on the host: in device code use printf, arrays or \
         std::string_view",
    ),
];

const FILE_FUNCTIONS: &str = "fopen fopen64 freopen fclose fread fgets fgetc getc getchar fscanf scanf fseek ftell rewind feof \
    ferror perror open close read write stdin __isoc99_fscanf __isoc99_scanf __isoc23_fscanf __isoc23_scanf __fread_chk __fgets_chk";

struct SharedLibrary<'a> {
    path: &'a Path,
    has_device_code: bool,
}

pub struct Adviser<'a> {
    environment: &'a Environment<'a>,
    vendor: Option<Vendor>,
    /// The first of the host's shared libraries that exports each name.
    exporters: OnceCell<FxHashMap<&'static [u8], SharedLibrary<'a>>>,
    nvcc_object: OnceCell<Option<String>>,
}

impl<'a> Adviser<'a> {
    pub fn new(environment: &'a Environment<'a>, target: &TargetId) -> Self {
        Adviser { environment, vendor: target.vendor(), exporters: OnceCell::new(), nvcc_object: OnceCell::new() }
    }

    pub fn advice(&self, symbol: &[u8]) -> String {
        let name = &*String::from_utf8_lossy(symbol);
        let fixed = if self.vendor == Some(Vendor::Cpu) { on_cpu(name) } else { on_gpu(name) };
        fixed
            .map(String::from)
            .or_else(|| self.in_shared_library(symbol))
            .or_else(|| self.in_nvcc_object())
            .unwrap_or(DEFINE.into())
    }

    fn in_shared_library(&self, symbol: &[u8]) -> Option<String> {
        let SharedLibrary { path, has_device_code } =
            self.exporters.get_or_init(|| self.find_exporters()).get(symbol)?;
        let way_out = match has_device_code {
            true => {
                "device code cannot be linked across shared libraries: link its objects, or a static library of them"
            }
            false => "that has no device code: call them outside the kernel, or define them for the device",
        };
        Some(format!("the shared library {} has them for the host, but {way_out}", path.display()))
    }

    fn find_exporters(&self) -> FxHashMap<&'static [u8], SharedLibrary<'a>> {
        let mut exporters = FxHashMap::default();
        for path in &self.environment.host.files {
            let members = input::members_of(path).unwrap_or_default();
            let [member] = &members[..] else { continue };
            let Ok(library) = object::File::parse(member.bytes) else { continue };
            let sections = [offload_binary::SECTION, bundle::SECTION, fat_binary::SECTION];
            let has_device_code = sections.iter().any(|name| library.section_by_name(name).is_some());
            for name in
                library.dynamic_symbols().filter(|own| !own.is_undefined()).filter_map(|own| own.name_bytes().ok())
            {
                exporters.entry(name).or_insert(SharedLibrary { path, has_device_code });
            }
        }
        exporters
    }

    /// nvcc compresses its device code, so whether such an object has the symbol is not known.
    fn in_nvcc_object(&self) -> Option<String> {
        let find = || {
            let is_from_toolkit =
                |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libcuda"));
            let mut files = self.environment.host.files.iter().filter(|path| !is_from_toolkit(path));
            let found = files.find(|path| has_nvcc_code(path).unwrap_or(false));
            found.map(|path| path.display().to_string())
        };
        let file = self.nvcc_object.get_or_init(|| (self.vendor == Some(Vendor::Nvidia)).then(find)?).as_ref()?;
        Some(format!(
            "nvcc compiled {file}, so its device code is linked only with -Xoffload-linker {file}: add that, or {DEFINE}"
        ))
    }
}

fn on_cpu(name: &str) -> Option<&'static str> {
    let gpus = [
        "__kmpc_target_",
        PARALLEL_PREFIX,
        "__kmpc_nvptx_",
        "__kmpc_shuffle_",
        "__kmpc_get_warp",
        "__kmpc_reduction_get",
    ];
    (gpus.iter().any(|start| name.starts_with(start))
        || name.starts_with(RUNTIME_PREFIX) && name.contains("_static_loop_"))
    .then_some(
        "flang calls the GPUs' OpenMP runtime in code for the CPU device too: compile Fortran for a GPU, or without an \
         offload target, which runs target regions on the host",
    )
}

fn on_gpu(name: &str) -> Option<&'static str> {
    let is_provided = |name: &str| LibraryPiece::providing(name.as_bytes());
    if is_listed(FILE_FUNCTIONS, name) {
        Some(
            "device code has no files and no input, and can write only to stdout and stderr: do the I/O outside the kernel",
        )
    } else if is_provided(name) == Some(LibraryPiece::HEAP) {
        Some(
            "the program defines some of the heap's functions for the device, but not these: define malloc, free and realloc together",
        )
    } else if name.strip_suffix('l').and_then(is_provided).is_some_and(|piece| piece.0.starts_with("math/")) {
        Some("GPUs have no long double: use double")
    } else {
        BY_PREFIX.iter().find(|row| row.0.split(' ').any(|start| name.starts_with(start))).map(|row| row.1)
    }
}
