//! Reads PLY meshes.

use glam::{DVec2, DVec3, DVec4, Vec2, Vec4};
use ply_rs_bw::ply::{ElementDef, Encoding, PropertyType, ScalarType};

use super::values::{self, Values};
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid};
use crate::formats::legacy_material::{self, LegacyMaterial, TextureFiles};
use crate::formats::polygons::{FaceStyle, Polygons};
use crate::formats::source::{NO_MATERIAL, SourceFile};
use crate::formats::{images, inputs, limits};
use crate::mesh::{Material, MissingTexture, Part, Texture, TextureSlot};

pub fn read(bytes: &[u8], source: &mut SourceFile) -> Result<(), Fault> {
    let bytes = inputs::without_byte_order_mark(bytes);
    let (header, body) = values::split_header(&bytes)?;
    values::check_counts(&header, body)?;
    let text;
    let values = match header.encoding {
        Encoding::Ascii => {
            text = inputs::text(body);
            Values::Text(text.split_ascii_whitespace())
        }
        binary => Values::Binary { rest: body, is_big_endian: binary == Encoding::BinaryBigEndian },
    };
    let count = |name: &str| header.elements.get(name).map_or(0, |element| element.count);
    let point_count = count("vertex");
    limits::VERTICES.check(point_count)?;
    limits::TRIANGLES.check(count("face"))?;
    if count("face") + count("tristrips") == 0 {
        source.inputs.warn_left_out(Code::NonTriangleGeometry, point_count, "points");
        return Ok(());
    }

    let mut polygons = Polygons::default();
    polygons.parts = textured_parts(&header.comments, source);
    let mut reader = BodyReader { values, polygons, point_count, source };
    for element in header.elements.values().filter(|element| element.count > 0) {
        match element.name.as_str() {
            "vertex" => reader.read_vertices(element)?,
            "face" | "tristrips" => reader.read_faces(element)?,
            name => {
                reader.source.inputs.warn_left_out(
                    Code::UnknownRecords,
                    element.count,
                    &format!("`{name}` records"),
                );
                reader.each_record(element, |_, _| Ok(()))?;
            }
        }
    }
    let BodyReader { mut values, mut polygons, .. } = reader;
    if !values.is_at_end() {
        source.inputs.warn(
            Code::TrailingData,
            "the file holds more than its header lists, and the rest is left out",
        );
    }
    if !polygons.points.color_sets.is_empty() && polygons.corners.color_sets.pop().is_some() {
        source.inputs.warn(
            Code::UnsupportedAttribute,
            "the colours of faces are left out, since the vertices have their own",
        );
    }
    if !polygons.corners.uv_sets.is_empty() {
        polygons.points.uv_sets.clear();
    }
    let mesh = polygons.into_mesh(source);
    source.add_named_mesh(&source.inputs.model_name(), mesh)?;
    legacy_material::infer_material_flags(source);
    Ok(())
}

/// A part for each `comment TextureFile`, and a last one with no material.
fn textured_parts(comments: &[String], source: &mut SourceFile) -> Vec<Part> {
    let mut files = TextureFiles::default();
    let names = comments.iter().filter_map(|comment| comment.strip_prefix("TextureFile"));
    let material = |name: &str| {
        let mut material = Material { name: name.trim().into(), ..Material::default() };
        let wanted = MissingTexture {
            slot: TextureSlot::BaseColor,
            reference: name.trim().into(),
            sampling: Texture::default(),
        };
        let missing = &mut material.passthrough.missing_textures;
        material.base_color_map = files.texture(wanted, None, missing, source);
        LegacyMaterial { material, ..LegacyMaterial::default() }.add_to(source)
    };
    let materials = names.map(material).chain([NO_MATERIAL]);
    materials.map(|material| Part { material, ..Part::default() }).collect()
}

struct BodyReader<'a, 'b> {
    values: Values<'a>,
    polygons: Polygons,
    point_count: usize,
    source: &'a mut SourceFile<'b>,
}

