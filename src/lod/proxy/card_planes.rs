//! The planes of cards, by k-means over the triangles that go on them.

use glam::{Mat3, Vec2, Vec3};
use rayon::prelude::*;

use crate::raster::SourceViews;

const ITERATIONS: usize = 10;
/// The most triangles that the planes are fitted to.
const MAX_FITTED_TRIANGLES: usize = 8192;
/// What a distance within a card's plane costs, beside one from it. Without it, cards are mostly empty.
const COMPACTNESS: f32 = 0.05;
/// What it costs for a triangle to face another way than its card, which would draw it too narrow.
const ALIGNMENT: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct WeightedTriangle {
    pub corners: [Vec3; 3],
    normal: Vec3,
    weight: f32,
    /// Whether it is a leaf, which must lie along its card. The sides of a wire face every way.
    is_leaf: bool,
    /// Whether a leaf must also face the same way as its card, for its normals to be right on both sides.
    is_two_sided: bool,
}

impl WeightedTriangle {
    pub fn of(views: &SourceViews, triangle: usize, visibility: f32, is_leaf: bool) -> Self {
        let mesh = views.source;
        let area_normal = mesh.area_normal(mesh.triangles[triangle]);
        Self {
            corners: mesh.corners(mesh.triangles[triangle]),
            normal: area_normal.normalize_or(Vec3::Y),
            weight: area_normal.length() * (visibility + 0.01),
            is_leaf,
            is_two_sided: views.raster_mesh(mesh).material_of(triangle).double_sided,
        }
    }

    fn center(&self) -> Vec3 {
        self.corners.into_iter().sum::<Vec3>() / 3.0
    }
}

#[derive(Clone, Copy)]
pub struct Plane {
    center: Vec3,
    normal: Vec3,
    /// The direction in the plane along which its triangles spread most.
    axis: Vec3,
}

pub struct Clustering {
    pub planes: Vec<Plane>,
    /// The cost of a triangle that stands on edge, as a squared length.
    alignment: f32,
}

impl Clustering {
    /// Lloyd's algorithm, from seeds that are each the costliest triangle so far.
    pub fn fit(all: &[WeightedTriangle], count: usize) -> Self {
        let stride = all.len().div_ceil(MAX_FITTED_TRIANGLES);
        let triangles: Vec<_> = all.iter().step_by(stride).copied().collect();
        let area = |triangle: &WeightedTriangle| {
            let [a, b, c] = triangle.corners;
            (b - a).cross(c - a).length() / 2.0
        };
        let area_per_card = all.iter().map(area).sum::<f32>() / count as f32;
        let mut clustering = Self { planes: Vec::new(), alignment: ALIGNMENT * area_per_card };
        let mut costs = vec![f32::MAX; triangles.len()];
        for _ in 0..count {
            let weighted = |index: usize| costs[index].min(1e30) * triangles[index].weight;
            let seed = (0..triangles.len()).max_by(|&a, &b| weighted(a).total_cmp(&weighted(b)));
            let seed = &triangles[seed.expect("there are triangles")];
            let axis = seed.normal.any_orthonormal_vector();
            let plane = Plane { center: seed.center(), normal: seed.normal, axis };
            for (cost, triangle) in costs.iter_mut().zip(&triangles) {
                *cost = cost.min(clustering.cost(triangle, &plane));
            }
            clustering.planes.push(plane);
        }
        for _ in 0..ITERATIONS {
            let mut clusters = vec![Vec::new(); count];
            for (triangle, nearest) in triangles.iter().zip(clustering.assign(&triangles)) {
                clusters[nearest].push(*triangle);
            }
            for (plane, cluster) in clustering.planes.iter_mut().zip(&clusters) {
                *plane = plane.fitted_to(cluster, clustering.alignment).unwrap_or(*plane);
            }
        }
        clustering
    }

    /// The cheapest plane for each triangle.
    pub fn assign(&self, triangles: &[WeightedTriangle]) -> Vec<usize> {
        let nearest = |triangle: &WeightedTriangle| {
            let costs = self.planes.iter().map(|plane| self.cost(triangle, plane)).enumerate();
            costs.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are planes").0
        };
        triangles.par_iter().map(nearest).collect()
    }

    fn cost(&self, triangle: &WeightedTriangle, plane: &Plane) -> f32 {
        let of_corner = |corner: Vec3| {
            let offset = corner - plane.center;
            offset.dot(plane.normal).powi(2) + COMPACTNESS * offset.length_squared()
        };
        let cosine = triangle.normal.dot(plane.normal);
        let facing = if triangle.is_two_sided { cosine * cosine.abs() } else { cosine * cosine };
        let misalignment = if triangle.is_leaf { self.alignment * (1.0 - facing) } else { 0.0 };
        triangle.corners.map(of_corner).iter().sum::<f32>() / 3.0 + misalignment
    }
}

impl Plane {
    /// The least-squares plane of some triangles, facing the same way as this one.
    fn fitted_to(self, triangles: &[WeightedTriangle], alignment: f32) -> Option<Self> {
        let outer = |v: Vec3| Mat3::from_cols(v * v.x, v * v.y, v * v.z);
        let weight: f32 = triangles.iter().map(|triangle| triangle.weight).sum();
        let center = triangles.iter().map(|t| t.center() * t.weight).sum::<Vec3>() / weight;
        let mut spread = Mat3::ZERO;
        let mut misalignment = Mat3::ZERO;
        for triangle in triangles {
            let share = triangle.weight / weight;
            for corner in triangle.corners {
                spread += outer(corner - center) * (share / 3.0);
            }
            if triangle.is_leaf {
                misalignment += (Mat3::IDENTITY - outer(triangle.normal)) * (share * alignment);
            }
        }
        let cost = spread + misalignment;
        let trace = cost.x_axis.x + cost.y_axis.y + cost.z_axis.z;
        let normal = dominant_eigenvector(Mat3::IDENTITY * trace - cost, self.normal)?;
        let flatten = Mat3::IDENTITY - outer(normal);
        let any = normal.any_orthonormal_vector();
        let axis = dominant_eigenvector(flatten * spread * flatten, any + 0.3 * normal.cross(any));
        Some(Self { center, normal, axis: axis.unwrap_or(any) })
    }

    /// The corners of the rectangle in this plane that holds the points' projections.
    pub fn rectangle_around(&self, points: impl Iterator<Item = Vec3>) -> [Vec3; 4] {
        let across = self.normal.cross(self.axis);
        let project =
            |p: Vec3| Vec2::new((p - self.center).dot(self.axis), (p - self.center).dot(across));
        let (min, max) = (points.map(project))
            .fold((Vec2::MAX, Vec2::MIN), |(min, max), at| (min.min(at), max.max(at)));
        [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)]
            .map(|at| self.center + self.axis * at.x + across * at.y)
    }
}

/// Power iteration on a symmetric matrix with no negative eigenvalue.
fn dominant_eigenvector(matrix: Mat3, guess: Vec3) -> Option<Vec3> {
    let scale = (matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z).recip();
    (0..64).try_fold(guess, |vector, _| (matrix * vector * scale).try_normalize())
}
