//! Velodyne's data packets, as the clouds that its ROS driver makes of them.
//!
//! A packet has twelve blocks, each of an azimuth and the returns of one [`bank`] of lasers. The
//! [`sensor`] that sent it, or a [`calibration`] file, says where those point.

mod bank;
mod calibration;
mod sensor;

use super::cloud::{Cloud, Datatype};
use crate::method::simd;
use crate::robot::stamp::{Header, Stamp, seconds};
use anyhow::{Context, Result, ensure};
use bank::Bank;
pub use calibration::Calibration;
use fearless_simd::dispatch;
use sensor::Sensor;

pub const PACKET_BYTES: usize = 1206;
/// In one scan: over two turns of a VLS-128 with both returns, at its slowest.
pub const MAX_PACKETS: usize = 8192;
/// In hundredths of a degree.
pub const FULL_TURN: u16 = 36_000;
const BLOCKS: usize = 12;
const BLOCK_BYTES: usize = 100;
const CHANNELS: usize = 32;
const POINT_BYTES: usize = 22;

#[derive(Clone, Copy)]
pub struct Packet<'a> {
    /// When the host received it.
    pub stamp: Stamp,
    pub bytes: &'a [u8; PACKET_BYTES],
}

impl Packet<'_> {
    fn word(&self, at: usize) -> u16 {
        u16::from_le_bytes([self.bytes[at], self.bytes[at + 1]])
    }

    /// `None` for what is no block.
    pub fn bank(&self, block: usize) -> Option<usize> {
        let flag = self.word(block * BLOCK_BYTES);
        let bank = [0xeeff, 0xddff, 0xccff, 0xbbff]
            .iter()
            .position(|&it| it == flag);
        bank.filter(|_| self.azimuth(block) < FULL_TURN)
    }

    pub fn azimuth(&self, block: usize) -> u16 {
        self.word(block * BLOCK_BYTES + 2)
    }

    /// Microseconds past the hour, by the lidar's own clock.
    fn clock(&self) -> i64 {
        i64::from(self.word(1200)) + (i64::from(self.word(1202)) << 16)
    }

    fn microseconds_since(&self, other: &Self) -> i64 {
        const HOUR: i64 = 3_600_000_000;
        (self.clock() - other.clock() + HOUR / 2).rem_euclid(HOUR) - HOUR / 2
    }

    fn product(&self) -> u8 {
        self.bytes[1205]
    }

    /// Each channel's range in steps, and its intensity.
    #[inline(always)]
    fn returns(&self, block: usize) -> ([u16; CHANNELS], [u8; CHANNELS]) {
        let channels: &[[u8; 3]] = &self.bytes[block * BLOCK_BYTES + 4..][..3 * CHANNELS]
            .as_chunks()
            .0[..CHANNELS];
        let (mut steps, mut intensities) = ([0; CHANNELS], [0; CHANNELS]);
        for (i, &[low, high, intensity]) in channels.iter().enumerate() {
            (steps[i], intensities[i]) = (u16::from_le_bytes([low, high]), intensity);
        }
        (steps, intensities)
    }
}

/// How far the lidar has turned from one azimuth to another.
pub fn turned(from: u16, to: u16) -> u16 {
    (i32::from(to) - i32::from(from)).rem_euclid(FULL_TURN.into()) as u16
}

/// Which blocks of a packet hold what.
#[derive(Clone, Copy)]
struct Order {
    sensor: Sensor,
    banks: usize,
    is_dual: bool,
}

impl Order {
    fn of(sensor: Sensor, packet: &Packet) -> Self {
        let is_dual = match sensor {
            Sensor::Hdl64e => packet.azimuth(0) == packet.azimuth(2),
            _ => packet.bytes[1204] == 0x39,
        };
        Self {
            sensor,
            banks: sensor.lasers().div_ceil(CHANNELS),
            is_dual,
        }
    }

    fn firings(self) -> usize {
        BLOCKS / (self.banks << usize::from(self.is_dual))
    }

