//! The frame function as a whole.

mod controllers;
mod pictures;
