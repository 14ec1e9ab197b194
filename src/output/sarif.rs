//! `check` as SARIF 2.1.0: findings are results, and gaps are the invocation's notifications.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use serde_sarif::sarif::{
    self, ArtifactLocation, Invocation, LogicalLocation, Message, MultiformatMessageString,
    Notification, PhysicalLocation, PropertyBag, Region, ReportingConfiguration,
    ReportingDescriptor, ReportingDescriptorReference, ResultLevel, Run, Sarif, ToolComponent,
};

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
    let driver = ToolComponent::builder()
        .name("compaudit")
        .version(versions.tool_version)
        .semantic_version(versions.tool_version)
        .rules(Rule::all().map(descriptor).collect::<Vec<_>>())
        .build();
    let notifications: Vec<_> = checked.gaps().into_iter().map(notification).collect();
    let invocation = Invocation::builder()
        .execution_successful(checked.gate.verdict != Verdict::Incomplete)
        .exit_code_description(words::verdict(checked))
        .tool_execution_notifications(notifications)
        .build();
    let mut occurrences = HashMap::new();
    let results = checked.findings_from(least).into_iter().map(|(session, boundary, finding)| {
        let nth = occurrences.entry(&finding.fingerprint).and_modify(|nth| *nth += 1).or_insert(1);
        result(session, boundary, finding, *nth)
    });
    let run = Run::builder()
        .tool(driver)
        .invocations(vec![invocation])
        .results(results.collect::<Vec<_>>())
        .properties(bag([("extractor", json!(versions.extractor)), ("gate", json!(checked.gate))]))
        .build();
    let version = sarif::Version::V2_1_0.to_string();
    json::document(out, &Sarif::builder().schema(SCHEMA).version(version).runs(vec![run]).build())
}

fn descriptor(rule: Rule) -> ReportingDescriptor {
    let text = |text: &str| MultiformatMessageString::builder().text(unformatted(text)).build();
    let first_paragraph = rule.explanation().split("\n\n").next().unwrap_or_default();
    let level = ReportingConfiguration::builder().level(rule.level().to_string()).build();
    ReportingDescriptor::builder()
        .id(rule.name())
        .short_description(text(rule.title()))
        .full_description(text(first_paragraph))
        .help(text(rule.explanation()))
        .default_configuration(level)
        .build()
}

/// `nth` counts the results with this finding's fingerprint.
fn result(session: &Session, boundary: &Boundary, finding: &Finding, nth: usize) -> sarif::Result {
    let level = match finding.level {
        Level::Error => ResultLevel::Error,
        Level::Warning => ResultLevel::Warning,
        Level::Note => ResultLevel::Note,
    };
    // Viewers render even plain messages as Markdown.
    let lines = diagnostics::sentences(finding, Quoting::Markdown);
    let index = Rule::all().take_while(|&rule| rule != finding.rule).count();
    let fingerprints = [
        ("compaudit/v1".to_owned(), finding.fingerprint.clone()),
        // GitHub tells alerts apart by this alone, and a summary's findings all share a line.
        ("primaryLocationLineHash".to_owned(), format!("{}:{nth}", finding.fingerprint)),
    ];
    let seen = finding.last_seen.iter().map(|place| (place, "last seen whole here"));
    let used = finding.used_at.iter().map(|place| (place, "used here"));
    let related = seen.chain(used).zip(1..).map(|((place, what), id)| sarif::Location {
        id: Some(id),
        message: Some(message(what)),
        ..location(place)
    });
    sarif::Result::builder()
        .rule_id(finding.rule.name())
        .rule_index(index as i64)
        .level(level)
        .message(message(&lines.join("; ")))
        .locations(vec![location(&finding.location)])
        .related_locations(related.collect::<Vec<_>>())
        .partial_fingerprints(BTreeMap::from(fingerprints))
        .properties(bag([
            ("harness", json!(session.harness)),
            ("session", json!(session.id)),
            ("boundary", json!(boundary.number)),
            ("resolution", json!(finding.resolution)),
            ("used", json!(finding.used)),
            ("repaired", json!(finding.repaired)),
        ]))
        .build()
}

fn notification(gap: Gap<'_>) -> Notification {
    Notification::builder()
        .descriptor(ReportingDescriptorReference::builder().id(gap.name()).build())
        .level(gap.level().to_string())
        .message(message(&markdown::code(words::cause(gap))))
        .locations(Vec::from_iter(gap.location().map(location)))
        .build()
}

/// GitHub refuses a place with no URI or no line. So a row stands on line 1 of its database, with
/// a logical location for the rest, and standard input has a name.
fn location(place: &Location) -> sarif::Location {
    let artifact = match place.is_stdin() {
        true => {
            ArtifactLocation::builder().uri("stdin").description(message("standard input")).build()
        }
        false => ArtifactLocation::builder().uri(uri(&place.source, cfg!(windows))).build(),
    };
    let line = place.line.and_then(|line| i64::try_from(line).ok()).filter(|&line| line > 0);
    let physical = PhysicalLocation {
        region: Some(Region::builder().start_line(line.unwrap_or(1)).build()),
        ..PhysicalLocation::builder().artifact_location(artifact).build()
    };
    let row =
        |(table, row)| vec![LogicalLocation::builder().name(format!("{table}#{row}")).build()];
    sarif::Location {
        logical_locations: place.table.zip(place.row).map(row),
        ..sarif::Location::builder().physical_location(physical).build()
    }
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
fn message(text: &str) -> Message {
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    Message::builder().text(unformatted(&text)).build()
}

/// Single braces would make a placeholder.
fn unformatted(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn bag<const N: usize>(properties: [(&str, Value); N]) -> PropertyBag {
    let properties = properties.map(|(name, value)| (name.to_owned(), value));
    PropertyBag::builder().additional_properties(BTreeMap::from(properties)).build()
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
