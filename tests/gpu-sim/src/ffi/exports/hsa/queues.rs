//! Queues of packets.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::{array, ptr};

use anyhow::anyhow;

use super::replies::{Status, give};
use super::signals::{Signal, in_turn, wait_for_all};
use crate::amdgcn::{PACKET_SIZE, Packet};
use crate::ffi::exports::parameters::Out;
use crate::ffi::exports::session::{stop, with_session};
use crate::memory::read_value;

#[repr(C, align(64))]
struct Slot([AtomicU8; PACKET_SIZE]);

/// Its first fields, up to `id`, are those of `hsa_queue_t`.
#[repr(C)]
struct Queue {
    kind: u32,
    features: u32,
    first_slot: &'static Slot,
    doorbell: &'static Signal,
    size: u32,
    id: u64,
    slots: &'static [Slot],
    written: AtomicU64,
    read: AtomicU64,
}

impl Queue {
    fn run_up_to(&self, last: u64) {
        const DISPATCH: u8 = 2;
        const BARRIER_AND: u8 = 3;
        for index in self.read.load(SeqCst)..=last {
            let slot = &self.slots[index as usize % self.slots.len()];
            let bytes = array::from_fn(|offset| slot.0[offset].load(SeqCst));
            let signal_at = |offset: usize| {
                // SAFETY: such a field is null or a signal's handle, and signals are never freed.
                unsafe {
                    ptr::with_exposed_provenance::<Signal>(read_value(&bytes[offset..offset + 8]) as usize).as_ref()
                }
            };
            match bytes[0] {
                DISPATCH => with_session(|session| {
                    let outcome = session.device.dispatch(&Packet(bytes), None);
                    session.finish(outcome)
                }),
                BARRIER_AND => wait_for_all([8, 16, 24, 32, 40].into_iter().filter_map(signal_at)),
                other => stop(anyhow!("unknown kind of packet: {other}")),
            }
            self.read.store(index + 1, SeqCst);
            signal_at(56).inspect(|completion| completion.subtract(1));
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_create(
    _agent: u64,
    size: u32,
    kind: u32,
    _on_error: usize,
    _data: usize,
    _scratch_size: u32,
    _lds_size: u32,
    result: Out<&'static Queue>,
) -> Status {
    let slots = &*Vec::from_iter((0..size).map(|_| Slot(array::from_fn(|_| 0.into())))).leak();
    let (doorbell, [written, read]) = (&*Box::leak(Box::<Signal>::default()), Default::default());
    let queue = Queue { kind, features: 1, first_slot: &slots[0], doorbell, size, id: 0, slots, written, read };
    let queue = &*Box::leak(Box::new(queue));
    doorbell.on_store.get_or_init(|| Box::new(move |last| in_turn(move || queue.run_up_to(last as u64))));
    give(result, queue)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_relaxed(queue: &Queue, count: u64) -> u64 {
    queue.written.fetch_add(count, SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(queue: &Queue) -> u64 {
    queue.read.load(SeqCst)
}
