//! Buildings and street furniture, put together from boxes. Lengths are in metres, and fronts
//! face +Z.

use fastrand::Rng;
use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::sdf::random_between;
use crate::mesh::mips::srgb_from_linear;
use crate::mesh::{Mesh, Part, Vertices};
use crate::scene::city::{BLOCK, LOT};

const STOREY: f32 = 3.2;
const WALLS: [[f32; 3]; 6] = [
    [0.42, 0.16, 0.10],
    [0.62, 0.50, 0.33],
    [0.66, 0.63, 0.56],
    [0.33, 0.35, 0.38],
    [0.55, 0.30, 0.17],
    [0.30, 0.40, 0.42],
];
const ROOFS: [[f32; 3]; 4] =
    [[0.10, 0.10, 0.11], [0.28, 0.27, 0.25], [0.33, 0.11, 0.06], [0.10, 0.19, 0.16]];

/// Quads with their own flat normals, colours and UVs.
#[derive(Default)]
struct Boxes {
    quads: Vec<([Vec3; 4], Vec3, Vec2)>,
}

impl Boxes {
    /// Adds the four sides of a box that stands on `foot`. UVs repeat a whole number of tiles of
    /// about the size `tile`.
    fn sides(&mut self, foot: Vec3, size: Vec3, color: Vec3, tile: Vec2) {
        for outward in [Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X] {
            let middle = foot + outward * size / 2.0;
            let right = Vec3::Y.cross(outward) * size / 2.0;
            let low = [middle - right, middle + right];
            let up = Vec3::Y * size.y;
            let tiles = (Vec2::new(2.0 * right.length(), size.y) / tile).round().max(Vec2::ONE);
            self.quads.push(([low[0], low[1], low[1] + up, low[0] + up], color, tiles));
        }
    }

    fn lid(&mut self, foot: Vec3, size: Vec3, color: Vec3) {
        let corners = [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)];
        self.quads.push((
            corners.map(|(x, z)| foot + Vec3::new(x, 1.0, z) * size),
            color,
            Vec2::ONE,
        ));
    }

    fn add(&mut self, foot: Vec3, size: Vec3, color: Vec3) {
        self.sides(foot, size, color, Vec2::MAX);
        self.lid(foot, size, color);
    }

    fn mesh(self, material: usize) -> Mesh {
        let mut vertices = Vertices::default();
        let mut uvs = Vec::new();
        let mut colors = Vec::new();
        for (corners @ [a, b, c, _], color, tiles) in &self.quads {
            vertices.positions.extend(corners);
            vertices.normals.extend([(b - a).cross(c - a).normalize(); 4]);
            uvs.extend([Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO].map(|corner| corner * tiles));
            colors.extend([color.extend(1.0); 4]);
        }
        let firsts = (0..self.quads.len() as u32).map(|quad| 4 * quad);
        let triangles: Vec<_> =
            firsts.flat_map(|v| [[v, v + 1, v + 2], [v, v + 2, v + 3]]).collect();
        let parts = vec![Part { triangles: 0..triangles.len(), material, ..Part::default() }];
        Mesh {
            vertices: Vertices { uv_sets: vec![uvs], color_sets: vec![colors], ..vertices },
            triangles,
            parts,
        }
    }
}

