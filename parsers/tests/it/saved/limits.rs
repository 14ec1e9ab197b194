//! Very long lines, deep nesting and archives that unpack to too much.

use super::*;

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
