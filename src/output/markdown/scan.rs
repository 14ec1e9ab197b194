//! `scan`'s tables, with the cells that a terminal is given.

use std::io::{self, Write};

use crate::gate::Gap;
use crate::output::cells;
use crate::output::scan::{ERRORS, ROWS, View};
use crate::output::words::{self, ShortIds};
use crate::report::Report;

pub(crate) fn write(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    let rows = report.boundaries_by_rank();
    writeln!(out, "## compaudit scan\n\n{}.\n", words::coverage(&report.totals))?;
    if !rows.is_empty() {
        if let Some((groups, by)) = report.groups.as_deref().zip(view.by) {
            super::sheet(out, &cells::groups(groups, by, view))?;
        } else {
            let shown = view.cut(&rows, ROWS);
            super::sheet(out, &cells::boundaries(shown, &ShortIds::new(&report.sessions), view))?;
            let remarks = [cells::legend(shown)].into_iter();
            let mut remarks = remarks.chain(cells::more_boundaries(rows.len() - shown.len()));
            remarks.try_for_each(|remark| writeln!(out, "{remark}\n"))?;
        }
        writeln!(out, "### Totals\n")?;
        if let Some(sheet) = cells::pooled(&report.totals, view) {
            super::sheet(out, &sheet)?;
        }
        let totals = cells::totals(&report.totals, view);
        totals.iter().try_for_each(|line| writeln!(out, "{line}\n"))?;
    }
    super::findings(out, "Errors", &cells::errors(&rows), view.limit(ERRORS))?;
    let problems: Vec<_> = report.problems.iter().map(Gap::Problem).collect();
    super::gaps(out, "Problems", &problems, view.limit(ROWS))?;
    writeln!(out, "{}", words::versions(&report.versions))
}
