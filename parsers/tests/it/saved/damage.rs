//! What a crash, a resume or a later release leaves in a store.

use super::*;

/// Checks a change to the first, the middle and the last pair of lines. It must cost nothing, and
/// be reported at the line that `damage` returns.
fn assert_salvaged(damage: impl Fn(&mut Vec<String>, usize) -> usize) {
    for sample in samples() {
        let count = sample.lines().len();
        for at in [0, count / 2, count.saturating_sub(2)].into_iter().filter(|at| at + 1 < count) {
            let mut line = 0;
            sample.save(sample.edited(|lines| line = damage(lines, at) as u64));
            let problems = sample.assert_same_windows();
            let problem = sample.named(&problems, "damaged line");
            assert_eq!((problem.severity, problem.place), (Severity::Damaged, Place::Line(line)));
        }
    }
}

/// Puts bytes inside a prompt, which must be read with `seen` there and change nothing else.
fn with_bytes_in_a_prompt(bytes: &[u8], seen: char, check: impl Fn(&Sample, &[Problem])) {
    for sample in samples() {
        let Some(words) = &sample.prompt else { continue };
        let parts: Vec<_> = sample.text.split(words).map(str::as_bytes).collect();
        let (outline, problems) =
            sample.save(parts.join(&[words.as_bytes(), bytes].concat()[..])).read();
        let shown = |outline: &[String], text: &str| outline.iter().any(|line| line.contains(text));
        // A folder may hold the prompt twice, and the other copy may be the one that counts.
        if sample.is_store && shown(&sample.clean, words) {
            assert!(shown(&outline, &format!("{words}{seen}")), "{}", sample.file.display());
        }
        let without: Vec<_> = outline.iter().map(|line| line.replace(seen, "")).collect();
        sample.assert_outline(&without, &problems);
        check(&sample, &problems);
    }
}

#[test]
fn the_whole_record_after_a_cut_one_is_read() {
    for share in [10, 50, 90] {
        assert_salvaged(|lines, at| {
            let end = lines[at].floor_char_boundary(lines[at].len() * share / 100);
            lines[at] = format!("{}{}", &lines[at][..end], lines[at]);
            at + 1
        });
    }
}

#[test]
fn two_records_on_a_line_are_both_read() {
    assert_salvaged(|lines, at| {
        lines[at].pop();
        at + 1
    });
}

#[test]
fn the_record_after_a_run_of_nuls_is_read() {
    assert_salvaged(|lines, at| {
        lines[at].insert_str(0, &"\0".repeat(5000));
        at + 1
    });
}

#[test]
fn nuls_inside_a_string_are_damage_and_not_text() {
    for sample in samples() {
        let Some(words) = &sample.prompt else { continue };
        let (outline, problems) = sample.save(sample.text.replace(words, &"\0".repeat(16))).read();
        assert!(outline.iter().all(|line| !line.contains('\0')));
        sample.named(&problems, "damaged line");
    }
}

#[test]
fn a_torn_last_line_is_no_damage_wherever_it_ends() {
    for sample in samples() {
        let torn = r#"{"type":"user","message":{"text":"é"},"list":[{"n":1}]}"#.as_bytes();
        for end in [1, 20, 34, 35, 38, 39, 54] {
            sample.save([sample.text.as_bytes(), &torn[..end]].concat()).assert_clean();
        }
        sample.save(sample.text.trim_end()).assert_clean();
    }
}

