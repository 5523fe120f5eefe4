//! Reads OBJ geometry.

use glam::{DVec3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{Name, mtl, numbers, statement, words};
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid, quoted};
use crate::formats::polygons::{FaceStyle, Polygons};
use crate::formats::source::{Draw, NO_MATERIAL, SourceFile};
use crate::formats::{images, inputs, legacy_material, limits};
use crate::mesh::{Node, Part};

/// A corner's UV or normal index where it has none.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
struct Parser {
    positions: Vec<DVec3>,
    /// The vertex colours as written. This is shorter than `positions` if the last vertices have
    /// none.
    colors: Vec<Option<Vec3>>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    polygons: Polygons,
    corner_uvs: Vec<u32>,
    corner_normals: Vec<u32>,
    libraries: Vec<String>,

    object: Name,
    group: Name,
    material: Name,
    smoothing_group: Option<u32>,
    /// The part for the current object, group and material, once a face has needed it.
    part: Option<usize>,
    /// The index of the part for each object, group and material.
    parts: FxHashMap<[Name; 3], usize>,

    lines_and_points: usize,
    curves: usize,
    unknown: usize,
}

pub fn read(bytes: &[u8], source: &mut SourceFile) -> Result<(), Fault> {
    let text = inputs::without_byte_order_mark(bytes);
    let mut parser = Parser::default();
    let mut continued = Vec::new();
    for (number, line) in (1..).zip(inputs::lines(&text).chain([&[][..]])) {
        if let Some(start) = before_continuation(line) {
            continued.extend(start);
            continued.push(b' ');
            continue;
        }
        let parsed = if continued.is_empty() {
            parser.parse(line)
        } else {
            parser.parse(&[&std::mem::take(&mut continued), line].concat())
        };
        parsed.map_err(|fault| fault.at(format_args!("line {number}")))?;
    }
    parser.finish(source)?;
    legacy_material::infer_material_flags(source);
    Ok(())
}

/// A line without its last backslash, if that joins the next line to it. After a byte that is not
/// ASCII it does not: it is then the second half of a character in Shift-JIS, GBK or Big5.
fn before_continuation(line: &[u8]) -> Option<&[u8]> {
    let start = line.trim_ascii_end().strip_suffix(b"\\")?;
    (!line.starts_with(b"#") && start.last().is_none_or(u8::is_ascii)).then_some(start)
}

impl Parser {
    fn parse(&mut self, line: &[u8]) -> Result<(), Fault> {
        let text = String::from_utf8_lossy(line);
        let (keyword, rest) = statement(&text);
        match keyword {
            "v" => self.vertex(rest)?,
            "vt" => {
                let ([u, v], _) = numbers(rest, 1)?;
                self.uvs.push(Vec2::new(u as f32, 1.0 - v as f32));
            }
            "vn" => self.normals.push(DVec3::from(numbers(rest, 3)?.0).as_vec3()),
            "f" => self.face(rest)?,
            "o" => {
                self.object = Name::in_statement(line);
                self.group = Name::default();
                self.part = None;
            }
            "g" => {
                self.group = Name::in_statement(line);
                self.part = None;
            }
            "usemtl" => {
                self.material = Name::in_statement(line);
                self.part = None;
            }
            "s" => self.smoothing_group = Some(rest.parse().unwrap_or(u32::from(rest == "on"))),
            "mtllib" => self.libraries.push(rest.into()),
            // OpenSubdiv's tag: two points, counted from 0, and a sharpness.
            "t" if let Some(tag) = rest.strip_prefix("crease 2/1/0") => {
                let ([a, b, sharpness], _) = numbers(tag, 3)?;
                self.polygons.crease([a as u32, b as u32], sharpness as f32);
            }
            "l" | "p" => self.lines_and_points += 1,
            "curv" | "curv2" | "surf" => self.curves += 1,
            // ZBrush's polypaint: a mask, red, green and blue byte for each vertex, in hex.
            "#MRGB" => {
                let bytes = rest.as_bytes().as_chunks::<8>().0.iter();
                let words =
                    bytes.map(|hex| u32::from_str_radix(str::from_utf8(hex).ok()?, 16).ok());
                let color = |[_, r, g, b]: [u8; 4]| Vec3::new(r.into(), g.into(), b.into()) / 255.0;
                self.colors.extend(words.map(|word| Some(color(word?.to_be_bytes()))));
            }
            _ => self.unknown += usize::from(!keyword.is_empty() && !keyword.starts_with('#')),
        }
        Ok(())
    }

