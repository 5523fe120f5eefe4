//! A simplifier's state apart from its source, so that a later build can go on from it.

use super::Simplifier;
use super::foliage::CardPlacement;
use super::history::CollapseHistory;
use super::reducer::Reducer;
use super::surface::WorkingSurface;
use crate::settings::Quality;

#[derive(Clone)]
pub struct Checkpoint {
    /// Of the solids, and then of any leaf cards.
    reducers: Vec<ReducerState>,
    /// The cards' placements and their coverage error.
    foliage: Option<(Vec<Option<CardPlacement>>, f32)>,
    history: CollapseHistory,
    card_share: f32,
}

#[derive(Clone)]
struct ReducerState {
    surface: WorkingSurface,
    rounds: u32,
    pass_quality: Quality,
}

impl Simplifier<'_> {
    pub fn checkpoint(&self) -> Checkpoint {
        let state = |reducer: &Reducer| ReducerState {
            surface: reducer.surface.clone(),
            rounds: reducer.rounds,
            pass_quality: reducer.pass_quality,
        };
        Checkpoint {
            reducers: self.reducers().map(state).collect(),
            foliage: self.foliage.as_ref().map(|own| (own.placements.clone(), own.error)),
            history: self.history.clone(),
            card_share: self.card_share,
        }
    }

    /// The checkpoint must be of an equal source.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        let of_cards = self.foliage.as_mut().map(|foliage| &mut foliage.reducer);
        let reducers = std::iter::once(&mut self.solid).chain(of_cards);
        for (reducer, state) in reducers.zip(checkpoint.reducers) {
            reducer.surface = state.surface;
            reducer.rounds = state.rounds;
            reducer.pass_quality = state.pass_quality;
        }
        if let Some((foliage, (placements, error))) = self.foliage.as_mut().zip(checkpoint.foliage)
        {
            foliage.placements = placements;
            foliage.error = error;
        }
        self.history = checkpoint.history;
        self.card_share = checkpoint.card_share;
    }
}
