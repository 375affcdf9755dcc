//! What an instruction does, as a closure.

use anyhow::Result;

use crate::amdgcn::access::Context;
use crate::amdgcn::wave::Wave;

/// Where the wave goes after a step.
pub enum Flow {
    Next,
    Jumped,
    Barrier,
    End,
}

/// When it runs, the wave's `pc` is already that of the next instruction.
pub type Step = Box<dyn Fn(&mut Wave, &mut Context) -> Result<Flow> + Send>;

/// A step after which the next instruction follows.
pub fn step(action: impl Fn(&mut Wave, &mut Context) -> Result<()> + Send + 'static) -> Result<Step> {
    Ok(Box::new(move |wave, context| action(wave, context).map(|()| Flow::Next)))
}

/// A step that touches only registers.
pub fn plain_step(action: impl Fn(&mut Wave) + Send + 'static) -> Result<Step> {
    step(move |wave, _| {
        action(wave);
        Ok(())
    })
}
