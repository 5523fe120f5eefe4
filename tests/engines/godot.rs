//! Godot imports an export, runs its script in the editor, and draws the scene with Forward+.

use std::fs;
use std::process::Command;

use image::RgbImage;
use serde_json::{Value, json};

use super::*;

const PROJECT: &str = r#"config_version=5
[display]
window/size/viewport_width=96
window/size/viewport_height=96
[editor_plugins]
enabled=PackedStringArray("res://addons/assemble/plugin.cfg")
[rendering]
environment/defaults/default_clear_color=Color(1, 0, 1, 1)
"#;
const PLUGIN: &str = "[plugin]\nname=\"assemble\"\ndescription=\"\"\nauthor=\"\"\nversion=\"1\"\n\
                      script=\"assemble.gd\"\n";

const CRATE_CENTER: [f64; 3] = [10.0, 0.25, 0.0];
const PROPS: &str = "props.gltf -o game/out.glb --engine godot --objects nodes --levels 3";

/// What Godot drew from one place.
struct Frame {
    triangles: f64,
    picture: RgbImage,
}

/// Assembles `game/out_godot`, and draws the point `center` from each stop: a distance, and a time
/// of the first clip. Returns what `probe.gd` says of the scene, and the frames.
fn run(project: &Project, center: [f64; 3], stops: &[(f64, f64)]) -> (Value, Vec<Frame>) {
    let game = project.path("game");
    fs::create_dir_all(game.join("addons/assemble")).unwrap();
    fs::write(game.join("project.godot"), PROJECT).unwrap();
    fs::write(game.join("addons/assemble/plugin.cfg"), PLUGIN).unwrap();
    fs::copy(own_file("assemble.gd"), game.join("addons/assemble/assemble.gd")).unwrap();
    fs::copy(own_file("probe.gd"), game.join("probe.gd")).unwrap();
    fs::write(game.join("stops.json"), json!({ "center": center, "stops": stops }).to_string())
        .unwrap();
    let godot = |words: &str| {
        let mut command = Command::new("timeout");
        command
            .words("600 xvfb-run -a")
            .arg(installed("godot/godot"))
            .words(words)
            .current_dir(&game);
        // The user's own editor settings stay out of it. Compiled shaders are kept between runs.
        for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"] {
            command.env(name, installed("home"));
        }
        let output = output_of(&mut command);
        assert!(!output.contains("SCRIPT ERROR") && !output.contains("SHADER ERROR"), "{output}");
        output
    };
    godot("--headless --import");
    godot("--headless --editor -- assemble");
    let result =
        result_in(&godot("--audio-driver Dummy --rendering-method forward_plus -s probe.gd"));
    let frame = |(index, triangles)| Frame {
        triangles: number(triangles),
        picture: image::open(game.join(format!("frames/{index}.png"))).unwrap().into_rgb8(),
    };
    let frames = list(&result["triangles"]).iter().enumerate().map(frame).collect();
    (result, frames)
}

fn of_levels(object: &Value, key: &str) -> Vec<f64> {
    list(&object["levels"]).iter().map(|level| number(&level[key])).collect()
}

#[test]
fn a_prop_switches_where_the_viewer_does_and_keeps_its_pivot_and_its_colliders() {
    let project = Project::new();
    let object = project.bake(&format!("{PROPS} --distances 20,60 --hysteresis 0.2"));
    let inwards = [61.2, 58.8, 20.4, 19.6];
    let outwards = [24.5, 25.5, 73.5, 76.5];
    let stops: Vec<_> =
        [[100.0; 4], inwards, outwards].concat().iter().map(|&at| (at, 0.0)).collect();
    let (scene, frames) = run(&project, CRATE_CENTER, &stops);
    let triangles = of_levels(&object, "triangles");
    let drawn: Vec<_> = frames[4..].iter().map(|frame| frame.triangles).collect();
    assert_eq!(drawn, [2, 1, 1, 0, 0, 1, 1, 2].map(|level| triangles[level]));

    let nodes = &scene["nodes"];
    assert_near(&nodes["Crate"]["position"], &[10.0, 0.0, 0.0], 1e-4);
    assert_near(&nodes["SOCKET_top"]["position"], &[10.0, 1.5, 0.0], 1e-4);
    assert_eq!([&nodes["Lid"]["parent"], &nodes["Lid_LOD0"]["parent"]], ["Crate", "Lid"]);
    assert_eq!(number(&nodes["Crate"]["extras"]["health"]), 50.0);
    let count = |class: &str| number(&scene["classes"][class]);
    assert_eq!(["CollisionShape3D", "OmniLight3D", "Camera3D"].map(count), [3.0, 1.0, 1.0]);
    assert_eq!(scene["materials"], 1);
    let text = fs::read_to_string(project.path("game/out_godot/lods.tscn")).unwrap();
    assert!(!text.contains("ArrayMesh"), "the scene holds a copy of a mesh");
}

#[test]
fn no_background_shows_through_a_cross_fade() {
    let project = Project::new();
    project.bake(&format!("{PROPS} --distances 20,60 --transition dither --transition-band 0.2"));
    let stops: Vec<_> = (0..=14).map(|step| (19.0 + 0.5 * f64::from(step), 0.0)).collect();
    let (_, frames) = run(&project, CRATE_CENTER, &stops);
    assert!(frames[7].triangles > frames[0].triangles, "both levels are drawn in the band");
    assert!(frames[14].triangles < frames[0].triangles);
    let red = |frame: &Frame| frame.picture.get_pixel(48, 52)[0];
    for frame in &frames {
        assert!(red(frame) <= red(&frames[0]) + 8, "{} for {}", red(frame), red(&frames[0]));
    }
}

#[test]
fn a_clip_goes_on_across_every_switch() {
    let project = Project::new();
    let words = "character.gltf -o game/out.glb --engine godot --levels 3 --distances 10,30";
    let object = project.bake(words);
    let stops = [5.0, 20.0, 60.0].map(|distance| [(distance, 0.0), (distance, 0.9)]).concat();
    let (scene, frames) = run(&project, [0.0, 1.15, 0.0], &stops);
    assert_eq!([&scene["classes"]["Skeleton3D"], &scene["classes"]["AnimationPlayer"]], [1, 1]);
    for (pair, triangles) in frames.chunks(2).zip(of_levels(&object, "triangles")) {
        assert_eq!(pair[1].triangles, triangles);
        assert!(overlap(&pair[0].picture, &pair[1].picture) < 0.7);
        assert!(overlap(&pair[1].picture, &frames[1].picture) > 0.8);
    }
}

#[test]
fn an_impostor_takes_over_and_looks_like_the_mesh() {
    let project = Project::new();
    project.bake(&format!("{PROPS} --impostors on --distances 20,40,60"));
    let (_, frames) =
        run(&project, CRATE_CENTER, &[(100.0, 0.0), (61.2, 0.0), (58.8, 0.0), (19.0, 0.0)]);
    assert!(frames[1].triangles == 2.0 && frames[2].triangles > 2.0);
    assert_looks_like(&frames[1].picture, &frames[3].picture);
}
