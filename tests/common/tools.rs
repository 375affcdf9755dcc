//! Where the tools are, and how to run them. The paths are those of `scripts/toolchains.sh`.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assert_cmd::Command;
use tempfile::TempDir;

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn installed(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing: run scripts/setup", path.display());
    path
}

fn in_tools(path: &str) -> PathBuf {
    installed(env::var_os("OFFLINK_TOOLS").map_or_else(|| repository(".tools"), PathBuf::from).join(path))
}

/// The folder of LLVM 19's libomp, libomptarget and device runtime.
pub fn openmp_19() -> PathBuf {
    in_tools("omp19/usr/lib/llvm-19/lib")
}

/// conda-forge's build of a release that Debian lacks. `scripts/setup --wide` installs it.
pub fn conda_llvm(major: u32) -> PathBuf {
    in_tools(&format!("llvm{major}"))
}

/// Whether to run what takes too long for every change, as `scripts/test --wide` does.
pub fn is_wide() -> bool {
    env::var_os("OFFLINK_TEST_WIDE").is_some()
}

pub fn cuda() -> PathBuf {
    in_tools("cuda/nvidia/cu13")
}

/// The tools of CUDA 12. `scripts/setup --wide` installs them.
pub fn cuda_12() -> PathBuf {
    in_tools("cuda12")
}

/// AMD's package of the libLLVM of one release of ROCm. `scripts/setup --wide` installs it.
pub fn rocm_library(release: &str) -> PathBuf {
    in_tools(&format!("rocm-llvm-{release}"))
}

pub fn rocm_device_libs() -> PathBuf {
    installed(format!("/usr/lib/{}-linux-gnu/amdgcn/bitcode", env::consts::ARCH).into())
}

/// An empty folder under `target/tmp`, removed when dropped.
pub fn scratch() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// A command for a program on `PATH`, or at a path, that runs in `folder`. It gets neither the caches nor the jobserver
/// of whoever runs the tests.
pub fn tool(program: impl AsRef<Path>, folder: &Path) -> Command {
    let program = program.as_ref();
    let found = which::which_in(program, env::var_os("PATH"), folder)
        .unwrap_or_else(|_| panic!("{} is missing: run scripts/setup", program.display()));
    let mut command = Command::new(found);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if ["OFFLINK_CACHE", "OFFLINK_REMOTE", "MAKEFLAGS", "MFLAGS"].iter().any(|part| text.contains(part)) {
            command.env_remove(name);
        }
    }
    command.current_dir(folder).env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    // The simulator lets libomptarget 19 load the images of CUDA 13.
    command.env("OFFLINK_FLAGS", "--allow-cuda-13");
    command
}

pub fn offlink(folder: &Path) -> Command {
    tool(env!("CARGO_BIN_EXE_offlink"), folder)
}

/// The folder to put on `PATH` for the offlink under test.
pub fn offlink_folder() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_offlink")).parent().unwrap()
}

/// What a command printed. It must succeed.
pub fn stdout_of(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().success().get_output().stdout).into_owned()
}

/// The JSON that a command printed. It must succeed.
pub fn json_of(command: &mut Command) -> serde_json::Value {
    serde_json::from_str(&stdout_of(command)).unwrap()
}

/// The folder for clang's `-B`.
pub fn shim_dir() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| stdout_of(offlink(&repository("")).arg("shim-dir")).trim_end().into());
    &FOLDER
}

/// The simulator's library: `GPU_SIM_LIB`, or else built on first use.
pub fn simulator_library() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> =
        LazyLock::new(|| env::var_os("GPU_SIM_LIB").map_or_else(build_simulator, PathBuf::from));
    &LIBRARY
}

fn build_simulator() -> PathBuf {
    let build = ["build", "--release", "--package=gpu-sim", "--message-format=json-render-diagnostics"];
    stdout_of(tool(env!("CARGO"), &repository("")).args(build))
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|message| message["target"]["kind"].as_array().is_some_and(|kinds| kinds.contains(&"cdylib".into())))
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
        .find_map(|file| file.as_str().filter(|name| name.ends_with(".so")).map(PathBuf::from))
        .expect("cargo built no library for gpu-sim")
}

/// All files below the folder, which may be missing.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
