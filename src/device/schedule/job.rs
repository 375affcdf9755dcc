//! One part on its way from a recipe to an object.

use super::queue::Attempt;
use super::{estimate, llvm_options, neighbours};
use crate::cache::{EntryKind, Key};
use crate::device::abi::Name;
use crate::device::codegen::{self, CompileRequest, Compiled, Interface, Message, Method, Needs, Neighbours, Workshop};
use crate::device::draft::{self, Draft, Names, Placeholders};
use crate::device::environment::Environment;
use crate::device::plan::recipe::{self, Recipe};
use crate::device::plan::{Part, PartId};
use crate::device::program::{InitialValue, Unit};
use crate::device::target_link::TargetLink;
use crate::report::diagnostics::OWN_FAULT;
use crate::report::{diagnostics, timing};
use crate::session::cleanup;
use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;
use std::path::PathBuf;
use std::time::Duration;

/// A part's object, with its real names.
pub struct Finished {
    pub path: PathBuf,
    pub description: String,
    pub is_for_debugger: bool,
    pub messages: Vec<Message>,
    pub tool_messages: String,
    pub kernel_needs: Vec<(Name, Needs)>,
    pub(super) entries: Vec<Interface>,
    pub(super) key: Key,
    /// The hash of the part's `Neighbours`: what it was told of other parts.
    pub(super) neighbours: Key,
    pub(super) is_reused: bool,
}

/// Where a part is compiled, if it must be.
#[derive(Clone, Copy)]
pub enum Venue<'a> {
    Here,
    Remote(&'a dyn Fn(&PartJob, &CompileRequest) -> Attempt<Compiled>),
}

pub struct PartJob<'a> {
    environment: &'a Environment<'a>,
    pub link: &'a TargetLink,
    pub method: &'a Method,
    pub id: PartId,
    pub description: String,
    pub recipe: Recipe,
    sources: Vec<&'a Unit>,
    shortcut: Key,
    bitcode_key: Key,
    placeholders: Placeholders,
    /// The draft, until it is compiled. None if a shortcut gave its hash, so that no draft was made.
    bitcode: Mutex<Option<Vec<u8>>>,
}

impl<'a> PartJob<'a> {
    pub fn new(environment: &'a Environment, link: &'a TargetLink, id: PartId, method: &'a Method) -> Result<Self> {
        let (TargetLink { program, plan, agreed, .. }, partition) = (link, environment.session.options.partition);
        let (recipe, units) = recipe::write(program, &plan.parts[id], &plan.apart, agreed, partition);
        let shortcut = shortcut_key(method, &recipe, names_under(method));
        environment.session.cache()?.prefetch(EntryKind::Shortcut, shortcut, Duration::ZERO);
        Ok(PartJob {
            environment,
            link,
            method,
            id,
            description: link.describe(id),
            shortcut,
            bitcode_key: Key::of(&()),
            recipe,
            sources: units.iter().map(|&unit| &program.units[unit]).collect(),
            placeholders: Placeholders::default(),
            bitcode: Mutex::new(None),
        })
    }

    /// Finds the hash of the draft, by a shortcut or by making the draft. Call this before `key` or `run`.
    pub fn with_key(self) -> Result<Self> {
        let names = names_under(self.method);
        let job = self.with_names(names)?;
        // Only a part that waits for no other can be prefetched now: any other's key depends on its compiled callees.
        let (cache, plan) = (job.environment.session.cache()?, &job.link.plan);
        if cache.has_team() && job.may_be_reused() && neighbours::parts_before(plan, job.part()).is_empty() {
            cache.prefetch(EntryKind::Part, job.key(&neighbours::of(plan, job.part(), |_| &[])), job.worth());
        }
        Ok(job)
    }

    fn with_real_names(self) -> Result<Self> {
        PartJob { shortcut: shortcut_key(self.method, &self.recipe, Names::Real), ..self }.with_names(Names::Real)
    }

    fn with_names(mut self, names: Names) -> Result<Self> {
        let session = self.environment.session;
        if session.options.dry_run {
            return Ok(self);
        }
        let (cache, shortcut) = (session.cache()?, self.shortcut);
        if let Some(known) = cache.get(EntryKind::Shortcut, shortcut) {
            (self.bitcode_key, self.placeholders) = known;
            return Ok(self);
        }
        let Draft { bitcode, placeholders } = self.draft(names)?;
        let bitcode_key = Key(blake3::hash(&bitcode).into());
        cache.share(EntryKind::Shortcut, shortcut, &(bitcode_key, &placeholders));
        Ok(PartJob { bitcode_key, placeholders, bitcode: Mutex::new(Some(bitcode)), ..self })
    }

    fn draft(&self, names: Names) -> Result<Draft> {
        let llvm = self.environment.toolchain.llvm;
        let draft = || draft::draft(llvm, &self.recipe, &self.sources, names);
        let activity = format!("compiling {}", self.description);
        self.environment.session.on_a_core(|| timing::step("draft", || cleanup::doing(activity, draft)))
    }

    pub fn part(&self) -> &Part {
        &self.link.plan.parts[self.id]
    }

