//! The `gemini` parser, and the audit of what it reads.
#![no_main]

use compaudit_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: seeds::plant("gemini", seeds::store("gemini")), |input: &[u8]| {
    compaudit_fuzz::store("gemini", input);
});
