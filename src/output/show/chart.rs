//! The size of each request as a chart, with the boundaries under it.

use std::io::{self, Write};

use crate::output::style::{FAINT, HEADING, WIDTH, paint};
use crate::output::words;
use crate::report::Request;

const COLUMNS: usize = 70;
const ROWS: u64 = 4;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub(super) fn write(out: &mut dyn Write, requests: &[Request]) -> io::Result<()> {
    let Some(peak) = requests.iter().map(|request| request.tokens).max().filter(|&peak| peak > 0)
    else {
        let unknown = paint(FAINT, "The store does not record the size of each request.");
        return writeln!(out, "\n{unknown}");
    };
    // Few requests are drawn wide, and many share a column, which then shows its largest.
    let columns = COLUMNS.min(requests.len() * (COLUMNS / requests.len()).clamp(1, 4));
    let column = |at: usize| {
        let start = at * requests.len() / columns;
        &requests[start..((at + 1) * requests.len() / columns).max(start + 1)]
    };
    let eighths = |at| {
        let tokens = column(at).iter().map(|request| request.tokens).max().unwrap_or(0);
        (u128::from(tokens) * u128::from(ROWS * 8)).div_ceil(u128::from(peak)) as u64
    };
    writeln!(out)?;
    for row in (0..ROWS).rev() {
        let label = match row {
            0 => "tokens".into(),
            _ if row == ROWS - 1 => words::tokens(Some(peak)),
            _ => String::new(),
        };
        let bars: String = (0..columns)
            .map(|at| BLOCKS[eighths(at).saturating_sub(row * 8).min(8) as usize])
            .collect();
        writeln!(out, "{}{}", paint(FAINT, format_args!("{label:>6} │")), bars.trim_end())?;
    }
    let (mut axis, mut last) = (String::new(), None);
    for at in 0..columns {
        let since = column(at).last().and_then(|request| request.after_boundary);
        if let Some(number) =
            since.filter(|_| since != last && (axis.is_empty() || axis.len() < at))
        {
            axis = format!("{axis:at$}#{number}");
        }
        last = since;
    }
    let span = paint(FAINT, words::count(requests.len(), "request"));
    if columns + 22 <= WIDTH {
        return writeln!(out, "        {} {span}", paint(HEADING, format_args!("{axis:columns$}")));
    }
    if !axis.is_empty() {
        writeln!(out, "        {}", paint(HEADING, axis))?;
    }
    writeln!(out, "        {span}")
}
