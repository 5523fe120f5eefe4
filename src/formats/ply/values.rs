//! A PLY file's header, and its body as a stream of numbers.

use std::str::SplitAsciiWhitespace;

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, PropertyType, ScalarType};

use crate::formats::error::{Fault, invalid, quoted};
use crate::formats::inputs;

/// Returns the header and the bytes after it.
pub fn split_header(bytes: &[u8]) -> Result<(Header, &[u8]), Fault> {
    let mut tidy = String::new();
    let mut length = 0;
    // A binary body may begin with CR or LF, so the first line decides which of them ends the
    // header's lines.
    let line_end =
        if matches!(bytes, [b'p', b'l', b'y', b'\r', b'a'..=b'z', ..]) { b'\r' } else { b'\n' };
    for line in bytes.split_inclusive(|&byte| byte == line_end) {
        length += line.len();
        let line = inputs::text(line);
        let line = line.trim();
        if tidy.is_empty() && !line.is_empty() && line != "ply" {
            return Err(invalid!("it is not a PLY file: it does not begin with `ply`"));
        }
        if !line.is_empty() {
            tidy.extend([line, "\n"]);
        }
        if line == "end_header" {
            let parser = Parser::<DefaultElement>::new();
            let header =
                parser.read_header(&mut Reader::new(tidy.as_bytes())).map_err(|error| {
                    let line = tidy.lines().nth(error.line().unwrap_or(0).wrapping_sub(1));
                    match line {
                        Some(line) => invalid!("the header line {} is not valid", quoted(line)),
                        None => invalid!("the header is not valid: {error}"),
                    }
                })?;
            return Ok((header, &bytes[length..]));
        }
    }
    Err(Fault::Truncated("its header has no `end_header`".into()))
}

/// The numbers of a PLY body. The `ply-rs-bw` crate's body reader allocates for every face, and
/// refuses numbers such as `.5`.
pub enum Values<'a> {
    Text(SplitAsciiWhitespace<'a>),
    Binary { rest: &'a [u8], is_big_endian: bool },
}

impl Values<'_> {
    pub fn next(&mut self, kind: &ScalarType) -> Result<f64, Fault> {
        let ended = || Fault::Truncated("it holds less than its header claims".into());
        match self {
            Self::Text(words) => inputs::number(words.next().ok_or_else(ended)?),
            Self::Binary { rest, is_big_endian } => {
                macro_rules! read {
                    ($number:ty) => {{
                        let (&bytes, after) = rest.split_first_chunk().ok_or_else(ended)?;
                        *rest = after;
                        f64::from(if *is_big_endian {
                            <$number>::from_be_bytes(bytes)
                        } else {
                            <$number>::from_le_bytes(bytes)
                        })
                    }};
                }
                Ok(match kind {
                    ScalarType::Char => read!(i8),
                    ScalarType::UChar => read!(u8),
                    ScalarType::Short => read!(i16),
                    ScalarType::UShort => read!(u16),
                    ScalarType::Int => read!(i32),
                    ScalarType::UInt => read!(u32),
                    ScalarType::Float => read!(f32),
                    ScalarType::Double => read!(f64),
                })
            }
        }
    }

    /// Reads one record: for each property, its value or the values of its list.
    pub fn read_record(
        &mut self,
        element: &ElementDef,
        record: &mut [Vec<f64>],
    ) -> Result<(), Fault> {
        for (property, values) in element.properties.values().zip(record) {
            values.clear();
            match &property.data_type {
                PropertyType::Scalar(kind) => values.push(self.next(kind)?),
                PropertyType::List(count, kind) => {
                    for _ in 0..self.next(count)? as usize {
                        values.push(self.next(kind)?);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn is_at_end(&mut self) -> bool {
        match self {
            Self::Text(words) => words.next().is_none(),
            Self::Binary { rest, .. } => rest.trim_ascii().is_empty(),
        }
    }
}

/// Refuses a header that claims more records than the body has room for.
pub fn check_counts(header: &Header, body: &[u8]) -> Result<(), Fault> {
    let min_bytes = |kind: &PropertyType| {
        let (PropertyType::Scalar(first) | PropertyType::List(first, _)) = kind;
        match first {
            _ if header.encoding == Encoding::Ascii => 2,
            ScalarType::Char | ScalarType::UChar => 1,
            ScalarType::Short | ScalarType::UShort => 2,
            ScalarType::Int | ScalarType::UInt | ScalarType::Float => 4,
            ScalarType::Double => 8,
        }
    };
    let mut room = body.len() + 1;
    for ElementDef { name, count, properties } in header.elements.values() {
        let record: usize =
            properties.values().map(|property| min_bytes(&property.data_type)).sum();
        room = room.checked_sub(record.saturating_mul(*count)).ok_or_else(|| {
            Fault::Truncated(format!(
                "its header claims {count} {name} records, more than it holds"
            ))
        })?;
    }
    Ok(())
}
