// The ground and the sky, drawn after the instances so that only what shows is shaded.

#import frame::{frame, fullscreen_triangle_corner}
#import lighting::{SUN, ambient, apply_haze, environment, has_environment_map, sky, tone_map}
#import shadows::sun_visibility

struct GroundUniform {
    // The two colours that noise mixes on the ground.
    dark: vec4f,
    light: vec4f,
    // In xyz, the offset of the rings' centre. In w, the first ring's size.
    rings: vec4f,
    // The square that `contact_map` covers: its centre in x and z, and its side.
    contact_center: vec2f,
    contact_side: f32,
    model_radius: f32,
    // In x, the haze's density. Unlike the frame's it is never zero in perspective, so that the
    // ground meets the sky.
    haze: vec4f,
}

@group(1) @binding(0) var noise_map: texture_2d<f32>;
@group(1) @binding(1) var noise_sampler: sampler;
@group(1) @binding(2) var contact_map: texture_2d<f32>;
@group(1) @binding(3) var contact_sampler: sampler;
@group(1) @binding(4) var<uniform> ground: GroundUniform;

struct Fragment {
    @builtin(position) position: vec4f,
    // For the sky, this is a direction.
    @location(0) offset: vec3f,
}

// Square rings, each four times the last, as one strip an instance. A single quad out to the
// horizon would be too coarse in depth to pass just under a flat model.
@vertex
fn ground_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) ring: u32) -> Fragment {
    let corner = index / 2u;
    let side = vec2f(vec2u(corner + 1u, corner) & vec2u(2u)) - 1.0;
    let reach = f32((1u << (2u * (ring + index % 2u))) / 4u) * ground.rings.w;
    let offset = ground.rings.xyz + vec3f(side.x, 0.0, -side.y) * reach;
    return Fragment(frame.clip_from_offset * vec4f(offset, 1.0), offset);
}

@fragment
fn ground_fragment(in: Fragment) -> @location(0) vec4f {
    let place = frame.eye.xz + in.offset.xz;
    // The fine noise is rotated, so that its repeats do not line up with those of the coarse noise.
    let rotated = mat2x2f(0.8, 0.6, -0.6, 0.8) * place;
    let patches = textureSample(noise_map, noise_sampler, place / (ground.model_radius * 23.0)).r;
    let tufts = textureSample(noise_map, noise_sampler, rotated / (ground.model_radius * 2.3)).g;
    let contact = textureSample(contact_map, contact_sampler, (place - ground.contact_center) / ground.contact_side + 0.5);
    let albedo = mix(ground.dark.rgb, ground.light.rgb, saturate(2.2 * patches + 1.6 * tufts - 1.4));
    // The ground casts no shadow, and so needs no normal bias.
    let shadow = sun_visibility(in.offset, vec3f(0.0), 0.0, vec2f(0.0, 1.0), false);
    let light = albedo * (SUN * frame.to_sun.y * shadow + ambient(vec3f(0.0, 1.0, 0.0))) * contact.r;
    return vec4f(tone_map(apply_haze(light, length(in.offset) * ground.haze.x)), 1.0);
}

@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let clip = fullscreen_triangle_corner(index);
    // Depth 0 is infinitely far, so this is a direction.
    let ahead = (frame.offset_from_clip * clip).xyz;
    return Fragment(clip, select(ahead, frame.forward, frame.orthographic != 0u));
}

@fragment
fn sky_fragment(in: Fragment) -> @location(0) vec4f {
    let direction = normalize(in.offset);
    if has_environment_map() {
        return vec4f(tone_map(environment(direction, 0.1)), 1.0);
    }
    let height = saturate(direction.y);
    let cloud_noise = textureSample(noise_map, noise_sampler, 0.11 * direction.xz / (height + 0.12)).r;
    let cloud = smoothstep(0.52, 0.72, cloud_noise) * saturate(height * 9.0);
    let off_sun = 1.0 - dot(direction, frame.to_sun);
    let glare = 0.004 / (off_sun + 1e-3) * saturate(height * 9.0);
    return vec4f(tone_map(mix(sky(direction), vec3f(0.92), 0.8 * cloud) + SUN * glare), 1.0);
}