    /// The blocks with the last and with the strongest return, which may be the same.
    fn blocks(self, firing: usize, bank: usize) -> [usize; 2] {
        let single = firing * self.banks + bank;
        match (self.is_dual, self.sensor) {
            (false, _) => [single; 2],
            (true, Sensor::Hdl64e) => [4 * firing + bank + 2, 4 * firing + bank],
            (true, _) => [2 * single, 2 * single + 1],
        }
    }

    fn fits(self, packet: &Packet) -> bool {
        let is_right = |firing, bank| {
            self.blocks(firing, bank)
                .iter()
                .all(|&block| packet.bank(block) == Some(bank))
        };
        (0..self.firings()).all(|firing| (0..self.banks).all(|bank| is_right(firing, bank)))
    }
}

/// One point for each distinct return, in firing order. `data` is memory to reuse.
pub fn unpack(
    header: Header,
    packets: &[Packet],
    calibration: Option<&Calibration>,
    mut data: Vec<u8>,
) -> Result<Cloud> {
    let lasers = calibration.map(|it| it.lasers.len());
    let order = |packet: &Packet| {
        Some(Order::of(Sensor::of(packet, lasers)?, packet)).filter(|it| it.fits(packet))
    };
    let sensor = packets.iter().find_map(order).context(
        "no packet is of a VLP-16, VLP-32C, HDL-32E, HDL-64E S2 or S3, or VLS-128. Those of an old HDL-32E \
         do not say so: give the driver's file for it with --calibration",
    )?.sensor;
    let sound: Vec<_> = packets
        .iter()
        .filter_map(|it| Some((it, order(it).filter(|order| order.sensor == sensor)?)))
        .collect();
    let nominal = Calibration::nominal(sensor);
    let calibration = (calibration.or(nominal.as_ref())).context(
        "each HDL-64E has its own calibration; give the driver's YAML file with --calibration",
    )?;
    ensure!(
        calibration.lasers.len() == sensor.lasers(),
        "the calibration has {} lasers, and the lidar {}",
        calibration.lasers.len(),
        sensor.lasers()
    );

    let per_firing = |of: fn(&Packet, &Packet) -> f32| {
        let mut values: Vec<f32> = sound
            .windows(2)
            .map(|it| of(it[0].0, it[1].0) / it[0].1.firings() as f32)
            .collect();
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(0.0)
    };
    let usual_advance = per_firing(|a, b| turned(a.azimuth(0), b.azimuth(0)).into());
    let pace = per_firing(|a, b| b.microseconds_since(a) as f32);
    let period = sensor
        .periods()
        .iter()
        .copied()
        .min_by(|a, b| (a - pace).abs().total_cmp(&(b - pace).abs()));
    let period = period.expect("each sensor has a period");
    let banks: Vec<_> = (0..sound[0].1.banks)
        .map(|bank| Bank::new(sensor, calibration, bank, period))
        .collect();

    // The host's stamps jitter, so one of them is carried on by the lidar's clock.
    let anchor = sound
        .iter()
        .map(|it| it.0)
        .min_by_key(|it| it.stamp.abs_diff(header.stamp))
        .expect("one is sound");
    let anchor_time = Some(seconds(header.stamp, anchor.stamp))
        .filter(|it| it.abs() < 0.5)
        .unwrap_or(0.0);
    data.resize((sound.len() * BLOCKS + 2) * CHANNELS * POINT_BYTES, 0);
    let (mut count, mut before) = (0, None::<&Packet>);
    let points = data.as_chunks_mut::<POINT_BYTES>().0;
    dispatch!(simd::level(), _ => for &(packet, order) in &sound {
        let (last, by_clock) = (order.firings() - 1, packet.microseconds_since(anchor) as f64 * 1e-6);
        let own_advance = match (sensor, before.replace(packet)) {
            // Its packets are too short to tell.
            (Sensor::Vls128, Some(before)) => f32::from(turned(before.azimuth(0), packet.azimuth(0))) / order.firings() as f32,
            (Sensor::Vls128, None) => usual_advance,
            _ => f32::from(turned(packet.azimuth(0), packet.azimuth(BLOCKS - 1))) / last as f32,
        };
        // Past lost packets, or the edge of a narrowed view.
        let is_jump = usual_advance > 0.0 && own_advance > 1.8 * usual_advance;
        let advance = if is_jump { usual_advance } else { own_advance }.min(100.0);
        let start = (anchor_time + if by_clock.abs() < 0.5 { by_clock } else { seconds(anchor.stamp, packet.stamp) }) as f32;
        for (firing, (number, bank)) in (0..=last).flat_map(|firing| banks.iter().enumerate().map(move |bank| (firing, bank))) {
            let mut times = bank.phases;
            for time in &mut times {
                *time = start + (firing as f32 + *time) * period * 1e-6;
            }
            count += write(packet, order.blocks(firing, number), bank, advance, &times, &mut points[count..]);
        }
    });
    data.truncate(count * POINT_BYTES);
    let fields = ["x", "y", "z", "intensity", "ring", "time"].map(|name| {
        (
            name,
            if name == "ring" {
                Datatype::U16
            } else {
                Datatype::F32
            },
        )
    });
    Ok(Cloud {
        header,
        is_dense: true,
        ..Cloud::packed(&fields, data)
    })
}

