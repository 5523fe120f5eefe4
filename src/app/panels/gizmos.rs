//! Gizmos drawn over the picture, and picking in it.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Response, Stroke, Ui};
use glam::{Vec2, Vec3};

use super::widgets::level_color;
use crate::app::session::{FLASH_SECONDS, Session};
use crate::app::shortcuts;
use crate::scene::View;
use crate::settings::Compare;
use crate::viewer::HlodState;

const MAGNIFIER_POINTS: f32 = 220.0;

/// Which gizmos are shown.
pub struct GizmoOptions {
    pub rings: bool,
    pub node_boxes: bool,
    pub magnifier: bool,
    pub zoom: u32,
}

impl Default for GizmoOptions {
    fn default() -> Self {
        Self { rings: false, node_boxes: false, magnifier: false, zoom: 6 }
    }
}

/// Paints 2D shapes at positions in the scene.
struct GizmoPainter {
    painter: Painter,
    view: View,
    pixels_per_point: f32,
}

pub fn show(
    ui: &Ui,
    viewport: &Response,
    picture: egui::TextureId,
    session: &mut Session,
    gizmos: &GizmoOptions,
) {
    let (Some(view), Some(open)) = (session.view(), &session.open) else { return };
    let gizmo_painter = GizmoPainter {
        painter: ui.painter_at(viewport.rect),
        view,
        pixels_per_point: ui.pixels_per_point(),
    };
    if let Some(frozen) = &session.frozen {
        gizmo_painter.frustum(frozen, 3.0 * open.viewer.scene().dimensions.unit);
    }
    let ground_height = open.viewer.scene().dimensions.ground_height;
    if session.seen.flashes_are_on {
        gizmo_painter.flashes(session);
    }
    if gizmos.rings {
        gizmo_painter.rings(session);
    }
    if let Some(hlod) = open.viewer.hlod().filter(|_| gizmos.node_boxes) {
        gizmo_painter.node_boxes(hlod);
    }
    if let Some((_, subject)) =
        session.subject().filter(|&(index, _)| session.focus.instance == Some(index))
    {
        let radius = subject.sphere.radius
            * view.px_per_unit(subject.sphere.center.distance(view.eye))
            / gizmo_painter.pixels_per_point;
        let ring = gizmo_painter.project(subject.sphere.center).map(|center| {
            egui::Shape::circle_stroke(center, radius.max(4.0), (1.5, Color32::WHITE))
        });
        gizmo_painter.painter.extend(ring);
    }
    if let Some(pointer) = viewport.interact_pointer_pos().filter(|_| viewport.clicked()) {
        session.select_instance(open.viewer.pick(gizmo_painter.ray(pointer)));
    }
    let places = shortcuts::pressed(ui.ctx()).contains(&(egui::Key::G, false));
    if let Some((origin, direction)) =
        viewport.hover_pos().filter(|_| places).map(|pointer| gizmo_painter.ray(pointer))
    {
        let along = (ground_height - origin.y) / direction.y;
        if along > 0.0 {
            session.move_instance_to(origin + direction * along);
        }
    }
    if session.workspace.settings.view.compare == Compare::Wipe {
        gizmo_painter.wipe(ui, session);
    }
    if let Some(pointer) = viewport.hover_pos().filter(|_| gizmos.magnifier) {
        gizmo_painter.magnifier(picture, pointer, gizmos.zoom as f32);
    }
}

impl GizmoPainter {
    fn rect(&self) -> Rect {
        self.painter.clip_rect()
    }

    /// Projects a world position to the screen, unless it is behind the camera.
    fn project(&self, point: Vec3) -> Option<Pos2> {
        let offset = point - self.view.eye;
        let ahead =
            self.view.orthographic || offset.dot(self.view.forward()) > 0.02 * offset.length();
        let from_middle = self.view.project(point, 0.0) / self.pixels_per_point;
        ahead.then(|| self.rect().center() + egui::vec2(from_middle.x, -from_middle.y))
    }

    fn ray(&self, pointer: Pos2) -> (Vec3, Vec3) {
        let from_middle = (pointer - self.rect().center()) * self.pixels_per_point;
        self.view.ray(Vec2::new(from_middle.x, -from_middle.y))
    }

    fn line(&self, from: Vec3, to: Vec3, color: Color32) {
        if let (Some(from), Some(to)) = (self.project(from), self.project(to)) {
            self.painter.line_segment([from, to], (1.5, color));
        }
    }

    fn caption(&self, place: Pos2, anchor: Align2, text: String, color: Color32) {
        let galley = self.painter.layout_no_wrap(text, FontId::proportional(12.0), color);
        let rect = anchor.anchor_size(place, galley.size());
        self.painter.rect_filled(rect.expand(3.0), 3.0, Color32::from_black_alpha(190));
        self.painter.galley(rect.min, galley, color);
    }

