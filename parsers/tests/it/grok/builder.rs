//! Writes a session folder from a conversation.

use std::path::PathBuf;

use compaudit_parsers::{Entry, Role, Session, Timestamp, Window};
use serde_json::{Value, json};

use crate::scratch::{Scratch, texts_where};

pub const PROJECT: &str = ".grok/sessions/%2Fhome%2Fdev%2Fapp";
pub const USER_INFO: &str = "<user_info>\nWorkspace Path: /home/dev/app\n</user_info>";
pub const SKILLS: &str = "<system-reminder>\nThe following skills are available for use:\n\n\
    - ship-it: Releases.\n  Absolute path: /skills/ship_it/SKILL.md\n</system-reminder>";
pub const CLEARED: &str = "[Tool result omitted — too old]";

const START_MS: i64 = 1_793_000_000_000;

pub struct Grok {
    pub id: &'static str,
    pub summary: Value,
    pub log: Vec<Value>,
    /// The stored context, which becomes `chat_history.jsonl`.
    pub context: Vec<Value>,
    /// Other files, by name.
    pub files: Vec<(String, String)>,
    /// The size of the context that each line states.
    pub tokens: u64,
    prompts: u32,
    compactions: u32,
}

impl Grok {
    pub fn new() -> Self {
        Self::named("s1")
    }

    pub fn named(id: &'static str) -> Self {
        let info = json!({"id": id, "cwd": "/home/dev/app"});
        Self {
            id,
            summary: json!({"info": info, "session_summary": "", "chat_format_version": 1}),
            log: Vec::new(),
            context: vec![system(), user(USER_INFO), added(SKILLS, "system_reminder")],
            files: vec![("system_prompt.txt".into(), "You are Grok.".into())],
            tokens: 100,
            prompts: 0,
            compactions: 0,
        }
    }

    /// As written by a release that prunes, with a window of 1,000 tokens.
    pub fn pruning() -> Self {
        Self::new().about("agent_id", "ag1").file("signals.json", r#"{"contextWindowTokens":1000}"#)
    }

    pub fn about(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.summary[name] = value.into();
        self
    }

    pub fn file(mut self, name: &str, text: impl ToString) -> Self {
        self.files.push((name.into(), text.to_string()));
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Each line of the log takes a second.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millisecond(START_MS + 1000 * self.log.len() as i64).unwrap()
    }

    pub fn update(mut self, kind: &str, mut update: Value) -> Self {
        update["sessionUpdate"] = kind.into();
        let meta = json!({
            "eventId": format!("{}-{}", self.id, self.log.len()),
            "agentTimestampMs": self.now().as_millisecond(),
            "totalTokens": self.tokens,
        });
        let params = json!({"sessionId": self.id, "update": update, "_meta": meta});
        let timestamp = self.now().as_second();
        self.log
            .push(json!({"timestamp": timestamp, "method": "session/update", "params": params}));
        self
    }

    /// Adds an item to the context that the log does not show.
    pub fn item(self, item: Value) -> Self {
        self.with(|grok| grok.context.push(item))
    }

    pub fn prompt(self, typed: &str) -> Self {
        self.prompt_with(typed, "")
    }

    pub fn prompt_with(mut self, typed: &str, attached: &str) -> Self {
        let mut item = user(&format!("<user_query>\n{typed}\n</user_query>\n{attached}"));
        item["prompt_index"] = self.prompts.into();
        let meta = json!({"promptIndex": self.prompts, "modelId": "grok-5"});
        self.prompts += 1;
        self.item(item).update("user_message_chunk", json!({"content": text(typed), "_meta": meta}))
    }

    pub fn think(self, thought: &str) -> Self {
        self.item(json!({"type": "reasoning", "summary": [{"text": thought}]}))
            .update("agent_thought_chunk", json!({"content": text(thought)}))
    }

    pub fn reply(self, reply: &str) -> Self {
        self.item(json!({"type": "assistant", "content": reply}))
            .update("agent_message_chunk", json!({"content": text(reply)}))
    }

    /// That many prompts and replies of no interest.
    pub fn chat(self, turns: usize) -> Self {
        (0..turns).fold(self, |grok, _| grok.prompt("and?").reply("yes"))
    }

    pub fn call(self, id: &str, tool: &str, arguments: Value) -> Self {
        let call = json!({"id": id, "name": tool, "arguments": arguments.to_string()});
        self.item(json!({"type": "assistant", "content": "", "tool_calls": [call]}))
            .update("tool_call", json!({"toolCallId": id, "title": tool, "rawInput": arguments}))
    }

    pub fn result(self, id: &str, seen: &str, raw: Value) -> Self {
        let shown = json!([{"type": "content", "content": text("on screen")}]);
        let update =
            json!({"toolCallId": id, "status": "completed", "content": shown, "rawOutput": raw});
        self.item(json!({"type": "tool_result", "tool_call_id": id, "content": seen}))
            .update("tool_call_update", update)
    }

    pub fn read(self, path: &str, contents: &str) -> Self {
        let id = format!("call-{}-{}", self.log.len(), self.context.len());
        self.call(&id, "read_file", json!({"target_file": path})).result(
            &id,
            contents,
            file(contents),
        )
    }

    /// Stores the context as a summariser's request.
    pub fn request(self) -> Self {
        self.request_with(|_| {})
    }

    pub fn request_with(self, change: impl FnOnce(&mut Value)) -> Self {
        let items = [&self.context[..], &[user("Summarise it all.")]].concat();
        let mut request =
            json!({"created_at": self.now().to_string(), "chat_history": items, "error": null});
        change(&mut request);
        let name = format!("compaction_requests/r{}.json", self.files.len());
        self.file(&name, format!("{request:#}"))
    }

    /// Stores the context as a segment.
    pub fn segment(self, summary: &str) -> Self {
        let mut segment = format!(
            "# Old\n# Segment (detail=verbose)\n\n- Timestamp: {}\n\n\
             ## Summary (curated by compaction step)\n\nSummary:\n{summary}\n\n## Verbatim turns\n",
            self.now()
        );
        let turns = self.context.iter().filter(|item| item["type"] != "reasoning");
        for (number, item) in turns.enumerate() {
            segment += &format!("\n### Turn {number} {}\n", turn(item));
        }
        let name = format!("compaction/segment_{:03}.md", self.files.len());
        self.file(&name, segment)
    }

    pub fn compact(mut self, summary: &str) -> Self {
        self.compactions += 1;
        let id = format!("{}-c{}", self.id, self.compactions);
        let last = self.context.iter().rfind(|item| item.get("prompt_index").is_some());
        let last = last.and_then(|item| item["content"][0]["text"].as_str());
        let last = last.and_then(|text| text.split_inclusive("</user_query>").next()).map(user);
        let opening = [Some(system()), Some(added(USER_INFO, "compaction_meta")), last];
        let closing = [summary_item(summary), added(SKILLS, "system_reminder")];
        self.context = opening.into_iter().flatten().chain(closing).collect();
        let name = format!("compaction_checkpoints/{id}.json");
        let checkpoint =
            json!({"compacted_history": self.context, "original_user_info": USER_INFO});
        let mark = json!({
            "checkpoint_id": id,
            "checkpoint_file": name,
            "prompt_index_at_compaction": self.prompts,
            "created_at": self.now().to_string(),
        });
        self.file(&name, format!("{checkpoint:#}")).update("compaction_checkpoint", mark)
    }

    /// Changes the file that was added last.
    pub fn edit(mut self, change: impl FnOnce(&str) -> String) -> Self {
        let (_, text) = self.files.last_mut().unwrap();
        *text = change(text);
        self
    }

    /// Rewinds the log. The stored context is forgotten, so that only the log tells the result.
    pub fn rewind(mut self, prompt: u32) -> Self {
        self.prompts = prompt;
        self.update("rewind_marker", json!({"target_prompt_index": prompt})).without_history()
    }

    pub fn without_history(self) -> Self {
        self.with(|grok| grok.context.clear())
    }

    pub fn fork(&self, id: &'static str) -> Self {
        let copied = self.files.iter().filter(|(name, _)| !name.starts_with("compaction_requests"));
        let fork = Self {
            log: self.log.clone(),
            context: self.context.clone(),
            files: copied.cloned().collect(),
            prompts: self.prompts,
            ..Self::named(id)
        };
        let forked_at = self.now().to_string();
        fork.about("session_kind", "fork")
            .about("parent_session_id", self.id)
            .about("forked_at", forked_at)
    }

    /// Writes the folder and returns its path.
    pub fn write(&self, scratch: &Scratch) -> PathBuf {
        let name = |file: &str| format!("{PROJECT}/{}/{file}", self.id);
        for (file, text) in &self.files {
            scratch.write(&name(file), text);
        }
        for (file, lines) in [("updates.jsonl", &self.log), ("chat_history.jsonl", &self.context)] {
            if !lines.is_empty() {
                scratch.write_lines(&name(file), lines);
            }
        }
        scratch.write(&name("summary.json"), self.summary.to_string()).with_file_name("")
    }

    pub fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        self.write(&scratch);
        scratch
    }

