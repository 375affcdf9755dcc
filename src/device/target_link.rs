//! The link for one target, planned: what the cache, the compiler and the image's linker work from.

use super::abi::{CODE_MODEL, CODE_OBJECT_VERSION, WAVE_FEATURE, amd_registers};
use super::codegen::{self, BackEnd, Machine, OwnTools, Workshop};
use super::environment::Environment;
use super::plan::{self, PartId, Plan, Rules};
use super::program::{Agreed, Libraries, Program};
use super::settings::Settings;
use crate::cli::controls::Pipeline;
use crate::image::kernel_name;
use crate::report::diagnostics;
use crate::select::{Group, TargetId, Vendor};
use crate::toolchain::cuda_tool;
use anyhow::{Result, bail};
use std::path::PathBuf;

pub struct TargetLink {
    pub id: TargetId,
    /// The prefix of the names of this target's intermediate files.
    pub stem: String,
    pub settings: Settings,
    pub program: Program,
    pub agreed: Agreed,
    pub machine: Machine,
    pub ptxas: Option<PathBuf>,
    /// The programs that compile its parts, if libLLVM does not.
    pub tools: Option<OwnTools>,
    pub plan: Plan,
}

impl TargetLink {
    pub fn new(environment: &Environment, group: &Group) -> Result<TargetLink> {
        let (session, id) = (environment.session, &group.target);
        let mut settings = Settings::new(session.options, id);
        let libraries = Libraries { environment, target: id, settings: &settings };
        let (mut units, for_nvlink) = libraries.complete(group.inputs.clone())?;
        settings.linker_arguments.extend(for_nvlink.into_iter().map(Into::into));
        units.iter_mut().for_each(|unit| unit.follow_options(&settings));
        let program = Program::new(units)?;
        let agreed = Agreed::of(&program, id)?;
        let machine = machine(id, &program, &agreed, &settings, session.options.embed_bitcode)?;
        let ptxas = (machine.back_end == BackEnd::Nvptx).then(|| ptxas(&settings)).transpose()?;
        let tools = OwnTools::choose(environment, &machine)?;
        if tools.is_some() && settings.optimization.code.remarks.recorded.take().is_some() {
            diagnostics::warning(format_args!(
                "{id}: the compiler's own tools keep no optimization record: use -Rpass, or --code-generator=library"
            ));
        }
        // A command line from ROCm's driver may be replayed with an LLVM that lacks ROCm's post-link pipeline.
        let is_unknown = |pipeline: &mut Pipeline| {
            *pipeline == Pipeline::PostLink && !codegen::has_post_link_pipeline(environment, tools.as_ref(), &machine)
        };
        settings.optimization.code.pipeline.take_if(is_unknown);
        let plan = plan::plan(&program, &rules(environment, &settings, &machine, &agreed));

        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
        let stem = format!("{}.{}", id.triple, id.arch()).replace(|c| !is_plain(c), "_");
        ["part", "input"].iter().try_for_each(|kind| session.remove_saved(&format!("{stem}.{kind}")))?;
        Ok(TargetLink { id: id.clone(), stem, settings, program, agreed, machine, ptxas, tools, plan })
    }

    /// The tools that compile its parts. `stem` starts the names of their files.
    pub fn workshop<'a>(&'a self, environment: &'a Environment, stem: String) -> Workshop<'a> {
        let (ptxas, tools) = (self.ptxas.as_deref(), self.tools.as_ref());
        Workshop { session: environment.session, llvm: environment.toolchain.llvm, ptxas, tools, stem }
    }

    /// What messages call a part.
    pub fn describe(&self, id: PartId) -> String {
        let (part, program) = (&self.plan.parts[id], &self.program);
        let named = [&part.kernels, &part.calls.entries, part.filled.as_slice()].concat();
        let origin = named.first().map(|&node| format!(" from {}", program.origin(node))).unwrap_or_default();
        let names = diagnostics::some_of(named.iter().map(|&node| kernel_name(&program.symbol(node).name)));
        format!("{} part {id}{origin} ({})", self.id, if names.is_empty() { "no kernels" } else { &names })
    }
}

fn rules(environment: &Environment, settings: &Settings, machine: &Machine, agreed: &Agreed) -> Rules {
    let is_amdgcn = machine.back_end == BackEnd::Amdgcn;
    let can_size_kernels = || {
        amd_registers::are_known(&machine.processor)
            && agreed.flags.get(CODE_OBJECT_VERSION).is_none_or(|&version| version >= 500)
    };
    let is_usual = settings.optimization.suits_functions_apart();
    Rules {
        partition: environment.session.options.partition,
        compiles_functions_apart: is_usual && machine.back_end != BackEnd::Jit && (!is_amdgcn || can_size_kernels()),
        is_amdgcn,
        infers_bounds: environment.toolchain.llvm.major >= 20,
    }
}

fn machine(
    id: &TargetId,
    program: &Program,
    agreed: &Agreed,
    settings: &Settings,
    embeds_bitcode: bool,
) -> Result<Machine> {
    let (back_end, features) = match id.vendor() {
        // Each function carries its own features.
        Some(Vendor::Cpu) => (BackEnd::Cpu, String::new()),
        _ if id.processor.is_empty() => bail!("no input says which GPU its code is for: compile with --offload-arch"),
        Some(Vendor::Amd) => (BackEnd::Amdgcn, amdgcn_features(id, agreed)),
        Some(Vendor::Nvidia) => (BackEnd::Nvptx, newest_ptx(program)),
        None => bail!(
            "offlink links for NVIDIA, AMD and the CPU, and this device is none of them: link it with the stock wrapper"
        ),
    };
    // The inputs decide the wave size, so a feature that sets it is ignored here.
    let further = settings.features.iter().filter(|feature| !feature.contains(&WAVE_FEATURE[1..]));
    let all = features.split(',').chain(further.map(String::as_str)).filter(|feature| !feature.is_empty());
    let features = Vec::from_iter(all).join(",");
    let back_end = if embeds_bitcode && back_end != BackEnd::Cpu { BackEnd::Jit } else { back_end };
    let code_model = agreed.flags.get(CODE_MODEL).copied().filter(|_| back_end == BackEnd::Cpu);
    Ok(Machine { triple: id.triple.clone(), processor: id.processor.clone(), features, code_model, back_end })
}

fn amdgcn_features(id: &TargetId, agreed: &Agreed) -> String {
    let feature = |setting: &String| match setting.strip_suffix('-') {
        Some(name) => format!("-{name}"),
        None => format!("+{}", setting.trim_end_matches('+')),
    };
    id.settings.iter().map(feature).chain(agreed.wave_feature.clone()).collect::<Vec<_>>().join(",")
}

/// The newest PTX version that an input asks for, such as `+ptx85`.
fn newest_ptx(program: &Program) -> String {
    let features = program.units.iter().flat_map(|unit| &unit.input.features);
    let newest = features.filter_map(|feature| feature.strip_prefix("+ptx")?.parse::<u32>().ok()).max();
    newest.map(|version| format!("+ptx{version}")).unwrap_or_default()
}

fn ptxas(settings: &Settings) -> Result<PathBuf> {
    match &settings.ptxas {
        Some(chosen) if chosen.is_file() => Ok(chosen.clone()),
        _ => cuda_tool("ptxas", settings.cuda_path.as_deref()),
    }
}
