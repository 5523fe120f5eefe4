//! Where commands write: results to standard output, all else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::pipeline;
use crate::pipeline::batch::{Failure, Failures};
use crate::progress::Progress;
use crate::units::printable;

const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// Holds the progress bar, so that a warning can be printed above it.
static PROGRESS_BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
}

impl OutputFlags {
    /// Prints a command's result: as JSON if asked, or else in its readable form.
    pub fn print(&self, result: &(impl Serialize + Display)) -> anyhow::Result<()> {
        let text =
            if self.json { serde_json::to_string_pretty(result)? } else { result.to_string() };
        Ok(print(format!("{}\n", text.trim_end()).as_bytes())?)
    }
}

/// Writes to standard output. A closed pipe is not an error, so it leaves the exit status as it is.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    match io::stdout().write_all(bytes) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Checks an output file's extension and folder, so that a mistake shows before the work is done.
pub fn check_file(file: &Path, extension: Option<&str>) -> anyhow::Result<()> {
    let folder = file.parent().unwrap_or(file).join(".");
    match extension {
        Some(wanted) if !file.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted)) => {
            Err(BadUsage(format!("{} must end in .{wanted}", file.display())))?
        }
        _ if !folder.is_dir() => {
            anyhow::bail!("cannot write {}: there is no such folder", file.display())
        }
        _ => Ok(()),
    }
}

/// A usage error that only shows after parsing. The command exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadUsage(pub String);

/// A budget given by a flag was exceeded. The command exits with status 3.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct OverBudget(pub String);

/// What was asked for is not compiled in.
#[cfg(not(feature = "window"))]
#[derive(Debug, thiserror::Error)]
#[error("{needed_by} needs the `{feature}` feature, and this lodscope was built without it")]
pub struct MissingFeature {
    pub needed_by: &'static str,
    pub feature: &'static str,
}

pub fn warn(diagnostic: &Diagnostic) {
    log(format_args!("warning: {diagnostic}"));
}

/// Writes one line to standard error. A failure is ignored, since there is nowhere to report it.
fn log(line: impl Display) {
    let _ = PROGRESS_BARS.suspend(|| writeln!(io::stderr(), "{}", printable(&line.to_string())));
}

pub fn warn_all<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        warn(diagnostic);
    }
}

/// Prints the summary of a batch of several files, and fails if any file did.
pub fn finish_batch(Failures { mut list, batch_size }: Failures) -> anyhow::Result<()> {
    if batch_size == 1 {
        return list.pop().map_or(Ok(()), |failure| Err(failure.error.into()));
    }
    for Failure { input, error } in &list {
        let cause = error.to_string();
        let line =
            if cause.contains(&printable(input)) { cause } else { format!("{input}: {cause}") };
        log(format_args!("failed: {line}"));
    }
    let failed = list.len();
    anyhow::ensure!(
        failed == 0,
        "{failed} of {batch_size} files failed; {} done",
        batch_size - failed
    );
    log(format_args!("{batch_size} files done"));
    Ok(())
}

pub fn report_failure(error: anyhow::Error) -> ExitCode {
    log(format_args!("error: {error:#}"));
    if error.is::<OverBudget>() {
        ExitCode::from(3)
    } else if error.is::<BadUsage>()
        || matches!(error.downcast_ref(), Some(pipeline::Error::Usage(_)))
    {
        ExitCode::from(2)
    } else {
        ExitCode::FAILURE
    }
}

/// Runs `work` behind a progress bar. Where standard error is not a terminal, a line is logged every
/// few seconds instead.
pub fn with_progress_bar<T>(label: &'static str, work: impl FnOnce(&Progress) -> T) -> T {
    const STEPS: u64 = 1000;
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("a valid template");
    let bar = PROGRESS_BARS.add(ProgressBar::new(STEPS).with_style(style).with_message(label));
    let progress = &Progress::default();
    std::thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut last_logged = Instant::now();
            while finished.recv_timeout(Duration::from_millis(100))
                == Err(RecvTimeoutError::Timeout)
            {
                bar.set_position((progress.fraction() * STEPS as f32) as u64);
                if bar.is_hidden() && last_logged.elapsed() >= LOG_INTERVAL {
                    last_logged = Instant::now();
                    log(format_args!("progress: {label}, {:.0}%", 100.0 * progress.fraction()));
                }
            }
            bar.finish_and_clear();
        });
        work(progress)
    })
}
