//! Checks of what each technique draws and selects.

use anyhow::{Result, ensure};
use glam::{UVec2, Vec2, Vec3};

use super::scenes::{PICTURE_PX, Scenes, Setup, ball_settings, covered_px};
use crate::lod::terrain::Terrain;
use crate::mesh::HeightField;
use crate::pipeline::{BuildSettings, Library};
use crate::scene::{Camera, Workspace};
use crate::settings::{Policy, Processor, Representation, Transition, ViewMode};

/// How far a count of pixels may be from the calculated one. A level is within a pixel of the ball.
const TOLERANCE: f32 = 0.04;

pub fn chains(scenes: &Scenes) -> Result<String> {
    check_disc(&mut scenes.ball()?)
}

pub fn transitions(scenes: &Scenes) -> Result<String> {
    let mut ball = scenes.ball()?;
    ball.settings.select.forced_level = Some(0.5);
    ball.settings.view.mode = ViewMode::Albedo;
    for style in [Transition::Dither, Transition::Blend] {
        ball.settings.transition.style = style;
        check_disc(&mut ball)?;
    }
    ball.settings.transition.style = Transition::Morph;
    check_disc(&mut ball)
}

pub fn msaa(scenes: &Scenes) -> Result<String> {
    let mut ball = scenes.ball()?;
    ball.settings.view.mode = ViewMode::Albedo;
    ball.settings.view.msaa = true;
    let grey = ball.draw()?.0.pixels().filter(|pixel| (20..235).contains(&pixel[0])).count();
    ensure!(grey > 100, "only {grey} pixels of the ball's edge are grey");
    check_disc(&mut ball)
}

pub fn shadows(scenes: &Scenes) -> Result<String> {
    let mut ball = scenes.ball()?;
    ball.settings.view.mode = ViewMode::Shaded;
    ball.camera = Camera { pitch_deg: 90.0, ..ball.camera }.facing(Vec3::ZERO, 8.0);
    let (lit, _) = ball.draw()?;
    ball.settings.view.shadows = true;
    let (shadowed, _) = ball.draw()?;
    let is_darker = |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| a[1].saturating_sub(b[1]) > 8;
    let darker = lit.pixels().zip(shadowed.pixels()).filter(is_darker).count();
    let share = darker as f32 / PICTURE_PX.pow(2) as f32;
    let measured = format!("the ball's shadow darkens {:.1}% of the picture", 100.0 * share);
    ensure!((0.01..0.1).contains(&share), "{measured}");
    Ok(measured)
}

pub fn impostors(scenes: &Scenes) -> Result<String> {
    let mut ball = scenes.ball_built_with(|settings| {
        settings.chain.levels = Some(1);
        settings.chain.impostors.enabled = true;
        settings.chain.impostors.views = 6;
    })?;
    let lod_info = &ball.viewer.library().lod_infos[0];
    ensure!(lod_info.levels[lod_info.coarsest()].is_impostor, "no impostor was baked");
    ball.settings.select.forced_level = Some(lod_info.coarsest() as f32);
    // Its outline is dithered, and only as fine as its atlas.
    let (covered_px, disc_px) = draw_disc(&mut ball)?;
    compare_coverage(covered_px, disc_px, 3.0 * TOLERANCE)
}

pub fn progressive(scenes: &Scenes) -> Result<String> {
    check_representation(scenes, Representation::Progressive)
}

pub fn subdivision(scenes: &Scenes) -> Result<String> {
    check_representation(scenes, Representation::Subdivision)
}

pub fn clusters(scenes: &Scenes) -> Result<String> {
    check_representation(scenes, Representation::Clusters)
}

pub fn hlod(scenes: &Scenes) -> Result<String> {
    let mut field = scenes.field()?;
    let bounds = field.viewer.scene().dimensions.bounds;
    field.camera =
        Camera { pitch_deg: 90.0, ..field.camera }.facing(bounds.center, 3.0 * bounds.radius);
    let (instances, _) = field.draw()?;
    field.settings.hlod.enabled = true;
    field.settings.select.tau_px = 2.0;
    let (proxies, stats) = field.draw()?;
    ensure!(stats.selection.proxies.drawn.triangles > 0, "no proxy was drawn");
    compare_coverage(covered_px(&proxies), covered_px(&instances), 0.35)
}

