//! meshoptimizer's and Draco's codecs.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use meshopt::ffi;

use super::schema::Meshopt;
use crate::formats::error::{Fault, invalid};
use crate::formats::limits::{self, Limit};

/// Decodes a meshopt buffer view. The crate's safe decoders need the stride at compile time, so
/// this calls the C functions.
pub fn decode_meshopt(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>, Fault> {
    let &Meshopt { count, byte_stride: stride, .. } = view;
    let is_vertex_stride = stride % 4 == 0 && (4..=256).contains(&stride);
    let decode = match (view.mode.as_str(), stride) {
        ("ATTRIBUTES", _) if is_vertex_stride => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return Err(invalid!("its meshopt mode does not fit its stride and count")),
    };
    let filter: Option<unsafe extern "C" fn(_, _, _)> = match (view.filter.as_str(), stride) {
        ("" | "NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        ("EXPONENTIAL", _) if is_vertex_stride => Some(ffi::meshopt_decodeFilterExp),
        _ => return Err(invalid!("its meshopt filter does not fit its stride")),
    };
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    let destination = words.as_mut_ptr().cast();
    // SAFETY: `words` is aligned and holds `count * stride` bytes, the matches above enforce each
    // function's demands on stride and count, and the decoders are made for untrusted input.
    unsafe {
        if decode(destination, count, stride, packed.as_ptr(), packed.len()) != 0 {
            return Err(invalid!("its meshopt data is damaged"));
        }
        if let Some(filter) = filter {
            filter(destination, count, stride);
        }
    }
    Ok(bytemuck::cast_slice(&words)[..count * stride].to_vec())
}

pub fn decode_draco(packed: &[u8], decoding_limit: Limit) -> Result<draco_core::Mesh, Fault> {
    let own_limits = DecodeLimits::default()
        .with_max_faces(limits::TRIANGLES.max.min(decoding_limit.max / 64))
        .with_max_points(limits::VERTICES.max.min(decoding_limit.max / 64))
        .with_max_decoded_bytes(decoding_limit.max);
    let mut mesh = draco_core::Mesh::new();
    let decoded = MeshDecoder::new()
        .decode(&mut DecoderBuffer::new(packed).with_limits(own_limits), &mut mesh);
    decoded.map_err(|error| invalid!("its Draco data is damaged ({error})"))?;
    Ok(mesh)
}
