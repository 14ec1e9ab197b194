//! What a forecast comes to: the one view that the terminal and the page draw.

use serde::Serialize;

use super::{Column, Line, Sheet};
use crate::output::words::{self, count, grouped};
use crate::report::{Property, Ratio};
use crate::threshold::{
    Advice, Assumption, Curve, Figures, Forecast, Group, LEAST_SAVING, LEAST_SESSIONS, Loss,
    Origin, Row, Verdict,
};

/// For how many sizes the table of groups has a column.
const SIZES_FOR_GROUPS: usize = 4;

#[derive(Serialize)]
pub(crate) struct Outlook {
    pub headline: String,
    /// The record, and a row for each size. There is none, and nothing below, without token counts.
    pub sizes: Option<Sheet>,
    /// What to know in order to read that table.
    pub notes: Vec<String>,
    /// A heading and its table.
    pub groups: Option<(String, Sheet)>,
    /// Each part's heading, and its sentences.
    pub parts: [(String, Vec<String>); 2],
    pub caveat: &'static str,
    pub advice: String,
}

impl Outlook {
    pub fn new(forecast: &Forecast, by: Option<Property>) -> Self {
        let curve = &forecast.curve;
        let groups = forecast.groups.as_deref().zip(by);
        Self {
            headline: headline(forecast),
            sizes: (!curve.rows.is_empty()).then(|| sizes(curve)),
            notes: notes(forecast),
            groups: groups.map(|(groups, by)| (format!("By {by}"), by_group(groups, by, curve))),
            parts: [loss(forecast.loss.as_ref()), ("Assumptions".into(), assumptions(forecast))],
            caveat: forecast.caveat,
            advice: advice(curve),
        }
    }
}

/// "200k", or "1,234" where rounding would make two sizes look alike.
pub(crate) fn size(tokens: u64) -> String {
    match tokens {
        _ if tokens.is_multiple_of(1_000_000) => format!("{}M", tokens / 1_000_000),
        _ if tokens.is_multiple_of(1000) => format!("{}k", grouped(tokens / 1000)),
        _ => grouped(tokens),
    }
}

/// "-32%".
pub(crate) fn change(share: f64) -> String {
    match (100.0 * share).round() {
        0.0 => "0%".into(),
        percent => format!("{percent:+}%"),
    }
}

fn tokens(count: u64) -> String {
    words::tokens(Some(count))
}

fn headline(forecast: &Forecast) -> String {
    let Curve { sessions, recorded, .. } = &forecast.curve;
    let without = forecast.sessions_without_usage;
    if *sessions == 0 {
        let found =
            if without > 0 { format!(" in {}", count(without, "session")) } else { "".into() };
        return format!("No token counts were found{found}, so nothing can be replayed");
    }
    let mut headline = format!(
        "{} with {}, replayed at other thresholds",
        count(*sessions, "session"),
        count(recorded.requests, "request")
    );
    if without > 0 {
        headline += &format!("; {} more without token counts", grouped(without as u64));
    }
    headline
}

fn sizes(curve: &Curve) -> Sheet {
    let line = |name: String, change: String, figures: &Figures| {
        let cells = [
            name,
            tokens(figures.weighted_tokens),
            change,
            grouped(figures.compactions as u64),
            grouped(figures.pause_minutes.round() as u64),
            grouped(figures.sessions_with_second as u64),
        ];
        Vec::from(cells.map(|cell| vec![Line::Plain(cell)]))
    };
    let mut rows = vec![line("as recorded".into(), String::new(), &curve.recorded.figures)];
    for row in curve.rows.iter().rev() {
        let mark = if curve.advice.threshold == Some(row.threshold) { " (advised)" } else { "" };
        rows.push(line(size(row.threshold) + mark, change(row.change), &row.figures));
    }
    let columns = vec![
        Column::text(&["threshold"]),
        Column::figure(&["weighted", "tokens"]),
        Column::figure(&["change in", "the bill"]),
        Column::figure(&["compactions"]),
        Column::figure(&["minutes", "of pause"]),
        Column::figure(&["sessions with a", "second compaction"]),
    ];
    Sheet { columns, rows }
}

fn notes(forecast: &Forecast) -> Vec<String> {
    let weights = forecast.weights;
    let mut notes = vec![format!(
        "Weights: input {}, cache read {}, cache write {} ({} for an hour), output {}. Manual \
         compactions stay, and no real threshold is raised.",
        weights.input,
        weights.cache_read,
        weights.cache_write,
        weights.cache_write_hour,
        weights.output
    )];
    if let Some(row) = forecast.curve.rows.iter().rfind(|row| row.sessions_compacted_later > 0) {
        notes.push(format!(
            "At {} and below, {} would restart too close to the threshold, and so compact later.",
            size(row.threshold),
            count(row.sessions_compacted_later, "session")
        ));
    }
    notes
}

