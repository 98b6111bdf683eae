//! Writes a simulated scan as each lidar's driver would.

use spinlabel::cloud::Datatype::*;
use spinlabel::cloud::{Cloud, Datatype, Field, Header};
use spinlabel::simulate::SimulatedScan;

type Fields = &'static [(&'static str, Datatype, u32)];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    RowPerFiring,
    RowPerBeam,
    OneRow,
    MissesDropped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    None,
    SecondsBeforeEnd,
    SecondsFromStart,
    NanosecondsFromStart,
    AbsoluteSeconds,
    AbsoluteNanoseconds,
}

#[derive(Clone, Copy)]
pub struct Driver {
    pub name: &'static str,
    pub xyz: Fields,
    pub others: Fields,
    pub step: u32,
    pub time: Time,
    pub shape: Shape,
    pub miss: f64,
    pub row_padding: u32,
    pub is_bigendian: bool,
}

pub const VELODYNE: Driver = Driver {
    name: "velodyne",
    xyz: &[("x", F32, 0), ("y", F32, 4), ("z", F32, 8)],
    others: &[("intensity", F32, 12), ("ring", U16, 16), ("time", F32, 18)],
    step: 22,
    time: Time::SecondsBeforeEnd,
    shape: Shape::RowPerFiring,
    miss: f64::NAN,
    row_padding: 0,
    is_bigendian: false,
};

#[rustfmt::skip]
pub fn drivers() -> Vec<Driver> {
    use {Shape::*, Time::*};
    let driver = |name, others, step, time, shape| Driver { name, others, step, time, shape, ..VELODYNE };
    const OUSTER: Fields = &[("intensity", F32, 16), ("t", U32, 20), ("reflectivity", U16, 24), ("ring", U16, 26), ("range", U32, 32)];
    vec![
        VELODYNE,
        Driver { name: "velodyne, first packet", time: SecondsFromStart, shape: MissesDropped, ..VELODYNE },
        Driver { name: "big-endian", is_bigendian: true, ..VELODYNE },
        Driver { name: "padded rows", row_padding: 13, ..VELODYNE },
        driver("velodyne 1.5", &[("intensity", F32, 16), ("ring", U16, 20)], 32, None, MissesDropped),
        driver("ouster", OUSTER, 48, NanosecondsFromStart, RowPerBeam),
        Driver { miss: 0.0, ..driver("old ouster", OUSTER, 48, NanosecondsFromStart, RowPerBeam) },
        driver("hesai", &[("intensity", F32, 12), ("ring", U16, 16), ("timestamp", F64, 18)], 26, AbsoluteSeconds, OneRow),
        driver("robosense", &[("intensity", F32, 12)], 16, None, RowPerBeam),
        Driver { miss: 0.0, ..driver("livox", &[("intensity", F32, 12), ("tag", U8, 16), ("timestamp", F64, 18)], 26, AbsoluteNanoseconds, OneRow) },
        driver("nebula", &[("intensity", U8, 12), ("channel", U16, 14), ("time_stamp", U32, 28)], 32, NanosecondsFromStart, MissesDropped),
        Driver { miss: f64::INFINITY, ..driver("gazebo", &[("intensity", F32, 12), ("ring", U16, 16)], 18, None, RowPerBeam) },
        driver("carla", &[("CosAngle", F32, 12), ("ObjIdx", U32, 16), ("ObjTag", U32, 20)], 24, None, MissesDropped),
        driver("luminar", &[("intensity", F32, 16), ("time_sec", U32, 20), ("time_nsec", U32, 24)], 32, AbsoluteSeconds, MissesDropped),
        driver("bare", &[], 12, None, OneRow),
        driver("wide", &[("custom", I64, 93)], 101, None, OneRow),
        Driver { xyz: &[("Z", F64, 3), ("X", F64, 20), ("Y", F32, 11)], ..driver("survey", &[("Intensity", I16, 0)], 28, None, OneRow) },
    ]
}

impl Driver {
    /// The cloud, and for each of its points the index in `seen`.
    pub fn write(&self, seen: &SimulatedScan) -> (Cloud, Vec<usize>) {
        let (count, beams) = (
            seen.scan.len(),
            usize::from(seen.ring[seen.ring.len() - 1]) + 1,
        );
        let mut order: Vec<usize> = (0..count).collect();
        let height = match self.shape {
            Shape::RowPerFiring => count / beams,
            Shape::RowPerBeam => {
                order.sort_by_key(|&index| seen.ring[index]);
                beams
            }
            Shape::OneRow | Shape::MissesDropped => 1,
        };
        order.retain(|&index| self.shape != Shape::MissesDropped || !seen.scan.x[index].is_nan());
        let fields: Vec<_> = (self.xyz.iter().chain(self.others))
            .map(|&(name, datatype, offset)| Field {
                name: name.into(),
                offset,
                datatype,
                count: 1,
            })
            .collect();
        let (width, mut data) = (order.len() / height, Vec::new());
        for row in order.chunks(width) {
            for &index in row {
                let mut point = vec![0xAB; self.step as usize];
                for field in &fields {
                    let bytes = &mut point[field.bytes()];
                    bytes.copy_from_slice(&little_endian(
                        self.value(seen, index, &field.name),
                        field.datatype,
                    ));
                    if self.is_bigendian {
                        bytes.reverse();
                    }
                }
                data.extend(point);
            }
            data.extend(vec![0xCD; self.row_padding as usize]);
        }
        let is_stamped_at_end = matches!(self.time, Time::None | Time::SecondsBeforeEnd);
        let stamp = seen.stamp - if is_stamped_at_end { 0 } else { 100_000_000 };
        let cloud = Cloud {
            header: Header {
                stamp,
                frame_id: "velodyne".into(),
            },
            height: height as u32,
            width: width as u32,
            fields,
            is_bigendian: self.is_bigendian,
            point_step: self.step,
            row_step: width as u32 * self.step + self.row_padding,
            data,
            is_dense: self.miss == 0.0,
        };
        (cloud, order)
    }

    fn value(&self, seen: &SimulatedScan, index: usize, name: &str) -> f64 {
        let before_end = f64::from(seen.time[index]);
        let absolute = seen.stamp as f64 * 1e-9 + before_end;
        let coordinate = |axis: usize| match seen.scan.point(index)[axis] {
            value if value.is_nan() => self.miss,
            value => value.into(),
        };
        match (name.to_lowercase().as_str(), self.time) {
            ("x", _) => coordinate(0),
            ("y", _) => coordinate(1),
            ("z", _) => coordinate(2),
            ("time_sec", _) => absolute.floor(),
            ("time_nsec", _) => absolute.fract() * 1e9,
            ("time", Time::None) => 0.0,
            ("time", Time::SecondsBeforeEnd) => before_end,
            ("time", _) => before_end + 0.1,
            ("t" | "time_stamp", _) => (before_end + 0.1) * 1e9,
            ("timestamp", Time::AbsoluteSeconds) => absolute,
            ("timestamp", _) => absolute * 1e9,
            _ => (index % 100) as f64,
        }
    }
}

fn little_endian(value: f64, datatype: Datatype) -> Vec<u8> {
    match datatype {
        F32 => (value as f32).to_le_bytes().into(),
        F64 => value.to_le_bytes().into(),
        integer => (value as i64).to_le_bytes()[..integer.size()].into(),
    }
}
