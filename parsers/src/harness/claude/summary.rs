//! Separates what the model wrote in a summary row from the harness's wrapper.

use super::writer::Writer;
use crate::timeline::Summary;

/// The sentences that releases have put before a summary, in the order that they come.
const PREAMBLE: [&str; 3] = [
    "This session is being continued from a previous conversation that ran out of context.",
    "The summary below covers the earlier portion of the conversation.",
    "The conversation is summarized below:",
];

const POINTER: &str = "If you need specific details from before compaction";

/// The other paragraphs that may follow a summary. They come after the pointer if there is one.
const CLOSINGS: [&str; 4] = [
    "\nPlease continue the conversation from where we left",
    "\nContinue the conversation from where it left off",
    "\nRecent messages are preserved verbatim",
    "\nThe messages after this summary are",
];

/// Appends the row's entries, and returns the path where it says that the full history is.
pub(super) fn write(text: &str, out: &mut Writer<'_>) -> Option<String> {
    let rest = without_preamble(text);
    // A model may quote an earlier summary's closing, so only the last one is the harness's.
    let closings = || CLOSINGS.iter().filter_map(|closing| rest.rfind(closing)).min();
    let (body, closing) =
        rest.split_at(rest.rfind(POINTER).or_else(closings).unwrap_or(rest.len()));
    let opening = &text[..text.len() - rest.len()];
    Summary { opening, written: body.trim(), closing }.push(out.entries, out.stamp);
    let (_, path) = closing.split_once("transcript at: ")?;
    path.lines().next().map(|path| path.trim().to_owned())
}

fn without_preamble(text: &str) -> &str {
    let mut rest = text;
    for sentence in PREAMBLE {
        rest = rest.trim_start().strip_prefix(sentence).unwrap_or(rest);
    }
    for (open, close) in [
        ("<system-reminder>", "</system-reminder>"),
        ("<tools-used-before-summary>", "</tools-used-before-summary>"),
    ] {
        let inside = rest.trim_start().strip_prefix(open);
        rest = inside.and_then(|inside| inside.split_once(close)).map_or(rest, |(_, after)| after);
    }
    rest.trim_start().strip_prefix("Summary:").unwrap_or(rest)
}
