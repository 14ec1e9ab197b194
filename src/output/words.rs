//! Numbers, times and names as people read them, the same in every format.

use jiff::Timestamp;

use crate::gate::{Checked, Gap};
pub(crate) use crate::numerals::{count, grouped};
use crate::report::{
    Boundary, Counts, Level, LevelCounts, Ratio, Report, Resolution, Session, Totals, Versions,
};

/// "653k", or "?" where it is unknown.
pub(crate) fn tokens(count: Option<u64>) -> String {
    match count {
        None => "?".into(),
        Some(count @ ..1000) => count.to_string(),
        Some(count @ ..9950) => format!("{:.1}k", count as f64 / 1e3),
        Some(count @ ..999_500) => format!("{:.0}k", count as f64 / 1e3),
        Some(count) => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// The same for a net figure, which may be negative.
pub(crate) fn net_tokens(count: i64) -> String {
    let sign = if count < 0 { "-" } else { "" };
    format!("{sign}{}", tokens(Some(count.unsigned_abs())))
}

/// "45 s", "12 min" or "3.5 h".
pub(crate) fn duration(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{:.0} min", seconds as f64 / 60.0),
        _ => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// "5%", or "-" where there was nothing to count. Only none is 0% and only all is 100%.
pub(crate) fn percent(ratio: Ratio) -> String {
    match ratio.percent() {
        None => "-".into(),
        Some(share) if ratio.count > 0 && share < 1.0 => "<1%".into(),
        Some(share) if ratio.count < ratio.of && share > 99.0 => ">99%".into(),
        Some(share) => format!("{share:.0}%"),
    }
}

/// "5/101 (5%)".
pub(crate) fn share(ratio: Ratio) -> String {
    if ratio.of == 0 { "-".into() } else { format!("{ratio} ({})", percent(ratio)) }
}

/// Kept out of before. "5+/101" where more may be in a summary that cannot be read.
pub(crate) fn kept(counts: Option<Counts>) -> String {
    match counts {
        None => "?".into(),
        Some(Counts { before: 0, .. }) => "-".into(),
        Some(Counts { kept: 0, unknown: 1.., before, .. }) => format!("?/{before}"),
        Some(Counts { kept, unknown: 1.., before, .. }) => format!("{kept}+/{before}"),
        Some(counts) => counts.survival().to_string(),
    }
}

/// A time in UTC by a `strftime` pattern, or "?".
pub(crate) fn time(time: Option<Timestamp>, pattern: &str) -> String {
    time.map_or_else(|| "?".into(), |time| time.strftime(pattern).to_string())
}

/// "5 errors", "2 warnings" and so on, for the levels that have any, worst first.
pub(crate) fn levels(counts: LevelCounts) -> Vec<(Level, String)> {
    let levels = [
        (Level::Error, counts.error),
        (Level::Warning, counts.warning),
        (Level::Note, counts.note),
    ];
    levels
        .into_iter()
        .filter(|&(_, n)| n > 0)
        .map(|(level, n)| (level, count(n, &level.to_string())))
        .collect()
}

/// "5 errors, 2 warnings", or "no findings".
pub(crate) fn findings(counts: LevelCounts) -> String {
    let parts: Vec<_> = levels(counts).into_iter().map(|(_, text)| text).collect();
    if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
}

/// "; 2 other files passed over" and the kinds of conversation that were not checked, or nothing.
pub(crate) fn passed_over(totals: &Totals) -> String {
    let mut passed_over = match totals.files_passed_over {
        0 => String::new(),
        files => format!("; {} passed over", count(files, "other file")),
    };
    if !totals.files_unchecked.is_empty() {
        let kinds = totals.files_unchecked.iter();
        let kinds: Vec<_> =
            kinds.map(|(kind, &files)| format!("{kind} ({})", count(files, "file"))).collect();
        passed_over += &format!("; not checked: {}", kinds.join(", "));
    }
    passed_over
}

/// What a scan covered.
pub(crate) fn coverage(totals: &Totals) -> String {
    let (boundaries, sessions) =
        (count(totals.boundaries, "boundary"), count(totals.sessions, "session"));
    let passed_over = passed_over(totals);
    match totals.boundaries {
        0 => format!("No boundary in {sessions}{passed_over}"),
        _ => format!(
            "{boundaries} in {} of {sessions}{passed_over}",
            grouped(totals.sessions_with_boundaries as u64)
        ),
    }
}

/// "compaudit 0.2.0, extractor 3-e3b0".
pub(crate) fn versions(versions: &Versions) -> String {
    format!("compaudit {}, extractor {}", versions.tool_version, versions.extractor)
}

/// Whether the session is only a text that was given to be checked.
pub(crate) fn is_text(session: &Session) -> bool {
    session.harness == compaudit_parsers::messages::HARNESS.name()
}

/// Which boundary this is, unless it only stands for a text. Not yet inert.
pub(crate) fn origin(session: &Session, boundary: &Boundary) -> Option<String> {
    let Session { harness, id, .. } = session;
    (!is_text(session)).then(|| format!("{harness} session {id}, boundary {}", boundary.number))
}

/// The cause of a gap. It may hold a file name, so it is not yet inert.
pub(crate) fn cause(gap: Gap<'_>) -> String {
    match gap {
        Gap::NoSession => "no session was found, so nothing was checked".into(),
        Gap::Problem(problem) => problem.message.clone(),
        Gap::File(file, _) => file.cause(),
        Gap::Unchecked(session, boundary) => format!(
            "{} could not be checked: its summary cannot be read",
            origin(session, boundary).unwrap_or_default()
        ),
    }
}

/// The gate's last line, which always says how much was checked and how much could not be.
pub(crate) fn verdict(Checked { report, gate }: &Checked) -> String {
    let (outcome, texts) = (gate.verdict, report.sessions.iter().any(is_text));
    let if_any = |number: usize, text: String| if number > 0 { text } else { String::new() };
    let baselined = if_any(gate.baselined, format!(", {} in the baseline", gate.baselined));
    let unread =
        if_any(gate.files_unread, format!("; {} not read", count(gate.files_unread, "file")));
    let others = count(gate.other_problems, "problem");
    let unread =
        unread + &if_any(gate.other_problems, format!("; {others} with git or this machine"));
    let found = findings(report.totals.findings);
    let mut checked = count(gate.summaries, if texts { "text" } else { "summary" });
    let totals = &report.totals;
    for (number, kind) in
        [(totals.prunes, "prune"), (totals.slides, "slide"), (gate.resets, "reset")]
    {
        checked += &if_any(number, format!(" and {}", count(number, kind)));
    }
    let unchecked = match (report.totals.unchecked, report.unchecked_files.len()) {
        (boundaries, 0) => boundaries.to_string(),
        (0, files) => count(files, "conversation"),
        (boundaries, files) => {
            format!("{} and {}", count(boundaries, "boundary"), count(files, "conversation"))
        }
    };
    format!(
        "{outcome}: {found}{baselined}; {checked} checked, {unchecked} could not be checked{unread}"
    )
}

/// The shortest starts of session ids that still tell the sessions of one search apart.
pub(crate) struct ShortIds<'a>(Vec<&'a str>);

impl<'a> ShortIds<'a> {
    const LEAST: usize = 8;

    pub fn new(report: &'a Report) -> Self {
        let listed = report.sessions.iter().map(|session| &session.id);
        let mut ids: Vec<_> = listed.chain(&report.ids_found).map(String::as_str).collect();
        ids.sort_unstable();
        ids.dedup();
        Self(ids)
    }

    pub fn of<'s>(&self, id: &'s str) -> &'s str {
        let place = self.0.partition_point(|own| *own < id);
        let shared =
            |other: &&str| id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        let neighbours = [place.checked_sub(1), Some(place + 1)]
            .into_iter()
            .flatten()
            .filter_map(|at| self.0.get(at));
        let length = neighbours.map(|other| shared(other) + 1).fold(Self::LEAST, usize::max);
        &id[..id.ceil_char_boundary(length)]
    }
}

/// What a resolution means to a reader, in a few words.
pub(crate) fn resolution(resolution: Resolution) -> &'static str {
    match resolution {
        Resolution::Context => "whole in the new context",
        Resolution::External => "fits one known id",
        Resolution::Transcript => "whole only in the transcript",
        Resolution::Ambiguous => "several ids fit",
        Resolution::None => "nothing fits",
    }
}
