//! Writes binary FBX 7.4, in centimetres with Y up, as Maya does. An object's levels are the
//! children of a `LodGroup`.

mod geometry;
mod materials;
mod nodes;
mod record;

use std::io::{self, Cursor};
use std::path::Path;

use fbxcel::low::FbxVersion;
use fbxcel::writer::v7400::binary::{Error, FbxFooter, Writer};
use glam::{Affine3A, DMat4};

use self::record::{Objects, Record, integer, record};
use crate::formats::export_scene::{ExportScene, LevelLayout};
use crate::formats::features::Feature;
use crate::formats::{WriteError, write_atomically};
use crate::mesh::Model;

pub const SUPPORTED_FEATURES: &[Feature] = &[
    Feature::CoarseLevels,
    Feature::Hierarchy,
    Feature::Instancing,
    Feature::Helpers,
    Feature::NodeExtras,
    Feature::Skins,
    Feature::MorphTargets,
    Feature::Normals,
    Feature::SplitNormals,
    Feature::Tangents,
    Feature::Uvs,
    Feature::Colors,
    Feature::ColorAlpha,
    Feature::FurtherSets,
    Feature::Materials,
    Feature::TextureMapping,
    Feature::FarOrigin,
];

const CENTIMETRES_PER_UNIT: f64 = 100.0;
const CREATOR: &str = concat!("lodscope ", env!("CARGO_PKG_VERSION"));

// Autodesk's SDK checks these three against each other, by a rule that is not published. They are
// a set that it accepts, which also keeps the output reproducible.
const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const FILE_ID: u128 = 0x28b32aeb_b624ccc2_bfc8b02a_a92bfcf1;
const FOOTER_ID: u128 = 0xfabcab09_d0c8d466_b176fb83_1cf7267e;

pub fn write(path: &Path, model: &Model) -> Result<(), WriteError> {
    write_atomically(path, |out| {
        let scene = ExportScene::new(model, LevelLayout::LodGroup)?;
        let mut objects = Objects::default();
        let materials = materials::add(&mut objects, model);
        let nodes = nodes::add(&mut objects, &scene, model);
        geometry::add(&mut objects, &scene, model, &nodes, &materials);
        let sections = header().into_iter().chain(objects.into_sections());
        out.write_all(&encode(sections).map_err(|error| io::Error::other(error.to_string()))?)
    })
}

fn encode(sections: impl Iterator<Item = Record>) -> Result<Vec<u8>, Error> {
    let mut writer = Writer::new(Cursor::new(Vec::new()), FbxVersion::V7_4)?;
    for section in sections {
        section.write(&mut writer)?;
    }
    let footer = FbxFooter { unknown1: Some(&FOOTER_ID.to_be_bytes()), ..FbxFooter::default() };
    Ok(writer.finalize(&footer)?.into_inner())
}

fn header() -> [Record; 7] {
    let time = [
        ("Version", 1000),
        ("Year", 1970),
        ("Month", 1),
        ("Day", 1),
        ("Hour", 10),
        ("Minute", 0),
        ("Second", 0),
        ("Millisecond", 0),
    ];
    let axes = [
        ("UpAxis", 1),
        ("UpAxisSign", 1),
        ("FrontAxis", 2),
        ("FrontAxisSign", 1),
        ("CoordAxis", 0),
        ("CoordAxisSign", 1),
    ];
    let unit = record!("P", "UnitScaleFactor", "double", "Number", "", 1.0);
    let settings = axes.into_iter().map(|(name, value)| integer(name, value)).chain([unit]);
    let document = record!("Document", 1i64, "", "Scene").with([record!("RootNode", record::ROOT)]);
    [
        record!("FBXHeaderExtension").with([
            record!("FBXHeaderVersion", 1003),
            record!("FBXVersion", 7400),
            record!("EncryptionType", 0),
            record!("CreationTimeStamp").with(time.map(|(name, value)| record!(name, value))),
            record!("Creator", CREATOR),
        ]),
        record!("FileId", FILE_ID.to_be_bytes().to_vec()),
        record!("CreationTime", CREATION_TIME),
        record!("Creator", CREATOR),
        record!("GlobalSettings").with([record!("Version", 1000)]).with_properties(settings),
        record!("Documents").with([record!("Count", 1), document]),
        record!("References"),
    ]
}

/// A transform as FBX stores it: sixteen numbers by columns, in centimetres.
fn matrix(transform: DMat4) -> Vec<f64> {
    let mut numbers = transform.to_cols_array();
    for translation in &mut numbers[12..15] {
        *translation *= CENTIMETRES_PER_UNIT;
    }
    numbers.into()
}

fn widen(transform: Affine3A) -> DMat4 {
    transform.as_daffine3().into()
}
