//! Editing the levels of the object in focus, and where they begin.

use super::Session;
use crate::select::{ErrorTolerance, LodThresholds, Switch};
use crate::settings::{
    LevelFile, LevelPlan, MAX_LEVELS, Metric, PlannedLevel, PlannedMesh, Settings, SwitchPoints,
};

/// A new last level has this share of the triangles of the one before it.
const NEW_LEVEL_SHARE: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LevelEdit {
    Triangles(usize),
    /// Takes the file's own level of this number.
    Authored(usize),
    Generated,
    Proxy,
    /// Builds the cheapest level that is within the tolerance where this one begins.
    Fit,
    AddAfter,
    Remove,
}

impl Session {
    /// The plan of the levels that are on screen, if the object in focus has a chain to edit.
    pub fn built_plan(&self) -> Option<LevelPlan> {
        let library = self.open.as_ref()?.viewer.library();
        let name = &self.lod_info()?.name;
        let chain = library.chain(self.focus.object).filter(|chain| chain.subdivision.is_none())?;
        let (asset, index) = library.asset_of(self.focus.object);
        let settings = &library.build_settings.settings.chain;
        let own = settings.plans.get(name).cloned();
        Some(own.unwrap_or_else(|| chain.plan(&asset.model, index, settings)))
    }

    /// The plan that the user has asked for, which may still be building.
    pub fn wanted_plan(&self) -> Option<LevelPlan> {
        let built = self.built_plan()?;
        Some(
            self.workspace
                .settings
                .chain
                .plans
                .get(&self.lod_info()?.name)
                .cloned()
                .unwrap_or(built),
        )
    }

    /// The triangles of each level that the object's file has, level 0 first.
    pub fn authored_triangles(&self) -> Vec<usize> {
        let Some(open) = &self.open else { return Vec::new() };
        let (asset, index) = open.viewer.library().asset_of(self.focus.object);
        asset.model.objects[index].levels.iter().map(|mesh| mesh.triangles.len()).collect()
    }

    /// About how many triangles a level of the wanted plan has, or will have.
    pub fn planned_triangles(&self, level: usize, mesh: PlannedMesh) -> usize {
        let built = self.lod_info().and_then(|info| info.levels.get(level).or(info.levels.last()));
        match mesh {
            PlannedMesh::Triangles(count) => Some(count),
            PlannedMesh::Authored(number) => self.authored_triangles().get(number).copied(),
            PlannedMesh::Error(_) => None,
        }
        .unwrap_or(built.map_or(1, |level| level.triangles as usize))
    }

    /// The file that stands in for a level, if one does.
    pub fn replacement_of(&self, level: usize) -> Option<&LevelFile> {
        let name = &self.lod_info()?.name;
        let replacements = &self.workspace.settings.import.replace_levels;
        replacements.iter().rfind(|own| own.level == level && own.is_for(name))
    }

    pub fn edit_level(&mut self, level: usize, edit: LevelEdit) {
        let (Some(mut plan), Some(lod_info)) = (self.wanted_plan(), self.lod_info().cloned())
        else {
            return;
        };
        let name = &lod_info.name;
        let source = self.authored_triangles()[0];
        let triangles_of =
            |level: usize| Some(self.planned_triangles(level, plan.0.get(level)?.mesh));
        let Some(triangles) = triangles_of(level) else { return };
        let coarser = triangles_of(level + 1);
        let begins = level.checked_sub(1).and_then(|from| self.switches().get(from).copied());
        let follows_its_build = !lod_info.authored_sizes.is_empty() || lod_info.fitted.is_some();
        if follows_its_build || edit == LevelEdit::Fit {
            self.pin_switches(Metric::Distance);
        }

        let settings = &mut self.workspace.settings;
        if edit != LevelEdit::AddAfter {
            settings.import.replace_levels.retain(|own| !(own.level == level && own.is_for(name)));
        }
        match edit {
            LevelEdit::Triangles(count) => plan.set_triangles(level, count, source),
            LevelEdit::Authored(number) => plan.0[level] = PlannedMesh::Authored(number).into(),
            LevelEdit::Generated | LevelEdit::Proxy => {
                if let PlannedMesh::Authored(_) = plan.0[level].mesh {
                    plan.0[level].mesh = PlannedMesh::Triangles(triangles);
                }
                plan.0[level].proxy = edit == LevelEdit::Proxy;
            }
            LevelEdit::Fit => {
                let Some(switch) = begins else { return };
                let to_surface =
                    (switch.distance - lod_info.placed_radius()).max(f32::MIN_POSITIVE);
                let px_per_unit =
                    lod_info.scale * settings.select.threshold_display.focal_px() / to_surface;
                plan.0[level].mesh =
                    PlannedMesh::Error(ErrorTolerance::of(&settings.select).max_error(px_per_unit));
            }
            LevelEdit::AddAfter if plan.0.len() < MAX_LEVELS => {
                let share =
                    coarser.map_or(NEW_LEVEL_SHARE, |own| (own as f32 / triangles as f32).sqrt());
                let mesh = PlannedMesh::Triangles(((share * triangles as f32) as usize).max(1));
                plan.0.insert(level + 1, PlannedLevel { mesh, ..plan.0[level] });
                renumber_for_new_level(settings, name, level + 1);
            }
            LevelEdit::Remove if level > 0 => {
                plan.0.remove(level);
                renumber_without_level(settings, name, level);
            }
            LevelEdit::AddAfter | LevelEdit::Remove => return,
        }
        settings.chain.plans.insert(name.clone(), plan);
    }

