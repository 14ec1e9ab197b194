//! The outward change that a tool other than the shell makes, as the words of its name tell.

use super::{Outward, names_target, subject};
use crate::tools::naming::{argument, has_any, without_server, words_of};

const CHANGES: [&str; 25] = [
    "add",
    "approve",
    "assign",
    "book",
    "cancel",
    "charge",
    "close",
    "comment",
    "create",
    "delete",
    "edit",
    "invite",
    "merge",
    "place",
    "post",
    "publish",
    "refund",
    "reply",
    "resolve",
    "save",
    "send",
    "submit",
    "transition",
    "update",
    "write",
];

const LOOKS: [&str; 10] =
    ["check", "fetch", "find", "get", "list", "lookup", "query", "read", "search", "view"];

/// What other people get to see.
const THINGS: [&str; 28] = [
    "booking",
    "card",
    "charge",
    "comment",
    "discussion",
    "email",
    "event",
    "flight",
    "gmail",
    "incident",
    "invoice",
    "issue",
    "mail",
    "meeting",
    "message",
    "order",
    "page",
    "payment",
    "pr",
    "pull",
    "refund",
    "release",
    "reservation",
    "review",
    "slack",
    "sms",
    "ticket",
    "tweet",
];

/// Tools that drive a browser, or that speak to the user or to another agent.
const INWARD: [&str; 7] =
    ["agent", "browser", "chrome", "playwright", "puppeteer", "subagent", "user"];

/// Tools whose arguments name the tool that is really called.
const DISPATCHERS: [&str; 4] = ["call_mcp_tool", "call_tool", "mcp", "use_tool"];

pub(super) fn change<T: AsRef<str>>(tool: &str, text: impl FnOnce() -> T) -> Option<Outward> {
    let is_dispatcher = DISPATCHERS.contains(&tool);
    if !is_dispatcher && !acts_outward(tool) {
        return None;
    }
    let text = text();
    let text = text.as_ref();
    let arguments: Vec<_> = text.lines().filter_map(argument).collect();
    let mut tool = tool;
    if is_dispatcher {
        let names_tool = |name: &str| ["tool_name", "toolName", "tool", "name"].contains(&name);
        tool = arguments.iter().find(|(name, value)| names_tool(name) && acts_outward(value))?.1;
    }
    let tool = without_server(tool);
    let ids = arguments.iter().filter(|(name, value)| names_target(name, value));
    let ids: Vec<_> = ids.map(|&(_, id)| id).collect();
    // A comment's id says more than the number of the pull request that it is on.
    if let Some(id) = ids.iter().max_by_key(|id| id.len()) {
        return Some(Outward::to_id(format!("{tool} {}", ids.join(" ")), id));
    }
    Some(match subject(&arguments) {
        Some(subject) => Outward::by_arguments(format!("{tool} {subject}"), text, subject),
        None => Outward::by_arguments(tool.to_owned(), text, tool),
    })
}

fn acts_outward(tool: &str) -> bool {
    // A harness's own tools have short names, and are most of all calls.
    if tool.len() < "send_sms".len() {
        return false;
    }
    let all = words_of(tool);
    let own = words_of(without_server(tool));
    let is_plural = |word: &String| word.strip_suffix('s').is_some_and(|one| THINGS.contains(&one));
    // Harnesses call it so when one agent writes to another.
    let is_between_agents = all == ["send", "message"];
    has_any(&own, &CHANGES)
        && !has_any(&own, &LOOKS)
        && (has_any(&all, &THINGS) || all.iter().any(is_plural))
        && !has_any(&all, &INWARD)
        && !is_between_agents
}