fn by_group(groups: &[Group], by: Property, all: &Curve) -> Sheet {
    let step = all.rows.len().div_ceil(SIZES_FOR_GROUPS).max(1);
    let shown: Vec<_> = all.rows.iter().step_by(step).map(|row| row.threshold).rev().collect();
    let mut columns = vec![
        Column::text(&[by.into()]),
        Column::figure(&["sessions"]),
        Column::figure(&["bill", "per request"]),
    ];
    columns.extend(shown.iter().map(|&tokens| Column::figure(&[&size(tokens)])));
    columns.push(Column::figure(&["advice"]));
    let line = |Group { name, curve }: &Group| {
        let bill = curve.recorded.figures.weighted_tokens;
        let each = bill.checked_div(curve.recorded.requests as u64);
        let mut cells = vec![
            vec![name.clone().map_or(Line::Plain("unknown".into()), Line::Foreign)],
            vec![Line::Plain(grouped(curve.sessions as u64))],
            Line::above(tokens(bill), words::tokens(each)),
        ];
        for &tokens in &shown {
            let row = curve.rows.iter().find(|row| row.threshold == tokens);
            cells.push(vec![Line::Plain(row.map_or("-".into(), |row| change(row.change)))]);
        }
        cells.push(vec![Line::Plain(match curve.advice {
            Advice { threshold: Some(tokens), .. } => size(tokens),
            Advice { verdict: Verdict::Keep, .. } => "keep".into(),
            Advice { verdict: Verdict::TooFew, .. } => "too few".into(),
            _ => "none".into(),
        })]);
        cells
    };
    Sheet { columns, rows: groups.iter().map(line).collect() }
}

fn loss(loss: Option<&Loss>) -> (String, Vec<String>) {
    let heading = "What one compaction loses";
    let Some(loss) = loss else {
        let sentence = "Unknown: these sessions have no compaction whose summary can be read.";
        return (heading.into(), vec![sentence.into()]);
    };
    let rest = |kept: Ratio| Ratio::new(kept.of - kept.count, kept.of);
    let losses = [
        (rest(loss.findable), "the paths, URLs and ids that had been cited"),
        (rest(loss.messages.window.share()), "the wording of the user's messages"),
        (
            rest(loss.messages.earlier.share()),
            "those from before an earlier compaction, which is where standing instructions go",
        ),
        (loss.skills_dropped, "the loaded skills"),
    ];
    let known = losses.into_iter().filter(|(lost, _)| lost.of > 0);
    let sentences =
        known.map(|(lost, what)| format!("{} of {what} ({lost}).", words::percent(lost)));
    let cases = count(loss.compactions, "compaction");
    (format!("{heading}, going by the {cases} in these sessions"), sentences.collect())
}

fn assumptions(forecast: &Forecast) -> Vec<String> {
    let origin = |assumption: Assumption| match assumption.source {
        Origin::Sessions => format!("from {} here", count(assumption.cases, "compaction")),
        Origin::Default => "the default".into(),
    };
    let assumed = &forecast.assumptions;
    let test = &forecast.back_test;
    let back_test = match test.median_error.zip(test.worst_error) {
        None => "No back-test: no session compacted automatically.".into(),
        Some((median, worst)) => format!(
            "Back-test: replayed at their own threshold, the bills of {} that really compacted \
             are off by {:.1}% at the median and {:.1}% at worst, and {} get the right count.",
            count(test.sessions, "session"),
            100.0 * median,
            100.0 * worst,
            test.right_count
        ),
    };
    vec![
        format!(
            "A restart is {} tokens above the first request ({}).",
            tokens(assumed.restart.value),
            origin(assumed.restart)
        ),
        format!(
            "A summary is {} tokens ({}).",
            tokens(assumed.summary.value),
            origin(assumed.summary)
        ),
        format!(
            "{} tokens more than usual are read again ({}).",
            tokens(assumed.reread.value),
            origin(assumed.reread)
        ),
        format!("A pause is {} ({}).", words::duration(assumed.pause.value), origin(assumed.pause)),
        back_test,
    ]
}

fn advice(curve: &Curve) -> String {
    let advice = &curve.advice;
    let greatest = format!("{:.0}%", 100.0 * advice.greatest_saving);
    if let Some(row) = curve.rows.iter().find(|row| Some(row.threshold) == advice.threshold) {
        let settings: Vec<_> = advice.settings.iter().map(|setting| &*setting.how).collect();
        let how =
            if settings.is_empty() { "".into() } else { format!(": {}", settings.join("; ")) };
        return format!(
            "Compact at {} to cut the bill by about {:.0}% (no size saves more than {greatest}), \
             at the price of {}{how}.",
            size(row.threshold),
            -100.0 * row.change,
            price(row, &curve.recorded.figures),
        );
    }
    match advice.verdict {
        Verdict::Keep => format!(
            "Keep the threshold as it is: no lower one would cut the bill by {:.0}%.",
            100.0 * LEAST_SAVING
        ),
        Verdict::Unreliable => {
            "No advice: the back-test shows that the replay does not fit these sessions.".into()
        }
        Verdict::NotListed => format!(
            "No advice: another size would save {greatest}, and none of these gets most of that; \
             leave out --at."
        ),
        Verdict::TooFew | Verdict::Lower => format!(
            "No advice: that takes at least {LEAST_SESSIONS} sessions that are long enough for a \
             threshold to matter."
        ),
    }
}

/// "12 more compactions, 13 more minutes of pause and 3 more sessions with a second compaction".
fn price(row: &Row, recorded: &Figures) -> String {
    let figures = &row.figures;
    let minutes = (figures.pause_minutes - recorded.pause_minutes).round() as usize;
    let second = figures.sessions_with_second.saturating_sub(recorded.sessions_with_second);
    format!(
        "{}, {} of pause and {} with a second compaction",
        count(figures.compactions.saturating_sub(recorded.compactions), "more compaction"),
        count(minutes, "more minute"),
        count(second, "more session"),
    )
}
