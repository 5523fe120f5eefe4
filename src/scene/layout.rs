//! Turning models into a scene of instances.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};

use super::prototype::{CopyPlacement, Prototype};
use super::{Preset, Scene, SceneDimensions, city, ground};
use crate::mesh::{HeightField, Sphere};
use crate::settings::{Layout, MAX_INSTANCES, SceneSettings};

/// A model that places this many objects is taken for a game level.
const LEVEL_MEMBERS: usize = 100;
/// On terrain, at most this many positions are tried for each instance.
const TRIES: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error(
    "the scene would hold {0} instances, counting those inside each model; the limit is {MAX_INSTANCES}"
)]
pub struct TooManyInstances(u64);

impl Scene {
    pub fn generate(
        prototypes: &[Prototype],
        ground: Option<&Arc<HeightField>>,
        settings: &SceneSettings,
    ) -> Result<Self, TooManyInstances> {
        let field = ground.map(Arc::as_ref);
        let mut scene = match settings.layout {
            _ if prototypes.is_empty() => Self::without_instances(field),
            Layout::Single => side_by_side(&prototypes.iter().collect::<Vec<_>>()),
            Layout::Lineup => lineup(prototypes),
            _ => scatter(prototypes, field, settings)?,
        };
        if let Some(ground) = ground {
            scene = scene.on_terrain(ground);
        }
        Ok(scene.edited(&settings.edits))
    }

    fn place(&mut self, prototype: &Prototype, world_from_model: Affine3A) {
        for &(object, sphere, model_from_object) in &prototype.members {
            self.push(object, sphere, world_from_model * model_from_object);
        }
    }
}

/// Places the first model where it was authored, and any others in a row on the same ground.
fn side_by_side(prototypes: &[&Prototype]) -> Scene {
    let first = &prototypes[0];
    let mut right = first.bounds.min.x;
    let placed = prototypes.iter().map(|prototype| {
        let level = first.foot - prototype.foot;
        let shift = Affine3A::from_translation(level.with_x(right - prototype.bounds.min.x));
        right += prototype.bounds.size().x + 0.2 * prototype.sphere.radius;
        (prototype, shift)
    });
    let placed: Vec<_> = placed.collect();
    let bounds = Sphere::around(
        placed.iter().map(|(prototype, shift)| prototype.sphere.transformed(*shift)),
    );
    // A model that is a single point still needs a radius for the camera to frame.
    let bounds = Sphere { radius: if bounds.radius > 0.0 { bounds.radius } else { 1.0 }, ..bounds };
    // In a game level, the unit is the mean radius of its objects rather than that of the whole.
    let members = prototypes.iter().flat_map(|prototype| &prototype.members);
    let radii: Vec<_> =
        members.map(|(_, sphere, placed)| sphere.transformed(*placed).radius).collect();
    let unit = match radii.len() {
        ..LEVEL_MEMBERS => bounds.radius,
        count => (radii.iter().sum::<f32>() / count as f32).max(bounds.radius / 200.0),
    };
    // The ground is slightly lower, so that a flat model does not z-fight with it.
    let mut scene = Scene::empty(SceneDimensions::around(
        Layout::Single,
        bounds,
        unit,
        first.foot.y - 2e-3 * unit,
    ));
    for (prototype, shift) in placed {
        scene.place(prototype, shift);
    }
    scene
}

/// Places a copy of each model for each of its levels, in a row.
fn lineup(prototypes: &[Prototype]) -> Scene {
    let copies = || {
        prototypes
            .iter()
            .flat_map(|prototype| (0..prototype.levels).map(move |level| (prototype, level as u8)))
    };
    let mut scene = side_by_side(&copies().map(|(prototype, _)| prototype).collect::<Vec<_>>());
    scene.pinned_levels =
        copies().flat_map(|(prototype, level)| vec![level; prototype.members.len()]).collect();
    scene.dimensions.layout = Layout::Lineup;
    scene.dimensions.unit = prototypes
        .iter()
        .map(|prototype| prototype.sphere.radius)
        .fold(scene.dimensions.unit * 1e-3, f32::max);
    scene
}

