//! `compaudit scan`.

use crate::sandbox::Sandbox;

#[test]
fn the_reconstructed_incident_has_its_published_figures() {
    let report = Sandbox::with_testdata().run("scan testdata/claude --format json").exits(0).json();
    let boundaries = report["sessions"][0]["boundaries"].as_array().unwrap();
    let [boundary] = &boundaries[..] else { panic!("talk of compaction made a boundary") };
    let kept = |class: &str| {
        ["kept", "before"].map(|count| boundary["survival"][class][count].as_u64().unwrap())
    };
    assert_eq!([kept("path"), kept("url"), kept("record")], [[5, 101], [1, 44], [0, 31]]);
    assert_eq!(boundary["survival"]["record"]["truncated"], 5);
    assert_eq!([&boundary["tokens_before"], &boundary["tokens_after"]], [652_664, 20_421]);
    assert_eq!(boundary["trigger"], "manual");
}
