//! Moving, copying and deleting the instance that was clicked.

use glam::Vec3;

use super::Session;
use crate::scene::Scene;
use crate::settings::Edit;

impl Session {
    /// The scene, the clicked instance and the edits, unless the scene has yet to catch up with them.
    fn editable(&mut self) -> Option<(&Scene, usize, &mut Vec<Edit>)> {
        let open = self.open.as_ref()?;
        let layout = &mut self.workspace.settings.scene;
        let scene = open.viewer.scene();
        let index = self.focus.instance.filter(|&index| index < scene.instances.len())?;
        (open.layout() == layout && scene.pinned_levels.is_empty()).then_some((
            scene,
            index,
            &mut layout.edits,
        ))
    }

    pub fn edit(&mut self) -> Option<Edit> {
        self.editable().map(|(scene, index, edits)| scene.edit_of(index, edits))
    }

    pub fn set_edit(&mut self, edit: Edit) {
        if let Some((scene, index, edits)) = self.editable().filter(|_| edit.check().is_ok()) {
            scene.set_edit(index, edit, edits);
        }
    }

    /// Moves the clicked instance horizontally to `place`.
    pub fn move_instance_to(&mut self, place: Vec3) {
        let center = self.editable().map(|(scene, index, _)| scene.instances[index].center);
        if let Some((edit, center)) = self.edit().zip(center) {
            self.set_edit(Edit { offset: edit.offset + (place - center).with_y(0.0), ..edit });
        }
    }

    /// Adds a copy to the right of the clicked instance, and selects the copy.
    pub fn duplicate_instance(&mut self) {
        let width = self.subject().map_or(0.0, |(_, subject)| 2.0 * subject.sphere.radius);
        let right = self.camera.rotation() * Vec3::X;
        if let Some((scene, index, edits)) = self.editable() {
            scene.duplicate(index, right * width, edits);
            self.focus.instance = Some(scene.instances.len());
        }
    }

    pub fn delete_instance(&mut self) {
        match self.editable() {
            Some((scene, ..)) if scene.instances.len() == 1 => {
                self.messages.show_info("The last instance cannot be deleted.")
            }
            Some((scene, index, edits)) => {
                scene.delete(index, edits);
                self.focus.instance = None;
            }
            None => {}
        }
    }
}
