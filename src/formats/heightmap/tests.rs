use std::io::Cursor;

use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use super::*;

const SIZE: UVec2 = UVec2::new(7, 5);

fn slope() -> Vec<u16> {
    (0..35).map(|index| 250 + 3 * (index % 7) + 5 * (index / 7)).collect()
}

fn open(name: &str, bytes: &[u8], size: Option<UVec2>) -> Result<(HeightField, String), String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let settings = HeightmapSettings { raw_size: size, ..Default::default() };
    let read = read_heightmap(&folder.path().join(name), &settings);
    read.map(|(field, warnings)| (field, crate::diagnostic::messages(&warnings).join("\n")))
        .map_err(|error| error.to_string())
}

fn png(image: impl Into<image::DynamicImage>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

fn geotiff(values: &[f32]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut image = encoder.new_image::<colortype::Gray32Float>(7, 5).unwrap();
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &[30.0, 20.0, 0.0][..]).unwrap();
    image.encoder().write_tag(Tag::GdalNodata, "-9999").unwrap();
    image.write_data(values).unwrap();
    file.into_inner()
}

#[test]
fn every_format_gives_the_same_heights() {
    let floats: Vec<f32> = slope().into_iter().map(f32::from).collect();
    let bytes = |of: fn(u16) -> [u8; 2]| slope().into_iter().flat_map(of).collect::<Vec<_>>();
    let mut signed = Cursor::new(Vec::new());
    let encoder = &mut TiffEncoder::new(&mut signed).unwrap();
    encoder.write_image::<colortype::GrayI16>(7, 5, bytemuck::cast_slice(&slope())).unwrap();
    let grey = image::ImageBuffer::<image::Luma<u16>, _>::from_raw(7, 5, slope()).unwrap();
    for (name, file) in [
        ("a.PNG", png(grey)),
        ("a.tif", geotiff(&floats)),
        ("a.tiff", signed.into_inner()),
        ("a.r16", bytes(u16::to_le_bytes)),
        ("mac.raw", bytes(u16::to_be_bytes)),
        ("a.raw", bytemuck::cast_slice(&floats).to_vec()),
        ("a.hgt", bytes(u16::to_be_bytes)),
    ] {
        let (field, _) = open(name, &file, Some(SIZE)).unwrap();
        assert_eq!((field.size, &field.heights), (SIZE, &floats), "{name}");
    }
    let rgb = image::RgbImage::from_fn(7, 5, |x, _| image::Rgb([x as u8; 3]));
    let (field, warnings) = open("a.png", &png(rgb), None).unwrap();
    assert_eq!(field.heights[..3], [0.0, 1.0, 2.0]);
    assert!(warnings.contains("--spacing") && !warnings.contains("colour"), "{warnings}");
}

#[test]
fn voids_are_filled_with_a_warning_and_stated_spacings_are_used() {
    let mut heights = vec![40.0; 35];
    heights[0] = f32::NAN;
    heights[17] = -9999.0;
    heights[18] = f32::MIN;
    let (field, warnings) = open("a.tif", &geotiff(&heights), None).unwrap();
    assert_eq!((field.heights, field.spacing), (vec![40.0; 35], Vec2::new(30.0, 20.0)));
    assert!(warnings.starts_with("3 samples have no data"), "{warnings}");
    assert!(open("a.tif", &geotiff(&[-9999.0; 35]), None).unwrap_err().contains("none of its"));

    let mut tile = [0, 9].repeat(1201 * 1201);
    tile[..2].copy_from_slice(&i16::MIN.to_be_bytes());
    let (field, _) = open("N44W072.hgt", &tile, None).unwrap();
    assert_eq!((field.heights[0], field.spacing.round()), (9.0, Vec2::new(66.0, 93.0)));
}

#[test]
fn a_raw_file_of_doubtful_size_asks_for_it() {
    assert_eq!(open("a.raw", &[1; 2 * 81], None).unwrap().0.size, UVec2::splat(9));
    for (name, bytes) in [("a.r16", 70), ("a.raw", 64)] {
        assert!(open(name, &vec![1; bytes], None).unwrap_err().contains("--raw-size"), "{name}");
    }
    assert!(open("a.r16", &[1; 72], Some(SIZE)).unwrap_err().contains("not 7 × 5"));
}

#[test]
fn a_height_scale_steepens_a_map_whose_spacing_is_guessed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.png");
    image::ImageBuffer::<image::Luma<u16>, _>::from_raw(7, 5, slope())
        .unwrap()
        .save(&file)
        .unwrap();
    let [plain, steep] = [1.0, 2.0].map(|height_scale| {
        let settings = HeightmapSettings { height_scale, ..Default::default() };
        read_heightmap(&file, &settings).unwrap().0.bounds.size()
    });
    assert_eq!(steep, plain.with_y(2.0 * plain.y));
}
