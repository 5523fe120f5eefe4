//! Baking impostors. All views of an object are instances of it in one orthographic picture.

use glam::{Affine3A, UVec2, Vec2, Vec3};
use image::RgbaImage;

use super::frame::{FrameBinding, FrameUniform};
use super::pipeline_key::{PassContext, ShadingMode};
use super::surface::SurfacePipelines;
use super::targets::Targets;
use super::{
    BucketEncoder, Draw, FrameContext, Gpu, GpuError, InstanceBuffer, Resources, impostor_atlas,
};
use crate::lod::{Chain, Impostor, Level, ModelLods, Viewpoints};
use crate::mesh::{Aabb, Mesh, Model};
use crate::scene::{Camera, View};
use crate::select::{Bucket, DrawInstance};
use crate::settings::ImpostorSettings;

/// Bakes the objects of one model.
pub struct ImpostorBaker<'a> {
    gpu: &'a Gpu,
    model: &'a Model,
    settings: ImpostorSettings,
    /// The model's materials, and the one level that is being baked.
    resources: Resources,
    surface: SurfacePipelines,
    frame: FrameBinding,
    targets: Targets,
}

impl<'a> ImpostorBaker<'a> {
    pub fn new(
        gpu: &'a Gpu,
        model: &'a Model,
        settings: ImpostorSettings,
    ) -> Result<Self, GpuError> {
        let grid = settings.grid();
        let size = UVec2::splat(grid * settings.view_px * impostor_atlas::SUPERSAMPLING);
        gpu.check_picture_size(size)?;
        let mut resources = Resources::default();
        resources.add(gpu, model, &ModelLods::default())?;

        // Each view is two units wide and deep.
        let view =
            View::orthographic(&Camera::default(), size.as_vec2(), 2.0 * grid as f32, [-1.0, 1.0]);
        let frame = FrameBinding::plain(gpu);
        frame.write(gpu, &FrameUniform::unlit(&view));
        let targets = Targets::new(gpu, size, 1);
        Ok(Self {
            gpu,
            model,
            settings,
            resources,
            surface: SurfacePipelines::default(),
            frame,
            targets,
        })
    }

    pub fn bake(&mut self, chain: &Chain) -> Result<Impostor, GpuError> {
        let viewpoints = Viewpoints { layout: self.settings.layout, grid: self.settings.grid() };
        let texel = 2.0 * chain.sphere.radius / self.settings.view_px as f32;
        let center = chain.sphere.center;
        let half_side = chain.sphere.radius + texel;
        // Finer levels would take longer and look the same.
        let level = chain.levels.iter().rfind(|level| level.error <= texel / 4.0);
        let level = Level { morph: None, ..level.unwrap_or(&chain.levels[0]).clone() };
        self.resources.replace_geometry(self.gpu, self.model, &level)?;

        let place = |cell: UVec2| {
            let middle =
                (2.0 * cell.as_vec2() + 1.0 - viewpoints.grid as f32) * Vec2::new(1.0, -1.0);
            let view_from_object = Affine3A::from_translation(middle.extend(0.0))
                * Affine3A::from_mat3(viewpoints.axes(cell).transpose() / half_side)
                * Affine3A::from_translation(-center);
            DrawInstance::whole([0, 1, 2].map(|row| glam::Mat4::from(view_from_object).row(row)))
        };
        let mut views = AtlasViews {
            bucket: [Bucket { instances: 0..viewpoints.grid.pow(2), ..Bucket::default() }],
            instances: InstanceBuffer::default(),
        };
        views.instances.write(self.gpu, &Vec::from_iter(viewpoints.cells().map(place)))?;
        let pictures = [
            self.draw(&views, ShadingMode::Albedo)?,
            self.draw(&views, ShadingMode::NormalAndDepth)?,
        ];

        let [color, surface] = impostor_atlas::assemble(viewpoints, &pictures);
        let [metallic, roughness, unlit] =
            mean_metallic_roughness_unlit(self.model, &level.mesh).to_array();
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

    fn draw(&mut self, views: &AtlasViews, shading: ShadingMode) -> Result<RgbaImage, GpuError> {
        let Self { gpu, resources, surface, frame, targets, .. } = self;
        let pass = PassContext::offscreen(shading, resources);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut commands = targets.begin(&mut encoder, Some(wgpu::Color::TRANSPARENT), true, None);
        commands.set_bind_group(0, &frame.group, &[]);
        surface.draw_opaque(gpu, &mut commands, &pass, views, Bucket::CAMERA_VIEW);
        drop(commands);
        gpu.queue.submit([encoder.finish()]);
        targets.read(gpu)
    }
}

/// One instance of the object for each view of the atlas.
struct AtlasViews {
    bucket: [Bucket; 1],
    instances: InstanceBuffer,
}

impl Draw for AtlasViews {
    /// The baker uploads the instances itself, since there is no frame.
    fn upload(&mut self, _: &Gpu, _: &FrameContext) -> Result<(), GpuError> {
        Ok(())
    }

    fn buckets(&self) -> &[Bucket] {
        &self.bucket
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.instances.bind(commands);
    }

    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        encoder.draw_level(encoder.resources(), bucket.object);
    }
}

/// Metalness, roughness and being unlit, averaged over the mesh's area.
fn mean_metallic_roughness_unlit(model: &Model, mesh: &Mesh) -> Vec3 {
    let weighted = mesh.parts.iter().map(|part| {
        let triangles = mesh.triangles[part.triangles.clone()].iter();
        let area: f32 = triangles.map(|&triangle| mesh.area_normal(triangle).length()).sum();
        model.materials[part.material].mean_metallic_roughness_unlit(&model.images).extend(1.0)
            * area
    });
    let sum: glam::Vec4 = weighted.sum();
    sum.truncate() / sum.w.max(f32::MIN_POSITIVE)
}
