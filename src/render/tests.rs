//! The shaders are valid, and agree with the Rust that feeds them. None of this needs an adapter.

use std::mem::offset_of;

use wgpu::naga;

use super::backdrop::Ground;
use super::compare::Comparison;
use super::driver::{hierarchy, ledger, stages, tables};
use super::frame::Frame;
use super::geometry::Vertex;
use super::impostor::Impostor;
use super::materials::{Material, UvMap};
use super::shaders::Shader;
use super::terrain::{PATCH_ATTRIBUTES, Terrain};
use super::variant::{Cut, Look};
use super::vertex_function::{INSTANCE_ATTRIBUTES, TARGET_ATTRIBUTES, VERTEX_ATTRIBUTES};
use crate::scene::Instance;
use crate::select::{DrawInstance, Patch};
use crate::settings::{Metric, Transition};

const PASSES: [(&str, &str); 10] = [
    Shader::CLUSTERS,
    Shader::CHOOSE_CLUSTERS,
    Shader::TERRAIN,
    Shader::SUBDIVIDE,
    Shader::SURFACE,
    Shader::IMPOSTOR,
    Shader::BACKDROP,
    Shader::COMPARE,
    Shader::PYRAMID,
    Shader::SELECT,
];

/// A Rust struct's size, and its fields with their offsets.
macro_rules! layout {
        ($name:ident: $($field:ident),+) => {
            (size_of::<$name>(), vec![$((stringify!($field).to_owned(), offset_of!($name, $field))),+])
        };
    }

fn parse((name, source): (&str, &str)) -> naga::Module {
    naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)))
}

fn members(pass: (&str, &str), name: &str) -> (usize, Vec<naga::StructMember>) {
    let module = parse(pass);
    match module
        .types
        .iter()
        .find(|(_, ty)| ty.name.as_deref() == Some(name))
        .map(|(_, ty)| &ty.inner)
    {
        Some(naga::TypeInner::Struct { members, span }) => (*span as usize, members.clone()),
        _ => panic!("no struct {name}"),
    }
}

#[test]
fn every_shader_is_valid_and_in_use() {
    for pass in PASSES {
        let mut validator =
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        if let Err(error) = validator.validate(&parse(pass)) {
            panic!("{}: {}", pass.0, error.emit_to_string(pass.1));
        }
    }
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = ["shaders", "shaders/select", "shaders/clusters"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(root.join(folder)).unwrap());
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.is_file()) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(PASSES.iter().any(|(_, source)| source.contains(&text)), "{path:?} is in no pass");
    }
}

fn in_wgsl(pass: (&str, &str), name: &str) -> (usize, Vec<(String, usize)>) {
    let (size, members) = members(pass, name);
    (
        size,
        members.into_iter().map(|member| (member.name.unwrap(), member.offset as usize)).collect(),
    )
}

#[test]
fn selection_reads_and_writes_what_rust_does() {
    use hierarchy::Node;
    use ledger::{Ledger, Market, Tally};
    use tables::{Lens, Level, Object, Request};
    let of = |name| in_wgsl(Shader::SELECT, name);
    assert_eq!(
        of("Lens"),
        layout!(Lens: view_from_offset, sides, eye, focal_px, size_px, near, orthographic)
    );
    assert_eq!(
        of("Request"),
        layout!(Request: lenses, clip_from_offset, inspected, saved_per_pixel, shading_px,
            constant, per_instance, per_pixel, rule, value, hysteresis, loyalty, cull_px, style, progress, band,
            focus, motion_per_px, drops, frustum_culling, occlusion_culling, caster_offset, lifts, views, tiers,
            frame, runs, ground_height, hierarchical)
    );
    assert_eq!(of("Instance"), layout!(Instance: center, scale, turn, object, basis_and_mirror));
    assert_eq!(
        of("Object"),
        layout!(Object: box_center, radius, box_half, fill, first_level, coarsest,
            coarsest_in_use, cheapest, metric, follows_scale, least_demand, importance)
    );
    assert_eq!(
        of("Level"),
        layout!(Level: error, triangles, morph_share, impostor, limit, finer, first_run, runs, materials)
    );
    assert_eq!(of("Node"), layout!(Node: center, radius, largest, visited, occupied, _padding));
    assert_eq!(
        of("Tally"),
        layout!(Tally: pieces, draws, in_transition, switches, max_error_px, can_refine,
            can_coarsen, cut_short, dropped, inspected, instances_per_level)
    );
    assert_eq!(of("Listed").0, size_of::<DrawInstance>());
    assert_eq!(of("Arguments").0, size_of::<wgpu::util::DrawIndexedIndirectArgs>());

    let (market, ledger) = (of("Market"), of("Ledger").1);
    let (size, fields) = layout!(Market: reserve, price, overloaded);
    assert!(market.0 == size && fields.iter().all(|field| market.1.contains(field)));
    assert_eq!(ledger[..3], layout!(Ledger: market, tally, wide).1);
    assert_eq!(ledger[3].1, Ledger::FIXED_BYTES);
}

