// Draws a level of a chain or a progressive mesh, with its geomorph towards the next level.

#import instance::DrawInstance
#import pipeline::morphs
#import surface::{Fragment, Vertex, shade_fragment, transform_vertex}

// The same vertex as it is in the next level.
struct MorphTarget {
    @location(5) position: vec3f,
    @location(6) normal: vec4f,
    @location(7) tangent: vec4f,
    @location(8) uvs: vec4f,
    @location(9) color: vec4f,
}

@vertex
fn vertex(start: Vertex, end: MorphTarget, instance: DrawInstance) -> Fragment {
    if !morphs() {
        return transform_vertex(start, instance, 0.0);
    }
    let t = instance.amount_and_normal_bias.x;
    let between = Vertex(
        mix(start.position, end.position, t),
        mix(start.normal, end.normal, t),
        mix(start.tangent, end.tangent, t),
        mix(start.uvs, end.uvs, t),
        mix(start.color, end.color, t),
    );
    return transform_vertex(between, instance, t);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shade_fragment(in, front);
}
