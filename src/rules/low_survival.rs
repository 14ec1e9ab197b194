//! `low-survival`: a class kept less than the minimum that was set for it.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "low-survival",
    level: Level::Error,
    subject: Subject::Compaction,
    title: "a class kept less than the minimum that was set for it",
    explanation: "\
With --min-survival CLASS=PERCENT, each summary or reset must keep that share of the class whole. \
The rule is silent unless a minimum is set, and where there was nothing of the class to keep. \
What only compaudit's own brief restored does not count. \
Where survival is unknown it is only a note, unless --fail-on-unknown is given.

What to do: real summaries keep few paths and URLs, so set a minimum on a class of your own or on \
a group of needles that must survive, rather than on everything that a tool printed.",
};

pub(super) fn find(evidence: &Evidence, settings: &Settings) -> Vec<Hit> {
    let kind = evidence.record.kind;
    if kind == Kind::Prune {
        return Vec::new();
    }
    let hit = |(class, &least): (&String, &f64)| {
        let counts =
            evidence.survivors.as_ref().map(|survivors| survivors.all.class(class).unaided());
        let hit = match counts {
            Some(counts) if counts.survival().percent()? >= least => return None,
            Some(counts) if kind != Kind::Opaque => Hit::new(format!(
                "kept {} of the class, which is under {least} %",
                counts.survival()
            )),
            _ => Hit { unknown: true, ..Hit::new("the survival of the class is unknown") },
        };
        Some(Hit { text: Some(class.clone()), ..hit })
    };
    settings.min_survival.iter().filter_map(hit).collect()
}