#[test]
fn clusters_read_and_write_what_rust_does() {
    use super::clusters::ledger::{COUNTS_OFFSET, ROOT_RANK, Tally};
    use super::clusters::tree::{Node, Placed};
    use super::clusters::{PICK_BYTES, RANK_SHIFT, Survey, page};
    let of = |name| in_wgsl(Shader::CHOOSE_CLUSTERS, name);
    assert_eq!(of("Node"), layout!(Node: center, radius, error, depth, first, count));
    assert_eq!(of("Placed"), layout!(Placed: rows, scale, fill, first_material, format));
    assert_eq!(
        of("Survey"),
        layout!(Survey: last_clip_from_offset, demand_per_px, floor, groups, first_instance, materials, tint, has_last_pyramid, _padding)
    );
    assert_eq!(
        of("Tally"),
        layout!(Tally: bar, overran, crowded, draws, least_bar, queued, picked, instances, pixels, triangles,
            occluded, clusters, starved, max_error_px, can_refine, can_coarsen)
    );
    assert_eq!((of("Pick").0, of("Ledger").1[4].1), (PICK_BYTES, COUNTS_OFFSET));
    for line in [
        format!("const ROOT_RANK = {ROOT_RANK}u;"),
        format!("const RANK_SHIFT = {RANK_SHIFT}u;"),
        format!("const HEADER_WORDS = {}u;", page::HEADER_WORDS),
        format!("const LATE_VIEW = {}u;", crate::select::Bucket::LATE),
        format!("const ROOT_ERROR = {:e};", crate::lod::clusters::ROOT_ERROR),
    ] {
        assert!(Shader::CHOOSE_CLUSTERS.1.contains(&line), "{line}");
    }
}

#[test]
fn selection_has_the_constants_of_its_reference() {
    use crate::select::tuning::*;
    let whole = [
        ("CELL", hierarchy::CELL),
        ("REGION", hierarchy::REGION),
        ("THREADS", stages::THREADS as usize),
        ("PYRAMID_BLOCK", super::pyramid::BLOCK as usize),
        ("LATE_VIEW", crate::select::Bucket::LATE),
        ("BINS", BINS),
        ("BIN_SHIFT", BIN_SHIFT as usize),
        ("TRANSITION_HARD", Transition::Hard as usize),
        ("TRANSITION_BLEND", Transition::Blend as usize),
        ("TRANSITION_MORPH", Transition::Morph as usize),
        ("METRIC_ERROR", Metric::Error as usize),
        ("METRIC_SIZE", Metric::Size as usize),
    ];
    let real = [
        ("NEGLIGIBLE", NEGLIGIBLE),
        ("MAX_RESERVE", MAX_RESERVE),
        ("RESERVE_RATE", RESERVE_RATE),
        ("LEAST_GEOMETRY", MIN_GEOMETRY),
        ("SHADING_FADE", FADE.into()),
        ("LOOKUP_TEXELS", LOOKUP_TEXELS.into()),
        ("OVERLAP_TEXELS", OVERLAP_TEXELS.into()),
    ];
    let lines = whole.map(|(name, value)| format!("const {name} = {value}u;")).into_iter();
    for line in lines.chain(real.map(|(name, value)| format!("const {name} = {value:?};"))) {
        assert!(Shader::SELECT.1.contains(&line), "{line}");
    }
}

