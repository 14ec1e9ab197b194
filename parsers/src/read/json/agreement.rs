//! Holds the reader to serde_json's verdicts and values.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::cursor::NESTING_LIMIT;
use super::{Raw, Text, parse};

/// The inside of a string. Runs of every length put each kind of escape at each place in a block.
fn body() -> impl Strategy<Value = String> {
    let escape = r#"\\["\\/bfnrt]|\\u00[0-9a-fA-F]{2}|\\u2026|\\ud83d\\uDE00"#;
    let piece = prop_oneof!["[a-z {}:,é…😀]{0,70}", escape, r"(\\\\){1,40}"];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

fn document() -> impl Strategy<Value = String> {
    // Few digits, since serde_json rounds long fractions differently.
    let number = r"-?(0|[1-9][0-9]{0,5})(\.[0-9]{1,3})?([eE][+-]?[0-9])?|-?[1-9][0-9]{17}";
    let string = body().prop_map(|body| format!("\"{body}\""));
    prop_oneof!["true|false|null", number, string].prop_recursive(4, 24, 5, |value| {
        let value = ("[ \t\r\n]{0,2}", value, " ?").prop_map(|(a, b, c)| a + &b + &c).boxed();
        let member = (body(), value.clone()).prop_map(|(name, own)| format!("\"{name}\":{own}"));
        prop_oneof![
            prop::collection::vec(value, 0..5).prop_map(|all| format!("[{}]", all.join(","))),
            prop::collection::vec(member, 0..5).prop_map(|all| format!("{{{}}}", all.join(","))),
        ]
    })
}

fn place(text: &str, index: Index) -> usize {
    text.floor_char_boundary(index.index(text.len()))
}

/// A document in which something stands in place of up to two bytes.
fn damaged() -> impl Strategy<Value = String> {
    let stray = r#"["\\{}\[\],:0.eu+\x00\n\x1f-]?|\\u|\\x"#;
    (document(), any::<Index>(), 0..3usize, stray).prop_map(|(mut text, at, length, stray)| {
        let start = place(&text, at);
        text.replace_range(start..text.ceil_char_boundary(start + length), &stray);
        text
    })
}

fn is_sound(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_sound_document_has_the_same_value_and_is_skipped_whole(text in document()) {
        prop_assert_eq!(parse::<Value>(&text)?, serde_json::from_str::<Value>(&text)?);
        prop_assert_eq!(parse::<Raw<'_>>(&text)?.get(), &text);
    }

    #[test]
    fn a_string_of_many_pieces_has_the_same_text(bodies in prop::collection::vec(body(), 0..40)) {
        let text = format!("\"{}\"", bodies.concat());
        prop_assert_eq!(parse::<String>(&text).ok(), serde_json::from_str(&text).ok());
    }

    #[test]
    fn any_run_of_common_escapes_has_the_same_text(body in r#"([ntré😀]|\\["\\ntr]){400,1500}"#) {
        let text = format!("\"{body}\"");
        prop_assert_eq!(parse::<String>(&text)?, serde_json::from_str::<String>(&text)?);
    }

    #[test]
    fn a_count_is_read_and_skipped_alike_also_with_a_zero_for_decimals(text in r"\[ ?-?(0{0,2}[0-9]{0,21}|18446744073709551[56][0-9]{2})(\.0|e1)?[ ,]?\]?") {
        let whole = serde_json::from_str(&text.replace(".0", "")).ok().filter(|_| is_sound(&text));
        prop_assert_eq!(parse::<Vec<u64>>(&text).ok(), whole);
        prop_assert_eq!(parse::<Raw<'_>>(&text).is_ok(), is_sound(&text));
    }

    #[test]
    fn skipping_refuses_the_same_damage(text in damaged()) {
        prop_assert_eq!(parse::<Raw<'_>>(&text).is_ok(), is_sound(&text));
    }

    #[test]
    fn reading_refuses_the_same_damage_but_for_control_characters(text in damaged()) {
        let spaced = text.replace(|c: char| c < ' ', " ");
        // A number that is out of range is sound JSON, but no value.
        let is_value = serde_json::from_str::<Value>(&spaced).is_ok();
        let is_read = parse::<Value>(&spaced).is_ok();
        prop_assert!(is_read || !is_value);
        prop_assert!(!is_read || is_sound(&spaced));
    }

    #[test]
    fn a_cut_record_is_unfinished_and_is_refused_with_a_whole_one_after_it(
        value in document(), cut: Index, gap in select(&["", "\0\0"][..]),
    ) {
        let whole = format!(r#"{{"type":"a","value":{value}}}"#);
        let start = &whole[..place(&whole, cut).max(1)];
        prop_assert!(parse::<Raw<'_>>(start).is_err_and(|error| error.is_eof()));
        let joined = [start, gap, &whole].concat();
        prop_assert!(parse::<Raw<'_>>(&joined).is_err() && parse::<Value>(&joined).is_err());
    }

    #[test]
    fn a_lone_surrogate_spoils_only_itself(
        before in body(), lone in r"\\ud[89a-f][0-9a-f]{2}", after in body(),
    ) {
        let text = format!("\"{before}{lone}{after}\"");
        let expected: String = serde_json::from_str(&format!("\"{before}\u{fffd}{after}\""))?;
        prop_assert_eq!(String::from(parse::<Text<'_>>(&text)?), expected);
    }
}

#[test]
fn a_count_may_be_written_as_a_decimal_or_as_text_but_must_be_whole() {
    assert_eq!(parse::<Vec<u64>>(r#"[12.0, 0.0, "7"]"#).unwrap(), [12, 0, 7]);
    assert_eq!(parse::<Vec<u32>>(r#"[12.0, "7"]"#).unwrap(), [12, 7]);
    assert_eq!(parse::<Vec<f64>>(r#"[12.5, -1, "7"]"#).unwrap(), [12.5, -1.0, 7.0]);
    for other in ["12.05", r#""seven""#, r#""-7""#, r#""""#] {
        assert!(parse::<u64>(other).is_err(), "{other}");
    }
}

#[test]
fn nesting_is_refused_from_one_past_the_limit() {
    let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
    let (deepest, deeper) = (nested(NESTING_LIMIT), nested(NESTING_LIMIT + 1));
    assert_eq!(parse::<Raw<'_>>(&deepest).unwrap().get(), deepest);
    let refusal = parse::<Raw<'_>>(&deeper).unwrap_err().to_string();
    assert_eq!(refusal, "nesting over the limit of 512 levels at column 513");
}

#[test]
fn an_error_names_its_line_and_column() {
    let error = parse::<Raw<'_>>("{\n  \"a\": 1,\n  \"b\" 2\n}").unwrap_err();
    assert_eq!((error.line(), error.to_string()), (3, "invalid JSON at column 7".into()));
}
