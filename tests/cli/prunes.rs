//! A prune is audited by what it changed, and its figures are still those of its whole windows.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::{SHA, UUID};

/// A Claude Code session whose tool results are cleared one by one.
struct Pruned {
    rows: Vec<Value>,
    calls: usize,
}

impl Pruned {
    fn new(prompt: &str) -> Self {
        Self { rows: vec![json!({"type": "user", "message": {"content": prompt}})], calls: 0 }
    }

    fn read(mut self, path: &str, output: &str) -> Self {
        let id = format!("c{}", self.calls);
        let call =
            json!({"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": path}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        self.rows.push(json!({"type": "assistant", "message": {"id": id, "content": [call]}}));
        self.rows.push(json!({"type": "user", "message": {"content": [result]}}));
        self.calls += 1;
        self
    }

    /// Clears the result of the call with that number, from 0.
    fn prune(mut self, call: usize) -> Self {
        let cleared = json!({"compactedToolIds": [format!("c{call}")]});
        self.rows.push(json!({"type": "system", "subtype": "microcompact_boundary", "microcompactMetadata": cleared}));
        self
    }

    fn audit(self, command: &str) -> Vec<Value> {
        let link = |(number, mut row): (usize, Value)| {
            row["uuid"] = json!(format!("r{number}"));
            row["parentUuid"] = json!(number.checked_sub(1).map(|last| format!("r{last}")));
            row["sessionId"] = json!("s");
            row["cwd"] = json!("/app");
            format!("{row}\n")
        };
        let sandbox = Sandbox::new();
        sandbox.write("s.jsonl", self.rows.into_iter().enumerate().map(link).collect::<String>());
        let report = sandbox.run(&format!("{command} s.jsonl --format json")).exits(0).json();
        report["sessions"][0]["boundaries"].as_array().unwrap().clone()
    }
}

/// Identifiers in several spellings, so that one may stand in for another.
fn word(random: &mut fastrand::Rng) -> String {
    let file = format!("lib{}/m{}.rs", random.u8(..2), random.u8(..6));
    match random.u8(..8) {
        0 => format!("/app/{file}"),
        1 => format!("/app/src/{file}"),
        2 => SHA.to_owned(),
        3 => format!("commit {}", &SHA[..9]),
        4 => UUID.to_owned(),
        5 => format!("job:{UUID}"),
        _ => file,
    }
}

/// The sums of a boundary's listed identifiers, which come from its whole windows.
fn sums_of_the_list(boundary: &Value) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for identifier in boundary["identifiers"].as_array().unwrap() {
        let [class, fate] = ["class", "fate"].map(|field| identifier[field].as_str().unwrap());
        let mut keys = vec![format!("/survival/{class}/{fate}")];
        if identifier["cited"] == true {
            keys.push(format!("/survival_cited/{class}/{fate}"));
        }
        for carrier in identifier["carried_by"].as_array().unwrap() {
            keys.push(format!("/carried_by/{}", carrier.as_str().unwrap()));
        }
        keys.into_iter().for_each(|key| *sums.entry(key).or_default() += 1);
    }
    sums
}

#[test]
fn the_figures_of_each_prune_are_those_of_its_whole_windows() {
    let mut fates = BTreeMap::new();
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut session = Pruned::new("Read lib0/m0.rs and my notes.");
        for step in 0..30 {
            let path = ["my notes", "doc/a.md", "src/lib1/m1.rs"][random.usize(..3)];
            session =
                session.read(path, &format!("{} and {}", word(&mut random), word(&mut random)));
            session = session.prune(step - random.usize(..=step.min(2)));
        }
        for boundary in session.audit("scan --identifiers") {
            let sums = sums_of_the_list(&boundary);
            for (key, &sum) in &sums {
                assert_eq!(boundary.pointer(key), Some(&json!(sum)), "seed {seed}: {key}");
            }
            let classes = boundary["survival"].as_object().unwrap().values();
            let before: u64 = classes.map(|counts| counts["before"].as_u64().unwrap()).sum();
            assert_eq!(before, boundary["identifiers"].as_array().unwrap().len() as u64);
            fates.extend(sums);
        }
    }
    for key in ["path/lost", "path/respelled", "hash/respelled", "record/respelled"] {
        assert!(fates.contains_key(&format!("/survival/{key}")), "no prune tried {key}");
    }
}

#[test]
fn a_prune_lists_the_files_that_it_dropped_and_those_that_were_then_read_again() {
    let session =
        Pruned::new("Read.").read("a.rs", "one").read("b.rs", "two").read("c.rs", "three");
    let session = session.prune(0).read("d.rs", "four").prune(1).read("e.rs", "five");
    let prunes = session.prune(2).read("a.rs", "one").audit("show");
    let files = |prune: &Value| {
        let listed = prune["files"].as_array().unwrap().iter();
        Vec::from_iter(listed.map(|file| file["path"].as_str().unwrap().to_owned()))
    };
    assert_eq!(
        Vec::from_iter(prunes.iter().map(files)),
        [&["a.rs"][..], &["b.rs"], &["c.rs", "a.rs"]]
    );
    assert_eq!(prunes[2]["cost"]["reread_tokens"], 1);
    assert_eq!(prunes[2]["survival_by_age"], Value::Null);
    assert_eq!(prunes[2].get("decay"), None);
}
