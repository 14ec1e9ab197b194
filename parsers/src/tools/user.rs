//! What the user did that reaches the model as a tool's result: refusing a call, or answering a
//! question.

use std::ops::Range;

use super::naming::{argument, without_server};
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

const UNANSWERED: &str = "Unanswered";

/// How Copilot CLI answers in the user's place, in autopilot.
const AUTOPILOT: &str = "The user is not available to respond";

/// Whether a failed call's result says that the user refused or interrupted it. A harness puts
/// that in place of the output, above it or under it.
pub(crate) fn is_refusal(error: &str) -> bool {
    let says_so = |line: &str| {
        let line = line[..line.floor_char_boundary(80)].to_lowercase();
        let line = ["<tool_use_error>", "<error>", "error: ", "[", "(", "the "]
            .iter()
            .fold(line.trim(), |rest, opening| rest.strip_prefix(opening).unwrap_or(rest));
        REFUSALS.iter().any(|refusal| line.starts_with(refusal))
    };
    let mut lines = error.trim().lines().peekable();
    lines.next_if(|line| line.starts_with("Exit code "));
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
        let asked = values(call, "question");
        let mut answers = Self::from_json(call, &asked, result).or_else(|| {
            let pairs = || Some(quoted_pairs(result, &asked)).filter(|spans| !spans.is_empty());
            let spans = lone(&asked, result).or_else(pairs);
            Some(Self::cut_out(result, spans.unwrap_or_else(|| labelled(call, &asked, result))))
        })?;
        let is_stock = |answer: &str| answer == UNANSWERED || answer.starts_with(AUTOPILOT);
        answers.given.retain(|(_, answer)| !answer.trim().is_empty() && !is_stock(answer));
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
            let ids = values(call, "id");
            let question = |key: &str| {
                let place = ids.iter().position(|&id| id == key).or_else(|| key.parse().ok());
                place.and_then(|place| asked.get(place).copied()).unwrap_or(key).to_owned()
            };
            let answers = Fields::parse(result).ok()?.object("answers")?;
            Some(answers.0.iter().map(|(key, answer)| (question(key), words(*answer))).collect())
        };
        Some(Self { rest: String::new(), given: listed().or_else(keyed)? })
    }

    fn cut_out(result: &str, spans: Spans<'_>) -> Self {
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

fn values<'a>(call: &'a str, name: &str) -> Vec<&'a str> {
    let all = call.lines().filter_map(argument);
    all.filter(|&(given, _)| given == name).map(|(_, value)| value).collect()
}

/// The chosen options and any typed note, however deep they are in the value.
fn words(answer: Raw<'_>) -> String {
    let mut words = Vec::new();
    answer.scalars(|_, text| words.push(text.trim_start_matches("user_note: ").to_owned()));
    words.join(", ")
}

/// Each question, with the place in a result of an answer or a note that the user gave to it.
type Spans<'a> = Vec<(&'a str, Range<usize>)>;

/// The answers in `… "question"="answer" notes: note, "question"="answer". …`. Nothing is escaped,
/// so each part runs to the start of the next.
fn quoted_pairs<'a>(result: &'a str, asked: &[&str]) -> Spans<'a> {
    const NO_OPTION: &str = "(no option selected)";
    let is_sign = |&(at, _): &(usize, &str)| {
        let after = &result[at + 2..];
        after.starts_with('"') || after.starts_with(NO_OPTION)
    };
    let mut signs = result.match_indices("\"=").filter(is_sign).map(|(at, _)| at).peekable();
    let mut spans = Spans::new();
    let mut question = result.find('"').map_or(0, |at| at + 1);
    while let Some(sign) = signs.next().filter(|&sign| sign >= question) {
        let start = sign + 2;
        let next = signs.peek().map(|&next| start + next_question(&result[start..next], asked));
        let reply = &result[start..next.unwrap_or(result.len())];
        let places = answer_and_note(reply, next.is_none()).into_iter().flatten();
        let moved = places.map(|place| start + place.start..start + place.end);
        spans.extend(moved.map(|place| (&result[question..sign], place)));
        question = next.map_or(result.len(), |at| at + 1);
    }
    spans
}

