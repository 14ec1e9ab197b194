//! Every harness's sample store, spoilt at random. The audit must end, with figures that add up.
//!
//! The seed is fixed. `PROPTEST_CASES` asks for a longer run.

use std::path::Path;

use compaudit::parsers::Harness;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::specimen::{Specimen, open, tables};

/// Text at whose edges a slice could fall in the wrong place.
const SNIPPETS: [&str; 12] = [
    "…",
    "...",
    "é",
    "😀",
    "\u{2028}",
    "\0",
    "\n",
    "\\",
    " token=",
    "://u:p@",
    "f6b7c841…é/",
    "/SKILL.md ",
];

#[derive(Clone, Debug)]
enum Mutation {
    /// A change to one file or cell. The longer it is, the more likely it is chosen.
    Part(Index, Change),
    /// One file or cell gets what another holds, which in a database redirects a link.
    Copy {
        from: Index,
        to: Index,
    },
    DeleteRow {
        table: Index,
        row: Index,
    },
    /// A byte of the database's own file.
    Page(Index, u8),
}

#[derive(Clone, Debug)]
enum Change {
    Byte(Index, u8),
    Insert(Index, &'static str),
    CutOff(Index),
    DropLine(Index),
    DropLinesAbove(Index),
    RepeatLine {
        line: Index,
        before: Index,
    },
    SwapLines(Index, Index),
    /// A change to one JSON value, at any depth of any record.
    Value(Index, ValueChange),
    /// One id or ordinal takes the value of another.
    Link {
        from: Index,
        to: Index,
    },
}

#[derive(Clone, Debug)]
enum ValueChange {
    Replace(Value),
    Insert(Index, &'static str),
    Shorten(Index),
}

fn mutation() -> impl Strategy<Value = Mutation> {
    let (at, snippet) = (any::<Index>, || select(&SNIPPETS[..]));
    let odd = json!([null, true, 0, -1, u64::MAX, i64::MIN, 1e300, "", "x", [], [null], {}]);
    let value_change = prop_oneof![
        select(odd.as_array().unwrap().clone()).prop_map(ValueChange::Replace),
        (at(), snippet()).prop_map(|(at, text)| ValueChange::Insert(at, text)),
        at().prop_map(ValueChange::Shorten),
    ];
    let change = prop_oneof![
        2 => (at(), any::<u8>()).prop_map(|(at, byte)| Change::Byte(at, byte)),
        2 => (at(), snippet()).prop_map(|(at, text)| Change::Insert(at, text)),
        1 => at().prop_map(Change::CutOff),
        2 => at().prop_map(Change::DropLine),
        1 => at().prop_map(Change::DropLinesAbove),
        2 => (at(), at()).prop_map(|(line, before)| Change::RepeatLine { line, before }),
        2 => (at(), at()).prop_map(|(a, b)| Change::SwapLines(a, b)),
        10 => (at(), value_change).prop_map(|(at, change)| Change::Value(at, change)),
        6 => (at(), at()).prop_map(|(from, to)| Change::Link { from, to }),
    ];
    prop_oneof![
        20 => (at(), change).prop_map(|(part, change)| Mutation::Part(part, change)),
        2 => (at(), at()).prop_map(|(from, to)| Mutation::Copy { from, to }),
        2 => (at(), at()).prop_map(|(table, row)| Mutation::DeleteRow { table, row }),
        1 => (at(), any::<u8>()).prop_map(|(at, byte)| Mutation::Page(at, byte)),
    ]
}

fn spoil(specimen: &Specimen, mutations: &[Mutation]) {
    let mut parts = specimen.originals();
    for mutation in mutations {
        match mutation {
            Mutation::Part(at, change) => {
                let byte = at.index(parts.iter().map(Vec::len).sum::<usize>().max(1));
                let mut end = 0;
                let holds_it = |part: &&mut Vec<u8>| {
                    end += part.len();
                    byte < end
                };
                parts.iter_mut().find(holds_it).into_iter().for_each(|part| change.apply(part));
            }
            Mutation::Copy { from, to } => *to.get_mut(&mut parts) = from.get(&parts).clone(),
            Mutation::DeleteRow { .. } | Mutation::Page(..) => {}
        }
    }
    if let Some(database) = specimen.write(&parts) {
        spoil_database(database, mutations);
    }
}

fn spoil_database(database: &Path, mutations: &[Mutation]) {
    let connection = open(database);
    for mutation in mutations {
        if let Mutation::DeleteRow { table, row } = mutation {
            let table = table.get(&tables(&connection)).clone();
            let nth = format!("{} % max(1, (SELECT count(*) FROM {table}))", row.index(1000));
            let rowid = format!("SELECT rowid FROM {table} LIMIT 1 OFFSET {nth}");
            connection
                .execute(&format!("DELETE FROM {table} WHERE rowid = ({rowid})"), [])
                .unwrap();
        }
    }
    drop(connection);
    let mut bytes = std::fs::read(database).unwrap();
    for mutation in mutations {
        if let Mutation::Page(at, byte) = mutation {
            *at.get_mut(&mut bytes) = *byte;
        }
    }
    std::fs::write(database, bytes).unwrap();
}

impl Change {
    /// `bytes` is not empty.
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Byte(at, byte) => *at.get_mut(bytes) = *byte,
            Self::Insert(at, text) => {
                let at = at.index(bytes.len());
                bytes.splice(at..at, text.bytes());
            }
            Self::CutOff(at) => bytes.truncate(at.index(bytes.len())),
            Self::DropLine(at) => edit_lines(bytes, |all| _ = all.remove(at.index(all.len()))),
            Self::DropLinesAbove(at) => {
                edit_lines(bytes, |all| _ = all.drain(..at.index(all.len())))
            }
            Self::RepeatLine { line, before } => {
                edit_lines(bytes, |all| all.insert(before.index(all.len()), *line.get(all)));
            }
            Self::SwapLines(a, b) => edit_lines(bytes, |all| {
                let count = all.len();
                all.swap(a.index(count), b.index(count));
            }),
            Self::Value(at, change) => edit_records(bytes, |records, pointers| {
                change.apply(records.pointer_mut(at.get::<String>(&pointers)).unwrap());
            }),
            Self::Link { from, to } => edit_records(bytes, |records, mut pointers| {
                let is_link = |pointer: &String| {
                    ["id", "seq", "ordinal", "index"]
                        .iter()
                        .any(|end| pointer.to_lowercase().ends_with(end))
                };
                pointers.retain(is_link);
                if !pointers.is_empty() {
                    let link = records.pointer(from.get::<String>(&pointers)).unwrap().clone();
                    *records.pointer_mut(to.get::<String>(&pointers)).unwrap() = link;
                }
            }),
        }
    }
}

