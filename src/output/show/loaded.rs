//! A boundary's skills and files.

use std::io::{self, Write};

use super::Page;
use crate::inert;
use crate::output::style::{BAD, FAINT, heading, paint, paragraph};
use crate::output::table::Table;
use crate::output::view::sentences;
use crate::output::words;
use crate::report::{Contents, Outcome};

const FILES: usize = 10;

pub(super) fn write_skills(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    if page.boundary.skills.is_empty() {
        return Ok(());
    }
    heading(out, "Skills")?;
    let mut table = Table::new(&["skill", "loaded", "state", ">needles", "outcome"]);
    for skill in &page.boundary.skills {
        let used = skill.uses.first().map(|call| &call.location);
        let blind = skill.outcome == Outcome::Blind;
        let evidence = skill.reloaded_at.as_ref().filter(|_| !blind).or(used);
        let place = evidence.map(|at| format!(", {}", page.places.of(at))).unwrap_or_default();
        let outcome = format!("{}{place}", skill.outcome);
        table.row([
            inert::line(&skill.name),
            page.places.of(&skill.loaded_at),
            skill.state.to_string(),
            skill.needles.map_or("?".into(), |kept| {
                if kept.of == 0 { "-".into() } else { kept.to_string() }
            }),
            if blind { paint(BAD, outcome) } else { outcome },
        ]);
    }
    table.write(out, 2)
}

pub(super) fn write_files(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let files = page.boundary.files_reread_first();
    if files.is_empty() {
        return Ok(());
    }
    heading(out, "Files read or edited before")?;
    let (shown, rest) = page.cut(&files, FILES);
    let mut table = Table::new(&["name", "contents", "read again", "file"]);
    for file in shown {
        let reread = file.reread.as_ref().map_or("-".into(), |reread| {
            let tokens = words::tokens(Some(reread.tokens));
            format!("{}, {tokens} tokens", page.places.of(&reread.location))
        });
        let path = page.path(&file.path);
        table.row([file.name.to_string(), sentences::contents(file.contents).into(), reread, path]);
    }
    table.write(out, 2)?;
    if shown.iter().any(|file| file.contents == Contents::Unknown) {
        paragraph(out, 2, &paint(FAINT, sentences::why_contents_are_unknown(page.boundary)))?;
    }
    rest.map_or(Ok(()), |rest| writeln!(out, "  {rest}"))
}
