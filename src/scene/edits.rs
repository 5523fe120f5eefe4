//! The user's changes to single instances, on top of a layout.

use glam::{Vec2, Vec3};

use super::{Instance, Scene};
use crate::settings::{Action, Edit};

/// What an edited scene remembers of where its instances came from.
#[derive(Clone, Debug)]
pub struct EditOrigins {
    pub(super) unedited: Vec<Instance>,
    /// For each instance: the index of the unedited instance that it is or copies, and the index of
    /// its edit, if any.
    origins: Vec<(u32, Option<u32>)>,
}

impl Scene {
    /// Applies edits. Those for another layout, or for an instance that does not exist, have no
    /// effect.
    pub(super) fn edited(mut self, edits: &[Edit]) -> Self {
        let count = self.instances.len() as u32;
        let applies = |(_, edit): &(u32, &Edit)| {
            edit.layout == self.dimensions.layout && edit.instance < count
        };
        let own: Vec<_> = (0..).zip(edits).filter(applies).collect();
        if own.is_empty() || !self.pinned_levels.is_empty() {
            return self;
        }
        let mut origins: Vec<_> = (0..count).map(|instance| (instance, None)).collect();
        for (number, edit) in own {
            match edit.action {
                Action::Add => origins.push((edit.instance, Some(number))),
                Action::Move | Action::Delete => origins[edit.instance as usize].1 = Some(number),
            }
        }
        let edit_of = |number: Option<u32>| number.map(|number| &edits[number as usize]);
        origins.retain(|&(_, edit)| edit_of(edit).is_none_or(|edit| edit.action != Action::Delete));
        // Edits that would delete every instance are ignored.
        if origins.is_empty() {
            return self;
        }
        let unedited = std::mem::take(&mut self.instances);
        for &(instance, edit) in &origins {
            let mut instance = unedited[instance as usize];
            if let Some(edit) = edit_of(edit) {
                let turn = Vec2::from_angle(edit.turn_deg.to_radians());
                instance = instance.copy(instance.center, turn, instance.center + edit.offset);
                let bounds = &mut self.dimensions.bounds;
                bounds.radius = bounds
                    .radius
                    .max(instance.center.distance(bounds.center) + self.dimensions.unit);
            }
            self.instances.push(instance);
        }
        Self { edit_origins: Some(EditOrigins { unedited, origins }), ..self }
    }

    pub fn is_edited(&self) -> bool {
        self.edit_origins.is_some()
    }

    pub fn unedited(&self) -> &[Instance] {
        self.edit_origins.as_ref().map_or(&self.instances, |edit_origins| &edit_origins.unedited)
    }

    /// The edit that puts this instance where it is, which may be one that does nothing. In this
    /// method and the following ones, `edits` must be those that the scene was made with.
    pub fn edit_of(&self, index: usize, edits: &[Edit]) -> Edit {
        let (instance, number) = self.origin(index);
        let layout = self.dimensions.layout;
        let action = Action::Move;
        let unmoved = Edit { layout, action, instance, offset: Vec3::ZERO, turn_deg: 0.0 };
        number.map_or(unmoved, |number| edits[number as usize])
    }

    /// Replaces this instance's edit.
    pub fn set_edit(&self, index: usize, edit: Edit, edits: &mut Vec<Edit>) {
        match self.origin(index).1 {
            Some(number) => edits[number as usize] = edit,
            None => edits.push(edit),
        }
    }

    pub fn delete(&self, index: usize, edits: &mut Vec<Edit>) {
        match (self.edit_of(index, edits), self.origin(index).1) {
            (Edit { action: Action::Add, .. }, Some(number)) => drop(edits.remove(number as usize)),
            (edit, _) => self.set_edit(index, Edit { action: Action::Delete, ..edit }, edits),
        }
    }

    /// Adds a copy of an instance, offset by `shift`. The copy will be the scene's last instance.
    pub fn duplicate(&self, index: usize, shift: Vec3, edits: &mut Vec<Edit>) {
        let edit = self.edit_of(index, edits);
        edits.push(Edit { action: Action::Add, offset: edit.offset + shift, ..edit });
    }

    fn origin(&self, index: usize) -> (u32, Option<u32>) {
        self.edit_origins
            .as_ref()
            .map_or((index as u32, None), |edit_origins| edit_origins.origins[index])
    }
}