    pub fn session(&self) -> Session {
        self.scratch().session()
    }
}

fn system() -> Value {
    json!({"type": "system", "content": "You are Grok."})
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn user(content: &str) -> Value {
    json!({"type": "user", "content": [text(content)]})
}

/// A `user` item that Grok wrote.
pub fn added(content: &str, reason: &str) -> Value {
    json!({"type": "user", "content": [text(content)], "synthetic_reason": reason})
}

pub fn summary_item(summary: &str) -> Value {
    let preface = "This session is being continued from a previous conversation, in brief.";
    added(&format!("{preface}\n\nSummary:\n{summary}"), "compaction_meta")
}

pub fn file(contents: &str) -> Value {
    json!({"type": "ReadFile", "FileContent": {"content": contents, "raw_output": "unnumbered"}})
}

fn turn(item: &Value) -> String {
    let content = item["content"].as_str().or(item["content"][0]["text"].as_str()).unwrap();
    let mut turn = match item["type"].as_str().unwrap() {
        "system" => format!("(System)\n{content}"),
        "user" => format!("(Human)\n{content}"),
        "tool_result" => format!("(Function)\n[tool_response]\n{content}"),
        _ => format!("(Assistant)\n{content}").trim_end().to_owned(),
    };
    for call in item["tool_calls"].as_array().into_iter().flatten() {
        turn += &format!("\n[tool_request: {}]", call["name"].as_str().unwrap());
        let arguments: Value = serde_json::from_str(call["arguments"].as_str().unwrap()).unwrap();
        for (name, value) in arguments.as_object().unwrap() {
            turn +=
                &format!("\n- {name}: {}", value.as_str().map_or(value.to_string(), Into::into));
        }
    }
    turn
}

/// The texts of a window, less the system prompt and boilerplate.
pub fn said(session: &Session, window: &Window) -> Vec<String> {
    texts_where(session, window, |role| !matches!(role, Role::System | Role::Boilerplate))
}

pub fn before(session: &Session, boundary: usize) -> Vec<String> {
    said(session, session.boundaries[boundary].before.as_ref().unwrap())
}

/// The first entry of a window whose text holds that text.
pub fn find<'a>(session: &'a Session, window: &Window, text: &str) -> &'a Entry {
    &session.entries[window.iter().find(|&id| session.entries.text(id).contains(text)).unwrap()]
}
