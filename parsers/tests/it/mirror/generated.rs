//! The files that are generated but checked in, so that building needs no more than Rust.

use super::store::Store;
use crate::scratch::Scratch;
use crate::testdata::{asked_to, assert_current, in_workspace};

#[test]
fn the_rust_messages_match_the_proto_file() {
    let scratch = Scratch::new();
    let files = protox::compile(["mirror.proto"], [in_workspace("proto")]).unwrap();
    prost_build::Config::new().out_dir(scratch.path("")).compile_fds(files).unwrap();
    let generated = std::fs::read_to_string(scratch.path("mirror.agent.v1.rs")).unwrap();
    let checked_in = in_workspace("parsers/src/harness/mirror/proto.rs");
    if asked_to("UPDATE_PROTO") {
        std::fs::write(&checked_in, &generated).unwrap();
    }
    let current = std::fs::read_to_string(checked_in).unwrap();
    assert!(current.lines().eq(generated.lines()), "run this test with UPDATE_PROTO=1");
}

#[test]
fn the_sample_database_matches_its_source() {
    let source = std::fs::read_to_string(in_workspace("testdata/mirror/state.txtpb")).unwrap();
    let mut store = Store::empty().session("c41d7e09b85f4a36920e6fd3a71b58c4", "/home/dev/lendary");
    let is_row = |text: &&str| text.lines().any(|line| !line.starts_with('#'));
    for row in source.replace('\r', "").split("\n\n").filter(is_row) {
        store = store.row(row);
    }
    assert_current("testdata/mirror/state.db", &store.path());
}
