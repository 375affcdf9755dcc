//! One part on its way from a recipe to an object.

use super::{Finished, Identity};
use crate::cache::{Key, Kind};
use crate::device::compile::{self, Compiled};
use crate::device::draft::{self, Draft, Names};
use crate::device::neutral::Fields;
use crate::device::plan::Part;
use crate::device::recipe::{self, Recipe};
use crate::device::target::Assembler;
use crate::device::{Environment, Link};
use crate::report::{diagnostics, timing};
use crate::select::DeviceInput;
use crate::session::cleanup;
use anyhow::{Result, anyhow};
use std::sync::{Mutex, PoisonError};

pub struct Job<'a> {
    environment: &'a Environment<'a>,
    pub link: &'a Link,
    pub identity: &'a Identity,
    index: usize,
    pub description: String,
    pub recipe: Recipe,
    pub sources: Vec<&'a DeviceInput>,
    pub key: Key,
    fields: Fields,
    /// None where a shortcut gave the key.
    bitcode: Mutex<Option<Vec<u8>>>,
}

impl<'a> Job<'a> {
    pub fn new(environment: &'a Environment, link: &'a Link, index: usize, identity: &'a Identity) -> Result<Self> {
        let (recipe, units) = recipe::write(&link.graph, &link.parts[index], environment.session.options.partition);
        let job = Job {
            environment,
            link,
            identity,
            index,
            description: link.describe(index),
            key: Key::of(&()),
            recipe,
            sources: units.iter().map(|&unit| &link.graph.units[unit].input).collect(),
            fields: Fields::default(),
            bitcode: Mutex::new(None),
        };
        job.with_key(if link.target.keeps_names() { Names::Real } else { Names::Neutral })
    }

    fn with_key(mut self, names: Names) -> Result<Self> {
        let session = self.environment.session;
        if session.options.dry_run {
            return Ok(self);
        }
        let (cache, shortcut) = (session.cache()?, Key::of(&(self.identity, &self.recipe, names)));
        if let Some(known) = cache.get(Kind::Shortcut, shortcut) {
            (self.key, self.fields) = known;
            return Ok(self);
        }
        let Draft { bitcode, fields } = {
            let _slot = session.job_slot();
            self.draft(names)?
        };
        let key = Key::of(&(self.identity, &bitcode));
        cache.put(Kind::Shortcut, shortcut, &(key, &fields));
        Ok(Job { key, fields, bitcode: Mutex::new(Some(bitcode)), ..self })
    }

    fn draft(&self, names: Names) -> Result<Draft> {
        let llvm = self.environment.toolchain.llvm;
        let draft = || draft::draft(llvm, &self.link.machine(llvm)?, &self.recipe, &self.sources, names);
        timing::step("import", || cleanup::doing(format!("compiling {}", self.description), draft))
    }

    pub fn part(&self) -> &Part {
        &self.link.parts[self.index]
    }

    /// None if the user wants to see the part compiled.
    pub fn key_to_look_up(&self) -> Option<Key> {
        (!self.environment.session.options.save_temps && !self.identity.watches_llvm).then_some(self.key)
    }

    /// None if another link is compiling the part and this one `waits` not.
    pub fn run(&self, waits: bool) -> Result<Option<Finished>> {
        let session = self.environment.session;
        if session.options.dry_run {
            self.announce("");
            let object = self.link.target.assemble(session, &self.stem(), &[])?;
            return self.finish(Compiled { object, messages: Vec::new() }, false);
        }
        let cache = session.cache()?;
        let cached = || cache.get::<Compiled>(Kind::Part, self.key_to_look_up()?);
        if waits {
            cache.wait_for(self.key);
        }
        let found = cached();
        let _slot = found.is_none().then(|| session.job_slot());
        let claim = found.is_none().then(|| cache.try_claim(self.key));
        if matches!(claim, Some(None)) && !waits && self.key_to_look_up().is_some() {
            return Ok(None);
        }
        // The other link may have finished between the look-up and the claim.
        let (compiled, is_reused) = match found.or_else(cached) {
            Some(compiled) => (compiled, true),
            None => (self.compile()?, false),
        };
        if is_reused {
            self.announce(", from the cache");
        } else {
            cache.put(Kind::Part, self.key, &compiled);
        }
        drop((claim, _slot));
        match self.finish(compiled, is_reused)? {
            None => Job::new(self.environment, self.link, self.index, self.identity)?.with_key(Names::Real)?.run(true),
            finished => Ok(finished),
        }
    }

    fn compile(&self) -> Result<Compiled> {
        self.announce("");
        let made = self.bitcode.lock().unwrap_or_else(PoisonError::into_inner).take();
        let names = if self.fields.is_empty() { Names::Real } else { Names::Neutral };
        let bitcode = made.map_or_else(|| self.draft(names).map(|draft| draft.bitcode), Ok)?;
        let compile = || {
            let (compiled, code) = compile::compile(self.environment, self.link, &bitcode, &self.stem())
                .map_err(|error| anyhow!(self.fields.restore_text(&format!("{error:#}"))))?;
            if let Some(Assembler { source_extension, .. }) = self.link.target.assembler() {
                self.environment
                    .session
                    .save(&format!("{}.{source_extension}", self.stem()), || self.fields.restore(&code))?;
            }
            Ok(compiled)
        };
        timing::part(&self.description, || cleanup::doing(format!("compiling {}", self.description), compile))
    }

    /// None if the real names cannot be put into the object.
    fn finish(&self, Compiled { object, messages }: Compiled, is_reused: bool) -> Result<Option<Finished>> {
        let Some(bytes) = self.fields.restore_object(&object.bytes) else { return Ok(None) };
        let name = format!("{}.{}", self.stem(), self.link.target.object_extension());
        let restore = |text: &str| self.fields.restore_text(text);
        Ok(Some(Finished {
            path: self.environment.session.write(&name, &bytes)?,
            is_for_debugger: object.is_for_debugger,
            messages: messages.into_iter().map(|message| message.map_text(restore)).collect(),
            tool_messages: restore(&object.messages),
            is_reused,
        }))
    }

    fn stem(&self) -> String {
        format!("{}.part{}", self.link.stem, self.index)
    }

    fn announce(&self, how: &str) {
        let options = self.environment.session.options;
        if options.verbose || options.dry_run {
            diagnostics::print(format_args!(" # {}{how}", self.description));
        }
    }
}
