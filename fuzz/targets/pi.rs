//! The `pi` parser, and the audit of what it reads.
#![no_main]

use compaudit_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: seeds::plant("pi", seeds::store("pi")), |input: &[u8]| {
    compaudit_fuzz::store("pi", input);
});
