//! Distances between surfaces.
