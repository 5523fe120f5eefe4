// Draws clusters. There is no vertex buffer: each index names a vertex in the page pool.

#import clusters::layout::{
    ClusterCullParams, ClusterInstance, DEPTH_SHIFT, HAS_COLORS, HAS_TANGENTS, HEADER_TRIANGLES_OFFSET, IS_STARVED,
    TINT_CLUSTER, TINT_RESIDENCY, TINT_TRIANGLE, VERTEX_BITS, VisibleCluster, triangle_corner,
}
#import frame::frame
#import instance::DrawInstance
#import pipeline::{SHADING_LEVEL_COLOR, SHADING_LIT, SHADING_WIREFRAME, sampled_maps, shading_mode}
#import surface::{Fragment, NORMAL_MAP, Vertex, has_map, shade_fragment, transform_vertex}

@group(2) @binding(0) var<uniform> params: ClusterCullParams;
@group(2) @binding(1) var<storage> instances: array<ClusterInstance>;
@group(2) @binding(2) var<storage> pool: array<u32>;
@group(2) @binding(3) var<storage> visible_clusters: array<VisibleCluster>;

// The word holds three components of ten bits, and a sign in the top two.
fn unpack_direction(word: u32) -> vec4f {
    let whole = bitcast<vec4i>(vec4u(word) << vec4u(22u, 12u, 2u, 0u)) >> vec4u(22u, 22u, 22u, 30u);
    return vec4f(whole) / vec4f(511.0, 511.0, 511.0, 1.0);
}

fn fetch_vertex(first: u32, local_vertex: u32, flags: u32) -> Vertex {
    let after_uvs = 4u + 2u * (flags & 3u);
    let after_tangent = after_uvs + u32((flags & HAS_TANGENTS) != 0u);
    let at = first + local_vertex * (after_tangent + 2u * u32((flags & HAS_COLORS) != 0u));
    var v = Vertex(bitcast<vec3f>(vec3u(pool[at], pool[at + 1u], pool[at + 2u])), unpack_direction(pool[at + 3u]), vec4f(), vec4f(), vec4f(1.0));
    if sampled_maps() != 0u && after_uvs > 4u {
        v.uvs = bitcast<vec4f>(vec4u(pool[at + 4u], pool[at + 5u], pool[at + after_uvs - 2u], pool[at + after_uvs - 1u]));
    }
    if has_map(NORMAL_MAP) && (flags & HAS_TANGENTS) != 0u {
        v.tangent = unpack_direction(pool[at + after_uvs]);
    }
    if (flags & HAS_COLORS) != 0u {
        v.color = vec4f(unpack2x16unorm(pool[at + after_tangent]), unpack2x16unorm(pool[at + after_tangent + 1u]));
    }
    return v;
}

fn hash_color(seed: u32) -> vec3f {
    let bits = (seed ^ (seed >> 15u)) * 0x2c1b3c6du;
    let color = 0.15 + 0.85 * unpack4x8unorm((bits ^ (bits >> 13u)) * 0x297a2d39u).rgb;
    return color * color;
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let visible = &visible_clusters[index >> VERTEX_BITS];
    let flags = visible.flags;
    var local_vertex = extractBits(index, 0u, VERTEX_BITS);
    var tint = frame.level_colors[(flags >> DEPTH_SHIFT) % 16u].rgb;
    // The colour is hashed from the cluster's sphere, which stays the same wherever its page is
    // loaded.
    if shading_mode() == SHADING_LEVEL_COLOR && params.tint == TINT_CLUSTER {
        tint = hash_color(pool[visible.header] + 31u * pool[visible.header + 3u]);
    } else if shading_mode() == SHADING_LEVEL_COLOR && params.tint == TINT_RESIDENCY {
        tint = select(vec3f(0.1, 0.55, 0.15), vec3f(0.9, 0.05, 0.03), (flags & IS_STARVED) != 0u);
    } else if shading_mode() != SHADING_LIT && params.tint == TINT_TRIANGLE {
        // In this view an index is a corner, so that no vertex is shared.
        tint = hash_color(pool[visible.header] + 7919u * (local_vertex / 3u));
        local_vertex = triangle_corner(pool[visible.header + pool[visible.header + HEADER_TRIANGLES_OFFSET] + local_vertex / 3u], local_vertex % 3u);
    }
    let rows = instances[visible.instance].rows;
    let instance = DrawInstance(rows[0], rows[1], rows[2], vec4f(0.0, 1.0, 0.0, 1.0), vec2f(), vec2u());
    var out = transform_vertex(fetch_vertex(visible.vertices, local_vertex, flags), instance, 0.0);
    if shading_mode() == SHADING_LEVEL_COLOR || shading_mode() == SHADING_WIREFRAME {
        out.color = vec4f(tint, out.color.a);
    }
    return out;
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shade_fragment(in, front);
}
