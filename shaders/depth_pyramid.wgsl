// Builds the Hi-Z pyramid. Each texel holds the farthest depth beneath it, which reversed-Z makes
// the smallest.

// The side of the block that becomes one texel.
const BLOCK = 2u;

@group(0) @binding(0) var coarser: texture_storage_2d<r32float, write>;
@group(0) @binding(1) var finer: texture_2d<f32>;
@group(0) @binding(1) var multisampled: texture_multisampled_2d<f32>;

fn source_texel(texel: vec2u, index: u32, size: vec2u) -> vec2u {
    return min(texel * BLOCK + vec2u(index % BLOCK, index / BLOCK), size - 1u);
}

fn store(texel: vec2u, farthest: f32) {
    if all(texel < textureDimensions(coarser)) {
        textureStore(coarser, texel, vec4f(farthest));
    }
}

@compute @workgroup_size(8, 8)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
    var farthest = 1.0;
    for (var i = 0u; i < BLOCK * BLOCK; i++) {
        farthest = min(farthest, textureLoad(finer, source_texel(id.xy, i, textureDimensions(finer)), 0).r);
    }
    store(id.xy, farthest);
}

@compute @workgroup_size(8, 8)
fn reduce_samples(@builtin(global_invocation_id) id: vec3u) {
    var farthest = 1.0;
    for (var i = 0u; i < BLOCK * BLOCK; i++) {
        for (var sample = 0; sample < 4; sample++) {
            let texel = source_texel(id.xy, i, textureDimensions(multisampled));
            farthest = min(farthest, textureLoad(multisampled, texel, sample).r);
        }
    }
    store(id.xy, farthest);
}
