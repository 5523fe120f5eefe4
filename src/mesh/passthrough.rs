//! What a file holds that is neither drawn nor simplified, and that exports pass on. JSON values
//! are in glTF's terms, and null where the file has none.

use std::sync::Arc;

use serde_json::Value;

use super::{Material, Mesh, Texture, TextureSlot};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FilePassthrough {
    /// Where downloads state their author and licence.
    pub asset_extras: Value,
    pub root_extras: Value,
    pub scene_name: Option<String>,
    pub scene_extras: Value,
    /// The entries of `KHR_materials_variants`, in their order.
    pub variants: Vec<Value>,
}

/// The values are shared, since many nodes may refer to one mesh, camera or light.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePassthrough {
    /// The author's own properties.
    pub extras: serde_json::Map<String, Value>,
    pub mesh_name: Option<Arc<str>>,
    pub mesh_extras: Option<Arc<Value>>,
    pub camera: Option<Arc<Value>>,
    /// An entry of `KHR_lights_punctual`.
    pub light: Option<Arc<Value>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MaterialPassthrough {
    pub extras: Value,
    pub variants: Vec<MaterialVariant>,
    pub missing_textures: Vec<MissingTexture>,
}

/// The material that takes another's place under a named variant of the model.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialVariant {
    pub name: String,
    pub material: Arc<Material>,
}

/// A texture whose file could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct MissingTexture {
    pub slot: TextureSlot,
    /// The file's path, as the model gives it.
    pub reference: String,
    /// How it is to be sampled. Its `image` means nothing.
    pub sampling: Texture,
}

impl MissingTexture {
    /// The reference as a relative path. Of an absolute one, which is its author's, only the file's
    /// name is left.
    pub fn relative_path(&self) -> String {
        let path = self.reference.replace('\\', "/");
        let is_absolute = path.starts_with('/') || path.contains(':');
        if is_absolute { path.rsplit('/').next().unwrap_or_default().into() } else { path }
    }
}

/// A mesh that its name marks as a collider, an occluder or a navigation mesh.
#[derive(Clone, Debug)]
pub struct HelperMesh {
    /// An index into [`super::Rig::nodes`].
    pub node: usize,
    /// The mesh in the node's space.
    pub mesh: Arc<Mesh>,
}
