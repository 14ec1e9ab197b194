//! `failed-summary`: what stands in the summary's place is no summary.

use rustc_hash::FxHashMap;

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "failed-summary",
    level: Level::Warning,
    subject: Subject::Summary,
    title: "what stands in the summary's place is no whole summary",
    explanation: "\
The summary is an API error, a refusal, a tool call in the model's markup or one line over and \
over. Or it has under 200 characters for over 20 KB of history, the harness recorded that it ran \
into its length limit, or one of the two parts for a split turn is empty. The harness dropped the \
history all the same, so the agent goes on without knowing its task.

What to do: read it with `compaudit show SESSION --summary`. Rewind to before the compaction and \
run it again, or give the agent what `compaudit recover` prints.",
};

const LONG_HISTORY_BYTES: usize = 20_000;
const SHORT_CHARACTERS: usize = 200;
/// A text that is longer than this has more in it than an apology.
const LONGEST_REFUSAL: usize = 1_000;
/// A line that stands so often, and makes up over half of a text, shows a model that got stuck.
const LEAST_REPEATS: usize = 5;

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let Some(course) = &evidence.course else { return Vec::new() };
    let written = evidence.summary.iter().filter(|part| part.by_model);
    let text = written.map(|part| part.text.trim()).collect::<Vec<_>>().join("\n");
    let (length, start) = (text.trim().chars().count(), start(&text));
    let is_blank = evidence.summary.iter().all(|part| part.text.trim().is_empty());
    let message = if course.hit_length_limit {
        "the summary ran into its length limit and was cut off".into()
    } else if evidence.record.kind != Kind::Summary || is_blank {
        // A summary with nothing in it is for `empty-summary`.
        return Vec::new();
    } else if course.has_empty_part {
        "a turn was split, and one of the summary's two parts is empty".into()
    } else if length == 0 {
        return Vec::new();
    } else if is_tool_call(&text) {
        "the summary is a tool call".into()
    } else if let Some(times) = repeats(&text) {
        format!("the summary repeats one line {times} times")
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

/// Whether the text is the markup in which a model calls a tool, with at most a remark around it.
/// A summariser has no tools, so nothing turns such markup into a call.
fn is_tool_call(text: &str) -> bool {
    let opens_call = |&(at, _): &(usize, &str)| {
        let before = text[..at].trim_end_matches(' ');
        let stands_apart = before.is_empty() || before.ends_with(['\n', '.', ':', '。', '：']);
        stands_apart && is_call_tag(&text[at..])
    };
    let head = &text[..text.floor_char_boundary(SHORT_CHARACTERS * 2)];
    let Some((start, _)) = head.match_indices(['<', '[']).find(opens_call) else { return false };
    let markup = &text[start..];
    let is_long = |remark: &str| remark.chars().count() >= SHORT_CHARACTERS;
    let after = &markup[end_of_calls(markup)..];
    !is_long(&text[..start]) && !is_long(after)
}

/// Where the last closing tag of a call ends. Markup that has none ends with its arguments.
fn end_of_calls(markup: &str) -> usize {
    const ENDS: [&str; 2] = ["</function>", "</invoke>"];
    let closes = |&(at, _): &(usize, &str)| {
        let tag = &markup[at..];
        tag.starts_with("</") && is_call_tag(tag) || ENDS.iter().any(|end| tag.starts_with(end))
    };
    match markup.rmatch_indices('<').find(closes) {
        Some((at, _)) => markup[at..].find('>').map_or(markup.len(), |end| at + end + 1),
        None => markup.trim_end().strip_suffix(['}', ']', '>']).map_or(0, str::len),
    }
}

/// Whether the text starts as `<tool_call>`, `<｜DSML｜function_calls>` or `[TOOL_CALLS]` does.
fn is_call_tag(text: &str) -> bool {
    const LONGEST_TAG: usize = 60;
    const NAMES: [&str; 4] = ["functioncall", "pythontag", "toolcall", "tooluse"];
    const OPENINGS: [&str; 3] = ["<function=", "<invoke name=", "<|channel|>commentary to="];
    let start = &text[..text.floor_char_boundary(LONGEST_TAG)];
    let name = start.split(['>', ']', ' ', '\n']).next().unwrap_or_default();
    let letters = name.chars().filter(char::is_ascii_alphabetic);
    let letters: String = letters.map(|letter| letter.to_ascii_lowercase()).collect();
    let is_link = start[name.len()..].starts_with("](");
    OPENINGS.iter().any(|opening| start.starts_with(opening))
        || NAMES.iter().any(|name| letters.contains(name)) && !is_link
}

/// How often the line stands of which the text mostly consists, if there is one.
fn repeats(text: &str) -> Option<usize> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut counts = FxHashMap::<&str, usize>::default();
    let mut bytes = 0;
    for line in lines {
        *counts.entry(line).or_default() += 1;
        bytes += line.len();
    }
    let (_, times) = counts.into_iter().find(|&(line, times)| 2 * times * line.len() > bytes)?;
    (times >= LEAST_REPEATS).then_some(times)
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
    let unspaced = start.replace(' ', "");
    WHOLE.iter().any(|opening| start.starts_with(opening) || unspaced.starts_with(opening))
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
    fn markup_is_a_call_unless_a_summary_stands_beside_it() {
        let summary = "The import was moved to a `Vec<Price>`, and the till is next. ".repeat(5);
        let long = "x ".repeat(200);
        for call in [
            format!("<tool_call>\n<function=run>{long}</function>\n</tool_call>"),
            format!("Let me look first.<｜DSML｜function_calls>{long}</｜DSML｜function_calls>"),
            format!("<|tool_calls_section_begin|>{long}<|tool_calls_section_end|>"),
            format!("[TOOL_CALLS]run{{\"command\": \"{long}\"}}"),
            format!("<invoke name=\"run\">{long}</invoke>"),
        ] {
            assert!(is_tool_call(&call), "{call}");
            assert!(!is_tool_call(&format!("{summary}\n{call}")), "{call}");
            assert!(!is_tool_call(&format!("{call}\n{summary}")), "{call}");
        }
        assert!(!is_tool_call("The parser now takes <tool_call> tags."));
        assert!(!is_tool_call("[tool_calls.rs](src/tool_calls.rs) was split."));
    }

    #[test]
    fn a_line_must_make_up_most_of_a_text_to_count_as_repeated() {
        assert_eq!(repeats(&format!("Goal:\n{}", "I will go on.\n\n".repeat(6))), Some(6));
        assert_eq!(repeats(&"I will go on.\n".repeat(4)), None);
        let listed = format!("{}\n{}", "The till is next. ".repeat(9), "- \"go on\"\n".repeat(9));
        assert_eq!(repeats(&listed), None);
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
