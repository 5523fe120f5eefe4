//! Baking impostors. All views of an object are instances of it in one orthographic picture.

use glam::{Affine3A, UVec2, Vec2, Vec3};
use image::RgbaImage;

use super::frame::{Frame, FrameBinding};
use super::source::{Source, Upload};
use super::surface::SurfacePass;
use super::targets::Targets;
use super::variant::{Canvas, Look, Purpose};
use super::{Gpu, GpuError, Resources, atlas};
use crate::lod::{Chain, Impostor, Level, Viewpoints};
use crate::mesh::{Aabb, Mesh, Model};
use crate::scene::{Camera, View};
use crate::select::{Bucket, DrawInstance, DrawList};
use crate::settings::ImpostorSettings;

/// Bakes the objects of one model.
pub struct Baker<'a> {
    gpu: &'a Gpu,
    model: &'a Model,
    settings: ImpostorSettings,
    /// The model's materials, and the one level that is being baked.
    resources: Resources,
    surface: SurfacePass,
    frame: FrameBinding,
    targets: Targets,
}

impl<'a> Baker<'a> {
    pub fn new(
        gpu: &'a Gpu,
        model: &'a Model,
        settings: ImpostorSettings,
    ) -> Result<Self, GpuError> {
        let grid = settings.grid();
        let size = UVec2::splat(grid * settings.view_px * atlas::SUPERSAMPLING);
        gpu.admit_picture(size)?;
        let mut resources = Resources::default();
        resources.add(gpu, model, &[])?;

        // Each view is two units wide and deep.
        let view =
            View::parallel(&Camera::default(), size.as_vec2(), 2.0 * grid as f32, [-1.0, 1.0]);
        let frame = FrameBinding::new(gpu, None);
        frame.write(gpu, &Frame::unlit(&view));
        let (surface, targets) = (SurfacePass::default(), Targets::new(gpu, size, 1));
        Ok(Self { gpu, model, settings, resources, surface, frame, targets })
    }

    pub fn bake(&mut self, chain: &Chain) -> Result<Impostor, GpuError> {
        let viewpoints = Viewpoints { layout: self.settings.layout, grid: self.settings.grid() };
        let texel = 2.0 * chain.sphere.radius / self.settings.view_px as f32;
        let (center, half_side) = (chain.sphere.center, chain.sphere.radius + texel);
        // Finer levels would take longer and look the same.
        let level = chain.levels.iter().rfind(|level| level.error <= texel / 4.0);
        let level = Level { morph: None, ..level.unwrap_or(&chain.levels[0]).clone() };
        self.resources.hold_only(self.gpu, self.model, &level)?;

        let place = |cell: UVec2| {
            let middle =
                (2.0 * cell.as_vec2() + 1.0 - viewpoints.grid as f32) * Vec2::new(1.0, -1.0);
            let view_from_object = Affine3A::from_translation(middle.extend(0.0))
                * Affine3A::from_mat3(viewpoints.axes(cell).transpose() / half_side)
                * Affine3A::from_translation(-center);
            DrawInstance::whole([0, 1, 2].map(|row| glam::Mat4::from(view_from_object).row(row)))
        };
        let views = Bucket { instances: 0..viewpoints.grid.pow(2), ..Bucket::default() };
        let list = DrawList::of(viewpoints.cells().map(place).collect(), vec![views]);
        let pictures = [self.draw(&list, Look::Albedo)?, self.draw(&list, Look::Surface)?];

        let [color, surface] = atlas::assemble(viewpoints, &pictures);
        let [metallic, roughness, unlit] = mean_finish(self.model, &level.mesh).to_array();
        Ok(Impostor {
            viewpoints,
            center,
            half_side,
            bounds: Aabb::of(level.mesh.vertices.positions.iter().copied()),
            color,
            surface,
            metallic,
            roughness,
            unlit: unlit > 0.5,
        })
    }

    fn draw(&mut self, list: &DrawList, look: Look) -> Result<RgbaImage, GpuError> {
        let Self { gpu, resources, surface, frame, targets, .. } = self;
        let mut upload = Upload::new(gpu);
        upload.write(gpu, &list.instances)?;
        let canvas =
            Canvas::plain(Purpose::Only(look), resources, Source::Listed(list, upload.buffer()));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut commands = targets.begin(&mut encoder, Some(wgpu::Color::TRANSPARENT), true, None);
        commands.set_bind_group(0, &frame.group, &[]);
        surface.draw_solid(gpu, &mut commands, &canvas, 0);
        drop(commands);
        gpu.queue.submit([encoder.finish()]);
        targets.read(gpu)
    }
}

/// Metalness, roughness and being unlit, averaged over the mesh's area.
fn mean_finish(model: &Model, mesh: &Mesh) -> Vec3 {
    let weighted = mesh.parts.iter().map(|part| {
        let triangles = mesh.triangles[part.triangles.clone()].iter();
        let area: f32 = triangles.map(|&triangle| mesh.face(triangle).length()).sum();
        model.materials[part.material].mean_finish(&model.images).extend(1.0) * area
    });
    let sum: glam::Vec4 = weighted.sum();
    sum.truncate() / sum.w.max(f32::MIN_POSITIVE)
}
