// One sun under a gradient sky. Light is scaled so that white paper facing a light of 1 shows as 1.

const SUN = vec3f(1.55, 1.38, 1.12);
const ZENITH = vec3f(0.13, 0.31, 0.72);
const HORIZON = vec3f(0.62, 0.72, 0.82);
// The sky as a matte surface gathers it. Greyer than it looks, so that colours stay judgeable.
const SKY_LIGHT = vec3f(0.46, 0.53, 0.66);

struct Shading {
    albedo: vec3f,
    normal: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
}

fn sky(direction: vec3f) -> vec3f {
    let low = 1.0 - saturate(direction.y);
    return mix(ZENITH, HORIZON, low * low * low * low);
}

fn ambient(normal: vec3f) -> vec3f {
    return mix(frame.bounce, SKY_LIGHT, 0.5 + 0.5 * normal.y);
}

fn fresnel(cosine: f32) -> f32 {
    let grazing = saturate(1.0 - cosine);
    return grazing * grazing * grazing * grazing * grazing;
}

// glTF's metallic-roughness model: Lambert under a GGX lobe with Smith's masking. `sun` is the
// share of the sun's light that arrives, after its slant and any shadow.
fn shade(s: Shading, to_eye: vec3f, sun: f32) -> vec3f {
    let halfway = unit(frame.to_sun + to_eye);
    let n_l = saturate(dot(s.normal, frame.to_sun));
    let n_v = max(dot(s.normal, to_eye), 1e-3);
    let n_h = saturate(dot(s.normal, halfway));
    let diffuse = s.albedo * (1.0 - s.metallic);
    let f0 = mix(vec3f(0.04), s.albedo, s.metallic);

    // Any smoother, and the sun's reflection is under a pixel wide and sparkles.
    let alpha = max(s.roughness * s.roughness, 0.01);
    let spread = alpha / (1.0 + n_h * n_h * (alpha * alpha - 1.0));
    let masking = 0.5 / mix(2.0 * n_l * n_v, n_l + n_v, alpha); // Hammon's approximation.
    let glint = mix(f0, vec3f(1.0), fresnel(dot(halfway, to_eye))) * (spread * spread * masking);

    // With no environment map, the mirror image of sky and ground blurs into their ambient light.
    let mirrored = reflect(-to_eye, s.normal);
    let sharp = mix(frame.bounce, sky(mirrored), saturate(0.5 + 6.0 * mirrored.y));
    let reflected = mix(sharp, ambient(mirrored), saturate(1.5 * s.roughness));
    let sheen = mix(f0, max(f0, vec3f(1.0 - s.roughness)), fresnel(n_v));

    return (diffuse + glint) * SUN * sun + (diffuse * ambient(s.normal) + sheen * reflected) * s.occlusion;
}

// The albedo that stands in for a full material. It spreads the specular light evenly, without
// which dark surfaces would get a third darker.
fn matte(albedo: vec3f) -> vec3f {
    return albedo + 0.03;
}

fn clarity(depth: f32) -> f32 {
    return exp(-depth * sqrt(depth));
}

fn through_haze(light: vec3f, depth: f32) -> vec3f {
    return mix(HORIZON, light, clarity(depth));
}

// Linear up to a knee, so that most colours show as authored; above it they roll off to white.
fn tone_map(light: vec3f) -> vec3f {
    const KNEE = 0.65;
    let exposed = light * frame.exposure;
    let peak = max(max(exposed.r, exposed.g), max(exposed.b, KNEE));
    let excess = peak - KNEE;
    let mapped = KNEE + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE);
    let bleach = (peak - mapped) / (peak - mapped + 5.0);
    return mix(exposed * (mapped / peak), vec3f(mapped), bleach);
}
