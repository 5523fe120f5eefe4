//! The shaders are valid, and agree with the Rust that feeds them. None of this needs an adapter.

use std::mem::offset_of;
use std::path::Path;

use wgpu::naga;

use super::backdrop::GroundUniform;
use super::compare::CompareUniform;
use super::frame::FrameUniform;
use super::geometry::Vertex;
use super::impostor::ImpostorUniform;
use super::materials::{MaterialUniform, UvMap};
use super::mesh_shader::{INSTANCE_ATTRIBUTES, MORPH_TARGET_ATTRIBUTES, VERTEX_ATTRIBUTES};
use super::pipeline_key::{AlphaTest, ShadingMode};
use super::shaders::{self, LIBRARIES, PROGRAMS};
use super::terrain::{PATCH_ATTRIBUTES, TerrainUniform};
use crate::scene::Instance;
use crate::select::{Bucket, DrawInstance, Patch};
use crate::settings::{Metric, Transition};

/// A struct's size, and its fields with their offsets.
type Layout = (usize, Vec<(String, usize)>);

macro_rules! layout {
    ($name:ident: $($field:ident),+) => {
        (size_of::<$name>(), vec![$((stringify!($field).to_owned(), offset_of!($name, $field))),+])
    };
}

/// Asserts that a Rust struct has the layout of the WGSL struct of the same name in a file.
macro_rules! assert_same_layout {
    ($file:literal, $name:ident: $($field:ident),+) => {
        assert_eq!(wgsl_layout($file, stringify!($name)), layout!($name: $($field),+))
    };
}

fn source(file: &str) -> &'static str {
    LIBRARIES.iter().chain(PROGRAMS).find(|(name, _)| *name == file).unwrap().1
}

/// The size and members of a struct that a file declares.
fn members(file: &str, name: &str) -> (usize, Vec<naga::StructMember>) {
    let module =
        shaders::compose(&mut shaders::composer_of(LIBRARIES).unwrap(), file, source(file))
            .unwrap();
    let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name));
    match found.map(|(_, ty)| &ty.inner) {
        Some(naga::TypeInner::Struct { members, span }) => (*span as usize, members.clone()),
        _ => panic!("{file} has no struct {name}"),
    }
}

fn wgsl_layout(file: &str, name: &str) -> Layout {
    let (size, members) = members(file, name);
    (
        size,
        members.into_iter().map(|member| (member.name.unwrap(), member.offset as usize)).collect(),
    )
}

#[track_caller]
fn assert_declares(file: &str, constant: &str, value: impl std::fmt::Display) {
    let line = format!("const {constant} = {value};");
    assert!(source(file).contains(&line), "{file} lacks `{line}`");
}

#[track_caller]
fn assert_declares_u32(file: &str, constant: &str, value: usize) {
    assert_declares(file, constant, format_args!("{value}u"));
}

/// Tint is given the programs as naga composes them, and one that is wrong on purpose.
#[test]
fn a_second_wgsl_compiler_accepts_every_shader() {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let folder = tempfile::tempdir().unwrap();
    let composed = PROGRAMS.iter().map(|(name, _)| {
        let module = shaders::module(name);
        let info =
            Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
        naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty())
            .unwrap()
    });
    let mut node = std::process::Command::new("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node/compile-wgsl.mjs"));
    for (index, text) in composed.chain(["const wrong: u32 = 0.5;".into()]).enumerate() {
        let file = folder.path().join(format!("{index}.wgsl"));
        std::fs::write(&file, text).unwrap();
        node.arg(file);
    }
    let output = node.output().expect("Node is installed");
    let errors: Vec<Vec<String>> = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    for ((name, _), errors) in PROGRAMS.iter().zip(&errors) {
        assert!(errors.is_empty(), "{name}: {errors:?}");
    }
    assert!(!errors[PROGRAMS.len()].is_empty());
}

