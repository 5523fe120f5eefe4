//! The table of one object's levels, which is also where they are edited.

use std::sync::Arc;

use egui::{Button, DragValue, RichText, TextureOptions, Ui};

use super::threshold_unit::ThresholdUnit;
use super::widgets::{self, name};
use super::{parts, textures};
use crate::app::session::{LevelEdit, Session};
use crate::lod::{ErrorKind, Level, Origin};
use crate::select::Switch;
use crate::settings::{ChainSettings, MAX_LEVELS, PlannedLevel, PlannedMesh};
use crate::units::{self, length, significant};

const THUMBNAIL_POINTS: f32 = 26.0;
const ENLARGED_POINTS: f32 = 200.0;
/// The leading digits of the budgets that are offered in a menu, and how many of them are.
const ROUND_DIGITS: [usize; 10] = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80];
const BUDGETS_A_ROW: usize = 5;

const COLUMNS: [(&str, &str); 10] = [
    ("Level", "Point at a thumbnail to enlarge it"),
    ("Triangles", "Drag, type or choose a budget. Orange where it was missed"),
    ("Vertices", "As an engine counts them, split at seams and hard edges"),
    ("Draws", "The draw calls that an engine makes for one instance"),
    ("Textures", "The memory of the textures that it uses, with mips, at a byte a texel"),
    ("Begins at", "Drag or type where this level takes over"),
    ("Pop", "How visible the switch to it is, from 0 to 1. Measure it under Tune"),
    ("Made as", "Where the level comes from"),
    ("Parts", "The meshes and materials that it leaves out"),
    ("", ""),
];

/// One row. It has no `built` level while that is still being built.
struct Row<'a> {
    number: usize,
    /// `None` for a level that cannot be edited, such as an impostor.
    planned: Option<PlannedLevel>,
    /// The number that the level has in the chain on screen, and that level.
    built: Option<(usize, &'a Level)>,
}

pub fn show(ui: &mut Ui, session: &mut Session, unit: ThresholdUnit, part_search: &mut String) {
    let Some(open) = &session.open else { return };
    let library = Arc::clone(&open.viewer.content().library);
    session.details.update(&library, session.focus.object);
    let rows =
        rows(session, library.chain(session.focus.object).map_or(&[], |chain| &chain.levels));
    let is_settled =
        rows.iter().all(|row| row.built.as_ref().is_some_and(|(own, _)| *own == row.number));
    let values = unit.values(session);
    let mut edit = None;
    let grid = egui::Grid::new("levels").striped(true).min_col_width(24.0).spacing([7.0, 2.0]);
    grid.show(ui, |ui| {
        for (title, help) in COLUMNS {
            ui.weak(title).on_hover_text(help);
        }
        ui.end_row();
        for row in &rows {
            let mut ask = |own: Option<LevelEdit>| edit = own.map(|own| (row.number, own)).or(edit);
            thumbnail(ui, session, row);
            ask(triangles(ui, session, row));
            costs(ui, session, row);
            let from = row.number.checked_sub(1).filter(|_| is_settled);
            begins(ui, session, from, &values, unit);
            pop(ui, session, from);
            ask(origin(ui, session, row));
            if row.planned.is_some() {
                parts::menu(ui, session, row.number, rows.len(), part_search);
                ask(actions(
                    ui,
                    row.number,
                    rows.len(),
                    from.is_some_and(|from| from < values.len()),
                ));
            }
            ui.end_row();
        }
    });
    if let Some((level, edit)) = edit {
        session.edit_level(level, edit);
    }
}

/// The levels that are wanted, each with the one on screen that has its plan.
fn rows<'a>(session: &Session, levels: &'a [Level]) -> Vec<Row<'a>> {
    let built = |number: usize| Some((number, levels.get(number)?));
    let [built_plan, wanted] = [session.built_plan(), session.wanted_plan()]
        .map(|plan| plan.map_or(Vec::new(), |plan| plan.0));
    let planned = wanted.iter().enumerate().map(|(number, planned)| {
        let same_place = Some(number).filter(|&own| built_plan.get(own) == Some(planned));
        let place = same_place.or_else(|| built_plan.iter().position(|own| own == planned));
        Row { number, planned: Some(*planned), built: place.and_then(built) }
    });
    let others = (built_plan.len()..levels.len()).zip(wanted.len()..);
    planned
        .chain(others.map(|(own, number)| Row { number, planned: None, built: built(own) }))
        .collect()
}

