//! Message lists, and the audit of one against another.
#![no_main]

use compaudit_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: seeds::plant("messages", seeds::message_lists()), |input: &[u8]| {
    compaudit_fuzz::comparison(input);
});