/// A building, and the texture of one window, which its walls tile through the material `facade`.
pub fn building(random: &mut Rng, facade: usize) -> (Mesh, RgbaImage) {
    let mut pick = |colors: &[[f32; 3]]| {
        let tint = Vec3::from([(); 3].map(|()| random_between(random, 0.9, 1.1)));
        Vec3::from(colors[random.usize(..colors.len())]) * tint * random_between(random, 0.8, 1.15)
    };
    let wall = pick(&WALLS);
    let roof = pick(&ROOFS);
    let trim = wall.lerp(Vec3::splat(0.7), 0.5);
    let bay = Vec2::new(random_between(random, 2.4, 3.6), STOREY);
    let mut walls = Boxes::default();
    let mut rest = Boxes::default();

    let mut storeys = 3 + (14.0 * random.f32().powi(4) + 3.0 * random.f32()) as u32;
    let mut size =
        Vec3::new(random_between(random, 0.78, 0.95), 0.0, random_between(random, 0.75, 0.92))
            * LOT;
    let mut foot = Vec3::ZERO;
    rest.add(Vec3::Z * (size.z / 2.0 + 0.4), Vec3::new(2.6, 3.0, 0.8), trim);
    while storeys > 0 {
        let own = if storeys > 7 && foot.y == 0.0 { random.u32(3..storeys - 3) } else { storeys };
        size.y = own as f32 * STOREY;
        walls.sides(foot, size, Vec3::ONE, bay);
        rest.lid(foot, size, roof);
        let bays = (size.x / bay.x).round();
        for storey in 1..own {
            let x = size.x * ((random.u32(..bays as u32) as f32 + 0.5) / bays - 0.5);
            let place = Vec3::new(x, storey as f32 * STOREY, size.z / 2.0 + 0.3);
            rest.add(foot + place, Vec3::new(0.8 * bay.x, 0.9, 0.6), trim);
        }
        foot.y += size.y;
        for outward in [Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X] {
            let across = outward.abs();
            let parapet = (size + 0.3) * (Vec3::ONE - across) + 0.5 * across;
            rest.add(foot + outward * size / 2.0, parapet.with_y(0.5 + 0.1 * across.x), trim);
        }
        storeys -= own;
        size *= if storeys > 0 { random_between(random, 0.62, 0.8) } else { 1.0 };
    }
    for _ in 0..random.u32(2..6) {
        let place = Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 0.65 * size;
        let shed = Vec3::new(
            random_between(random, 0.8, 2.6),
            random_between(random, 0.5, 1.3),
            random_between(random, 0.8, 2.0),
        );
        rest.add(foot + place, shed, Vec3::splat(random_between(random, 0.25, 0.6)));
    }
    let mut mesh = walls.mesh(facade);
    mesh.append(&rest.mesh(0));
    (mesh, window(random, wall, trim))
}

fn window(random: &mut Rng, wall: Vec3, trim: Vec3) -> RgbaImage {
    const SIDE: u32 = 32;
    let half = Vec2::new(random_between(random, 0.18, 0.42), random_between(random, 0.2, 0.34));
    let glass = Vec3::new(0.02, 0.04, 0.07) * random_between(random, 0.6, 3.0);
    RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let at = (Vec2::new(x as f32, y as f32) + 0.5) / SIDE as f32 - 0.5;
        let beyond = (at.abs() - half).max_element();
        let color = match beyond {
            ..0.0 if x != SIDE / 2 => glass * (1.0 - at.y),
            ..0.04 => trim,
            _ => wall * if y == 0 { 0.7 } else { random_between(random, 0.93, 1.07) },
        };
        let [r, g, b] = color.to_array().map(srgb_from_linear);
        Rgba([r, g, b, 255])
    })
}

pub fn pavement(color: Vec3) -> Mesh {
    let mut boxes = Boxes::default();
    boxes.add(Vec3::ZERO, Vec3::new(BLOCK, 0.15, BLOCK), color);
    boxes.add(Vec3::ZERO, Vec3::new(LOT, 0.3, LOT), Vec3::new(0.09, 0.17, 0.03));
    boxes.mesh(0)
}

pub fn lamp(color: Vec3) -> Mesh {
    let mut boxes = Boxes::default();
    boxes.add(Vec3::ZERO, Vec3::new(0.3, 0.9, 0.3), color);
    boxes.add(Vec3::ZERO, Vec3::new(0.14, 5.0, 0.14), color);
    boxes.add(Vec3::new(0.0, 4.9, 0.6), Vec3::new(0.1, 0.12, 1.2), color);
    boxes.add(Vec3::new(0.0, 4.75, 1.2), Vec3::new(0.3, 0.16, 0.6), Vec3::splat(0.8));
    boxes.mesh(0)
}

/// A car, with its length along X.
pub fn car(random: &mut Rng) -> Mesh {
    let paint = Vec3::from([(); 3].map(|()| 0.03 + 0.6 * random.f32().powi(3)));
    let length = random_between(random, 3.8, 4.8);
    let mut boxes = Boxes::default();
    let cabin = Vec3::new(-0.2, 0.95, 0.0);
    let cabin_size = Vec3::new(0.55 * length, 0.5, 1.6);
    boxes.add(Vec3::Y * 0.3, Vec3::new(length, 0.65, 1.8), paint);
    boxes.sides(cabin, cabin_size, Vec3::new(0.02, 0.03, 0.05), Vec2::MAX);
    boxes.lid(cabin, cabin_size, paint);
    for (x, z) in [(-0.3, -0.82), (-0.3, 0.82), (0.3, -0.82), (0.3, 0.82)] {
        boxes.add(Vec3::new(x * length, 0.0, z), Vec3::new(0.65, 0.6, 0.22), Vec3::splat(0.015));
    }
    boxes.mesh(0)
}
