// The vertices of a subdivision surface, from its control mesh. `lod::subdivision` makes the
// tables, and is the reference.
//
// A table of rows begins with where each row starts, counted in words, and where the last ends.

// The size of a `Vertex`, in words.
const VERTEX_WORDS = 13u;

struct Batch {
    first_point: u32,
    count: u32,
}

struct Attributes {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
    uvs: vec4f,
    color: vec4f,
}

@group(0) @binding(0) var<uniform> batch: Batch;
// The points of all depths, coarsest first.
@group(0) @binding(1) var<storage, read_write> points: array<vec3f>;
// For `make_points`, each stencil's points and weights. For `make_vertices`, each vertex's parents.
@group(0) @binding(2) var<storage> rows: array<u32>;
@group(1) @binding(0) var<storage> points_and_sectors: array<vec2u>;
@group(1) @binding(1) var<storage> ring_edges: array<u32>;
@group(1) @binding(2) var<storage> coarser: array<u32>;
@group(1) @binding(3) var<storage, read_write> starts: array<u32>;
@group(1) @binding(4) var<storage, read_write> ends: array<u32>;

@compute @workgroup_size(64)
fn make_points(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.count {
        return;
    }
    let first = points[rows[rows[id.x]]];
    var offset = vec3f(0.0);
    for (var term = rows[id.x]; term < rows[id.x + 1u]; term += 2u) {
        offset += (points[rows[term]] - first) * bitcast<f32>(rows[term + 1u]);
    }
    points[batch.first_point + id.x] = first + offset;
}

fn pair(at: u32) -> vec2u {
    return vec2u(coarser[at], coarser[at + 1u]);
}

fn signed(words: vec2u) -> vec4f {
    return vec4f(unpack2x16snorm(words.x), unpack2x16snorm(words.y));
}

// The mean of every `stride`th parent.
fn mean_of_parents(vertex: u32, stride: u32) -> Attributes {
    var mean: Attributes;
    let weight = f32(stride) / f32(rows[vertex + 1u] - rows[vertex]);
    for (var parent = rows[vertex]; parent < rows[vertex + 1u]; parent += stride) {
        let at = rows[parent] * VERTEX_WORDS;
        mean.position += weight * bitcast<vec3f>(vec3u(pair(at), coarser[at + 2u]));
        mean.normal += weight * signed(pair(at + 3u)).xyz;
        mean.tangent += weight * signed(pair(at + 5u));
        mean.uvs += weight * bitcast<vec4f>(vec4u(pair(at + 7u), pair(at + 9u)));
        mean.color += weight * vec4f(unpack2x16unorm(coarser[at + 11u]), unpack2x16unorm(coarser[at + 12u]));
    }
    return mean;
}

fn packed(v: Attributes) -> array<u32, VERTEX_WORDS> {
    let position = bitcast<vec3u>(v.position);
    let uvs = bitcast<vec4u>(v.uvs);
    return array(
        position.x, position.y, position.z,
        pack2x16snorm(v.normal.xy), pack2x16snorm(vec2f(v.normal.z, 0.0)),
        pack2x16snorm(v.tangent.xy), pack2x16snorm(v.tangent.zw),
        uvs.x, uvs.y, uvs.z, uvs.w,
        pack2x16unorm(v.color.xy), pack2x16unorm(v.color.zw),
    );
}

// Normalises a vector of any magnitude, and leaves a zero vector zero.
fn direction(v: vec3f) -> vec3f {
    let largest = max(abs(v.x), max(abs(v.y), abs(v.z)));
    return select(vec3f(0.0), normalize(v / largest), largest > 0.0);
}

@compute @workgroup_size(64)
fn make_vertices(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.count {
        return;
    }
    var attributes = mean_of_parents(id.x, 1u);
    attributes.position = points[batch.first_point + points_and_sectors[id.x].x];
    let sector = points_and_sectors[id.x].y;
    var faces = vec3f(0.0);
    for (var edge = ring_edges[sector]; edge < ring_edges[sector + 1u]; edge += 2u) {
        let after = points[batch.first_point + ring_edges[edge]];
        let before = points[batch.first_point + ring_edges[edge + 1u]];
        faces += cross(after - attributes.position, before - attributes.position);
    }
    attributes.normal = direction(faces);
    attributes.tangent = vec4f(direction(attributes.tangent.xyz - attributes.normal * dot(attributes.tangent.xyz, attributes.normal)), attributes.tangent.w);

    // A quad is drawn as two triangles, so its middle ends on their diagonal.
    var start = packed(attributes);
    var end = packed(mean_of_parents(id.x, select(1u, 2u, rows[id.x + 1u] - rows[id.x] == 4u)));
    for (var word = 0u; word < VERTEX_WORDS; word++) {
        starts[id.x * VERTEX_WORDS + word] = start[word];
        ends[id.x * VERTEX_WORDS + word] = end[word];
    }
}
