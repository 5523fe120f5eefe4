//! A camera with its projection and viewport: the frustum, and the size of things on screen.

use glam::camera::rh::proj::directx;
use glam::{Mat3, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{Camera, SceneDimensions};
use crate::settings::ViewSettings;

/// The near plane's distance, in radii of a typical model. Reversed-Z keeps depth precise however
/// near it is.
const NEAR_IN_UNITS: f32 = 1e-3;

/// A rectangle of a picture's pixels, from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelRect {
    pub origin: UVec2,
    pub size: UVec2,
}

impl PixelRect {
    pub fn whole(size: UVec2) -> Self {
        Self { origin: UVec2::ZERO, size }
    }

    pub fn end(self) -> UVec2 {
        self.origin + self.size
    }

    pub fn contains(self, pixel: UVec2) -> bool {
        pixel.wrapping_sub(self.origin).cmplt(self.size).all()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: Vec3,
    pub size_px: Vec2,
    pub orthographic: bool,
    /// The transform to clip space from a world-space offset from the eye. Subtracting the eye
    /// first keeps precision far from the origin.
    pub clip_from_offset: Mat4,
    pub view_from_offset: Mat3,
    pub near: f32,
    /// The focal length in pixels: H / (2·tan(φ/2)) for a viewport H pixels high and a vertical
    /// field of view φ. For an orthographic view, H over the view's height.
    pub focal_px: f32,
    /// The left, right, bottom and top frustum planes. They face inwards, and apply to offsets from
    /// the eye.
    pub frustum_planes: [Vec4; 4],
}

impl View {
    pub fn new(camera: &Camera, settings: &ViewSettings, dimensions: &SceneDimensions) -> Self {
        let size_px = settings.size.as_vec2();
        let near = dimensions.unit * NEAR_IN_UNITS;
        if let Some(height) = settings.ortho_height {
            // Depth spans the scene and the ground around it, wherever the eye is.
            let middle = (dimensions.bounds.center - camera.position).dot(camera.forward());
            let reach = 8.0 * dimensions.bounds.radius + height;
            let depths = [middle - reach, middle + reach];
            return Self { near, ..Self::orthographic(camera, size_px, height, depths) };
        }
        let fov = settings.fov_deg.to_radians();
        let aspect = size_px.x / size_px.y;
        let clip_from_view = directx::perspective_infinite_reverse(fov, aspect, near);
        Self { near, ..Self::with_projection(camera, size_px, clip_from_view) }
    }

    /// An orthographic view of what lies between two depths.
    pub fn orthographic(
        camera: &Camera,
        size_px: Vec2,
        height: f32,
        [near, far]: [f32; 2],
    ) -> Self {
        let half = size_px / size_px.y * height / 2.0;
        let clip_from_view = directx::orthographic(-half.x, half.x, -half.y, half.y, far, near);
        Self { orthographic: true, ..Self::with_projection(camera, size_px, clip_from_view) }
    }

    fn with_projection(camera: &Camera, size_px: Vec2, clip_from_view: Mat4) -> Self {
        let view_from_offset = Mat3::from_quat(camera.rotation().inverse());
        let clip_from_offset = clip_from_view * Mat4::from_mat3(view_from_offset);
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_offset.row(row));
        Self {
            eye: camera.position,
            size_px,
            orthographic: false,
            clip_from_offset,
            view_from_offset,
            near: 0.0,
            focal_px: clip_from_view.y_axis.y * size_px.y / 2.0,
            frustum_planes: [w + x, w - x, w + y, w - y]
                .map(|plane| plane / plane.truncate().length()),
        }
    }

    /// The off-axis view of a part of this one. It culls by the whole frustum.
    pub fn cropped(self, rect: PixelRect) -> Self {
        let size_px = rect.size.as_vec2();
        let middle = rect.origin.as_vec2() + size_px / 2.0;
        let shift = (self.size_px - 2.0 * middle) * Vec2::new(1.0, -1.0) / size_px;
        let cropped_from_clip = Mat4::from_translation(shift.extend(0.0))
            * Mat4::from_scale((self.size_px / size_px).extend(1.0));
        Self { size_px, clip_from_offset: cropped_from_clip * self.clip_from_offset, ..self }
    }

    pub fn forward(&self) -> Vec3 {
        -self.view_from_offset.row(2)
    }

    /// Frustum culling: whether a sphere is at least partly inside the four side planes.
    pub fn sphere_in_frustum(&self, center: Vec3, radius: f32) -> bool {
        let offset = (center - self.eye).extend(1.0);
        self.frustum_planes.iter().all(|plane| plane.dot(offset) >= -radius)
    }

    /// Whether a sphere that is swept between two points may intersect the frustum.
    pub fn capsule_in_frustum(&self, ends: [Vec3; 2], radius: f32) -> bool {
        let [start, end] = ends.map(|point| (point - self.eye).extend(1.0));
        self.frustum_planes.iter().all(|plane| plane.dot(start).max(plane.dot(end)) >= -radius)
    }

    /// The pixels that a unit length covers at this distance, in the middle of the view.
    pub fn px_per_unit(&self, distance: f32) -> f32 {
        if self.orthographic { self.focal_px } else { self.focal_px / distance.max(self.near) }
    }

    /// The origin and direction of the ray through a point, given as [`Self::project`] gives it.
    pub fn ray(&self, from_middle_px: Vec2) -> (Vec3, Vec3) {
        let across =
            self.view_from_offset.transpose() * (from_middle_px / self.focal_px).extend(0.0);
        if self.orthographic {
            (self.eye + across, self.forward())
        } else {
            (self.eye, (self.forward() + across).normalize())
        }
    }

    /// Projects a point to pixels from the middle of the view, with Y up. A point nearer than
    /// `min_depth` is held at that depth, so that a sphere beside the eye stays finite.
    pub fn project(&self, point: Vec3, min_depth: f32) -> Vec2 {
        let in_view = self.view_from_offset * (point - self.eye);
        in_view.truncate() * self.px_per_unit((-in_view.z).max(min_depth))
    }
}
