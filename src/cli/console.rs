//! Results on stdout; progress and problems on stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anstream::AutoStream;
use anyhow::{Context, Result};
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use log::{LevelFilter, Log, Metadata, Record};

use crate::inert;
use crate::output::style::{of_level, paint};
use crate::report::{Level, Problem, Severity};

/// Work that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Console(anstream::ColorChoice);

impl Console {
    pub fn new(color: ColorChoice) -> Self {
        Self(match color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        })
    }

    /// Writes text for people, in colour if that is on.
    pub fn print(&self, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write_all(AutoStream::new(io::stdout().lock(), self.0), render)
    }

    /// Writes a format for machines, byte for byte.
    pub fn emit(&self, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write_all(io::stdout().lock(), render)
    }

    pub fn error(&self, message: impl Display) {
        self.labelled(Level::Error, &inert::lines(&message.to_string()));
    }

    pub fn problems(&self, problems: &[Problem]) {
        for problem in problems {
            let level = if problem.severity == Severity::Unreadable {
                Level::Error
            } else {
                Level::Warning
            };
            self.labelled(level, &inert::line(problem));
        }
    }

    /// A line on stderr that is neither an error nor a result.
    pub fn remark(&self, message: impl Display) {
        // With stderr closed there is nowhere left to complain.
        let _ = writeln!(AutoStream::new(io::stderr().lock(), self.0), "{message}");
    }

    pub fn labelled(&self, level: Level, message: &str) {
        self.remark(format_args!("{}: {message}", paint(of_level(level), level)));
    }

    /// From now on, the log of both crates goes to stderr.
    pub fn show_log(self) {
        // A program that calls `run` may have a logger of its own.
        let _ = log::set_logger(Box::leak(Box::new(self)));
        log::set_max_level(LevelFilter::Debug);
    }

    /// Runs some work, with a progress bar on a terminal once it has taken a second.
    pub fn with_progress<T>(&self, work: impl FnOnce(&ProgressBar) -> T) -> T {
        let bar = ProgressBar::hidden();
        // The lines of the log would tear the bar.
        if !io::stderr().is_terminal() || log::max_level() > LevelFilter::Off {
            return work(&bar);
        }
        let template = "{spinner} {bar:30} {pos}/{len} sessions, {elapsed}";
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        let (working, finished) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            let shown = &bar;
            scope.spawn(move || {
                if finished.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    shown.set_draw_target(ProgressDrawTarget::stderr());
                    shown.enable_steady_tick(Duration::from_millis(120));
                }
            });
            let _working = working;
            work(&bar)
        });
        bar.finish_and_clear();
        result
    }
}

impl Log for Console {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            self.remark(format_args!("debug: {}", inert::line(record.args())));
        }
    }

    fn flush(&self) {}
}

/// A reader that has seen enough and closed the pipe is no error, and does not change the status.
fn write_all(out: impl Write, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    match render(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}
