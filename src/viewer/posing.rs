//! Keeps the levels that are drawn in the pose of the moment.

use std::collections::HashMap;

use crate::jobs::Content;
use crate::render::Gpu;

#[derive(Default)]
pub struct Poser {
    /// By object and level: the animation and the time that its buffers hold. `None` is at rest.
    held: HashMap<(usize, usize), Option<(usize, f32)>>,
}

impl Poser {
    /// `levels` are by object id and level.
    pub fn pose(
        &mut self,
        gpu: &Gpu,
        content: &Content,
        levels: impl Iterator<Item = (usize, usize)>,
        animation: Option<&str>,
        seconds: f32,
    ) {
        for (id, level) in levels {
            let (asset, object) = content.library.owners[id];
            let model = &content.library.assets[asset].model;
            let (object, rig) = (&model.objects[object], &model.rig);
            if !content.library.chain(id).levels[0].mesh.vertices.deforms() {
                continue;
            }
            let playing = rig
                .animations
                .iter()
                .position(|candidate| Some(candidate.name.as_str()) == animation);
            let wanted = playing.map(|index| {
                (index, seconds % rig.animations[index].seconds().max(f32::MIN_POSITIVE))
            });
            if self.held.insert((id, level), wanted) != Some(wanted) {
                let pose = wanted.map_or_else(
                    || rig.rest_pose(),
                    |(index, seconds)| rig.pose(&rig.animations[index], seconds),
                );
                content.resources.pose(gpu, id, level, &pose, &object.joints);
            }
        }
    }
}
