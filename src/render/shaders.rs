//! The WGSL files, and their `#import`s, which naga_oil resolves.
//!
//! A file's module name is its path in `shaders/` with `::` for `/`.

use std::sync::{LazyLock, Mutex};

use naga_oil::compose::{ComposableModuleDescriptor, Composer, NagaModuleDescriptor};
use wgpu::naga;

macro_rules! embed {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../shaders/", $name, ".wgsl")))),+]
    };
}

/// The files that others import, each after its own imports.
pub const LIBRARIES: &[(&str, &str)] = embed![
    "depth_bias",
    "frame",
    "lighting",
    "shadows",
    "pipeline",
    "instance",
    "surface",
    "select/uniform",
    "select/frustum",
    "select/occlusion",
    "select/bindings",
    "select/counters",
    "select/visible_instance",
    "select/transition",
    "select/thresholds",
    "select/knapsack",
    "select/benefit",
    "select/shading",
    "clusters/layout",
    "clusters/bindings",
];

/// The files that have entry points.
pub const PROGRAMS: &[(&str, &str)] = embed![
    "backdrop",
    "compare",
    "depth_pyramid",
    "impostor",
    "mesh",
    "subdivide",
    "terrain",
    "select/cull_cells",
    "select/predictive",
    "select/choose_levels",
    "select/draw_list",
    "clusters/traverse",
    "clusters/cut",
    "clusters/draw",
];

/// It keeps the libraries once they are parsed.
static COMPOSER: LazyLock<Mutex<Composer>> =
    LazyLock::new(|| Mutex::new(composer_of(LIBRARIES).unwrap_or_else(|error| panic!("{error}"))));

/// One of [`PROGRAMS`] with all that it imports. The files are part of the binary and a test
/// composes them all, so an error is a bug.
pub fn module(name: &str) -> naga::Module {
    let (_, source) = PROGRAMS.iter().find(|(own, _)| *own == name).expect("a listed program");
    let composed = compose(&mut COMPOSER.lock().expect("never poisoned"), name, source);
    composed.unwrap_or_else(|error| panic!("{error}"))
}

/// The name that an item such as `pipeline::MORPHS` has in a composed module.
pub fn composed_name(path: &str) -> String {
    match path.rsplit_once("::") {
        Some((module, item)) => Composer::decorated_name(Some(module), item),
        None => path.into(),
    }
}

pub(super) fn composer_of(libraries: &[(&str, &str)]) -> Result<Composer, String> {
    let mut composer = Composer::default();
    for (name, source) in libraries {
        let added = composer.add_composable_module(ComposableModuleDescriptor {
            source,
            file_path: &file_path(name),
            as_name: Some(name.replace('/', "::")),
            ..Default::default()
        });
        if let Err(error) = added {
            return Err(error.emit_to_string(&composer));
        }
    }
    Ok(composer)
}

/// An error cites the file and line that it is in.
pub(super) fn compose(
    composer: &mut Composer,
    name: &str,
    source: &str,
) -> Result<naga::Module, String> {
    let file_path = &file_path(name);
    let module =
        composer.make_naga_module(NagaModuleDescriptor { source, file_path, ..Default::default() });
    module.map_err(|error| error.emit_to_string(composer))
}

fn file_path(name: &str) -> String {
    format!("shaders/{name}.wgsl")
}
