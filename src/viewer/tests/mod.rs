//! The frame function as a whole.

mod controllers;
mod driven;
mod hlod;
mod impostors;
mod light;
mod pictures;
mod studio;
