//! Signed distance functions and noise for the built-in models. Distances are negative inside.

use glam::{FloatExt, IVec3, Vec3, Vec3Swizzles};

/// A capsule that tapers from one ball to another.
#[derive(Clone, Copy)]
pub struct Capsule {
    pub from: Vec3,
    pub to: Vec3,
    pub radii: [f32; 2],
}

impl Capsule {
    /// The capsules that join a row of balls, each given as x, y, z and radius.
    pub fn chain(balls: &[[f32; 4]]) -> impl Iterator<Item = Self> {
        balls.array_windows().map(|[a, b]| Self {
            from: Vec3::from_slice(a),
            to: Vec3::from_slice(b),
            radii: [a[3], b[3]],
        })
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        let axis = self.to - self.from;
        let along = ((point - self.from).dot(axis) / axis.length_squared()).clamp(0.0, 1.0);
        point.distance(self.from + axis * along) - self.radii[0].lerp(self.radii[1], along)
    }
}

/// The smooth union of shapes, with a fillet of about `width` where they meet.
pub fn smooth_union(distances: impl IntoIterator<Item = f32>, width: f32) -> f32 {
    distances.into_iter().fold(f32::MAX, |a, b| {
        let overlap = (width - (a - b).abs()).max(0.0);
        a.min(b) - overlap * overlap / (4.0 * width)
    })
}

pub fn rounded_box(point: Vec3, half_size: Vec3, rounding: f32) -> f32 {
    let beyond = point.abs() - half_size + rounding;
    beyond.max(Vec3::ZERO).length() + beyond.max_element().min(0.0) - rounding
}

/// Smooth value noise from −1 to 1, with features a unit apart. It repeats after `period` units.
pub fn noise(point: Vec3, period: i32) -> f32 {
    let cell = point.floor().as_ivec3();
    let t = point.fract_gl();
    let t = t * t * (3.0 - 2.0 * t);
    let corner = |x, y, z| {
        let c = (cell + IVec3::new(x, y, z)).rem_euclid(IVec3::splat(period)).as_u64vec3();
        fastrand::Rng::with_seed(c.x | c.y << 20 | c.z << 40).f32() * 2.0 - 1.0
    };
    let row = |y, z| corner(0, y, z).lerp(corner(1, y, z), t.x);
    let layer = |z| row(0, z).lerp(row(1, z), t.y);
    layer(0).lerp(layer(1), t.z)
}

/// Two octaves of noise: `frequency` features a unit, and finer ones at half the strength.
pub fn two_octave_noise(point: Vec3, frequency: f32) -> f32 {
    (noise(point * frequency, 256) + 0.5 * noise(point.zxy() * frequency * 2.1, 256)) / 1.5
}

pub fn random_between(random: &mut fastrand::Rng, min: f32, max: f32) -> f32 {
    min.lerp(max, random.f32())
}

/// The horizontal unit vector at this angle about Y.
pub fn heading(radians: f32) -> Vec3 {
    Vec3::new(radians.cos(), 0.0, radians.sin())
}
