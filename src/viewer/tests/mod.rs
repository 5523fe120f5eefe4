//! The frame function as a whole.

mod clusters;
mod continuous;
mod controllers;
mod selected_on_gpu;
mod hlod;
mod impostors;
mod light;
mod pictures;
mod studio;
mod terrain;