impl ValueChange {
    fn apply(&self, value: &mut Value) {
        let place = |at: &Index, text: &str| text.floor_char_boundary(at.index(text.len() + 1));
        match (self, value) {
            (Self::Replace(odd), value) => *value = odd.clone(),
            (Self::Insert(at, snippet), Value::String(text)) => {
                text.insert_str(place(at, text), snippet)
            }
            (Self::Shorten(at), Value::String(text)) => text.truncate(place(at, text)),
            (Self::Shorten(at), Value::Array(items)) => items.truncate(at.index(items.len() + 1)),
            (Self::Shorten(at), Value::Object(members)) if !members.is_empty() => {
                let name = members.keys().nth(at.index(members.len())).unwrap().clone();
                members.remove(&name);
            }
            (_, value) => *value = json!([value]),
        }
    }
}

fn edit_lines(bytes: &mut Vec<u8>, edit: impl FnOnce(&mut Vec<&[u8]>)) {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    edit(&mut lines);
    *bytes = lines.concat();
}

/// Gives `edit` the records as one list, with a pointer to each value in it, if they are JSON.
fn edit_records(bytes: &mut Vec<u8>, edit: impl FnOnce(&mut Value, Vec<String>)) {
    let parsed: Result<Vec<Value>, _> =
        serde_json::Deserializer::from_slice(bytes).into_iter().collect();
    let mut records = Value::Array(parsed.unwrap_or_default());
    let pointers = pointers_within(&records, "");
    if !pointers.is_empty() {
        edit(&mut records, pointers);
        let lines = records.as_array().unwrap().iter().map(|record| format!("{record}\n"));
        *bytes = lines.collect::<String>().into_bytes();
    }
}

fn pointers_within(value: &Value, own: &str) -> Vec<String> {
    let escaped = |name: &str| name.replace('~', "~0").replace('/', "~1");
    let children: Vec<_> = match value {
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        Value::Object(members) => members.iter().map(|(name, own)| (escaped(name), own)).collect(),
        _ => Vec::new(),
    };
    let with_descendants = |(name, child)| {
        let pointer = format!("{own}/{name}");
        pointers_within(child, &pointer).into_iter().chain([pointer])
    };
    children.into_iter().flat_map(with_descendants).collect()
}

#[test]
fn any_spoilt_store_is_audited_to_the_end_and_its_fates_add_up() {
    for harness in Harness::all() {
        let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
        let specimen = Specimen::of(&testdata.join(harness.name()));
        let clean = specimen.audit();
        assert!(clean.totals.boundaries > 0 && clean.problems.is_empty(), "{harness}");

        let defaults = ProptestConfig::default();
        let mut runner = TestRunner::new(ProptestConfig {
            cases: defaults.cases / 4,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..defaults
        });
        let result = runner.run(&prop::collection::vec(mutation(), 1..12), |mutations| {
            spoil(&specimen, &mutations);
            specimen.audit();
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{harness}: {failure}"));
    }
}