#[test]
fn uniforms_are_laid_out_alike_in_rust_and_wgsl() {
    assert_eq!(
        in_wgsl(Shader::IMPOSTOR, "Impostor"),
        layout!(Impostor: center, half_side, box_center, grid, box_half, view_px, metallic, roughness, hemisphere, unlit)
    );
    assert_eq!(
        in_wgsl(Shader::SURFACE, "Frame"),
        layout!(Frame: clip_from_offset, offset_from_clip, eye, exposure, forward, orthographic, to_sun, haze, bounce, dither_px, level_colors, cascade_from_offset, cascade_texels, size_px, cascades, _padding)
    );
    assert_eq!(
        in_wgsl(Shader::SURFACE, "Material"),
        layout!(Material: base_color, emissive, metallic, roughness, normal_scale, occlusion_strength, uv_maps, cutoff)
    );
    assert_eq!(
        in_wgsl(Shader::TERRAIN, "Terrain"),
        layout!(Terrain: last, spacing, lowest, relief, row_shift, _padding)
    );
    assert!(Shader::TERRAIN.1.contains(&format!("const PATCH = {}u;", crate::lod::terrain::PATCH)));
    assert!(
        Shader::SUBDIVIDE
            .1
            .contains(&format!("const VERTEX_WORDS = {}u;", size_of::<Vertex>() / 4))
    );
    assert_eq!(in_wgsl(Shader::COMPARE, "Comparison"), layout!(Comparison: wipe_px, difference));
    assert_eq!(in_wgsl(Shader::SURFACE, "UvMap"), layout!(UvMap: u, v, offset));
    assert_eq!(
        in_wgsl(Shader::BACKDROP, "Ground"),
        layout!(Ground: dark, light, rings, contact_center, contact_side, unit, haze)
    );
}

#[test]
fn vertex_inputs_read_the_rust_fields_of_the_same_name() {
    let as_fetched = |name, attributes: &[wgpu::VertexAttribute]| {
        let field = |member: naga::StructMember| {
            let Some(naga::Binding::Location { location, .. }) = member.binding else {
                panic!("no location")
            };
            let attribute =
                attributes.iter().find(|attribute| attribute.shader_location == location).unwrap();
            (member.name.unwrap(), attribute.offset as usize)
        };
        let size =
            attributes.iter().map(|attribute| attribute.format.size() as usize).sum::<usize>();
        let pass = if name == "Patch" { Shader::TERRAIN } else { Shader::SURFACE };
        (size, members(pass, name).1.into_iter().map(field).collect::<Vec<_>>())
    };
    let vertex = layout!(Vertex: position, normal, tangent, uvs, color);
    assert_eq!(as_fetched("Vertex", &VERTEX_ATTRIBUTES), vertex);
    assert_eq!(
        as_fetched("Patch", &PATCH_ATTRIBUTES),
        layout!(Patch: first_sample, level, skirt, north, middle, south)
    );
    assert_eq!(as_fetched("Target", &TARGET_ATTRIBUTES), vertex);
    assert_eq!(
        as_fetched("DrawInstance", &INSTANCE_ATTRIBUTES),
        layout!(DrawInstance: row_x, row_y, row_z, masks, amount_and_lift, level_and_fade)
    );
}

#[test]
fn enums_have_the_values_of_their_constants() {
    let looks = [
        Look::Shaded,
        Look::Albedo,
        Look::Level,
        Look::Painted,
        Look::Mask,
        Look::Lines,
        Look::Caster,
        Look::Surface,
    ];
    let cuts = [Cut::Nothing, Cut::BelowCutoff, Cut::Translucent, Cut::Solid, Cut::Dithered];
    let constants = Shader::SURFACE.1.replace('_', "").to_lowercase();
    let names = looks.map(|look| (format!("look{look:?}"), look as u8)).into_iter();
    for (name, value) in names.chain(cuts.map(|cut| (format!("cut{cut:?}"), cut as u8))) {
        assert!(
            constants.contains(&format!("const {} = {value}u;", name.to_lowercase())),
            "{name}"
        );
    }
}
