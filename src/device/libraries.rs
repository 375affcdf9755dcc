//! Device libraries that are not on the host line: those of `--device-linker`, and the OpenMP runtime.

use super::Environment;
use super::extract::{Extraction, Unit};
use super::settings::Settings;
use crate::format::{Format, bitcode};
use crate::input::{self, HostObject, Line, Search, Source};
use crate::select::{self, DeviceInput, TargetId, Vendor};
use crate::session::diagnostics;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};

/// As a host archive up to LLVM 20, and as a device archive since.
const RUNTIME_FILES: [&str; 2] = ["libomptarget.devicertl.a", "libompdevice.a"];

pub struct Libraries<'a> {
    pub environment: &'a Environment<'a>,
    pub settings: &'a Settings,
    pub target: &'a TargetId,
}

impl Libraries<'_> {
    /// All inputs of the target's link: `own`, and what they need from libraries.
    pub fn complete(&self, mut own: Vec<DeviceInput>) -> Result<Vec<Unit>> {
        let device_line = Line::parse(&self.settings.linker_inputs);
        let search = self.search(&device_line);
        for input in &device_line.inputs {
            let path = match input.source {
                Source::File(path) | Source::Script(path) => path.to_owned(),
                Source::Library(name) => match search.library(name, true) {
                    Some(path) => path,
                    // The driver asks for it whether or not the program needs it.
                    None if name == "ompdevice" => continue,
                    None => bail!(
                        "cannot find the device library -l{}: name its folder with -Xoffload-linker -L. Looked in:{}",
                        name.display(),
                        diagnostics::places(&search.folders)
                    ),
                },
            };
            own.extend(self.read(&path, input.state.is_whole_archive)?);
        }
        let mut extraction = Extraction::new(self.environment);
        extraction.add(own)?;
        if self.target.vendor() != Some(Vendor::Cpu) && extraction.user_of_missing_runtime().is_some() {
            self.add_runtime(&mut extraction, search)?;
        }
        extraction.warn_of_unused_overrides();
        let units = extraction.finish();
        units.iter().filter(|unit| unit.is_runtime()).try_for_each(|runtime| self.check_release(runtime))?;
        Ok(units)
    }

    fn search(&self, device_line: &Line) -> Search {
        let mut search = Search::new(device_line);
        if let Some(prefix) = &self.environment.toolchain.installation.prefix {
            let resources = prefix.join(format!("lib/clang/{}/lib", self.environment.toolchain.llvm.major));
            search.folders.extend([prefix.join("lib"), resources].map(|folder| folder.join(&self.target.triple)));
        }
        search
    }

    fn add_runtime(&self, extraction: &mut Extraction, search: Search) -> Result<()> {
        let folders =
            [search.folders, Search::new(self.environment.line).folders, self.environment.toolchain.library_folders()]
                .concat();
        let files = folders.iter().flat_map(|folder| RUNTIME_FILES.map(|name| folder.join(name)));
        let found: Vec<PathBuf> = files.filter(|file| file.is_file()).collect();
        for file in &found {
            extraction.add(self.read(file, false)?)?;
            if extraction.user_of_missing_runtime().is_none() {
                return Ok(());
            }
        }
        let (user, major) =
            (extraction.user_of_missing_runtime().unwrap_or_default(), self.environment.toolchain.llvm.major);
        if let Some(file) = found.first() {
            bail!(
                "{user} needs the OpenMP device runtime, and {} holds none for {}: use an LLVM that supports this GPU",
                file.display(),
                self.target
            );
        }
        bail!(
            "{user} needs the OpenMP device runtime of LLVM {major}: install it (Debian has one only for LLVM 19, in \
             libomp-19-dev), or name its folder with -L. Looked for {} in:{}",
            RUNTIME_FILES.join(" and "),
            diagnostics::places(&folders)
        )
    }

    /// OpenMPOpt knows the runtime's functions and variables only as its own release has them.
    fn check_release(&self, runtime: &Unit) -> Result<()> {
        let (own, origin) = (self.environment.toolchain.llvm.major, &runtime.input.origin);
        let major = bitcode::llvm_major(runtime.input.code).unwrap_or(own);
        ensure!(
            major == own,
            "the OpenMP device runtime {origin} is from LLVM {major}, and the program from LLVM {own}: name the folder \
             of LLVM {own}'s runtime with -L, or compile with clang {major}"
        );
        Ok(())
    }

    /// A member holds device code either as it is, or embedded in a host object.
    fn read(&self, path: &Path, is_whole_archive: bool) -> Result<Vec<DeviceInput>> {
        let mut inputs = Vec::new();
        for member in input::members_of(path)? {
            let is_lazy = member.is_in_archive && !is_whole_archive;
            let object = HostObject::read(member.clone(), self.environment.line)?;
            if !object.images.is_empty() {
                inputs.extend(select::device_inputs(&object, self.target, is_lazy));
            } else if !member.is_in_archive || Format::of(member.bytes) != Format::Other {
                inputs.push(DeviceInput { origin: member.origin, code: member.bytes, features: Vec::new(), is_lazy });
            }
        }
        Ok(inputs)
    }
}
