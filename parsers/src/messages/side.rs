//! Tells what a file is: plain text, a list of messages, or one request in any container.

use std::path::{Path, PathBuf};

use crate::harness::requests::NOT_UNDERSTOOD;
use crate::harness::requests::atoms::{AtomId, Atoms, Kind};
use crate::harness::requests::container::{Container, Logged, Sent};
use crate::harness::requests::links::Reused;
use crate::harness::requests::shape::{Part, Request, Speaker, elements, is_message, parts};
use crate::problem::Problems;
use crate::read::json::{self, Raw};
use crate::read::text::{LineFinder, digest};
use crate::source::Source;
use crate::{Place, Problem};

/// One of the two files that are compared.
#[derive(Debug, Default)]
pub(super) struct Side {
    pub path: PathBuf,
    pub digest: String,
    /// What the model saw, and the line on which each atom's message starts.
    pub atoms: Vec<AtomId>,
    pub lines: Vec<u64>,
    /// What it answered, if the file has that too.
    pub reply: Vec<AtomId>,
    pub model: Option<String>,
    /// Whether the model saw messages that are not in `atoms`.
    pub is_partial: bool,
    pub is_plain_text: bool,
}

impl Side {
    pub fn read(path: &Path, atoms: &mut Atoms, problems: &mut Problems) -> Result<Self, Problem> {
        let input = Source::named(path)?;
        let text = text_of(&input)?;
        let side = Self { path: input.path().into(), digest: digest([&*text]), ..Self::default() };
        let lines = LineFinder::new(&text, 1);
        let mut reader = Reader {
            text: &text,
            lines,
            side,
            atoms,
            problems,
            refusal: None,
            requests: 0,
            may_have_headers: false,
        };
        let documents = reader.documents()?;
        let is_list =
            documents.iter().any(|&document| is_message(document) || is_message_list(document));
        for &document in &documents {
            reader.document(document, is_list);
        }
        if !is_list && reader.requests == 0 {
            if reader.may_have_headers {
                return Err(Problem::unreadable(input.path(), "a log with no call of a model"));
            }
            reader.plain_text(!documents.is_empty());
        }
        reader.finish()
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
    atoms: &'a mut Atoms,
    problems: &'a mut Problems,
    /// Why the file is no side, although it has a call.
    refusal: Option<String>,
    requests: usize,
    /// Whether it is a log, which must not be read as text since it may hold keys.
    may_have_headers: bool,
}

impl<'a> Reader<'a> {
    /// The JSON objects and arrays that the text consists of; none if it is prose.
    fn documents(&mut self) -> Result<Vec<Raw<'a>>, Problem> {
        let text = self.text.trim();
        if let Ok(whole) = json::parse(text) {
            return Ok(if text.starts_with(['{', '[']) { vec![whole] } else { Vec::new() });
        }
        let first_line = text.lines().next().and_then(|line| json::parse(line).ok());
        let chunks = match first_line {
            _ if !opens_like_json(text) => Vec::new(),
            Some(first) if !may_hold_messages(first) && !text.contains("\"role\"") => Vec::new(),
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

    fn document(&mut self, document: Raw<'a>, is_list: bool) {
        for value in elements(document).unwrap_or_else(|| vec![document]) {
            let line = self.lines.line_of(value.get());
            if is_list {
                self.item(value, line);
                continue;
            }
            let Some(record) = value.fields() else { continue };
            match Container::of(&record) {
                Some(Container::Body) | None => {
                    let list = record.get("messages").filter(|list| is_message_list(*list));
                    let request = Request::of(&record)
                        .or(list.map(|list| Request::with_settings(Some(list), &record)));
                    request.into_iter().for_each(|request| {
                        self.call(
                            Logged { sent: Sent::Request(request), ..Logged::default() },
                            line,
                        )
                    });
                }
                Some(container) => {
                    self.may_have_headers |= container != Container::Pair
                        || record.object("request").is_some_and(|request| request.has("headers"));
                    container.read(&record, &mut |logged| self.call(logged, line));
                }
            }
        }
    }

    fn call(&mut self, logged: Logged<'_>, line: u64) {
        let items = logged.reply.and_then(|reply| reply.items).into_iter().flatten();
        self.side
            .reply
            .extend(items.flat_map(|item| item.parts).filter_map(|part| self.atoms.add(part)));
        let request = match logged.sent {
            Sent::Elsewhere => return,
            Sent::Request(request) => request,
            Sent::Lacking(gap) => {
                let gap = gap.described();
                self.refusal = Some(format!("{}: {}", gap.kind, gap.advice));
                Request::default()
            }
        };
        self.requests += 1;
        self.side.model = request.model.or(logged.model);
        if request.previous.is_some() || request.conversation.is_some() {
            self.held_elsewhere(line);
        }
        if let Some(prompt) = request.system {
            let line = self.line_of(prompt, line);
            self.add(parts(prompt, Speaker::System), line);
        }
        for message in request.messages {
            let line = self.line_of(message, line);
            self.add(parts(message, Speaker::User), line);
        }
    }

    /// A body that was a string in its record has no lines of its own.
    fn line_of(&mut self, value: Raw<'_>, record: u64) -> u64 {
        let is_in_file = self.text.as_bytes().as_ptr_range().contains(&value.get().as_ptr());
        if is_in_file { self.lines.line_of(value.get()) } else { record }
    }

    fn item(&mut self, item: Raw<'_>, line: u64) {
        if item.fields().is_some_and(|fields| fields.has("role") || fields.has("type"))
            || is_message(item)
        {
            self.add(parts(item, Speaker::User), line);
        } else if let Some(batch) = elements(item) {
            batch.into_iter().for_each(|item| self.item(item, line));
        } else {
            self.left_out(
                Problem::damaged(&self.side.path, "not a message; it was left out"),
                line,
            );
        }
    }

    fn add(&mut self, parts: Vec<Part>, line: u64) {
        for part in parts {
            let Some(id) = self.atoms.add(part) else { continue };
            match self.atoms[id].kind {
                Kind::Reference => self.held_elsewhere(line),
                Kind::Unknown => self
                    .problems
                    .push(Problem::damaged(&self.side.path, NOT_UNDERSTOOD).at(Place::Line(line))),
                _ => {}
            }
            self.side.atoms.push(id);
            self.side.lines.push(line);
        }
    }

    fn plain_text(&mut self, is_json: bool) {
        if is_json {
            let cause = "JSON, but no request or list of messages; it was read as plain text";
            self.problems.push(Problem::damaged(&self.side.path, cause));
        }
        self.side.is_plain_text = true;
        self.add(vec![Part::Prose(Speaker::Unknown, self.text.to_owned())], 1);
    }

    fn held_elsewhere(&mut self, line: u64) {
        let cause = "refers to messages that only the provider holds";
        self.left_out(Problem::incomplete(&self.side.path, cause), line);
    }

    fn left_out(&mut self, problem: Problem, line: u64) {
        self.side.is_partial = true;
        self.problems.push(problem.at(Place::Line(line)));
    }

    fn finish(self) -> Result<Side, Problem> {
        let Self { mut side, atoms, refusal, requests, .. } = self;
        let several = (requests > 1).then(|| {
            format!("a log of {requests} requests, not one; `compaudit scan` finds its boundaries")
        });
        if let Some(cause) = several.or(refusal) {
            return Err(Problem::unreadable(&side.path, cause));
        }
        let mut reused = Reused::default();
        reused.note(atoms, &side.atoms, &side.reply);
        reused.relink(atoms, &mut side.atoms);
        reused.relink(atoms, &mut side.reply);
        let prompt = atoms.prompt_length(&side.atoms);
        let hidden = prompt..prompt + atoms.hidden(&side.atoms[prompt..], |_| None);
        side.atoms.drain(hidden.clone());
        side.lines.drain(hidden);
        Ok(side)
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

fn is_message_list(value: Raw<'_>) -> bool {
    let is_item = |item| {
        is_message(item) || elements(item).is_some_and(|batch| batch.into_iter().any(is_message))
    };
    elements(value).is_some_and(|items| items.is_empty() || items.into_iter().any(is_item))
}

fn may_hold_messages(document: Raw<'_>) -> bool {
    is_message(document)
        || is_message_list(document)
        || document.fields().is_some_and(|record| Container::of(&record).is_some())
}