#[test]
fn a_lone_surrogate_spoils_only_itself() {
    with_bytes_in_a_prompt(br"\ud83d", '\u{fffd}', |_, problems| assert_eq!(problems, []));
    for sample in samples() {
        let lines = sample.lines().into_iter().map(|line| with_member(&line, r#""\udc00""#));
        sample.save(lines.collect::<String>()).assert_clean();
    }
}

#[test]
fn a_line_separator_in_a_string_ends_no_line() {
    let separator = "\u{2028}".as_bytes();
    with_bytes_in_a_prompt(separator, '\u{2028}', |_, problems| assert_eq!(problems, []));
}

#[test]
fn invalid_utf8_is_named_and_spoils_only_itself() {
    with_bytes_in_a_prompt(b"\xe9", '\u{fffd}', |sample, problems| {
        assert_eq!(sample.named(problems, "invalid UTF-8").severity, Severity::Damaged);
    });
}

fn logs() -> impl Iterator<Item = Sample> {
    samples().into_iter().filter(|sample| !sample.boundary_lines.is_empty())
}

/// The store must give the clean windows, or else own up by a problem or a partial boundary.
/// Another file may stand in for the lost lines, with other whitespace and without the trigger.
#[track_caller]
fn assert_same_or_admitted(sample: &Sample) {
    let entries = |outline: &[String]| -> Vec<String> {
        let entries = outline.iter().filter(|line| line.starts_with("entry "));
        entries.map(|line| line.trim_end().to_owned()).collect()
    };
    let (outline, problems) = sample.read();
    let is_partial = outline.iter().any(|line| line.contains(" Partial("));
    if problems.is_empty() && !is_partial && !sample.has_gap() {
        assert!(entries(&outline) == entries(&sample.clean), "{}", sample.file.display());
    }
}

#[test]
fn records_that_a_resume_wrote_again_count_once() {
    for log in logs() {
        let lines = log.lines();
        log.save(log.text.clone() + &lines[lines.len() / 3..].concat()).assert_same_windows();
    }
}

#[test]
fn a_log_that_starts_midway_or_at_a_boundary_is_never_passed_off_as_exact() {
    for log in logs() {
        for line in [log.boundary_lines[0].div_ceil(2)].iter().chain(&log.boundary_lines) {
            assert_same_or_admitted(log.save(log.lines()[line - 1..].concat()));
        }
    }
}

/// Puts what `spoil` makes of it in place of each boundary's record.
/// That must make the audit incomplete, unless the boundary is found whole without it.
fn assert_loss_admitted(spoil: impl Fn(&str) -> String) {
    for log in logs() {
        for &line in &log.boundary_lines {
            let text =
                log.edited(|lines| lines[line - 1] = spoil(lines[line - 1].trim_end()) + "\n");
            let (outline, problems) = log.save(text).read();
            let is_admitted = problems.iter().any(|problem| problem.severity > Severity::Damaged);
            assert!(
                is_admitted || log.has_gap() || outline == log.clean,
                "{}:{line} {problems:?}",
                log.file.display()
            );
        }
    }
}

#[test]
fn a_boundary_whose_record_is_cut_makes_the_audit_incomplete() {
    for share in [40, 70, 99] {
        assert_loss_admitted(|line| {
            line[..line.floor_char_boundary(line.len() * share / 100)].into()
        });
    }
}

#[test]
fn a_boundary_whose_record_is_of_an_unknown_type_makes_the_audit_incomplete() {
    assert_loss_admitted(|line| line.replacen("\"compact", "\"compact2", 1));
}

#[test]
fn a_boundary_whose_fields_have_changed_their_types_makes_the_audit_incomplete() {
    let fields = ["compactMetadata", "replacement_history", "summary", "update", "data"];
    assert_loss_admitted(|line| {
        let changed = |line: String, name| {
            line.replacen(&format!("\"{name}\":"), &format!("\"{name}\":7,\"was\":"), 1)
        };
        fields.into_iter().fold(line.to_owned(), changed)
    });
}

#[test]
fn a_message_under_an_unknown_type_is_not_taken_for_bookkeeping() {
    let mut changed = 0;
    for log in logs() {
        for known in [r#"{"type":"message","id""#, r#""kind":"item","turn""#] {
            let unknown = known.replace("message", "Message").replace("item", "Item");
            if log.text.contains(known) {
                let (_, problems) = log.save(log.text.replacen(known, &unknown, 1)).read();
                assert_eq!(log.named(&problems, "left out").severity, Severity::Damaged);
                changed += 1;
            }
        }
    }
    assert_eq!(changed, 2);
}

#[test]
fn a_last_boundary_that_is_torn_makes_the_audit_incomplete() {
    for log in logs() {
        let text = log.lines()[..log.boundary_lines[0]].concat();
        let within_its_type = text.rfind("\"compact").into_iter().map(|at| at + "\"comp".len());
        let last_line = text.trim_end().rfind('\n').unwrap();
        let end = text.trim_end().trim_end_matches('}').len();
        let ends = within_its_type.filter(|&at| at > last_line).chain([end]);
        for torn in ends.map(|end| text[..end].to_owned()).chain([format!("{}\n", &text[..end])]) {
            let (_, problems) = log.save(torn).read();
            if log.is_log_of_requests {
                assert!(log.has_gap());
            } else {
                assert_eq!(log.named(&problems, "of a compaction").severity, Severity::Incomplete);
            }
        }
    }
}

#[test]
fn a_log_without_the_folders_beside_it_gives_the_same_windows_or_a_problem() {
    for log in logs() {
        for entry in log.file.parent().unwrap().read_dir().unwrap() {
            let folder = entry.unwrap().path();
            // A sub-agent is a session of its own, which nothing says must be there.
            if folder.is_dir() && read(&folder, Depth::Full).0.iter().all(|s| s.parent.is_none()) {
                std::fs::remove_dir_all(folder).unwrap();
            }
        }
        let (outline, problems) = log.read();
        if problems.iter().all(|problem| problem.severity == Severity::Damaged) {
            log.assert_outline(&outline, &problems);
        }
    }
}
