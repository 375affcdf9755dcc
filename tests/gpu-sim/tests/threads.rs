//! Barriers, warps, atomics, the order of threads, and the counts.

mod common;

use std::collections::BTreeSet;

use common::{Gpu, kernel, run};
use gpu_sim::Counts;

/// Runs `body`, which leaves each thread's result in `%r0`, in several orders. All must give `expected`.
#[track_caller]
fn check(threads: u32, body: &str, expected: impl Fn(u64) -> u64) {
    for seed in 0..4 {
        let results = run_seeded(seed, 1, threads, &format!("{body} st.u32 [%mine], %r0;"));
        assert_eq!(results, (0..threads.into()).map(&expected).collect::<Vec<_>>(), "seed {seed}");
    }
}

fn run_seeded(seed: u64, blocks: u32, threads: u32, body: &str) -> Vec<u64> {
    Gpu::load(seed, &[&kernel("k", body)]).unwrap().run("k", blocks, threads).unwrap()
}

#[test]
fn a_barrier_publishes_shared_memory() {
    let body = |barrier| {
        format!(
            ".shared .u32 s; setp.eq.u32 %p0, %t, 69; @%p0 st.shared.u32 [s], 42; {barrier} ld.shared.u32 %r0, [s];"
        )
    };
    check(70, &body("bar.sync 0;"), |_| 42);
    assert_eq!(run(70, &(body("") + "st.u32 [%mine], %r0;")).unwrap()[0], 0xA5A5_A5A5);
}

#[test]
fn shared_memory_is_garbage_in_every_block() {
    let body = ".shared .u32 s; ld.shared.u32 %r0, [s]; st.shared.u32 [s], 0; red.add.u32 [%mine], %r0;";
    assert_eq!(run_seeded(0, 5, 1, body), [u64::from(0xA5A5_A5A5u32.wrapping_mul(5))]);
}

#[test]
fn exited_threads_count_as_arrived() {
    check(70, "setp.ge.u32 %p0, %t, 5; @%p0 exit; bar.sync 0; mov.u32 %r0, 1;", |t| (t < 5).into());
}

#[test]
fn a_counted_barrier_leaves_out_other_warps() {
    let body = "setp.lt.u32 %p0, %t, 64; mov.u32 %r0, 0; @%p0 bar.red.popc.u32 %r0, 7, 64, %p0; barrier.sync 8;";
    check(96, body, |t| if t < 64 { 64 } else { 0 });
}

#[test]
fn a_producer_arrives_without_waiting() {
    let body = ".shared .u32 s; setp.lt.u32 %p0, %t, 32; @%p0 st.shared.u32 [s], 9; @%p0 bar.arrive 1, 64;
                @!%p0 bar.sync 1, 64; ld.shared.u32 %r0, [s];";
    check(64, body, |_| 9);
}

#[test]
fn barrier_reductions() {
    let vote = "setp.lt.u32 %p0, %t, 39;";
    check(40, &format!("{vote} bar.red.popc.u32 %r0, 0, !%p0;"), |_| 1);
    check(40, &format!("{vote} bar.red.and.pred %p1, 0, %p0; selp.u32 %r0, 1, 2, %p1;"), |_| 2);
    check(40, &format!("{vote} bar.red.or.pred %p1, 0, !%p0; selp.u32 %r0, 1, 2, %p1;"), |_| 1);
}

#[test]
fn shuffles() {
    check(64, "shfl.sync.down.b32 %r0, %t, 3, 31, -1;", |t| if t % 32 < 29 { t + 3 } else { t });
    check(64, "shfl.sync.up.b32 %r0, %t, 2, 0, -1;", |t| if t % 32 >= 2 { t - 2 } else { t });
    check(64, "shfl.sync.bfly.b32 %r0, %t, 5, 31, -1;", |t| t ^ 5);
    // 0x1800 splits the warp into segments of eight.
    check(64, "shfl.sync.idx.b32 %r0, %t, 2, 0x181F, -1;", |t| t / 8 * 8 + 2);
    check(32, "shfl.sync.down.b32 %r1|%p0, %t, 1, 0x181F, -1; selp.u32 %r0, 1, 0, %p0;", |t| (t % 8 != 7).into());
    check(5, "shfl.sync.idx.b32 %r0, %t, 4, 31, -1;", |_| 4);
}

