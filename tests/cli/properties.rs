//! What holds for every session, tried on seeded random ones.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::story::Story;

pub fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(20_421),
        failure_persistence: None,
        ..Config::default()
    }
}

fn identifier() -> impl Strategy<Value = String> {
    prop_oneof![
        "(/srv/|src/|~/)[a-cé]{1,2}/[a-c]{1,2}\\.rs",
        "https://example\\.com/[a-z]{1,6}",
        "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}",
        "[0-9a-f]{40}",
        "atom:[0-9a-f]{32}",
        "BILL-[1-9][0-9]{0,3}",
    ]
}

fn prose(words: Vec<String>) -> impl Strategy<Value = String> {
    let gaps = prop::collection::vec(
        prop::sample::select(&[" ", ", ", ".\n", "` and `", " (", ") ", "。见"][..]),
        words.len(),
    );
    gaps.prop_map(move |gaps| words.iter().zip(gaps).flat_map(|(word, gap)| [word, gap]).collect())
}

/// A history, and a summary that keeps, cuts, alters or drops each of its identifiers.
fn compaction() -> impl Strategy<Value = (String, String)> {
    prop::collection::vec((identifier(), 0..5), 1..25).prop_flat_map(|chosen| {
        let treat = |(id, treatment): &(String, i32)| match treatment {
            0 => id.clone(),
            1 => format!("{}…", id.chars().take(13).collect::<String>()),
            2 => format!("{}0", &id[..id.len() - 1]),
            3 => id.chars().take(8).collect(),
            _ => "nothing".into(),
        };
        (
            prose(chosen.iter().map(|(id, _)| id.clone()).collect()),
            prose(chosen.iter().map(treat).collect()),
        )
    })
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn the_fates_partition_the_identifiers_of_before((history, summary) in compaction()) {
        let boundary = &Story::new().shell("list", &history).compact(&summary).audit()[0];
        let identifiers = boundary["identifiers"].as_array().unwrap();
        let distinct: std::collections::HashSet<_> = identifiers.iter().map(|id| id["text"].as_str()).collect();
        prop_assert_eq!(distinct.len(), identifiers.len());
        for (class, counts) in boundary["survival"].as_object().unwrap() {
            let mut sum = 0;
            for fate in ["kept", "respelled", "truncated", "altered", "unknown", "lost"] {
                let listed = identifiers.iter().filter(|id| id["class"] == **class && id["fate"] == fate).count();
                prop_assert_eq!(&counts[fate], listed);
                sum += listed;
            }
            prop_assert_eq!(&counts["before"], sum);
        }
    }

    #[test]
    fn an_untouched_copy_keeps_everything_and_raises_nothing((history, _) in compaction()) {
        let boundary = &Story::new().shell("list", &history).compact(&history).audit()[0];
        prop_assert!(boundary["identifiers"].as_array().unwrap().iter().all(|id| id["fate"] == "kept"));
        prop_assert_eq!(&boundary["findings"], &json!([]));
    }
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn the_thread_count_changes_no_byte(sessions in prop::collection::vec(compaction(), 12)) {
        let sandbox = Sandbox::with_testdata();
        for (number, (history, summary)) in sessions.iter().enumerate() {
            let story = Story::with_id(&format!("s{number}")).user(history).compact(summary).text();
            sandbox.write(&format!("{number}.jsonl"), &story).write(&format!("copy/{number}.jsonl"), story + "damage\n");
        }
        for command in ["scan . --all", "scan . --format json --identifiers"] {
            let [one, many] = [1, 7].map(|threads| sandbox.run(&format!("{command} --threads {threads}")).exits(0));
            prop_assert_eq!((one.stdout, one.stderr), (many.stdout, many.stderr));
        }
    }
}
