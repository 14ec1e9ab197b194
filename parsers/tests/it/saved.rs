//! Stores as crashes leave them and as people save them. Each must give the windows of the clean
//! store, or a problem that names the file and the cause.

use std::io::Write;

use compaudit_parsers::{Depth, Harness, Place, Problem, Severity, discover};

use crate::samples::{Sample, outline, samples};
use crate::scratch::read;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut archive = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    archive.write_all(bytes).unwrap();
    archive.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

type Pack = fn(&[u8]) -> Vec<u8>;
const ARCHIVES: [(&str, Pack); 2] = [("jsonl.gz", gzip), ("jsonl.zst", zstd)];

/// What `jq -sc` prints.
fn array(sample: &Sample) -> String {
    format!("[{}]", sample.text.lines().collect::<Vec<_>>().join(","))
}

/// Compact JSON spread over lines as `jq` does it, with the members in their order.
fn pretty(json: &str) -> String {
    let (mut out, mut depth, mut quoted) = (String::new(), 0, false);
    let mut chars = json.chars().peekable();
    while let Some(c) = chars.next() {
        if !quoted && matches!(c, '}' | ']') {
            depth -= 1;
            out.extend(["\n", &"  ".repeat(depth)]);
        }
        out.push(c);
        match c {
            '"' => quoted = !quoted,
            '\\' => out.extend(chars.next()),
            _ if quoted => {}
            '{' | '[' if matches!(chars.peek(), Some('}' | ']')) => out.extend(chars.next()),
            '{' | '[' | ',' => {
                depth += usize::from(c != ',');
                out.extend(["\n", &"  ".repeat(depth)]);
            }
            ':' => out.push(' '),
            _ => {}
        }
    }
    out
}

/// The record with one more member, which no parser knows.
fn with_member(line: &str, value: &str) -> String {
    format!("{{\"extra\":{value},{}", &line[1..])
}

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