/// Writes the returns of one firing of a bank, and returns their number.
#[inline(always)]
fn write(
    packet: &Packet,
    [last, strongest]: [usize; 2],
    bank: &Bank,
    advance: f32,
    times: &[f32; CHANNELS],
    points: &mut [[u8; POINT_BYTES]],
) -> usize {
    let points: &mut [_; 2 * CHANNELS] = points
        .first_chunk_mut()
        .expect("there is room for a firing more");
    let (first, mut count) = (Returns::of(packet, strongest, bank, advance), 0);
    // Most second returns are the first again, and in many blocks all are.
    let others = packet.returns(last).0;
    let differs = |i: usize| (others[i] > 0) & (others[i] != first.steps[i]);
    let mut second = None;
    if last != strongest && (0..CHANNELS).fold(false, |any, i| any | differs(i)) {
        second = Some(Returns::of(packet, last, bank, advance));
    }
    for i in 0..CHANNELS {
        if let Some(second) = second.as_ref().filter(|_| differs(i)) {
            second.put(i, bank, times, &mut points[count % (2 * CHANNELS)]);
            count += 1;
        }
        // Overwriting a miss is cheaper than a branch that cannot be predicted.
        first.put(i, bank, times, &mut points[count % (2 * CHANNELS)]);
        count += usize::from(first.steps[i] > 0);
    }
    count
}

/// Those of one block.
struct Returns {
    steps: [u16; CHANNELS],
    /// x, y, z and intensity, side by side as a point has them.
    values: [[f32; 4]; CHANNELS],
}

impl Returns {
    #[inline(always)]
    fn of(packet: &Packet, block: usize, bank: &Bank, advance: f32) -> Self {
        let (steps, intensities) = packet.returns(block);
        let [x, y, z] = bank.points(&steps, packet.azimuth(block), advance);
        let mut values = [[0.0; 4]; CHANNELS];
        for (i, values) in values.iter_mut().enumerate() {
            *values = [x[i], y[i], z[i], intensities[i].into()];
        }
        Self { steps, values }
    }

    #[inline(always)]
    fn put(
        &self,
        channel: usize,
        bank: &Bank,
        times: &[f32; CHANNELS],
        point: &mut [u8; POINT_BYTES],
    ) {
        for (bytes, value) in point.as_chunks_mut().0.iter_mut().zip(self.values[channel]) {
            *bytes = value.to_le_bytes();
        }
        point[16..18].copy_from_slice(&bank.rings[channel].to_le_bytes());
        point[18..].copy_from_slice(&times[channel].to_le_bytes());
    }
}