#[test]
fn every_shader_is_valid_and_in_use() {
    for (name, _) in PROGRAMS {
        let module = shaders::module(name);
        assert!(!module.entry_points.is_empty(), "{name}");
        let mut validator =
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        validator.validate(&module).unwrap();
    }
    for (name, _) in LIBRARIES {
        let import = format!("#import {}::", name.replace('/', "::"));
        assert!(
            LIBRARIES.iter().chain(PROGRAMS).any(|(_, text)| text.contains(&import)),
            "nothing imports {name}"
        );
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders");
    let entries = ["", "select", "clusters"]
        .into_iter()
        .flat_map(|folder| root.join(folder).read_dir().unwrap());
    let files = entries.filter(|entry| entry.as_ref().unwrap().path().is_file());
    assert_eq!(files.count(), LIBRARIES.len() + PROGRAMS.len(), "a file is not listed");
}

#[test]
fn an_error_in_an_imported_file_cites_that_file_and_its_line() {
    let line = 1 + source("lighting")
        .lines()
        .position(|line| line.contains("return albedo + 0.03;"))
        .unwrap();
    let broken = source("lighting").replace("return albedo + 0.03;", "return albdeo;");
    let libraries: Vec<_> = LIBRARIES
        .iter()
        .map(|&(name, text)| (name, if name == "lighting" { &broken } else { text }))
        .collect();
    let error = shaders::composer_of(&libraries)
        .and_then(|mut composer| shaders::compose(&mut composer, "mesh", source("mesh")))
        .unwrap_err();
    assert!(error.contains(&format!("shaders/lighting.wgsl:{line}:")), "{error}");
}

#[test]
fn selection_reads_and_writes_what_rust_does() {
    use super::gpu_selector::cells::CullNode;
    use super::gpu_selector::readback::{Counters, KnapsackState, StatCounters};
    use super::gpu_selector::tables::{LevelRow, ObjectRow};
    use super::gpu_selector::uniform::{SelectionUniform, ViewUniform};
    assert_same_layout!("select/uniform", ViewUniform: view_from_offset, frustum_planes, eye, focal_px,
        size_px, near, orthographic);
    assert_same_layout!("select/uniform", SelectionUniform: views, clip_from_offset, inspected,
        saved_per_pixel, shading_px, constant_cost, cost_per_instance, cost_per_pixel, rule, rule_value,
        hysteresis, hysteresis_weight, cull_px, draw_distance, transition_style, transition_step, transition_band,
        focus, motion_per_px, drops_instances, frustum_culling, occlusion_culling, caster_offset,
        uses_normal_bias, view_count, shading_tiers, frame_number, submesh_count, ground_height,
        has_hlod, max_triangles);
    assert_same_layout!("select/bindings", Instance: center, scale, turn, object, basis_and_mirror);
    assert_same_layout!("select/bindings", ObjectRow: box_center, radius, box_half, disc_coverage,
        first_level, coarsest_level, coarsest_level_in_use, cheapest_level, metric, follows_scale,
        cull_threshold, importance);
    assert_same_layout!("select/bindings", LevelRow: error, shape_error, triangles, morph_share, is_impostor,
        threshold, upgrade, first_submesh, submesh_count, draws);
    assert_same_layout!("select/bindings", CullNode: center, radius, max_instance_radius,
        updated_frame, drawn_frame, _padding);
    assert_same_layout!("select/counters", StatCounters: entries, draws, in_transition, switches,
        max_error_px, can_refine, can_coarsen, cut_short, dropped, inspected, instances_per_level);
    assert_eq!(wgsl_layout("select/bindings", "PackedDrawInstance").0, size_of::<DrawInstance>());
    assert_eq!(
        wgsl_layout("select/bindings", "DrawIndexedIndirectArgs").0,
        size_of::<wgpu::util::DrawIndexedIndirectArgs>()
    );

    let (wgsl_size, wgsl_fields) = wgsl_layout("select/counters", "KnapsackState");
    let (size, fields) = layout!(KnapsackState: reserve, value_threshold, overloaded);
    assert!(wgsl_size == size && fields.iter().all(|field| wgsl_fields.contains(field)));
    let (_, counters) = wgsl_layout("select/counters", "Counters");
    assert_eq!(counters[..3], layout!(Counters: knapsack, stats, sums).1);
    assert_eq!(counters[3].1, Counters::BUCKETS_OFFSET);
}

#[test]
fn clusters_read_and_write_what_rust_does() {
    use super::clusters::bvh::{BvhNode, ClusterInstance};
    use super::clusters::readback::{COUNTS_OFFSET, ClusterStatCounters, ROOT_QUANTISED_ERROR};
    use super::clusters::{ClusterCullParams, QUANTISATION_SHIFT, VISIBLE_CLUSTER_BYTES, page};
    assert_same_layout!("clusters/bindings", BvhNode: center, radius, error, depth, first, count);
    assert_same_layout!("clusters/layout", ClusterInstance: rows, scale, disc_coverage, first_material,
        vertex_format);
    assert_same_layout!("clusters/layout", ClusterCullParams: previous_clip_from_offset,
        error_ratio_per_px, traversal_threshold, group_count, first_instance_node, material_count, tint,
        has_previous_pyramid, _padding);
    assert_same_layout!("clusters/bindings", ClusterStatCounters: cut_threshold, over_budget,
        buffers_full, draws, min_cut_threshold, queued, visible_cluster_count, instance_count, pixels,
        triangles, occluded_triangles, drawn_clusters, starved_clusters, max_error_px, can_refine,
        can_coarsen);
    assert_eq!(wgsl_layout("clusters/layout", "VisibleCluster").0, VISIBLE_CLUSTER_BYTES);
    assert_eq!(
        wgsl_layout("clusters/bindings", "ClusterCounters").1[4],
        ("counts".into(), COUNTS_OFFSET)
    );

    assert_declares_u32("clusters/bindings", "ROOT_QUANTISED_ERROR", ROOT_QUANTISED_ERROR);
    assert_declares_u32("clusters/bindings", "QUANTISATION_SHIFT", QUANTISATION_SHIFT as usize);
    assert_declares(
        "clusters/bindings",
        "ROOT_ERROR",
        format_args!("{:e}", crate::lod::clusters::ROOT_ERROR),
    );
    assert_declares_u32("clusters/layout", "HEADER_WORDS", page::HEADER_WORDS);
    assert_declares_u32("clusters/cut", "LATE_BUCKET_VIEW", Bucket::LATE_VIEW);
}

#[test]
fn selection_has_the_constants_of_the_cpu() {
    use super::gpu_selector::uniform::RuleCode;
    use super::gpu_selector::{cells, passes};
    use crate::select::shader_constants::*;
    for (file, name, value) in [
        ("select/bindings", "CELL_INSTANCES", cells::CELL_INSTANCES),
        ("select/bindings", "REGION_CELLS", cells::REGION_CELLS),
        ("select/bindings", "WORKGROUP_SIZE", passes::WORKGROUP_SIZE as usize),
        ("select/occlusion", "PYRAMID_BLOCK", super::depth_pyramid::BLOCK as usize),
        ("select/draw_list", "LATE_BUCKET_VIEW", Bucket::LATE_VIEW),
        ("select/uniform", "LOD_VIEW", crate::scene::CASCADES + 1),
        ("select/counters", "FIRST_BIN", super::gpu_selector::readback::FIRST_BIN),
        ("select/counters", "BINS", BINS),
        ("select/knapsack", "BIN_SHIFT", BIN_SHIFT as usize),
        ("select/uniform", "RULE_FORCED_LEVEL", RuleCode::ForcedLevel as usize),
        ("select/uniform", "RULE_THRESHOLDS", RuleCode::Thresholds as usize),
        ("select/uniform", "RULE_BUDGET", RuleCode::Budget as usize),
        ("select/uniform", "RULE_VALUE_THRESHOLD", RuleCode::ValueThreshold as usize),
        ("select/uniform", "TRANSITION_HARD", Transition::Hard as usize),
        ("select/uniform", "TRANSITION_BLEND", Transition::Blend as usize),
        ("select/uniform", "TRANSITION_MORPH", Transition::Morph as usize),
        ("select/thresholds", "METRIC_ERROR", Metric::Error as usize),
        ("select/thresholds", "METRIC_SIZE", Metric::Size as usize),
    ] {
        assert_declares_u32(file, name, value);
    }
    for (file, name, value) in [
        ("select/knapsack", "NEGLIGIBLE_BUDGET_SHARE", NEGLIGIBLE_BUDGET_SHARE),
        ("select/predictive", "MAX_RESERVE", MAX_RESERVE),
        ("select/predictive", "RESERVE_RATE", RESERVE_RATE),
        ("select/predictive", "MIN_GEOMETRY", MIN_GEOMETRY),
        ("select/shading", "SHADING_FADE", SHADING_FADE.into()),
        ("select/frustum", "SHADOW_LOOKUP_TEXELS", SHADOW_LOOKUP_TEXELS.into()),
        ("select/frustum", "CASCADE_OVERLAP_TEXELS", CASCADE_OVERLAP_TEXELS.into()),
    ] {
        assert_declares(file, name, format_args!("{value:?}"));
    }
}

#[test]
fn uniforms_are_laid_out_alike_in_rust_and_wgsl() {
    assert_same_layout!("impostor", ImpostorUniform: center, half_side, box_center, grid, box_half,
        view_px, metallic, roughness, hemisphere, unlit);
    assert_same_layout!("frame", FrameUniform: clip_from_offset, offset_from_clip, eye, exposure,
        forward, orthographic, to_sun, haze, bounce, dither_px, level_colors, cascade_from_offset,
        cascade_texels, size_px, cascades, _padding);
    assert_same_layout!("surface", MaterialUniform: base_color, emissive, metallic, roughness,
        normal_scale, occlusion_strength, uv_maps, cutoff);
    assert_same_layout!("surface", UvMap: u, v, offset);
    assert_same_layout!("terrain", TerrainUniform: last, spacing, lowest, relief, row_shift, _padding);
    assert_same_layout!("compare", CompareUniform: wipe_px, difference);
    assert_same_layout!("backdrop", GroundUniform: dark, light, rings, contact_center, contact_side,
        model_radius, haze);
    assert_declares_u32("terrain", "PATCH_CELLS", crate::lod::terrain::PATCH_CELLS as usize);
    assert_declares_u32("subdivide", "VERTEX_WORDS", size_of::<Vertex>() / 4);
}

#[test]
fn vertex_inputs_read_the_rust_fields_of_the_same_name() {
    let as_fetched = |file, name, attributes: &[wgpu::VertexAttribute]| -> Layout {
        let field = |member: naga::StructMember| {
            let Some(naga::Binding::Location { location, .. }) = member.binding else {
                panic!("no location")
            };
            let attribute =
                attributes.iter().find(|attribute| attribute.shader_location == location).unwrap();
            (member.name.unwrap(), attribute.offset as usize)
        };
        let size = attributes.iter().map(|attribute| attribute.format.size() as usize).sum();
        (size, members(file, name).1.into_iter().map(field).collect())
    };
    let vertex = layout!(Vertex: position, normal, tangent, uvs, color);
    assert_eq!(as_fetched("surface", "Vertex", &VERTEX_ATTRIBUTES), vertex);
    assert_eq!(as_fetched("mesh", "MorphTarget", &MORPH_TARGET_ATTRIBUTES), vertex);
    assert_eq!(
        as_fetched("terrain", "Patch", &PATCH_ATTRIBUTES),
        layout!(Patch: first_sample, level, skirt, north, middle, south)
    );
    assert_eq!(
        as_fetched("instance", "DrawInstance", &INSTANCE_ATTRIBUTES),
        layout!(DrawInstance: row_x, row_y, row_z, dither_ranges, amount_and_normal_bias, level_and_fade)
    );
}

#[test]
fn enums_have_the_values_of_their_constants() {
    for (name, mode) in [
        ("SHADING_LIT", ShadingMode::Lit),
        ("SHADING_ALBEDO", ShadingMode::Albedo),
        ("SHADING_LEVEL_COLOR", ShadingMode::LevelColor),
        ("SHADING_VERTEX_COLOR", ShadingMode::VertexColor),
        ("SHADING_MASK", ShadingMode::Mask),
        ("SHADING_WIREFRAME", ShadingMode::Wireframe),
        ("SHADING_SHADOW_CASTER", ShadingMode::ShadowCaster),
        ("SHADING_NORMAL_AND_DEPTH", ShadingMode::NormalAndDepth),
    ] {
        assert_declares_u32("pipeline", name, mode as usize);
    }
    for (name, test) in [
        ("ALPHA_TEST_NONE", AlphaTest::None),
        ("ALPHA_TEST_CUTOFF", AlphaTest::Cutoff),
        ("ALPHA_TEST_KEEP_OPAQUE", AlphaTest::KeepOpaque),
        ("ALPHA_TEST_KEEP_TRANSLUCENT", AlphaTest::KeepTranslucent),
        ("ALPHA_TEST_STOCHASTIC", AlphaTest::Stochastic),
        ("ALPHA_TEST_SCREEN_DOOR", AlphaTest::ScreenDoor),
    ] {
        assert_declares_u32("pipeline", name, test as usize);
    }
}
