//! One object's levels, listed one by one as the window's table shows them.

use serde::{Deserialize, Serialize};

use super::{ChainSettings, Limits, MAX_LEVELS, ProxySettings, Value};

/// Level 0 comes first. A chain has exactly the levels of its plan, whatever they save.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LevelPlan(pub Vec<PlannedLevel>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedLevel {
    pub mesh: PlannedMesh,
    /// Whether it is baked into one mesh with one material.
    #[serde(default)]
    pub proxy: bool,
    /// The most texels along a side of a proxy's maps, in place of [`ProxySettings::atlas`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub atlas: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlannedMesh {
    /// The file's own level of this number.
    Authored(usize),
    /// The source, simplified to at most this many triangles.
    Triangles(usize),
    /// The source, simplified as far as this error allows, in the object's units.
    Error(f32),
}

impl From<PlannedMesh> for PlannedLevel {
    fn from(mesh: PlannedMesh) -> Self {
        Self { mesh, proxy: false, atlas: None }
    }
}

impl LevelPlan {
    /// Gives a level a budget, and moves those of the others as far as their order needs. No level
    /// gets as many as the `source` has triangles, but for level 0, which then is the source.
    pub fn set_triangles(&mut self, level: usize, triangles: usize, source: usize) {
        let mesh_of = |number: usize, count: usize| match number {
            0 if count >= source => PlannedMesh::Authored(0),
            _ => PlannedMesh::Triangles(count.min(source.saturating_sub(number)).max(1)),
        };
        let triangles = triangles.min(source);
        self.0[level].mesh = mesh_of(level, triangles);
        let mut finer = triangles;
        for (number, coarser) in self.0.iter_mut().enumerate().skip(level + 1) {
            if let PlannedMesh::Triangles(count) = coarser.mesh {
                finer = if count < finer { count } else { finer / 2 };
                coarser.mesh = mesh_of(number, finer);
            }
        }
        let mut coarser = triangles;
        for (number, finer) in self.0[..level].iter_mut().enumerate().rev() {
            if let PlannedMesh::Triangles(count) = finer.mesh {
                coarser = if count > coarser { count } else { coarser * 2 };
                finer.mesh = mesh_of(number, coarser);
            }
        }
    }
}

impl ChainSettings {
    /// Makes one object's plan the targets of all, if it has only budgets of triangles.
    pub fn adopt_plan(&mut self, LevelPlan(plan): &LevelPlan) {
        let budget = |level: &PlannedLevel| match level.mesh {
            PlannedMesh::Triangles(count) => Some(count),
            _ => None,
        };
        let budgets: Option<Vec<_>> = plan[1..].iter().map(budget).collect();
        if let Some(budgets) = budgets.filter(|budgets| budgets.is_sorted_by(|a, b| a > b)) {
            self.clear_targets();
            self.triangles = budgets;
            self.max_triangles = budget(&plan[0]);
        }
        self.levels = Some(plan.len());
        self.proxies.from = plan.iter().position(|level| level.proxy);
    }
}

impl Value for LevelPlan {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        let Some(first) = self.0.first().filter(|_| self.0.len() <= MAX_LEVELS) else {
            return Err(format!("a plan must list from 1 to {MAX_LEVELS} levels"));
        };
        if first.proxy || matches!(first.mesh, PlannedMesh::Authored(1..)) {
            return Err("a plan's first level must be the source, or simplified from it".into());
        }
        for level in &self.0 {
            ProxySettings::ATLAS.check_key("atlas", level.atlas)?;
            match level.mesh {
                PlannedMesh::Authored(number) => {
                    Limits::new(0, MAX_LEVELS - 1).check_key("authored", [number])?
                }
                PlannedMesh::Triangles(count) => {
                    ChainSettings::TRIANGLES.check_key("triangles", [count])?
                }
                PlannedMesh::Error(error) => ChainSettings::ERROR.check_key("error", [error])?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::PlannedMesh::{Authored, Triangles};
    use super::*;

    #[test]
    fn a_budget_pushes_its_neighbours_out_of_the_way() {
        let after = |level, triangles| {
            let meshes = [Authored(0), Triangles(2000), Triangles(500), Triangles(100)];
            let mut plan = LevelPlan(meshes.map(Into::into).into());
            plan.set_triangles(level, triangles, 8000);
            plan.0.iter().map(|level| level.mesh).collect::<Vec<_>>()
        };
        assert_eq!(after(0, 600), [600, 300, 150, 100].map(Triangles));
        assert_eq!(after(2, 3000)[..3], [Authored(0), Triangles(6000), Triangles(3000)]);
        assert_eq!(after(1, 1_000_000)[..2], [Authored(0), Triangles(7999)]);
        assert_eq!(after(0, 9000)[..2], [Authored(0), Triangles(2000)]);
    }
}
