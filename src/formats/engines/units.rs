//! Switch points and placements in each engine's own units and axes.
//!
//! No level may show nearer than its switch distance, so every margin lies beyond it.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3, Vec3Swizzles};
use serde_json::{Value, json};

use crate::lod::Impostor;
use crate::mesh::{Aabb, Model, Node, Sphere};
use crate::settings::{Engine, Settings, TargetDisplay};

/// One object's switch points. Distances are from its sphere's centre, at its largest placement.
pub struct ObjectSwitches {
    pub sphere: Sphere,
    /// The scale of the object's largest placement.
    pub scale: f32,
    /// The switches to levels 1, 2 and so on.
    pub switch_points: Vec<SwitchPoint>,
    pub culled_beyond: Option<f32>,
    /// The last level, if it is in use and no mesh.
    pub impostor: Option<Arc<Impostor>>,
    /// Each placement's index in the model, with the factor by which its distances are scaled.
    pub placements: Vec<(usize, f32)>,
}

/// The distances at which one level gives way to the next.
#[derive(Clone, Copy)]
pub struct SwitchPoint {
    /// Nearer than this, only the finer level shows.
    pub distance: f32,
    /// The distance at which a receding camera gets the coarser level, after hysteresis.
    pub coarsens_at: f32,
    /// The distance at which a distance-driven cross-fade ends.
    pub fades_until: f32,
}

pub fn is_sheared(transform: Affine3A) -> bool {
    let nearest = Node::from_matrix(transform).parent_from_node().matrix3;
    !nearest.abs_diff_eq(transform.matrix3, 1e-3 * crate::mesh::largest_scale(nearest))
}

/// An object's entry in `lods.json`, without its files. Their origin is `pivot`.
pub fn describe(
    model: &Model,
    object: usize,
    object_switches: &ObjectSwitches,
    pivot: Vec3,
    fades: bool,
    engine: Engine,
    settings: &Settings,
) -> Value {
    let display = settings.select.threshold_display;
    let object = &model.objects[object];
    let (switch_points, cull) = strictly_increasing(object_switches);
    let Sphere { center, radius } = object_switches.sphere;
    let mut entry = json!({ "name": object.name, "center": direction(center - pivot, engine), "radius": radius });
    let mut levels = match engine {
        Engine::Unity => {
            let side = Aabb::of(object.levels[0].vertices.positions.iter().copied()).size();
            let by_band = fades && settings.transition.band.is_some();
            let size = side.max_element() * object_switches.scale;
            let (size, levels) = unity(&switch_points, cull, size, display, by_band);
            entry["size"] = size.into();
            levels
        }
        Engine::Unreal => unreal(&switch_points, radius * object_switches.scale, display),
        Engine::Godot => godot(&switch_points, fades),
        Engine::Three => three(&switch_points),
        Engine::Bevy => bevy(&switch_points, cull, fades),
        Engine::Blender => vec![json!({}); switch_points.len() + 1],
    };
    for (level, switch_point) in levels.iter_mut().zip([LEVEL_0].iter().chain(&switch_points)) {
        level["begins_at"] = switch_point.distance.into();
    }
    entry["levels"] = levels.into();
    entry["culled_beyond"] = cull.unwrap_or(0.0).into();
    let place = |&(index, distance_scale): &(usize, f32)| {
        let transform =
            model.placements[index].model_from_object * Affine3A::from_translation(pivot);
        placement(transform, distance_scale, model.origin, engine)
    };
    entry["placements"] = object_switches.placements.iter().map(place).collect();
    entry
}

/// The number that each switch has in the engine's inspector. `fades` is as for [`describe`].
pub fn switch_values(
    switch_points: &[SwitchPoint],
    longest_side: f32,
    radius: f32,
    fades: bool,
    engine: Engine,
    settings: &Settings,
) -> Vec<f32> {
    let display = settings.select.threshold_display;
    let by_band = fades && settings.transition.band.is_some();
    // Unity states where a level ends, and the others where it begins.
    let (levels, key, first) = match engine {
        Engine::Unity => {
            (unity(switch_points, None, longest_side, display, by_band).1, "height", 0)
        }
        Engine::Unreal => (unreal(switch_points, radius, display), "screen_size", 1),
        Engine::Godot => (godot(switch_points, fades), "begin", 1),
        Engine::Three => (three(switch_points), "distance", 1),
        Engine::Bevy | Engine::Blender => {
            return switch_points.iter().map(|own| own.distance).collect();
        }
    };
    let value = |level: &Value| level[key].as_f64().unwrap_or_default() as f32;
    levels[first..first + switch_points.len()].iter().map(value).collect()
}

