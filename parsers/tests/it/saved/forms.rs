//! The encodings, layouts, packings and places in which people keep a store.

use super::*;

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