#[test]
fn votes_and_matches() {
    let odd = "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 1;";
    let as_number = "selp.u32 %r0, 1, 0, %p1;";
    check(33, &format!("{odd} vote.sync.ballot.b32 %r0, %p0, -1;"), |t| if t < 32 { 0xAAAA_AAAA } else { 0 });
    check(33, &format!("{odd} vote.sync.any.pred %p1, %p0, -1; {as_number}"), |t| (t < 32).into());
    check(33, &format!("{odd} vote.sync.all.pred %p1, !%p0, -1; {as_number}"), |t| (t == 32).into());
    check(33, &format!("{odd} vote.sync.uni.pred %p1, %p0, -1; {as_number}"), |t| (t == 32).into());
    check(4, &format!("{odd} match.any.sync.b32 %r0, %r1, -1;"), |t| 0b0101 << (t % 2));
    check(4, "match.all.sync.b32 %r0, 7, -1;", |_| 0b1111);
}

#[test]
fn activemask_holds_the_lanes_at_the_same_instruction() {
    let body = "setp.lt.u32 %p0, %t, 3; @%p0 activemask.b32 %r0; @!%p0 activemask.b32 %r0;";
    check(8, body, |t| if t < 3 { 0b111 } else { 0b1111_1000 });
}

#[test]
fn a_spin_lock_within_a_warp_protects_a_counter() {
    let body = "L: atom.cas.b32 %r0, [%buffer+8], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra L; activemask.b32 %r2;
                ld.u32 %r1, [%buffer]; add.u32 %r1, %r1, 1; st.u32 [%buffer], %r1; st.volatile.u32 [%buffer+8], 0;";
    assert_eq!(run_seeded(3, 3, 8, body)[0], 24);
}

#[test]
fn a_race_loses_updates_and_an_atomic_does_not() {
    assert_eq!(run_seeded(0, 2, 50, "ld.u32 %r0, [%buffer]; add.u32 %r0, %r0, 1; st.u32 [%buffer], %r0;")[0], 1);
    assert_eq!(run_seeded(0, 7, 50, "red.add.u32 [%buffer], 1;")[0], 350);
}

#[test]
fn threads_in_step_read_a_block_before_one_of_them_frees_it() {
    // LLVM 19's runtime ends every dynamic loop this way.
    let body = ".shared .u64 s; .param .b64 p; setp.ne.u32 %p0, %t, 0; @%p0 bra READ;
                st.param.b64 [p], 4; call (p), malloc, (p); ld.param.b64 %rd0, [p];
                st.u32 [%rd0], 6; st.shared.u64 [s], %rd0;
                READ: bar.sync 0; ld.shared.u64 %rd0, [s]; ld.u32 %r0, [%rd0]; @!%p0 call free, (p);";
    check(40, body, |_| 6);
}

#[test]
fn a_block_can_wait_for_a_later_one() {
    let body = "red.add.u32 [%buffer], 1; L: ld.volatile.u32 %r0, [%buffer]; setp.lt.u32 %p0, %r0, 5; @%p0 bra L;";
    assert_eq!(run_seeded(0, 5, 1, body), [5]);
}

#[test]
fn the_seed_chooses_the_order_and_replays_it() {
    let tickets =
        |seed| run_seeded(seed, 1, 16, ".shared .u32 s; atom.shared.exch.b32 %r0, [s], %t; st.u8 [%mine], %r0;");
    assert_eq!(tickets(0)[1..], (0..15).collect::<Vec<_>>());
    assert_eq!(tickets(5), tickets(5));
    assert_eq!((0..6).map(tickets).collect::<BTreeSet<_>>().len(), 6);
}

#[test]
fn counts_add_up_over_threads_and_launches() {
    // Three instructions come before the body. A skipped instruction counts, as it does on a GPU.
    let body = "setp.eq.u32 %p0, %t, 0; @%p0 st.u32 [%mine], 1; bar.sync 0; mov.b64 {%r0, %r1}, %mine; \
                st.u32 [%mine], 2; ret;";
    let mut gpu = Gpu::load(0, &[&kernel("k", body)]).unwrap();
    gpu.run("k", 3, 10).unwrap();
    gpu.run("k", 1, 10).unwrap();
    let expected = Counts { launches: 2, instructions: 9 * 40, memory_accesses: 40 + 4, barriers: 40 };
    assert_eq!(gpu.device.counts()["k"], expected);
}
