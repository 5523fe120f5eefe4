//! Keeps the vertex buffers of the levels that are drawn in the animation's current pose.

use std::collections::HashMap;

use crate::jobs::Content;
use crate::mesh::RootMotion;
use crate::render::Gpu;

#[derive(Default)]
pub struct Poser {
    /// For each object id.
    roots: HashMap<usize, RootMotion>,
}

impl Poser {
    /// `levels` holds pairs of an object id and a level.
    pub fn pose(
        &mut self,
        gpu: &Gpu,
        content: &Content,
        levels: impl Iterator<Item = (usize, usize)>,
        animation: Option<&str>,
        seconds: f32,
    ) {
        for (id, level) in levels {
            let (asset, index) = content.library.asset_of(id);
            if !asset.lods.chains()[index].levels[0].mesh.vertices.deforms() {
                continue;
            }
            let object = &asset.model.objects[index];
            let rig = &asset.model.rig;
            let playing = rig
                .animations
                .iter()
                .position(|candidate| Some(candidate.name.as_str()) == animation);
            let time = playing.map(|index| {
                (index, seconds % rig.animations[index].seconds().max(f32::MIN_POSITIVE))
            });
            content.resources.pose(gpu, id, level, time, &object.joints, || {
                let root = self.roots.entry(id).or_insert_with(|| RootMotion::of(rig, object));
                time.map_or_else(
                    || rig.rest_pose(),
                    |(index, seconds)| root.pose_in_place(rig, &rig.animations[index], seconds),
                )
            });
        }
    }
}