    fn vertex(&mut self, text: &str) -> Result<(), Fault> {
        let (values, count) = numbers::<6>(text, 3)?;
        let position = DVec3::from_slice(&values);
        if !position.is_finite() {
            return Err(invalid!("a position is NaN or infinite"));
        }
        if count == 6 {
            self.colors.resize(self.positions.len(), None);
            self.colors.push(Some(DVec3::from_slice(&values[3..]).as_vec3()));
        }
        self.positions.push(position);
        limits::VERTICES.check(self.positions.len())
    }

    fn face(&mut self, text: &str) -> Result<(), Fault> {
        for corner in words(text) {
            let mut indices = corner.split('/');
            let mut next = |count: usize, what: &str| match indices.next() {
                Some("") | None => Ok(ABSENT),
                Some(word) => resolve(word, count, what),
            };
            let point = next(self.positions.len(), "vertex")?;
            if point == ABSENT {
                return Err(invalid!("the corner {} has no vertex index", quoted(corner)));
            }
            let uv = next(self.uvs.len(), "UV")?;
            let normal = next(self.normals.len(), "normal")?;
            for (all, own) in [(&mut self.corner_uvs, uv), (&mut self.corner_normals, normal)] {
                if own != ABSENT {
                    all.resize(self.polygons.corner_points.len(), ABSENT);
                    all.push(own);
                }
            }
            self.polygons.corner_points.push(point);
        }
        let part = *self.part.get_or_insert_with(|| {
            let names = [&self.object, &self.group, &self.material].map(Name::clone);
            let next = self.parts.len();
            *self.parts.entry(names).or_insert(next)
        });
        self.polygons
            .end_face(FaceStyle { part, smoothing_group: self.smoothing_group.unwrap_or(1) })
    }

    fn finish(mut self, source: &mut SourceFile) -> Result<(), Fault> {
        source.inputs.warn_left_out(
            Code::NonTriangleGeometry,
            self.lines_and_points,
            "lines and points",
        );
        source.inputs.warn_left_out(
            Code::NonTriangleGeometry,
            self.curves,
            "free-form curves and surfaces",
        );
        source.inputs.warn_left_out(
            Code::UnknownRecords,
            self.unknown,
            "statements that are not understood",
        );
        let corner_count = self.polygons.corner_points.len();
        if corner_count == 0 {
            source.inputs.warn_left_out(Code::NonTriangleGeometry, self.positions.len(), "points");
            return Ok(());
        }
        let Polygons { points, corners, corner_points, .. } = &mut self.polygons;
        check_range(corner_points, self.positions.len(), "vertex")?;
        points.positions = source.narrow_positions(&std::mem::take(&mut self.positions));
        points.color_sets.extend(linear_colors(&self.colors, points.len()));
        corners.normals = by_corner(&self.normals, &self.corner_normals, corner_count, "normal")?;
        let uvs = by_corner(&self.uvs, &self.corner_uvs, corner_count, "UV")?;
        corners.uv_sets.extend((!uvs.is_empty()).then_some(uvs));

        self.polygons.parts = self.add_parts(source)?;
        // Normals are computed over the whole file, since groups often cut one smooth surface.
        let mesh = self.polygons.into_mesh(source);
        let name = source.inputs.model_name();
        if mesh.parts.iter().all(|part| part.node == mesh.parts[0].node) {
            let node = mesh.parts[0].node.unwrap_or_default();
            let geometry = source.add_geometry(&name, mesh)?;
            source.draws.push(Draw::new(node, geometry));
            return Ok(());
        }
        for part in &mesh.parts {
            let geometry = source.add_geometry(&name, mesh.extract(part))?;
            source.draws.push(Draw::new(part.node.unwrap_or_default(), geometry));
        }
        Ok(())
    }

