//! Why a control is disabled: the reason that the change would be refused for.

use crate::app::session::Session;
use crate::render::Gpu;
use crate::settings::{Settings, ViewMode};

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
        settings.check().err().or_else(|| self.gpu.why_unsupported(&settings)).map(capitalised)
    }

    pub fn against_view(&self, mode: ViewMode) -> Option<String> {
        let idle = mode
            .why_idle(self.settings.geometry.kind, self.settings.hlod.enabled)
            .map(|why| capitalised(why.into()));
        idle.or_else(|| self.against(|settings| settings.view.mode = mode))
    }
}

fn capitalised(mut reason: String) -> String {
    reason.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    reason
}
