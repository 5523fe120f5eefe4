//! The frame function as a whole.

mod clusters;
mod continuous;
mod controllers;
mod gpu_selection;
mod hlod;
mod impostors;
mod light;
mod pictures;
mod studio;
mod terrain;