    /// Adds the materials, and a node for each object with a child for each of its groups.
    fn add_parts(&self, source: &mut SourceFile) -> Result<Vec<Part>, Fault> {
        let mut names: Vec<_> = self.parts.iter().collect();
        names.sort_by_key(|(_, part)| **part);
        let used = names.iter().map(|([.., material], _)| material);
        let materials = mtl::add_materials(&self.libraries, used, source);

        let mut nodes = FxHashMap::default();
        let mut parts = Vec::new();
        for ([object, group, material], _) in names {
            let mut node = None;
            let model_name = Name(source.inputs.model_name().into());
            let path = [object, group].into_iter().filter(|name| !name.is_empty());
            for name in path.chain((object.is_empty() && group.is_empty()).then_some(&model_name)) {
                let key = (node, name.clone());
                if !nodes.contains_key(&key) {
                    let added = source.add_node(Node {
                        name: name.text(),
                        parent: node,
                        ..Node::default()
                    })?;
                    nodes.insert(key.clone(), added);
                }
                node = Some(nodes[&key]);
            }
            let material = materials.get(material).copied().unwrap_or(NO_MATERIAL);
            parts.push(Part { material, node, ..Part::default() });
        }
        Ok(parts)
    }
}

/// Converts an OBJ index, which counts from 1 or back from the last of the `count` so far, to one
/// from 0.
fn resolve(word: &str, count: usize, what: &str) -> Result<u32, Fault> {
    let index: i64 =
        word.parse().map_err(|_| invalid!("{} is not a {what} index", quoted(word)))?;
    // Some exporters write 0 for a UV or normal that is not there.
    if index == 0 && what != "vertex" {
        return Ok(ABSENT);
    }
    let resolved = if index < 0 { count as i64 + index } else { index - 1 };
    let in_range = u32::try_from(resolved).ok().filter(|&resolved| resolved != ABSENT);
    in_range.ok_or_else(|| invalid!("{what} index {index} is out of range"))
}

/// Checks indices once the whole file is read, since a face may come before its vertices.
fn check_range(indices: &[u32], count: usize, what: &str) -> Result<(), Fault> {
    match indices.iter().find(|&&index| index != ABSENT && index as usize >= count) {
        Some(index) => {
            Err(invalid!("{what} index {} is out of range: there are {count}", index + 1))
        }
        None => Ok(()),
    }
}

fn by_corner<T: Copy + Default>(
    values: &[T],
    indices: &[u32],
    corner_count: usize,
    what: &str,
) -> Result<Vec<T>, Fault> {
    // Stripping the `vt` or `vn` lines, and leaving their indices, is a common way to drop them.
    if values.is_empty() || indices.is_empty() {
        return Ok(Vec::new());
    }
    check_range(indices, values.len(), what)?;
    let value = |corner: usize| values.get(*indices.get(corner)? as usize).copied();
    Ok((0..corner_count).map(|corner| value(corner).unwrap_or_default()).collect())
}

/// Converts vertex colours to linear. They are written in sRGB, from 0 to 1 or, if any is well
/// above that, from 0 to 255.
fn linear_colors(written: &[Option<Vec3>], count: usize) -> Option<Vec<Vec4>> {
    let largest = written.iter().flatten().map(|color| color.max_element()).reduce(f32::max)?;
    let white = if largest >= 2.0 { 255.0 } else { 1.0 };
    let linear = |color: Vec3| (color / white).map(images::linear_from_srgb).extend(1.0);
    Some(
        (0..count)
            .map(|point| written.get(point).copied().flatten().map_or(Vec4::ONE, linear))
            .collect(),
    )
}
