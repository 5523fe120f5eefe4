//! Warnings as values: a stable code, a severity, a subject and a message.

mod code;

use std::fmt::{self, Display};
use std::path::Path;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

pub use code::Code;

/// Something that the user should know, and that does not stop the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    /// One sentence for a person, without a full stop. It names its subject.
    pub message: String,
    pub subject: Subject,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Nothing needs to be mended.
    Info,
    /// The result may differ from what was meant.
    Warning,
    /// Part of the result is missing, because a file is damaged or the work failed.
    Error,
}

/// What a diagnostic is about, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub material: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animation: Option<String>,
    /// The setting's key in a workspace file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setting: Option<String>,
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Display) -> Self {
        Self {
            code,
            severity: code.severity(),
            message: message.to_string(),
            subject: Subject::default(),
        }
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: &Path) -> Self {
        self.subject.file.get_or_insert_with(|| file.display().to_string());
        self
    }

    pub fn object(mut self, name: &str) -> Self {
        self.subject.object = Some(name.into());
        self
    }

    pub fn level(mut self, level: usize) -> Self {
        self.subject.level = Some(level);
        self
    }

    pub fn material(mut self, name: &str) -> Self {
        self.subject.material = Some(name.into());
        self
    }

    pub fn texture(mut self, name: &str) -> Self {
        self.subject.texture = Some(name.into());
        self
    }

    pub fn animation(mut self, name: &str) -> Self {
        self.subject.animation = Some(name.into());
        self
    }

    pub fn setting(mut self, key: &str) -> Self {
        self.subject.setting = Some(key.into());
        self
    }

    /// Begins the message with `prefix` and a colon, to tell one file's diagnostics from another's.
    pub fn prefixed(self, prefix: impl Display) -> Self {
        Self { message: format!("{prefix}: {}", self.message), ..self }
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

pub fn messages<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    diagnostics.into_iter().map(|diagnostic| diagnostic.message.clone()).collect()
}

/// Serialises a report's flattened field as two keys: `warnings`, which has only the messages, and
/// `diagnostics`.
pub fn serialize_with_warnings<S: Serializer>(
    diagnostics: &[Diagnostic],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut keys = serializer.serialize_struct("Diagnostics", 2)?;
    keys.serialize_field("warnings", &messages(diagnostics))?;
    keys.serialize_field("diagnostics", diagnostics)?;
    keys.end()
}
