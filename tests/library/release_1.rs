//! Every public item that `compaudit` had in release 1, at its path and with its type.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::ops::AddAssign;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use compaudit::parsers::{Discovery, Loader, Reading};
use compaudit::recovery::*;
use compaudit::report::*;
use compaudit::*;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use strum::VariantArray;

structure! {
    File: [Clone, Debug, Serialize, JsonSchema]
    path: String, reads: usize, edits: usize, name: Fate, contents: Contents,
    last_touched: Location, reread: Option<Reread>,
}
enumeration! {
    Contents: [Copy, Debug, Display, Eq, Serialize, JsonSchema]
    Kept, Partial, Gone, Unknown,
}
structure! {
    Reread: [Clone, Debug, Serialize, JsonSchema]
    times: usize, tokens: u64, location: Location,
}
structure! {
    FileCounts: [Copy, Debug, Default, Eq, Serialize, JsonSchema]
    touched: usize, named: usize, contents_kept: usize, named_without_contents: usize,
    reread: usize, reread_tokens: u64,
}
structure! {
    Aftermath: [Clone, Debug, Default, Serialize, JsonSchema]
    returned: Vec<Quote>, failed_calls: Vec<FailedCall>, next_messages: Vec<Quote>,
}
structure! { Quote: [Clone, Debug, Serialize, JsonSchema] text: String, location: Location }
structure! {
    FailedCall: [Clone, Debug, Serialize, JsonSchema]
    tool: String, on: FailedOn, text: String, location: Location,
}
enumeration! { FailedOn: [Copy, Debug, Eq, Serialize, JsonSchema] EvictedFile, DamagedId }
structure! {
    Boundary: [Clone, Debug, Serialize, JsonSchema]
    number: usize, time: Option<Timestamp>, location: Location, kind: Kind, trigger: Trigger,
    fidelity: Fidelity, fidelity_reason: Option<&'static str>, generation: Option<u32>,
    model: Option<String>, tokens_before: Option<u64>, tokens_after: Option<u64>,
    survival: Option<Survival>, survival_cited: Option<Survival>,
    carried_by: BTreeMap<Carrier, usize>, survival_by_age: Option<[Ratio; 4]>,
    never_reached_summariser: Option<usize>, summariser_limit: Option<usize>,
    pointer: Option<String>, identifiers: Option<Vec<IdentifierFate>>, findings: Vec<Finding>,
    skills: Vec<Skill>, file_counts: Option<FileCounts>, files: Vec<File>, aftermath: Aftermath,
    decay: Option<Vec<Decay>>, summary: Option<Vec<Segment>>,
}
structure! { Segment: [Clone, Debug, Eq, Serialize, JsonSchema] text: String, mark: Option<Mark> }
enumeration! { Mark: [Copy, Debug, Display, Eq, Serialize, JsonSchema] Kept, Damaged }
enumeration! {
    Kind: [Copy, Debug, Display, Eq, Serialize, JsonSchema, From<parsers::Kind>]
    Summary, Opaque, Prune, Reset,
}
enumeration! {
    Trigger: [Copy, Debug, Display, Eq, Serialize, JsonSchema, From<parsers::Trigger>]
    Manual, Auto, Unknown,
}
enumeration! {
    Fidelity: [Copy, Debug, Display, Ord, Serialize, JsonSchema]
    Exact, Approximate, Partial,
}
enumeration! {
    Level: [Copy, Debug, Display, FromStr, VariantArray, Ord, Serialize, DeserializeOwned, JsonSchema]
    Note, Warning, Error,
}
structure! {
    LevelCounts: [Copy, Debug, Default, Ord, Serialize, JsonSchema, FromIterator<Level>]
    error: usize, warning: usize, note: usize,
}
enumeration! {
    Resolution: [Copy, Debug, Display, Eq, Serialize, JsonSchema]
    Context, External, Transcript, Ambiguous, None,
}
structure! {
    Finding: [Clone, Debug, Serialize, JsonSchema]
    rule: Rule, level: Level, message: String, text: Option<String>,
    resolution: Option<Resolution>, candidates: Vec<String>, last_seen: Vec<Location>, used: bool,
    used_at: Option<Location>, location: Location, excerpt: Option<Excerpt>, fingerprint: String,
}
structure! {
    Excerpt: [Clone, Debug, Eq, Serialize, JsonSchema]
    line: usize, before: String, after: String,
}
enumeration! {
    Property: [Copy, Debug, Display, FromStr, Eq]
    Harness, Model, Project, Trigger, Generation,
}
structure! {
    Group: [Clone, Debug, Serialize, JsonSchema]
    name: Option<String>, boundaries_per_session: f64, auto_tokens: Option<Spread>,
    totals: Totals,
}
structure! {
    Spread: [Copy, Debug, Eq, Serialize, JsonSchema]
    count: usize, min: u64, median: u64, max: u64,
}
structure! {
    Location: [Clone, Debug, Ord, Serialize, JsonSchema, From<parsers::Location<'static>>, Display]
    source: Arc<str>, line: Option<u64>, table: Option<&'static str>, row: Option<u64>,
}
structure! {
    Problem: [Clone, Debug, Ord, Serialize, JsonSchema, From<parsers::Problem>, Display]
    location: Location, severity: Severity, message: String,
}
enumeration! { Severity: [Copy, Debug, Ord, Serialize, JsonSchema] Damaged, Incomplete, Unreadable }
structure! {
    Versions: [Clone, Debug, Serialize, JsonSchema]
    schema_version: u32, tool_version: &'static str, extractor: String,
}
structure! {
    Report: [Clone, Debug, Serialize, JsonSchema]
    versions: Versions, totals: Totals, groups: Option<Vec<Group>>, sessions: Vec<Session>,
    problems: Vec<Problem>,
}
structure! {
    Session: [Clone, Debug, Serialize, JsonSchema]
    harness: &'static str, id: String, source: String, cwd: Option<String>,
    parent: Option<String>, files: Option<Vec<SourceFile>>, timeline: Option<Vec<Request>>,
    boundaries: Vec<Boundary>,
}
structure! {
    SourceFile: [Clone, Debug, Serialize, JsonSchema]
    source: String, sha256: Option<String>,
}
structure! {
    Request: [Clone, Debug, Serialize, JsonSchema]
    time: Option<Timestamp>, tokens: u64, after_boundary: Option<usize>, location: Location,
}
structure! {
    Ratio: [Copy, Debug, Default, Eq, Serialize, JsonSchema, AddAssign, Display]
    count: usize, of: usize,
}
structure! {
    Skill: [Clone, Debug, Serialize, JsonSchema]
    name: String, path: Option<String>, state: State, outcome: Outcome, needles: Option<Ratio>,
    loaded_at: Location, reloaded_at: Option<Location>, redundant_tokens: u64,
    uses: Vec<SkillUse>,
}
structure! {
    SkillUse: [Clone, Debug, Serialize, JsonSchema]
    location: Location, complies: Option<bool>, missing: Vec<String>, forbidden: Vec<String>,
}
enumeration! {
    State: [Copy, Debug, Display, Eq, Serialize, JsonSchema]
    Kept, Partial, Evicted, Unknown,
}
enumeration! {
    Outcome: [Copy, Debug, Display, Ord, Serialize, JsonSchema]
    Blind, ReloadFailed, Reloaded, RedundantReload, Retained, Unknown, Unused,
}
structure! {
    SkillMeasures: [Copy, Debug, Default, Eq, Serialize, JsonSchema]
    cases: usize, evicted: usize, unknown: usize, cssr: Ratio, ear: Ratio, bhr: Ratio,
    redundant_reloads: usize, redundant_tokens: u64, complying: Ratio,
}
enumeration! {
    Fate: [Copy, Debug, Display, FromStr, VariantArray, Ord, Serialize, JsonSchema]
    Kept, Respelled, Truncated, Altered, Unknown, Lost,
}
enumeration! {
    Carrier: [Copy, Debug, Display, VariantArray, Ord, Serialize, JsonSchema]
    Summary, Tail, Injected, System, NextPrompt,
}
structure! {
    IdentifierFate: [Clone, Debug, Serialize, JsonSchema]
    class: String, text: String, cited: bool, fate: Fate, carried_by: Vec<Carrier>,
    reached_summariser: Option<bool>, last_seen: Location,
}
structure! {
    Counts: [Copy, Debug, Default, Eq, Serialize, JsonSchema, AddAssign]
    before: usize, kept: usize, respelled: usize, truncated: usize, altered: usize,
    unknown: usize, lost: usize,
}
structure! {
    Survival: [Clone, Debug, Default, Eq, Serialize, JsonSchema, AddAssign<&'static Survival>]
}
structure! {
    Decay: [Clone, Debug, Serialize, JsonSchema]
    boundary: usize, all: DecayCounts, classes: BTreeMap<String, DecayCounts>,
}
structure! {
    DecayCounts: [Copy, Debug, Default, Eq, Serialize, JsonSchema]
    before: usize, survivors: usize, reacquired: usize, unknown: usize,
}
structure! {
    Totals: [Clone, Debug, Default, Serialize, JsonSchema]
    sessions: usize, sessions_with_boundaries: usize, files_passed_over: usize, boundaries: usize,
    unchecked: usize, survival_unknown: usize, prunes: usize, survival: Survival,
    survival_cited: Survival, prune_survival: Survival, prune_survival_cited: Survival,
    files: FileCounts, findings: LevelCounts, skills: SkillMeasures,
}
structure! {
    Trace: [Clone, Debug, Serialize, JsonSchema]
    versions: Versions, query: String, sessions: usize, candidates: Vec<String>,
    matches: Vec<Traced>, problems: Vec<Problem>,
}
structure! {
    Traced: [Clone, Debug, Serialize, JsonSchema]
    text: String, class: String, harness: &'static str, session: String, source: String,
    events: Vec<Event>,
}
structure! {
    Event: [Clone, Debug, Serialize, JsonSchema]
    kind: EventKind, time: Option<Timestamp>, location: Location,
}
enumeration! {
    EventKind: [Clone, Debug, Serialize, JsonSchema]
    First { role: &'static str, tool: Option<String> },
    Used { role: &'static str, tool: Option<String> },
    Reacquired { role: &'static str, tool: Option<String> },
    Boundary { number: usize, fate: Fate, carried_by: Vec<Carrier>, reached_summariser: Option<bool> },
    Damaged { text: String }, DamagedUse { text: String, failed: bool },
}
structure! {
    recovery::Brief: [Clone, Debug, Serialize, JsonSchema, Display]
    schema_version: u32, harness: &'static str, session: String, source: Option<String>,
    boundary: usize, kind: Kind, history_missing: bool, ledger: Option<String>,
    skills: Section<UnloadedSkill>, corrections: Section<Correction>, files: Section<LostFile>,
    messages: Section<Message>, open_work: Section<Work>, identifiers: Section<String>,
    whole_length: Option<usize>,
}
structure! {
    recovery::Section<String>: [Clone, Debug, Serialize, JsonSchema, From<Vec<String>>]
    items: Vec<String>, left_out: usize,
}
structure! {
    recovery::UnloadedSkill: [Clone, Debug, Serialize, JsonSchema]
    name: String, path: Option<String>, state: State, reloaded: bool,
}
structure! {
    recovery::Correction: [Clone, Debug, Serialize, JsonSchema]
    text: String, whole: Option<String>, candidates: Vec<String>,
}
structure! {
    recovery::LostFile: [Clone, Debug, Serialize, JsonSchema]
    path: String, edited: bool, contents: Contents,
}
structure! {
    recovery::Message: [Clone, Debug, Serialize, JsonSchema]
    text: String, characters_left_out: usize, location: Location,
}
enumeration! {
    recovery::Work: [Clone, Debug, Serialize, JsonSchema]
    Todo { text: String }, Task { id: Option<String>, call: String },
    FailedCommand { command: String },
}
structure! { recovery::BudgetTooSmall: [Copy, Error] least: usize }
structure! {
    recovery::Ledger: [Clone, Debug, Display]
    skills: Vec<LedgerSkill>, identifiers: BTreeMap<String, Vec<String>>,
}
structure! {
    recovery::LedgerSkill: [Clone, Debug]
    name: String, path: Option<String>, loader: Loader,
}
structure! { recovery::Recovery: [Debug] }
structure! { compaudit::KnownIds: [Debug, Default] }
structure! { compaudit::Repository: [Clone, Debug] }
structure! { compaudit::Extractor: [Clone, Debug, Default] }
structure! {
    compaudit::Identifier: [Clone, Debug, Eq]
    class: String, text: String, span: Range<usize>,
}
enumeration! { compaudit::ExtractorError: [Error] Pattern { 0: String }, Name { 0: String } }
structure! { compaudit::Rule: [Copy, Ord, Display, Debug, FromStr, Serialize] }
structure! { compaudit::Levels: [Clone, Debug, Default] }
structure! {
    compaudit::Selection: [Clone, Debug, Default]
    since: Option<Timestamp>, project: Option<PathBuf>,
}
structure! {
    compaudit::Settings: [Debug, Default]
    extractor: Extractor, levels: Levels, known_ids: KnownIds, repository: Option<Repository>,
    transcripts: KnownIds, accept_recoverable: bool, min_survival: BTreeMap<String, f64>,
    fail_on_unknown: bool, skills: BTreeMap<String, SkillNeedles>, detail: Detail,
}
structure! {
    compaudit::SkillNeedles: [Clone, Debug, Default, DeserializeOwned]
    required: Vec<String>, forbidden: Vec<String>,
}
enumeration! { compaudit::Detail: [Copy, Debug, Default, Ord] Counts, Identifiers, Full }

signatures! {
    compaudit::cli::run => fn() -> std::process::ExitCode;
    compaudit::audit => fn(&[Reading], &Settings) -> Report;
    compaudit::scan => fn(&Discovery, &Settings, &Selection, fn()) -> Report;
    compaudit::trace => fn(&str, &Discovery, Settings, &Selection, fn()) -> Trace;
    Selection::takes => fn(&Selection, &parsers::Session) -> bool;
    Levels::set => fn(&mut Levels, Rule, Option<Level>);
    KnownIds::add_text => fn(&mut KnownIds, &Path, &str, &Extractor);
    KnownIds::add_session => fn(&mut KnownIds, &parsers::Session, &Extractor);
    Repository::open => fn(&Path) -> std::io::Result<Repository>;
    Extractor::add_class => fn(&mut Extractor, &str, &str) -> Result<(), ExtractorError>;
    Extractor::add_needles => fn(&mut Extractor, &str);
    Extractor::ignore => fn(&mut Extractor, &str) -> Result<(), ExtractorError>;
    Extractor::name => fn(&Extractor) -> String;
    Extractor::classes => fn(&Extractor) -> Vec<&str>;
    Extractor::identifiers => fn(&Extractor, &str) -> Vec<Identifier>;
    || Rule::all().next() => fn() -> Option<Rule>;
    Rule::named => fn(&str) -> Option<Rule>;
    Rule::from_str => fn(&str) -> Result<Rule, String>;
    [Rule::name, Rule::title, Rule::explanation] => [fn(Rule) -> &'static str; 3];
    Rule::level => fn(Rule) -> Level;
    |level| match level { Level::Note | Level::Warning | Level::Error => () } => fn(Level);
    report::SCHEMA_VERSION => u32;
    |report| report.boundaries().next() => fn(&Report) -> Option<(&Session, &Boundary)>;
    |report| report.findings().next() => fn(&Report) -> Option<(&Session, &Boundary, &Finding)>;
    Report::retain_findings => fn(&mut Report, fn(&Finding) -> bool);
    Report::group => fn(&mut Report, Property);
    [Report::conceal, Report::keep_counts_only] => [fn(&mut Report); 2];
    Boundary::is_checked => fn(&Boundary) -> bool;
    Boundary::known_survival => fn(&Boundary, bool) -> Option<&Survival>;
    Boundary::finding_counts => fn(&Boundary) -> LevelCounts;
    File::is_named => fn(&File) -> bool;
    Location::place => fn(&Location) -> String;
    Ratio::percent => fn(Ratio) -> Option<f64>;
    Counts::survival => fn(&Counts) -> Ratio;
    Survival::class => fn(&Survival, &str) -> Counts;
    Survival::classes => fn(&Survival) -> Vec<(&str, Counts)>;
    [Survival::ids, Survival::all] => [fn(&Survival) -> Counts; 2];
    Totals::pooled => fn(&Totals) -> usize;
    recovery::DEFAULT_BUDGET => usize;
    recovery::latest => fn(&parsers::Session) -> Option<usize>;
    Recovery::new => fn(Settings) -> Recovery;
    Recovery::brief => fn(&Recovery, &parsers::Session, usize) -> Option<Brief>;
    Recovery::ledger => fn(&Recovery, &parsers::Session) -> Ledger;
    Brief::is_empty => fn(&Brief) -> bool;
    Brief::within => fn(Brief, usize) -> Result<Brief, BudgetTooSmall>;
}
