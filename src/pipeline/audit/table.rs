//! An audit as a short table for the terminal.

use std::fmt::{self, Display};

use super::proposal::{LARGEST_SIZE, SMALLEST_SIZE};
use super::{AssetAudit, AuditReport};
use crate::units::{count, percent, printable};

const MAX_ROWS: usize = 20;
/// With at most this many failing assets, each finding is spelled out, up to this many an asset.
const MAX_DETAILED_ASSETS: usize = 3;
const MAX_DETAILS: usize = 10;

impl AuditReport {
    /// What was found, in a sentence or two.
    pub fn summary(&self) -> String {
        let totals = &self.totals;
        if totals.failing == 0 {
            return format!("Nothing to mend in {} assets.", totals.assets);
        }
        format!(
            "{} of {} assets have findings. Fixing them would save {} of the triangles drawn.",
            totals.failing,
            totals.assets,
            percent(totals.saving)
        )
    }

    /// What the findings and the savings were measured for.
    pub fn conditions(&self) -> String {
        format!(
            "For a {}×{} screen, a field of view of {}° and a tolerance of {} px. Savings are averaged from \
             where an object fills {} of the screen's height to where it fills {}, or to the draw distance.",
            self.display.size.x,
            self.display.size.y,
            self.display.fov_deg,
            self.tolerance_px,
            percent(LARGEST_SIZE),
            percent(SMALLEST_SIZE),
        )
    }
}

impl Display for AuditReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let failing = &self.assets[..self.totals.failing];
        if !failing.is_empty() {
            writeln!(f, "saving  triangles  levels  asset: findings")?;
        }
        for asset in failing.iter().take(MAX_ROWS) {
            let saving = format!("{:.0}%", 100.0 * asset.saving);
            write!(f, "{saving:>6} {:>10} {:>7}  ", count(asset.triangles), asset.level_count())?;
            writeln!(
                f,
                "{}: {}{}",
                printable(&asset.input),
                asset.codes().join(", "),
                outcome(asset)
            )?;
            let findings = asset
                .findings
                .iter()
                .filter(|own| !own.accepted && failing.len() <= MAX_DETAILED_ASSETS);
            for finding in findings.take(MAX_DETAILS) {
                writeln!(
                    f,
                    "        {}\n          {}",
                    printable(&finding.diagnostic.message),
                    finding.remedy
                )?;
            }
        }
        if failing.len() > MAX_ROWS {
            writeln!(f, "and {} more", failing.len() - MAX_ROWS)?;
        }
        if failing.len() > MAX_DETAILED_ASSETS {
            writeln!(
                f,
                "--report, --csv and --json give the evidence and the remedy of each finding."
            )?;
        }
        writeln!(f, "\n{}", self.summary())?;
        if failing.iter().any(|asset| asset.fixed.is_some()) {
            writeln!(f, "Fixed: {}.", self.totals.fixed)?;
        }
        writeln!(f, "{}", self.conditions())
    }
}

fn outcome(asset: &AssetAudit) -> String {
    match asset.fixed.as_deref() {
        None => String::new(),
        Some(fixed) if fixed.is_failing() => {
            format!(" (left after the fix: {})", printable(&fixed.findings[0].diagnostic.message))
        }
        Some(_) => " (fixed)".into(),
    }
}
