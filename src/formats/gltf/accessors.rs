//! Buffers, and checked reads of the arrays in them.

use std::borrow::Cow;
use std::cell::Cell;

use base64::Engine;
use percent_encoding::percent_decode_str;

use super::schema::{self, Document};
use super::{compression, entry};
use crate::formats::error::{Fault, invalid, quoted};
use crate::formats::limits::Limit;
use crate::formats::source::SourceFile;

/// A document with its loaded buffers, and a count of the memory that decoding has taken.
pub struct LoadedDocument<'a> {
    pub document: &'a Document,
    buffers: Vec<Cow<'a, [u8]>>,
    /// The contents of the buffer views that were compressed.
    expanded: Vec<Option<Vec<u8>>>,
    pub decoding_limit: Limit,
    bytes_decoded: Cell<u64>,
}

/// An accessor whose every row is known to lie within its bytes.
pub struct AccessorView<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component_type: u32,
    normalized: bool,
    pub width: usize,
    pub count: usize,
}

/// The bytes of a data URI, or of the file that any other URI names.
pub fn read_uri(uri: &str, is_texture: bool, source: &mut SourceFile) -> Result<Vec<u8>, Fault> {
    if let Some((kind, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        if !kind.ends_with(";base64") {
            return Ok(percent_decode_str(data).collect());
        }
        let decoded = base64::prelude::BASE64_STANDARD_NO_PAD.decode(data.trim_end_matches('='));
        return decoded.map_err(|_| invalid!("its data is not valid base64"));
    }
    let name = percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy();
    let path =
        if is_texture { source.inputs.locate_texture(&name) } else { source.inputs.locate(&name) };
    source.inputs.read(&path?)
}

impl<'a> LoadedDocument<'a> {
    pub fn load(
        document: &'a Document,
        binary: Option<&'a [u8]>,
        source: &mut SourceFile,
    ) -> Result<Self, Fault> {
        let mut buffers = Vec::new();
        for (index, buffer) in document.buffers.iter().enumerate() {
            let file = buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
            let name = format!("buffer {}", file.map_or(index.to_string(), quoted));
            let mut bytes: Cow<[u8]> = match (&buffer.uri, binary) {
                (Some(uri), _) => read_uri(uri, false, source)
                    .map_err(|fault| invalid!("{name}: {fault}"))?
                    .into(),
                (None, Some(binary)) if index == 0 => binary.into(),
                // A placeholder for data that is stored compressed.
                (None, _) => {
                    buffers.push(Cow::default());
                    continue;
                }
            };
            if bytes.len() < buffer.byte_length {
                let held = bytes.len();
                let claimed = buffer.byte_length;
                return Err(Fault::Truncated(format!(
                    "{name} holds {held} of its {claimed} bytes"
                )));
            }
            if let Cow::Owned(bytes) = &mut bytes {
                bytes.truncate(buffer.byte_length);
            }
            buffers.push(bytes);
        }
        let decoding_limit = Limit::on_decoding(source.inputs.bytes_read);
        let mut data = Self {
            document,
            buffers,
            expanded: Vec::new(),
            decoding_limit,
            bytes_decoded: Cell::new(0),
        };
        for (index, view) in document.buffer_views.iter().enumerate() {
            let expand = |packed: &schema::Meshopt| {
                let bytes = data.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
                data.count_allocation(packed.count, packed.byte_stride)?;
                compression::decode_meshopt(packed, bytes)
            };
            let expanded = view.extensions.meshopt.as_ref().map(expand).transpose();
            data.expanded
                .push(expanded.map_err(|fault| fault.at(format_args!("buffer view {index}")))?);
        }
        Ok(data)
    }

    /// Counts memory that is about to be allocated against the decoding limit.
    pub fn count_allocation(&self, count: usize, bytes_each: usize) -> Result<(), Fault> {
        let total =
            self.bytes_decoded.get().saturating_add(count.saturating_mul(bytes_each) as u64);
        self.bytes_decoded.set(total);
        self.decoding_limit.check(total)
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8], Fault> {
        let bytes =
            entry(&self.buffers, buffer, "buffer")?.get(offset..offset.saturating_add(length));
        bytes.ok_or_else(|| invalid!("a view claims more bytes than buffer {buffer} holds"))
    }

    pub fn view(&self, index: usize) -> Result<&[u8], Fault> {
        let view = entry(&self.document.buffer_views, index, "buffer view")?;
        match &self.expanded[index] {
            Some(bytes) => Ok(bytes),
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
        }
    }

    pub fn array(&self, index: usize) -> Result<AccessorView<'_>, Fault> {
        let accessor = entry(&self.document.accessors, index, "accessor")?;
        self.resolve(accessor).map_err(|fault| fault.at(format_args!("accessor {index}")))
    }

    fn resolve(&self, accessor: &schema::Accessor) -> Result<AccessorView<'_>, Fault> {
        let &schema::Accessor { component_type, normalized, count, .. } = accessor;
        let width = width(accessor)?;
        let row_bytes = width * component_bytes(component_type)?;
        let (mut bytes, stride): (Cow<[u8]>, _) = match accessor.buffer_view {
            Some(view) => {
                let (bytes, stride) = self.rows(view, accessor.byte_offset, count, row_bytes)?;
                (bytes.into(), stride)
            }
            None => {
                self.count_allocation(count, row_bytes)?;
                (vec![0; count * row_bytes].into(), row_bytes)
            }
        };
        if let Some(schema::Sparse { count: changes, indices, values }) = &accessor.sparse {
            self.count_allocation(bytes.len(), 1)?;
            let index_bytes = component_bytes(indices.component_type)?;
            let (rows, row_stride) =
                self.rows(indices.buffer_view, indices.byte_offset, *changes, index_bytes)?;
            let (values, value_stride) =
                self.rows(values.buffer_view, values.byte_offset, *changes, row_bytes)?;
            for change in 0..*changes {
                let row = unsigned(&rows[change * row_stride..][..index_bytes]) as usize;
                if row >= count {
                    return Err(invalid!("sparse index {row} is out of range: there are {count}"));
                }
                bytes.to_mut()[row * stride..][..row_bytes]
                    .copy_from_slice(&values[change * value_stride..][..row_bytes]);
            }
        }
        Ok(AccessorView { bytes, stride, component_type, normalized, width, count })
    }

    /// The bytes of some rows, and their stride.
    fn rows(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        row_bytes: usize,
    ) -> Result<(&[u8], usize), Fault> {
        let bytes = self.view(view)?;
        let stride = self.document.buffer_views[view].byte_stride.max(row_bytes);
        let length = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(row_bytes));
        let rows = bytes.get(offset..offset.saturating_add(length));
        Ok((
            rows.ok_or_else(|| {
                invalid!("it claims {count} elements, more than its buffer view holds")
            })?,
            stride,
        ))
    }

    /// All rows of an accessor that must be `N` wide.
    pub fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>, Fault> {
        let array = self.array(index)?;
        if array.width != N {
            return Err(invalid!("accessor {index} has {} components, not {N}", array.width));
        }
        self.count_allocation(array.count, 4 * N)?;
        Ok((0..array.count).map(|row| array.row(row)).collect())
    }
}

