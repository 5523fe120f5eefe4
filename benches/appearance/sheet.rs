//! Drawing a model from twelve directions in one picture, and comparing two such pictures.

use glam::{Quat, Vec3};
use image::RgbImage;
use image::imageops::{self, FilterType};
use lodscope::{Model, ModelBuilder};

use crate::{build, common};

const COLUMNS: u32 = 4;
const ROWS: u32 = 3;
/// Pictures are drawn this many times larger, with MSAA, and then scaled down.
const SUPERSAMPLING: u32 = 2;

/// The source's bounding sphere, which fills a cell of the sheet.
pub struct Framing {
    center: Vec3,
    radius: f32,
    pixels: u32,
}

impl Framing {
    pub fn of(source: &Model, pixels: u32) -> Self {
        let mesh = &source.meshes()[0];
        let points = || mesh.positions().iter().copied().map(Vec3::from);
        let min = points().fold(Vec3::INFINITY, Vec3::min);
        let max = points().fold(Vec3::NEG_INFINITY, Vec3::max);
        Self { center: min.midpoint(max), radius: min.distance(max) / 2.0, pixels }
    }

    /// Draws turned copies of a model in a grid, in an orthographic view.
    pub fn draw(&self, model: &Model) -> RgbImage {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let input = folder.path().join("sheet.glb");
        let output = folder.path().join("sheet.png");
        self.turned_copies(model).save(&input).expect("the model is written");
        let (width, height) = (COLUMNS * self.pixels, ROWS * self.pixels);
        let words = format!(
            "--levels 1 --ortho {} --distance 10 --yaw 0 --pitch 0 --backdrop off --sun-yaw 35 \
             --msaa on --size {}x{} -o {}",
            2 * ROWS,
            SUPERSAMPLING * width,
            SUPERSAMPLING * height,
            output.display()
        );
        common::lodscope("render", Some(&input), &words);
        let picture = image::open(output).expect("a picture was drawn").into_rgb8();
        imageops::resize(&picture, width, height, FilterType::Triangle)
    }

    pub fn cell(&self, sheet: &RgbImage, view: u32) -> RgbImage {
        let (x, y) = (view % COLUMNS * self.pixels, view / COLUMNS * self.pixels);
        imageops::crop_imm(sheet, x, y, self.pixels, self.pixels).to_image()
    }

    /// A copy for each view, each within a sphere of radius 1.
    fn turned_copies(&self, model: &Model) -> Model {
        let mesh = &model.meshes()[0];
        let count = COLUMNS * ROWS;
        let mut positions = Vec::new();
        let mut normals = Vec::new();
        for view in 0..count {
            let pitch = (1.0 - (2 * view + 1) as f32 / count as f32).asin();
            let turn = Quat::from_rotation_x(pitch) * Quat::from_rotation_y(2.4 * view as f32);
            let x = (2 * (view % COLUMNS) + 1) as f32 - COLUMNS as f32;
            let y = ROWS as f32 - (2 * (view / COLUMNS) + 1) as f32;
            let place = |&at: &[f32; 3]| {
                turn * (Vec3::from(at) - self.center) / self.radius + Vec3::new(x, y, 0.0)
            };
            positions.extend(mesh.positions().iter().map(|at| place(at).to_array()));
            normals.extend(
                mesh.normals().iter().map(|&normal| (turn * Vec3::from(normal)).to_array()),
            );
        }
        // Two triangles beyond the view give every sheet the same bounds, and so the same camera.
        let anchors = positions.len() as u32;
        for corner in [-1.0, 1.0].map(|side| side * Vec3::new(6.0, 6.0, 2.0)) {
            positions.extend(Vec3::AXES.map(|axis| (corner * (1.0 - 0.01 * axis)).to_array()));
            normals.extend([[0.0, 0.0, 1.0]; 3]);
        }
        let uvs: Vec<_> = mesh.uvs().iter().copied().cycle().take(positions.len()).collect();
        let colors: Vec<_> = mesh.colors().iter().copied().cycle().take(positions.len()).collect();
        let builder =
            ModelBuilder::new("sheet", &positions).normals(&normals).uvs(&uvs).colors(&colors);

        let materials = model.materials();
        let copies = |part: lodscope::Part| {
            let own = &mesh.triangles()[part.triangles];
            let firsts = (0..count).map(|view| view * mesh.positions().len() as u32);
            let triangles = firsts.flat_map(|first| own.iter().map(move |t| t.map(|v| v + first)));
            (triangles.collect(), materials[part.material].clone())
        };
        let anchors = [[0, 1, 2], [3, 4, 5]].map(|t| t.map(|v| v + anchors)).to_vec();
        build(builder, mesh.parts().into_iter().map(copies).chain([(anchors, Default::default())]))
    }
}

/// The mean FLIP error over the pixels in which either picture is not background.
pub fn mean_flip(reference: &RgbImage, test: &RgbImage) -> f64 {
    let [a, b] = [reference, test].map(|picture| {
        flip_rs::RgbImage::new(
            picture.width() as usize,
            picture.height() as usize,
            picture.to_vec(),
        )
        .expect("a whole image")
    });
    let errors = flip_rs::ldr_flip(&a, &b, flip_rs::DEFAULT_PPD).expect("one size").into_pixels();
    let background = reference.get_pixel(0, 0);
    let pixels = reference.pixels().zip(test.pixels()).zip(errors);
    let covered = pixels.filter(|((a, b), _)| *a != background || *b != background);
    let errors: Vec<_> = covered.map(|(_, error)| f64::from(error)).collect();
    errors.iter().sum::<f64>() / errors.len() as f64
}
