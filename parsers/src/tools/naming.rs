//! The words in the name of a tool or an argument, and the arguments in a call's text.

/// The words of `issueId`, `issue_id` or `issue-id`, in lower case.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    for character in name.chars() {
        if previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
        previous = character;
    }
    let words = spaced.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// A tool's name without that of the server which offers it.
pub(super) fn without_server(tool: &str) -> &str {
    tool.rsplit_once("__").map_or(tool, |(_, name)| name)
}

/// The name and the value in a line of a tool call's text, if the line starts an argument.
///
/// A call has a `name: value` line for each. A value's further lines and a list's further items
/// follow with no name.
pub fn argument(line: &str) -> Option<(&str, &str)> {
    let (start, rest) = line.split_at(line.bytes().position(|byte| byte == b' ')?);
    Some((start.strip_suffix(':')?, &rest[1..]))
}
