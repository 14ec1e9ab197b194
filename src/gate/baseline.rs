//! The findings that a team has accepted, as fingerprints that hold no transcript text.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use compaudit_parsers::read_text;
use serde::{Deserialize, Serialize};

use crate::atomic::{self, Readers};
use crate::report::{Finding, Report};

const VERSION: u32 = 1;

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Baseline {
    version: u32,
    fingerprints: BTreeSet<String>,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { version: VERSION, fingerprints: BTreeSet::new() }
    }
}

impl Baseline {
    /// Accepts every finding of a report.
    pub fn of(report: &Report) -> Self {
        Self {
            version: VERSION,
            fingerprints: report.findings().map(|(.., f)| f.fingerprint.clone()).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let (text, shown) = (read_text(path)?, path.display());
        let not_one = || format!("{shown}: not a baseline; make one with --write-baseline");
        let Versioned { version } = serde_json::from_str(&text).with_context(not_one)?;
        if version != VERSION {
            bail!(
                "{shown}: a baseline of version {version}; this compaudit reads version {VERSION}"
            );
        }
        let baseline: Self = serde_json::from_str(&text).with_context(not_one)?;
        match baseline.fingerprints.iter().find(|text| !is_fingerprint(text)) {
            Some(odd) => bail!("{shown}: `{odd}` is not a fingerprint of 32 lower-case hex digits"),
            None => Ok(baseline),
        }
    }

    /// One fingerprint a line, sorted, so that a change to the file reviews well.
    pub fn write(&self, path: &Path) -> Result<()> {
        if path == Path::new("-") {
            bail!("a baseline cannot go to stdout, where the report is; name a file");
        }
        // A slip such as `--write-baseline *.jsonl` must not overwrite a transcript.
        if path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0) {
            Self::read(path).map_err(|_| {
                let shown = path.display();
                anyhow!("{shown}: not overwritten, since it is no baseline of version {VERSION}")
            })?;
        }
        let text = serde_json::to_string_pretty(self)? + "\n";
        atomic::write(path, text.as_bytes(), Readers::Anyone)
            .with_context(|| format!("{}: cannot write the baseline", path.display()))
    }

    /// The fingerprints of the report's findings that it accepts, under any name of their session.
    pub fn accepted(&self, report: &Report) -> BTreeSet<String> {
        let is_held = |finding: &&Finding| {
            let mut fingerprints = finding.other_fingerprints.iter().chain([&finding.fingerprint]);
            fingerprints.any(|fingerprint| self.fingerprints.contains(fingerprint))
        };
        let findings = report.findings().map(|(.., finding)| finding);
        findings.filter(is_held).map(|finding| finding.fingerprint.clone()).collect()
    }
}

fn is_fingerprint(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
