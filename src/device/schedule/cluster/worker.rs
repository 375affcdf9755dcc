//! `offlink worker`: compiles the requests of a link on another machine, until its standard input ends.

use super::exchange::{self, ReceivedParcel, TargetSetup, WorkerSetup};
use super::lines::{self, HEARTBEAT, News, WorkOrder, WorkerId, WorkerReport};
use crate::cache::Key;
use crate::cli::{Options, path_in};
use crate::device::codegen::{self, OwnTools, Workshop};
use crate::device::fingerprint::SOURCE_HASH;
use crate::device::schedule::method;
use crate::ffi::llvm::Llvm;
use crate::report::print;
use crate::session::{Session, cleanup};
use crate::toolchain::LIBRARY_VARIABLE;
use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::{Mutex, RwLock};
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::mpsc;
use std::{env, fs, io, process, thread};

/// Slurm need not confine a task to the cores that it has granted. The first that is set counts.
const GRANTED_CORES: [&str; 2] = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"];

struct Worker<'a> {
    session: &'a Session<'a>,
    llvm: &'a Llvm,
    folder: &'a Path,
    targets: &'a [TargetSetup],
    /// Locked for reading while a part is compiled, and for writing to change LLVM's options.
    options: RwLock<()>,
}

pub fn run(folder: &Path, setup: &str, source_hash: &str) -> Result<()> {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned();
    let granted = GRANTED_CORES.iter().find_map(|name| env::var(name).ok()?.parse::<NonZeroUsize>().ok());
    let options =
        Options { threads: granted.into_iter().chain(thread::available_parallelism()).min(), ..Options::default() };
    Session::run_worker(&options, |session| {
        let refusal = || format!("the worker on {host} refuses");
        let (llvm, targets) = accept(session, folder, setup, source_hash).with_context(refusal)?;
        session
            .in_parallel(|| Worker { session, llvm, folder, targets: &targets, options: RwLock::new(()) }.serve(&host))
    })
}

/// Hashes this machine's tools as the link did, and refuses to work if any differs that could affect the result.
fn accept(session: &Session, folder: &Path, setup: &str, source: &str) -> Result<(&'static Llvm, Vec<TargetSetup>)> {
    // Before anything is read whose format may differ.
    ensure!(source == SOURCE_HASH, "its offlink is not the link's: install the same one there");
    let WorkerSetup { current_folder, libllvm, targets } = postcard::from_bytes(&exchange::read(folder, setup)?)?;
    // Only relative paths need it, and those are checked below.
    let _ = env::set_current_dir(current_folder);
    let path = path_in(LIBRARY_VARIABLE).unwrap_or(libllvm.into());
    let llvm = Llvm::load(&path, cleanup::llvm_failed)
        .with_context(|| format!("cannot load {} (set {LIBRARY_VARIABLE} to its place there)", path.display()))?;
    for (at, target) in targets.iter().enumerate() {
        let (tools, wanted) = (OwnTools::of_programs(&target.programs), &target.method);
        let workshop = workshop(session, llvm, target, tools.as_ref(), format!("target{at}"));
        let own = method::with_tools_of(&workshop, wanted.machine.clone(), wanted.options.clone())?;
        ensure!(
            Key::of(&own) == Key::of(wanted),
            "between the link's machine and this one, {}: install the same tools on both, and share the files that \
             options name",
            method::changes(wanted, &own).join(" and ")
        );
    }
    Ok((llvm, targets))
}

fn workshop<'a>(
    session: &'a Session,
    llvm: &'a Llvm,
    target: &'a TargetSetup,
    tools: Option<&'a OwnTools>,
    stem: String,
) -> Workshop<'a> {
    Workshop { session, llvm, ptxas: target.ptxas.as_deref().map(Path::new), tools, stem }
}

fn tell(worker: WorkerId, news: News) {
    // If the link has gone, the input ends too.
    let _ = print(lines::write(&WorkerReport { worker, news }));
}

impl Worker<'_> {
    /// Ends the process if a part fails. The link then has the part compiled elsewhere, and at last says why itself.
    fn serve(&self, host: &str) -> Result<()> {
        let id = RandomState::new().hash_one((host, process::id()));
        let (sender, orders) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let own = lines::read::<WorkOrder>(io::stdin().lock()).flatten().filter(|order| order.worker == id);
            own.for_each(|order| _ = sender.send(order));
            // Nobody waits for what is still being compiled.
            cleanup::leave_at_once(None)
        })?;
        let (threads, memory) = (rayon::current_num_threads(), self.session.memory_for_parts());
        tell(id, News::Ready { host: host.to_owned(), threads, memory });
        thread::Builder::new().spawn(move || {
            loop {
                thread::sleep(HEARTBEAT);
                tell(id, News::Alive);
            }
        })?;
        let orders = Mutex::new(orders);
        let next = || orders.lock().recv();
        rayon::broadcast(|_| {
            while let Ok(order) = next() {
                match cleanup::doing(format!("compiling a part on {host}"), || self.compile(&order)) {
                    Ok(result) => tell(id, News::Compiled { number: order.number, result }),
                    Err(error) => cleanup::leave_at_once(Some(format!("{error:#}"))),
                }
            }
        });
        Ok(())
    }

    /// Returns the name of the result's file.
    fn compile(&self, order: &WorkOrder) -> Result<String> {
        let bytes = exchange::read(self.folder, &order.request)?;
        let ReceivedParcel { target, request } = postcard::from_bytes(&bytes)?;
        let target = self.targets.get(target).filter(|own| Key::of(&own.method) == Key::of(&request.method));
        let target = target.ok_or_else(|| anyhow!("the request is for other tools than were checked"))?;
        let _steady_options = loop {
            let reading = self.options.read();
            if self.llvm.has_options(&request.method.options.llvm) {
                break reading;
            }
            drop(reading);
            let _alone = self.options.write();
            self.llvm.set_options(&request.method.options.llvm)?;
        };
        let (tools, stem) = (OwnTools::of_programs(&target.programs), format!("worker.part{}", order.number));
        let workshop = workshop(self.session, self.llvm, target, tools.as_ref(), stem.clone());
        let (compiled, _) = codegen::compile(&workshop, &request)?;
        // A node's temporary folder is often in its memory.
        for extension in ["ptx", "cubin"].into_iter().filter(|_| target.ptxas.is_some()) {
            let _ = fs::remove_file(self.session.file(&format!("{stem}.{extension}"))?);
        }
        exchange::write(self.folder, &format!("result{}", order.number), &compiled)
    }
}
