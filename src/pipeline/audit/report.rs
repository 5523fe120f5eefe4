//! What an audit has found. The table, the CSV and the page are views of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::judge;
use super::levels::MeasuredModel;
use super::pictures::StoredPictures;
use super::proposal::{self, LARGEST_SIZE, SizeRange};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::lod::Origin;
use crate::mesh::DrawCost;
use crate::pipeline::Error;
use crate::raster::MaterialSamplers;
use crate::settings::{Budget, Profile, Settings, TargetDisplay, name_of};

#[derive(Serialize)]
pub struct AuditReport {
    /// The worst first: by their gravest finding, and then by the triangles that a fix would save.
    pub assets: Vec<AssetAudit>,
    pub totals: Totals,
    pub display: TargetDisplay,
    pub tolerance_px: f32,
}

#[derive(Default, Serialize)]
pub struct Totals {
    pub assets: usize,
    /// The assets that have a finding which is not accepted.
    pub failing: usize,
    /// The failing assets whose fix has none.
    pub fixed: usize,
    pub triangles: u64,
    pub saving: f32,
    /// The number of findings of each code.
    pub findings: BTreeMap<String, usize>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AssetAudit {
    pub input: String,
    /// Those of level 0, in all placements.
    pub triangles: u64,
    /// The levels of each object in turn.
    pub levels: Vec<LevelAudit>,
    pub findings: Vec<Finding>,
    /// The share of `mean_triangles` that a fix would save.
    pub saving: f32,
    /// The triangles that it draws, averaged over `distances`.
    pub mean_triangles: f32,
    /// The range of distances of its largest object. Smaller ones are judged at the same sizes.
    pub distances: [f32; 2],
    /// What reading the file warned of.
    pub diagnostics: Vec<Diagnostic>,
    /// The audit of the file that `--fix` wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Box<AssetAudit>>,
    #[serde(skip)]
    pub path: PathBuf,
    /// The model's file, and all that it refers to.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    #[serde(skip)]
    pub pictures: Option<StoredPictures>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LevelAudit {
    pub object: String,
    pub level: usize,
    pub origin: Origin,
    pub triangles: usize,
    #[serde(flatten)]
    pub cost: DrawCost,
    pub joints: usize,
    pub visible_error: f32,
    /// The share of the screen's height at which the file has it begin, if the file says.
    pub screen_size: Option<f32>,
    /// The one from which it is within the tolerance. Level 0 has none.
    pub tolerated_size: Option<f32>,
}

impl AuditReport {
    pub(super) fn new(mut assets: Vec<AssetAudit>, settings: &Settings) -> Self {
        assets.sort_by(|a, b| {
            let by_saving = || b.saved_triangles().total_cmp(&a.saved_triangles());
            b.severity().cmp(&a.severity()).then_with(by_saving).then_with(|| a.input.cmp(&b.input))
        });
        let mut totals = Totals { assets: assets.len(), ..Totals::default() };
        for asset in &assets {
            totals.failing += usize::from(asset.is_failing());
            totals.fixed += usize::from(asset.fixed.as_ref().is_some_and(|own| !own.is_failing()));
            totals.triangles += asset.triangles;
            for finding in &asset.findings {
                *totals.findings.entry(name_of(finding.diagnostic.code)).or_default() += 1;
            }
        }
        let sum = |of: fn(&AssetAudit) -> f32| assets.iter().map(of).fold(0.0, |a, b| a + b);
        totals.saving = sum(AssetAudit::saved_triangles) / sum(|own| own.mean_triangles).max(1.0);
        let select = &settings.select;
        Self { assets, totals, display: select.threshold_display, tolerance_px: select.tau_px }
    }

    /// The assets that still have a finding of this severity or worse, after any fix.
    pub fn count_at_least(&self, severity: Severity) -> usize {
        let outcomes = self.assets.iter().map(|asset| asset.fixed.as_deref().unwrap_or(asset));
        outcomes.filter(|asset| asset.severity() >= severity).count()
    }
}

impl AssetAudit {
    pub(super) fn of(model: &MeasuredModel, settings: &Settings, budgets: &[Budget]) -> Self {
        let mut asset = Self { files: model.asset.model.files.clone(), ..Self::default() };
        let materials = MaterialSamplers::new(&model.asset.model);
        let mut mended_triangles = 0.0;
        for (index, (object, chain)) in
            model.objects.iter().zip(model.asset.lods.chains()).enumerate()
        {
            let findings = judge::findings(model, &materials, index, settings, budgets);
            let [now, mended] = proposal::mean_triangles(object, &findings, settings, budgets);
            asset.mean_triangles += now;
            mended_triangles += mended;
            asset.findings.extend(findings);
            asset.triangles += (object.levels[0].triangles * object.placements) as u64;
            let sizes = [LARGEST_SIZE, SizeRange::of(object, settings).smallest];
            if object.size_times_distance / LARGEST_SIZE > asset.distances[0] {
                asset.distances = sizes.map(|size| object.size_times_distance / size);
            }
            asset.levels.extend(object.own_levels().iter().enumerate().map(|(level, facts)| {
                LevelAudit {
                    object: object.name.clone(),
                    level,
                    origin: chain.levels[level].origin,
                    triangles: facts.triangles,
                    cost: facts.cost,
                    joints: facts.joints,
                    visible_error: facts.visible_error,
                    screen_size: object
                        .stated_sizes
                        .as_ref()
                        .map(|sizes| sizes[level])
                        .filter(|_| level > 0),
                    tolerated_size: Some(facts.tolerated_size).filter(|_| level > 0),
                }
            }));
        }
        if asset.mean_triangles > 0.0 {
            asset.saving = (1.0 - mended_triangles / asset.mean_triangles).max(0.0);
        }
        for diagnostic in &model.asset.model.diagnostics {
            asset.add_from_reading(diagnostic.clone());
        }
        asset.findings.sort_by_key(|finding| std::cmp::Reverse(finding.diagnostic.severity));
        asset
    }

    fn add_from_reading(&mut self, diagnostic: Diagnostic) {
        let as_finding = |code, remedy| {
            let own = Diagnostic {
                subject: diagnostic.subject.clone(),
                ..Diagnostic::new(code, &diagnostic)
            };
            Finding::new(own, remedy)
        };
        match diagnostic.code {
            Code::DisplacedLevel => self
                .findings
                .push(as_finding(Code::LevelMismatch, "Put every level where level 0 is")),
            Code::UnreadableLevel => {
                self.findings.push(as_finding(Code::Unreadable, "Export that file again"))
            }
            _ => self.diagnostics.push(diagnostic),
        }
    }

    pub(super) fn unreadable(input: &str, error: &Error) -> Self {
        Self::of_failure(
            input.as_ref(),
            Finding::new(Diagnostic::new(Code::Unreadable, error), "Export it again, or remove it"),
        )
    }

    pub(super) fn not_fixed(input: &Path, error: &Error) -> Self {
        Self::of_failure(
            input,
            Finding::new(Diagnostic::new(Code::NotFixed, error), "Mend that, and fix it again"),
        )
    }

    fn of_failure(input: &Path, finding: Finding) -> Self {
        let mut asset =
            Self { findings: vec![finding], files: vec![input.into()], ..Self::default() };
        asset.set_input(input);
        asset
    }

    /// Names the file everywhere. A stored audit may be of a copy in another folder.
    pub(super) fn set_input(&mut self, input: &Path) {
        self.path = input.into();
        self.input = input.display().to_string();
        let findings = self.findings.iter_mut().map(|finding| &mut finding.diagnostic);
        for diagnostic in findings.chain(&mut self.diagnostics) {
            diagnostic.subject.file = Some(self.input.clone());
        }
    }

    pub(super) fn accept(&mut self, input: &Path, profile: &Profile) {
        for finding in &mut self.findings {
            finding.accept(input, profile);
        }
    }

    pub fn severity(&self) -> Severity {
        self.findings.iter().map(|own| own.diagnostic.severity).max().unwrap_or(Severity::Info)
    }

    pub fn is_failing(&self) -> bool {
        self.severity() > Severity::Info
    }

    pub fn saved_triangles(&self) -> f32 {
        self.saving * self.mean_triangles
    }

    /// The levels of its longest chain.
    pub fn level_count(&self) -> usize {
        self.levels.iter().map(|own| own.level + 1).max().unwrap_or(0)
    }

    /// The codes of its findings that are not accepted, each once.
    pub fn codes(&self) -> Vec<String> {
        let mut codes = Vec::new();
        for finding in self.findings.iter().filter(|finding| !finding.accepted) {
            let code = name_of(finding.diagnostic.code);
            if !codes.contains(&code) {
                codes.push(code);
            }
        }
        codes
    }

    /// The level whose switch most needs a look: of those with the gravest finding, the one that
    /// begins earliest for its error.
    pub fn worst_switch(&self) -> Option<&LevelAudit> {
        let rank = |level: &&LevelAudit| {
            let diagnostics = self.findings.iter().map(|finding| &finding.diagnostic);
            let own = diagnostics.filter(|own| {
                own.subject.object.as_ref() == Some(&level.object)
                    && own.subject.level == Some(level.level)
            });
            let earliness = level.screen_size.zip(level.tolerated_size).map_or(1.0, |(a, b)| a / b);
            // Sizes are not negative, and so sort as their bits do.
            (own.map(|own| own.severity).max(), earliness.to_bits())
        };
        self.levels.iter().filter(|own| own.level > 0).rev().max_by_key(rank)
    }
}
