//! The values that follow the standard part of a point's record, as a record of the header describes them.

use crate::formats::cloud::Datatype::{self, *};
use anyhow::{Context, Result, ensure};
use las::Vlr;

const DESCRIPTOR_BYTES: usize = 192;
/// Where a descriptor has these.
const TYPE: usize = 2;
const OPTIONS: usize = 3;
const NAME: std::ops::Range<usize> = 4..36;
const SCALE: usize = 112;
const OFFSET: usize = 136;
/// By their numbers, from 1. The next ten are pairs of them, and then come triples.
const TYPES: [Datatype; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];

#[derive(Clone, Debug)]
pub struct Extra {
    descriptor: [u8; DESCRIPTOR_BYTES],
    /// What its field is called.
    pub name: String,
    /// As it is stored.
    pub datatype: Datatype,
    pub count: usize,
}

impl Extra {
    pub fn new(name: &str, datatype: Datatype) -> Result<Self> {
        let mut descriptor = [0; DESCRIPTOR_BYTES];
        descriptor[TYPE] = 1 + TYPES
            .iter()
            .position(|&it| it == datatype)
            .expect("all are there") as u8;
        Self {
            descriptor,
            name: String::new(),
            datatype,
            count: 1,
        }
        .renamed(name)
    }

    /// Of all `bytes` extra bytes, also those that the header does not describe.
    pub fn all<'a>(mut records: impl Iterator<Item = &'a Vlr>, bytes: usize) -> Result<Vec<Self>> {
        let descriptors = records
            .find(|it| describes(it))
            .map_or(&[][..], |it| &it.data);
        let mut extras: Vec<Self> = descriptors
            .as_chunks()
            .0
            .iter()
            .map(Self::parse)
            .collect::<Result<_>>()?;
        extras.retain(|extra| extra.count > 0);
        let described = extras.iter().map(Self::size).sum();
        let mut left = bytes
            .checked_sub(described)
            .context("its header describes more extra bytes than its points have")?;
        while left > 0 {
            let mut unknown = Self::new("extra_bytes", U8)?;
            unknown.count = left.min(255);
            (unknown.descriptor[TYPE], unknown.descriptor[OPTIONS]) = (0, unknown.count as u8);
            left -= unknown.count;
            extras.push(unknown);
        }
        Ok(extras)
    }

    fn parse(descriptor: &[u8; DESCRIPTOR_BYTES]) -> Result<Self> {
        let name = descriptor[NAME]
            .split(|&byte| byte == 0)
            .next()
            .unwrap_or_default();
        // Other formats' names are single words.
        let name =
            String::from_utf8_lossy(name).replace(|it: char| it.is_whitespace() || it == '#', "_");
        let (datatype, count) = match usize::from(descriptor[TYPE]) {
            0 => (U8, descriptor[OPTIONS].into()),
            number => (TYPES[(number - 1) % 10], number.div_ceil(10)),
        };
        ensure!(
            descriptor[TYPE] <= 30,
            "its extra value {name:?} is of an unknown type"
        );
        Ok(Self {
            descriptor: *descriptor,
            name,
            datatype,
            count,
        })
    }

    pub fn renamed(mut self, name: &str) -> Result<Self> {
        if name != self.name {
            ensure!(
                name.len() <= NAME.len(),
                "LAS has no room for the name `{name}`; the limit is 32 bytes"
            );
            self.descriptor[NAME].fill(0);
            self.descriptor[NAME][..name.len()].copy_from_slice(name.as_bytes());
            self.name = name.into();
        }
        Ok(self)
    }

    pub fn size(&self) -> usize {
        self.datatype.size() * self.count
    }

    /// The scale and the offset of a small integer that stands for another number. Its field holds that number.
    pub fn scaling(&self) -> Option<[f64; 2]> {
        let is_set = |bit: u8| self.descriptor[OPTIONS] >> bit & 1 == 1;
        let number = |bit, at: usize| {
            is_set(bit)
                .then(|| bytemuck::pod_read_unaligned(&self.descriptor[at..at + 8]))
                .map(|bits| f64::from_bits(u64::from_le(bits)))
        };
        let [scale, offset] = [
            number(3, SCALE).unwrap_or(1.0),
            number(4, OFFSET).unwrap_or(0.0),
        ];
        let is_small_integer = (1..=6).contains(&self.descriptor[TYPE]);
        // Or else the integer could not be had back from the number.
        let is_exact = scale.is_normal() && (offset / scale).abs() < 1e12;
        (is_small_integer && is_exact && [scale, offset] != [1.0, 0.0]).then_some([scale, offset])
    }

    /// The type of its field.
    pub fn field_type(&self) -> Datatype {
        self.scaling().map_or(self.datatype, |_| F64)
    }
}

pub fn describes(record: &Vlr) -> bool {
    record.user_id == "LASF_Spec" && record.record_id == 4
}

pub fn describe<'a>(extras: impl Iterator<Item = &'a Extra>) -> Vlr {
    Vlr {
        user_id: "LASF_Spec".into(),
        record_id: 4,
        description: "Extra bytes".into(),
        data: extras.flat_map(|extra| extra.descriptor).collect(),
    }
}
