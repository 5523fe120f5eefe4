//! The row of a declared setting. Its label, tooltip, range and reset come from the declaration,
//! and its control from its type. It is disabled where the setting would have no effect under the
//! techniques in use, and so is any value that would be an error.

use egui::{Response, Ui};
use glam::UVec2;

use super::conflicts;
use super::widgets::{Field, Row, row};
use crate::app::session::Session;
use crate::settings::{Choice, Setting, Settings, Value};

pub struct SettingRow<T: Value> {
    setting: Setting<T>,
    why_disabled: Option<String>,
    shortcut: Option<&'static str>,
    has_reset: bool,
    setter: Option<fn(&mut Settings, T)>,
}

pub fn setting<T: Control>(setting: Setting<T>) -> SettingRow<T> {
    SettingRow { setting, why_disabled: None, shortcut: None, has_reset: true, setter: None }
}

impl<T: Control> SettingRow<T> {
    pub fn only_if(self, applies: bool, otherwise: &str) -> Self {
        self.unless((!applies).then(|| otherwise.into()))
    }

    /// Disables the row if there is a `reason`. The first reason is the one that is shown.
    pub fn unless(self, reason: Option<String>) -> Self {
        Self { why_disabled: self.why_disabled.or(reason), ..self }
    }

    /// Names in the tooltip the keys that also change the setting.
    pub fn shortcut(self, keys: &'static str) -> Self {
        Self { shortcut: Some(keys), ..self }
    }

    pub fn without_reset(self) -> Self {
        Self { has_reset: false, ..self }
    }

    /// Makes a change through `setter`, for a setting that takes others along with it.
    pub fn set_with(self, setter: fn(&mut Settings, T)) -> Self {
        Self { setter: Some(setter), ..self }
    }

    pub fn show(self, ui: &mut Ui, session: &mut Session) {
        let tooltip = self.tooltip();
        let why_no_effect = session.techniques().why_no_effect(&self.setting).map(String::from);
        let row = row(self.setting.info.label, &tooltip)
            .unless(why_no_effect)
            .unless(self.why_disabled.clone());

        let old = (self.setting.get)(&session.workspace.settings).clone();
        let mut value = old.clone();
        let default = self.has_reset.then(|| self.setting.default_value());
        let conflict =
            |value| conflicts::why_disabled(session, |settings| self.set(settings, value));
        T::show(ui, row, Field { value: &mut value, default }, &self.setting, conflict);
        if value != old {
            self.set(&mut session.workspace.settings, value);
        }
    }

    fn tooltip(&self) -> String {
        let info = &self.setting.info;
        let mut tooltip = info.help().to_owned();
        if let Some(keys) = self.shortcut {
            tooltip += &format!(" ({keys})");
        }
        if let Some(default) = info.default_text {
            tooltip += &format!(". Default: {default}");
        }
        tooltip
    }

    fn set(&self, settings: &mut Settings, value: T) {
        match self.setter {
            Some(setter) => setter(settings, value),
            None => *(self.setting.get_mut)(settings) = value,
        }
    }
}

/// A type of setting that has a control.
pub trait Control: Value {
    /// `conflict` gives the error that a value would cause.
    fn show(
        ui: &mut Ui,
        row: Row,
        field: Field<Self>,
        setting: &Setting<Self>,
        conflict: impl Fn(Self) -> Option<String>,
    ) -> Response;
}

impl<T: Choice> Control for T {
    fn show(
        ui: &mut Ui,
        row: Row,
        field: Field<Self>,
        _: &Setting<Self>,
        conflict: impl Fn(Self) -> Option<String>,
    ) -> Response {
        row.choice_among(ui, field, conflict)
    }
}

impl Control for bool {
    fn show(
        ui: &mut Ui,
        row: Row,
        field: Field<Self>,
        _: &Setting<Self>,
        conflict: impl Fn(Self) -> Option<String>,
    ) -> Response {
        row.unless(conflict(!*field.value)).check(ui, field)
    }
}

impl Control for Option<UVec2> {
    fn show(
        ui: &mut Ui,
        row: Row,
        field: Field<Self>,
        setting: &Setting<Self>,
        _: impl Fn(Self) -> Option<String>,
    ) -> Response {
        let limits = setting.limits();
        let side = setting.suggestion.unwrap_or(limits.min);
        row.optional_size(ui, field.value, UVec2::splat(side), limits)
    }
}

/// A number is a slider, and an optional one has a tick box too.
macro_rules! numeric_controls {
    ($($number:ty),+) => {$(
        impl Control for $number {
            fn show(
                ui: &mut Ui,
                row: Row,
                field: Field<Self>,
                setting: &Setting<Self>,
                _: impl Fn(Self) -> Option<String>,
            ) -> Response {
                row.slider(ui, field, setting.limits(), setting.info.unit)
            }
        }

        impl Control for Option<$number> {
            fn show(
                ui: &mut Ui,
                row: Row,
                field: Field<Self>,
                setting: &Setting<Self>,
                _: impl Fn(Self) -> Option<String>,
            ) -> Response {
                let limits = setting.limits();
                row.optional(ui, field, setting.suggestion.unwrap_or(limits.min), limits, setting.info.unit)
            }
        }
    )+};
}

numeric_controls!(f32, u32, usize);
