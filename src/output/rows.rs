//! `scan` as flat rows, for a query engine or a spreadsheet. JSON Lines and CSV share the columns.
//!
//! The columns follow from the extractor and never from what was found. A new one goes at the end,
//! since a script may count them. A count that is unknown is null, so that a plain `sum` is right.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::json;
use super::view::View;
use crate::identifier::Class;
use crate::inert;
use crate::report::{
    Boundary, Cost, Counts, FileCounts, Group, LevelCounts, Messages, Property, Ratio, Report,
    Session, Survival, Totals, Trigger, Versions,
};

/// How rows are written.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    JsonLines,
    Csv,
}

/// Writes a row for each boundary, or for each group. `classes` are the extractor's.
pub(crate) fn write(
    out: &mut dyn Write,
    encoding: Encoding,
    report: &Report,
    classes: &[&str],
    view: View,
) -> io::Result<()> {
    let mut classes = classes.to_vec();
    if let Some(own) = classes.get_mut(Class::BUILT_IN.len()..) {
        own.sort_unstable();
    }
    match report.groups.as_deref().zip(view.by) {
        Some((groups, by)) => {
            group_columns(&report.versions, by, &classes).write(out, encoding, groups)
        }
        None => {
            let sorted = view.sort.map(|order| report.boundaries_in(order, view.cited));
            let rows = sorted.unwrap_or_else(|| report.boundaries().collect());
            boundary_columns(&report.versions, &classes).write(out, encoding, rows)
        }
    }
}

fn boundary_columns<'a>(
    versions: &'a Versions,
    classes: &[&'a str],
) -> Columns<'a, (&'a Session, &'a Boundary)> {
    let mut columns = Columns::<(&Session, &Boundary)>::new(versions);
    columns
        .add("harness", |(s, _)| s.harness)
        .add("session", |(s, _)| &s.id)
        .add("parent", |(s, _)| &s.parent)
        .add("cwd", |(s, _)| &s.cwd)
        .add("source", |(_, b)| &*b.location.source)
        .add("line", |(_, b)| b.location.line)
        .add("db_table", |(_, b)| b.location.table)
        .add("db_row", |(_, b)| b.location.row)
        .add("boundary", |(_, b)| b.number)
        .add("time", |(_, b)| b.time)
        .add("kind", |(_, b)| b.kind)
        .add("trigger", |(_, b)| Some(b.trigger).filter(|&trigger| trigger != Trigger::Unknown))
        .add("fidelity", |(_, b)| b.fidelity)
        .add("generation", |(_, b)| b.generation)
        .add("model", |(_, b)| &b.model)
        .add("tokens_before", |(_, b)| b.tokens_before)
        .add("tokens_after", |(_, b)| b.tokens_after)
        .add("checked", |(_, b)| b.is_checked())
        .findings(|(_, b)| b.finding_counts())
        .files(|(_, b)| b.file_counts.filter(|_| b.is_checked()))
        .survival(classes, |(_, b), cited| b.known_survival(cited));
    columns
        .add("version", |(s, _)| &s.version)
        .add("summary_characters", |(_, b)| b.summary_characters)
        .add("rank", |(_, b)| b.rank)
        .add("leads", |(_, b)| {
            b.lead_kinds().map(|own| own.to_string()).collect::<Vec<_>>().join(" ")
        })
        .answers(|(_, b)| (b.findable, b.messages, b.cost));
    columns.add("restored", |(_, b)| b.known_survival(false).map(|own| own.all().restored));
    columns.whole_cost(|(_, b)| b.cost);
    columns.add("sliding", |(_, b)| b.sliding);
    columns
}

fn group_columns<'a>(
    versions: &'a Versions,
    by: Property,
    classes: &[&'a str],
) -> Columns<'a, &'a Group> {
    fn pooled(group: &Group) -> Option<&Totals> {
        Some(&group.totals).filter(|totals| totals.pooled() > 0)
    }
    let mut columns = Columns::<&Group>::new(versions);
    columns
        .add("grouped_by", move |_| by.to_string())
        .add("name", |g| &g.name)
        .add("sessions", |g| g.totals.sessions)
        .add("boundaries", |g| g.totals.boundaries)
        .add("boundaries_per_session", |g| g.boundaries_per_session)
        .add("pooled", |g| g.totals.pooled())
        .add("prunes", |g| g.totals.prunes)
        .add("survival_unknown", |g| g.totals.survival_unknown)
        .add("unchecked", |g| g.totals.unchecked)
        .add("auto_tokens_count", |g| g.auto_tokens.map_or(0, |spread| spread.count))
        .add("auto_tokens_min", |g| g.auto_tokens.map(|spread| spread.min))
        .add("auto_tokens_median", |g| g.auto_tokens.map(|spread| spread.median))
        .add("auto_tokens_max", |g| g.auto_tokens.map(|spread| spread.max))
        .findings(|g| g.totals.findings)
        .files(|g| pooled(g).map(|totals| totals.files))
        .survival(classes, |g, cited| {
            pooled(g).map(|totals| if cited { &totals.survival_cited } else { &totals.survival })
        });
    columns.answers(|g| {
        let cost = Some(g.totals.cost).filter(|cost| cost.calls > 0 || pooled(g).is_some());
        (pooled(g).map(|own| own.findable), pooled(g).map(|own| own.messages), cost)
    });
    columns.add("restored", |g| pooled(g).map(|totals| totals.survival.all().restored));
    columns.whole_cost(|g| {
        let is_known = g.totals.cost != Cost::default() || g.totals.pooled() > 0;
        is_known.then_some(g.totals.cost)
    });
    columns.add("slides", |g| g.totals.slides);
    columns
}

