//! What must stop a run, and that the message leads to the cause.

mod common;

use common::{Gpu, assert_fails, kernel, run};

#[test]
fn a_fault_names_the_kernel_thread_file_line_and_function() {
    let callee = "\n\n.visible .func poke() {\n.reg .b32 %r;\nld.global.u32 %r, [0];\n}";
    let mut gpu = Gpu::load(0, &[&kernel("k", "setp.eq.u32 %p0, %t, 3; @%p0 call poke;"), callee]).unwrap();
    let message = format!("{:#}", gpu.run("k", 1, 8).unwrap_err());
    assert_eq!(message, "kernel k: block 0, thread 3, at 1.ptx:5 in poke: use of a null pointer (0x0)");
}

#[test]
fn global_access_out_of_bounds() {
    assert_fails(run(4, "st.u64 [%mine+8], 1;"), &["kernel k", "thread 3", "0.ptx:2", "offset 32 of", "has 32 bytes"]);
    assert_fails(run(4, "ld.global.u8 %r0, [%mine+-1];"), &["thread 0", "out-of-bounds", "offset -1 of"]);
    assert_fails(run(1, "ld.v2.u64 {%rd0, %rd1}, [%mine];"), &["out-of-bounds access: 16 bytes"]);
    assert_fails(run(1, "atom.add.u32 %r0, [%mine+8], 1;"), &["out-of-bounds"]);
}

#[test]
fn access_past_a_variable_does_not_reach_its_neighbour() {
    for space in ["global", "const", "shared"] {
        let text =
            format!(".{space} .u32 a[2]; .{space} .u32 b[2];") + &kernel("k", &format!("ld.{space}.u32 %r0, [a+8];"));
        assert_fails(Gpu::load(0, &[&text]).unwrap().run("k", 1, 1), &["out-of-bounds", "variable a,"]);
    }
}

#[test]
fn dynamic_shared_memory_has_the_size_of_the_launch() {
    let text = ".extern .shared .align 8 .b8 dynamic[];".to_owned()
        + &kernel("k", "mov.u32 %r0, dynamic; mad.lo.u32 %r0, %t, 8, %r0; st.shared.u64 [%r0], 1;");
    let mut gpu = Gpu::load(0, &[&text]).unwrap();
    gpu.run("k", 1, 2).unwrap();
    assert_fails(gpu.run("k", 1, 3), &["out-of-bounds", "has 16 bytes"]);
}

#[test]
fn local_access_out_of_bounds() {
    assert_fails(run(1, ".local .u32 x; st.local.u32 [x+64], 1;"), &["out-of-bounds", "stack"]);
}

#[test]
fn host_pointer() {
    let on_the_host = 7u64;
    let body = format!("mov.u64 %rd0, {:p};\nld.u64 %rd1, [%rd0];", &on_the_host);
    assert_fails(run(1, &body), &["kernel k", "0.ptx:3", "host pointer"]);
    assert_fails(
        run(1, &format!("mov.u64 %rd0, {:p}; call %rd0;", run as *const ())),
        &["not the address of a device"],
    );
}

#[test]
fn pointer_from_uninitialized_shared_memory() {
    assert_fails(run(1, ".shared .u64 p; ld.shared.u64 %rd0, [p]; st.u32 [%rd0+4], 1;"), &["uninitialized pointer"]);
}

#[test]
fn wrong_space_misalignment_and_constant_store() {
    assert_fails(run(1, ".shared .u32 s; cvta.shared.u64 %rd0, s; ld.global.u32 %r0, [%rd0];"), &["as a global one"]);
    assert_fails(run(1, "ld.u32 %r0, [%mine+2];"), &["misaligned"]);
    let text = ".const .u32 c;".to_owned() + &kernel("k", "cvta.const.u64 %rd0, c; st.u32 [%rd0], 1;");
    assert_fails(Gpu::load(0, &[&text]).unwrap().run("k", 1, 1), &["store to constant memory"]);
}

