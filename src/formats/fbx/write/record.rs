//! FBX's records, and the objects and connections that a document makes of them.

use std::io::{Seek, Write};

use fbxcel::low::v7400::AttributeValue;
use fbxcel::writer::v7400::binary::{Error, Writer};

pub struct Record {
    name: &'static str,
    values: Vec<AttributeValue>,
    children: Vec<Record>,
}

/// A [`Record`] from its name and its values.
macro_rules! record {
    ($name:expr $(, $value:expr)* $(,)?) => {
        $crate::formats::fbx::write::record::Record::new($name, vec![$($value.into()),*])
    };
}
pub(super) use record;

impl Record {
    pub fn new(name: &'static str, values: Vec<AttributeValue>) -> Self {
        Self { name, values, children: Vec::new() }
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Record>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn with_properties(self, properties: impl IntoIterator<Item = Record>) -> Self {
        self.with([record!("Properties70").with(properties)])
    }

    pub fn write<W: Write + Seek>(&self, writer: &mut Writer<W>) -> Result<(), Error> {
        let mut values = writer.new_node(self.name)?;
        for value in &self.values {
            match value {
                AttributeValue::I32(value) => values.append_i32(*value),
                AttributeValue::I64(value) => values.append_i64(*value),
                AttributeValue::F32(value) => values.append_f32(*value),
                AttributeValue::F64(value) => values.append_f64(*value),
                AttributeValue::ArrI32(all) => {
                    values.append_arr_i32_from_iter(None, all.iter().copied())
                }
                AttributeValue::ArrF64(all) => {
                    values.append_arr_f64_from_iter(None, all.iter().copied())
                }
                AttributeValue::String(text) => values.append_string_direct(text),
                AttributeValue::Binary(bytes) => values.append_binary_direct(bytes),
                other => unreachable!("no record has a value of the type {:?}", other.type_()),
            }?;
        }
        for child in &self.children {
            child.write(writer)?;
        }
        writer.close_node()
    }
}

/// A property that holds some numbers, and that may be animated.
pub fn numbers(name: &str, kind: &str, values: &[f64]) -> Record {
    let mut property = record!("P", name, kind, "", "A");
    property.values.extend(values.iter().map(|&value| AttributeValue::F64(value)));
    property
}

pub fn integer(name: &str, value: i32) -> Record {
    record!("P", name, "int", "Integer", "", value)
}

pub fn choice(name: &str, value: i32) -> Record {
    record!("P", name, "enum", "", "", value)
}

pub fn boolean(name: &str, value: bool) -> Record {
    record!("P", name, "bool", "", "", i32::from(value))
}

pub type ObjectId = i64;

/// The parent of the top nodes.
pub const ROOT: ObjectId = 0;

/// A document's objects, and the connections between them.
#[derive(Default)]
pub struct Objects {
    objects: Vec<Record>,
    connections: Vec<Record>,
}

/// What an object is: its record's name, the class in its own name, and its subclass.
pub type Kind = [&'static str; 3];

impl Objects {
    pub fn add(
        &mut self,
        [name_of_record, class, subclass]: Kind,
        name: &str,
        children: impl IntoIterator<Item = Record>,
    ) -> ObjectId {
        let id = self.objects.len() as ObjectId + 1_000;
        // These two bytes part a name from its class, so the name may hold no control character.
        let full_name = format!("{}\0\u{1}{class}", name.replace(char::is_control, " "));
        self.objects.push(record!(name_of_record, id, full_name, subclass).with(children));
        id
    }

    pub fn connect(&mut self, child: ObjectId, parent: ObjectId) {
        self.connections.push(record!("C", "OO", child, parent));
    }

    pub fn connect_to_property(&mut self, child: ObjectId, parent: ObjectId, property: &str) {
        self.connections.push(record!("C", "OP", child, parent, property));
    }

    /// The sections `Definitions`, `Objects` and `Connections`.
    pub fn into_sections(self) -> [Record; 3] {
        let mut counts = std::collections::BTreeMap::from([("GlobalSettings", 1)]);
        for object in &self.objects {
            *counts.entry(object.name).or_insert(0) += 1;
        }
        let total: i32 = counts.values().sum();
        let kinds = counts
            .into_iter()
            .map(|(name, count)| record!("ObjectType", name).with([record!("Count", count)]));
        [
            record!("Definitions")
                .with([record!("Version", 100), record!("Count", total)])
                .with(kinds),
            record!("Objects").with(self.objects),
            record!("Connections").with(self.connections),
        ]
    }
}
