//! The extractor, and the audit of a summary against a history.
#![no_main]

use compaudit_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: seeds::plant("extractor", seeds::texts()), |input: &[u8]| {
    compaudit_fuzz::identifiers(input);
    compaudit_fuzz::comparison(input);
});
