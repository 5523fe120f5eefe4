//! The wgpu passes, whose WGSL is in `shaders/`.
//!
//! [`Renderer`] records a frame's passes. It knows techniques only through the [`Draw`] trait.
//!
//! Depth is reversed, with 0 at infinity. Shaders write linear light to an sRGB target.

pub mod adapters;
mod backdrop;
mod bindings;
mod buffers;
mod capabilities;
pub mod clusters;
mod compare;
mod depth_pyramid;
mod draw;
mod environment;
#[cfg(test)]
pub mod fault;
mod frame;
mod geometry;
mod gpu;
mod gpu_selector;
mod ground_maps;
mod impostor;
mod impostor_atlas;
mod impostor_baker;
mod instance_buffer;
mod materials;
mod mesh_shader;
pub mod pipeline_cache;
mod pipeline_key;
mod pipelines;
mod progressive;
mod renderer;
mod resources;
mod shaders;
mod shadows;
mod subdivide;
mod surface;
mod targets;
mod terrain;
#[cfg(test)]
mod tests;
mod timestamps;

pub use buffers::ReadbackQueue;
pub use depth_pyramid::DepthPyramid;
pub use draw::{Draw, FrameContext, FrameKind, GpuSelection};
pub use frame::level_color;
pub use gpu::{Gpu, GpuError};
pub use gpu_selector::GpuSelector;
pub use impostor_baker::ImpostorBaker;
pub use instance_buffer::InstanceBuffer;
pub use renderer::Renderer;
pub use resources::Resources;
pub use surface::BucketEncoder;
pub use timestamps::{GpuTime, PASS_NAMES};
