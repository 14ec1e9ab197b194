//! Logs of requests, and the audit of the conversations in them.
#![no_main]

use compaudit_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: seeds::plant("requests", seeds::store("requests")), |input: &[u8]| {
    compaudit_fuzz::store("requests", input);
});
