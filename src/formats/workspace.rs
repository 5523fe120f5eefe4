//! A workspace as a TOML file. Every key is optional but the version.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{WriteError, write_atomically};
use crate::scene::{Bookmark, Camera, Workspace};
use crate::settings::{
    ChainSettings, ControlSettings, ErrorModel, ExportSettings, GeometrySettings, HlodSettings,
    ImportSettings, Layout, PopSettings, SceneSettings, SelectSettings, Settings, TerrainSettings,
    TransitionSettings, ViewSettings,
};

/// Version 1 differs only in its error model, which was always `shape`.
const VERSION: u32 = 2;

/// The file's tables, in the order in which they are written.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorkspaceFile {
    workspace_version: Option<u32>,
    /// The inputs' paths, relative to the workspace file.
    inputs: Vec<PathBuf>,
    scene: SceneSettings,
    geometry: GeometrySettings,
    terrain: TerrainSettings,
    hlod: HlodSettings,
    select: SelectSettings,
    transition: TransitionSettings,
    pops: PopSettings,
    chain: ChainSettings,
    import: ImportSettings,
    control: ControlSettings,
    view: ViewSettings,
    export: ExportSettings,
    camera: Option<Camera>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bookmarks: Vec<Bookmark>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read the workspace {}: {cause}", path.display())]
pub struct WorkspaceError {
    path: PathBuf,
    cause: String,
}

pub fn is_workspace(path: &Path) -> bool {
    super::extension(path) == "toml"
}

pub fn read_workspace(path: &Path) -> Result<Workspace, WorkspaceError> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string());
    let mut workspace = bytes
        .and_then(|bytes| parse(&super::inputs::text(&bytes)))
        .map_err(|cause| WorkspaceError { path: path.into(), cause })?;
    let folder = path.parent().unwrap_or(Path::new(""));
    for file in referenced_files(&mut workspace) {
        *file = folder.join(file.to_string_lossy().replace('\\', "/"));
    }
    Ok(workspace)
}

pub fn write_workspace(path: &Path, workspace: &Workspace) -> Result<(), WriteError> {
    write_atomically(path, |out| {
        check(workspace).map_err(io::Error::other)?;
        let mut workspace = workspace.clone();
        let folder = real_folder(path)?;
        resolve_referenced_files(&mut workspace)?;
        for file in referenced_files(&mut workspace) {
            let relative = relative_path(file, &folder);
            let text = relative
                .to_str()
                .ok_or_else(|| io::Error::other(format!("{} is not Unicode", file.display())))?;
            // Windows takes a verbatim path only with backslashes.
            let text = text.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "");
            *file = text.replace(std::path::MAIN_SEPARATOR, "/").into();
        }
        out.write_all(
            toml::to_string(&WorkspaceFile::from(workspace)).map_err(io::Error::other)?.as_bytes(),
        )
    })
}

/// Makes a workspace's paths absolute, so that none leads through the folder that it was read from.
pub fn resolve_referenced_files(workspace: &mut Workspace) -> io::Result<()> {
    for file in referenced_files(workspace) {
        *file = real_folder(file)?.join(file.file_name().unwrap_or_default());
    }
    Ok(())
}

/// The path from `folder` to `file`. On another drive there is none, and `file` stays absolute.
fn relative_path(file: &Path, folder: &Path) -> PathBuf {
    let is_on_same_drive = file.components().next() == folder.components().next();
    pathdiff::diff_paths(file, folder).filter(|_| is_on_same_drive).unwrap_or(file.into())
}

/// The folder of `file`, with links resolved so that `..` leads to its real parent. A folder that
/// no longer exists is only made absolute, so that it does not prevent a save.
fn real_folder(file: &Path) -> io::Result<PathBuf> {
    let folder = file.parent().unwrap_or(Path::new("")).join(".");
    folder.canonicalize().or_else(|_| std::path::absolute(folder))
}

fn referenced_files(workspace: &mut Workspace) -> impl Iterator<Item = &mut PathBuf> {
    let import = &mut workspace.settings.import;
    let replacements = import.replace_levels.iter_mut().map(|replacement| &mut replacement.file);
    let textures = import.relink_textures.iter_mut().map(|link| &mut link.file);
    let environment = workspace.settings.view.environment.file_mut();
    let of_settings = replacements.chain(textures).chain(environment);
    workspace.inputs.iter_mut().chain(of_settings).chain(&mut workspace.settings.export.file)
}