fn thumbnail(ui: &mut Ui, session: &Session, row: &Row) {
    ui.horizontal(|ui| {
        ui.label(
            RichText::new(row.number.to_string()).strong().color(widgets::level_color(row.number)),
        );
        let (rect, response) =
            ui.allocate_exact_size(egui::Vec2::splat(THUMBNAIL_POINTS), egui::Sense::hover());
        ui.painter().rect_filled(rect, 2.0, egui::Color32::from_gray(110));
        let Some((built, level)) = &row.built else {
            return egui::Spinner::new().paint_at(ui, rect.shrink(4.0));
        };
        let Some(picture) = session.details.thumbnails.get(*built) else { return };
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
        let image = egui::Image::new(textures::texture(ui.ctx(), picture, options));
        let size =
            image.clone().fit_to_exact_size(rect.size()).calc_size(rect.size(), image.size());
        image.paint_at(ui, egui::Rect::from_center_size(rect.center(), size));
        name(&response, &format!("Thumbnail of level {}", row.number));
        response.on_hover_ui(|ui| {
            let enlarged = image.fit_to_exact_size(egui::Vec2::splat(ENLARGED_POINTS));
            ui.add(enlarged.bg_fill(egui::Color32::from_gray(110)));
            ui.label(errors(level));
        });
    });
}

fn errors(level: &Level) -> String {
    let by_shape = match level.error_kind {
        ErrorKind::Hausdorff => "no point of either surface is further than this from the other",
        ErrorKind::Coverage => "how much the picture of its leaves changes",
        ErrorKind::LimitSurface => "its distance from the smooth surface that subdivision tends to",
        ErrorKind::Impostor => "one of its texels, and the parallax between its views",
    };
    format!(
        "Visible error (ε) {}: it looks like level 0 where a pixel is this large\nShape error {}: {by_shape}",
        length(level.visible_error),
        length(level.error),
    )
}

fn triangles(ui: &mut Ui, session: &Session, row: &Row) -> Option<LevelEdit> {
    let built = row.built.as_ref().map(|(_, level)| level);
    let actual = built.map(|level| level.mesh.triangles.len());
    let Some(planned) = row.planned else {
        ui.label(actual.unwrap_or_default().to_string());
        return None;
    };
    let is_dragged = ui.ctx().dragged_id().is_some();
    let shown = actual
        .filter(|_| !is_dragged)
        .unwrap_or(session.planned_triangles(row.number, planned.mesh));
    let missed = built
        .and_then(|level| Some((level.target?, level.stopped_by)))
        .filter(|(_, stop)| !stop.is_target_met());
    let mut count = shown;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        ui.spacing_mut().interact_size.x = 52.0;
        ui.visuals_mut().override_text_color = missed.map(|_| ui.visuals().warn_fg_color);
        let field = DragValue::new(&mut count).range(ChainSettings::TRIANGLES.range());
        let field = field.speed(0.01 * shown as f64).custom_parser(widgets::parse_count);
        let mut response = ui.add(field.update_while_editing(false));
        if let Some((target, stop)) = missed {
            response = response.on_hover_text(format!(
                "{target} were asked for, but {}. View, constraints shows where",
                stop.explanation()
            ));
        }
        name(&response, &format!("Triangles of level {}", row.number));
        let source = session.authored_triangles()[0];
        let menu = widgets::drop_down(ui, "", Default::default(), |ui| {
            round_budgets(ui, &mut count, source)
        });
        name(
            &menu.on_hover_text("Choose a round budget"),
            &format!("Budgets for level {}", row.number),
        );
    });
    (count != shown).then_some(LevelEdit::Triangles(count))
}

/// A button for each round number of triangles below the source's, and one for all of them.
fn round_budgets(ui: &mut Ui, count: &mut usize, source: usize) {
    let decades = std::iter::successors(Some(1usize), |decade| decade.checked_mul(10));
    let all = decades.flat_map(|decade| ROUND_DIGITS.map(|digits| digits.saturating_mul(decade)));
    let budgets: Vec<_> = all.take_while(|&budget| budget < source).collect();
    egui::Grid::new("budgets").spacing([2.0, 0.0]).show(ui, |ui| {
        for line in budgets.chunks(BUDGETS_A_ROW) {
            for &budget in line {
                let button = ui.button(units::count(budget as u64));
                name(&button, &format!("{budget} triangles"));
                if button.clicked() {
                    *count = budget;
                }
            }
            ui.end_row();
        }
    });
    if ui.button(format!("All {source}")).clicked() {
        *count = source;
    }
}

fn costs(ui: &mut Ui, session: &Session, row: &Row) {
    let cost = row.built.as_ref().and_then(|(built, _)| session.details.costs.get(*built));
    let texts = cost.map(|cost| {
        let textures =
            if cost.texels == 0 { "none".into() } else { units::bytes(cost.texture_bytes()) };
        [cost.vertices.to_string(), cost.draws.to_string(), textures]
    });
    for text in texts.unwrap_or_default() {
        ui.label(text);
    }
}

