//! Builds a tiny program for each kind of device, as `offlink run` would.

use super::check::{Check, apt_install};
use super::child::first_error;
use super::compiler::Compiler;
use super::machine;
use crate::commands::environment;
use crate::report::tally::TallyFile;
use crate::session::{cleanup, output_of, quote};
use crate::toolchain::{self, openmp_packages};
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Includes no header, so that a wrong include path cannot fail the trial.
const C_PROGRAM: &str =
    "int main(void) {\nint status = 1;\n#pragma omp target map(from : status)\nstatus = 0;\nreturn status;\n}\n";
const FORTRAN_PROGRAM: &str = "integer :: status = 1\n!$omp target map(from: status)\nstatus = 0\n!$omp end target\nif (status /= 0) stop 1\nend\n";

/// Declares what the compiler's code calls, in place of CUDA's and HIP's headers.
const KERNEL_PROGRAM: &str = "struct dim3 { unsigned x, y, z; };\n\
                              extern \"C\" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);\n\
                              extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);\n\
                              __attribute__((global)) void trial(int *status) { *status = 0; }\n";

struct Trial {
    name: &'static str,
    /// The file's name and text.
    source: (&'static str, &'static str),
    /// Tried in turn, until one set compiles.
    flag_sets: Vec<Vec<String>>,
    /// What the link needs besides the compile's flags.
    link_flags: &'static [&'static str],
    /// Whether the program is run too, which only the CPU's can be.
    is_run: bool,
    /// The command to suggest if it fails, unless the error names what is missing.
    fix: Option<String>,
}

/// Returns whether offlink linked for any target.
pub fn try_targets(compiler: &Compiler, checks: &mut Vec<Check>) -> bool {
    let mut is_ready = false;
    // flang emits GPU code for the CPU device, which nothing can link.
    let [cpu, hip, cuda] = [cpu(compiler), hip(compiler), cuda()].map(|trial| (!compiler.is_fortran).then_some(trial));
    for trial in cpu.into_iter().chain([nvidia(compiler), amd(compiler)]).chain(hip).chain(cuda) {
        let name = format!("link for {}", trial.name);
        checks.push(match cleanup::in_temporary_folder(|folder| trial.run(compiler, folder)) {
            Ok(outcome) => {
                is_ready = true;
                Check::found(&name, outcome)
            }
            Err(error) => {
                let text = format!("{error:#}");
                let fix = if ["-lomp", "libomp.", "libomptarget.so"].iter().any(|library| text.contains(library)) {
                    Some(apt_install(openmp_packages(compiler.major)))
                } else {
                    // If the error names something that an earlier check found missing, the fix is the same.
                    checks
                        .iter()
                        .find_map(|check| check.fix.clone().filter(|_| text.contains(&check.name)))
                        .or(trial.fix)
                };
                let language = if trial.flag_sets[0].iter().any(|flag| flag == "-fopenmp") { "OpenMP: " } else { "" };
                Check::lack(&name, format_args!("{language}{}", first_error(&text)), fix)
            }
        });
    }
    is_ready
}

fn openmp(compiler: &Compiler, name: &'static str, flag_sets: Vec<Vec<String>>, fix: Option<String>) -> Trial {
    let source = if compiler.is_fortran { ("trial.f90", FORTRAN_PROGRAM) } else { ("trial.c", C_PROGRAM) };
    let flag_sets = flag_sets.into_iter().map(|flags| [vec!["-fopenmp".into()], flags].concat()).collect();
    Trial { name, source, flag_sets, link_flags: &[], is_run: false, fix }
}

/// Links with HIP's default driver.
fn hip(compiler: &Compiler) -> Trial {
    let flags = ["-fgpu-rdc", "--offload-arch=gfx90a", "-nogpuinc", "-nogpulib"].map(String::from);
    let fix = Some(apt_install(format_args!("clang-tools-{0} lld-{0} llvm-{0}", compiler.major)));
    // A shared library links without the HIP runtime.
    let link_flags = &["--hip-link", "-shared", "-no-hip-rt"];
    Trial {
        name: "HIP",
        source: ("trial.hip", KERNEL_PROGRAM),
        flag_sets: vec![flags.into()],
        link_flags,
        is_run: false,
        fix,
    }
}

