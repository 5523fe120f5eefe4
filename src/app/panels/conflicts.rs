//! Why a control is disabled: the error that its change would cause.

use crate::app::session::Session;
use crate::settings::Settings;

/// The error that `change` would cause in the settings or on the adapter, as a sentence.
pub fn why_disabled(session: &Session, change: impl FnOnce(&mut Settings)) -> Option<String> {
    let error_in = |settings: &Settings| {
        settings.check().err().or_else(|| session.gpu.why_unsupported(settings))
    };
    let current = &session.workspace.settings;
    let mut changed = current.clone();
    change(&mut changed);
    // An error that is there already is not this change's fault.
    let error = error_in(&changed).filter(|error| error_in(current).as_ref() != Some(error))?;
    Some(capitalised(&error))
}

pub fn capitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}
