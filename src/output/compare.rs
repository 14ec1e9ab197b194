//! `compare` in a terminal: the two sides, a row for each measure, and the confounds.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::style::{FAINT, HEADING, heading, paint, paragraph};
use super::table::Table;
use super::words::{self, count, grouped};
use crate::compare::{
    Comparison, Confound, LEAST_SESSIONS, Measure, Pooled, Profile, Shortage, Side, Unit, Verdict,
};
use crate::inert;
use crate::report::Ratio;

/// How many of a confound's values are named.
const VALUES: usize = 3;

pub(crate) fn write(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    writeln!(out, "{} {}", paint(HEADING, "A"), side(&comparison.a))?;
    writeln!(out, "{} {}\n", paint(HEADING, "B"), side(&comparison.b))?;
    let interval = format!(">B − A\n{:.0}% interval", 100.0 * comparison.confidence);
    let mut table = Table::new(&["measure", ">A", ">B", &interval, "B is"]);
    let known = comparison.measures.iter().filter(|own| own.shortage != Some(Shortage::NoData));
    let rows: Vec<_> = known.map(row).collect();
    if rows.is_empty() {
        return writeln!(out, "No measure is known on both sides.");
    }
    rows.into_iter().for_each(|row| table.row(row));
    table.write(out, 0)?;
    writeln!(out)?;
    notes(comparison).iter().try_for_each(|note| paragraph(out, 0, note))?;

    if comparison.confounds.is_empty() {
        heading(out, "No confound was found")?;
    } else {
        heading(out, "Confounds: the sides also differ in these, which may explain a verdict")?;
    }
    comparison.confounds.iter().try_for_each(|own| paragraph(out, 2, &confound(own)))?;
    if !comparison.unknown_confounds.is_empty() {
        let names = comparison.unknown_confounds.join(", ").replace('-', " ");
        paragraph(out, 2, &paint(FAINT, format_args!("Unknown on a side: {names}.")))?;
    }
    Ok(())
}

fn side(side: &Side) -> String {
    let name = inert::line(side.name.as_deref().unwrap_or_default());
    let (compactions, sessions) =
        (count(side.compactions, "compaction"), count(side.sessions, "session"));
    let mut sentence = format!("{name}: {compactions} in {sessions}");
    for (number, kind) in [(side.prunes, "prune"), (side.slides, "slide")] {
        if number > 0 {
            sentence += &format!("; {} left out", count(number, kind));
        }
    }
    if side.gaps > 0 {
        sentence += &format!("; incomplete ({})", count(side.gaps, "problem"));
    }
    sentence
}

fn label(measure: &Measure) -> String {
    match measure.name.strip_prefix("survival-") {
        Some(class) => format!("{} kept", inert::line(class)),
        None if measure.name == "earlier-messages-quoted" => "earlier ones quoted".into(),
        None if measure.name == "net-tokens-read-again" => "net of the usual".into(),
        None => measure.name.replace('-', " "),
    }
}

fn row(measure: &Measure) -> [String; 5] {
    let figure = |value: Option<f64>, Pooled { count, of, .. }| match measure.unit {
        Unit::Share => words::share(Ratio::new(count as usize, of as usize)),
        Unit::PerCompaction => format!("{} each", number(value.unwrap_or_default())),
    };
    let signed = |end: f64| {
        let sign = if end < 0.0 { '-' } else { '+' };
        match 100.0 * end.abs() {
            points @ ..10.0 if measure.unit == Unit::Share => format!("{sign}{points:.1}"),
            points if measure.unit == Unit::Share => format!("{sign}{points:.0}"),
            _ => format!("{sign}{}", number(end.abs())),
        }
    };
    let unit = if measure.unit == Unit::Share { " pt" } else { "" };
    let interval = |[low, high]: [f64; 2]| format!("{} to {}{unit}", signed(low), signed(high));
    let verdict = match measure.verdict {
        Verdict::Higher | Verdict::Lower => paint(HEADING, measure.verdict),
        Verdict::NoDifference if measure.inconclusive => "inconclusive".into(),
        Verdict::NoDifference => "no different".into(),
        Verdict::TooFew => paint(FAINT, "too few"),
    };
    [
        label(measure),
        figure(measure.a, measure.a_counts),
        figure(measure.b, measure.b_counts),
        measure.interval.map(interval).unwrap_or_default(),
        verdict,
    ]
}

fn number(value: f64) -> String {
    if value < 0.0 {
        return format!("-{}", number(-value));
    }
    if value < 10.0 && value != 0.0 { format!("{value:.2}") } else { grouped(value.round() as u64) }
}

fn notes(comparison: &Comparison) -> Vec<String> {
    let mut notes = vec![paint(
        FAINT,
        "Findable: cited identifiers that are kept or respelled. Kept: all identifiers of the \
         class, verbatim. Each: the mean for a compaction.",
    )];
    if comparison.measures.iter().any(|measure| measure.inconclusive) {
        notes.push(paint(FAINT, "Inconclusive: both no difference and a large one fit the data."));
    }
    let one_sided = comparison.measures.iter().filter(|own| own.a.is_some() != own.b.is_some());
    let one_sided: Vec<_> = one_sided.map(label).collect();
    if !one_sided.is_empty() {
        notes.push(format!("Known on one side only: {}.", one_sided.join(", ")));
    }
    let mut short = BTreeMap::<_, Vec<_>>::new();
    for measure in &comparison.measures {
        measure.shortage.iter().for_each(|&own| short.entry(own).or_default().push(label(measure)));
    }
    for (shortage, labels) in short {
        let cause = match shortage {
            Shortage::NoData => continue,
            Shortage::FewSessions => format!("A side has under {LEAST_SESSIONS} sessions"),
            Shortage::Lopsided => "One or two sessions outweigh the rest of a side".into(),
        };
        let is_all = comparison
            .measures
            .iter()
            .all(|own| own.shortage.is_some_and(|own| own == shortage || own == Shortage::NoData));
        notes.push(match is_all {
            true => format!("{cause}, so no measure has a verdict."),
            false => format!("{cause} for: {}.", labels.join(", ")),
        });
    }
    if comparison.shared_sessions > 0 {
        let shared = count(comparison.shared_sessions, "session");
        notes.push(format!("The sides share {shared}, so the intervals are on the wide side."));
    }
    notes
}

fn confound(Confound { name, a, b }: &Confound) -> String {
    let profile = |profile: &Profile| match profile {
        Profile::Median(median) => number(*median),
        Profile::Shares(shares) if shares.len() == 1 => inert::line(&shares[0].0),
        Profile::Shares(shares) => {
            let named = shares.iter().take(VALUES);
            let named =
                named.map(|(own, share)| format!("{} ({:.0}%)", inert::line(own), 100.0 * share));
            let more = (shares.len() > VALUES).then(|| format!("{} more", shares.len() - VALUES));
            named.chain(more).collect::<Vec<_>>().join(", ")
        }
    };
    let remark = match *name {
        "extractor" => "; their rules for what counts as an identifier differ",
        "weights" => "; their weighted tokens do not compare",
        "context-size" => " (median tokens)",
        "identifier-density" => " (median for each 1,000 tokens)",
        "identifier-count" => " (median)",
        "summary-size" => " (median characters)",
        _ => "",
    };
    format!("{}: A {}; B {}{remark}", name.replace('-', " "), profile(a), profile(b))
}
