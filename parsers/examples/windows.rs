//! Prints each boundary under some paths with the entries of its windows, one JSON object a line.
//!
//!     cargo run -p compaudit-parsers --example windows -- testdata

use compaudit_parsers::{Depth, Harness, Session, Window, discover};
use serde_json::{Value, json};

fn main() {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let found = discover(&paths, &Harness::all());
    found.problems.iter().for_each(|problem| eprintln!("{problem}"));
    for reading in found.sessions.iter().map(|stored| stored.read(Depth::Boundaries)) {
        reading.problems.iter().for_each(|problem| eprintln!("{problem}"));
        reading.sessions.iter().for_each(print_boundaries);
    }
}

fn print_boundaries(session: &Session) {
    let entries = |window: &Window| -> Value {
        let entry = |id| {
            let entry = &session.entries[id];
            json!({
                "id": id.index(),
                "role": format!("{:?}", entry.role),
                "origin": format!("{:?}", entry.origin),
                "cut": entry.cut,
                "at": session.locate(entry.stamp).to_string(),
                "text": session.entries.text(id),
            })
        };
        window.iter().map(entry).collect()
    };
    for boundary in &session.boundaries {
        let line = json!({
            "session": session.id,
            "key": boundary.key,
            "inherited": boundary.inherited,
            "kind": format!("{:?}", boundary.kind),
            "trigger": format!("{:?}", boundary.trigger),
            "fidelity": format!("{:?}", boundary.fidelity),
            "previous": format!("{:?}", boundary.previous),
            "tokens": [boundary.tokens_before, boundary.tokens_after],
            "before": boundary.before.as_ref().map(entries),
            "after": entries(&boundary.after),
            "followed": boundary.followed.iter().map(entries).collect::<Value>(),
        });
        println!("{line}");
    }
}
