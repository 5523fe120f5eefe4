//! An instance's way from one level to another.
//!
//! Its place in the chain is a real number that moves towards the chosen level. So a change of
//! mind simply runs the transition backwards, and a long jump passes through every level between.

use super::Profile;
use crate::settings::Transition;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    /// 1.5 is halfway from level 1 to level 2.
    pub position: f32,
    /// From 0 to 1, as it fades in or out at the culling size.
    pub presence: f32,
    pub choice: Choice,
    /// Whether it was in view last frame. If not, nobody saw the rest, and it starts settled.
    pub seen: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Choice {
    pub level: u8,
    pub shown: bool,
}

/// One level of one instance, as drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub level: usize,
    /// How far its vertices have moved towards the next level.
    pub morph: f32,
    /// It keeps the pixels whose dither value is in this half-open range.
    pub mask: [f32; 2],
}

impl State {
    pub fn settled(choice: Choice) -> Self {
        Self {
            position: choice.level.into(),
            presence: u8::from(choice.shown).into(),
            choice,
            seen: true,
        }
    }

    pub fn is_settled(&self) -> bool {
        *self == Self::settled(self.choice)
    }

    /// Moves `progress` of a whole transition towards the choice.
    pub fn advance(&mut self, progress: f32) {
        let goal = Self::settled(self.choice);
        let towards = |from: f32, to: f32, step: f32| {
            if (to - from).abs() <= step { to } else { from + step.copysign(to - from) }
        };
        // A long jump hurries through the levels between.
        let levels_to_go = (goal.position - self.position).abs();
        self.position = towards(self.position, goal.position, progress * levels_to_go.ceil());
        self.presence = towards(self.presence, goal.presence, progress);
    }

    /// The finer piece and, during a dither, the coarser one. Their masks share a bound, so each
    /// pixel goes to exactly one.
    pub fn pieces(
        &self,
        profile: &Profile,
        style: Transition,
    ) -> impl Iterator<Item = Piece> + use<> {
        let (level, t) = (self.position as usize, self.position.fract());
        let share =
            if style == Transition::Morph { profile.levels[level].morph_share } else { 0.0 };
        let (morph, fade) = match style {
            Transition::Hard => (0.0, 0.0),
            _ if t < share => (t / share, 0.0),
            _ => (share.ceil(), (t - share) / (1.0 - share)),
        };
        let border = fade * self.presence;
        [
            Piece { level, morph, mask: [border, self.presence] },
            Piece { level: level + 1, morph: 0.0, mask: [0.0, border] },
        ]
        .into_iter()
        .filter(|piece| piece.mask[0] < piece.mask[1])
    }
}
