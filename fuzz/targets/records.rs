//! The record reader: encodings, line splitting and the salvage of damaged lines.
#![no_main]

use compaudit_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: seeds::plant("records", seeds::files()), |input: &[u8]| {
    compaudit_fuzz::file(input);
});