fn cuda() -> Trial {
    let flags = ["-fgpu-rdc", "-foffload-lto", "--offload-new-driver", "--offload-arch=sm_80", "-nogpuinc"];
    Trial {
        name: "CUDA",
        source: ("trial.cu", KERNEL_PROGRAM),
        flag_sets: vec![flags.map(String::from).into_iter().chain(cuda_path_flag()).collect()],
        link_flags: &["--offload-link", "-shared"],
        is_run: false,
        fix: Some(machine::install_cuda()),
    }
}

fn cuda_path_flag() -> Option<String> {
    let ptxas = toolchain::cuda_tool("ptxas", None).ok()?.canonicalize().ok()?;
    Some(format!("--cuda-path={}", ptxas.ancestors().nth(2)?.display()))
}

fn cpu(compiler: &Compiler) -> Trial {
    let triple = output_of(Command::new(&compiler.program).arg("-dumpmachine")).unwrap_or(toolchain::own_triple());
    let fix = Some(apt_install(format_args!("clang-tools-{0} llvm-{0} build-essential", compiler.major)));
    Trial { is_run: true, ..openmp(compiler, "the CPU", vec![vec![format!("-fopenmp-targets={triple}")]], fix) }
}

fn nvidia(compiler: &Compiler) -> Trial {
    let mut flags = vec!["--offload-arch=sm_80".to_owned()];
    // flang takes neither flag.
    if !compiler.is_fortran {
        flags.push("-foffload-lto".into());
        flags.extend(cuda_path_flag());
    }
    openmp(compiler, "sm_80", vec![flags], Some(machine::install_cuda()))
}

fn amd(compiler: &Compiler) -> Trial {
    let libraries = compiler.rocm_libraries_flag();
    // With -nogpulib, offlink adds the math library at link time.
    let choices = [None].into_iter().chain(libraries.map(Some)).chain([Some("-nogpulib".into())]);
    let flag_sets = choices.map(|flag| ["--offload-arch=gfx90a".into()].into_iter().chain(flag).collect()).collect();
    openmp(compiler, "gfx90a", flag_sets, Some(apt_install(format_args!("clang-tools-{0} lld-{0}", compiler.major))))
}

impl Trial {
    /// Returns the flags that worked, and what was done with the program.
    fn run(&self, compiler: &Compiler, folder: &Path) -> Result<String> {
        let (source, text) = self.source;
        fs::write(folder.join(source), text)?;
        let tally_file = TallyFile::create_in(folder)?;
        let variables = environment::variables(&environment::shim_folder()?)?;
        let drive = |flags: &[String], arguments: &[&str]| {
            let mut driver = Command::new(&compiler.program);
            driver.args(["-O2", "-fPIC"]).args(flags).args(arguments).current_dir(folder).envs(variables.clone());
            driver.env("OFFLINK_FLAGS", "--wrapper-verbose --allow-cuda-13");
            output_of(driver.envs([tally_file.variable()]).env("OFFLINK_CACHE", "off").env("TMPDIR", folder))
        };
        let compiled = |flags| drive(flags, &["-c", source]).map(|_| flags);
        let flags = self.flag_sets[1..]
            .iter()
            .fold(compiled(&self.flag_sets[0]), |done, next| done.or_else(|_| compiled(next)))?;

        let log = drive(flags, &[&["trial.o", "-o", "trial"], self.link_flags].concat())?;
        let tally = tally_file.total();
        ensure!(tally.links > 0, "the compiler did not call offlink; it may ignore COMPILER_PATH");
        ensure!(
            tally.handed_over == 0,
            "it links, but through the compiler's own tools, since offlink has no libLLVM for it"
        );

        let words: Vec<_> = flags.iter().map(|flag| quote(flag)).collect();
        let runtime = log.lines().find_map(|line| line.strip_prefix(&format!(" # {} uses ", self.name)));
        let outcome = match runtime {
            Some(runtime) => format!("not run; uses {runtime}"),
            None if !self.is_run => "not run".into(),
            None => output_of(Command::new(folder.join("trial")).env("OMP_TARGET_OFFLOAD", "mandatory"))
                .map(|_| "ran".into())?,
        };
        Ok(format!("{} ({outcome})", words.join(" ")))
    }
}
