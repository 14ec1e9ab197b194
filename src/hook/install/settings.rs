//! The settings file of a harness with command hooks:
//! `{"hooks": {EVENT: [{"matcher": …, "hooks": [{"type": "command", "command": …}]}]}}`.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::program::HookCommand;

const HOOKS: &str = "hooks";

/// How many seconds the harness gives a hook.
const TIMEOUT: u32 = 30;

/// An event at which the hook is to be called.
pub(crate) struct Event {
    name: &'static str,
    matcher: Option<&'static str>,
}

impl Event {
    pub const fn every(name: &'static str) -> Self {
        Self { name, matcher: None }
    }

    pub const fn matching(name: &'static str, matcher: &'static str) -> Self {
        Self { name, matcher: Some(matcher) }
    }
}

/// Only `hooks` is interpreted. Every other value is written back byte for byte, in its place.
pub(super) struct Settings {
    keys: IndexMap<String, Box<RawValue>>,
    hooks: Map<String, Value>,
    indent: String,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let keys: IndexMap<String, Box<RawValue>> = match text.trim() {
            "" => IndexMap::new(),
            _ => serde_json::from_str(text).context("it is not a JSON object")?,
        };
        let hooks = keys.get(HOOKS).map(|raw| serde_json::from_str(raw.get())).transpose();
        let hooks = hooks.ok().context("its `hooks` is not an object")?.unwrap_or_default();
        let indent = text.lines().find_map(|line| {
            Some(line.split_once('"')?.0).filter(|own| !own.is_empty() && own.trim().is_empty())
        });
        Ok(Self { keys, hooks, indent: indent.unwrap_or("  ").to_owned() })
    }

    /// Returns whether anything changed. An entry that is there keeps its place and its flags.
    pub fn add(&mut self, events: &[Event], command: &HookCommand) -> Result<bool> {
        let before = self.hooks.clone();
        for event in events {
            let groups = self.hooks.entry(event.name).or_insert_with(|| json!([])).as_array_mut();
            let groups = groups.with_context(|| format!("its `{}` is not a list", event.name))?;
            let mut is_there = false;
            for hook in groups.iter_mut().filter_map(hooks_of).flatten() {
                if let Some(flags) = flags_of(hook, command) {
                    hook["command"] = (command.line() + flags).into();
                    is_there = true;
                }
            }
            if !is_there {
                let hook =
                    json!({"type": "command", "command": command.line(), "timeout": TIMEOUT});
                groups.push(match event.matcher {
                    Some(matcher) => json!({"matcher": matcher, HOOKS: [hook]}),
                    None => json!({HOOKS: [hook]}),
                });
            }
        }
        Ok(self.hooks != before)
    }

    /// Returns whether the command was there.
    pub fn remove(&mut self, command: &HookCommand) -> bool {
        let before = self.hooks.clone();
        for groups in self.hooks.values_mut().filter_map(Value::as_array_mut) {
            groups.retain_mut(|group| {
                let Some(hooks) = hooks_of(group).filter(|hooks| !hooks.is_empty()) else {
                    return true;
                };
                hooks.retain(|hook| flags_of(hook, command).is_none());
                !hooks.is_empty()
            });
        }
        self.hooks != before
    }

    /// Drops the events that have no hooks.
    pub fn tidy(&mut self) {
        self.hooks.retain(|_, groups| !groups.as_array().is_some_and(Vec::is_empty));
        if self.hooks.is_empty() {
            self.keys.shift_remove(HOOKS);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.hooks.is_empty()
    }

    pub fn text(&self) -> Result<String> {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Member<'a> {
            AsWritten(&'a RawValue),
            Hooks(&'a Map<String, Value>),
        }
        let mut members: IndexMap<_, _> =
            self.keys.iter().map(|(key, raw)| (key.as_str(), Member::AsWritten(raw))).collect();
        if !self.hooks.is_empty() {
            members.insert(HOOKS, Member::Hooks(&self.hooks));
        }
        let (mut text, layout) = (Vec::new(), PrettyFormatter::with_indent(self.indent.as_bytes()));
        members.serialize(&mut serde_json::Serializer::with_formatter(&mut text, layout))?;
        Ok(String::from_utf8(text)? + "\n")
    }
}

fn hooks_of(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut(HOOKS)?.as_array_mut()
}

fn flags_of<'a>(hook: &'a Value, command: &HookCommand) -> Option<&'a str> {
    command.flags_of(hook.get("command")?.as_str()?)
}
