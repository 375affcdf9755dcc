//! How to compile and link for one target, from the flags that apply to it.

use super::optimize::Optimization;
use crate::cli::Options;
use crate::cli::ld_syntax::{self, Argument};
use crate::select::{TargetId, Vendor};
use crate::session::diagnostics;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const DEFAULT_LEVEL: u8 = 2;

#[derive(Default)]
pub struct Settings {
    pub optimization: Optimization,
    pub debug: bool,
    pub cuda_path: Option<PathBuf>,
    pub ptxas_arguments: Vec<OsString>,
    pub llvm_options: Vec<String>,
    /// The files, `-l` and `-L` for a GPU's linker. We read them ourselves, since they may hold bitcode.
    pub linker_inputs: Vec<OsString>,
    pub linker_arguments: Vec<OsString>,
}

impl Settings {
    pub fn new(options: &Options, target: &TargetId) -> Settings {
        let mut settings = Settings {
            optimization: Optimization { level: DEFAULT_LEVEL },
            debug: options.device_debug,
            ptxas_arguments: options.ptxas_arguments.clone(),
            ..Settings::default()
        };
        settings.read_compiler_arguments(options.device_compiler.for_triple(&target.triple));
        settings.read_linker_arguments(&options.device_linker.for_triple(&target.triple), target);
        settings.optimization.level = options.opt_level.unwrap_or(settings.optimization.level);
        if target.vendor() == Some(Vendor::Amd) {
            // Unoptimized, the runtime keeps calls to a GPU libc and crashes the back end.
            settings.optimization.level = settings.optimization.level.max(1);
        }
        settings.cuda_path = options.cuda_path.clone().or(settings.cuda_path);
        settings
    }

    fn read_compiler_arguments(&mut self, arguments: Vec<OsString>) {
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            match ld_syntax::split_value(argument.as_bytes()) {
                (b"-O0", _) => self.optimization.level = 0,
                (b"-O" | b"-O1" | b"-Og", _) => self.optimization.level = 1,
                (b"-O2" | b"-Os" | b"-Oz", _) => self.optimization.level = 2,
                (b"-O3" | b"-O4" | b"-Ofast", _) => self.optimization.level = 3,
                (b"-g", _) => self.debug = true,
                (b"--cuda-path", Some(path)) => self.cuda_path = Some(path.into()),
                (b"-Xcuda-ptxas", _) => self.ptxas_arguments.extend(arguments.next()),
                (b"-mllvm", _) => self.llvm_options.extend(arguments.next().as_deref().map(lossy)),
                // The bitcode or our own flags say all that these do.
                (
                    b"-flto" | b"-flto-partitions" | b"-mcode-object-version" | b"--rocm-path" | b"-v" | b"-save-temps",
                    _,
                ) => {}
                _ => diagnostics::unsupported(format_args!("the device compiler option {}", argument.display())),
            }
        }
    }

    fn read_linker_arguments(&mut self, mut rest: &[OsString], target: &TargetId) {
        let is_gpu = target.vendor() != Some(Vendor::Cpu);
        while !rest.is_empty() {
            let (argument, length) = ld_syntax::first_argument(rest);
            let (words, later) = rest.split_at(length);
            match argument {
                Argument::Valued(b"mllvm", option) => self.llvm_options.push(lossy(option)),
                Argument::Valued(b"plugin-opt", _) | Argument::Switch([b'l', b't', b'o', b'-', ..]) => {
                    diagnostics::unsupported(format_args!(
                        "the device linker option {}",
                        words.join(" ".as_ref()).display()
                    ));
                }
                Argument::File(path) if is_gpu && std::path::Path::new(path).is_file() => {
                    self.linker_inputs.extend_from_slice(words)
                }
                Argument::Valued(b"l" | b"library" | b"L" | b"library-path", _)
                | Argument::Switch(b"whole-archive" | b"no-whole-archive")
                    if is_gpu =>
                {
                    self.linker_inputs.extend_from_slice(words);
                }
                _ => self.linker_arguments.extend_from_slice(words),
            }
            rest = later;
        }
    }
}

fn lossy(option: &OsStr) -> String {
    option.to_string_lossy().into_owned()
}
