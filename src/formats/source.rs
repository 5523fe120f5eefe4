//! The form that every reader produces: a file's nodes and the meshes that they draw.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;
use std::rc::Rc;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::error::{Fault, invalid, quoted};
use super::images::ImageDecoder;
use super::inputs::Inputs;
use super::limits;
use crate::diagnostic::Code;
use crate::mesh::{Joint, Material, Mesh, Model, Node, Part};
use crate::settings::{ImportSettings, UpAxis};

/// A reader's [`Part::material`] where the file gives none.
pub const NO_MATERIAL: usize = usize::MAX;

/// The name of the materials that stand in for [`NO_MATERIAL`].
pub const DEFAULT_MATERIAL: &str = "default";

/// The albedo where a file gives none. White would burn out in sunlight and hide the shape.
pub const PLAIN_GREY: f32 = 0.4;

/// A model file as its format describes it, before it is assembled into objects.
pub struct SourceFile<'a> {
    pub settings: &'a ImportSettings,
    pub inputs: Inputs,
    pub image_decoder: ImageDecoder,
    /// The model so far. Readers fill in its materials, images and rig; its objects are assembled
    /// later from `draws`.
    pub model: Model,
    pub draws: Vec<Draw>,
    /// For each skin, its joints with their inverse bind matrices.
    pub skins: Vec<Vec<Joint>>,
    pub chains: Vec<AuthoredChain>,
    /// The matrices of nodes that have them, since a [`Node`] cannot hold shear.
    pub node_matrices: FxHashMap<usize, Affine3A>,
    /// The root node that applies the user's up axis and unit scale, if those are not the defaults.
    pub root: Option<usize>,
    chain_of_object: FxHashMap<String, usize>,
    stored_triangles: usize,
}

/// A mesh in its own space, which any number of nodes may draw.
#[derive(Clone)]
pub struct Geometry {
    pub name: String,
    pub mesh: Mesh,
}

/// One node's use of a mesh.
pub struct Draw {
    pub node: usize,
    pub geometry: Rc<Geometry>,
    pub skin: Option<usize>,
    /// The instance transforms, relative to the node, if it draws the mesh many times.
    pub instances: Option<Rc<[Affine3A]>>,
    pub level: Option<ChainLevel>,
}

/// The authored chain and level that a draw belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ChainLevel {
    /// An index into [`SourceFile::chains`].
    pub chain: usize,
    pub level: usize,
}

/// An LOD chain that the file declares, by `MSFT_lod`, an FBX `LodGroup` or node names.
#[derive(Default)]
pub struct AuthoredChain {
    pub name: String,
    /// The node that places the whole chain. A chain without one is never treated as an instance of
    /// another.
    pub node: Option<usize>,
    /// Whether the coarse levels are ordinary nodes of the scene, which a reader without LOD
    /// support would draw too.
    pub all_in_scene: bool,
    pub screen_coverage: Vec<f32>,
    /// Where each coarse level begins, if the file gives that in place of coverage.
    pub distances: Vec<f32>,
    pub errors: Vec<f32>,
}

impl Draw {
    pub fn new(node: usize, geometry: Rc<Geometry>) -> Self {
        Self { node, geometry, skin: None, instances: None, level: None }
    }

    pub fn copies(&self) -> usize {
        self.instances.as_ref().map_or(1, |instances| instances.len())
    }
}

impl<'a> SourceFile<'a> {
    pub fn new(path: &Path, settings: &'a ImportSettings) -> Self {
        let mut inputs = Inputs::new(path);
        inputs.texture_links.clone_from(&settings.relink_textures);
        let mut model = Model { name: inputs.model_name(), ..Model::default() };
        let rotation = match settings.up {
            UpAxis::Auto | UpAxis::Y => Quat::IDENTITY,
            UpAxis::X => Quat::from_rotation_z(FRAC_PI_2),
            UpAxis::Z => Quat::from_rotation_x(-FRAC_PI_2),
        };
        let scale = Vec3::splat(settings.unit_scale);
        if (rotation, scale) != (Quat::IDENTITY, Vec3::ONE) {
            let name = "axes and units".into();
            model.rig.nodes.push(Node { name, rotation, scale, ..Node::default() });
        }
        Self {
            settings,
            inputs,
            image_decoder: ImageDecoder::default(),
            root: (!model.rig.nodes.is_empty()).then_some(0),
            model,
            draws: Vec::new(),
            skins: Vec::new(),
            chains: Vec::new(),
            node_matrices: FxHashMap::default(),
            chain_of_object: FxHashMap::default(),
            stored_triangles: 0,
        }
    }

    /// Adds a node after its parent, and returns its index.
    pub fn add_node(&mut self, node: Node) -> Result<usize, Fault> {
        let nodes = &mut self.model.rig.nodes;
        limits::NODES.check(nodes.len() + 1)?;
        if !node.parent_from_node().is_finite() {
            return Err(invalid!(
                "node {} has a transform that is NaN or infinite",
                quoted(&node.name)
            ));
        }
        nodes.push(Node { parent: node.parent.or(self.root), ..node });
        Ok(nodes.len() - 1)
    }