impl BodyReader<'_, '_> {
    fn each_record(
        &mut self,
        element: &ElementDef,
        mut take: impl FnMut(&[Vec<f64>], &mut Polygons) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut record = vec![Vec::new(); element.properties.len()];
        for index in 0..if record.is_empty() { 0 } else { element.count } {
            (self.values.read_record(element, &mut record))
                .and_then(|()| take(&record, &mut self.polygons))
                .map_err(|fault| fault.at(format_args!("{} {index}", element.name)))?;
        }
        Ok(())
    }

    fn read_vertices(&mut self, element: &ElementDef) -> Result<(), Fault> {
        let mut columns = Columns::of(element);
        let position = columns
            .scalars(&[["x", "y", "z"]])
            .ok_or_else(|| invalid!("its vertices have no x, y and z"))?;
        let normal = columns.scalars(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
        let uv = columns.scalars(&[
            ["s", "t"],
            ["u", "v"],
            ["texture_u", "texture_v"],
            ["texture_s", "texture_t"],
        ]);
        let mut color = columns.color();
        columns.warn_of_the_rest(self.source);

        let mut positions = Vec::with_capacity(element.count);
        let mut uvs = Vec::new();
        self.each_record(element, |record, polygons| {
            let point = DVec3::from(position.map(|column| record[column][0]));
            if !point.is_finite() {
                return Err(invalid!("its position is NaN or infinite"));
            }
            positions.push(point);
            polygons
                .points
                .normals
                .extend(normal.map(|n| DVec3::from(n.map(|c| record[c][0])).as_vec3()));
            uvs.extend(uv.map(|uv| flipped(uv.map(|column| record[column][0]))));
            if let Some(color) = &mut color {
                color.read(record, 1);
            }
            Ok(())
        })?;
        let points = &mut self.polygons.points;
        points.positions = self.source.narrow_positions(&positions);
        points.uv_sets.extend(uv.map(|_| uvs));
        points.color_sets.extend(color.map(ColorColumns::into_linear));
        Ok(())
    }

    fn read_faces(&mut self, element: &ElementDef) -> Result<(), Fault> {
        let mut columns = Columns::of(element);
        let indices =
            (columns.find("vertex_indices", true).or_else(|| columns.find("vertex_index", true)))
                .ok_or_else(|| invalid!("its faces have no vertex_indices"))?;
        let is_strip = element.name == "tristrips";
        let (uv, texture, mut color) = if is_strip {
            (None, None, None)
        } else {
            (columns.find("texcoord", true), columns.find("texnumber", false), columns.color())
        };
        columns.warn_of_the_rest(self.source);
        if !self.polygons.corner_points.is_empty() {
            return Err(invalid!("it has both faces and triangle strips"));
        }

        let point_count = self.point_count;
        let last_part = self.polygons.parts.len() - 1;
        let add_face = |polygons: &mut Polygons, corners: &[f64], part: usize| {
            for &index in corners {
                if !(0.0..point_count as f64).contains(&index) {
                    return Err(invalid!(
                        "vertex index {index} is out of range: there are {point_count}"
                    ));
                }
                polygons.corner_points.push(index as u32);
            }
            polygons.end_face(FaceStyle::of_part(part))
        };
        let mut uvs = Vec::new();
        self.each_record(element, |record, polygons| {
            let corners = &record[indices];
            if is_strip {
                let strips = corners.split(|&index| index < 0.0);
                let mut triangles = strips.flat_map(|strip| strip.array_windows().enumerate());
                return triangles.try_for_each(|(i, &[a, b, c])| {
                    add_face(polygons, &if i % 2 == 0 { [a, b, c] } else { [b, a, c] }, 0)
                });
            }
            if let Some(uv) = uv {
                uvs.extend(record[uv].as_chunks().0.iter().copied().map(flipped));
                uvs.resize(polygons.corner_points.len() + corners.len(), Vec2::ZERO);
            }
            if let Some(color) = &mut color {
                color.read(record, corners.len());
            }
            let number = texture.map_or(0.0, |column| record[column][0]);
            add_face(
                polygons,
                corners,
                if number < 0.0 { last_part } else { last_part.min(number as usize) },
            )
        })?;
        self.polygons.corners.uv_sets.extend(uv.map(|_| uvs));
        self.polygons.corners.color_sets.extend(color.map(ColorColumns::into_linear));
        Ok(())
    }
}

fn flipped([u, v]: [f64; 2]) -> Vec2 {
    DVec2::new(u, 1.0 - v).as_vec2()
}

/// An element's properties, and which of them have been read.
struct Columns<'a> {
    element: &'a ElementDef,
    used: Vec<bool>,
}

