//! The parts of glTF's JSON that are read.
//!
//! The `gltf` crate refuses a whole file for an empty scene or an animation pointer, and its
//! accessors panic on quantized data, so these are plain structs whose indices are checked in use.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

/// Declares structs whose every field may be absent.
macro_rules! optional {
    ($($item:item)*) => {
        $(#[derive(Default, Deserialize)] #[serde(default, rename_all = "camelCase")] $item)*
    };
}

pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

pub const NEAREST: u32 = 9728;
pub const REPEAT: u32 = 10497;
pub const CLAMP_TO_EDGE: u32 = 33071;
pub const MIRRORED_REPEAT: u32 = 33648;

pub const BASIS_UNIVERSAL: &str = "KHR_texture_basisu";
pub const LIGHTS: &str = "KHR_lights_punctual";
pub const VARIANTS: &str = "KHR_materials_variants";

/// Accessors by attribute name.
pub type Attributes = BTreeMap<String, usize>;

optional! {
    pub struct Document {
        pub asset: Asset,
        pub extensions_used: Vec<String>,
        pub extensions_required: Vec<String>,
        pub scene: Option<usize>,
        pub scenes: Vec<Scene>,
        pub nodes: Vec<Node>,
        pub meshes: Vec<Mesh>,
        pub skins: Vec<Skin>,
        pub animations: Vec<Animation>,
        pub materials: Vec<Material>,
        pub textures: Vec<Texture>,
        pub samplers: Vec<Sampler>,
        pub images: Vec<Image>,
        pub accessors: Vec<Accessor>,
        pub buffer_views: Vec<BufferView>,
        pub buffers: Vec<Buffer>,
        pub cameras: Vec<Arc<Value>>,
        pub extensions: DocumentExtensions,
        pub extras: Value,
    }

    pub struct DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub lights: Lights,
        #[serde(rename = "KHR_materials_variants")]
        pub variants: Variants,
    }

    pub struct Lights {
        pub lights: Vec<Arc<Value>>,
    }

    pub struct Variants {
        pub variants: Vec<Value>,
    }

    pub struct Asset {
        pub version: String,
        pub copyright: Option<String>,
        pub extras: Value,
    }

    pub struct Scene {
        pub name: Option<String>,
        pub extras: Value,
        pub nodes: Vec<usize>,
    }

    pub struct Node {
        pub name: Option<String>,
        pub children: Vec<usize>,
        pub matrix: Option<[f32; 16]>,
        pub translation: [f32; 3],
        pub rotation: Option<[f32; 4]>,
        pub scale: Option<[f32; 3]>,
        pub mesh: Option<usize>,
        pub skin: Option<usize>,
        pub camera: Option<usize>,
        pub weights: Vec<f32>,
        pub extensions: NodeExtensions,
        pub extras: Value,
    }

    pub struct NodeExtensions {
        #[serde(rename = "MSFT_lod")]
        pub lod: Lod,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        pub instancing: Instancing,
        #[serde(rename = "KHR_lights_punctual")]
        pub light: NodeLight,
    }

    pub struct NodeLight {
        pub light: Option<usize>,
    }

    pub struct Lod {
        pub ids: Vec<usize>,
    }

    pub struct Instancing {
        pub attributes: Attributes,
    }

    pub struct Mesh {
        pub name: Option<Arc<str>>,
        pub primitives: Vec<Primitive>,
        pub weights: Vec<f32>,
        pub extras: Arc<Value>,
    }

    pub struct Primitive {
        pub attributes: Attributes,
        pub indices: Option<usize>,
        pub material: Option<usize>,
        pub mode: Option<u32>,
        pub targets: Vec<Attributes>,
        pub extensions: PrimitiveExtensions,
        pub extras: Value,
    }

    pub struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        pub draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants")]
        pub variants: VariantMappings,
    }

    pub struct VariantMappings {
        pub mappings: Vec<VariantMapping>,
    }

    pub struct VariantMapping {
        pub material: usize,
        pub variants: Vec<usize>,
    }

    pub struct Draco {
        pub buffer_view: usize,
        pub attributes: BTreeMap<String, u32>,
    }

    pub struct Skin {
        pub joints: Vec<usize>,
        pub inverse_bind_matrices: Option<usize>,
        pub extras: Value,
    }

    pub struct Animation {
        pub name: Option<String>,
        pub channels: Vec<Channel>,
        pub samplers: Vec<AnimationSampler>,
        pub extras: Value,
    }

    pub struct Channel {
        pub sampler: usize,
        pub target: Target,
    }

    pub struct Target {
        pub node: Option<usize>,
        pub path: String,
    }

    pub struct AnimationSampler {
        pub input: usize,
        pub output: usize,
        pub interpolation: String,
    }

    pub struct Material {
        pub name: Option<String>,
        pub pbr_metallic_roughness: MetallicRoughness,
        pub normal_texture: Option<TextureInfo>,
        pub occlusion_texture: Option<TextureInfo>,
        pub emissive_texture: Option<TextureInfo>,
        pub emissive_factor: [f32; 3],
        pub alpha_mode: String,
        pub alpha_cutoff: Option<f32>,
        pub double_sided: bool,
        pub extras: Value,
        pub extensions: BTreeMap<String, Map<String, Value>>,
    }

    pub struct MetallicRoughness {
        pub base_color_factor: Option<[f32; 4]>,
        pub base_color_texture: Option<TextureInfo>,
        pub metallic_factor: Option<f32>,
        pub roughness_factor: Option<f32>,
        pub metallic_roughness_texture: Option<TextureInfo>,
    }

    pub struct SpecularGlossiness {
        pub diffuse_factor: Option<[f32; 4]>,
        pub diffuse_texture: Option<TextureInfo>,
        pub glossiness_factor: Option<f32>,
        pub specular_glossiness_texture: Option<TextureInfo>,
    }

    pub struct TextureInfo {
        pub index: usize,
        pub tex_coord: usize,
        /// A normal map's scale, or an occlusion map's strength.
        #[serde(alias = "strength")]
        pub scale: Option<f32>,
        pub extensions: TextureInfoExtensions,
    }

    pub struct TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        pub transform: TextureTransform,
    }

    pub struct TextureTransform {
        pub offset: [f32; 2],
        pub rotation: f32,
        pub scale: Option<[f32; 2]>,
        pub tex_coord: Option<usize>,
    }

    pub struct Texture {
        pub sampler: Option<usize>,
        pub source: Option<usize>,
        pub extensions: BTreeMap<String, TextureSource>,
        pub extras: Value,
    }

    pub struct TextureSource {
        pub source: Option<usize>,
    }

    pub struct Sampler {
        pub mag_filter: Option<u32>,
        pub min_filter: Option<u32>,
        pub extras: Value,
        pub wrap_s: u32,
        pub wrap_t: u32,
    }

    pub struct Image {
        pub name: Option<String>,
        pub uri: Option<String>,
        pub buffer_view: Option<usize>,
        pub extras: Value,
    }

    pub struct Accessor {
        pub buffer_view: Option<usize>,
        pub byte_offset: usize,
        pub component_type: u32,
        pub normalized: bool,
        pub count: usize,
        pub r#type: String,
        pub sparse: Option<Sparse>,
    }

    pub struct Sparse {
        pub count: usize,
        pub indices: SparseArray,
        pub values: SparseArray,
    }

    pub struct SparseArray {
        pub buffer_view: usize,
        pub byte_offset: usize,
        pub component_type: u32,
    }

    pub struct BufferView {
        pub buffer: usize,
        pub byte_offset: usize,
        pub byte_length: usize,
        pub byte_stride: usize,
        pub extensions: BufferViewExtensions,
    }

    pub struct BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        pub meshopt: Option<Meshopt>,
    }

    pub struct Meshopt {
        pub buffer: usize,
        pub byte_offset: usize,
        pub byte_length: usize,
        pub byte_stride: usize,
        pub count: usize,
        pub mode: String,
        pub filter: String,
    }

    pub struct Buffer {
        pub uri: Option<String>,
        pub byte_length: usize,
    }

    /// What lodscope's exports state under `extras.lodscope` on a level 0 node.
    pub struct OwnExtras {
        /// The nodes that name one object are parts of it, and switch together.
        pub object: Option<String>,
        /// The node's size over the object's, by which its coverage values were multiplied.
        pub share: Option<f64>,
        pub errors: Vec<f32>,
    }
}