#[test]
fn heap_misuse() {
    let malloc = ".param .b64 a; .param .b64 p; st.param.b64 [a], 4; call (p), malloc, (a); ld.param.b64 %rd0, [p];";
    assert_fails(run(1, &format!("{malloc} st.u32 [%rd0+4], 1;")), &["out-of-bounds", "from malloc"]);
    assert_fails(run(1, &format!("{malloc} call free, (p); ld.u32 %r0, [%rd0];")), &["use of freed memory"]);
    assert_fails(run(1, &format!("{malloc} call free, (p); call free, (p);")), &["not a live allocation"]);
}

#[test]
fn deadlock_at_different_barriers() {
    let outcome = run(64, "setp.lt.u32 %p0, %t, 32;\n@%p0 bar.sync 1;\n@!%p0 bar.sync 2;");
    let waiters = ["thread 0 and 31 more: waiting for barrier 1 at 0.ptx:3", "waiting for barrier 2 at 0.ptx:4"];
    assert_fails(outcome, &["kernel k", "deadlock", waiters[0], waiters[1]]);
}

#[test]
fn deadlock_between_a_shuffle_and_a_barrier() {
    let outcome = run(2, "setp.eq.u32 %p0, %t, 0; @%p0 shfl.sync.idx.b32 %r0, %t, 1, 31, 3; bar.sync 0;");
    assert_fails(outcome, &["deadlock", "thread 0: waiting for lanes 0x3"]);
}

#[test]
fn deadlock_by_spinning() {
    let on_a_flag = "L: ld.volatile.u32 %r0, [%buffer]; setp.eq.u32 %p0, %r0, 0; @%p0 bra L;";
    assert_fails(run(2, on_a_flag), &["kernel k", "deadlock", "0.ptx:2"]);
    let on_its_own_lock = "L: atom.exch.b32 %r0, [%buffer], 1; bra L;";
    assert_fails(run(1, on_its_own_lock), &["deadlock"]);
    assert_fails(run(1, "L: bra L;"), &["deadlock"]);
}

#[test]
fn a_long_wait_that_ends_is_no_deadlock() {
    let body = "mov.u32 %r1, 0; L: ld.volatile.u32 %r0, [%buffer]; add.u32 %r1, %r1, 1; \
                setp.lt.u32 %p0, %r1, 20000; @%p0 bra L; st.u32 [%mine], %r1;";
    assert_eq!(run(1, body).unwrap(), [20000]);
}

#[test]
fn unknown_instruction_or_modifier() {
    assert_fails(run(1, "\nfrobnicate.u32 %r0, %r1;"), &["kernel k", "0.ptx:3", "unknown instruction frobnicate.u32"]);
    assert_fails(run(1, "add.oddly.u32 %r0, %r1, 1;"), &["unknown instruction add.oddly.u32"]);
    assert_fails(run(1, "add.u32 %r0, %r1;"), &["expected 3 operands"]);
}

#[test]
fn an_unknown_instruction_that_no_thread_reaches_is_harmless() {
    assert_eq!(run(1, "st.u64 [%mine], 5; ret; frobnicate;").unwrap(), [5]);
}

#[test]
fn trap_and_runaway_recursion() {
    assert_fails(run(1, "trap;"), &["0.ptx:2 in k: trap"]);
    let text = ".func again() { call again; }".to_owned() + &kernel("k", "call again;");
    assert_fails(Gpu::load(0, &[&text]).unwrap().run("k", 1, 1), &["in again", "stack overflow"]);
}

#[test]
fn launch_that_the_kernel_does_not_allow() {
    let mut gpu = Gpu::load(0, &[".entry small() .maxntid 8, 2, 1 {} .entry wide(.param .b8 a[24]) {}"]).unwrap();
    gpu.run("small", 1, 16).unwrap();
    assert_fails(gpu.run("small", 1, 17), &["17 threads", "1 to 16"]);
    assert_fails(gpu.run("wide", 1, 1), &["8 bytes of arguments, but needs 24"]);
}
