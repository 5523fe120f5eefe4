//! What levels are made for: a preset, the players' screen, and the game's own distances.

use clap::ValueEnum;
use egui::{Button, TextEdit, Ui};

use super::setting_row::setting;
use super::widgets::{self, Field, row};
use crate::app::session::Session;
use crate::settings::{FitSettings, Profile, SelectSettings, TargetDisplay, ViewSettings};
use crate::units::significant;

#[derive(Default)]
pub struct TargetsPanel {
    preset_name: String,
    fit_unit: FitUnit,
    /// The switch points as they are being typed. Until then, the current ones are shown.
    fit_list: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum FitUnit {
    /// Distances from the camera, rising
    #[default]
    #[value(name = "m")]
    Metres,
    /// Percentages of the screen's height, falling
    #[value(name = "% of screen")]
    Percent,
}

impl TargetsPanel {
    pub fn presets(&mut self, ui: &mut Ui, session: &mut Session) {
        let settings = &mut session.workspace.settings;
        ui.horizontal_wrapped(|ui| {
            for (name, profile) in &session.presets.entries {
                let mut applied = settings.clone();
                let help = match profile {
                    Ok(profile) => {
                        profile.apply(&mut applied);
                        &profile.description
                    }
                    Err(error) => error,
                };
                let button = Button::new(name).selected(profile.is_ok() && applied == *settings);
                let response = ui.add_enabled(profile.is_ok(), button).on_disabled_hover_text(help);
                if response.on_hover_text(help).clicked() {
                    *settings = applied;
                }
            }
        });
        ui.horizontal(|ui| {
            let field =
                TextEdit::singleline(&mut self.preset_name).hint_text("A name for these settings");
            widgets::name(&ui.add(field.desired_width(200.0)), "Preset name");
            let name = self.preset_name.trim();
            let save = ui.add_enabled(!name.is_empty(), Button::new("Save as a preset"));
            if save.on_disabled_hover_text("Type a name first").clicked() {
                let mut settings = session.workspace.settings.clone();
                let own = session
                    .lod_info()
                    .and_then(|lod_info| settings.chain.plans.remove(&lod_info.name));
                if let Some(plan) = own {
                    settings.chain.adopt_plan(&plan);
                }
                session.messages.report(session.presets.save(name, Profile::of(&settings)));
            }
        });
    }

    pub fn fit(&mut self, ui: &mut Ui, session: &mut Session) {
        let current = session.switches().into_iter().map(|switch| match self.fit_unit {
            FitUnit::Metres => significant(switch.distance),
            FitUnit::Percent => significant(100.0 * switch.screen_size),
        });
        let mut text = self.fit_list.clone().unwrap_or(Vec::from_iter(current).join(", "));
        row("Switch at", "Where your game begins levels 1, 2, ...").show(ui, |ui| {
            let field = ui.add(TextEdit::singleline(&mut text).desired_width(105.0));
            if field.changed() {
                self.fit_list = Some(text.clone());
            }
            ui.spacing_mut().item_spacing.x = 1.0;
            widgets::variants(ui, &mut self.fit_unit, |_| None);
            field
        });
        setting(SelectSettings::draw_distance).show(ui, session);
        let why_no_effect = session.techniques().why_no_effect(&FitSettings::distances);
        let fit = why_no_effect.map_or_else(|| self.parse(&text), |reason| Err(reason.into()));
        let button = ui.add_enabled(fit.is_ok(), Button::new("Fit levels to these"));
        let help =
            "Build the cheapest level that is within the tolerance at each, for every object";
        let settings = &mut session.workspace.settings;
        match fit {
            Ok(fit) if button.on_hover_text(help).clicked() => {
                settings.select.clear_thresholds();
                settings.chain.clear_targets();
                settings.chain.fit = fit;
                settings.chain.levels = None;
                settings.chain.regenerate = !settings.chain.extend;
                self.fit_list = None;
            }
            Err(error) if self.fit_list.is_some() => {
                _ = ui.colored_label(ui.visuals().warn_fg_color, error)
            }
            _ => {}
        }
    }

    fn parse(&self, text: &str) -> Result<FitSettings, String> {
        let words = text.split([',', ';', ' ']).map(|word| word.trim_end_matches(['%', 'm']));
        let number =
            |word: &str| word.parse::<f32>().map_err(|_| format!("{word} is not a number"));
        let values: Vec<_> =
            words.filter(|word| !word.is_empty()).map(number).collect::<Result<_, _>>()?;
        let fit = match self.fit_unit {
            _ if values.is_empty() => return Err("Type a list, such as 10, 30, 80".into()),
            FitUnit::Metres => FitSettings { distances: values, ..FitSettings::default() },
            FitUnit::Percent => {
                let screen_sizes = values.iter().map(|percent| percent / 100.0).collect();
                FitSettings { screen_sizes, ..FitSettings::default() }
            }
        };
        fit.check().map(|()| fit)
    }
}

/// The screen that levels are chosen for, whatever the size of this window.
pub fn display(ui: &mut Ui, session: &mut Session) {
    let settings = &mut session.workspace.settings;
    let old = settings.lod_display();
    let mut display = old;
    let defaults = TargetDisplay::default();
    let size = Field::with_default(&mut display.size, defaults.size);
    row("Players' screen", "Levels are chosen for this screen, whatever the size of this window")
        .size(ui, size, ViewSettings::SIDE_PX);
    let fov = Field::with_default(&mut display.fov_deg, defaults.fov_deg);
    row("Its field of view", "Vertical, as your game's camera has it").slider(
        ui,
        fov,
        ViewSettings::fov_deg.limits(),
        "°",
    );
    if display != old {
        settings.select.target_display =
            Some(display).filter(|own| *own != defaults || settings.view.fov_deg != own.fov_deg);
    }
    setting(SelectSettings::tau_px).show(ui, session);
}
