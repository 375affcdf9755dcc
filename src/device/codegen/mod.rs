//! Compiles one part, from its request alone. `compile` has the steps in order.

mod crossing;
mod interface;
mod messages;
mod openmp;
mod optimize;
mod own_tools;
mod pipeline_text;
mod places;
mod ptxas;
mod request;
mod specialize;
mod supply;
mod turns;
mod workarounds;

pub use interface::{Interface, Needs};
pub use messages::{Message, RemarkFilter, in_users_terms};
pub use own_tools::{OwnTools, has_post_link_pipeline};
pub use pipeline_text::print_pipeline;
pub use request::*;

use crate::ffi::llvm::{Context, FileType, Llvm, Module, StructorList, TargetMachine};
use crate::report::timing;
use crate::session::Session;
use anyhow::{Result, ensure};
use own_tools::Children;
use std::path::Path;
use workarounds::{computed_gotos, cycles, long_doubles, structor_kernels};

/// What compiling a request needs from this machine: the tools that the request names only by hash, and a place for
/// files. Nothing else in it may affect the result.
pub struct Workshop<'a> {
    pub session: &'a Session<'a>,
    pub llvm: &'a Llvm,
    pub ptxas: Option<&'a Path>,
    pub tools: Option<&'a OwnTools>,
    /// The prefix of the names of the part's files.
    pub stem: String,
}

/// Also returns the PTX, if there is any and it is to be saved.
pub fn compile(workshop: &Workshop, request: &CompileRequest) -> Result<(Compiled, Option<Vec<u8>>)> {
    let (Workshop { session, llvm, stem, .. }, CompileRequest { method, bitcode, contents, neighbours }) =
        (workshop, request);
    let optimization = &method.options.optimization;
    ensure!(llvm.has_options(&method.options.llvm), "LLVM's options are not those of the request");
    // A context of its own, so that nothing but the bitcode can decide the result.
    let context = Context::new(llvm);
    context.discard_value_names();
    let wanted_remarks = RemarkFilter::new(&optimization.code.remarks)?;
    let mut warnings = Vec::new();
    let mut module = timing::step("import", || context.parse_bitcode(bitcode))?;
    let children = workshop.tools.map(|tools| Children::new(session, tools, &method.machine, &method.options));
    let machine = match &children {
        Some(children) => TargetMachine::served_by(children, method.target_machine(llvm).ok(), &module),
        None => method.target_machine(llvm)?,
    };
    timing::step("import", || {
        specialize::specialize(&context, &machine, &mut module)?;
        if optimization.is_amdgcn {
            warnings = turns::give(&context, &machine, &mut module)?;
        }
        crossing::before_optimizing(&module, neighbours);
        module.verify()
    })?;
    session.save(&format!("{stem}.bc"), || bitcode.to_vec())?;

    timing::step("optimize", || optimize::run(&machine, &mut module, optimization))?;
    let mut findings = crossing::before_generating(&module, neighbours, &method.machine);
    session.save(&format!("{stem}.opt.bc"), || module.to_bitcode())?;
    if optimization.is_amdgcn {
        computed_gotos::refuse(&module)?;
    }
    if matches!(method.machine.back_end, BackEnd::Amdgcn | BackEnd::Nvptx) {
        long_doubles::refuse(&module)?;
    }
    if method.machine.back_end == BackEnd::Nvptx {
        cycles::open(&mut module, bitcode);
    }

    structor_kernels::permit(&machine, &mut module);
    if !contents.is_empty() {
        module.fill_only_variable(contents)?;
    }
    let mut code = timing::step("generate code", || emit(method.machine.back_end, &machine, module))?;
    let messages =
        warnings.into_iter().map(Message::Warning).chain(messages::take(&context, &wanted_remarks)).collect();
    crossing::after_generating(&mut code, &mut findings, &method.machine)?;
    let ptx = (workshop.ptxas.is_some() && session.options.save_temps).then(|| code.clone());
    let mut object = assemble(workshop, method, neighbours.register_limit, code)?;
    children.iter().for_each(|children| children.add_messages_to(&mut object.messages));
    Ok((Compiled { object, messages, entries: findings.entries, kernel_needs: findings.kernel_needs }, ptx))
}

fn emit(back_end: BackEnd, machine: &TargetMachine, mut module: Module) -> Result<Vec<u8>> {
    match back_end {
        BackEnd::Jit => Ok(module.to_bitcode()),
        BackEnd::Nvptx => Ok(structor_kernels::declare(
            cycles::close(machine.emit(module, FileType::Assembly)?),
            machine.llvm_major(),
        )),
        BackEnd::Cpu | BackEnd::Amdgcn => {
            if back_end == BackEnd::Amdgcn && StructorList::BOTH.iter().any(|&list| !module.structors(list).is_empty())
            {
                // The pass adds the kernels that walk the lists, so it must see them before they become sections.
                machine.run_passes(&mut module, "amdgpu-lower-ctor-dtor")?;
            }
            module.move_structors_to_sections()?;
            machine.emit(module, FileType::Object)
        }
    }
}

/// Makes an object of what the code generator wrote.
pub fn assemble(
    workshop: &Workshop,
    method: &Method,
    register_limit: Option<u32>,
    code: Vec<u8>,
) -> Result<PartObject> {
    match workshop.ptxas {
        Some(program) => ptxas::assemble(workshop.session, program, method, register_limit, &workshop.stem, &code),
        None => Ok(PartObject { bytes: code, ..PartObject::default() }),
    }
}