/// Scatters copies over the ground. A larger count keeps the copies of a smaller one, and adds to
/// them.
fn scatter(
    prototypes: &[Prototype],
    ground: Option<&HeightField>,
    settings: &SceneSettings,
) -> Result<Scene, TooManyInstances> {
    let total_frequency: f32 = prototypes.iter().map(|p| p.frequency).sum();
    let mean = |of: &dyn Fn(&Prototype) -> f32| {
        prototypes.iter().map(|p| p.frequency * of(p)).sum::<f32>() / total_frequency
    };
    let expected = (f64::from(mean(&|p| p.members.len() as f32)) * f64::from(settings.instances))
        .round() as u64;
    if expected > MAX_INSTANCES.into() {
        return Err(TooManyInstances(expected));
    }

    let unit = Some(mean(&|p| p.sphere.radius)).filter(|&radius| radius > 0.0).unwrap_or(1.0);
    let center = Vec3::Y * mean(&|p| p.sphere.center.y - p.foot.y);
    let bounds = Sphere { center, radius: 0.0 };
    let mut scene =
        Scene::empty(SceneDimensions::around(settings.layout, bounds, unit, -2e-3 * unit));
    let originals: Vec<Vec<_>> = (prototypes.iter().map(|prototype| &prototype.members))
        .map(|members| {
            members
                .iter()
                .map(|&(id, sphere, at)| scene.instance_with_basis(id, sphere, at))
                .collect()
        })
        .collect();
    scene.instances.reserve_exact(expected as usize);
    let placements: &mut dyn Iterator<Item = CopyPlacement> = match settings.layout {
        Layout::City => &mut city::placements(prototypes, settings.seed),
        _ => &mut spiral(prototypes, settings, unit),
    };
    let mut radius = Preset::of(settings.layout).clearing * unit;
    let with_height = |placement: CopyPlacement| match ground {
        Some(field) => Some((ground::standing_height(field, placement.position, unit)?, placement)),
        None => Some((0.0, placement)),
    };
    let count = settings.instances as usize;
    for (height, CopyPlacement { prototype, position, turn }) in
        placements.take(TRIES * count).filter_map(with_height).take(count)
    {
        let foot = prototypes[prototype].foot;
        let place = Vec3::new(position.x, height, position.y);
        scene.instances.extend(originals[prototype].iter().map(|one| one.copy(foot, turn, place)));
        radius =
            radius.max(position.length() + prototypes[prototype].sphere.radius * turn.length());
    }
    scene.dimensions.bounds.radius = radius.max(unit);
    Ok(scene)
}

/// The landmarks, then a jittered sunflower spiral, which has an even density.
fn spiral(
    prototypes: &[Prototype],
    settings: &SceneSettings,
    unit: f32,
) -> impl Iterator<Item = CopyPlacement> {
    let preset = Preset::of(settings.layout);
    let golden_angle = PI * (3.0 - 5f64.sqrt());
    let total_frequency: f32 = prototypes.iter().map(|p| p.frequency).sum();
    let mut landmarks = prototypes.iter().enumerate().filter_map(|(at, p)| Some((at, p.landmark?)));
    let mut random = fastrand::Rng::with_seed(settings.seed);
    (0..).map(move |index: u32| {
        if let Some((prototype, placement)) = landmarks.next() {
            let turn = Vec2::X * prototypes[prototype].scales[1];
            return CopyPlacement { prototype, position: placement * unit, turn };
        }
        let prototype = pick(prototypes, random.f32() * total_frequency);
        let area = f64::from(preset.spacing).powi(2) * f64::from(index);
        let radius = (f64::from(preset.clearing).powi(2) + area / PI).sqrt() as f32;
        let even = Vec2::from_angle((f64::from(index) * golden_angle % TAU) as f32) * radius;
        let stray =
            Vec2::from_angle(random.f32() * TAU as f32) * random.f32().sqrt() * preset.jitter;
        let [min, max] = prototypes[prototype].scales;
        let heading = random.f32() * TAU as f32;
        let turn = Vec2::from_angle(heading) * (min + (max - min) * random.f32());
        CopyPlacement { prototype, position: (even + stray) * unit, turn }
    })
}

/// Picks a prototype by frequency, for a `sample` between zero and the sum of the frequencies.
fn pick(prototypes: &[Prototype], mut sample: f32) -> usize {
    let index = prototypes.iter().position(|prototype| {
        sample -= prototype.frequency;
        sample < 0.0
    });
    index.unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Aabb;
    use crate::scene::Role;

    fn ball(members: usize) -> Prototype {
        let sphere = Sphere { center: Vec3::splat(10.0), radius: 2.0 };
        Prototype {
            members: vec![(0, sphere, Affine3A::IDENTITY); members],
            sphere,
            bounds: Aabb { min: Vec3::splat(8.0), max: Vec3::splat(12.0) },
            foot: Vec3::new(10.0, 8.0, 10.0),
            levels: 3,
            frequency: 1.0,
            scales: [1.0; 2],
            landmark: None,
            role: Role::Guest,
        }
    }

    fn field(members: usize, instances: u32) -> Result<Scene, TooManyInstances> {
        Scene::generate(
            &[ball(members)],
            None,
            &SceneSettings { layout: Layout::Field, instances, ..SceneSettings::default() },
        )
    }

    #[test]
    fn a_field_stands_on_the_ground_about_three_radii_apart() {
        let scene = field(1, 400).unwrap();
        let centers: Vec<_> = scene.instances.iter().map(|instance| instance.center).collect();
        let nearest = |a: &Vec3| {
            centers.iter().filter(|b| *b != a).map(|b| a.distance(*b)).fold(f32::MAX, f32::min)
        };
        let mean = centers.iter().map(nearest).sum::<f32>() / 400.0;
        assert!((2.3..3.3).contains(&(mean / 2.0)), "{mean}");
        assert!(centers.iter().all(|center| (center.y - 2.0).abs() < 1e-4));
    }

    #[test]
    fn more_instances_leave_the_first_ones_where_they_were() {
        assert_eq!(field(1, 50).unwrap().instances, field(1, 80).unwrap().instances[..50]);
    }

    #[test]
    fn the_limit_counts_instances_inside_models() {
        assert!(field(1000, 20_000).unwrap_err().to_string().contains("20000000"));
    }
}