fn parse(text: &str) -> Result<Workspace, String> {
    let at = |offset: usize, cause: &str| {
        format!(
            "line {}: {cause}",
            text[..text.floor_char_boundary(offset)].matches('\n').count() + 1
        )
    };
    let located = |error: toml::de::Error| {
        let span = error.span().unwrap_or_default();
        at(span.start, &range_of_number(text, span).unwrap_or(error.message().into()))
    };
    // The version is checked first, since a newer version may have keys that are unknown here.
    let table = text.parse::<toml::Table>().map_err(located)?;
    let version = table.get("workspace_version").map(toml::Value::as_integer);
    match version {
        None => return Err(format!("it has no line `workspace_version = {VERSION}`")),
        Some(Some(version)) if !(1..=i64::from(VERSION)).contains(&version) => {
            return Err(format!(
                "it has version {version}, and this lodscope reads versions 1 to {VERSION}"
            ));
        }
        Some(_) => {}
    }
    let mut workspace: Workspace = toml::from_str::<WorkspaceFile>(text).map_err(located)?.into();
    let gives = |section, key| table.get(section).is_some_and(|section| section.get(key).is_some());
    if !workspace.inputs.is_empty() && !gives("scene", "layout") {
        workspace.settings.scene.layout = Layout::for_inputs(gives("scene", "instances"));
    }
    if version == Some(Some(1)) && !gives("chain", "error_model") {
        workspace.settings.chain.error_model = ErrorModel::Shape;
    }
    match check(&workspace) {
        Ok(()) => Ok(workspace),
        Err(error) => Err(at(offset_of_error(text, &error), &error)),
    }
}

fn check(workspace: &Workspace) -> Result<(), String> {
    workspace.settings.check()?;
    let mut cameras =
        workspace.camera.iter().chain(workspace.bookmarks.iter().map(|bookmark| &bookmark.camera));
    cameras.try_for_each(Camera::check)
}

/// The error for a number that its key's type cannot hold, such as a negative count. Serde would
/// name the type. This names the key's own range, which it finds by checking the file with a number
/// that the type can hold.
fn range_of_number(text: &str, span: Range<usize>) -> Option<String> {
    text.get(span.clone())?.replace('_', "").parse::<f64>().ok()?;
    let with = |number: &str| {
        let file = toml::from_str::<WorkspaceFile>(
            &[&text[..span.start], number, &text[span.end..]].concat(),
        );
        Some(check(&file.ok()?.into()).err())
    };
    let [small, large] = ["1", "4294967295"].map(with);
    large?
        .filter(|error| Some(error) != small.flatten().as_ref())
        .or(Some("it must be a whole number from 0 to 2⁶³".into()))
}

/// The offset of the value that caused `error`: the end of the first line at which the file, cut
/// off there, already gives that error.
fn offset_of_error(text: &str, error: &str) -> usize {
    let line_ends: Vec<_> =
        text.match_indices('\n').map(|(offset, _)| offset).chain([text.len()]).collect();
    let first = line_ends.partition_point(|&end| {
        // A cut inside a list does not parse, so go on to one that does.
        let mut cuts = line_ends.iter().skip_while(|&&other| other < end);
        let file =
            cuts.find_map(|&end| toml::from_str::<WorkspaceFile>(text[..end].trim_end()).ok());
        file.is_none_or(|file| check(&file.into()).err().as_deref() != Some(error))
    });
    line_ends[first.min(line_ends.len() - 1)]
}

impl From<WorkspaceFile> for Workspace {
    fn from(file: WorkspaceFile) -> Self {
        let WorkspaceFile {
            inputs,
            scene,
            geometry,
            terrain,
            hlod,
            mut select,
            transition,
            pops,
            chain,
            import,
            control,
            view,
            export,
            camera,
            bookmarks,
            ..
        } = file;
        select.threshold_display = select.target_display.unwrap_or_default();
        Self {
            inputs,
            settings: Settings {
                import,
                chain,
                scene,
                geometry,
                terrain,
                hlod,
                select,
                transition,
                control,
                view,
                pops,
                export,
            },
            camera,
            bookmarks,
        }
    }
}

