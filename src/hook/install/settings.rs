//! The settings file of a harness with command hooks: `{"hooks": {EVENT: [ITEM]}}`, where an item is
//! a handler or a group of them.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::hooks::{HOOKS, Hooks, Layout, own_command};
use super::program::HookCommand;

const VERSION: &str = "version";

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
    pub fn add(&mut self, hooks: &Hooks, command: &HookCommand) -> Result<bool> {
        let before = self.hooks.clone();
        if hooks.layout == Layout::Flat {
            self.keys.entry(VERSION.into()).or_insert(to_raw_value(&1)?);
        }
        for event in hooks.events {
            let items = self.hooks.entry(event.name).or_insert_with(|| json!([])).as_array_mut();
            let items = items.with_context(|| format!("its `{}` is not a list", event.name))?;
            let mut is_there = false;
            for item in items.iter_mut() {
                let handlers = match handlers_of(item) {
                    Some(handlers) => handlers,
                    None => std::slice::from_mut(item),
                };
                handlers.iter_mut().for_each(|handler| is_there |= hooks.update(handler, command));
            }
            if !is_there {
                items.push(hooks.item(event, command));
            }
        }
        Ok(self.hooks != before)
    }

    /// Returns whether the command was there.
    pub fn remove(&mut self, command: &HookCommand) -> bool {
        let before = self.hooks.clone();
        let is_theirs = |handler: &Value| own_command(handler, command).is_none();
        for items in self.hooks.values_mut().filter_map(Value::as_array_mut) {
            items.retain_mut(|item| match handlers_of(item).filter(|own| !own.is_empty()) {
                Some(handlers) => {
                    handlers.retain(is_theirs);
                    !handlers.is_empty()
                }
                None => is_theirs(item),
            });
        }
        self.hooks != before
    }

    /// Drops the events that have no hooks, and what is needless without any.
    pub fn tidy(&mut self, layout: Layout) {
        self.hooks.retain(|_, items| !items.as_array().is_some_and(Vec::is_empty));
        if self.hooks.is_empty() {
            self.keys.shift_remove(HOOKS);
            if layout == Layout::Flat && self.keys.len() == 1 {
                self.keys.shift_remove(VERSION);
            }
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

/// `None` if the item is not a group.
fn handlers_of(item: &mut Value) -> Option<&mut Vec<Value>> {
    item.get_mut(HOOKS)?.as_array_mut()
}
