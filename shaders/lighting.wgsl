// One sun, under a gradient sky or an environment map. Light is scaled so that white paper facing a
// light of 1 shows as 1.

#import frame::{frame, safe_normalize}

override ENVIRONMENT_MAP: bool = false;

// Equirectangular, with mips that are prefiltered for a roughness from 0 to 1. Rust: `EnvironmentMap`.
@group(0) @binding(3) var environment_map: texture_2d<f32>;
@group(0) @binding(4) var environment_sampler: sampler;

const LAST_ENVIRONMENT_MIP = 4.0;
const PI = 3.14159265;
const SUN = vec3f(1.55, 1.38, 1.12);
const ZENITH = vec3f(0.13, 0.31, 0.72);
const HORIZON = vec3f(0.62, 0.72, 0.82);
// The sky's irradiance. It is greyer than the sky looks, so that colours stay easy to judge.
const SKY_LIGHT = vec3f(0.46, 0.53, 0.66);

struct SurfacePoint {
    albedo: vec3f,
    normal: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
}

fn has_environment_map() -> bool {
    return ENVIRONMENT_MAP;
}

fn environment(direction: vec3f, roughness: f32) -> vec3f {
    // The offset keeps `atan2` defined at the poles.
    let uv = vec2f(0.5 + atan2(direction.z, direction.x + 1e-9) / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
    return textureSampleLevel(environment_map, environment_sampler, uv, roughness * LAST_ENVIRONMENT_MIP).rgb;
}

fn sky(direction: vec3f) -> vec3f {
    let low = 1.0 - saturate(direction.y);
    return mix(ZENITH, HORIZON, low * low * low * low);
}

fn ambient(normal: vec3f) -> vec3f {
    if ENVIRONMENT_MAP {
        return environment(normal, 1.0);
    }
    return mix(frame.bounce, SKY_LIGHT, 0.5 + 0.5 * normal.y);
}

// The light that a surface reflects from around the mirror direction.
fn reflection(mirrored: vec3f, roughness: f32) -> vec3f {
    if ENVIRONMENT_MAP {
        return environment(mirrored, roughness);
    }
    // The mirror image of sky and ground blurs into their ambient light.
    let sharp = mix(frame.bounce, sky(mirrored), saturate(0.5 + 6.0 * mirrored.y));
    return mix(sharp, ambient(mirrored), saturate(1.5 * roughness));
}

// Every environment map has the same mean radiance, and its haze is a little darker than that.
fn haze_color() -> vec3f {
    return select(HORIZON, vec3f(0.25), ENVIRONMENT_MAP);
}

// The weight (1 - cos θ)⁵ of Schlick's approximation to the Fresnel term.
fn schlick_weight(cosine: f32) -> f32 {
    let grazing = saturate(1.0 - cosine);
    return grazing * grazing * grazing * grazing * grazing;
}

// The GGX distribution, α² / (1 + (n·h)² (α² - 1))². Its 1/π is part of the lights' scale.
fn d_ggx(n_h: f32, alpha: f32) -> f32 {
    let root = alpha / (1.0 + n_h * n_h * (alpha * alpha - 1.0));
    return root * root;
}

// Smith's height-correlated visibility term, in Hammon's approximation (2017).
fn v_smith(n_l: f32, n_v: f32, alpha: f32) -> f32 {
    return 0.5 / mix(2.0 * n_l * n_v, n_l + n_v, alpha);
}

// glTF's metallic-roughness model: Lambert plus a GGX lobe. `sun` is n·l times the sun's
// visibility.
fn shade(s: SurfacePoint, to_eye: vec3f, sun: f32) -> vec3f {
    let halfway = safe_normalize(frame.to_sun + to_eye);
    let n_l = saturate(dot(s.normal, frame.to_sun));
    let n_v = max(dot(s.normal, to_eye), 1e-3);
    let n_h = saturate(dot(s.normal, halfway));
    let diffuse = s.albedo * (1.0 - s.metallic);
    let f0 = mix(vec3f(0.04), s.albedo, s.metallic);

    // With a lower α, the sun's reflection is under a pixel wide and sparkles.
    let alpha = max(s.roughness * s.roughness, 0.01);
    let fresnel = mix(f0, vec3f(1.0), schlick_weight(dot(halfway, to_eye)));
    let specular = fresnel * (d_ggx(n_h, alpha) * v_smith(n_l, n_v, alpha));

    let reflected = reflection(reflect(-to_eye, s.normal), s.roughness);
    let ambient_fresnel = mix(f0, max(f0, vec3f(1.0 - s.roughness)), schlick_weight(n_v));

    return (diffuse + specular) * SUN * sun + (diffuse * ambient(s.normal) + ambient_fresnel * reflected) * s.occlusion;
}

// The albedo for the cheaper shading tiers. It includes the mean specular light, without which dark
// surfaces would get a third darker.
fn matte_albedo(albedo: vec3f) -> vec3f {
    return albedo + 0.03;
}

// The share of a surface's light that passes through haze of this optical depth.
fn transmittance(depth: f32) -> f32 {
    return exp(-depth * sqrt(depth));
}

fn apply_haze(light: vec3f, depth: f32) -> vec3f {
    return mix(haze_color(), light, transmittance(depth));
}

// The curve is linear up to a knee, so that most colours show as authored. Above it they roll off
// to white.
fn tone_map(light: vec3f) -> vec3f {
    const KNEE = 0.65;
    let exposed = light * frame.exposure;
    let peak = max(max(exposed.r, exposed.g), max(exposed.b, KNEE));
    let excess = peak - KNEE;
    let mapped = KNEE + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE);
    let bleach = (peak - mapped) / (peak - mapped + 5.0);
    return mix(exposed * (mapped / peak), vec3f(mapped), bleach);
}
