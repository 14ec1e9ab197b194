//! Paths with spaces in them, told from commands and sentences that start with a path.

use super::path::{SOURCE_FOLDERS, base_name, is_file_name};
use super::root::has_drive;
use super::word::{Word, is_word_char};

/// Windows allows no longer path by default.
const LONGEST: usize = 260;

/// Words that join two paths in a sentence.
const LINKS: [&str; 9] = ["and", "at", "for", "from", "in", "is", "on", "or", "to"];

/// The path with spaces that starts with the word.
pub(super) fn path(word: Word<'_>) -> Option<Word<'_>> {
    if !word.precedes(b' ') {
        return None;
    }
    let drive = word.follows(b':') && has_drive(word);
    let start = if drive { word.start - 2 } else { word.start };
    let quote = word.text[..start].bytes().next_back().filter(|byte| b"\"'`".contains(byte));
    if !drive && quote.is_none() {
        return None;
    }
    let first = word.get();
    let is_rooted =
        drive || first.starts_with("~/") || first.starts_with(r"\\") || is_absolute(first);
    if !is_rooted || is_file_name(base_name(first)) || first.ends_with(['/', '\\', '.']) {
        return None;
    }
    let near = &word.text[word.end..word.text.floor_char_boundary(word.end + LONGEST)];
    let in_path = |c: char| is_word_char(c) || c.is_alphanumeric() || " ()".contains(c);
    let run = &near[..near.find(|c| !in_path(c)).unwrap_or(near.len())];
    let rest = match quote.filter(|quote| near.as_bytes().get(run.len()) == Some(quote)) {
        Some(_) => Some(run.trim_end_matches(['/', '\\'])).filter(|rest| goes_on(first, rest))?,
        None if drive => unquoted(run)?,
        None => return None,
    };
    (!rest.contains("...")).then_some(Word { start, end: word.end + rest.len(), ..word })
}

/// One name after a slash is a command such as `/review`.
fn is_absolute(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|rest| !rest.starts_with('/') && rest.contains('/'))
}

/// Whether all the rest of a quoted text belongs to the path that starts it.
fn goes_on(first: &str, rest: &str) -> bool {
    let words = || rest.split(' ').skip(1);
    let is_name =
        |word: &str| word.starts_with(|c: char| c.is_uppercase() || c.is_numeric() || c == '(');
    let is_argument = |word: &str| {
        let folder = word.split(['/', '\\']).next().unwrap_or(word);
        word.len() > 1 && word.starts_with(['-', '.', '~'])
            || folder.is_empty()
            || LINKS.contains(&word)
            || SOURCE_FOLDERS.contains(&folder)
    };
    let is_program = first.contains("bin/");
    let has_file_inside = rest.rsplit(' ').skip(1).any(|word| is_file_name(base_name(word)));
    let is_finished = is_file_name(base_name(rest).trim_start()) || rest.contains(['/', '\\']);
    let is_capitalised = is_name(base_name(first)) && words().all(is_name);
    !is_program && !has_file_inside && !words().any(is_argument) && (is_finished || is_capitalised)
}

/// With no quotes, a Windows path goes on only over a folder in capitals, as `Program Files (x86)\`.
fn unquoted(run: &str) -> Option<&str> {
    let (mut length, mut end) = (0, None);
    for word in run.split(' ').skip(1) {
        let folder = word.split('\\').next().unwrap_or(word);
        if !folder.starts_with(char::is_uppercase) && folder != "(x86)" || folder.contains('/') {
            break;
        }
        length += 1 + word.len();
        let word = word.trim_end_matches(['.', ')', '\\']);
        if word.contains('\\') {
            end = Some(length);
        }
        if is_file_name(base_name(word)) {
            break;
        }
    }
    end.map(|end| run[..end].trim_end_matches(['.', ')', '\\']))
}

#[cfg(test)]
mod tests {
    use crate::identifier::table::yes;
    use crate::identifier::{Class, Extractor};

    #[test]
    fn a_quoted_path_keeps_its_spaces() {
        for path in [
            r"C:\Program Files\Oven\Oven.App.exe",
            r"C:\Program Files (x86)\Oven",
            r"C:\Program Files",
            r"D:\my work\firing notes.md",
            "/Users/ann/Library/Application Support/Oven/state.json",
            "~/Documents/old plans/a.md",
        ] {
            let quoted = ["\"", "'", "`"].map(|quote| format!("open {quote}{path}{quote} now"));
            yes(Class::Path, &quoted.each_ref().map(|text| (text.as_str(), path)));
        }
        let path = r"C:\Program Files (x86)\Oven Tools\a.exe";
        let escaped = format!(r#"\"{}\""#, path.replace('\\', r"\\"));
        yes(Class::Path, &[(&format!("Ran {path} Twice."), path), (&escaped, path)]);
    }

    #[test]
    fn a_quoted_command_or_sentence_is_not_one_path() {
        for (text, paths) in [
            ("`/usr/bin/env python lib/a.py`", ["/usr/bin/env", "lib/a.py"].as_slice()),
            (r"'C:\tools\a.exe Data\b.txt'", &[r"C:\tools\a.exe", r"Data\b.txt"]),
            ("\"/srv/app and lib/a.py\"", &["/srv/app", "lib/a.py"]),
            ("\"/srv/app /srv/lib\"", &["/srv/app", "/srv/lib"]),
            ("\"/srv/app not found\"", &["/srv/app"]),
            (r"in C:\work\app Then stop", &[r"C:\work\app"]),
        ] {
            let found = Extractor::default().identifiers(text);
            assert_eq!(found.iter().map(|id| &id.text).collect::<Vec<_>>(), paths);
        }
    }
}