impl AccessorView<'_> {
    /// Wraps values that a decompressor gave, normalizing them as their accessor says.
    pub fn decoded(mut values: Vec<f32>, width: usize, accessor: &schema::Accessor) -> Self {
        if accessor.normalized {
            for value in &mut values {
                *value = normalize(*value, accessor.component_type);
            }
        }
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let count = values.len() / width;
        Self {
            bytes,
            stride: 4 * width,
            component_type: schema::FLOAT,
            normalized: false,
            width,
            count,
        }
    }

    /// One row as floats. Components past the accessor's width are 1, as a colour's alpha is.
    pub fn row<const N: usize>(&self, row: usize) -> [f32; N] {
        let bytes = &self.bytes[row * self.stride..];
        std::array::from_fn(|i| {
            let value = match self.component_type {
                _ if i >= self.width => return 1.0,
                schema::FLOAT => return f32::from_le_bytes(bytes.as_chunks().0[i]),
                schema::BYTE => f32::from(bytes[i] as i8),
                schema::UNSIGNED_BYTE => f32::from(bytes[i]),
                schema::SHORT => f32::from(i16::from_le_bytes(bytes.as_chunks().0[i])),
                schema::UNSIGNED_SHORT => f32::from(u16::from_le_bytes(bytes.as_chunks().0[i])),
                _ => u32::from_le_bytes(bytes.as_chunks().0[i]) as f32,
            };
            if self.normalized { normalize(value, self.component_type) } else { value }
        })
    }

    /// A function from a row to the index in it.
    pub fn indices(&self) -> Result<impl Fn(usize) -> u32, Fault> {
        let is_unsigned = matches!(
            self.component_type,
            schema::UNSIGNED_BYTE | schema::UNSIGNED_SHORT | schema::UNSIGNED_INT
        );
        if !is_unsigned || self.width != 1 {
            return Err(invalid!("its indices are not unsigned integers"));
        }
        let size = component_bytes(self.component_type)?;
        Ok(move |row: usize| unsigned(&self.bytes[row * self.stride..][..size]))
    }
}

fn unsigned(little_endian: &[u8]) -> u32 {
    match *little_endian {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        _ => little_endian[0].into(),
    }
}

fn normalize(value: f32, component_type: u32) -> f32 {
    match component_type {
        schema::BYTE => (value / 127.0).max(-1.0),
        schema::UNSIGNED_BYTE => value / 255.0,
        schema::SHORT => (value / 32767.0).max(-1.0),
        schema::UNSIGNED_SHORT => value / 65535.0,
        _ => value,
    }
}

pub fn width(accessor: &schema::Accessor) -> Result<usize, Fault> {
    match accessor.r#type.as_str() {
        "SCALAR" => Ok(1),
        "VEC2" => Ok(2),
        "VEC3" => Ok(3),
        "VEC4" => Ok(4),
        "MAT4" => Ok(16),
        other => Err(invalid!("the type {} has no use here", quoted(other))),
    }
}

fn component_bytes(component_type: u32) -> Result<usize, Fault> {
    match component_type {
        schema::BYTE | schema::UNSIGNED_BYTE => Ok(1),
        schema::SHORT | schema::UNSIGNED_SHORT => Ok(2),
        schema::UNSIGNED_INT | schema::FLOAT => Ok(4),
        other => Err(invalid!("{other} is not a component type")),
    }
}
