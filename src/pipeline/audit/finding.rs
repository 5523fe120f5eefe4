//! A fault that an audit has found, with its evidence and its remedy.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::settings::Profile;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Its message is the evidence.
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub remedy: String,
    /// Whether the profile accepts it, which makes its severity `info`.
    pub accepted: bool,
}

impl Finding {
    pub fn new(diagnostic: Diagnostic, remedy: impl Into<String>) -> Self {
        Self { diagnostic, remedy: remedy.into(), accepted: false }
    }

    pub fn is(&self, code: Code, level: usize) -> bool {
        self.diagnostic.code == code && self.diagnostic.subject.level == Some(level)
    }

    /// Marks it as accepted, if the profile accepts its code for this model.
    pub fn accept(&mut self, input: &Path, profile: &Profile) {
        if profile.accept.iter().any(|entry| entry.covers(self.diagnostic.code, input)) {
            self.accepted = true;
            self.diagnostic.severity = Severity::Info;
        }
    }
}
