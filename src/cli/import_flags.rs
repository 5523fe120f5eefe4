//! Flags for how model files are interpreted.

use super::flag::apply;
use crate::settings::{Grouping, ImportSettings, LevelFile, UpAxis};

#[derive(clap::Args)]
#[command(next_help_heading = "Import")]
pub struct ImportFlags {
    /// Which of the file's axes points up
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    up: Option<UpAxis>,

    /// Multiply every length by this: 0.001 turns millimetres into metres
    #[arg(long, value_name = "FACTOR", value_parser = ImportSettings::UNIT_SCALE.parser())]
    unit_scale: Option<f32>,

    /// Where an OBJ, PLY or FBX file has no normals, edges sharper than this stay hard
    #[arg(long, value_name = "DEG", value_parser = ImportSettings::CREASE_ANGLE.parser())]
    crease_angle: Option<f32>,

    /// How meshes that are drawn once are made into objects [default: auto]
    #[arg(long)]
    objects: Option<Grouping>,

    /// Take one level from a file. Name the object if there are several. May be repeated
    #[arg(long, value_name = "[OBJECT:]LEVEL=FILE")]
    replace_level: Vec<LevelFile>,
}

impl ImportFlags {
    pub fn apply(self, settings: &mut ImportSettings) {
        apply! {
            self.up => settings.up,
            self.unit_scale => settings.unit_scale,
            self.crease_angle => settings.crease_angle,
            self.objects => settings.objects,
        }
        settings.replace_levels.extend(self.replace_level);
    }
}
