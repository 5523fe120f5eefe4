//! An impostor as plain images: an object seen from a grid of directions.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Mat3, UVec2, Vec2, Vec2Swizzles, Vec3};
use image::RgbaImage;

use super::{Chain, ErrorKind, Level};
use crate::mesh::{Aabb, Mesh, Vertices};
use crate::settings::{ImpostorLayout, MAX_LEVELS};

/// After a level that was asked for, the impostor counts as having at least this many times its
/// error. The level would otherwise never be drawn.
const MIN_ERROR_GROWTH: f32 = 1.5;

#[derive(Clone, Debug)]
pub struct Impostor {
    pub viewpoints: Viewpoints,
    /// The centre of the square that each orthographic view shows.
    pub center: Vec3,
    pub half_side: f32,
    pub bounds: Aabb,
    /// Mips of the albedo in sRGB, with coverage as alpha.
    pub color: Vec<RgbaImage>,
    /// Mips of the mean object-space normal, with the depth towards the eye as alpha. Each channel
    /// encodes −1 to 1, and depth is in units of `half_side`.
    pub surface: Vec<RgbaImage>,
    /// The mean metalness of the object's materials. `roughness` and `unlit` are means too.
    pub metallic: f32,
    pub roughness: f32,
    pub unlit: bool,
}

/// The view directions of an octahedral impostor: a square grid over an unfolded octahedron, or
/// over its upper half turned by 45°.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoints {
    pub layout: ImpostorLayout,
    /// Views along each side.
    pub grid: u32,
}

impl Viewpoints {
    /// The grid's cells, in row-major order.
    pub fn cells(self) -> impl Iterator<Item = UVec2> {
        (0..self.grid.pow(2)).map(move |index| UVec2::new(index % self.grid, index / self.grid))
    }

    /// A cell's view direction, from the object to the eye.
    pub fn direction(self, cell: UVec2) -> Vec3 {
        let square = || 2.0 * cell.as_vec2() / (self.grid - 1) as f32 - 1.0;
        let p = match self.layout {
            ImpostorLayout::Billboard => return Vec3::Z,
            ImpostorLayout::Sphere => square(),
            ImpostorLayout::Hemisphere => Vec2::new(0.5, 0.5).rotate(square()).yx(),
        };
        let height = 1.0 - p.abs().element_sum();
        let across = if height < 0.0 { (1.0 - p.yx().abs()) * p.signum() } else { p };
        Vec3::new(across.x, height, across.y).normalize()
    }

    /// A view's right, up, and direction to the eye.
    pub fn axes(self, cell: UVec2) -> Mat3 {
        let toward = self.direction(cell);
        let level = Vec3::Y.cross(toward);
        let right = if level.length_squared() > 1e-8 { level.normalize() } else { Vec3::X };
        Mat3::from_cols(right, toward.cross(right), toward)
    }

    /// The sine of the angle from the worst direction to its nearest view.
    pub fn parallax(self) -> f32 {
        let solid_angle = match self.layout {
            ImpostorLayout::Billboard => return 1.0,
            ImpostorLayout::Sphere => 4.0 * PI,
            ImpostorLayout::Hemisphere => 2.0 * PI,
        };
        ((solid_angle / 2.0).sqrt() / (self.grid - 1) as f32).sin()
    }
}

impl Impostor {
    pub fn view_px(&self) -> u32 {
        self.color[0].width() / self.viewpoints.grid
    }

    /// The impostor's error: a texel, plus how far a point at the RMS depth slides between
    /// neighbouring views.
    fn error(&self) -> f32 {
        let texels = self.color[0].pixels().zip(self.surface[0].pixels());
        let (squares, weight) = texels.fold((0.0, 0.0), |(squares, weight), (color, surface)| {
            let coverage = f64::from(color[3]);
            let depth = f64::from(surface[3]) / 127.5 - 1.0;
            (squares + coverage * depth * depth, weight + coverage)
        });
        let rms_depth = (squares / f64::max(weight, 1.0)).sqrt() as f32;
        // A flat object has no depth in its one view, but a billboard of it is no less wrong.
        let depth = if self.viewpoints.grid == 1 { rms_depth.max(0.5) } else { rms_depth };
        self.half_side * (2.0 / self.view_px() as f32 + self.viewpoints.parallax() * depth)
    }
}

impl Chain {
    /// Makes the impostor the last level. Unless the mesh levels were `asked_for`, those that are no
    /// more accurate than it are removed.
    pub fn append_impostor(&mut self, impostor: Impostor, asked_for: bool) {
        let mut error = impostor.error();
        let is_kept = |level: &&Level| asked_for || level.error_under(self.error_model) < error;
        let kept = self.levels.iter().take_while(is_kept).count();
        self.levels.truncate(kept.clamp(1, MAX_LEVELS - 1));
        if asked_for {
            let finer = self.levels[self.levels.len() - 1].error_under(self.error_model);
            error = error.max(MIN_ERROR_GROWTH * finer);
        }
        let finer = self.levels.last_mut().expect("level 0 stays");
        finer.morph = None;
        // Both errors must rise along the chain, although only one decided what is kept.
        let visible_error = error.max(finer.visible_error);
        let error = error.max(finer.error);

        let corners = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)]
            .map(|(x, y)| impostor.center + Vec3::new(x, y, 0.0) * impostor.half_side);
        let quad = Mesh::new(Vertices::from_positions(corners.into()), vec![[0, 1, 2], [2, 1, 3]]);
        self.levels.push(Level {
            mesh: Arc::new(quad),
            error,
            error_kind: ErrorKind::Impostor,
            visible_error,
            origin: super::Origin::Impostor,
            impostor: Some(Arc::new(impostor)),
            ..Level::default()
        });
    }
}
