//! Everything that the engine can find wrong with its input, and what to do about it.

use super::Notice;
use crate::robot::locate::Unlocated;
use crate::robot::stamp::Stamp;

pub(super) enum Problem {
    Unlocated(Unlocated),
    /// The stamps of the scan and of the newest pose.
    NoPoseAtStamp(Stamp, Stamp),
    /// Degrees between the pose's horizon and the ground.
    AgainstGround(f64),
    PositionInDegrees,
    NoPointTimes(String),
    BadTransform(String),
    /// Points in the cloud.
    Slivers(usize),
    Degenerate,
    TurnsAsNed,
    /// The share of the points.
    BeyondReach(f32),
    NoGroundClass,
}

const FALLBACK: &str = "so up is estimated from the scan";
const CHECK_CONVENTION: &str = "Set `pose_convention` to what the INS sends (enu or ned), and check the lidar's mount in tf \
     and that the topic's orientation is filled in";

impl From<Problem> for Notice {
    fn from(problem: Problem) -> Self {
        let (problem, advice) = match problem {
            Problem::Unlocated(Unlocated::NoPose) => (
                format!("no pose has arrived, {FALLBACK}"),
                "Set `pose_topic` or `fixed_frame`; with no INS, set `pose_topic` to \"\"",
            ),
            Problem::Unlocated(Unlocated::Refused(why)) => (
                format!("the pose is refused because {why}, {FALLBACK}"),
                "Let the INS align, or set `pose_topic` to its filtered output",
            ),
            Problem::Unlocated(Unlocated::NoTransform { from, to }) => (
                format!("tf has no transform from `{from:.80}` to `{to:.80}`, {FALLBACK}"),
                "Publish the lidar's mount on /tf_static, and check `ins_frame` and `fixed_frame`",
            ),
            Problem::Unlocated(Unlocated::AgainstGravity(degrees)) => (
                format!("the IMU's orientation contradicts its accelerometer by {degrees}°, {FALLBACK}"),
                CHECK_CONVENTION,
            ),
            Problem::AgainstGround(degrees) => (
                format!("the pose's attitude contradicts the ground by {degrees:.0}°, {FALLBACK}"),
                CHECK_CONVENTION,
            ),
            Problem::NoPoseAtStamp(scan, pose) => {
                let [scan, pose] = [scan, pose].map(|stamp| stamp as f64 * 1e-9);
                if (0.0..3600.0).contains(&(scan - pose)) {
                    (
                        format!("the pose is stale: the scan is from {scan:.3} s and the newest pose from {pose:.3} s, {FALLBACK}"),
                        "Check that the INS still publishes, on the lidar's clock; if it is only late, raise `pose_wait`",
                    )
                } else {
                    (
                        format!("no pose matches the scan: the lidar's clock reads {scan:.3} s and the INS's clock {pose:.3} s, {FALLBACK}"),
                        "Have both drivers stamp with one clock: the host's, PTP or GPS time",
                    )
                }
            }
            Problem::PositionInDegrees => (
                "the position looks like longitude and latitude, so only the attitude is used".into(),
                "Set `pose_topic` to a topic in meters",
            ),
            Problem::NoPointTimes(why) => (
                format!("scans are not deskewed: {why}"),
                "For an HDL-64E set `firing_order_times`; otherwise have the driver send times, or set `deskew` to false",
            ),
            Problem::BadTransform(why) => {
                (format!("a transform is ignored: {why}"), "Correct the node that publishes it")
            }
            Problem::Slivers(points) => (
                format!("clouds of {points} points come at packet rate, and are too small to label well"),
                "Have the driver send whole revolutions: check its `cut_angle` and `rpm`",
            ),
            Problem::Degenerate => (
                "scan matching is degenerate: the surroundings do not show motion in every direction, \
                 so there it follows the INS or the last known speed".into(),
                "This is normal in tunnels and on open ground; an INS position keeps the window right",
            ),
            Problem::TurnsAsNed => (
                "the scans turn against the INS, so its poses are read as NED from now on".into(),
                "Set `pose_convention` to ned to have that from the first scan",
            ),
            Problem::BeyondReach(share) => (
                format!("{:.0} % of the points are beyond the model's reach, and stay unlabeled", 100.0 * share),
                "They are too sparse to be labeled apart from the rest, and count as obstacles",
            ),
            Problem::NoGroundClass => (
                "the model has no ground class, so every point is an obstacle".into(),
                "Train it with `ground: true` in each class that the robot can stand on",
            ),
        };
        Self { problem, advice }
    }
}

/// The notices about the latest scan. Each kind goes to the log once.
#[derive(Default)]
pub(super) struct Notices {
    pub current: Vec<Notice>,
    logged: Vec<&'static str>,
    expects_pose: bool,
}

impl Notices {
    pub fn begin_scan(&mut self, expects_pose: bool) {
        self.current.clear();
        self.expects_pose = expects_pose;
    }

    pub fn raise(&mut self, problem: Problem) {
        if matches!(problem, Problem::Unlocated(Unlocated::NoPose)) && !self.expects_pose {
            return;
        }
        let notice = Notice::from(problem);
        if !self.logged.contains(&notice.advice) {
            self.logged.push(notice.advice);
            tracing::warn!("{notice}");
        }
        self.current.push(notice);
    }
}
