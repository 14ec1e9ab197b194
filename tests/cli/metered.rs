//! Writes a Claude Code session of which only the token counts and the times matter.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

/// The size of a first request, which stays in the cache.
pub const OPENING: u64 = 20_000;
pub const OUTPUT: u64 = 100;
/// The tokens of each summary.
pub const SUMMARY: u64 = 2000;
pub const PAUSE_SECONDS: i64 = 90;

#[derive(Clone, Debug)]
pub struct Metered {
    id: String,
    rows: Vec<Value>,
    time: Timestamp,
    /// The size of the last request, and how much of the next one is in the cache.
    context: u64,
    cached: u64,
    /// The bill so far, at the default weights.
    pub bill: f64,
}

impl Metered {
    /// Starts on Monday, 2 March 2026.
    pub fn new(id: &str) -> Self {
        let time = "2026-03-02T09:00:00Z".parse().unwrap();
        let start =
            Self { id: id.into(), rows: Vec::new(), time, context: 0, cached: 0, bill: 0.0 };
        start.prompt().request(OPENING)
    }

    fn row(mut self, kind: &str, mut row: Value) -> Self {
        row["type"] = kind.into();
        row["uuid"] = format!("{}-{}", self.id, self.rows.len()).into();
        row["parentUuid"] = self.rows.last().map(|last| last["uuid"].clone()).into();
        row["sessionId"] = self.id.clone().into();
        row["cwd"] = "/srv/mill".into();
        row["timestamp"] = self.time.to_string().into();
        self.time += 1.second();
        self.rows.push(row);
        self
    }

    fn prompt(self) -> Self {
        self.row("user", json!({"message": {"content": "Go on."}}))
    }

    /// A request of that size, which finds all that it can in the cache, and the prompt after it.
    pub fn request(mut self, size: u64) -> Self {
        let read = self.cached.min(size);
        let usage = json!({"input_tokens": 0, "cache_read_input_tokens": read,
            "cache_creation_input_tokens": size - read, "output_tokens": OUTPUT});
        self.bill += 0.1 * read as f64 + 1.25 * (size - read) as f64 + 5.0 * OUTPUT as f64;
        self.context = size;
        self.cached = size;
        let id = format!("msg-{}-{}", self.id, self.rows.len());
        let message = json!({"id": id, "model": "sage-1", "content": "Done.", "usage": usage});
        self.row("assistant", json!({"message": message})).prompt()
    }

    /// So many requests, each that much larger than the last.
    pub fn grow(self, requests: usize, step: u64) -> Self {
        (0..requests).fold(self, |session, _| {
            let size = session.context + step;
            session.request(size)
        })
    }

    /// A compaction, and a request of that size after it.
    pub fn compact(mut self, trigger: &str, restart: u64) -> Self {
        self.bill += 0.1 * self.context as f64 + 5.0 * SUMMARY as f64;
        self.time += (PAUSE_SECONDS - 1).seconds();
        self.cached = OPENING;
        let about = json!({"trigger": trigger, "preTokens": self.context});
        let summary = json!({"content": "word".repeat(SUMMARY as usize)});
        self.row("system", json!({"subtype": "compact_boundary", "compactMetadata": about}))
            .row("user", json!({"isCompactSummary": true, "message": summary}))
            .request(restart)
    }

    pub fn days_later(mut self, days: i64) -> Self {
        self.time += (24 * days).hours();
        self.prompt()
    }

    /// The same rows, to go on as another session.
    pub fn fork(&self, id: &str) -> Self {
        let mut fork = Self { id: id.into(), ..self.clone() };
        fork.rows.iter_mut().for_each(|row| row["sessionId"] = id.into());
        fork
    }

    pub fn save_in(&self, sandbox: &crate::sandbox::Sandbox) {
        let text: String = self.rows.iter().map(|row| format!("{row}\n")).collect();
        sandbox.write(&format!("store/{}.jsonl", self.id), text);
    }
}
