//! Signals, and the thread that does the device's work.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Condvar, LazyLock, Mutex, OnceLock};
use std::thread;

use super::replies::{SUCCESS, Status, give_leaked};
use crate::ffi::exports::parameters::Out;

type Work = Box<dyn FnOnce() + Send>;

/// One thread does all work in the order in which it was given, and work waits only for what came before it.
/// The caller cannot do it, because libomptarget 19 answers a kernel's `printf` on the thread that waits for it.
pub fn in_turn(work: impl FnOnce() + Send + 'static) {
    static WORKER: LazyLock<Sender<Work>> = LazyLock::new(|| {
        let (sender, receiver) = channel::<Work>();
        thread::spawn(move || receiver.into_iter().for_each(|work| work()));
        sender
    });
    WORKER.send(Box::new(work)).expect("the simulator has not panicked");
}

#[derive(Default)]
pub struct Signal {
    value: AtomicI64,
    sleepers: (Mutex<()>, Condvar),
    /// What a queue does when this, its doorbell, is set.
    pub on_store: OnceLock<Box<dyn Fn(i64) + Send + Sync>>,
}

impl Signal {
    pub fn subtract(&self, amount: i64) {
        self.value.fetch_sub(amount, SeqCst);
        self.wake();
    }

    fn wake(&self) {
        // With the lock held, no waiter is between its test of the value and its sleep.
        let _guard = self.sleepers.0.lock();
        self.sleepers.1.notify_all();
    }

    fn wait(&self, condition: u32, other: i64) -> i64 {
        let mut guard = self.sleepers.0.lock().expect("nothing here panics");
        loop {
            let value = self.value.load(SeqCst);
            if [value == other, value != other, value < other, value >= other][condition as usize] {
                return value;
            }
            guard = self.sleepers.1.wait(guard).expect("nothing here panics");
        }
    }
}

pub fn wait_for_all<'a>(signals: impl IntoIterator<Item = &'a Signal>) {
    const EQUAL: u32 = 0;
    for signal in signals {
        signal.wait(EQUAL, 0);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_create(value: i64, _count: u32, _consumers: usize, signal: Out<&'static Signal>) -> Status {
    give_leaked(signal, Signal { value: value.into(), ..Signal::default() })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_create(value: i64, _: u32, _: usize, _flags: u64, signal: Out<&'static Signal>) -> Status {
    hsa_signal_create(value, 0, 0, signal)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_load_scacquire(signal: &Signal) -> i64 {
    signal.value.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_screlease(signal: &Signal, value: i64) {
    signal.value.store(value, SeqCst);
    signal.wake();
    signal.on_store.get().inspect(|action| action(value));
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_relaxed(signal: &Signal, value: i64) {
    hsa_signal_store_screlease(signal, value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_subtract_screlease(signal: &Signal, amount: i64) {
    signal.subtract(amount);
}

/// A time limit is only a hint.
#[unsafe(no_mangle)]
extern "C" fn hsa_signal_wait_scacquire(signal: &Signal, condition: u32, other: i64, time_limit: u64) -> i64 {
    if time_limit == u64::MAX {
        return signal.wait(condition, other);
    }
    thread::yield_now();
    signal.value.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_async_handler(
    signal: &'static Signal,
    condition: u32,
    other: i64,
    handler: extern "C" fn(i64, usize) -> bool,
    data: usize,
) -> Status {
    in_turn(move || while handler(signal.wait(condition, other), data) {});
    SUCCESS
}