    /// A node's local transform, with any shear that the file gave it.
    pub fn parent_from_node(&self, node: usize) -> Affine3A {
        let matrix = self.node_matrices.get(&node).copied();
        matrix.unwrap_or_else(|| self.model.rig.nodes[node].parent_from_node())
    }

    /// Adds a chain, and returns its index. Chains of one `object`, which an export has spread over
    /// several nodes, become one again.
    pub fn add_chain(&mut self, chain: AuthoredChain, object: Option<String>) -> usize {
        let next = self.chains.len();
        let Some(name) = object else {
            self.chains.push(chain);
            return next;
        };
        let index = *self.chain_of_object.entry(name.clone()).or_insert(next);
        match self.chains.get_mut(index) {
            // A node's last switch may be delayed, so the earliest of all is the object's.
            Some(first) => {
                for (own, other) in first.screen_coverage.iter_mut().zip(chain.screen_coverage) {
                    *own = own.max(other);
                }
            }
            None => self.chains.push(AuthoredChain { name, node: None, ..chain }),
        }
        index
    }

    /// Draws a mesh once, at a node of its own.
    pub fn add_named_mesh(&mut self, name: &str, mesh: Mesh) -> Result<(), Fault> {
        let geometry = self.add_geometry(name, mesh)?;
        let node = self.add_node(Node { name: name.into(), ..Node::default() })?;
        self.draws.push(Draw::new(node, geometry));
        Ok(())
    }

    /// Validates a mesh, and fills in missing materials and tangents. Its materials must have been
    /// added already.
    pub fn add_geometry(&mut self, name: &str, mut mesh: Mesh) -> Result<Rc<Geometry>, Fault> {
        self.stored_triangles += mesh.triangles.len();
        limits::TRIANGLES.check(self.stored_triangles)?;
        let offsets = mesh.vertices.blend_shapes.iter().flat_map(|shape| &shape.positions);
        if !mesh.vertices.positions.iter().chain(offsets).all(|position| position.is_finite()) {
            return Err(invalid!("mesh {} has a position that is NaN or infinite", quoted(name)));
        }
        if sanitize_attributes(&mut mesh) {
            self.inputs.warn(
                Code::NonFiniteAttribute,
                "normals, UVs or colours that are NaN or infinite were reset",
            );
        }
        mesh.parts.retain(|part| !part.triangles.is_empty());
        for index in 0..mesh.parts.len() {
            let part = &mesh.parts[index];
            if part.material == NO_MATERIAL {
                mesh.parts[index].material = self.default_material(is_colored(&mesh, part));
            }
        }
        mesh.compute_missing_tangents(&self.model.materials);
        Ok(Rc::new(Geometry { name: name.into(), mesh }))
    }

    /// The index of the default material. It is white under vertex colours, since any grey would
    /// darken them.
    fn default_material(&mut self, colored: bool) -> usize {
        let base_color = Vec3::splat(if colored { 1.0 } else { PLAIN_GREY }).extend(1.0);
        let plain = Material { name: DEFAULT_MATERIAL.into(), base_color, ..Material::default() };
        let materials = &mut self.model.materials;
        materials.iter().rposition(|material| *material == plain).unwrap_or_else(|| {
            materials.push(plain);
            materials.len() - 1
        })
    }
}

fn is_colored(mesh: &Mesh, part: &Part) -> bool {
    let mut vertices = mesh.triangles[part.triangles.clone()].as_flattened().iter();
    let colors = mesh.vertices.color_sets.first();
    colors.is_some_and(|colors| vertices.any(|&vertex| colors[vertex as usize] != Vec4::ONE))
}

/// Makes directions unit vectors and all values finite. Returns whether any were not finite.
fn sanitize_attributes(mesh: &mut Mesh) -> bool {
    fn reset<'a, T: Copy + 'a>(
        values: impl IntoIterator<Item = &'a mut T>,
        is_finite: impl Fn(T) -> bool,
        neutral: T,
    ) -> usize {
        values.into_iter().filter(|value| !is_finite(**value)).map(|value| *value = neutral).count()
    }
    let vertices = &mut mesh.vertices;
    let shapes = vertices.blend_shapes.iter_mut();
    let offsets = shapes.flat_map(|shape| shape.normals.iter_mut().chain(&mut shape.tangents));
    let resets = reset(vertices.normals.iter_mut().chain(offsets), Vec3::is_finite, Vec3::ZERO)
        + reset(vertices.uv_sets.iter_mut().flatten(), Vec2::is_finite, Vec2::ZERO)
        + reset(vertices.color_sets.iter_mut().flatten(), Vec4::is_finite, Vec4::ONE);
    for normal in &mut vertices.normals {
        *normal = normal.normalize_or_zero();
    }
    for tangent in &mut vertices.tangents {
        let sign = if tangent.w < 0.0 { -1.0 } else { 1.0 };
        *tangent = tangent.truncate().try_normalize().map_or(Vec4::ZERO, |unit| unit.extend(sign));
    }
    vertices.normalize_influences();
    resets > 0
}
