//! One stored turn: its entries, and what it would give to a digest.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Deref;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer};

use super::digest::{Digest, LINE_LIMIT, Section, clip};
use crate::harness::fx::tools::{self, Outcome};
use crate::model::{Call, Role, Stamp};
use crate::read::json::{Raw, Text};
use crate::read::text::between;
use crate::timeline::Timeline;

/// How much of a large result's start a digest quotes.
const PREVIEW_LIMIT: usize = 96;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Turn<'a> {
    kind: Stored<'a>,
    user: Prompt<'a>,
    assistant: Stored<'a>,
    execution: Option<Execution<'a>>,
    /// The call that an interruption left unanswered.
    tool_call: Option<ToolCall<'a>>,
    /// Where a background command writes, and the address that it serves.
    log_path: Stored<'a>,
    url: Stored<'a>,
    summary: Stored<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Prompt<'a> {
    text: Stored<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Execution<'a> {
    tool_steps: Vec<Step<'a>>,
    files: Vec<TouchedFile<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Step<'a> {
    assistant: Stored<'a>,
    tool_calls: Vec<ToolCall<'a>>,
    tool_results: Vec<ToolResult<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ToolCall<'a> {
    id: Stored<'a>,
    name: Stored<'a>,
    arguments_json: Stored<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ToolResult<'a> {
    tool_call_id: Stored<'a>,
    tool_name: Stored<'a>,
    status: Option<Text<'a>>,
    output: Stored<'a>,
    output_handle: Stored<'a>,
    preview: Stored<'a>,
    stored_output_bytes: u64,
    permission_feedback: Vec<Stored<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct TouchedFile<'a> {
    path: Stored<'a>,
    action: Stored<'a>,
    stale: bool,
}

/// A string, which fx wraps as `{"encoding": "base64", "data"}` if it is not UTF-8. Null is empty.
#[derive(Default)]
struct Stored<'a>(Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Stored<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Raw::deserialize(deserializer)?;
        let unwrapped = || {
            let bytes = BASE64_STANDARD.decode(raw.fields()?.text("data")?.as_bytes()).ok()?;
            Some(Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()))
        };
        match raw.text().map(|text| text.0).or_else(unwrapped) {
            Some(text) => Ok(Self(text)),
            None if raw.get() == "null" => Ok(Self::default()),
            None => Err(serde::de::Error::custom("expected a string")),
        }
    }
}

impl Deref for Stored<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Turn<'_> {
    /// The text, if this is no turn but a digest that an older release stored in place of some.
    pub fn summary(&self) -> Option<&str> {
        (*self.kind == *"compacted_summary").then_some(&self.summary)
    }

    pub fn prompt(&self) -> &str {
        &self.user.text
    }

    /// Whether the turn's last request was also its first.
    pub fn took_one_request(&self) -> bool {
        self.steps().is_empty()
    }

    /// Tells this turn from others when a replacement restates it.
    pub fn fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one((self.prompt(), &*self.assistant, self.steps().len()))
    }

    /// Appends what follows the prompt.
    pub fn push_answer(&self, timeline: &mut Timeline, stamp: Stamp) {
        // Call ids need not be unique across turns.
        timeline.calls.clear();
        for step in self.steps() {
            timeline.session.entries.push_text(Role::Assistant, &step.assistant, stamp);
            step.tool_calls.iter().for_each(|call| call.push(timeline, stamp));
            step.tool_results.iter().for_each(|result| result.push(timeline, stamp));
        }
        let paths: Vec<_> = self.files().iter().map(|file| &*file.path).collect();
        timeline.session.entries.push_text(Role::Injected, &paths.join("\n"), stamp);
        timeline.session.entries.push_text(Role::Assistant, &self.assistant, stamp);
        self.tool_call.iter().for_each(|call| call.push(timeline, stamp));
        for notice in [&self.log_path, &self.url, &self.summary] {
            timeline.session.entries.push_text(Role::Injected, notice, stamp);
        }
    }

    /// The digest of this turn alone.
    pub fn digest(&self) -> Digest {
        let mut digest = Digest::of_one_turn();
        digest.extend(Section::Requests, [clip(self.prompt(), LINE_LIMIT)]);
        digest.extend(Section::Outcomes, [clip(&self.assistant, LINE_LIMIT)]);
        let results = self.steps().iter().flat_map(|step| &step.tool_results);
        digest.extend(Section::Evidence, results.map(ToolResult::evidence));
        digest.extend(Section::Evidence, self.files().iter().map(TouchedFile::evidence));
        if *self.kind == *"background_command" {
            let url = if self.url.is_empty() { "" } else { ", url=" };
            let line = format!("log={}{url}{}", &*self.log_path, &*self.url);
            digest.extend(Section::Background, [line]);
        }
        digest
    }

    fn steps(&self) -> &[Step<'_>] {
        self.execution.as_ref().map_or(&[], |execution| &execution.tool_steps)
    }

    fn files(&self) -> &[TouchedFile<'_>] {
        self.execution.as_ref().map_or(&[], |execution| &execution.files)
    }
}

impl ToolCall<'_> {
    fn push(&self, timeline: &mut Timeline, stamp: Stamp) {
        tools::call(timeline, &self.id, Call::new(&self.name, &self.arguments_json), stamp);
    }
}

impl ToolResult<'_> {
    fn push(&self, timeline: &mut Timeline, stamp: Stamp) {
        let wrapped = self.output.strip_prefix("<tool_result_preview ");
        let preview = wrapped.and_then(|rest| between(rest, ">\n", "\n</tool_result_preview>"));
        let outcome = Outcome {
            call_id: &self.tool_call_id,
            tool: &self.tool_name,
            status: self.status.as_deref(),
            body: preview.unwrap_or(&self.output),
            cut: preview.is_some(),
            handle: preview.map(|_| &*self.output_handle),
        };
        tools::result(timeline, &outcome, stamp);
        for feedback in &self.permission_feedback {
            timeline.session.entries.push_text(Role::User, feedback, stamp);
        }
    }

    fn evidence(&self) -> String {
        let mut details = format!("{} stored bytes", self.stored_output_bytes);
        if !self.output_handle.is_empty() {
            details.extend([", handle=", &self.output_handle]);
            if !self.preview.is_empty() {
                details.extend([", preview=", &clip(&self.preview, PREVIEW_LIMIT)]);
            }
        }
        format!("{} {} ({details})", &*self.tool_name, self.status.as_deref().unwrap_or_default())
    }
}

impl TouchedFile<'_> {
    fn evidence(&self) -> String {
        let stale = if self.stale { ", stale" } else { "" };
        format!("file {}: {}{stale}", &*self.action, &*self.path)
    }
}
