//! Flags for how model files are interpreted.

use crate::settings::{Grouping, ImportSettings, LevelFile, UpAxis};

#[derive(clap::Args)]
#[command(next_help_heading = "Import")]
pub struct ImportFlags {
    /// Which of the file's axes points up
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    up: Option<UpAxis>,

    /// Multiply every length by this: 0.001 turns millimetres into metres
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true, value_parser = ImportSettings::UNIT_SCALE.parser())]
    unit_scale: Option<f32>,

    /// Where an OBJ, PLY or FBX file has no normals, edges sharper than this stay hard
    #[arg(long, value_name = "DEG", allow_negative_numbers = true, value_parser = ImportSettings::CREASE_ANGLE.parser())]
    crease_angle: Option<f32>,

    /// How meshes that are drawn once are made into objects [default: auto]
    #[arg(long)]
    objects: Option<Grouping>,

    /// Take one level from a file. Name the object if the model has several. May be repeated
    #[arg(long, value_name = "[OBJECT:]LEVEL=FILE")]
    replace_level: Vec<LevelFile>,
}

impl ImportFlags {
    pub fn apply(self, settings: &mut ImportSettings) {
        settings.up = self.up.unwrap_or(settings.up);
        settings.unit_scale = self.unit_scale.unwrap_or(settings.unit_scale);
        settings.crease_angle = self.crease_angle.unwrap_or(settings.crease_angle);
        settings.objects = self.objects.unwrap_or(settings.objects);
        settings.replace_levels.extend(self.replace_level);
    }
}
