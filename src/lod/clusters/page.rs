//! The page codec, which compresses one group's clusters.
//!
//! A page is a sequence of streams, each preceded by its length: the clusters' headers, their
//! indices, and then one for each attribute. Attributes are quantised to integers and packed by
//! meshoptimizer's codecs.

use bytemuck::{Pod, Zeroable};
use glam::{I16Vec4, IVec2, IVec3, U16Vec4, Vec4};
use serde::{Deserialize, Serialize};

use super::{CLUSTER_TRIANGLES, Dag, DagInfo};
use crate::mesh::{Mesh, Part, Vertices};

/// The quantisation of normals and tangents: ten bits a component, which is a tenth of a degree.
const DIRECTION_STEPS: f32 = 511.0;
/// The quantisation of UVs: a sixteenth of a texel of a 4K map.
const UV_STEPS: f32 = 65_536.0;
const COLOR_STEPS: f32 = 4095.0;
/// The version of meshoptimizer's vertex codec, and its compression level.
const VERTEX_CODEC: (i32, i32) = (1, 3);

/// The attributes that a page's vertices have besides positions and normals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageFormat {
    pub uv_sets: u8,
    pub tangents: bool,
    pub colors: bool,
}

#[derive(Clone, Debug)]
pub struct PageCluster {
    /// The cluster's triangles, in a single part.
    pub mesh: Mesh,
    /// The group whose simplification made this cluster. The finest clusters have none.
    pub source: Option<u32>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    /// The source group's index plus one, or 0 for none.
    source: u32,
    material: u32,
    vertices: u16,
    triangles: u16,
}

impl PageFormat {
    /// The number of UV sets that the renderer uses.
    pub const MAX_UV_SETS: u8 = 2;

    pub fn of(vertices: &Vertices) -> Self {
        Self {
            uv_sets: vertices.uv_sets.len().min(Self::MAX_UV_SETS.into()) as u8,
            tangents: !vertices.tangents.is_empty(),
            colors: !vertices.color_sets.is_empty(),
        }
    }
}

pub fn encode<'a>(clusters: impl Iterator<Item = &'a PageCluster>, summary: &DagInfo) -> Vec<u8> {
    let mut all = Mesh::default();
    let mut headers = Vec::new();
    let mut page = Vec::new();
    for PageCluster { mesh, source } in clusters {
        all.append(mesh);
        headers.push(Header {
            source: source.map_or(0, |source| source + 1),
            material: mesh.parts[0].material as u32,
            vertices: mesh.vertices.len() as u16,
            triangles: mesh.triangles.len() as u16,
        });
    }
    let Vertices { positions, normals, tangents, uv_sets, color_sets, .. } = &all.vertices;
    let direction = |v: Vec4| (v * DIRECTION_STEPS).round().as_i16vec4();
    let normal =
        |vertex: usize| normals.get(vertex).map_or(Vec4::ZERO, |normal| normal.extend(0.0));
    let mut streams = vec![
        bytemuck::cast_slice(&headers).to_vec(),
        meshopt::encode_index_buffer(all.triangles.as_flattened(), positions.len())
            .expect("it has room"),
        pack(positions.iter().map(|&position| (position / summary.grid_step).round().as_ivec3())),
        pack((0..positions.len()).map(normal).map(direction)),
    ];
    let format = summary.format;
    let uv_sets = uv_sets.iter().take(format.uv_sets.into());
    streams
        .extend(uv_sets.map(|uvs| pack(uvs.iter().map(|&uv| (uv * UV_STEPS).round().as_ivec2()))));
    streams.extend(format.tangents.then(|| pack(tangents.iter().copied().map(direction))));
    let color =
        |&color: &Vec4| (color.clamp(Vec4::ZERO, Vec4::ONE) * COLOR_STEPS).round().as_u16vec4();
    streams.extend(format.colors.then(|| pack(color_sets[0].iter().map(color))));
    for stream in streams {
        page.extend((stream.len() as u32).to_le_bytes().into_iter().chain(stream));
    }
    page
}

fn pack<T>(values: impl Iterator<Item = T>) -> Vec<u8> {
    let (version, effort) = VERTEX_CODEC;
    meshopt::encode_vertex_buffer_level(&values.collect::<Vec<_>>(), effort, Some(version))
        .expect("it has room")
}

/// Decodes the page of group `number`. Returns `None` if it disagrees with itself or with the DAG's
/// directory.
pub fn decode(mut page: &[u8], dag: &Dag, number: usize) -> Option<Vec<PageCluster>> {
    let group = &dag.groups[number];
    let DagInfo { grid_step, format, .. } = dag.summary;
    let mut stream = || {
        let length = u32::from_le_bytes(page.split_off(..4)?.try_into().ok()?);
        page.split_off(..length as usize)
    };
    let headers =
        stream()?.chunks_exact(size_of::<Header>()).map(bytemuck::pod_read_unaligned::<Header>);
    let indices: Vec<u32> =
        meshopt::decode_index_buffer(stream()?, 3 * group.triangles as usize).ok()?;

    fn unpack<T: Clone + Default, U>(
        stream: Option<&[u8]>,
        count: u32,
        value: impl Fn(T) -> U,
    ) -> Option<Vec<U>> {
        Some(
            meshopt::decode_vertex_buffer(stream?, count as usize)
                .ok()?
                .into_iter()
                .map(value)
                .collect(),
        )
    }
    let count = group.vertices;
    let direction = |v: I16Vec4| v.as_vec4() / DIRECTION_STEPS;
    let mut all =
        Vertices::from_positions(unpack(stream(), count, |at: IVec3| at.as_vec3() * grid_step)?);
    all.normals = unpack(stream(), count, |normal| direction(normal).truncate())?;
    for _ in 0..format.uv_sets {
        all.uv_sets.push(unpack(stream(), count, |uv: IVec2| uv.as_vec2() / UV_STEPS)?);
    }
    if format.tangents {
        all.tangents = unpack(stream(), count, direction)?;
    }
    if format.colors {
        all.color_sets
            .push(unpack(stream(), count, |color: U16Vec4| color.as_vec4() / COLOR_STEPS)?);
    }

    let mut triangles = indices.as_chunks::<3>().0;
    let mut first = 0;
    let cluster = |header: Header| {
        let vertices = first..first + u32::from(header.vertices);
        let source = header.source.checked_sub(1);
        let own = triangles.split_off(..header.triangles.into())?;
        let is_valid = (1..=CLUSTER_TRIANGLES).contains(&own.len())
            && vertices.len() <= 3 * own.len()
            && vertices.end <= count
            && own.as_flattened().iter().all(|index| vertices.contains(index))
            && source.is_none_or(|source| (source as usize) < number);
        if !is_valid {
            return None;
        }
        let parts = vec![Part {
            triangles: 0..own.len(),
            material: header.material as usize,
            ..Part::default()
        }];
        let triangles =
            own.iter().map(|triangle| triangle.map(|index| index - vertices.start)).collect();
        first = vertices.end;
        Some(PageCluster {
            mesh: Mesh { vertices: all.gather(&Vec::from_iter(vertices)), triangles, parts },
            source,
        })
    };
    let clusters: Vec<_> = headers.map(cluster).collect::<Option<_>>()?;
    (clusters.len() == group.clusters as usize).then_some(clusters)
}
