//! Stores as crashes leave them and as people save them. Each must give the windows of the clean
//! store, or a problem that names the file and the cause.

mod damage;
mod forms;
mod limits;
mod live;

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
