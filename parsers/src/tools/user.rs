//! What the user did that reaches the model as a tool's result: refusing a call, or answering a
//! question.

use std::ops::Range;

use super::naming::without_server;
use super::plan::APPROVALS;
use crate::model::ToolCall;
use crate::read::json::{self, Fields, Raw};

/// How harnesses begin a line that says so, in lower case and without a leading "the".
const REFUSALS: [&str; 24] = [
    "aborted by user",
    "claude requested permissions to",
    "command aborted",
    "command was aborted",
    "exec command rejected by user",
    "interrupted by user",
    "operation aborted",
    "operation cancelled",
    "patch rejected by user",
    "permission to use ",
    "request interrupted",
    "skipped due to queued user message",
    "tool call cancelled",
    "tool call interrupted",
    "tool execution aborted",
    "tool execution interrupted",
    "tool execution was ",
    "user cancel",
    "user declined",
    "user denied",
    "user dismissed",
    "user doesn't want to",
    "user has specified a rule which prevents",
    "user rejected",
];

const QUESTION_TOOLS: [&str; 5] =
    ["ask_user", "ask_user_question", "askuserquestion", "question", "request_user_input"];

/// Whether a failed call's result says that the user refused or interrupted it. A harness puts
/// that in place of the output or under it.
pub(crate) fn is_refusal(error: &str) -> bool {
    let says_so = |line: &str| {
        let line = line[..line.floor_char_boundary(80)].to_lowercase();
        let line = ["<tool_use_error>", "<error>", "error: ", "[", "(", "the "]
            .iter()
            .fold(line.trim(), |rest, opening| rest.strip_prefix(opening).unwrap_or(rest));
        REFUSALS.iter().any(|refusal| line.starts_with(refusal))
    };
    let mut lines = error.trim().lines();
    lines.next().is_some_and(says_so) || lines.next_back().is_some_and(says_so)
}

pub(crate) fn asks_the_user(call: &ToolCall) -> bool {
    QUESTION_TOOLS.iter().any(|tool| tool.eq_ignore_ascii_case(&call.tool))
}

impl ToolCall {
    /// Whether it puts a question or a plan before the user, for whom no is an ordinary answer.
    pub fn waits_for_the_user(&self) -> bool {
        let tool = without_server(&self.tool);
        let planning = ["enter_plan_mode", "enterplanmode", "plan_enter"];
        let mut names = QUESTION_TOOLS.iter().chain(&APPROVALS).chain(&planning);
        names.any(|name| name.eq_ignore_ascii_case(tool))
    }
}

/// A question tool's result, with the user's words taken out of it.
pub(crate) struct Answers {
    pub rest: String,
    /// Each question with its answer.
    pub given: Vec<(String, String)>,
}

impl Answers {
    /// `call` is the call's text, with one `name: value` line for each argument.
    pub fn of(call: &str, result: &str) -> Option<Self> {
        let asked = arguments(call, "question");
        let mut answers = Self::from_json(call, &asked, result).or_else(|| {
            let spans = Some(quoted_pairs(result)).filter(|spans| !spans.is_empty());
            Some(Self::cut_out(result, spans.or_else(|| labelled(call, &asked, result))?))
        })?;
        answers.given.retain(|(_, answer)| !answer.trim().is_empty() && answer != "Unanswered");
        (!answers.given.is_empty()).then_some(answers)
    }

    /// A list of `{question, answer}`, or `{"answers": {…}}` by each question's id or place.
    fn from_json(call: &str, asked: &[&str], result: &str) -> Option<Self> {
        let listed = || {
            let pair = |item: &Fields<'_>| {
                Some((item.text("question")?.into(), words(item.get("answer")?)))
            };
            json::parse::<Vec<Fields<'_>>>(result)
                .ok()?
                .iter()
                .map(pair)
                .collect::<Option<Vec<_>>>()
        };
        let keyed = || {
            let ids = arguments(call, "id");
            let question = |key: &str| {
                let place = ids.iter().position(|&id| id == key).or_else(|| key.parse().ok());
                place.and_then(|place| asked.get(place).copied()).unwrap_or(key).to_owned()
            };
            let answers = Fields::parse(result).ok()?.object("answers")?;
            Some(answers.0.iter().map(|(key, answer)| (question(key), words(*answer))).collect())
        };
        Some(Self { rest: String::new(), given: listed().or_else(keyed)? })
    }

    fn cut_out(result: &str, spans: Vec<(&str, Range<usize>)>) -> Self {
        let (mut answers, mut done) = (Self { rest: String::new(), given: Vec::new() }, 0);
        for (question, span) in spans {
            answers.rest.push_str(&result[done..span.start]);
            done = span.end;
            answers.given.push((question.to_owned(), result[span].to_owned()));
        }
        answers.rest.push_str(&result[done..]);
        answers
    }
}

