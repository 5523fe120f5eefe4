//! A procedural cottage, built as game assets are: many small pieces that overlap.

use glam::{Affine3A, Quat, Vec3};
use lodscope::{Material, Model, ModelBuilder};

const PLASTER: usize = 0;
const TIMBER: usize = 1;
const TILE: usize = 2;
const STONE: usize = 3;
const GLASS: usize = 4;
const COLORS: [[f32; 4]; 5] = [
    [0.85, 0.78, 0.6, 1.0],
    [0.13, 0.06, 0.03, 1.0],
    [0.5, 0.12, 0.06, 1.0],
    [0.3, 0.3, 0.32, 1.0],
    [0.05, 0.2, 0.35, 1.0],
];

#[derive(Default)]
struct Boxes {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    /// For each material.
    triangles: [Vec<[u32; 3]>; COLORS.len()],
}

pub fn cottage() -> Model {
    let mut boxes = Boxes::default();
    let rng = &mut fastrand::Rng::with_seed(1);
    let slope = std::f32::consts::FRAC_PI_4;
    let at = |x, y, z| Affine3A::from_translation(Vec3::new(x, y, z));
    boxes.add(PLASTER, at(0.0, 1.5, 0.0), [4.0, 3.0, 4.0]);
    boxes.add(PLASTER, at(0.0, 3.0, 0.0) * Affine3A::from_rotation_x(slope), [3.98, 2.8, 2.8]);
    for side in 0..4 {
        let wall = Affine3A::from_rotation_y(side as f32 * 2.0 * slope) * at(0.0, 0.0, 2.0);
        for post in [-2.0, -0.6, 0.6] {
            boxes.add(TIMBER, wall * at(post, 1.8, 0.0), [0.16, 2.4, 0.12]);
        }
        for rail in [0.7, 1.4, 2.95] {
            boxes.add(TIMBER, wall * at(0.0, rail, 0.0), [4.1, 0.14, 0.1]);
        }
        for x in [-1.3f32, 1.3] {
            let brace = at(x, 2.17, 0.0) * Affine3A::from_rotation_z(0.5 * x);
            boxes.add(TIMBER, wall * brace, [0.12, 1.9, 0.08]);
        }
        boxes.add(GLASS, wall * at(0.0, 2.1, 0.0), [0.7, 0.9, 0.04]);
        for stone in 0..16 {
            let place = at((stone % 8) as f32 * 0.5 - 1.75, (stone / 8) as f32 * 0.3 + 0.15, 0.0);
            boxes.add(STONE, wall * place, [0.48, 0.28, 0.12 + 0.1 * rng.f32()]);
        }
    }
    for tile in 0..2 * 8 * 11 {
        let side = Affine3A::from_rotation_y((tile / 88) as f32 * 4.0 * slope);
        let roof = side * at(0.0, 5.1, 0.0) * Affine3A::from_rotation_x(slope);
        let place = at((tile % 11) as f32 * 0.42 - 2.1, 0.0, (tile / 11 % 8) as f32 * 0.4 + 0.2);
        let tilt = Affine3A::from_rotation_x(-0.1 - 0.06 * rng.f32());
        boxes.add(TILE, roof * place * tilt, [0.42, 0.05, 0.48]);
    }
    for course in 0..6 {
        let width = 0.55 + 0.08 * rng.f32();
        boxes.add(STONE, at(1.1, 4.2 + 0.25 * course as f32, 0.7), [width, 0.25, width]);
    }

    let material = |base_color| {
        let mut material = Material::default();
        material.base_color = base_color;
        material
    };
    let builder = ModelBuilder::new("cottage", &boxes.positions).normals(&boxes.normals);
    crate::build(builder, boxes.triangles.into_iter().zip(COLORS.map(material)))
}

impl Boxes {
    fn add(&mut self, material: usize, model_from_box: Affine3A, size: [f32; 3]) {
        let half = Vec3::from(size) / 2.0;
        for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let first = self.positions.len() as u32;
            let turn = Quat::from_rotation_arc(Vec3::Z, normal);
            for (x, y) in [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)] {
                let corner = (turn * Vec3::new(x, y, 1.0)).round() * half;
                self.positions.push(model_from_box.transform_point3(corner).to_array());
                self.normals.push(model_from_box.transform_vector3(normal).to_array());
            }
            self.triangles[material].extend([[0, 1, 2], [0, 2, 3]].map(|t| t.map(|v| v + first)));
        }
    }
}
