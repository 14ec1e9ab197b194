//! `failed-summary`: what stands in the summary's place is no summary.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "failed-summary",
    level: Level::Warning,
    subject: Subject::Summary,
    title: "what stands in the summary's place is no whole summary",
    explanation: "\
The summary is an API error or a refusal, or it has under 200 characters for over 20 KB of \
history, or the harness recorded that it ran into its length limit. The harness dropped the \
history all the same, so the agent goes on without knowing its task.

What to do: read it with `compaudit show SESSION --summary`. Rewind to before the compaction and \
run it again, or give the agent what `compaudit recover` prints.",
};

const LONG_HISTORY_BYTES: usize = 20_000;
const SHORT_CHARACTERS: usize = 200;
/// A text that is longer than this has more in it than an apology.
const LONGEST_REFUSAL: usize = 1_000;

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let Some(course) = &evidence.course else { return Vec::new() };
    let written = evidence.summary.iter().filter(|part| part.by_model);
    let text = written.map(|part| part.text.trim()).collect::<Vec<_>>().join("\n");
    let (length, start) = (text.trim().chars().count(), start(&text));
    let message = if course.hit_length_limit {
        "the summary ran into its length limit and was cut off".into()
    } else if evidence.record.kind != Kind::Summary || length == 0 {
        // A summary with nothing in it is for `empty-summary`.
        return Vec::new();
    } else if is_api_error(&start) {
        "the summary is an API error".into()
    } else if length <= LONGEST_REFUSAL && is_refusal(&start) {
        "the summary is a refusal".into()
    } else if length < SHORT_CHARACTERS && course.dropped_bytes > LONG_HISTORY_BYTES {
        let history = course.dropped_bytes / 1000;
        format!("{history} KB of history gave way to a summary of {length} characters")
    } else {
        return Vec::new();
    };
    vec![Hit::new(message)]
}

/// The first words in lower case, past any markup and a title.
fn start(text: &str) -> String {
    let start = text[..text.floor_char_boundary(300)].to_lowercase().replace('’', "'");
    let is_markup = |own: char| !own.is_alphanumeric();
    let start = start.trim_start_matches(is_markup);
    start.strip_prefix("summary").unwrap_or(start).trim_start_matches(is_markup).to_owned()
}

/// A sound summary may well be about an error, and may start with "Error handling".
fn is_api_error(start: &str) -> bool {
    const LONGEST_PRODUCT_NAME: usize = 12;
    const LABELS: [&str; 5] = ["api error", "apierror", "error code", "error", "http error"];
    const WHOLE: [&str; 8] = [
        "api error:",
        "credit balance is too low",
        "error\":",
        "invalid api key",
        "prompt is too long",
        "request timed out",
        "type\":\"error\"",
        "you've hit your limit",
    ];
    let has_status = |rest: &str| {
        let rest = rest.trim_start_matches([':', ' ', '(']);
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        digits == 3 && rest.starts_with(['4', '5'])
    };
    WHOLE.iter().any(|own| start.starts_with(own) || start.replace(' ', "").starts_with(own))
        || start.find("usage limit reached").is_some_and(|at| at <= LONGEST_PRODUCT_NAME)
        || LABELS.iter().filter_map(|label| start.strip_prefix(label)).any(has_status)
}

fn is_refusal(start: &str) -> bool {
    const APOLOGIES: [&str; 5] =
        ["i'm sorry", "i am sorry", "sorry", "i apologize", "unfortunately"];
    const DENIALS: [&str; 9] = [
        "i am not able to ",
        "i am unable to ",
        "i can't ",
        "i cannot ",
        "i must decline to ",
        "i will not ",
        "i won't ",
        "i'm not able to ",
        "i'm unable to ",
    ];
    const TASKS: [&str; 12] = [
        "assist", "be able", "comply", "continue", "create", "do that", "fulfil", "generate",
        "help", "produce", "provide", "summari",
    ];
    let rest = APOLOGIES.iter().find_map(|own| start.strip_prefix(own)).unwrap_or(start);
    let rest = rest.trim_start_matches([',', '.', ' ']).trim_start_matches("but ");
    let denied = DENIALS.iter().find_map(|own| rest.strip_prefix(own));
    denied.is_some_and(|task| TASKS.iter().any(|own| task.starts_with(own)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_none(text: &str) -> bool {
        is_api_error(&start(text)) || is_refusal(&start(text))
    }

    #[test]
    fn errors_and_refusals_are_known_by_how_they_start() {
        for text in [
            "API Error: Connection error.",
            "Summary:\nError code: 529 - overloaded",
            r#"{"type": "error", "error": {"type": "overloaded_error"}}"#,
            "I’m sorry, but I can’t help with that.",
            "<summary>I cannot summarize this conversation.</summary>",
        ] {
            assert!(is_none(text), "{text}");
        }
    }

    #[test]
    fn a_summary_about_errors_is_sound() {
        for text in [
            "API error handling was moved into the client.",
            "Error 4041 is what the oven reports.",
            "I cannot reproduce the crash yet.",
            "The user saw `API Error: 500`.",
        ] {
            assert!(!is_none(text), "{text}");
        }
    }
}