/// Where level 0 begins.
const LEVEL_0: SwitchPoint = SwitchPoint { distance: 0.0, coarsens_at: 0.0, fades_until: 0.0 };

/// The switches and the cull distance, made strictly increasing. Unity refuses equal thresholds,
/// and Godot and Bevy refuse margins that overlap.
fn strictly_increasing(object_switches: &ObjectSwitches) -> (Vec<SwitchPoint>, Option<f32>) {
    const APART: f32 = 1.0005;
    let mut switch_points = object_switches.switch_points.clone();
    let mut last = 0.0;
    for switch_point in &mut switch_points {
        switch_point.distance = switch_point.distance.max(last * APART);
        last = switch_point.distance;
    }
    let cull = object_switches.culled_beyond.map(|cull| cull.max(last * APART));
    let mut next = cull.unwrap_or(f32::MAX);
    for SwitchPoint { distance, coarsens_at, fades_until } in switch_points.iter_mut().rev() {
        *coarsens_at = coarsens_at.min(next / APART).max(*distance);
        *fades_until = fades_until.min(next / APART).max(*distance);
        next = *distance;
    }
    (switch_points, cull)
}

fn half_height(display: TargetDisplay) -> f32 {
    (display.fov_deg.to_radians() / 2.0).tan()
}

/// `LODGroup.size`, and for each level the share of the screen's height at which it ends.
fn unity(
    switch_points: &[SwitchPoint],
    cull: Option<f32>,
    longest_side: f32,
    display: TargetDisplay,
    by_band: bool,
) -> (f32, Vec<Value>) {
    let view_height = |distance: f32| 2.0 * distance * half_height(display);
    // A threshold is at most 1, so a level that ends while it fills the view needs a smaller size.
    let size = switch_points
        .first()
        .map_or(longest_side, |h| longest_side.min(0.99 * view_height(h.distance)));
    let mut levels = Vec::new();
    let mut begins = 1.0;
    for switch_point in switch_points {
        let fade_starts = size / view_height(switch_point.distance);
        let ends = if by_band { size / view_height(switch_point.fades_until) } else { fade_starts };
        levels
            .push(json!({ "height": ends, "fade_width": (fade_starts - ends) / (begins - ends) }));
        begins = ends;
    }
    let ends = cull.map_or(0.0, |cull| (size / view_height(cull)).min(0.99));
    levels.push(json!({ "height": ends, "fade_width": 0.0 }));
    (size, levels)
}

/// Unreal's screen size at which each level begins: the sphere's diameter over the screen's shorter
/// side.
fn unreal(switch_points: &[SwitchPoint], radius: f32, display: TargetDisplay) -> Vec<Value> {
    let half_side = half_height(display) * (display.size.x as f32 / display.height_px()).min(1.0);
    let sizes: Vec<_> = switch_points.iter().map(|h| radius / (h.distance * half_side)).collect();
    let finest = sizes.first().map_or(1.0, |first| (2.0 * first).max(1.0));
    [finest].into_iter().chain(sizes).map(|size| json!({ "screen_size": size })).collect()
}

/// Godot's visibility ranges. A margin reaches to both sides of its distance, and is the fade if
/// there is one, or else the hysteresis.
fn godot(switch_points: &[SwitchPoint], fades: bool) -> Vec<Value> {
    let level = |h: &SwitchPoint| {
        let far = if fades { h.fades_until } else { h.coarsens_at };
        json!({ "begin": h.distance.midpoint(far), "margin": (far - h.distance) / 2.0 })
    };
    [LEVEL_0].iter().chain(switch_points).map(level).collect()
}

/// The arguments of three.js's `LOD.addLevel`: where a level begins as the camera recedes, and how
/// much nearer it lasts as the camera approaches.
fn three(switch_points: &[SwitchPoint]) -> Vec<Value> {
    let level = |h: &SwitchPoint| {
        let hysteresis = if h.coarsens_at > 0.0 { 1.0 - h.distance / h.coarsens_at } else { 0.0 };
        json!({ "distance": h.coarsens_at, "hysteresis": hysteresis })
    };
    [LEVEL_0].iter().chain(switch_points).map(level).collect()
}

/// Bevy's visibility ranges, in which one level's end margin is the next one's start margin.
fn bevy(switch_points: &[SwitchPoint], cull: Option<f32>, fades: bool) -> Vec<Value> {
    /// The end of the last level of an object that is never culled. Bevy's shader needs it to be
    /// finite.
    const FAR: f32 = 1e30;
    let margin = |h: &SwitchPoint| [h.distance, if fades { h.fades_until } else { h.distance }];
    let margins = [LEVEL_0].iter().chain(switch_points).map(margin);
    let margins: Vec<_> = margins.chain([[cull.unwrap_or(FAR); 2]]).collect();
    let level = |[start, end]: &[_; 2]| json!({ "start_margin": start, "end_margin": end });
    margins.array_windows().map(level).collect()
}