/// Where the quotation mark is that opens the question with which `text` ends.
fn next_question(text: &str, asked: &[&str]) -> usize {
    let known = asked.iter().find_map(|question| text.strip_suffix(question)?.strip_suffix('"'));
    let guessed = || text.find("\", \"").map(|at| at + 3).or_else(|| text.rfind('"'));
    known.map(str::len).or_else(guessed).unwrap_or(text.len())
}

/// The places of the answer and of the note in all that follows a question's `=`. Between them may
/// stand the preview of the chosen option, which the model wrote.
fn answer_and_note(reply: &str, is_last: bool) -> [Option<Range<usize>>; 2] {
    const NOTES: &str = " notes: ";
    const ANNOTATIONS: [&str; 3] = ["\" selected preview:", "\" notes: ", "\" user notes: "];
    const CLOSINGS: [&str; 2] = [". You can now continue", ". Read the answers carefully"];
    let annotated = ANNOTATIONS.iter().filter_map(|opening| reply.find(opening)).min();
    let answer = match annotated.or_else(|| reply.rfind('"')) {
        Some(end @ 1..) if reply.starts_with('"') => Some(1..end),
        _ => None,
    };
    let after = answer.as_ref().map_or(0, |answer| answer.end);
    let note = reply[after..].find(NOTES).map(|at| {
        let start = after + at + NOTES.len();
        let rest = &reply[start..];
        let end = if is_last {
            CLOSINGS.iter().find_map(|closing| rest.rfind(closing)).or_else(|| rest.rfind(". "))
        } else {
            rest.strip_suffix(", ").map(str::len)
        };
        start..start + end.unwrap_or(rest.len())
    });
    [answer, note]
}

/// The answer in `User responded: …`.
fn lone<'a>(asked: &[&'a str], result: &str) -> Option<Spans<'a>> {
    const LABELS: [&str; 3] = ["The user responded: ", "User responded: ", "User selected: "];
    let label = LABELS.iter().find(|label| result.starts_with(*label))?;
    Some(vec![(asked.first().unwrap_or(&""), label.len()..result.len())])
}

/// The answers in lines of `**header**: …`.
fn labelled<'a>(call: &'a str, asked: &[&'a str], result: &str) -> Spans<'a> {
    let mut spans = Spans::new();
    let mut done = 0;
    for (header, &question) in values(call, "header").into_iter().zip(asked) {
        let label = format!("**{header}**: ");
        let Some(start) = result[done..].find(&label).map(|at| done + at + label.len()) else {
            continue;
        };
        done = result[start..].find("\n**").map_or(result.len(), |at| start + at);
        spans.push((question, start..done));
    }
    spans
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

    fn given(result: &str) -> Vec<String> {
        let answers = Answers::of("question: Where?\nquestion: When?", result);
        let given = answers.into_iter().flat_map(|answers| answers.given);
        given.map(|(question, answer)| format!("{question} {answer}")).collect()
    }

    #[test]
    fn a_note_after_an_answer_is_the_users_and_a_preview_is_not() {
        let result = "Answered: \"Where?\"=\"Here\" selected preview:\na \"b\" notes: say \"no\", \
            \"never\", \"When?\"=\"Now\" user notes: Hurry. Please. You can now continue with these.";
        let notes = [r#"Where? say "no", "never""#, "When? Hurry. Please"];
        assert_eq!(given(result), ["Where? Here", notes[0], "When? Now", notes[1]]);
        let only_note = r#"Answered: "Where?"=(no option selected) notes: in "tmp". Carry on."#;
        assert_eq!(given(only_note), [r#"Where? in "tmp""#]);
    }

    #[test]
    fn a_free_reply_is_the_users_unless_the_harness_made_it() {
        assert_eq!(given(r#"The user responded: set "a"="b""#), [r#"Where? set "a"="b""#]);
        assert!(given("User responded: The user is not available to respond now.").is_empty());
    }

    #[test]
    fn stray_signs_give_no_answer() {
        for result in [r#""=""#, r#""="="=""#, r#"a "b"="""#, r#""=(no option selected)"=""#] {
            assert!(given(result).iter().all(|answer| answer.len() < 8), "{result}");
        }
    }
}
