//! `check` as JUnit XML: a suite for each session and a test for each boundary.

use std::collections::HashMap;
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{diagnostics, words};
use crate::gate::{Checked, Gap, Gate};
use crate::inert;
use crate::report::{Boundary, Finding, Level, Session};

const TOOL: &str = "compaudit";

/// Findings at or above `least` that do not fail the gate are a test's output.
pub(crate) fn write(out: &mut dyn Write, checked: &Checked, least: Level) -> io::Result<()> {
    let mut report = Report::new(TOOL);
    let mut suites = vec![reading(checked)];
    for session in &checked.report.sessions {
        let mut suite = TestSuite::new(suite_name(session));
        let case = |boundary| case(session, boundary, &checked.gate, least);
        suite.add_test_cases(session.boundaries.iter().map(case));
        suites.push(suite);
    }
    number_namesakes(&mut suites);
    report.add_test_suites(suites);
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

/// GitLab shows only the first of the tests that share a name.
fn number_namesakes(suites: &mut [TestSuite]) {
    let mut counts = HashMap::new();
    for case in suites.iter_mut().flat_map(|suite| &mut suite.test_cases) {
        let count =
            counts.entry(case.name.to_string()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            case.name = format!("{} ({count})", case.name.as_str()).into();
        }
    }
}

/// A test for each gap, or else one that passes: some viewers refuse a report with no test.
fn reading(checked: &Checked) -> TestSuite {
    let versions = &checked.report.versions;
    let mut suite = TestSuite::new(TOOL);
    suite.add_properties([
        ("tool_version", versions.tool_version),
        ("extractor", &versions.extractor),
        ("verdict", &words::verdict(checked)),
    ]);
    let mut cases: Vec<_> = checked.gaps_in_reading().into_iter().map(unread).collect();
    if cases.is_empty() {
        cases.push(TestCase::new("everything was read", TestCaseStatus::success()));
    }
    for case in &mut cases {
        case.set_classname(TOOL);
    }
    suite.add_test_cases(cases);
    suite
}

fn unread(gap: Gap<'_>) -> TestCase {
    let status = match gap.level() {
        Level::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Level::Warning | Level::Note => TestCaseStatus::skipped(),
    };
    let name = gap.location().map_or_else(|| gap.name().to_owned(), inert::line);
    TestCase::new(name, explained(status, gap))
}

fn explained(mut status: TestCaseStatus, gap: Gap<'_>) -> TestCaseStatus {
    let message = inert::line(words::cause(gap));
    status.set_type(gap.name()).set_message(&message).set_description(&message);
    status
}

/// Texts are told apart by their paths; a session's name stays when its file moves.
fn suite_name(session: &Session) -> String {
    match words::is_text(session) {
        true => inert::line(&session.source),
        false => format!("{} {}", session.harness, inert::line(&session.id)),
    }
}

fn case(session: &Session, boundary: &Boundary, gate: &Gate, least: Level) -> TestCase {
    let shown = boundary.findings.iter().filter(|finding| finding.level >= least);
    let (failing, others): (Vec<_>, Vec<_>) = shown.partition(|finding| gate.fails(finding));
    let describe = |findings: &[&Finding]| {
        let one = |finding: &&Finding| {
            let (Finding { level, rule, .. }, place) = (finding, inert::line(&finding.location));
            format!(
                "{level}[{rule}]: {}\nat {place}",
                diagnostics::plain(session, boundary, finding)
            )
        };
        findings.iter().map(one).collect::<Vec<_>>().join("\n\n")
    };
    let status = if let Some(first) = failing.first() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        let counts = words::findings(failing.iter().map(|finding| finding.level).collect());
        status.set_type(first.rule.name()).set_message(counts).set_description(describe(&failing));
        status
    } else if boundary.is_checked() {
        TestCaseStatus::success()
    } else {
        explained(TestCaseStatus::skipped(), Gap::Unchecked(session, boundary))
    };
    let name = match words::is_text(session) {
        true => format!("text {}", suite_name(session)),
        false => format!("boundary {} of {}", boundary.number, suite_name(session)),
    };
    let mut case = TestCase::new(name, status);
    case.set_classname(suite_name(session));
    if !others.is_empty() {
        case.set_system_out(describe(&others));
    }
    case
}