/// Named ways to take a value from a row.
struct Columns<'a, Row>(Vec<(String, Take<'a, Row>)>);

type Take<'a, Row> = Box<dyn Fn(Row) -> Value + 'a>;
/// The findable share, the messages and the cost.
type Answers = (Option<Ratio>, Option<Messages>, Option<Cost>);
type Count = (&'static str, fn(Counts) -> usize);

/// `unknown` is not among them, since a row with any has no counts.
const COUNTS: [Count; 6] = [
    ("before", |counts| counts.before),
    ("kept", |counts| counts.kept),
    ("respelled", |counts| counts.respelled),
    ("truncated", |counts| counts.truncated),
    ("altered", |counts| counts.altered),
    ("lost", |counts| counts.lost),
];

impl<'a, Row: Copy + 'a> Columns<'a, Row> {
    fn new(versions: &'a Versions) -> Self {
        let mut columns = Self(Vec::new());
        columns
            .add("schema_version", |_| versions.schema_version)
            .add("tool_version", |_| versions.tool_version)
            .add("extractor", |_| &versions.extractor);
        columns
    }

    fn add<T: serde::Serialize>(&mut self, name: &str, take: impl Fn(Row) -> T + 'a) -> &mut Self {
        self.0.push((name.to_owned(), Box::new(move |row| json!(take(row)))));
        self
    }

    fn findings(&mut self, of: fn(Row) -> LevelCounts) -> &mut Self {
        self.add("errors", move |row| of(row).error)
            .add("warnings", move |row| of(row).warning)
            .add("notes", move |row| of(row).note)
    }

    fn files(&mut self, of: fn(Row) -> Option<FileCounts>) -> &mut Self {
        self.add("files_touched", move |row| Some(of(row)?.touched))
            .add("files_named", move |row| Some(of(row)?.named))
            .add("files_named_without_contents", move |row| Some(of(row)?.named_without_contents))
            .add("files_reread", move |row| Some(of(row)?.reread))
            .add("files_reread_tokens", move |row| Some(of(row)?.reread_tokens))
    }

    fn answers(&mut self, of: fn(Row) -> Answers) {
        self.add("cited_findable", move |row| Some(of(row).0?.count))
            .add("messages_window_before", move |row| Some(of(row).1?.window.before))
            .add("messages_window_quoted", move |row| Some(of(row).1?.window.quoted))
            .add("messages_earlier_before", move |row| Some(of(row).1?.earlier.before))
            .add("messages_earlier_quoted", move |row| Some(of(row).1?.earlier.quoted))
            .add("calls_after", move |row| Some(of(row).2?.calls))
            .add("reread_tokens", move |row| Some(of(row).2?.reread_tokens))
            .add("usual_reread_tokens", move |row| Some(of(row).2?.usual_reread_tokens));
    }

    fn whole_cost(&mut self, of: fn(Row) -> Option<Cost>) {
        self.add("net_reread_tokens", move |row| Some(of(row)?.net_reread_tokens))
            .add("weighted_tokens", move |row| Some(of(row)?.bill?.weighted_tokens))
            .add("pause_seconds", move |row| Some(of(row)?.pause?.seconds));
    }

    fn survival(&mut self, classes: &[&'a str], of: fn(Row, bool) -> Option<&'a Survival>) {
        self.counts("all", move |row, cited| of(row, cited).map(Survival::all));
        for (index, &class) in classes.iter().enumerate() {
            // A class of the user's may be called `tokens`, `all` or `cited_path`.
            let own = if index < Class::BUILT_IN.len() { "" } else { "own_" };
            let counts = move |row, cited| Some(of(row, cited)?.class(class));
            self.counts(&format!("{own}{class}"), counts);
        }
    }

    fn counts(&mut self, stem: &str, of: impl Fn(Row, bool) -> Option<Counts> + Copy + 'a) {
        for (prefix, cited) in [("", false), ("cited_", true)] {
            for (name, count) in COUNTS {
                self.add(&format!("{prefix}{stem}_{name}"), move |row| of(row, cited).map(count));
            }
        }
    }

    fn write(
        &self,
        out: &mut dyn Write,
        encoding: Encoding,
        rows: impl IntoIterator<Item = Row>,
    ) -> io::Result<()> {
        let mut rows = rows.into_iter();
        match encoding {
            Encoding::JsonLines => rows.try_for_each(|row| {
                let fields = self.0.iter().map(|(name, take)| (name.clone(), take(row)));
                json::line(out, &fields.collect::<Map<_, _>>())
            }),
            Encoding::Csv => {
                record(out, self.0.iter().map(|(name, _)| text_cell(name)))?;
                rows.try_for_each(|row| record(out, self.0.iter().map(|(_, take)| cell(take(row)))))
            }
        }
    }
}

/// Goes through memory, since the csv crate would hide that an error is only a closed pipe.
fn record(out: &mut dyn Write, cells: impl Iterator<Item = String>) -> io::Result<()> {
    let mut line = csv::Writer::from_writer(Vec::new());
    line.write_record(cells)?;
    out.write_all(&line.into_inner().map_err(|error| error.into_error())?)
}

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text_cell(&text),
        other => other.to_string(),
    }
}

/// Puts an apostrophe before what a spreadsheet would evaluate. In many locales a spreadsheet
/// splits at semicolons, whatever the quoting, so a cell may start after each of those too.
fn text_cell(text: &str) -> String {
    let defused = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if formula { "'" } else { "" })
    };
    inert::line(text).split(';').map(defused).collect::<Vec<_>>().join(";")
}