impl From<Workspace> for WorkspaceFile {
    fn from(Workspace { inputs, settings, camera, bookmarks }: Workspace) -> Self {
        let Settings {
            import,
            chain,
            scene,
            geometry,
            terrain,
            hlod,
            select,
            transition,
            control,
            view,
            pops,
            export,
        } = settings;
        Self {
            workspace_version: Some(VERSION),
            inputs,
            scene,
            geometry,
            terrain,
            hlod,
            select,
            transition,
            pops,
            chain,
            import,
            control,
            view,
            export,
            camera,
            bookmarks,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{Metric, Transition};

    /// Every later version must read this file as it stands.
    const VERSION_1: &str = include_str!("../../tests/fixtures/workspace-1.toml");

    #[test]
    fn a_version_1_file_reads_the_same_however_it_was_saved() {
        let workspace = parse(VERSION_1).unwrap();
        let Settings { scene, hlod, select, transition, chain, .. } = &workspace.settings;
        assert_eq!(
            (select.metric, transition.style, chain.levels),
            (Metric::Size, Transition::Dither, Some(4))
        );
        assert_eq!(select.objects["oak \"old\""].thresholds.screen_sizes, [0.6, 0.25, 0.05]);
        assert_eq!((scene.edits[0].instance, hlod.leaf_size), (12, Some(4000)));
        assert_eq!(
            (select.threshold_display.size.y, workspace.bookmarks[0].camera.yaw_deg),
            (1080, 90.0)
        );
        assert_eq!(parse(&format!("\u{feff}{}", VERSION_1.replace('\n', " \r\n"))), Ok(workspace));
    }

    #[test]
    fn a_version_1_file_keeps_selection_by_shape() {
        let error_model = |text| parse(text).unwrap().settings.chain.error_model;
        assert_eq!(error_model(VERSION_1), ErrorModel::Shape);
        assert_eq!(error_model("workspace_version = 2"), ErrorModel::Visible);
        assert_eq!(
            error_model("workspace_version = 1\nchain.error_model = 'visible'"),
            ErrorModel::Visible
        );
    }

    #[test]
    fn without_a_layout_a_file_has_the_one_that_the_same_flags_would_give() {
        let layouts =
            ["", "inputs = ['a.glb']", "inputs = ['a.glb']\nscene.instances = 9"].map(|text| {
                parse(&format!("workspace_version = 1\n{text}")).unwrap().settings.scene.layout
            });
        assert_eq!(layouts, [Layout::Forest, Layout::Single, Layout::Field]);
    }

    #[test]
    fn a_saved_workspace_moves_with_its_folder() {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().join("old");
        for folder in ["models", "work"] {
            std::fs::create_dir_all(project.join(folder)).unwrap();
        }
        std::fs::write(project.join("work/first.toml"), VERSION_1).unwrap();
        let first = read_workspace(&project.join("work/first.toml")).unwrap();
        write_workspace(&project.join("second.toml"), &first).unwrap();
        let text = std::fs::read_to_string(project.join("second.toml")).unwrap();
        assert!(
            text.contains("inputs = [\"models/oak.glb\"]") && text.contains("hysteresis = 0.1\n"),
            "{text}"
        );

        std::fs::rename(&project, root.path().join("new")).unwrap();
        let mut second = read_workspace(&root.path().join("new/second.toml")).unwrap();
        assert_eq!(second.inputs, [root.path().join("new/models/oak.glb")]);
        for (new, old) in referenced_files(&mut second).zip(referenced_files(&mut first.clone())) {
            new.clone_from(old);
        }
        assert_eq!(second, first);
    }

    #[test]
    fn every_bad_number_and_unknown_key_is_named_with_its_line() {
        let lines: Vec<_> = VERSION_1.lines().collect();
        let mut tried = 0;
        for (index, (key, value)) in lines
            .iter()
            .enumerate()
            .skip(1)
            .filter_map(|(index, line)| Some((index, line.split_once(" = ")?)))
        {
            let mut faults = vec![format!("{key}_x = {value}")];
            if value.parse::<f64>().is_ok() {
                faults.push(format!("{key} = nan"));
                for number in ["0", "-1", "nan", "-inf", "1e300", "99999999999999999999"] {
                    let line = format!("{key} = {number}");
                    match parse(
                        &[&lines[..index], &[line.as_str()], &lines[index + 1..]]
                            .concat()
                            .join("\n"),
                    ) {
                        Ok(_) => assert!(number.len() <= 2, "{line}"),
                        Err(error) => {
                            assert!(error.contains("number from "), "{line}: {error}")
                        }
                    }
                }
            }
            for fault in faults {
                let text =
                    [&lines[..index], &[fault.as_str()], &lines[index + 1..]].concat().join("\n");
                let error = parse(&text).unwrap_err();
                assert!(error.starts_with(&format!("line {}: ", index + 1)), "{fault}: {error}");
                tried += 1;
            }
        }
        assert!(tried > 80);
        assert!(
            parse(&VERSION_1.replace("tau_px = 1.0", "tau_px = -3"))
                .unwrap_err()
                .ends_with("tau_px must be a number from 0.01 to 1000")
        );
        assert!(
            parse(&VERSION_1.replace("version = 1", "version = 3\nnew = 1"))
                .unwrap_err()
                .contains("version 3")
        );
        assert!(parse("[package]").unwrap_err().contains("workspace_version"));
    }
}
