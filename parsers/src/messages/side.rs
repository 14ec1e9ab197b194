//! Tells what a file is: plain text, a list of messages or a request body.

use std::path::{Path, PathBuf};

use super::piece::{self, Part, Piece, Speaker};
use crate::problem::Problems;
use crate::read::json::{self, Fields, Raw};
use crate::read::text::{LineFinder, digest};
use crate::source::Source;
use crate::{Place, Problem};

/// The members of a request body that may hold its messages.
const LISTS: [&str; 3] = ["messages", "input", "prompt"];

/// The members under which logs and batch files keep a request body.
const ENVELOPES: [&str; 2] = ["request", "body"];

/// One of the two files that are compared.
#[derive(Debug, Default)]
pub(super) struct Side {
    pub path: PathBuf,
    pub digest: String,
    pub pieces: Vec<Piece>,
    /// A digest of each encrypted compaction item.
    pub encrypted: Vec<String>,
    pub model: Option<String>,
    /// Whether the model saw messages that are not in `pieces`.
    pub is_partial: bool,
    pub is_plain_text: bool,
}

impl Side {
    pub fn read(path: &Path, problems: &mut Problems) -> Result<Self, Problem> {
        let input = Source::named(path)?;
        let text = text_of(&input)?;
        let side = Self { path: input.path().into(), digest: digest([&*text]), ..Self::default() };
        let lines = LineFinder::new(&text, 1);
        let mut reader = Reader { text: &text, lines, side, problems };
        let documents = reader.documents()?;
        if documents.iter().any(|&document| holds_messages(document)) {
            documents.into_iter().for_each(|document| reader.document(document));
            return Ok(reader.side);
        }
        let side = reader.side;
        Ok(Self {
            pieces: vec![Piece { line: 1, part: Part::Prose(Speaker::Unknown, text) }],
            is_plain_text: true,
            ..side
        })
    }
}

/// The file's text. A binary file would pass any check, so it is refused.
pub(super) fn text_of(input: &Source) -> Result<String, Problem> {
    let text = input.text()?;
    if text.bytes().take(1024).any(|byte| byte == 0) {
        return Err(Problem::unreadable(input.path(), "a binary file, not text"));
    }
    Ok(text)
}

struct Reader<'a> {
    text: &'a str,
    lines: LineFinder<'a>,
    side: Side,
    problems: &'a mut Problems,
}

impl<'a> Reader<'a> {
    /// The JSON values that the text consists of; none if it is prose.
    fn documents(&mut self) -> Result<Vec<Raw<'a>>, Problem> {
        let text = self.text.trim();
        if let Ok(whole) = json::parse(text) {
            return Ok(vec![whole]);
        }
        let first_line = text.lines().next().and_then(|line| json::parse(line).ok());
        let chunks = match first_line {
            _ if !opens_like_json(text) => Vec::new(),
            Some(first) if !holds_messages(first) && !text.contains("\"role\"") => Vec::new(),
            Some(_) => text.lines().filter(|line| !line.trim().is_empty()).collect(),
            None if text.starts_with('[') => vec![text],
            None => unindented_objects(text),
        };
        let parse = |chunk| {
            json::parse(chunk).map_err(|error| {
                let line = self.lines.line_of(chunk) + (error.line() as u64).saturating_sub(1);
                let cause = format!("starts like a message list, but has {error}");
                Problem::unreadable(&self.side.path, cause).at(Place::Line(line))
            })
        };
        chunks.into_iter().map(parse).collect()
    }

    fn document(&mut self, document: Raw<'a>) {
        match (request(document), elements(document)) {
            (Some(request), _) => self.request(&request),
            (None, Some(items)) => items.into_iter().for_each(|item| self.item(item)),
            (None, None) => self.item(document),
        }
    }

    fn request(&mut self, request: &Fields<'a>) {
        self.side.model = request.text("model").map(String::from);
        for prompt in ["system", "instructions"].iter().filter_map(|name| request.get(name)) {
            self.add(prompt, piece::of_content(Speaker::System, prompt));
        }
        if let Some(reference) = request.get("previous_response_id").or(request.get("conversation"))
        {
            self.held_elsewhere(reference);
        }
        let Some(list) = LISTS.iter().find_map(|name| request.get(name)) else { return };
        match elements(list) {
            Some(items) => items.into_iter().for_each(|item| self.item(item)),
            None if list.text().is_some() => self.add(list, piece::of_content(Speaker::User, list)),
            None => self.item(list),
        }
    }

    fn item(&mut self, item: Raw<'a>) {
        let fields = item.fields().unwrap_or_default();
        if fields.is("type", "item_reference") {
            self.held_elsewhere(item);
        } else if let Some(parts) = piece::of_item(&fields) {
            self.add(item, parts);
        } else {
            self.left_out(
                item,
                Problem::damaged(&self.side.path, "not a message; it was left out"),
            );
        }
    }

    fn add(&mut self, at: Raw<'a>, parts: Vec<Part>) {
        let line = self.lines.line_of(at.get());
        for part in parts {
            match part {
                Part::Encrypted(digest) => self.side.encrypted.push(digest),
                part => self.side.pieces.push(Piece { line, part }),
            }
        }
    }

    fn held_elsewhere(&mut self, at: Raw<'a>) {
        let cause = "refers to messages that only the provider holds";
        self.left_out(at, Problem::incomplete(&self.side.path, cause));
    }

    fn left_out(&mut self, at: Raw<'a>, problem: Problem) {
        self.side.is_partial = true;
        self.problems.push(problem.at(Place::Line(self.lines.line_of(at.get()))));
    }
}

/// Prose may start with a bracket, but not with `{"` or `[{"`.
fn opens_like_json(text: &str) -> bool {
    let inside = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    inside.is_some_and(|inside| inside.trim_start().starts_with('"'))
}

/// Splits the text ahead of each line that starts with `{`, as `jq` prints a stream of objects.
fn unindented_objects(text: &str) -> Vec<&str> {
    let ends = text.match_indices("\n{").map(|(at, _)| at + 1).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).collect()
}

fn elements(list: Raw<'_>) -> Option<Vec<Raw<'_>>> {
    list.parse().ok()
}

/// The request body that a document is or wraps.
fn request(document: Raw<'_>) -> Option<Fields<'_>> {
    let is_request = |fields: &Fields<'_>| {
        let has_list = |name| fields.get(name).is_some_and(|list| is_message_list(list));
        let has_input = fields.has("input") && (fields.has("model") || fields.has("instructions"));
        !piece::is_item(fields)
            && (fields.has("messages") || has_input || LISTS.into_iter().any(has_list))
    };
    let outer = document.fields()?;
    let wrapped = ENVELOPES.iter().filter_map(|name| outer.object(name)).find(is_request);
    wrapped.or(Some(outer).filter(is_request))
}

fn is_message(value: Raw<'_>) -> bool {
    value.fields().is_some_and(|fields| piece::is_item(&fields))
}

fn is_message_list(value: Raw<'_>) -> bool {
    elements(value).is_some_and(|items| items.is_empty() || items.into_iter().any(is_message))
}

fn holds_messages(document: Raw<'_>) -> bool {
    is_message(document) || is_message_list(document) || request(document).is_some()
}
