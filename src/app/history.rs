//! The frames that the plots scroll through, and the changes of settings among them.

use std::collections::VecDeque;

use crate::settings::{SelectSettings, Settings, all_settings, name_of};
use crate::viewer::FrameStats;

pub const HISTORY_FRAMES: usize = 240;
/// A setting that changes again within this many frames, as a dragged one does, is marked once.
const FRAMES_A_CHANGE: usize = 10;

#[derive(Default)]
pub struct History {
    /// The frames whose times have arrived, oldest first.
    pub frames: VecDeque<FrameStats>,
    pub changes: VecDeque<Change>,
    /// The settings of the last frame that was drawn.
    settings: Option<Settings>,
}

pub struct Change {
    /// How many frames have arrived since.
    pub age: usize,
    /// The new policy, or the label of the setting.
    pub text: String,
}

impl History {
    /// Marks a change if a frame is about to be drawn with other settings than the last one was.
    pub fn note_settings(&mut self, settings: &Settings) {
        let Some(old) = self.settings.replace(settings.clone()) else { return };
        let mut changed =
            all_settings().filter(|own| own.differs(&old, settings)).map(|own| own.info());
        let text = match changed.find(|info| !info.label.is_empty()) {
            Some(info) if info.id == SelectSettings::policy.info.id => {
                name_of(settings.select.policy)
            }
            Some(info) => info.label.into(),
            None if old.select.objects != settings.select.objects => "Thresholds".into(),
            None => return,
        };
        self.changes.pop_back_if(|last| last.text == text && last.age < FRAMES_A_CHANGE);
        self.changes.push_back(Change { age: 0, text });
    }

    pub fn push(&mut self, stats: FrameStats) {
        self.frames.push_back(stats);
        if self.frames.len() > HISTORY_FRAMES {
            self.frames.pop_front();
        }
        self.changes.retain_mut(|change| {
            change.age += 1;
            change.age < HISTORY_FRAMES
        });
    }

    /// The median time of the last few frames.
    pub fn recent_ms(&self) -> f64 {
        crate::measure::Summary::of(self.frames.iter().rev().take(9).map(|stats| stats.ms)).p50
    }
}