    fn initial_value(&self) -> Option<&'a InitialValue> {
        self.link.program.initial_value(self.link.plan.parts[self.id].filled?)
    }

    pub fn key(&self, neighbours: &Neighbours) -> Key {
        CompileRequest::key(self.method, self.bitcode_key, self.initial_value().map(|value| value.digest), neighbours)
    }

    pub fn memory(&self) -> u64 {
        estimate::memory(self.part().cost, self.initial_value().map_or(0, |value| value.bytes.len()))
    }

    /// How much time the link saves if it need not compile the part.
    pub fn worth(&self) -> Duration {
        estimate::time(self.part().cost) / self.environment.session.threads() as u32
    }

    /// False if the user wants to see the part compiled.
    pub fn may_be_reused(&self) -> bool {
        !self.environment.session.options.save_temps && !self.watches_llvm()
    }

    pub fn watches_llvm(&self) -> bool {
        llvm_options::watch_llvm(&self.method.options.llvm)
    }

    /// Gets the part from the cache or compiles it. If another link is compiling it, waits for that link if `waits`,
    /// and otherwise returns `PutOff`.
    pub fn run(&self, neighbours: &Neighbours, waits: bool, venue: Venue) -> Result<Attempt<Finished>> {
        let (session, key) = (self.environment.session, self.key(neighbours));
        if session.options.dry_run {
            self.announce("");
            let object = codegen::assemble(&self.workshop(), self.method, neighbours.register_limit, Vec::new())?;
            let finished = self.finish(Compiled { object, ..Compiled::default() }, neighbours, false)?;
            return Ok(finished.map_or(Attempt::PutOff, Attempt::Done));
        }
        let cache = session.cache()?;
        let cached = || self.may_be_reused().then(|| cache.get::<Compiled>(EntryKind::Part, key))?;
        if waits {
            cache.wait_for(key);
        }
        let found = cached();
        let slot = (found.is_none() && matches!(venue, Venue::Here)).then(|| session.job_slot());
        let claim = found.is_none().then(|| cache.try_claim(key));
        if matches!(claim, Some(None)) && !waits && self.may_be_reused() {
            return Ok(Attempt::PutOff);
        }
        // The other link may have finished between the look-up and the claim.
        let (compiled, is_reused) = match found.or_else(cached) {
            Some(compiled) => (compiled, true),
            None => match self.compile(neighbours, venue)?.done() {
                Ok(compiled) => (compiled, false),
                Err(other) => return Ok(other),
            },
        };
        if is_reused {
            self.announce(", from the cache");
        } else {
            cache.share(EntryKind::Part, key, &compiled);
        }
        drop((claim, slot));
        match self.finish(compiled, neighbours, is_reused)? {
            // The object has a neutral name where it cannot be replaced, so the part is compiled with its real names.
            None => PartJob::new(self.environment, self.link, self.id, self.method)?
                .with_real_names()?
                .run(neighbours, true, venue),
            Some(finished) => Ok(Attempt::Done(finished)),
        }
    }

    fn compile(&self, neighbours: &Neighbours, venue: Venue) -> Result<Attempt<Compiled>> {
        let made = self.bitcode.lock().take();
        let names = if self.placeholders.is_empty() { Names::Real } else { Names::Neutral };
        let bitcode = made.map_or_else(|| self.draft(names).map(|draft| draft.bitcode), Ok)?;
        let contents = self.initial_value().map_or(&[][..], |value| &value.bytes);
        let request = CompileRequest { method: self.method.clone(), bitcode, contents, neighbours: neighbours.clone() };
        if let Venue::Remote(compile) = venue {
            return Ok(compile(self, &request));
        }
        self.announce("");
        let compile = || {
            let placeholders = self.placeholders.clone();
            let reword = move |text: &str| codegen::in_users_terms(&placeholders.restore_text(text));
            let (compiled, ptx) = cleanup::rewording(reword.clone(), || codegen::compile(&self.workshop(), &request))
                .map_err(|error| anyhow!(reword(&format!("{error:#}"))))?;
            if let Some(ptx) = ptx {
                self.environment.session.save(&format!("{}.ptx", self.stem()), || self.placeholders.restore(&ptx))?;
            }
            Ok(Attempt::Done(compiled))
        };
        timing::part(&self.description, || cleanup::doing(format!("compiling {}", self.description), compile))
    }

    /// None if the real names cannot be put into the object.
    fn finish(&self, compiled: Compiled, neighbours: &Neighbours, is_reused: bool) -> Result<Option<Finished>> {
        let Compiled { object, messages, entries, kernel_needs } = compiled;
        let (has, wanted) = (entries.len(), self.part().calls.entries.len());
        ensure!(
            has == wanted || self.environment.session.options.dry_run,
            "{} has lost functions that other parts call. {OWN_FAULT}",
            self.description
        );
        let Some(bytes) = draft::restore_object(&self.placeholders, object.bytes) else { return Ok(None) };
        let name = format!("{}.{}", self.stem(), self.method.machine.back_end.object_extension());
        let restore = |text: &str| self.placeholders.restore_text(text);
        Ok(Some(Finished {
            path: self.environment.session.write(&name, &bytes)?,
            description: self.description.clone(),
            is_for_debugger: object.is_for_debugger,
            messages: messages.into_iter().map(|message| message.map_text(restore)).collect(),
            tool_messages: restore(&object.messages),
            kernel_needs: kernel_needs
                .iter()
                .map(|(name, needs)| (self.placeholders.restore(name).into(), *needs))
                .collect(),
            entries,
            key: self.key(neighbours),
            neighbours: Key::of(neighbours),
            is_reused,
        }))
    }

    fn workshop(&self) -> Workshop<'_> {
        self.link.workshop(self.environment, self.stem())
    }

    fn stem(&self) -> String {
        format!("{}.part{}", self.link.stem, self.id)
    }

    pub fn announce(&self, how: &str) {
        let options = self.environment.session.options;
        if options.verbose || options.dry_run {
            diagnostics::print(format_args!(" # {}{how}", self.description));
        }
    }
}

fn names_under(method: &Method) -> Names {
    if method.keeps_names() { Names::Real } else { Names::Neutral }
}

fn shortcut_key(method: &Method, recipe: &Recipe, names: Names) -> Key {
    Key::of(&(method, recipe, names))
}
