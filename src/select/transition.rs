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
    /// A ghost is laid over the solid picture with this opacity.
    pub ghost: Option<f32>,
}

impl Piece {
    pub const WHOLE: Self = Self { level: 0, morph: 0.0, mask: [0.0, 1.0], ghost: None };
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

    /// The finer piece and, during a fade, the coarser one.
    pub fn pieces(
        &self,
        profile: &Profile,
        style: Transition,
    ) -> impl Iterator<Item = Piece> + use<> {
        let (level, t) = (self.position as usize, self.position.fract());
        let [fine, coarse] = [level, level + 1].map(|level| Piece {
            level,
            mask: [0.0, self.presence],
            ..Piece::WHOLE
        });
        let share =
            if style == Transition::Morph { profile.levels[level].morph_share } else { 0.0 };
        let pieces = match style {
            _ if t == 0.0 => [Some(fine), None],
            Transition::Hard => [Some(fine), None],
            // One of the two is always solid, so nothing behind shows through (Giegl and Wimmer,
            // "Unpopping", 2007).
            Transition::Blend if t < 0.5 => {
                [Some(fine), Some(Piece { ghost: Some(2.0 * t), ..coarse })]
            }
            Transition::Blend => [Some(Piece { ghost: Some(2.0 - 2.0 * t), ..fine }), Some(coarse)],
            _ if t < share => [Some(Piece { morph: t / share, ..fine }), None],
            _ => {
                // The masks share a bound, so each pixel goes to exactly one.
                let border = (t - share) / (1.0 - share) * self.presence;
                [
                    Some(Piece { morph: share.ceil(), mask: [border, self.presence], ..fine }),
                    Some(Piece { mask: [0.0, border], ..coarse }),
                ]
            }
        };
        pieces.into_iter().flatten().filter(|piece| piece.mask[0] < piece.mask[1])
    }
}
