//! Reads what `--device-compiler` and `--device-linker` carry. The stock wrapper gives it to clang and to a linker that
//! runs LTO, and offlink does the work of both.

use crate::cli::controls::{Controls, Level, Pipeline, Remarks};
use crate::cli::ld_syntax::{self, Argument};
use crate::cli::{Choice, Options};
use crate::device::abi::{Name, is_listed};
use crate::select::{TargetId, Vendor};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Options of clang's that offlink ignores, since the bitcode or its own flags already say the same.
const IDLE_COMPILER_OPTIONS: &str = "-flto -fno-lto -flto-partitions -mcode-object-version --rocm-path --hip-path -v \
    -save-temps -no-canonical-prefixes -fcoverage-mapping -fno-coverage-mapping -fcoverage-compilation-dir \
    -fcoverage-prefix-map -ffile-compilation-dir -fno-sanitize -fsanitize-trap -fno-sanitize-trap \
    -fno-sanitize-minimal-runtime -no-use-spirv-backend";

/// LLVM options that the driver gives a linker, and that change nothing in a device image. With the first three, ThinLTO
/// gives each AMD kernel all that it calls, which a part has anyway.
const IDLE_LLVM_OPTIONS: &str = "-force-import-all -avail-extern-to-local -avail-extern-gv-in-addrspace-to-local \
    -function-sections -data-sections -emulated-tls -crash-diagnostics-dir -debugger-tune";

/// lld's own LTO options that offlink ignores, as they follow `--lto-` or `-plugin-opt=`. Parts take the place of
/// partitions and of ThinLTO.
const IDLE_LTO_OPTIONS: &str = "partitions lto-partitions thinlto jobs disable-verify opt-remarks-format dwo_dir";

/// This pass keeps only what the kernels of its module reach, so it would empty a part that serves others.
const WHOLE_PROGRAM_OPTION: &str = "-amdgpu-enable-hipstdpar";

#[derive(Default)]
pub struct Forwarded {
    pub controls: Controls,
    pub cuda_path: Option<PathBuf>,
    pub ptxas: Option<PathBuf>,
    pub linker_inputs: Vec<OsString>,
    pub linker_arguments: Vec<OsString>,
    /// As for `-mattr=`.
    pub features: Vec<String>,
    /// Describes each option that offlink does not implement.
    pub unsupported: Vec<String>,
    pub kept_symbols: Vec<Name>,
}

impl Forwarded {
    /// `drivers` are the choices that the driver derived from its own flags. The linker's options are the user's, and win.
    pub fn read(options: &Options, target: &TargetId, drivers: &[&Choice]) -> Forwarded {
        let mut forwarded = Forwarded::default();
        forwarded.read_compiler_arguments(options.device_compiler.for_triple(&target.triple));
        drivers.iter().for_each(|choice| choice.apply(&mut forwarded.controls));
        forwarded.read_linker_arguments(&options.device_linker.for_triple(&target.triple), target);
        // The driver gives the optimizer and the code generator the same level. Forgetting the second lets a later
        // choice of the user's apply to both.
        let code = &mut forwarded.controls.code;
        code.generator_level.take_if(|level| *level == code.level.number());
        forwarded
    }

