//! Quadric simplification: a mesh in; a mesh and its collapse map out.
