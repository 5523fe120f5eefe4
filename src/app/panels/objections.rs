//! Why a control is disabled: the reason that the change would be refused for.

use crate::app::session::Session;
use crate::render::Gpu;
use crate::settings::Settings;

pub struct Objections {
    settings: Settings,
    gpu: Gpu,
}

impl Objections {
    pub fn new(session: &Session) -> Self {
        Self { settings: session.workspace.settings.clone(), gpu: session.gpu.clone() }
    }

    pub fn against(&self, change: impl FnOnce(&mut Settings)) -> Option<String> {
        let mut settings = self.settings.clone();
        change(&mut settings);
        let mut reason = settings.check().err().or_else(|| self.gpu.refusal(&settings))?;
        reason.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        Some(reason)
    }
}
