//! What a message means that only answers the agent: `yes`, or `go with option 2`.

use super::listing::{number, prose};
use crate::excerpt::is_unspaced;

/// Words that only point at something that the agent said.
const ASSENT: &str = "\
    add agreed ahead all alright and apply both can continue cool correct do fine first fix go \
    going good great implement is it just keep last let lets lgtm looks no nope not now of ok okay \
    on one option options or perfect please proceed right run second sounds sure thank thanks that \
    the them then third this those try with yea yeah yep yes you yup";

/// What a choice is called before its number or letter.
const NOUNS: [&str; 8] =
    ["alternative", "approach", "choice", "item", "number", "option", "point", "variant"];

/// Words after which a number picks from a list.
const VERBS: [&str; 7] = ["address", "do", "fix", "pick", "skip", "take", "with"];

const ORDINALS: [&str; 3] = ["first", "second", "third"];

/// A choice is made among so many of a message's first words.
const FIRST_WORDS: usize = 24;

const MOST_CHOSEN: usize = 3;

/// Whether a message says nothing by itself, as `yes`, `1-2` and `ok, do that` do not.
pub(super) fn is_bare(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take(12).map(str::to_lowercase).collect();
    let is_choice = |word: &str| word.len() <= 2 && word.contains(|c: char| c.is_ascii_digit());
    let points = |word: &String| {
        word.len() == 1 || is_choice(word) || ASSENT.split(' ').any(|assent| assent == word)
    };
    match &words[..] {
        // One short word is a bare reply in any language.
        [only] if only.contains(is_unspaced) => only.chars().count() <= 3,
        [only] if only.chars().count() <= 4 => true,
        _ if text.trim_end().ends_with(['?', '？']) => false,
        _ => words.len() < 12 && words.iter().all(points),
    }
}

/// The last question among the closing lines of a reply, and the choices listed under it.
pub(super) fn closing_question(reply: &str) -> Option<&str> {
    const CLOSING_LINES: usize = 8;
    const LONG_QUESTION: usize = 200;
    let starts = reply.rmatch_indices('\n').map(|(at, _)| at + 1).chain([0]);
    let rests = starts.map(|start| reply[start..].trim_end()).filter(|rest| !rest.is_empty());
    let asks = |rest: &&str| {
        let line = rest.lines().next().unwrap_or_default();
        line.trim_end_matches(['*', '_', ' ']).ends_with(['?', '？', '؟']) || line.contains("? ")
    };
    let rest = rests.take(CLOSING_LINES).find(asks)?;
    let mark = rest.find(['?', '？', '؟'])?;
    let sentence = rest[..mark].rfind(". ").filter(|_| rest.len() > LONG_QUESTION);
    Some(&rest[sentence.map_or(0, |end| end + 2)..])
}

/// The items of the agent's last reply that a message picks by number or letter.
pub(super) fn chosen(message: &str, reply: impl FnOnce() -> Option<String>) -> Vec<String> {
    let labels = labels(message);
    if labels.is_empty() {
        return Vec::new();
    }
    let reply = reply().unwrap_or_default();
    let items = labels.iter().filter_map(|label| item(&reply, label)).take(MOST_CHOSEN);
    items
        .map(|item| item.trim_matches(['#', '|', '-', ' ']).replace("**", "").replace('`', ""))
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    // A version such as `2.1` stays one word, and so picks nothing.
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '.');
    words.map(|word| word.trim_matches('.').to_lowercase()).filter(|word| !word.is_empty())
}

fn is_noun(word: &str) -> bool {
    NOUNS.contains(&word.strip_suffix('s').unwrap_or(word))
}

fn is_counted(word: &str) -> bool {
    word.len() > 3 && word.ends_with('s') && word != "thanks"
        || matches!(word, "more" | "new" | "other")
}

/// The numbers and letters by which a message picks.
fn labels(message: &str) -> Vec<String> {
    let words: Vec<_> = words(message).take(FIRST_WORDS).collect();
    let is_bare = is_bare(message);
    let mut labels = Vec::new();
    // A message may start with its pick, as `2, but keep it small` does.
    let mut is_picking = is_bare || message.get(1..2) == Some(",");
    for (place, word) in words.iter().enumerate() {
        let follows_noun = words[..place].last().is_some_and(|before| is_noun(before));
        let is_number = word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_digit());
        let is_letter = word.len() == 1 && (follows_noun || words.len() == 1);
        let names_one = words.get(place + 1).is_some_and(|next| is_noun(next) || next == "one");
        // In `fix 2 tests` it is a count.
        let counts = !follows_noun && words.get(place + 1).is_some_and(|next| is_counted(next));
        if is_picking && is_number && !counts || is_letter {
            labels.push(word.clone());
        } else if let Some(rank) = ORDINALS.iter().position(|ordinal| ordinal == word)
            && names_one
        {
            labels.push((rank + 1).to_string());
        } else if word != "and" && !is_bare {
            is_picking = is_noun(word) || VERBS.contains(&word.as_str());
        }
    }
    labels.dedup();
    labels
}

/// The line that starts with `Option B`, or else the only one that starts with `B.` or `2.`.
fn item<'a>(reply: &'a str, label: &str) -> Option<&'a str> {
    let is_named = |line: &&str| {
        let start: Vec<_> = words(line).take(2).collect();
        matches!(&start[..], [noun, name] if is_noun(noun) && name == label)
    };
    let is_marked = |line: &&str| {
        let item = line.trim_start_matches(['#', '*', '-', '(', ' ']).to_lowercase();
        let is_lettered = item.strip_prefix(label).is_some_and(|rest| rest.starts_with(')'));
        number(line) == Some(label) || is_lettered || item.starts_with(&format!("{label}. "))
    };
    // With two lists, nothing tells which is meant, and a wrong choice is worse than none.
    let marked: Vec<_> =
        prose(reply).filter(|line| !line.starts_with("  ")).filter(is_marked).collect();
    prose(reply).find(is_named).or(match marked[..] {
        [only] => Some(only),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picked(message: &str, reply: &str) -> Vec<String> {
        chosen(message, || Some(reply.to_owned()))
    }

    #[test]
    fn an_item_is_picked_by_its_number_its_letter_or_its_rank() {
        let reply = "Two ways:\n1. Cache it.\n2. **Batch** it.\nWhich?";
        for message in ["2", "go with option 2, gently", "the second one please", "2, but later"] {
            assert_eq!(picked(message, reply), ["2. Batch it."], "{message}");
        }
        assert_eq!(picked("please fix 1 and 2 today", reply).len(), 2);
        let reply = "### Option A: cache\n1. Warm it.\n### Option B: batch\n1. Queue it.";
        assert_eq!(picked("Option b sounds safer", reply), ["Option B: batch"]);
    }

    #[test]
    fn a_short_question_is_no_bare_reply() {
        assert!(is_bare("ok, do 3 and 4") && !is_bare("And 3+3?"));
    }

    #[test]
    fn a_number_that_picks_nothing_or_fits_two_lists_has_no_item() {
        let reply = "Done:\n1. Cache.\n2. Batch.";
        for message in ["it broke at step 2", "fix 2 tests for me", "it broke with 2.1"] {
            assert!(picked(message, reply).is_empty(), "{message}");
        }
        assert!(picked("do 2", &format!("{reply}\nNext:\n1. Test.\n2. Ship.")).is_empty());
    }
}
