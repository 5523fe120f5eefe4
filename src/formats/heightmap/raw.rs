//! Heightmaps with no header.

use glam::{UVec2, Vec2};

use super::{Samples, check_size, spacing_on_earth};
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid};
use crate::formats::inputs::Inputs;

pub fn read(
    bytes: &[u8],
    extension: &str,
    size: Option<UVec2>,
    inputs: &mut Inputs,
) -> Result<Samples, Fault> {
    let depths: &[usize] = match extension {
        "raw" => &[1, 2, 4],
        "r32" => &[4],
        _ => &[2],
    };
    let (size, depth) = size_and_depth(bytes.len(), depths, size)?;
    check_size(size, bytes.len())?;
    let pairs = || bytes.as_chunks::<2>().0.iter();
    if extension == "hgt" {
        // A tile is one degree square.
        let degrees = Vec2::ONE / (size - 1).as_vec2();
        let spacing =
            spacing_on_earth(degrees, middle_latitude(&inputs.model_name()).unwrap_or(0.0));
        let values = pairs().map(|&pair| srtm_height(i16::from_be_bytes(pair))).collect();
        return Ok(Samples { size, values, spacing: Some(spacing) });
    }
    let values = match depth {
        1 => bytes.iter().map(|&byte| byte.into()).collect(),
        2 => {
            // Unity exports either byte order. In the wrong one, terrain reads as noise.
            let roughness = |read: fn([u8; 2]) -> u16| -> u64 {
                let steps = pairs().zip(pairs().skip(1)).map(|(&a, &b)| read(a).abs_diff(read(b)));
                steps.map(u64::from).sum()
            };
            let uses_both_bytes = [0, 1].map(|at| pairs().any(|pair| pair[at] != 0)) == [true; 2];
            if uses_both_bytes && roughness(u16::from_le_bytes) > 16 * roughness(u16::from_be_bytes)
            {
                inputs.warn(
                    Code::HeightmapByteOrder,
                    "the heightmap is read as big-endian, since it would otherwise be noise",
                );
                pairs().map(|&pair| u16::from_be_bytes(pair).into()).collect()
            } else {
                pairs().map(|&pair| u16::from_le_bytes(pair).into()).collect()
            }
        }
        _ => bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect(),
    };
    Ok(Samples { size, values, spacing: None })
}

fn srtm_height(value: i16) -> f32 {
    if value == i16::MIN { f32::NAN } else { value.into() }
}

/// The columns and rows, and the bytes per sample. If `size` is not given, the map must be square
/// at exactly one of the `depths`.
fn size_and_depth(
    bytes: usize,
    depths: &[usize],
    size: Option<UVec2>,
) -> Result<(UVec2, usize), Fault> {
    let fits = |&depth: &usize| {
        let size = size.unwrap_or(UVec2::splat((bytes / depth).isqrt() as u32));
        (size.x as usize * size.y as usize * depth == bytes).then_some((size, depth))
    };
    const ASK: &str = "give its size with --raw-size WxH";
    match (&depths.iter().filter_map(fits).collect::<Vec<_>>()[..], size) {
        (&[only], _) => Ok(only),
        ([], Some(UVec2 { x, y })) => Err(invalid!("its {bytes} bytes are not {x} × {y} samples")),
        ([], None) => Err(invalid!("its {bytes} bytes are not a square of samples; {ASK}")),
        ([(a, _), (b, _), ..], _) => {
            Err(invalid!("it could be {0} × {0} bytes or {1} × {1} floats; {ASK}", a.x, b.x))
        }
    }
}

/// The latitude of an SRTM tile's centre. A tile is named after its south-west corner, as in
/// N44W072.
fn middle_latitude(name: &str) -> Option<f32> {
    let degrees: f32 = name.get(1..3)?.parse().ok()?;
    match name.as_bytes()[0].to_ascii_uppercase() {
        b'N' => Some(0.5 + degrees),
        b'S' => Some(0.5 - degrees),
        _ => None,
    }
}
