//! Finds the whole records on a damaged line.

use serde::de::IgnoredAny;

/// Failed attempts may scan this many times the line's length, which keeps the search linear.
const EFFORT: usize = 32;

/// Whether the text is one sound value, however deeply nested.
pub(super) fn is_whole(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Whether the text is one value with nothing wrong but perhaps its end.
pub(super) fn is_torn_or_whole(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).err().is_none_or(|error| error.is_eof())
}

/// The objects on a line that are whole and are not part of a cut record.
///
/// An object within a cut record follows `:`, `,` or `[`, and is followed by `,`, `}` or `]`. Where
/// the cut falls right beside one, the two cannot be told apart, and the parser's own check of the
/// record's shape decides. The leading elements of a line that is an array are records too.
pub(super) fn whole_records(line: &str) -> Vec<&str> {
    let (mut records, mut from, mut effort) = (Vec::new(), 0, line.len().saturating_mul(EFFORT));
    let mut array_read = line.starts_with('[').then_some(1);
    while let Some(start) = line[from..].find('{').map(|at| from + at) {
        from = start + 1;
        if !line[from..].trim_ascii_start().starts_with('"') {
            continue;
        }
        let mut values =
            serde_json::Deserializer::from_str(&line[start..]).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) => {
                from = start + values.byte_offset();
                let opens_inside = line[..start].trim_ascii_end().ends_with([':', ',', '[']);
                let closes_inside = line[from..].trim_ascii_start().starts_with([',', '}', ']']);
                let is_next = |&end: &usize| matches!(line[end..start].trim_ascii(), "" | ",");
                array_read = array_read.filter(is_next).map(|_| from);
                if array_read.is_some() || !(opens_inside && closes_inside) {
                    records.push(&line[start..from]);
                }
            }
            Some(Err(error)) => {
                let scanned = if error.line() > 1 { line.len() - start } else { error.column() };
                let Some(left) = effort.checked_sub(scanned) else { break };
                effort = left;
            }
            None => break,
        }
    }
    records
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = r#"{"id":"b","message":{"text":"a {\"brace\"}"}}"#;

    #[test]
    fn records_are_found_when_joined_or_after_nuls() {
        assert_eq!(whole_records(&format!("{WHOLE}{WHOLE}\0\0{WHOLE}")), [WHOLE; 3]);
    }

    #[test]
    fn the_record_after_a_cut_is_found_wherever_the_cut_falls() {
        let cut = r#"{"id":"a","list":[{"n":1},{"n":"{"}],"last":{"n":3},"end":true}"#;
        for length in 1..cut.len() {
            let line = format!("{}{WHOLE}", &cut[..length]);
            assert_eq!(whole_records(&line).last(), Some(&WHOLE), "{line}");
        }
    }

    #[test]
    fn the_whole_elements_of_a_cut_array_are_records() {
        let line = format!(r#"[{WHOLE}, {WHOLE},{{"list":[{{"n":1}},{{"n":2}}],"te"#);
        assert_eq!(whole_records(&line), [WHOLE; 2]);
    }

    #[test]
    fn objects_inside_a_cut_record_are_not_records() {
        assert!(whole_records(r#"{"list":[{"n":1},{"n":2}],"text":"cu"#).is_empty());
    }
}
