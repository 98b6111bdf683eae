//! Counts the scans that never arrived, by the gaps between the stamps of those that did.

use crate::robot::stamp::{Header, seconds};
use std::collections::VecDeque;

/// The lidar's period is judged from this many gaps.
const WINDOW: usize = 64;
const MIN_GAPS: usize = 4;
/// After a longer pause the driver had stopped, or a bag skipped ahead.
const MAX_GAP: f64 = 2.0;
/// How far a gap may be from a whole number of periods.
const JITTER: f64 = 0.2;

#[derive(Default)]
pub struct Gaps {
    previous: Option<Header>,
    /// In seconds, with the scans that have been counted as lost in each.
    recent: VecDeque<(f64, u64)>,
}

impl Gaps {
    /// Returns how many more scans are now known to be lost.
    pub fn note(&mut self, header: Header) -> u64 {
        let previous = self
            .previous
            .take()
            .filter(|it| it.frame_id == header.frame_id);
        let gap = previous.map(|previous| seconds(previous.stamp, header.stamp));
        self.previous = Some(header);
        let Some(gap) = gap.filter(|gap| (1e-3..MAX_GAP).contains(gap)) else {
            return 0;
        };
        self.recent.push_back((gap, 0));
        if self.recent.len() > WINDOW {
            self.recent.pop_front();
        }
        let Some(period) = self.period() else {
            return 0;
        };
        // Earlier gaps are judged again: the first ones may all have hidden a scan.
        let mut lost = 0;
        for (gap, counted) in &mut self.recent {
            let hidden = periods(*gap, period).map_or(0, |periods| periods - 1);
            lost += hidden.saturating_sub(*counted);
            *counted = hidden.max(*counted);
        }
        lost
    }

    /// The shortest common gap, if most others are multiples of it.
    fn period(&self) -> Option<f64> {
        let mut gaps: Vec<f64> = self.recent.iter().map(|(gap, _)| *gap).collect();
        gaps.sort_by(f64::total_cmp);
        let singles = gaps.partition_point(|&gap| gap < 1.5 * gaps[gaps.len() / 8]);
        let period = gaps[singles / 2];
        let regular = gaps.iter().filter_map(|&gap| periods(gap, period)).count();
        let is_steady = gaps.len() >= MIN_GAPS && singles > 1 && 5 * regular >= 4 * gaps.len();
        is_steady.then_some(period)
    }
}

fn periods(gap: f64, period: f64) -> Option<u64> {
    let whole = (gap / period).round().max(1.0);
    ((gap / period - whole).abs() < JITTER).then_some(whole as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    fn lost(times: impl IntoIterator<Item = f64>) -> u64 {
        let header = |time: f64| Header {
            stamp: (time * 1e9) as i64,
            frame_id: "lidar".into(),
        };
        let mut gaps = Gaps::default();
        times.into_iter().map(|time| gaps.note(header(time))).sum()
    }

    #[test]
    fn every_scan_that_is_left_out_is_counted() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        for (period, loss) in [(0.1, 0.5), (0.05, 0.1), (0.2, 0.3), (0.1, 0.0)] {
            let kept: Vec<u32> = (0..300).filter(|_| !rng.random_bool(loss)).collect();
            let times = kept
                .iter()
                .map(|&i| (f64::from(i) + rng.random_range(0.0..0.03)) * period);
            let sent = kept[kept.len() - 1] - kept[0] + 1;
            assert_eq!(lost(times), u64::from(sent) - kept.len() as u64);
        }
    }

    #[test]
    fn pauses_restarts_and_late_stamps_lose_nothing() {
        let steady = |from: f64| (0..20).map(move |i| from + f64::from(i) * 0.1);
        assert_eq!(lost(steady(0.0).chain(steady(9.0)).chain(steady(0.0))), 0);
        assert_eq!(lost(steady(0.0).chain([2.06]).chain(steady(2.1))), 0);
        assert_eq!(lost(steady(0.0).flat_map(|time| [time; 2])), 0);
    }
}