#[test]
fn a_line_with_20_mb_of_images_is_read_like_any_other() {
    let images = format!(r#"[{{"type":"image","data":"{}"}}]"#, "iVBORw0K".repeat(20 << 17));
    for sample in samples() {
        let at = sample.lines().len() / 2;
        sample.save(sample.edited(|lines| lines[at] = with_member(&lines[at], &images)));
        sample.assert_clean();
    }
}

#[test]
fn crlf_blank_lines_and_a_byte_order_mark_are_no_damage() {
    for sample in samples() {
        sample.save(sample.text.replace('\n', "\r\n")).assert_clean();
        sample.save(format!("\n{}", sample.text.replace('\n', "\n \n"))).assert_clean();
        sample.save(format!("\u{feff}{}", sample.text)).assert_clean();
    }
}

#[test]
fn utf16_is_read_in_either_byte_order_with_or_without_a_mark() {
    for sample in samples() {
        for (mark, bytes) in
            ["\u{feff}", ""].map(|m| [u16::to_le_bytes, u16::to_be_bytes].map(|b| (m, b))).concat()
        {
            let text = format!("{mark}{}", sample.text.replace('\n', "\r\n"));
            sample.save(text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()).assert_clean();
        }
    }
}

#[test]
fn records_spread_over_many_lines_are_read() {
    for sample in samples() {
        let pretty = pretty(&sample.text);
        sample.save(&pretty).assert_clean();
        sample.save(format!("\u{feff}{}", pretty.replace('\n', "\r\n"))).assert_clean();
    }
}

#[test]
fn records_gathered_into_one_array_are_read() {
    for sample in samples() {
        sample.save(pretty(&array(&sample)) + "\n").assert_clean();
        sample.save(array(&sample) + "\n").assert_clean();
    }
}

#[test]
fn an_array_that_was_cut_off_gives_its_whole_records_and_a_problem() {
    for sample in samples() {
        let array = array(&sample);
        let problems =
            sample.save(array.trim_end_matches(']').to_owned() + r#",{"ty"#).assert_same_windows();
        sample.named(&problems, "damaged line");
    }
}

#[test]
fn a_renamed_store_is_known_by_its_content() {
    for mut sample in samples().into_iter().filter(|sample| sample.is_store) {
        sample.rename("txt").assert_clean();
    }
}

#[test]
fn gzip_and_zstd_are_read_in_place_even_in_several_parts() {
    for (extension, pack) in ARCHIVES {
        for mut sample in samples() {
            sample.rename(extension);
            let (head, tail) = sample.text.as_bytes().split_at(sample.text.len() / 2);
            sample.save(pack(sample.text.as_bytes())).assert_clean();
            sample.save([pack(head), pack(tail)].concat()).assert_clean();
        }
    }
}

#[test]
fn compression_may_be_padded_with_zeros_have_a_long_window_or_lie_within_another() {
    let text = br#"{"type":"session","version":3,"id":"p"}"#;
    let padded = |packed: Vec<u8>| [packed, vec![0; 100_000]].concat();
    let mut long = ::zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.window_log(30).unwrap();
    long.write_all(text).unwrap();
    long.flush().unwrap();
    let long = long.finish().unwrap();
    for bytes in [padded(gzip(text)), padded(zstd(text)), long, gzip(&zstd(&gzip(text)))] {
        let scratch = crate::scratch::Scratch::new();
        scratch.write("a.jsonl.gz.gz", bytes);
        assert_eq!(scratch.session().id, "p");
    }
}

#[test]
fn an_archive_that_was_cut_off_is_unreadable() {
    for (extension, pack) in ARCHIVES {
        for mut sample in samples() {
            sample.rename(extension);
            let archive = pack(sample.text.as_bytes());
            for end in [12, archive.len() / 2, archive.len() - 2] {
                let (_, problems) = sample.save(&archive[..end]).read();
                assert_eq!(sample.named(&problems, "cut off").severity, Severity::Unreadable);
            }
        }
    }
}

#[test]
fn odd_folder_names_change_nothing() {
    for mut sample in samples() {
        let names = [
            " -a b [1] é #100%".into(),
            std::ffi::OsString::from("x.jsonl"),
            #[cfg(target_os = "linux")]
            std::os::unix::ffi::OsStringExt::from_vec(b"new\nline *?\\ \xff".to_vec()),
        ];
        for name in names {
            let moved = sample.root.with_file_name(name);
            std::fs::rename(&sample.root, &moved).unwrap();
            sample.root = moved;
            sample.assert_clean();
        }
    }
}

#[cfg(unix)]
#[test]
fn a_store_is_read_from_a_named_pipe() {
    for sample in samples().into_iter().filter(|sample| sample.is_store) {
        let (expected, _) = read(&sample.file, Depth::Boundaries);
        std::fs::remove_file(&sample.file).unwrap();
        crate::scratch::make_pipe(&sample.file);
        let (pipe, packed) = (sample.file.clone(), gzip(sample.text.as_bytes()));
        let writer = std::thread::spawn(move || std::fs::write(pipe, packed).unwrap());
        let (sessions, problems) = read(&sample.file, Depth::Boundaries);
        assert_eq!(problems, []);
        assert!(outline(&sessions) == outline(&expected), "{}", sample.file.display());
        writer.join().unwrap();
    }
}

/// Finds the store, lets `change` happen, and only then reads it.
fn read_after(sample: &Sample, change: impl FnOnce()) -> (Vec<String>, Vec<Problem>) {
    let found = discover(&[&sample.root], &Harness::all());
    change();
    let readings = found.sessions.iter().map(|stored| stored.read(Depth::Boundaries));
    let (sessions, problems): (Vec<_>, Vec<_>) = readings.map(|r| (r.sessions, r.problems)).unzip();
    (outline(&sessions.into_iter().flatten().collect::<Vec<_>>()), problems.concat())
}

/// A log of requests has to be read for its conversations to be found at all.
fn read_on_demand() -> impl Iterator<Item = Sample> {
    samples().into_iter().filter(|sample| !sample.is_log_of_requests)
}

#[test]
fn a_file_that_grows_after_it_was_found_is_read_as_it_is_then() {
    for sample in read_on_demand() {
        let lines = sample.lines();
        sample.save(lines[..lines.len().div_ceil(2)].concat());
        let (outline, problems) = read_after(&sample, || _ = sample.save(&sample.text));
        sample.assert_outline(&outline, &problems);
        assert_eq!(problems, []);
    }
}

#[test]
fn a_file_that_is_replaced_or_removed_after_it_was_found_is_unreadable() {
    for sample in read_on_demand().filter(|sample| sample.is_store) {
        for other in ["", "{\"type\":\"other\"}\n"] {
            let (_, problems) = read_after(sample.save(&sample.text), || _ = sample.save(other));
            assert_eq!(sample.named(&problems, "replaced").severity, Severity::Unreadable);
        }
        let remove = || std::fs::remove_file(&sample.file).unwrap();
        let (_, problems) = read_after(sample.save(&sample.text), remove);
        assert_eq!(sample.named(&problems, "os error").severity, Severity::Unreadable);
    }
}

#[test]
fn deep_nesting_is_skipped_up_to_the_limit_and_refused_past_it() {
    let open = |pairs| r#"{"a":["#.repeat(pairs);
    let nested = |pairs| open(pairs) + &"]}".repeat(pairs);
    for sample in samples() {
        let deep = nested(250);
        sample.save(sample.edited(|lines| lines[0] = with_member(&lines[0], &deep))).assert_clean();
        sample.save(sample.edited(|lines| lines.insert(1, nested(20_000) + "\n")));
        let problems = sample.assert_same_windows();
        let problem = sample.named(&problems, "nesting over the limit of 512 levels");
        assert_eq!((problem.severity, problem.place), (Severity::Incomplete, Place::Line(2)));
        sample.save(sample.edited(|lines| lines.insert(1, open(20_000) + "\n")));
        sample.named(&sample.assert_same_windows(), "damaged line");
    }
}

/// The sample as a zstd archive whose second line is that many MiB long.
fn with_long_line(sample: &mut Sample, mebibytes: usize) -> &Sample {
    let (first, rest) = sample.text.split_at(sample.text.find('\n').unwrap());
    let long = zstd(&vec![b'x'; 1 << 20]).repeat(mebibytes);
    let parts = [zstd(format!("{first}\n").as_bytes()), long, zstd(rest.as_bytes())];
    sample.rename("jsonl.zst").save(parts.concat())
}

#[test]
fn a_record_over_the_limit_is_refused_and_the_rest_is_read() {
    let mut sample = samples().into_iter().find(|sample| sample.is_store).unwrap();
    let problems = with_long_line(&mut sample, 257).assert_same_windows();
    let problem = sample.named(&problems, "over the limit of 256 MiB");
    assert_eq!((problem.severity, problem.place), (Severity::Incomplete, Place::Line(2)));
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_unreadable() {
    let mut sample = samples().into_iter().find(|sample| sample.is_store).unwrap();
    let (_, problems) = with_long_line(&mut sample, 1025).read();
    let problem = sample.named(&problems, "over the limit of 1024 MiB");
    assert_eq!(problem.severity, Severity::Unreadable);
}