/// `from` is the level before this one, if the switch between them is known.
fn begins(
    ui: &mut Ui,
    session: &mut Session,
    from: Option<usize>,
    values: &[f32],
    unit: ThresholdUnit,
) {
    let Some(from) = from else {
        ui.label("");
        return;
    };
    let Some(&old) = values.get(from) else {
        let help = "It is never drawn. Click to begin it at twice the distance of the level before";
        let last = session.switches().last().map(|switch| switch.distance);
        if ui.button("unused").on_hover_text(help).clicked()
            && let Some(last) = last
        {
            session.move_switch(from, 2.0 * last, unit.metric());
        }
        return;
    };
    let mut value = old;
    ui.spacing_mut().interact_size.x = 62.0;
    let field = DragValue::new(&mut value)
        .speed(0.005 * old)
        .suffix(unit.suffix())
        .update_while_editing(false);
    let response = ui.add(field.custom_formatter(|value, _| significant(value as f32)));
    name(&response, &format!("Threshold of level {}", from + 1));
    if response.changed() {
        unit.scale_switch(session, from, value / old);
    }
}

fn pop(ui: &mut Ui, session: &Session, from: Option<usize>) {
    let settings = &session.workspace.settings;
    let style = settings.transition.style;
    let switches = session.switches();
    let switch: Option<(usize, &Switch)> = from.and_then(|from| Some((from, switches.get(from)?)));
    match switch
        .map(|(from, switch)| session.tasks.pops_of(session.focus.object, from, switch, settings))
    {
        Some(Some(pops)) => ui.label(widgets::pop_score(pops, style, settings)),
        Some(None) => {
            ui.weak("?").on_hover_text("Not measured here. Click Measure pops, under Tune")
        }
        None => ui.label(""),
    };
}

fn origin(ui: &mut Ui, session: &mut Session, row: &Row) -> Option<LevelEdit> {
    let title = match row.planned {
        _ if session.replacement_of(row.number).is_some() => "from a file",
        Some(PlannedLevel { proxy: true, .. }) => "proxy",
        Some(PlannedLevel { mesh: PlannedMesh::Authored(0), .. }) => "source",
        Some(PlannedLevel { mesh: PlannedMesh::Authored(_), .. }) => "authored",
        None if row.built.as_ref().is_some_and(|(_, level)| level.origin == Origin::Impostor) => {
            "impostor"
        }
        _ => "generated",
    };
    if row.planned.is_none() {
        ui.label(title);
        return None;
    }
    let mut edit = None;
    let mut wants_file = false;
    let authored = session.authored_triangles();
    let entries = |ui: &mut Ui| {
        let mut entry = |text: String, help: &str, own: LevelEdit| {
            if ui.button(text).on_hover_text(help).clicked() {
                edit = Some(own);
            }
        };
        if row.number == 0 {
            entry("The source".into(), "Every triangle of the file", LevelEdit::Authored(0));
        } else {
            entry(
                "Generated".into(),
                "Simplified, with the source's materials",
                LevelEdit::Generated,
            );
            let help = "Baked into one mesh with one material, whose maps hold the lost detail";
            entry("Baked proxy".into(), help, LevelEdit::Proxy);
            for (number, count) in authored.iter().enumerate().skip(1) {
                let text = format!("The file's level {number}, {count} triangles");
                entry(text, "As its author made it", LevelEdit::Authored(number));
            }
        }
        wants_file = ui.button("From another file…").clicked();
    };
    let menu = widgets::drop_down(ui, title, Default::default(), entries);
    name(&menu, &format!("Origin of level {}", row.number));
    if let Some(object) = session.lod_info().filter(|_| wants_file).map(|own| own.name.clone()) {
        session.dialogs.replace_level(object, row.number);
    }
    edit
}

fn actions(ui: &mut Ui, number: usize, count: usize, is_in_use: bool) -> Option<LevelEdit> {
    let buttons = [
        (
            "fit",
            "Fit",
            "Rebuild it as the cheapest level that is within the tolerance where it begins",
            is_in_use,
            LevelEdit::Fit,
        ),
        (
            "add",
            "Add a level after",
            "Add a level after this one",
            count < MAX_LEVELS,
            LevelEdit::AddAfter,
        ),
        ("remove", "Remove", "Remove this level", number > 0, LevelEdit::Remove),
    ];
    let mut edit = None;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (text, action, help, is_enabled, own) in buttons {
            let response = ui.add_enabled(is_enabled, Button::new(text)).on_hover_text(help);
            name(&response, &format!("{action} level {number}"));
            if response.clicked() {
                edit = Some(own);
            }
        }
    });
    edit
}
