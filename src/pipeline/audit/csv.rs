//! An audit as CSV, with a row for each asset.

use std::io::{self, Write};

use super::AuditReport;
use super::finding::Finding;

const COLUMNS: [&str; 11] = [
    "input",
    "severity",
    "triangles",
    "levels",
    "saving",
    "saved_triangles",
    "findings",
    "evidence",
    "remedies",
    "fixed_file",
    "findings_after_fix",
];

pub fn write_csv(report: &AuditReport, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = ::csv::Writer::from_writer(out);
    writer.write_record(COLUMNS)?;
    for asset in &report.assets {
        let joined = |of: fn(&Finding) -> &str| {
            Vec::from_iter(asset.findings.iter().filter(|own| !own.accepted).map(of)).join("; ")
        };
        let fixed = asset.fixed.as_deref();
        let cells = [
            asset.input.clone(),
            if asset.is_failing() {
                crate::settings::name_of(asset.severity())
            } else {
                String::new()
            },
            asset.triangles.to_string(),
            asset.level_count().to_string(),
            format!("{:.4}", asset.saving),
            format!("{:.0}", asset.saved_triangles()),
            asset.codes().join(" "),
            joined(|own| &own.diagnostic.message),
            joined(|own| &own.remedy),
            fixed
                .filter(|own| !own.levels.is_empty())
                .map(|own| own.input.clone())
                .unwrap_or_default(),
            fixed.map(|own| own.codes().join(" ")).unwrap_or_default(),
        ];
        writer.write_record(cells.map(as_text))?;
    }
    writer.flush()
}

/// Keeps a spreadsheet from running a cell as a formula, as OWASP advises against CSV injection.
fn as_text(cell: String) -> String {
    let is_formula =
        cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n']);
    if is_formula { format!("'{cell}") } else { cell }
}