    /// Makes the switch from level `from` happen at this distance. Thresholds that are projected
    /// errors become `metric`.
    pub fn move_switch(&mut self, from: usize, distance: f32, metric: Metric) {
        let (Some(lod_info), Some(metric)) = (self.lod_info().cloned(), self.pin_switches(metric))
        else {
            return;
        };
        let mut values: Vec<_> =
            self.switches().iter().map(|switch| switch.value(metric)).collect();
        let select = &mut self.workspace.settings.select;
        let moved = Switch::at_distance(distance, &lod_info, from + 1, select.threshold_display);
        // A level that is not in use begins where the moved one does, until that has made room.
        values.resize(values.len().max(from + 1), moved.value(metric));
        values[from] = moved.value(metric);
        SwitchPoints::make_room(&mut values, from, metric);
        select.set_thresholds(&lod_info.name, metric, values);
    }

    /// Gives the object in focus its current switch points as thresholds of its own, and returns
    /// their metric. That is the one in force, or `metric` in place of projected error.
    fn pin_switches(&mut self, metric: Metric) -> Option<Metric> {
        let lod_info = self.lod_info()?.clone();
        let switches = self.switches();
        let select = &mut self.workspace.settings.select;
        let metric = match LodThresholds::new(&lod_info, select).metric() {
            Metric::Error => metric,
            in_force => in_force,
        };
        if metric != select.metric && metric != Metric::Error {
            let by = if metric == Metric::Size { "screen size" } else { "distance" };
            self.messages.show_info(format!(
                "Levels now switch by {by}, so each stays where you put it. \
                 \"Follow the tolerance\" undoes that."
            ));
        }
        select.set_thresholds(
            &lod_info.name,
            metric,
            switches.iter().map(|own| own.value(metric)).collect(),
        );
        Some(metric)
    }

    /// Whether the object in focus has thresholds other than those that the tolerance gives.
    pub fn has_own_thresholds(&self) -> bool {
        let select = &self.workspace.settings.select;
        let own = self.lod_info().and_then(|lod_info| select.objects.get(&lod_info.name));
        let mut lists = own.map(|own| &own.thresholds).into_iter().chain([&select.thresholds]);
        lists.any(|list| !list.of(select.metric).is_empty())
    }

    /// Forgets the thresholds that were set or tuned for the object in focus.
    pub fn follow_tolerance(&mut self) {
        let Some(name) = self.lod_info().map(|lod_info| lod_info.name.clone()) else { return };
        let select = &mut self.workspace.settings.select;
        select.thresholds = SwitchPoints::default();
        if let Some(object) = select.objects.get_mut(&name) {
            object.thresholds = SwitchPoints::default();
        }
        if select.objects.values().all(|object| object.thresholds == SwitchPoints::default()) {
            select.metric = Metric::Error;
        }
    }
}

/// Moves up all that names a level from `new` on, and gives the new level a threshold between its
/// neighbours'.
fn renumber_for_new_level(settings: &mut Settings, object: &str, new: usize) {
    for number in level_numbers(settings, object).filter(|number| **number >= new) {
        *number = (*number + 1).min(MAX_LEVELS - 1);
    }
    for (metric, values) in
        own_thresholds(settings, object).filter(|(_, values)| values.len() >= new - 1)
    {
        let twice_as_far = match metric {
            Metric::Distance => 2.0,
            Metric::Size => 0.5,
            Metric::Error => 1.0,
        };
        let value = match (new.checked_sub(2).map(|from| values[from]), values.get(new - 1)) {
            (Some(before), Some(after)) => (before * after).sqrt(),
            (Some(before), None) => before * twice_as_far,
            (None, _) => values[0] / twice_as_far,
        };
        let limits = SwitchPoints::limits(metric);
        values.insert(new - 1, value.clamp(limits.min, limits.max));
    }
}

fn renumber_without_level(settings: &mut Settings, object: &str, removed: usize) {
    for number in level_numbers(settings, object).filter(|number| **number > removed) {
        *number -= 1;
    }
    for (_, values) in
        own_thresholds(settings, object).filter(|(_, values)| values.len() >= removed)
    {
        values.remove(removed - 1);
    }
}

/// The level numbers in an object's replacements, and in the rules that remove parts.
fn level_numbers<'a>(
    settings: &'a mut Settings,
    object: &'a str,
) -> impl Iterator<Item = &'a mut usize> {
    let replacements = settings.import.replace_levels.iter_mut().filter(|own| own.is_for(object));
    let removals = settings.chain.rules.iter_mut().filter_map(|rule| rule.remove_from.as_mut());
    replacements.map(|own| &mut own.level).chain(removals)
}

/// An object's lists of thresholds that are not empty.
fn own_thresholds<'a>(
    settings: &'a mut Settings,
    object: &str,
) -> impl Iterator<Item = (Metric, &'a mut Vec<f32>)> + use<'a> {
    let own = settings.select.objects.get_mut(object).map(|object| &mut object.thresholds);
    let lists = own.into_iter().flat_map(|SwitchPoints { errors_px, screen_sizes, distances }| {
        [(Metric::Error, errors_px), (Metric::Size, screen_sizes), (Metric::Distance, distances)]
    });
    lists.filter(|(_, values)| !values.is_empty())
}
