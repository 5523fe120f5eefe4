//! Keeps the levels that are drawn in the pose of the moment.

use std::collections::HashMap;

use crate::jobs::Content;
use crate::render::Gpu;
use crate::select::DrawList;

#[derive(Default)]
pub struct Poser {
    /// By object and level: the animation and the time that its buffers hold. `None` is at rest.
    held: HashMap<(usize, usize), Option<(usize, f32)>>,
}

impl Poser {
    pub fn pose(
        &mut self,
        gpu: &Gpu,
        content: &Content,
        draw_list: &DrawList,
        animation: Option<&str>,
        seconds: f32,
    ) {
        for bucket in &draw_list.buckets {
            let (asset, object) = content.library.owners[bucket.object];
            let model = &content.library.assets[asset].model;
            let (object, rig) = (&model.objects[object], &model.rig);
            if object.joints.is_empty() && object.levels[0].vertices.blend_shapes.is_empty() {
                continue;
            }
            let playing = rig
                .animations
                .iter()
                .position(|candidate| Some(candidate.name.as_str()) == animation);
            let wanted = playing.map(|index| {
                (index, seconds % rig.animations[index].seconds().max(f32::MIN_POSITIVE))
            });
            if self.held.insert((bucket.object, bucket.level), wanted) != Some(wanted) {
                let pose = wanted.map_or_else(
                    || rig.rest_pose(),
                    |(index, seconds)| rig.pose(&rig.animations[index], seconds),
                );
                content.resources.pose(gpu, bucket.object, bucket.level, &pose, &object.joints);
            }
        }
    }
}
