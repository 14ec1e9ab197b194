//! Opens JSON records that hold other records, as values or as the text of a string.

use std::collections::HashSet;
use std::io;

use super::{Layer, Output, Pieces};
use crate::read::json::{Fields, Raw};
use crate::read::salvage::whole_records;
use crate::read::text::LineFinder;

pub(super) struct Envelopes {
    members: HashSet<String>,
    pieces: Pieces,
}

impl Envelopes {
    pub fn new(members: HashSet<String>) -> Self {
        Self { members, pieces: Pieces::default() }
    }

    /// Docker cuts a long line into entries, of which only the last ends in a line feed.
    fn take_piece(
        &mut self,
        stream: &str,
        piece: &str,
        number: u64,
        output: &mut Output,
    ) -> io::Result<()> {
        self.pieces.add(stream, number, piece)?;
        if piece.ends_with('\n')
            && let Some((start, text)) = self.pieces.take(stream)
        {
            text.lines().for_each(|line| output.put(start, line));
        }
        Ok(())
    }
}

impl Layer for Envelopes {
    fn take(&mut self, text: &str, number: u64, output: &mut Output) -> io::Result<()> {
        let mut lines = LineFinder::new(text, number);
        let envelopes = whole_records(text);
        if envelopes.is_empty() {
            // What is left of a damaged one may still show that a boundary was lost.
            let remains = text.replace("\\\"", "\"").replace('\n', " ");
            output.put(number, &remains);
        }
        for envelope in envelopes.into_iter().filter_map(|record| Fields::parse(record).ok()) {
            for (name, value) in &envelope.0 {
                if !self.members.contains(&**name) {
                    continue;
                }
                if let Some(stream) = docker_stream(&envelope)
                    && let Some(piece) = value.text()
                {
                    self.take_piece(stream, &piece, lines.line_of(value.get()), output)?;
                } else {
                    put(*value, &mut lines, output);
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output) {
        for (number, line) in self.pieces.unfinished() {
            output.put(number, &line);
        }
    }
}

/// Collectors copy the names of Docker's members, but add a tag and drop the line feeds.
fn docker_stream(entry: &Fields<'_>) -> Option<&'static str> {
    if !entry.has("log") || entry.has("logtag") || entry.has("_p") {
        return None;
    }
    ["stdout", "stderr"].into_iter().find(|stream| entry.is("stream", stream))
}

fn put(value: Raw<'_>, lines: &mut LineFinder<'_>, output: &mut Output) {
    let json = value.get();
    let number = lines.line_of(json);
    if let Some(text) = value.text() {
        text.lines().for_each(|line| output.put(number, line));
    } else if json.starts_with('{') {
        output.put(number, &json.replace('\n', " "));
    } else if let Ok(elements) = value.parse::<Vec<Raw<'_>>>() {
        let are_records = elements.iter().all(|element| element.get().starts_with('{'));
        if are_records && !json.contains('\n') {
            output.put(number, json);
        } else {
            elements.into_iter().for_each(|element| put(element, lines, output));
        }
    }
}
