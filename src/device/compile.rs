//! Compiles a part's bitcode to an object.

use super::messages::{Listener, Message};
use super::target::Object;
use super::{Environment, Link, optimize, runtime};
use crate::ffi::llvm::Context;
use crate::report::timing;
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// All that compiling a part gives. It has the names of the bitcode.
#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub object: Object,
    pub messages: Vec<Message>,
}

/// Also returns what the code generator wrote. `stem` starts the names of the part's files.
pub fn compile(environment: &Environment, link: &Link, bitcode: &[u8], stem: &str) -> Result<(Compiled, Vec<u8>)> {
    let (session, llvm, optimization) = (environment.session, environment.toolchain.llvm, &link.settings.optimization);
    let machine = link.machine(llvm)?;
    // A context of its own, so that nothing but the bitcode can decide the result.
    let context = Context::new(llvm);
    context.discard_value_names();
    let listener = Listener::start(&context, optimization)?;
    let mut module = timing::step("import", || {
        let mut module = context.parse_bitcode(bitcode)?;
        runtime::specialize(llvm, &context, &machine, &mut module)?;
        module.verify().map(|()| module)
    })?;
    session.save(&format!("{stem}.bc"), || bitcode.to_vec())?;

    timing::step("optimize", || optimize::run(&machine, &mut module, optimization))?;
    session.save(&format!("{stem}.opt.bc"), || module.to_bitcode())?;

    let code = timing::step("generate code", || link.target.emit(&machine, module))?;
    let messages = listener.finish()?;
    Ok((Compiled { object: link.target.assemble(session, stem, &code)?, messages }, code))
}