/// Hills that fill the view from above must leave no pixel of the background.
pub fn terrain(scenes: &Scenes) -> Result<String> {
    const SAMPLES: u32 = 257;
    let height = |index: u32| {
        20.0 * ((index % SAMPLES) as f32 / 9.0).sin() * ((index / SAMPLES) as f32 / 7.0).cos()
    };
    let heights = (0..SAMPLES * SAMPLES).map(height).collect();
    let field = HeightField::new(UVec2::splat(SAMPLES), Vec2::splat(10.0), heights);
    let mut library = Library::new(BuildSettings::of_models(&Workspace::default()), Vec::new());
    library.terrain = Some(Terrain::new(field));
    let mut hills = scenes.show(library.into(), ball_settings())?;
    let center = hills.viewer.scene().dimensions.bounds.center;
    hills.camera = Camera { pitch_deg: 90.0, ..hills.camera }.facing(center, 1000.0);
    compare_coverage(covered_px(&hills.draw()?.0), PICTURE_PX.pow(2) as f32, 0.0)
}

pub fn gpu_selection(scenes: &Scenes) -> Result<String> {
    let mut field = scenes.field()?;
    let (expected, on_cpu) = field.draw()?;
    field.settings.select.processor = Processor::Gpu;
    let (picture, on_gpu) = field.draw()?;
    let [cpu, gpu] = [on_cpu, on_gpu].map(|stats| stats.selection.instances_per_level);
    let differing: u32 = cpu.iter().zip(gpu).map(|(cpu, gpu)| cpu.abs_diff(gpu)).sum();
    // Rounding may put an instance on the other side of a threshold.
    ensure!(differing <= 4, "the levels have {gpu:?} instances, and on the CPU {cpu:?}");
    compare_coverage(covered_px(&picture), covered_px(&expected), 0.005)?;
    Ok(format!("{} instances at the CPU's levels", on_gpu.selection.instances()))
}

pub fn gpu_budget(scenes: &Scenes) -> Result<String> {
    const BUDGET: u32 = 40_000;
    let mut field = scenes.field()?;
    field.settings.select.processor = Processor::Gpu;
    field.settings.select.policy = Policy::Predictive;
    field.settings.control.target_triangles = Some(BUDGET);
    let triangles = field.draw()?.1.selection.drawn.triangles;
    let measured = format!("{triangles} triangles for a budget of {BUDGET}");
    ensure!((0.7..=1.0).contains(&(triangles as f32 / BUDGET as f32)), "{measured}");
    Ok(measured)
}

pub fn occlusion_culling(scenes: &Scenes) -> Result<String> {
    let mut field = scenes.field()?;
    field.settings.select.processor = Processor::Gpu;
    field.camera.pitch_deg = 0.0;
    field.camera.position.y = field.viewer.scene().instances[0].center.y;
    let (expected, _) = field.draw()?;
    field.settings.select.occlusion_culling = true;
    let (picture, stats) = field.draw()?;
    let culled = stats.selection.occluded.triangles;
    ensure!(culled > 0, "nothing was culled");
    ensure!(picture == expected, "culling changed the picture");
    Ok(format!("{culled} triangles culled, and the picture is the same"))
}

fn check_representation(scenes: &Scenes, kind: Representation) -> Result<String> {
    check_disc(&mut scenes.ball_built_with(|settings| {
        settings.geometry.kind = kind;
        settings.geometry.subdivision.depth = 1;
    })?)
}

/// The ball must cover the disc that its perspective projection is.
fn check_disc(ball: &mut Setup) -> Result<String> {
    let (covered_px, disc_px) = draw_disc(ball)?;
    compare_coverage(covered_px, disc_px, TOLERANCE)
}

/// The pixels that the ball covers, and those that it should.
fn draw_disc(ball: &mut Setup) -> Result<(f32, f32)> {
    const DISTANCE: f32 = 10.0;
    ball.settings.view.fov_deg = 15.0;
    ball.camera = ball.camera.facing(ball.viewer.scene().dimensions.bounds.center, DISTANCE);
    let focal_px = PICTURE_PX as f32 / 2.0 / (ball.settings.view.fov_deg / 2.0).to_radians().tan();
    let disc_px = std::f32::consts::PI * focal_px.powi(2) / (DISTANCE.powi(2) - 1.0);
    Ok((covered_px(&ball.draw()?.0), disc_px))
}

fn compare_coverage(covered_px: f32, expected_px: f32, tolerance: f32) -> Result<String> {
    let measured = format!("{covered_px:.0} pixels covered, of {expected_px:.0} expected");
    ensure!((covered_px / expected_px - 1.0).abs() <= tolerance, "{measured}");
    Ok(measured)
}
