//! An instance's way from one level to another.
//!
//! Its place in the chain is a real number that moves towards the chosen level. So a change of
//! mind simply runs the transition backwards, and a long jump passes through every level between.

use glam::FloatExt;

use super::LodInfo;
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
    /// The same for the texels of a shadow map that hold this level. It looks at no others, so
    /// the two levels of a fade do not shadow each other.
    pub shadow_mask: [f32; 2],
    /// A ghost is laid over the solid picture with this opacity.
    pub ghost: Option<f32>,
}

impl Piece {
    pub const WHOLE: Self =
        Self { level: 0, morph: 0.0, mask: [0.0, 1.0], shadow_mask: [0.0, 1.0], ghost: None };

    pub fn is_masked(&self) -> bool {
        self.mask != Self::WHOLE.mask || self.shadow_mask != Self::WHOLE.shadow_mask
    }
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

    /// The share of its culling size down to which it is shown.
    pub fn leeway(&self, hysteresis: f32) -> f32 {
        if self.seen && self.choice.shown { 1.0 - hysteresis } else { 1.0 }
    }

    /// Moves `progress` of a whole transition towards the choice.
    pub fn advance(&mut self, progress: f32) {
        let goal = Self::settled(self.choice);
        // A long jump hurries through the levels between.
        let levels_to_go = (goal.position - self.position).abs();
        self.position = self.position.move_towards(goal.position, progress * levels_to_go.ceil());
        self.presence = self.presence.move_towards(goal.presence, progress);
    }

    /// Where it stands for the sun, whose casters are `offset` levels coarser.
    pub fn as_caster(self, lod_info: &LodInfo, offset: u8) -> Self {
        Self {
            position: (self.position + f32::from(offset)).min(lod_info.coarsest() as f32),
            ..self
        }
    }

    /// The finer piece and, during a fade, the coarser one.
    pub fn pieces(
        &self,
        lod_info: &LodInfo,
        style: Transition,
    ) -> impl Iterator<Item = Piece> + use<> {
        let (level, t, presence) = (self.position as usize, self.position.fract(), self.presence);
        let share =
            if style == Transition::Morph { lod_info.levels[level].morph_share } else { 0.0 };
        let piece = |level, mask| Piece { level, mask, shadow_mask: mask, ..Piece::WHOLE };
        let pieces = if t == 0.0 || style == Transition::Hard {
            [Some(piece(level, [0.0, presence])), None]
        } else if t < share {
            [Some(Piece { morph: t / share, ..piece(level, [0.0, presence]) }), None]
        } else {
            // The masks share a bound, so each pixel goes to exactly one.
            let border = (t - share) / (1.0 - share) * presence;
            let mut fine = Piece { morph: share.ceil(), ..piece(level, [border, presence]) };
            let mut coarse = piece(level + 1, [0.0, border]);
            if style == Transition::Blend && !lod_info.levels[level + 1].impostor {
                // One of the two is always solid, so nothing behind shows through (Giegl and
                // Wimmer, "Unpopping", 2007).
                (fine.mask, coarse.mask) = ([0.0, presence], [0.0, presence]);
                (if t < 0.5 { &mut coarse } else { &mut fine }).ghost = Some(2.0 * t.min(1.0 - t));
            }
            [Some(fine), Some(coarse)]
        };
        pieces.into_iter().flatten().filter(|piece| piece.mask[0] < piece.mask[1])
    }
}
