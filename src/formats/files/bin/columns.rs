//! What the user says that each point of a `.bin` file holds.

use crate::formats::cloud::{Cloud, Datatype};
use anyhow::{Context, Error, Result, ensure};
use std::str::FromStr;

const MAX_COLUMNS: usize = 64;
const TYPES: [(&str, Datatype); 10] = [
    ("f32", Datatype::F32),
    ("f64", Datatype::F64),
    ("i8", Datatype::I8),
    ("i16", Datatype::I16),
    ("i32", Datatype::I32),
    ("i64", Datatype::I64),
    ("u8", Datatype::U8),
    ("u16", Datatype::U16),
    ("u32", Datatype::U32),
    ("u64", Datatype::U64),
];

/// Names and types, written as `x,y,z,time:f64`. Without a type, a column is `f32`.
#[derive(Clone, Debug)]
pub struct Columns(Vec<(String, Datatype)>);

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut columns: Vec<(String, Datatype)> = Vec::new();
        let text = text.to_lowercase();
        for column in text.split([',', ' ']).filter(|word| !word.is_empty()) {
            let (name, type_name) = column.split_once(':').unwrap_or((column, "f32"));
            let known = TYPES.iter().find(|(known, _)| *known == type_name);
            let &(_, datatype) = known.with_context(|| {
                let types = TYPES.map(|(name, _)| name).join(", ");
                format!("`{type_name}` is none of the types {types}")
            })?;
            ensure!(!name.is_empty(), "`{column}` has no name");
            ensure!(
                columns.iter().all(|(other, _)| other != name),
                "`{name}` is given twice"
            );
            ensure!(
                columns.len() < MAX_COLUMNS,
                "the limit is {MAX_COLUMNS} fields"
            );
            columns.push((name.into(), datatype));
        }
        for axis in ["x", "y", "z"] {
            ensure!(
                columns.iter().any(|(name, _)| name == axis),
                "`{axis}` is missing; name each value of a point, as in x,y,z,intensity,time:f64"
            );
        }
        Ok(Self(columns))
    }
}

impl Columns {
    pub(super) fn point_bytes(&self) -> usize {
        self.0.iter().map(|(_, datatype)| datatype.size()).sum()
    }

    pub(super) fn cloud(&self, data: Vec<u8>) -> Result<Cloud> {
        let (size, step) = (data.len(), self.point_bytes());
        ensure!(
            size.is_multiple_of(step),
            "it is cut off, or --bin-fields is wrong: {size} bytes are no whole number of points \
             of {step} bytes"
        );
        let fields = self
            .0
            .iter()
            .map(|(name, datatype)| (name.as_str(), *datatype));
        Ok(Cloud::packed(&fields.collect::<Vec<_>>(), data))
    }
}
