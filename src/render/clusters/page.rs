//! A page as the pool holds it. `shaders/clusters/layout.wgsl` describes the words.

use glam::{Vec3, Vec4};

use crate::lod::clusters::{Dag, Group, PageCluster, PageError, PageFormat};
use crate::mesh::{Material, meshopt_positions};

pub const HEADER_WORDS: usize = 9;
/// The cutoff of a cone that faces every way.
const NO_CONE: i8 = i8::MAX;

pub fn format_flags(format: PageFormat) -> u32 {
    u32::from(format.uv_sets) | u32::from(format.tangents) << 2 | u32::from(format.colors) << 3
}

/// An upper bound on the words of a group's page.
pub fn page_words(group: &Group, format: PageFormat) -> u32 {
    let vertex = 4
        + 2 * u32::from(format.uv_sets)
        + u32::from(format.tangents)
        + 2 * u32::from(format.colors);
    group.clusters * HEADER_WORDS as u32 + group.triangles + group.vertices * vertex
}

/// Reads a page and unpacks it. `materials` are those of its model.
pub fn load_page(dag: &Dag, group: usize, materials: &[Material]) -> Result<Vec<u32>, PageError> {
    let clusters = dag.read(group)?;
    let mut words = vec![0; clusters.len() * HEADER_WORDS];
    for (at, PageCluster { mesh, source }) in (0..).step_by(HEADER_WORDS).zip(&clusters) {
        let vertices = &mesh.vertices;
        let material = mesh.parts[0].material;
        let bounds = meshopt::compute_cluster_bounds(
            mesh.triangles.as_flattened(),
            &meshopt_positions(&vertices.positions),
        );
        let is_two_sided = materials.get(material).ok_or(PageError::Damaged)?.double_sided;
        let [x, y, z] = bounds.cone_axis_s8;
        let cutoff = if is_two_sided { NO_CONE } else { bounds.cone_cutoff_s8 };
        let header: [u32; HEADER_WORDS] = [
            bounds.center[0].to_bits(),
            bounds.center[1].to_bits(),
            bounds.center[2].to_bits(),
            bounds.radius.to_bits(),
            bytemuck::cast([x, y, z, cutoff]),
            source.map_or(0, |source| group as u32 - source),
            material as u32,
            mesh.triangles.len() as u32,
            (words.len() - at) as u32,
        ];
        words[at..at + HEADER_WORDS].copy_from_slice(&header);

        words.extend(mesh.triangles.iter().map(|[a, b, c]| a | b << 10 | c << 20));
        for vertex in 0..vertices.len() {
            words.extend(vertices.positions[vertex].to_array().map(f32::to_bits));
            words.push(direction(vertices.normals[vertex], 0.0));
            words.extend(
                vertices.uv_sets.iter().flat_map(|uvs| uvs[vertex].to_array().map(f32::to_bits)),
            );
            words.extend(
                vertices
                    .tangents
                    .get(vertex)
                    .map(|tangent| direction(tangent.truncate(), tangent.w)),
            );
            let color = |colors: &Vec<Vec4>| {
                bytemuck::cast::<_, [u32; 2]>((colors[vertex] * 65_535.0).round().as_u16vec4())
            };
            words.extend(vertices.color_sets.iter().flat_map(color));
        }
    }
    Ok(words)
}

/// Packs three components into ten bits each, and a sign into the top two.
fn direction(direction: Vec3, sign: f32) -> u32 {
    let [x, y, z] = (direction * 511.0).round().to_array().map(|whole| whole as i32 as u32 & 1023);
    x | y << 10 | z << 20 | (sign as i32 as u32) << 30
}
