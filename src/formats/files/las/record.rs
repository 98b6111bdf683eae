//! Where each value lies in the standard part of a point's record.

use crate::formats::cloud::Datatype::{self, *};
use las::point::Format;

/// The coordinates take this many bytes, at the start.
const COORDINATES: usize = 12;

#[derive(Clone, Copy)]
pub struct Slot {
    pub name: &'static str,
    pub datatype: Datatype,
    offset: usize,
    /// For one that shares its byte: its lowest bit, and the mask of its value.
    bits: Option<(u32, u8)>,
}

impl Slot {
    /// Appends its value to a packed point.
    #[inline(always)]
    pub fn read(&self, record: &[u8], point: &mut Vec<u8>) {
        match self.bits {
            Some((shift, mask)) => point.push(record[self.offset] >> shift & mask),
            None => point.extend(&record[self.offset..][..self.datatype.size()]),
        }
    }

    /// Into a zeroed record. The value is of its type.
    #[inline(always)]
    pub fn write(&self, value: &[u8], record: &mut [u8]) {
        match self.bits {
            Some((shift, mask)) => record[self.offset] |= (value[0] & mask) << shift,
            None => record[self.offset..][..value.len()].copy_from_slice(value),
        }
    }

    /// Whether it has room for a value of its type.
    pub fn holds(&self, value: &[u8]) -> bool {
        self.bits.is_none_or(|(_, mask)| value[0] <= mask)
    }
}

/// The number of bytes before the extra ones.
pub fn standard_bytes(format: &Format) -> usize {
    usize::from(format.len() - format.extra_bytes)
}

pub fn slots(format: &Format) -> Vec<Slot> {
    // Each with its number of bits if that is under a byte, or else 0.
    let mut parts: Vec<(&'static str, Datatype, u32)> = vec![("intensity", U16, 0)];
    let flags = ["synthetic", "key_point", "withheld"].map(|name| (name, U8, 1));
    let edges = ["scan_direction_flag", "edge_of_flight_line"].map(|name| (name, U8, 1));
    let returns = |bits| ["return_number", "number_of_returns"].map(|name| (name, U8, bits));
    if format.is_extended {
        parts.extend(returns(4).into_iter().chain(flags));
        parts.extend(
            [("overlap", U8, 1), ("scanner_channel", U8, 2)]
                .into_iter()
                .chain(edges),
        );
        parts.extend([
            (super::CLASSIFICATION, U8, 0),
            ("user_data", U8, 0),
            ("scan_angle", I16, 0),
        ]);
    } else {
        parts.extend(returns(3).into_iter().chain(edges));
        parts.extend([(super::CLASSIFICATION, U8, 5)].into_iter().chain(flags));
        parts.extend([("scan_angle_rank", I8, 0), ("user_data", U8, 0)]);
    }
    let optional: [(bool, &[_]); 5] = [
        (true, &[("point_source_id", U16)]),
        (format.has_gps_time, &[("gps_time", F64)]),
        (
            format.has_color,
            &[("red", U16), ("green", U16), ("blue", U16)],
        ),
        (format.has_nir, &[("nir", U16)]),
        (
            format.has_waveform,
            &[
                ("wavepacket_index", U8),
                ("wavepacket_offset", U64),
                ("wavepacket_size", U32),
                ("return_point_wave_location", F32),
                ("x_t", F32),
                ("y_t", F32),
                ("z_t", F32),
            ],
        ),
    ];
    let present = optional
        .into_iter()
        .filter(|(is_there, _)| *is_there)
        .flat_map(|(_, parts)| parts);
    parts.extend(present.map(|&(name, datatype)| (name, datatype, 0)));

    let mut bit = 8 * COORDINATES;
    let place = |(name, datatype, bits): (_, Datatype, u32)| {
        let slot = Slot {
            name,
            datatype,
            offset: bit / 8,
            bits: (bits > 0).then(|| (bit as u32 % 8, (1 << bits) - 1)),
        };
        bit += if bits > 0 {
            bits as usize
        } else {
            8 * datatype.size()
        };
        slot
    };
    parts.into_iter().map(place).collect()
}
