#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // SAFETY: a link keeps its inputs to the end, so the readers ask for 'static. `objects` drops all that they return.
    offlink::fuzz::objects(unsafe { &*std::ptr::from_ref(bytes) });
});
