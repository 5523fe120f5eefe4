//! An audit as one self-contained HTML page. Every name goes in escaped, and none into the script.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_safe;

use super::{AssetAudit, AuditReport, PictureStore};
use crate::settings::name_of;
use crate::units::{self, count, length, percent};

const TEMPLATE: &str = include_str!("../../../assets/audit-report.html");
const SCRIPT: &str = include_str!("../../../assets/audit-report.mjs");

pub fn write_page(
    report: &AuditReport,
    pictures: &PictureStore,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (head, tail) = TEMPLATE.split_once("<!-- assets -->").expect("the template has the mark");
    let codes = report
        .totals
        .findings
        .iter()
        .map(|(code, count)| format!("<option value={code}>{code} ({count})"));
    let head = head
        .replace("<!-- summary -->", &report.summary())
        .replace("<!-- conditions -->", &report.conditions())
        .replace("<!-- codes -->", &codes.collect::<String>());
    out.write_all(head.as_bytes())?;
    for (rank, asset) in (1..).zip(&report.assets) {
        write_row(rank, asset, out)?;
        write_details(asset, pictures, out)?;
        if let Some(fixed) = &asset.fixed {
            writeln!(out, "<h3>After the fix: {}</h3>", encode_safe(&fixed.input))?;
            write_details(fixed, pictures, out)?;
        }
        writeln!(out, "</td></tr></tbody>")?;
    }
    out.write_all(
        tail.replace("<!-- script -->", &format!("<script type=module>\n{SCRIPT}</script>"))
            .as_bytes(),
    )
}

/// Begins an asset's `tbody`, with its row and then the cell of its details.
fn write_row(rank: usize, asset: &AssetAudit, out: &mut dyn Write) -> io::Result<()> {
    let codes =
        Vec::from_iter(asset.findings.iter().map(|own| name_of(own.diagnostic.code))).join(" ");
    let state = if asset.is_failing() { name_of(asset.severity()) } else { "sound".into() };
    let saved = asset.saved_triangles();
    writeln!(
        out,
        "<tbody class=asset data-codes=\"{codes}\"><tr><td data-value={rank}>{rank}\
         <td><button aria-expanded=false>{}</button><td data-value={}>{}<td data-value={}>{}\
         <td data-value={}>{:.0}%<td data-value={saved}>{}<td class={state}>{}\
         <tr hidden><td colspan=7>",
        encode_safe(&asset.input),
        asset.triangles,
        count(asset.triangles),
        asset.level_count(),
        asset.level_count(),
        asset.saving,
        100.0 * asset.saving,
        count(saved as u64),
        if asset.is_failing() { asset.codes().join(", ") } else { state.clone() },
    )
}

fn write_details(
    asset: &AssetAudit,
    pictures: &PictureStore,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "<ul>")?;
    for finding in &asset.findings {
        let own = &finding.diagnostic;
        let accepted = if finding.accepted { " (accepted)" } else { "" };
        let (severity, code) = (name_of(own.severity), name_of(own.code));
        let (evidence, remedy) = (encode_safe(&own.message), encode_safe(&finding.remedy));
        writeln!(out, "<li><b class={severity}>{code}{accepted}</b> {evidence}. <i>{remedy}.</i>")?;
    }
    for diagnostic in &asset.diagnostics {
        writeln!(out, "<li class=info>{}", encode_safe(&diagnostic.message))?;
    }
    writeln!(out, "</ul>")?;
    if asset.levels.is_empty() {
        return Ok(());
    }
    let [near, far] = asset.distances.map(length);
    writeln!(
        out,
        "<p>From {near} to {far} it draws {} triangles on average.",
        count(asset.mean_triangles as u64)
    )?;
    write_levels(asset, out)?;
    for picture in
        asset.pictures.map(|place| pictures.get(place)).transpose()?.into_iter().flatten()
    {
        write!(out, "<figure>")?;
        for png in &picture.pngs {
            write!(
                out,
                "<img alt=\"\" src=\"data:image/png;base64,{}\">",
                BASE64_STANDARD.encode(png)
            )?;
        }
        writeln!(out, "<figcaption>{}</figcaption></figure>", encode_safe(&picture.caption))?;
    }
    Ok(())
}

fn write_levels(asset: &AssetAudit, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "<table><tr><th>Object<th>Level<th>Triangles<th>Vertices<th>Draws<th>Textures<th>Begins at<th>Looks right from"
    )?;
    for level in &asset.levels {
        let [stated, tolerated] = [level.screen_size, level.tolerated_size]
            .map(|size| size.map(percent).unwrap_or_default());
        writeln!(
            out,
            "<tr><td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{stated}<td>{tolerated}",
            encode_safe(&level.object),
            level.level,
            level.triangles,
            level.cost.vertices,
            level.cost.draws,
            units::bytes(level.cost.texture_bytes()),
        )?;
    }
    writeln!(out, "</table>")
}