    /// Outlines the frozen view, out to `length`.
    fn frustum(&self, frozen: &View, length: f32) {
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let rays = corners.map(|corner| frozen.ray(Vec2::from(corner) * frozen.size_px / 2.0));
        let far = rays.map(|(origin, direction)| origin + direction * length);
        for (index, (origin, _)) in rays.into_iter().enumerate() {
            self.line(far[index], origin, Color32::ORANGE);
            self.line(far[index], far[(index + 1) % 4], Color32::ORANGE);
        }
    }

    fn node_boxes(&self, HlodState { tree, cut, .. }: &HlodState) {
        let tint = |id: usize| level_color(tree.nodes[id].depth.into());
        let proxies = cut.proxy_draws.iter().map(|draw| (draw.node, tint(draw.node)));
        for (id, color) in proxies.chain(cut.open.iter().map(|&(leaf, _)| (leaf, Color32::WHITE))) {
            let bounds = tree.nodes[id].bounds;
            for (corner, axis) in (0..8).flat_map(|corner| [1, 2, 4].map(|axis| (corner, axis))) {
                if corner & axis == 0 {
                    self.line(bounds.corner(corner), bounds.corner(corner | axis), color);
                }
            }
        }
    }

    /// Draws a ring on the ground for each switch. In a scattered layout the rings are around the
    /// LOD camera, where instances switch. Otherwise they are around the subject, where the camera
    /// makes it switch.
    fn rings(&self, session: &Session) {
        const SEGMENTS: u32 = 180;
        let (Some((_, subject)), Some(open)) = (session.subject(), &session.open) else { return };
        let dimensions = &open.viewer.scene().dimensions;
        let eye = session.frozen.unwrap_or(self.view).eye;
        let center = if dimensions.layout.is_scattered() { eye } else { subject.sphere.center }
            .with_y(dimensions.ground_height);
        for (from, switch) in session.switches().iter().enumerate() {
            let rise = if dimensions.layout.is_scattered() {
                eye.y - subject.sphere.center.y
            } else {
                0.0
            };
            let radius =
                (session.switch_distance(switch, &subject).powi(2) - rise.powi(2)).max(0.0).sqrt();
            let point = |step: u32| {
                let (sin, cos) = (step as f32 / SEGMENTS as f32 * std::f32::consts::TAU).sin_cos();
                center + Vec3::new(sin, 0.0, cos) * radius
            };
            for step in 0..SEGMENTS {
                self.line(point(step), point(step + 1), level_color(from + 1));
            }
        }
    }

    /// Rings each instance that has just switched, in the colour of its new level.
    fn flashes(&self, session: &Session) {
        const MIN_CAPTIONED_RADIUS: f32 = 20.0;
        let Some(open) = &session.open else { return };
        for (switch, age) in &session.seen.flashes {
            let Some(seen) = open.viewer.inspect(switch.instance, &self.view) else { continue };
            let Some(center) = self.project(seen.sphere.center) else { continue };
            let radius = (seen.size_px / 2.0 / self.pixels_per_point).max(3.0);
            let color = level_color(switch.to).gamma_multiply(1.0 - (age / FLASH_SECONDS).powi(2));
            self.painter.circle(center, radius, color.gamma_multiply(0.25), (2.0, color));
            if radius > MIN_CAPTIONED_RADIUS {
                let text = format!("{} to {}", switch.from, switch.to);
                self.caption(center - egui::vec2(0.0, radius), Align2::CENTER_BOTTOM, text, color);
            }
        }
    }

    fn wipe(&self, ui: &Ui, session: &mut Session) {
        let rect = self.rect();
        let view = &mut session.workspace.settings.view;
        let x = rect.left() + view.wipe * rect.width();
        let grip = Rect::from_x_y_ranges(x - 6.0..=x + 6.0, rect.y_range());
        let handle = ui
            .interact(grip, egui::Id::unique("wipe"), egui::Sense::DRAG)
            .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        view.wipe = (view.wipe + handle.drag_delta().x / rect.width()).clamp(0.0, 1.0);
        self.painter.vline(x, rect.y_range(), (1.0, Color32::WHITE));
        let y = rect.bottom() - 10.0;
        self.caption(
            egui::pos2(x - 8.0, y),
            Align2::RIGHT_BOTTOM,
            format!("level {}", view.reference_level),
            Color32::WHITE,
        );
        self.caption(
            egui::pos2(x + 8.0, y),
            Align2::LEFT_BOTTOM,
            "as selected".into(),
            Color32::WHITE,
        );
    }

    fn magnifier(&self, picture: egui::TextureId, pointer: Pos2, zoom: f32) {
        let rect = self.rect();
        let lens = Rect::from_center_size(pointer, egui::Vec2::splat(MAGNIFIER_POINTS));
        let seen = Rect::from_center_size(pointer, lens.size() / zoom);
        let uv = |place: Pos2| ((place - rect.min) / rect.size()).to_pos2();
        self.painter.image(
            picture,
            lens,
            Rect::from_min_max(uv(seen.min), uv(seen.max)),
            Color32::WHITE,
        );
        self.painter.rect_stroke(
            lens,
            0.0,
            Stroke::new(1.0, Color32::WHITE),
            egui::StrokeKind::Outside,
        );
    }
}
