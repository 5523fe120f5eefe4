//! From supersampled pictures of an object to an impostor's padded mips.

use std::ops::{Add, Mul};

use glam::{Mat3, UVec2, Vec3, Vec4};
use image::{GenericImage, Rgba, RgbaImage};
use rayon::prelude::*;

use crate::lod::Viewpoints;
use crate::mesh::mips::{linear_from_srgb, srgb_from_linear};

/// The samples along each side of a texel.
pub const SUPERSAMPLING: u32 = 2;
/// The mips end here, since a smaller view would be all border.
const SMALLEST_VIEW_PX: u32 = 4;

/// All values are premultiplied by the coverage, so that texels can simply be averaged.
#[derive(Clone, Copy, Default)]
struct Texel {
    /// The albedo, with the coverage in w.
    albedo: Vec4,
    /// The normal and the depth.
    surface: Vec4,
}

/// One mip of one view.
struct ViewMip {
    side: u32,
    texels: Vec<Texel>,
}

/// The mips of the colour and surface atlases, from pictures of the albedo and of the normal and
/// depth.
pub fn assemble(viewpoints: Viewpoints, pictures: &[RgbaImage; 2]) -> [Vec<RgbaImage>; 2] {
    let cells: Vec<_> = viewpoints.cells().collect();
    let side = pictures[0].width() / viewpoints.grid;
    let of_view = |&cell: &UVec2| -> Vec<_> {
        let samples = ViewMip::read(pictures, cell * side, side, viewpoints.axes(cell));
        let mips = padded(samples.halved());
        mips.iter().filter(|mip| mip.side >= SMALLEST_VIEW_PX).map(ViewMip::encoded).collect()
    };
    let views: Vec<_> = cells.par_iter().map(of_view).collect();
    [0, 1].map(|map| {
        let atlas_of = |mip: usize| {
            let side = views[0][mip][map].width();
            let mut atlas = RgbaImage::new(side * viewpoints.grid, side * viewpoints.grid);
            for (cell, view) in cells.iter().zip(&views) {
                atlas.copy_from(&view[mip][map], cell.x * side, cell.y * side).expect("it fits");
            }
            atlas
        };
        (0..views[0].len()).map(atlas_of).collect()
    })
}

/// All mips of a view, dilated. An empty texel takes the values of the next mip, with next to no
/// coverage, so that filtering at the silhouette mixes in no background.
fn padded(finest: ViewMip) -> Vec<ViewMip> {
    let mut mips = if finest.side > 1 { padded(finest.halved()) } else { Vec::new() };
    let pad = |at: UVec2| match (finest.at(at), mips.first()) {
        (texel, Some(coarser)) if texel.albedo.w == 0.0 => coarser.at(at / 2).straight() * 1e-6,
        (texel, _) => texel,
    };
    let square = ViewMip::from_fn(finest.side, pad);
    mips.insert(0, square);
    mips
}

impl ViewMip {
    fn from_fn(side: u32, texel: impl Fn(UVec2) -> Texel) -> Self {
        let places = (0..side * side).map(|index| UVec2::new(index % side, index / side));
        Self { side, texels: places.map(texel).collect() }
    }

    fn at(&self, at: UVec2) -> Texel {
        self.texels[(at.y * self.side + at.x) as usize]
    }

    fn read(pictures: &[RgbaImage; 2], corner: UVec2, side: u32, axes: Mat3) -> Self {
        Self::from_fn(side, |at| {
            let [color, surface] = pictures.each_ref().map(|picture| {
                let [r, g, b, a] = picture.get_pixel(corner.x + at.x, corner.y + at.y).0;
                Vec3::from([r, g, b].map(linear_from_srgb)).extend(f32::from(a) / 255.0)
            });
            let surface = 2.0 * surface - 1.0;
            let surface = (axes * surface.truncate()).extend(surface.w);
            Texel { albedo: color.with_w(1.0), surface } * color.w
        })
    }

    fn halved(&self) -> Self {
        let steps = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];
        Self::from_fn(self.side / 2, |at| {
            steps.iter().fold(Texel::default(), |sum, &step| sum + self.at(2 * at + step)) * 0.25
        })
    }

    fn encoded(&self) -> [RgbaImage; 2] {
        let image = |encode: &dyn Fn(Texel) -> [u8; 4]| {
            RgbaImage::from_fn(self.side, self.side, |x, y| Rgba(encode(self.at(UVec2::new(x, y)))))
        };
        let byte = |share: f32| (255.0 * share).round() as u8;
        let color = image(&|texel| {
            let [r, g, b] = texel.straight().albedo.truncate().to_array().map(srgb_from_linear);
            [r, g, b, byte(texel.albedo.w)]
        });
        [color, image(&|texel| (0.5 + 0.5 * texel.straight().surface).to_array().map(byte))]
    }
}

impl Texel {
    /// Undoes the premultiplication.
    fn straight(self) -> Self {
        self * self.albedo.w.max(1e-12).recip()
    }
}

impl Add for Texel {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { albedo: self.albedo + other.albedo, surface: self.surface + other.surface }
    }
}

impl Mul<f32> for Texel {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { albedo: self.albedo * factor, surface: self.surface * factor }
    }
}