    fn read_compiler_arguments(&mut self, arguments: Vec<OsString>) {
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let controls = &mut self.controls;
            let (name, value) = ld_syntax::split_value(argument.as_bytes());
            match (name, value) {
                // The same mapping as in the drivers that pass `--opt-level`.
                (b"-O0", _) => controls.code.level = Level::O0,
                (b"-O" | b"-O1" | b"-Og", _) => controls.code.level = Level::O1,
                (b"-O2" | b"-Os" | b"-Oz", _) => controls.code.level = Level::O2,
                (b"-O3" | b"-O4" | b"-Ofast", _) => controls.code.level = Level::O3,
                (b"-g0" | b"-ggdb0", _) => controls.debug = false,
                ([b'-', b'g', rest @ ..], _) => controls.debug |= turns_debugging_on(rest),
                // Any `-R` option that is not one of our controls is for the front end.
                ([b'-', b'R', ..], _) => {}
                (b"--cuda-path", Some(path)) => self.cuda_path = Some(path.into()),
                (b"--ptxas-path", Some(path)) => self.choose_ptxas(path.as_ref()),
                (b"-Xcuda-ptxas", _) => controls.ptxas_arguments.extend(arguments.next()),
                (b"-mllvm", _) => arguments.next().iter().for_each(|option| self.add_llvm_option(option)),
                _ if is_listed(IDLE_COMPILER_OPTIONS, name) => {}
                _ => self.unsupported.push(format!("the device compiler option {}", argument.display())),
            }
        }
    }

    fn read_linker_arguments(&mut self, arguments: &[OsString], target: &TargetId) {
        let (is_gpu, is_nvidia) = (target.vendor() != Some(Vendor::Cpu), target.vendor() == Some(Vendor::Nvidia));
        let mut arguments = ld_syntax::arguments(arguments);
        while let Some((argument, words)) = arguments.next() {
            match argument {
                Argument::Valued(b"mllvm" | b"plugin-opt", option) if option.as_bytes().starts_with(b"-") => {
                    self.read_linkers_llvm_option(option, words)
                }
                Argument::Valued(b"plugin-opt", option) if option == &*format!("mcpu={}", target.processor) => {}
                Argument::Valued(name, value) if name.starts_with(b"opt-remarks-") => {
                    self.read_lto_option(&[name, value.as_bytes()].join(&b'='), words)
                }
                Argument::Valued(b"plugin-opt", option) => self.read_lto_option(option.as_bytes(), words),
                Argument::Switch([b'l', b't', b'o', b'-', option @ ..]) => self.read_lto_option(option, words),
                Argument::Valued(b"u" | b"undefined", name) => {
                    self.kept_symbols.push(name.as_bytes().into());
                    // The CPU's linker searches the host's libraries too.
                    self.linker_arguments.extend(words.iter().filter(|_| !is_gpu).cloned());
                }
                Argument::Switch(b"whole-archive" | b"no-whole-archive")
                | Argument::Valued(b"l" | b"library" | b"L" | b"library-path", _)
                    if is_gpu =>
                {
                    self.linker_inputs.extend_from_slice(words);
                }
                Argument::File(path) if is_gpu && Path::new(path).is_file() => {
                    self.linker_inputs.extend_from_slice(words)
                }
                // These are for clang-nvlink-wrapper, which does what we do before nvlink.
                Argument::Switch(switch) if is_nvidia => match ld_syntax::split_value(switch) {
                    (b"cuda-path", Some(path)) => self.cuda_path = Some(path.into()),
                    (b"ptxas-path", Some(path)) => self.choose_ptxas(path.as_ref()),
                    (b"Xptxas", None) => {
                        self.controls.ptxas_arguments.extend_from_slice(arguments.next().map_or(&[], |next| next.1))
                    }
                    ([b'O', _], _) => self.read_lto_option(switch, words),
                    (b"save-temps", _) => self.refuse(words),
                    _ => self.linker_arguments.extend_from_slice(words),
                },
                _ => self.linker_arguments.extend_from_slice(words),
            }
        }
    }

    /// lld takes the code generator's flags of `llc` too, which libLLVM alone does not know.
    fn read_linkers_llvm_option(&mut self, option: &OsStr, words: &[OsString]) {
        match ld_syntax::split_value(option.as_bytes()) {
            (b"-mattr", Some(list)) => self.features.extend(list.to_string_lossy().split(',').map(String::from)),
            (name, _) if is_listed(IDLE_LLVM_OPTIONS, name) => {}
            (name, _) if name == WHOLE_PROGRAM_OPTION.as_bytes() => self.refuse(words),
            _ => self.add_llvm_option(option),
        }
    }

    /// `option` is what follows `--lto-` or `-plugin-opt=`.
    fn read_lto_option(&mut self, option: &[u8], words: &[OsString]) {
        let Controls { code, reports, .. } = &mut self.controls;
        match ld_syntax::split_value(option) {
            (b"O0", None) => code.level = Level::O0,
            (b"O1", None) => code.level = Level::O1,
            (b"O2", None) => code.level = Level::O2,
            (b"O3", None) => code.level = Level::O3,
            ([b'C', b'G', b'O', digit @ b'0'..=b'3'], None) => code.generator_level = Some(digit - b'0'),
            // ROCm's driver names this pipeline whenever it passes `-O`, which gives us the level.
            (b"newpm-passes", Some(passes)) if passes.as_bytes().starts_with(b"default-post-link<") => {
                code.pipeline = Some(Pipeline::PostLink)
            }
            (b"newpm-passes", Some(passes)) if !passes.is_empty() => {
                code.pipeline = Some(Pipeline::Custom(passes.to_string_lossy().into()))
            }
            (b"opt-remarks-filename", Some(file)) => {
                reports.record_file = Some(file.into());
                code.remarks.recorded.get_or_insert_with(|| ".*".into());
            }
            (b"opt-remarks-passes", Some(passes)) => match Remarks::pattern(&passes.to_string_lossy()) {
                Ok(pattern) => code.remarks.recorded = pattern,
                Err(_) => self.refuse(words),
            },
            (name, _) if is_listed(IDLE_LTO_OPTIONS, name) => {}
            _ => self.refuse(words),
        }
    }

    fn refuse(&mut self, words: &[OsString]) {
        self.unsupported.push(format!("the device linker option {}", words.join(" ".as_ref()).display()));
    }

    /// clang takes the program, and clang-nvlink-wrapper its folder.
    fn choose_ptxas(&mut self, path: &Path) {
        self.ptxas = Some(if path.is_file() { Path::new(".").join(path) } else { path.join("ptxas") });
    }

    /// LLVM is left to refuse what is wrong with the option.
    fn add_llvm_option(&mut self, option: &OsStr) {
        let option = option.to_string_lossy().into_owned();
        if self.controls.add_llvm_option(option.clone()).is_err() {
            self.controls.llvm_options.push(option);
        }
    }
}

/// `name` is what follows `-g`. Other such options, as `-gz`, only shape debug info and do not turn it on.
fn turns_debugging_on(name: &[u8]) -> bool {
    matches!(name, b"" | b"1" | b"2" | b"3" | b"dwarf" | b"lldb" | b"mlt")
        || [&b"dwarf-"[..], b"gdb", b"line-"].iter().any(|start| name.starts_with(start))
}
