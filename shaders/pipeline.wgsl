// The constants that each surface pipeline sets, so that it leaves out what its draws do not need.
// Rust: `PipelineKey`.

override MORPHS: bool;
override DITHERS: bool;
override BLENDS: bool;
override DEPTH_BIASED: bool;
override MAPS: u32;
override SHADING_MODE: u32;
override ALPHA_TEST: u32;
override TIER: u32;

// naga_oil 0.23 cannot import an `override` by name, so other files read each through a function.
fn morphs() -> bool { return MORPHS; }
fn dithers() -> bool { return DITHERS; }
fn blends() -> bool { return BLENDS; }
fn is_depth_biased() -> bool { return DEPTH_BIASED; }
fn sampled_maps() -> u32 { return MAPS; }
fn shading_mode() -> u32 { return SHADING_MODE; }
fn alpha_test() -> u32 { return ALPHA_TEST; }
fn shading_tier() -> u32 { return TIER; }

const SHADING_LIT = 0u;
const SHADING_ALBEDO = 1u;
const SHADING_LEVEL_COLOR = 2u;
const SHADING_VERTEX_COLOR = 3u;
const SHADING_MASK = 4u;
const SHADING_WIREFRAME = 5u;
const SHADING_SHADOW_CASTER = 6u;
const SHADING_NORMAL_AND_DEPTH = 7u;

// The shading tier of shading LOD. The middle two fade from one tier into the next.
const TIER_FULL = 0u;
const TIER_FULL_TO_MATTE = 1u;
const TIER_MATTE_TO_VERTEX = 2u;
const TIER_VERTEX = 3u;

const ALPHA_TEST_NONE = 0u;
const ALPHA_TEST_CUTOFF = 1u;
const ALPHA_TEST_KEEP_OPAQUE = 2u;
const ALPHA_TEST_KEEP_TRANSLUCENT = 3u;
const ALPHA_TEST_STOCHASTIC = 4u;
const ALPHA_TEST_SCREEN_DOOR = 5u;