/// Converts a vector as each engine's glTF importer does: Unity's mirrors X, and Unreal's swaps Y
/// and Z.
pub fn direction(vector: Vec3, engine: Engine) -> Vec3 {
    match engine {
        Engine::Unity => vector.with_x(-vector.x),
        Engine::Unreal => vector.xzy(),
        _ => vector,
    }
}

fn placement(transform: Affine3A, distance_scale: f32, origin: DVec3, engine: Engine) -> Value {
    let Node { translation, rotation, scale, .. } = Node::from_matrix(transform);
    let translation = origin + translation.as_dvec3();
    // A mirror reverses the sense of a rotation.
    let mirrored = (-direction(rotation.xyz(), engine)).extend(rotation.w);
    let (translation, rotation, scale) = match engine {
        Engine::Unity => (translation.with_x(-translation.x), mirrored, scale),
        Engine::Unreal => (100.0 * translation.xzy(), mirrored, scale.xzy()),
        _ => (translation, rotation.into(), scale),
    };
    json!({ "translation": translation, "rotation": rotation, "scale": scale, "reach": distance_scale })
}

#[cfg(test)]
mod tests {
    use glam::{Quat, UVec2};
    use serde::Deserialize;

    use super::*;

    const DISPLAY: TargetDisplay = TargetDisplay { size: UVec2::new(1920, 1080), fov_deg: 60.0 };

    fn between(distance: f32, far: f32) -> [SwitchPoint; 1] {
        [SwitchPoint { distance, coarsens_at: far, fades_until: far }]
    }

    #[track_caller]
    fn assert_near(value: &Value, expected: f64) {
        assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-3, "{value} for {expected}");
    }

    #[test]
    fn a_two_metre_cube_that_switches_at_twenty_has_each_engines_number() {
        let at_20 = between(20.0, 20.0);
        let (size, levels) = unity(&at_20, None, 2.0, DISPLAY, false);
        assert_eq!((size, &levels[1]["height"]), (2.0, &json!(0.0)));
        assert_near(&levels[0]["height"], 0.0866);
        assert_near(&unreal(&at_20, 3f32.sqrt(), DISPLAY)[1]["screen_size"], 0.150);
        assert_eq!(godot(&at_20, false)[1], json!({ "begin": 20.0, "margin": 0.0 }));
        assert_eq!(three(&at_20)[1], json!({ "distance": 20.0, "hysteresis": 0.0 }));
        assert_eq!(bevy(&at_20, None, true)[1]["start_margin"], json!([20.0, 20.0]));
    }

    #[test]
    fn margins_lie_beyond_the_switch() {
        let around_20 = between(19.0, 21.0);
        assert_eq!(godot(&around_20, false)[1], json!({ "begin": 20.0, "margin": 1.0 }));
        let levels = bevy(&around_20, Some(90.0), true);
        assert_eq!(levels[0]["end_margin"], json!([19.0, 21.0]));
        assert_eq!(levels[1], json!({ "start_margin": [19.0, 21.0], "end_margin": [90.0, 90.0] }));
        let level = &three(&between(18.0, 20.0))[1];
        assert_near(&level["distance"], 20.0);
        assert_near(&level["hysteresis"], 0.1);
        assert_near(&unity(&between(18.0, 20.0), None, 2.0, DISPLAY, true).1[0]["height"], 0.0866);
    }

    #[test]
    fn a_placement_takes_an_imported_point_to_where_the_importer_would() {
        let turn = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 1.0);
        let placed = Affine3A::from_scale_rotation_translation(
            Vec3::new(-1.0, 2.0, 3.0),
            turn,
            Vec3::new(4.0, 5.0, 6.0),
        );
        let point = Vec3::new(0.3, -0.7, 0.2);
        for (engine, unit) in [(Engine::Unity, 1.0), (Engine::Unreal, 100.0), (Engine::Godot, 1.0)]
        {
            let entry = placement(placed, 1.0, DVec3::ZERO, engine);
            let vector = |key| Vec3::deserialize(&entry[key]).unwrap();
            let rotation = Quat::deserialize(&entry["rotation"]).unwrap();
            let imported = |point| unit * direction(point, engine);
            let found = rotation * (vector("scale") * imported(point)) + vector("translation");
            assert!(found.distance(imported(placed.transform_point3(point))) < 1e-4 * unit);
        }
    }
}