impl<'a> Columns<'a> {
    fn of(element: &'a ElementDef) -> Self {
        Self { element, used: vec![false; element.properties.len()] }
    }

    fn find(&mut self, name: &str, is_list: bool) -> Option<usize> {
        let column = self.element.properties.values().position(|property| {
            property.name.eq_ignore_ascii_case(name)
                && matches!(property.data_type, PropertyType::List(..)) == is_list
        })?;
        self.used[column] = true;
        Some(column)
    }

    /// The columns of the first spelling that the element has in full.
    fn scalars<const N: usize>(&mut self, spellings: &[[&str; N]]) -> Option<[usize; N]> {
        spellings.iter().find_map(|names| {
            names
                .iter()
                .map(|name| self.find(name, false))
                .collect::<Option<Vec<_>>>()?
                .try_into()
                .ok()
        })
    }

    fn color(&mut self) -> Option<ColorColumns> {
        let rgb = self.scalars(&[
            ["red", "green", "blue"],
            ["r", "g", "b"],
            ["diffuse_red", "diffuse_green", "diffuse_blue"],
        ])?;
        let alpha = self.scalars(&[["alpha"], ["a"], ["diffuse_alpha"]]).map(|[column]| column);
        let white = match self.element.properties.values().nth(rgb[0])?.data_type {
            PropertyType::Scalar(ScalarType::Float | ScalarType::Double) => 1.0,
            PropertyType::Scalar(ScalarType::UShort) => 65535.0,
            _ => 255.0,
        };
        Some(ColorColumns { rgb, alpha, white, written: Vec::new() })
    }

    fn warn_of_the_rest(self, source: &mut SourceFile) {
        let names = self.element.properties.keys().zip(self.used).filter(|(_, used)| !used);
        let names: Vec<_> = names.map(|(name, _)| name.as_str()).collect();
        if !names.is_empty() {
            source.inputs.warn(
                Code::UnsupportedAttribute,
                format_args!("{} properties are left out: {}", self.element.name, names.join(", ")),
            );
        }
    }
}

struct ColorColumns {
    rgb: [usize; 3],
    alpha: Option<usize>,
    white: f64,
    written: Vec<Vec4>,
}

impl ColorColumns {
    fn read(&mut self, record: &[Vec<f64>], times: usize) {
        let alpha = self.alpha.map_or(self.white, |column| record[column][0]);
        let color = DVec4::from((DVec3::from(self.rgb.map(|column| record[column][0])), alpha));
        self.written.extend(std::iter::repeat_n((color / self.white).as_vec4(), times));
    }

    fn into_linear(mut self) -> Vec<Vec4> {
        // Some tools write 0 to 255 in float properties.
        let is_bytes = self.written.iter().any(|color| color.truncate().max_element() >= 2.0);
        let white = if is_bytes { 255.0 } else { 1.0 };
        for color in &mut self.written {
            let alpha = if self.alpha.is_some() { color.w / white } else { 1.0 };
            *color = (color.truncate() / white).map(images::linear_from_srgb).extend(alpha);
        }
        self.written
    }
}
