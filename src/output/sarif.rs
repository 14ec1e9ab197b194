//! `check` as SARIF 2.1.0: findings are results, and gaps are the invocation's notifications.

use std::collections::HashMap;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::diagnostics::{self, Quoting};
use super::{json, markdown, words};
use crate::Rule;
use crate::gate::{Checked, Gap, Verdict};
use crate::report::{Boundary, Finding, Level, Location, Session};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// All but the separator and the characters that RFC 3986 calls unreserved.
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Writes one run, with the findings at or above `least`.
pub(crate) fn write(out: &mut dyn Write, checked: &Checked, least: Level) -> io::Result<()> {
    let versions = &checked.report.versions;
    let driver = json!({
        "name": "compaudit",
        "version": versions.tool_version,
        "semanticVersion": versions.tool_version,
        "rules": Value::from_iter(Rule::all().map(descriptor)),
    });
    let invocation = json!({
        "executionSuccessful": checked.gate.verdict != Verdict::Incomplete,
        "exitCodeDescription": words::verdict(checked),
        "toolExecutionNotifications": Value::from_iter(checked.gaps().into_iter().map(notification)),
    });
    let mut occurrences = HashMap::new();
    let results = checked.findings_from(least).into_iter().map(|(session, boundary, finding)| {
        let nth = occurrences.entry(&finding.fingerprint).and_modify(|nth| *nth += 1).or_insert(1);
        result(session, boundary, finding, *nth)
    });
    let mut run = json!({
        "tool": {"driver": driver},
        "invocations": [invocation],
        "properties": {"extractor": versions.extractor, "gate": checked.gate},
    });
    run["results"] = results.collect();
    let mut log = json!({"$schema": SCHEMA, "version": "2.1.0"});
    log["runs"] = Value::from_iter([run]);
    json::document(out, &log)
}

fn descriptor(rule: Rule) -> Value {
    let text = |text: &str| json!({"text": unformatted(text)});
    let first_paragraph = rule.explanation().split("\n\n").next().unwrap_or_default();
    json!({
        "id": rule.name(),
        "shortDescription": text(rule.title()),
        "fullDescription": text(first_paragraph),
        "help": text(rule.explanation()),
        "defaultConfiguration": {"level": rule.level()},
    })
}

/// `nth` counts the results with this finding's fingerprint.
fn result(session: &Session, boundary: &Boundary, finding: &Finding, nth: usize) -> Value {
    // Viewers render even plain messages as Markdown.
    let lines = diagnostics::sentences(finding, Quoting::Markdown);
    let seen = finding.last_seen.iter().map(|place| (place, "last seen whole here"));
    let used = finding.used_at.iter().map(|place| (place, "used here"));
    let related = seen.chain(used).zip(1..).map(|((place, what), id)| {
        let mut related = location(place);
        (related["id"], related["message"]) = (json!(id), message(what));
        related
    });
    json!({
        "ruleId": finding.rule.name(),
        "ruleIndex": Rule::all().take_while(|&rule| rule != finding.rule).count(),
        "level": finding.level,
        "message": message(&lines.join("; ")),
        "locations": [location(&finding.location)],
        "relatedLocations": Value::from_iter(related),
        "partialFingerprints": {
            "compaudit/v1": finding.fingerprint,
            // GitHub tells alerts apart by this alone, and a summary's findings all share a line.
            "primaryLocationLineHash": format!("{}:{nth}", finding.fingerprint),
        },
        "properties": {
            "harness": session.harness,
            "session": session.id,
            "boundary": boundary.number,
            "resolution": finding.resolution,
            "used": finding.used,
            "repaired": finding.repaired,
        },
    })
}

fn notification(gap: Gap<'_>) -> Value {
    json!({
        "descriptor": {"id": gap.name()},
        "level": gap.level(),
        "message": message(&markdown::code(words::cause(gap))),
        "locations": Value::from_iter(gap.location().map(location)),
    })
}

/// GitHub refuses a place with no URI or no line. So a row stands on line 1 of its database, with
/// a logical location for the rest, and standard input has a name.
fn location(place: &Location) -> Value {
    let artifact = match place.is_stdin() {
        true => json!({"uri": "stdin", "description": message("standard input")}),
        false => json!({"uri": uri(&place.source, cfg!(windows))}),
    };
    let region = json!({"startLine": place.line.unwrap_or(1).max(1)});
    let mut location =
        json!({"physicalLocation": {"artifactLocation": artifact, "region": region}});
    if let Some((table, row)) = place.table.zip(place.row) {
        location["logicalLocations"] = json!([{"name": format!("{table}#{row}")}]);
    }
    location
}

/// A relative path stays relative, which is how a viewer finds it in a checkout.
fn uri(path: &str, windows: bool) -> String {
    let encoded = |path: &str| utf8_percent_encode(path, ENCODED).to_string();
    let mut path = path.to_owned();
    if windows {
        path = path.replace(r"\\?\UNC\", r"\\").trim_start_matches(r"\\?\").replace('\\', "/");
        if let Some(share) = path.strip_prefix("//") {
            return format!("file://{}", encoded(share));
        }
        if let Some((drive, rest)) = path.split_once(":/").filter(|(drive, _)| drive.len() == 1) {
            return format!("file:///{drive}:/{}", encoded(rest));
        }
    }
    match path.strip_prefix('/') {
        Some(rest) => format!("file:///{}", encoded(rest.trim_start_matches('/'))),
        None => encoded(path.trim_start_matches("./").trim_start_matches('/')),
    }
}

/// Square brackets would make an embedded link.
fn message(text: &str) -> Value {
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": unformatted(&text)})
}

/// Single braces would make a placeholder.
fn unformatted(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_the_uri_that_decodes_to_it() {
        assert_eq!(uri("./a b/%2F#?é.jsonl", false), "a%20b/%252F%23%3F%C3%A9.jsonl");
        assert_eq!(uri(r"c:/a\b", false), "c%3A/a%5Cb");
        assert_eq!(uri("//srv/a b", false), "file:///srv/a%20b");
    }

    #[test]
    fn windows_drives_and_shares_become_file_uris() {
        assert_eq!(uri(r".\logs\a b.jsonl", true), "logs/a%20b.jsonl");
        assert_eq!(uri(r"\\?\C:\logs\a.jsonl", true), "file:///C:/logs/a.jsonl");
        assert_eq!(uri(r"\\?\UNC\nas\logs\a.jsonl", true), "file://nas/logs/a.jsonl");
    }
}
