//! Runs the inputs' clang on device libraries, and keeps the bitcode for later links.

use crate::cache::Key;
use crate::device::environment::Environment;
use crate::report::{diagnostics, timing};
use crate::select::{DeviceInput, TargetId, Vendor};
use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const CXX_FLAGS: &str = "-xc++ -std=c++20 -O2 -nostdinc -fno-exceptions -fno-rtti -fconvergent-functions \
                         -fvisibility=hidden -fvisibility-global-new-delete=force-hidden";
/// The oldest that has the instructions used. A part is compiled for its own GPU, whatever its functions say.
const NVIDIA_FLAGS: &str = "-march=sm_52 --cuda-feature=+ptx63";
/// With no GPU and no code object version named, the program's own apply.
pub const AMD_FLAGS: &str = "-Xclang -mcode-object-version=none";

pub struct LibraryCompiler<'a> {
    clang: PathBuf,
    target: &'a TargetId,
    environment: &'a Environment<'a>,
}

impl<'a> LibraryCompiler<'a> {
    pub fn find(environment: &'a Environment, target: &'a TargetId) -> Result<Self> {
        let clang = environment.toolchain.installation.program("clang", "clang");
        let clang = clang.context("offlink compiles its device libraries with the program's own clang")?;
        Ok(LibraryCompiler { clang, target, environment })
    }

    pub fn compile(&self, origin: &str, source: &str) -> Result<DeviceInput> {
        self.run(origin, source.as_bytes(), CXX_FLAGS.split(' ').collect())
    }

    /// Gives a vendor's bitcode this release's triple and data layout, so that it links without warnings.
    pub fn adopt(&self, library: &Path) -> Result<DeviceInput> {
        let bitcode = fs::read(library).with_context(|| format!("cannot read {}", library.display()))?;
        self.run(&library.display().to_string(), &bitcode, vec!["-xir", "-Xclang", "-disable-llvm-passes"])
    }

    fn run(&self, origin: &str, input: &[u8], own_flags: Vec<&str>) -> Result<DeviceInput> {
        let Environment { session, toolchain, .. } = self.environment;
        let vendors = if self.target.vendor() == Some(Vendor::Amd) { AMD_FLAGS } else { NVIDIA_FLAGS };
        let mut clang = Command::new(&self.clang);
        clang.args(["--no-default-config", "-target", &self.target.triple]).args(vendors.split(' ')).args(own_flags);
        clang.args(["-nogpulib", "-w", "-flto", "-c", "-", "-o", "-"]).env_remove("CCC_OVERRIDE_OPTIONS");

        // Targets of one vendor take turns, so that the second finds what the first has built.
        static TURNS: [Mutex<()>; 2] = [const { Mutex::new(()) }; 2];
        let _turn = TURNS[usize::from(vendors == AMD_FLAGS)].lock();
        let key = key(&clang, toolchain.llvm.file(), input)
            .with_context(|| format!("cannot read {}", self.clang.display()))?;
        let code = match session.cache()?.runtime(key) {
            Some(code) => code,
            None => {
                if session.options.verbose {
                    diagnostics::print(format_args!(" # compiling {origin} with {}", self.clang.display()));
                }
                let code = timing::step("compile runtime", || run_on(clang, input))
                    .with_context(|| format!("cannot compile {origin} with {}", self.clang.display()))?;
                session.cache()?.keep_runtime(key, &code);
                code
            }
        };
        Ok(DeviceInput { origin: origin.into(), code: code.leak(), features: Vec::new(), is_lazy: false })
    }
}

/// Goes by the files' sizes and times, since the cache may be off and hashing them takes longer than compiling.
fn key(clang: &Command, llvm: Option<&Path>, input: &[u8]) -> io::Result<Key> {
    let stamp = |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    let stamps = (stamp(clang.get_program().as_ref())?, llvm.map(stamp).transpose()?);
    Ok(Key::of(&(clang.get_program(), Vec::from_iter(clang.get_args()), stamps, serde_bytes::Bytes::new(input))))
}

/// Gives clang `input` on its standard input, and returns its standard output.
fn run_on(mut clang: Command, input: &[u8]) -> Result<Vec<u8>> {
    let mut file = tempfile::tempfile().context("cannot create a file: set TMPDIR to a writable folder")?;
    file.write_all(input)?;
    file.rewind()?;
    let output = clang.stdin(file).output()?;
    ensure!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(output.stdout)
}
