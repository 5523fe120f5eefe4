//! An instance's transition from one level to another.
//!
//! Its level is a real number that moves towards the chosen level. So a reversed choice simply runs
//! the transition backwards, and a long jump passes through every level between.

use glam::FloatExt;

use super::LodInfo;
use crate::settings::Transition;

/// What is kept of an instance from frame to frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InstanceState {
    /// 1.5 is halfway from level 1 to level 2.
    pub fractional_level: f32,
    /// From 0 to 1, as the instance fades in or out at the culling size.
    pub visibility: f32,
    /// What the two values above are moving towards.
    pub choice: LodChoice,
    /// Whether it was in a frustum in the last frame. If not, it takes its choice with no transition.
    pub was_in_view: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LodChoice {
    pub level: u8,
    /// False if the instance is too small to draw, or is dropped to meet a budget.
    pub shown: bool,
}

/// One level of one instance, as it is drawn. During a dither or a blend an instance has two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelDraw {
    pub level: usize,
    /// How far its vertices have moved towards the next level.
    pub morph: f32,
    /// It keeps the pixels whose dither value is in this half-open range.
    pub dither_range: [f32; 2],
    /// The range of dither values whose shadow texels hold this level. It samples no others, so the
    /// two levels of a transition do not shadow each other.
    pub shadow_dither_range: [f32; 2],
    /// If set, it is alpha-blended over the opaque picture with this opacity.
    pub opacity: Option<f32>,
}

impl LevelDraw {
    pub const WHOLE: Self = Self {
        level: 0,
        morph: 0.0,
        dither_range: [0.0, 1.0],
        shadow_dither_range: [0.0, 1.0],
        opacity: None,
    };

    pub fn is_dithered(&self) -> bool {
        self.dither_range != Self::WHOLE.dither_range
            || self.shadow_dither_range != Self::WHOLE.shadow_dither_range
    }
}

impl InstanceState {
    /// The state at rest at a choice, with no transition left to run.
    pub fn settled(choice: LodChoice) -> Self {
        Self {
            fractional_level: choice.level.into(),
            visibility: u8::from(choice.shown).into(),
            choice,
            was_in_view: true,
        }
    }

    pub fn is_settled(&self) -> bool {
        *self == Self::settled(self.choice)
    }

    /// The factor on the culling size: an instance that is shown stays so until it is a little smaller.
    pub fn hysteresis_scale(&self, hysteresis: f32) -> f32 {
        if self.was_in_view && self.choice.shown { 1.0 - hysteresis } else { 1.0 }
    }

    /// Adopts a choice, and moves `step` of a whole transition towards it.
    pub fn advance_towards(&mut self, choice: LodChoice, step: f32) {
        let goal = Self::settled(choice);
        // A jump over several levels passes through them faster.
        let levels_to_go = (goal.fractional_level - self.fractional_level).abs().ceil();
        self.fractional_level =
            self.fractional_level.move_towards(goal.fractional_level, step * levels_to_go);
        self.visibility = self.visibility.move_towards(goal.visibility, step);
        self.choice = choice;
    }

    /// The state that casts the instance's shadow, which is `offset` levels coarser.
    pub fn as_caster(self, lod_info: &LodInfo, offset: u8) -> Self {
        let coarser = self.fractional_level + f32::from(offset);
        Self { fractional_level: coarser.min(lod_info.coarsest() as f32), ..self }
    }

    /// The finer level and, during a dither or a blend, the coarser one.
    pub fn level_draws(
        &self,
        lod_info: &LodInfo,
        style: Transition,
    ) -> impl Iterator<Item = LevelDraw> + use<> {
        let level = self.fractional_level as usize;
        let t = self.fractional_level.fract();
        let whole = [0.0, self.visibility];
        let morph_share =
            if style == Transition::Morph { lod_info.levels[level].morph_share } else { 0.0 };
        let dithered = |level, dither_range| LevelDraw {
            level,
            dither_range,
            shadow_dither_range: dither_range,
            ..LevelDraw::WHOLE
        };
        let draws = if t == 0.0 || style == Transition::Hard {
            [Some(dithered(level, whole)), None]
        } else if t < morph_share {
            [Some(LevelDraw { morph: t / morph_share, ..dithered(level, whole) }), None]
        } else {
            // The two ranges meet at this border, so each pixel goes to exactly one level.
            let border = (t - morph_share) / (1.0 - morph_share) * self.visibility;
            let mut finer = dithered(level, [border, self.visibility]);
            finer.morph = if morph_share > 0.0 { 1.0 } else { 0.0 };
            let mut coarser = dithered(level + 1, [0.0, border]);
            if style == Transition::Blend && !lod_info.levels[level + 1].is_impostor {
                // One of the two levels is always opaque, so nothing behind shows through (Giegl
                // and Wimmer, "Unpopping", 2007).
                finer.dither_range = whole;
                coarser.dither_range = whole;
                let blended = if t < 0.5 { &mut coarser } else { &mut finer };
                blended.opacity = Some(2.0 * t.min(1.0 - t));
            }
            [Some(finer), Some(coarser)]
        };
        draws.into_iter().flatten().filter(|draw| draw.dither_range[0] < draw.dither_range[1])
    }
}