fn arguments<'a>(call: &'a str, name: &str) -> Vec<&'a str> {
    call.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).collect()
}

/// The chosen options and any typed note, however deep they are in the value.
fn words(answer: Raw<'_>) -> String {
    let mut words = Vec::new();
    answer.scalars(|_, text| words.push(text.trim_start_matches("user_note: ").to_owned()));
    words.join(", ")
}

/// The answers in `… "question"="answer", "question"="answer". …`. Neither is escaped, so an answer
/// runs to the last quotation mark before the next question, or before the closing sentence.
fn quoted_pairs(result: &str) -> Vec<(&str, Range<usize>)> {
    const EQUALS: &str = "\"=\"";
    let mut pairs = Vec::new();
    let mut start = result.find('"').map(|at| at + 1);
    while let Some(from) = start
        && let Some(equals) = result[from..].find(EQUALS).map(|at| from + at)
    {
        let answer = equals + EQUALS.len();
        let rest = &result[answer..];
        let ahead = rest.find(EQUALS).map(|at| &rest[..at]);
        let next =
            ahead.and_then(|ahead| ahead.find("\", \"").map(|at| at + 3).or(ahead.rfind('"')));
        let Some(length) = rest[..next.unwrap_or(rest.len())].rfind('"') else { break };
        pairs.push((&result[from..equals], answer..answer + length));
        start = next.map(|at| answer + at + 1);
    }
    pairs
}

/// The answer in `User responded: …`, or those in lines of `**header**: …`.
fn labelled<'a>(
    call: &'a str,
    asked: &[&'a str],
    result: &str,
) -> Option<Vec<(&'a str, Range<usize>)>> {
    let lone =
        ["User responded: ", "User selected: "].iter().find(|label| result.starts_with(*label));
    if let Some(label) = lone {
        return Some(vec![(asked.first()?, label.len()..result.len())]);
    }
    let (mut spans, mut done) = (Vec::new(), 0);
    for (header, &question) in arguments(call, "header").into_iter().zip(asked) {
        let label = format!("**{header}**: ");
        let Some(start) = result[done..].find(&label).map(|at| done + at + label.len()) else {
            continue;
        };
        done = result[start..].find("\n**").map_or(result.len(), |at| start + at);
        spans.push((question, start..done));
    }
    Some(spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_stands_in_place_of_the_output_or_under_it() {
        for error in [
            "The user rejected permission to use this specific tool call.",
            "User rejected the execution for tool `write`",
            "Exit code 137\nbuilding…\n[Request interrupted by user for tool use]",
            "one\ntwo\n\nCommand aborted",
        ] {
            assert!(is_refusal(error), "{error}");
        }
        for error in ["FAILED test_user_rejected", "a\nuser denied\nb", "Permission denied", ""] {
            assert!(!is_refusal(error), "{error}");
        }
    }

    #[test]
    fn answers_are_found_in_each_wording() {
        let call = "id: db\nheader: Store\nquestion: Which store?\nid: ttl\nheader: Age\nquestion: How long?";
        let expected = [("Which store?", r#"the "flat" one"#), ("How long?", "a week")];
        for result in [
            r#"Answered: "Which store?"="the "flat" one", "How long?"="a week". Go on."#,
            r#"Answered: "Which store?"="the "flat" one". "How long?"="a week". Go on."#,
            r#"{"answers":{"db":{"answers":["user_note: the \"flat\" one"]},"ttl":{"answers":["a week"]}}}"#,
            r#"{"answers":{"0":"the \"flat\" one","1":"a week"}}"#,
            r#"[{"question":"Which store?","answer":"the \"flat\" one"},{"question":"How long?","answer":"a week"}]"#,
            "Answers:\n\n**Store**: the \"flat\" one\n**Age**: a week",
        ] {
            let Answers { rest, given } = Answers::of(call, result).unwrap();
            assert_eq!(given, expected.map(|(q, a)| (q.to_owned(), a.to_owned())), "{result}");
            assert!(!rest.contains("week"), "{rest}");
        }
        assert!(Answers::of(call, r#"{"answers":{}}"#).is_none());
    }
}
