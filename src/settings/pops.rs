//! How popping is measured, and how much of it is allowed.

use super::{Heading, settings};

settings! {
    #[derive(Copy)]
    pub struct PopSettings in settings.pops, invalidates Nothing {
        /// The most that a switch may score, from 0 for no change that the eye can see to 1 for the strongest.
        max_pop: f32 = 0.05 => range(0.001, 1.0), label("Pop budget");
        /// How many directions each switch is scored from; the tuner takes half as many again.
        directions: u32 = 12 => range(12, 500), flag(Heading::Pops, "--directions N");
    }
}
