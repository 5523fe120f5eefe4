//! The frame function as a whole.

mod clusters;
mod continuous;
mod controllers;
mod faults;
mod fixtures;
mod gpu_selection;
mod hlod;
mod impostors;
mod light;
mod pictures;
mod terrain;
