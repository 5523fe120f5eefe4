//! The most that a model may hold. Each limit is checked before the memory for it is taken.

use super::error::Fault;

#[derive(Clone, Copy)]
pub struct Limit {
    pub max: u64,
    what: &'static str,
}

pub const FILE_BYTES: Limit = Limit { max: 8 << 30, what: "bytes of files" };
/// The triangles that are held in memory, so a repeated mesh counts once.
pub const TRIANGLES: Limit = Limit { max: 100_000_000, what: "triangles" };
pub const VERTICES: Limit = Limit { max: 300_000_000, what: "vertices" };
/// Every morph target of an object has an offset for each of the object's vertices.
pub const MORPH_OFFSETS: Limit = Limit { max: 200_000_000, what: "morph target offsets" };
pub const INSTANCES: Limit = Limit { max: 10_000_000, what: "instances" };
pub const NODES: Limit = Limit { max: 2_000_000, what: "nodes" };
pub const NODE_DEPTH: Limit = Limit { max: 1024, what: "levels of nested nodes" };
pub const JOINTS: Limit = Limit { max: 1 << 16, what: "joints and animated parts in one object" };
pub const POLYGON_CORNERS: Limit = Limit { max: 100_000, what: "corners in one face" };
pub const TEXTURE_SIDE: Limit = Limit { max: 65_536, what: "pixels a side" };
pub const TEXTURE_PIXELS: Limit = Limit { max: 1 << 28, what: "pixels" };
pub const MODEL_PIXELS: Limit = Limit { max: 1 << 31, what: "pixels in all textures" };
/// A 16K map.
pub const ENVIRONMENT_PIXELS: Limit = Limit { max: 1 << 27, what: "pixels" };
pub const HEIGHTMAP_SIDE: Limit =
    Limit { max: crate::settings::HeightmapSettings::SIDE.max as u64, what: "samples a side" };
pub const HEIGHTMAP_SAMPLES: Limit = Limit { max: 1 << 28, what: "samples" };

/// Beyond this, the squared areas that geometry needs overflow an `f32`.
pub const MAX_COORDINATE: f32 = 1e9;

impl Limit {
    /// The bytes that compressed or much-referenced data may expand to. Real files stay under a
    /// tenth of the limit. Without it, a few hundred bytes could claim all memory.
    pub fn on_decoding(file_bytes: u64) -> Self {
        let max = (file_bytes * 1000 + (64 << 20)).min(32 << 30);
        Self { max, what: "decoded bytes from a file of this size" }
    }

    pub fn check(self, count: impl TryInto<u64>) -> Result<(), Fault> {
        let count = count.try_into().unwrap_or(u64::MAX);
        if count > self.max {
            return Err(Fault::TooLarge { what: self.what, count, limit: self.max });
        }
        Ok(())
    }
}
