//! Compiling, linking and running OpenMP programs with one clang for one device.

use std::env::consts::ARCH;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;

use super::tools::{conda_llvm, cuda, openmp_19, repository, rocm_device_libs, shim_dir, simulator_library, tool};

/// Ends a miscompiled program that loops for ever.
const HANG: Duration = Duration::from_secs(120);

/// Variables that shuffle the simulator's threads, and choose the teams and threads of kernels that do not say.
pub const LAUNCHES: [&[(&str, &str)]; 4] = [
    &[],
    &[("GPU_SIM_SEED", "1"), ("OMP_NUM_TEAMS", "1"), ("OMP_TEAMS_THREAD_LIMIT", "77")],
    &[("GPU_SIM_SEED", "2"), ("OMP_NUM_TEAMS", "33"), ("OMP_TEAMS_THREAD_LIMIT", "97")],
    &[("GPU_SIM_SEED", "3"), ("OMP_NUM_TEAMS", "1100"), ("OMP_TEAMS_THREAD_LIMIT", "65")],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Cpu,
    Nvidia,
    Amd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    pub fn of(source: &Path) -> Option<Self> {
        match source.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cpp" => Some(Self::Cxx),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Major version of clang.
    pub llvm: u32,
    pub device: Device,
    /// Asks for offlink's device runtime where the toolchain has one.
    pub asks_for_bundled: bool,
    /// Which one, if the device is AMD's.
    pub amd_gpu: &'static str,
}

impl Target {
    pub const CPU_19: Self = Self::new(19, Device::Cpu);
    pub const CPU_22: Self = Self::new(22, Device::Cpu);
    pub const SM_80: Self = Self::new(19, Device::Nvidia);
    pub const GFX90A: Self = Self::new(19, Device::Amd);
    pub const SM_80_BUNDLED: Self = Self { asks_for_bundled: true, ..Self::SM_80 };
    pub const SM_80_22: Self = Self::new(22, Device::Nvidia);
    pub const GFX90A_22: Self = Self::new(22, Device::Amd);
    pub const GFX90A_BUNDLED: Self = Self { asks_for_bundled: true, ..Self::GFX90A };
    pub const GFX1100_22: Self = Self { amd_gpu: "gfx1100", ..Self::GFX90A_22 };
    pub const GFX942_22: Self = Self { amd_gpu: "gfx942", ..Self::GFX90A_22 };
    /// The targets that the stock wrapper can link for too: only LLVM 19 is packaged with a device runtime.
    pub const ALL: [Self; 4] = [Self::SM_80, Self::GFX90A, Self::CPU_19, Self::CPU_22];
    pub const CPUS: [Self; 2] = [Self::CPU_19, Self::CPU_22];

    pub const fn new(llvm: u32, device: Device) -> Self {
        Self { llvm, device, asks_for_bundled: false, amd_gpu: "gfx90a" }
    }

    pub fn has_bundled_runtime(self) -> bool {
        self.device != Device::Cpu && (self.asks_for_bundled || self.llvm != 19)
    }

    fn is_debians(self) -> bool {
        matches!(self.llvm, 19 | 22)
    }

    pub fn triple(self) -> String {
        match self.device {
            Device::Cpu if ARCH == "x86_64" => "x86_64-pc-linux-gnu".into(),
            Device::Cpu => format!("{ARCH}-unknown-linux-gnu"),
            Device::Nvidia => "nvptx64-nvidia-cuda".into(),
            Device::Amd => "amdgcn-amd-amdhsa".into(),
        }
    }

    /// Empty for the CPU.
    pub fn arch(self) -> &'static str {
        match self.device {
            Device::Cpu => "",
            Device::Nvidia => "sm_80",
            Device::Amd => self.amd_gpu,
        }
    }

    /// One of this release's tools, such as `llvm-readelf`.
    pub fn llvm_tool(self, name: &str, folder: &Path) -> Command {
        if self.is_debians() {
            return tool(format!("{name}-{}", self.llvm), folder);
        }
        // conda-forge has only the compiler of 23.
        let own = conda_llvm(self.llvm).join("bin").join(name);
        let mut command = tool(if own.exists() { own } else { format!("{name}-22").into() }, folder);
        if matches!(name, "clang" | "clang++") {
            command.args([
                "--no-default-config",
                "--gcc-toolchain=/usr",
                "--sysroot=/",
                "-Qunused-arguments",
                &format!("--target={}", Self::CPU_22.triple()),
            ]);
            // For ompx.h, and for the stand-in runtime file, which has the data layout of 22.
            command.args(["-idirafter/usr/lib/llvm-22/lib/clang/22/include", "-Wno-linker-warnings"]);
            command.env("PATH", "/usr/bin:/bin:/usr/lib/llvm-22/bin");
        }
        command
    }

    /// The flags that choose the device, for compiling and linking alike.
    pub fn device_flags(self) -> Vec<String> {
        match self.device {
            Device::Cpu => vec![format!("-fopenmp-targets={}", self.triple())],
            Device::Nvidia => vec![
                format!("--offload-arch={}", self.arch()),
                format!("--cuda-path={}", cuda().display()),
                "-Wno-unknown-cuda-version".into(),
            ],
            // Debian's ROCm libraries lack the code object version of later releases.
            Device::Amd if self.llvm > 19 => vec![format!("--offload-arch={}", self.arch()), "-nogpulib".into()],
            Device::Amd => vec![
                format!("--offload-arch={}", self.arch()),
                format!("--rocm-device-lib-path={}", rocm_device_libs().display()),
            ],
        }
    }

    /// The flags with which a link finds this release's OpenMP libraries.
    pub fn library_flags(self) -> Vec<String> {
        match self.llvm {
            19 => vec![format!("-L{}", openmp_19().display()), format!("-Wl,-rpath,{}", openmp_19().display())],
            22 => Vec::new(),
            // conda-forge has no libomptarget, and that of 22 serves the releases since 20.
            _ => vec!["-L/usr/lib/llvm-22/lib".into(), "-Wl,-rpath,/usr/lib/llvm-22/lib".into()],
        }
    }

    /// clang with OpenMP on and no device chosen.
    pub fn clang(self, folder: &Path, language: Language) -> Command {
        let mut clang = self.llvm_tool(if language == Language::Cxx { "clang++" } else { "clang" }, folder);
        clang.arg("-fopenmp");
        if self.llvm == 19 {
            clang.arg("-I").arg(openmp_19().join("clang/19/include"));
        }
        clang
    }

    /// Compiles `source` at -O2 with bitcode for the device. Returns the object's name in `folder`.
    pub fn compile(self, folder: &Path, source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
        self.compile_with(folder, source.as_ref(), &[&["-foffload-lto"], flags].concat())
    }

    /// Like `compile`, but the device code is a cubin or a CPU object. amdgcn has no such form and gets bitcode.
    pub fn compile_ready_made(self, folder: &Path, source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
        let runtime = if self.has_bundled_runtime() { shim_dir().into() } else { openmp_19() };
        let runtime = format!("--libomptarget-nvptx-bc-path={}", runtime.display());
        // The simulator reads the cubin's PTX, which -save-temps keeps.
        let own: &[&str] = if self.device == Device::Nvidia { &[&runtime, "-save-temps"] } else { &[] };
        self.compile_with(folder, source.as_ref(), &[own, flags].concat())
    }

    fn compile_with(self, folder: &Path, source: &Path, flags: &[&str]) -> PathBuf {
        let language = Language::of(source).expect("a .c or .cpp file");
        let object = object_name(source);
        let mut clang = self.clang(folder, language);
        clang.args(self.device_flags()).args(["-O2", "-Wall", "-Werror"]).args(flags);
        clang.arg("-c").arg(source).arg("-o").arg(&object).assert().success();
        object
    }

    /// Compiles plain C for the device alone, and embeds its bitcode in an empty host object.
    /// This keeps what OpenMP compiles drop from device code, such as file-scope assembly.
    pub fn compile_device_only(self, folder: &Path, source: impl AsRef<Path>) -> PathBuf {
        let object = object_name(source.as_ref());
        let [bitcode, package] = ["bc", "offload"].map(|extension| object.with_extension(extension));
        let mut clang = self.llvm_tool("clang", folder);
        clang.arg(format!("--target={}", self.triple()));
        match self.device {
            Device::Cpu => clang.arg("-fPIC"),
            Device::Nvidia => clang.args(["-march=sm_80", "-nogpulib", "--cuda-feature=+ptx85"]),
            Device::Amd => clang.arg(format!("-mcpu={}", self.arch())).arg("-nogpulib"),
        };
        clang.args(["-O2", "-Wall", "-Werror", "-fvisibility=hidden", "-flto", "-c"]);
        clang.arg(source.as_ref()).arg("-o").arg(&bitcode).assert().success();

        let arch = if self.device == Device::Cpu && self.llvm > 20 { "generic" } else { self.arch() };
        let image = format!("--image=file={},triple={},arch={arch},kind=openmp", bitcode.display(), self.triple());
        let packager = if self.llvm < 22 { "clang-offload-packager" } else { "llvm-offload-binary" };
        self.llvm_tool(packager, folder).arg(image).arg("-o").arg(&package).assert().success();

        let mut clang = self.llvm_tool("clang", folder);
        clang.args(["-c", "-xc", "/dev/null", "-Xclang"]).arg(format!("-fembed-offload-object={}", package.display()));
        clang.arg("-o").arg(&object).assert().success();
        object
    }

    /// A link through clang-linker-wrapper and lld. The caller adds inputs and `-o`.
    pub fn stock_link(self, folder: &Path, language: Language) -> Command {
        let mut clang = self.clang(folder, language);
        clang.args(self.device_flags()).args(self.library_flags()).args(["-foffload-lto", "-fuse-ld=lld"]);
        clang
    }

    /// The same link through offlink.
    pub fn link(self, folder: &Path, language: Language) -> Command {
        let mut clang = self.stock_link(folder, language);
        clang.arg("-B").arg(shim_dir()).args(self.asks_for_bundled.then_some("-Wl,--device-runtime=bundled"));
        clang
    }

    /// Runs `program`, which lies in `folder`, with offload mandatory.
    /// A GPU's program runs on the simulator. For NVIDIA, it must have been linked there with `-Wl,--save-temps`.
    pub fn run(self, folder: &Path, program: &str) -> Command {
        let program = folder.join(program);
        let mut command = match self.device {
            Device::Cpu => tool(program, folder),
            Device::Nvidia | Device::Amd => {
                let mut simulator = tool(repository("scripts/gpu-sim"), folder);
                simulator.env("GPU_SIM_LIB", simulator_library()).arg(program);
                simulator
            }
        };
        if self.llvm == 19 {
            // libomptarget opens "libomp.so" by name, and would find 22's.
            command.env("LD_LIBRARY_PATH", openmp_19());
        }
        command.env("OMP_TARGET_OFFLOAD", "mandatory").timeout(HANG);
        command
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.device {
            Device::Cpu => write!(f, "cpu-{}", self.llvm),
            _ => write!(f, "{}-{}{}", self.arch(), self.llvm, if self.asks_for_bundled { "-bundled" } else { "" }),
        }
    }
}

fn object_name(source: &Path) -> PathBuf {
    Path::new(source.file_name().expect("a file")).with_extension("o")
}
