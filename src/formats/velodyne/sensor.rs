//! What each Velodyne's manual says of its packets: where its lasers point, and when they fire.

use super::{BLOCKS, Packet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensor {
    Vlp16,
    PuckHiRes,
    Hdl32e,
    Vlp32c,
    Hdl64e,
    Vls128,
}

/// In degrees, by laser.
const VLP32C_ELEVATIONS: [f32; 32] = [
    -25.0, -1.0, -1.667, -15.639, -11.31, 0.0, -0.667, -8.843, -7.254, 0.333, -0.333, -6.148,
    -5.333, 1.333, 0.667, -4.0, -4.667, 1.667, 1.0, -3.667, -3.333, 3.333, 2.333, -2.667, -3.0,
    7.0, 4.667, -2.333, -2.0, 15.0, 10.333, -1.333,
];
const VLP32C_TURNS: [f32; 32] = [
    -1.4, 4.2, -1.4, 1.4, -1.4, 1.4, -4.2, 1.4, -1.4, 4.2, -1.4, 1.4, -4.2, 1.4, -4.2, 1.4, -1.4,
    4.2, -1.4, 4.2, -4.2, 1.4, -1.4, 1.4, -1.4, 1.4, -1.4, 4.2, -4.2, 1.4, -1.4, 1.4,
];
#[expect(clippy::approx_constant, reason = "-6.28 is an angle in degrees")]
const VLS128_ELEVATIONS: [f32; 128] = [
    -11.742, -1.99, 3.4, -5.29, -0.78, 4.61, -4.08, 1.31, -6.5, -1.11, 4.28, -4.41, 0.1, 6.48,
    -3.2, 2.19, -3.86, 1.53, -9.244, -1.77, 2.74, -5.95, -0.56, 4.83, -2.98, 2.41, -6.28, -0.89,
    3.62, -5.07, 0.32, 7.58, -0.34, 5.18, -3.64, 1.75, -25.0, -2.43, 2.96, -5.73, 0.54, 9.7, -2.76,
    2.63, -7.65, -1.55, 3.84, -4.85, 3.18, -5.51, -0.12, 5.73, -4.3, 1.09, -16.042, -2.21, 4.06,
    -4.63, 0.76, 15.0, -3.42, 1.97, -6.85, -1.33, -5.62, -0.23, 5.43, -3.53, 0.98, -19.582, -2.32,
    3.07, -4.74, 0.65, 11.75, -2.65, 1.86, -7.15, -1.44, 3.95, -2.1, 3.29, -5.4, -0.01, 4.5, -4.19,
    1.2, -13.565, -1.22, 4.17, -4.52, 0.87, 6.08, -3.31, 2.08, -6.65, 1.42, -10.346, -1.88, 3.51,
    -6.06, -0.67, 4.72, -3.97, 2.3, -6.39, -1.0, 4.39, -5.18, 0.21, 6.98, -3.09, 4.98, -3.75, 1.64,
    -8.352, -2.54, 2.85, -5.84, -0.45, 8.43, -2.87, 2.52, -6.17, -1.66, 3.73, -4.96, 0.43,
];
const VLS128_TURNS: [f32; 8] = [-6.354, -4.548, -2.732, -0.911, 0.911, 2.732, 4.548, 6.354];

impl Sensor {
    /// An HDL-64E has no number, but its second block is of the second bank of lasers. An old
    /// HDL-32E has none either, so for that a calibration's number of `lasers` must tell.
    pub fn of(packet: &Packet, lasers: Option<usize>) -> Option<Self> {
        let banks = (0..BLOCKS).filter_map(|block| packet.bank(block)).max()? + 1;
        match (banks, packet.product(), lasers) {
            (2, ..) => Some(Self::Hdl64e),
            (4, ..) => Some(Self::Vls128),
            (1, 0x24, _) => Some(Self::PuckHiRes),
            (1, 0x28, _) => Some(Self::Vlp32c),
            (1, 0x22, _) | (1, _, Some(16)) => Some(Self::Vlp16),
            (1, 0x21, _) | (1, _, Some(32)) => Some(Self::Hdl32e),
            _ => None,
        }
    }

    pub fn lasers(self) -> usize {
        match self {
            Self::Vlp16 | Self::PuckHiRes => 16,
            Self::Hdl32e | Self::Vlp32c => 32,
            Self::Hdl64e => 64,
            Self::Vls128 => 128,
        }
    }

    /// Meters per step of range.
    pub fn resolution(self) -> f32 {
        match self {
            Self::Vlp32c | Self::Vls128 => 0.004,
            _ => 0.002,
        }
    }

    /// A laser's elevation, and how far it is turned to the left, in degrees. Each HDL-64E has its own.
    pub fn aim(self, laser: usize) -> Option<[f32; 2]> {
        // Most alternate between the lower and the upper half of an even fan.
        let rank = (laser / 2 + laser % 2 * self.lasers() / 2) as f32;
        match self {
            Self::Vlp16 => Some([2.0 * rank - 15.0, 0.0]),
            Self::PuckHiRes => Some([rank * 4.0 / 3.0 - 10.0, 0.0]),
            Self::Hdl32e => Some([((rank - 23.0) * 400.0 / 3.0).round() / 100.0, 0.0]),
            Self::Vlp32c => Some([VLP32C_ELEVATIONS[laser], VLP32C_TURNS[laser]]),
            Self::Hdl64e => None,
            Self::Vls128 => Some([VLS128_ELEVATIONS[laser], VLS128_TURNS[laser % 8]]),
        }
    }

    /// Meters from the axis out to where all lasers' rays cross the horizontal. So each starts a
    /// little above or below the origin, as the manuals tabulate.
    pub fn focus(self) -> f32 {
        match self {
            Self::Vlp16 | Self::PuckHiRes => 0.04191,
            Self::Hdl32e => 0.02895,
            Self::Vlp32c => 0.0424,
            Self::Hdl64e => 0.0,
            Self::Vls128 => 0.05863,
        }
    }

    /// Microseconds from one azimuth in a packet to the next, for each of its versions.
    pub fn periods(self) -> &'static [f32] {
        match self {
            Self::Vlp16 | Self::PuckHiRes => &[110.592],
            Self::Hdl32e => &[46.08],
            Self::Vlp32c => &[55.296],
            Self::Hdl64e => &[48.0, 57.6],
            Self::Vls128 => &[53.333, 57.8],
        }
    }

    /// When a channel fires, as a share of the period. Those of a bank of lasers follow the bank before.
    pub fn phase(self, channel: usize, period: f32) -> f32 {
        let microseconds = match self {
            Self::Vlp16 | Self::PuckHiRes => {
                55.296 * (channel / 16) as f32 + 2.304 * (channel % 16) as f32
            }
            Self::Hdl32e => 1.152 * channel as f32,
            Self::Vlp32c => 2.304 * (channel / 2) as f32,
            Self::Hdl64e => {
                let delays = if period < 50.0 {
                    [0.0, 1.26, 2.46, 3.66]
                } else {
                    [0.0, 1.3, 2.5, 3.7]
                };
                period / 8.0 * (channel % 32 / 4) as f32 + delays[channel % 4]
            }
            Self::Vls128 => period / 20.0 * (channel / 8 + channel / 64 * 2) as f32,
        };
        microseconds / period
    }
}
