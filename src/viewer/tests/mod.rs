//! The frame function as a whole.

mod clusters;
mod continuous;
mod controllers;
mod driven;
mod hlod;
mod impostors;
mod light;
mod pictures;
mod studio;
mod terrain;
