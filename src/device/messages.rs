//! What LLVM says about a part. Messages are values, so that a cached part shows the same as a fresh one.

use super::optimize::Optimization;
use super::settings::Settings;
use crate::ffi::llvm::Context;
use crate::select::TargetId;
use crate::session::{Session, diagnostics};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub enum Message {
    Warning(String),
}

impl Message {
    pub fn map_text(self, change: impl Fn(&str) -> String) -> Message {
        match self {
            Message::Warning(text) => Message::Warning(change(&text)),
        }
    }
}

pub struct Listener<'c> {
    context: &'c Context,
}

impl<'c> Listener<'c> {
    pub fn start(_session: &Session, context: &'c Context, _optimization: &Optimization) -> Result<Self> {
        Ok(Listener { context })
    }

    pub fn finish(self) -> Result<Vec<Message>> {
        Ok(self.context.take_warnings().into_iter().map(Message::Warning).collect())
    }
}

/// Shows the messages of all of a target's parts, which come in the order of the parts.
pub fn report(_session: &Session, target: &TargetId, _settings: &Settings, messages: Vec<Message>) -> Result<()> {
    for Message::Warning(text) in messages {
        diagnostics::warning(format_args!("{target}: {text}"));
    }
    Ok(())
}
