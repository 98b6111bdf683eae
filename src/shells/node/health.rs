//! Counts what happens to each message, and reports it on `/diagnostics` once a second.

use crate::formats::messages::Kind;
use crate::formats::terminal::printable;
use crate::robot::engine::Status;
use anyhow::{Error, Result};
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::{Clock, Node, QosProfile};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tokio::time::{MissedTickBehavior, interval};
use tracing::{info, warn};

const PERIOD: Duration = Duration::from_secs(1);
/// An input is silent after this long.
const SILENCE: Duration = Duration::from_secs(2);
/// A drop stays in the diagnostics, and is not logged again, for this long.
const MEMORY: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct SharedHealth(Arc<Mutex<Health>>);

impl SharedHealth {
    pub fn lock(&self) -> MutexGuard<'_, Health> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Health {
    pub clouds: InputHealth,
    pub poses: InputHealth,
    labeled: u64,
    /// From receipt to the last output, for each scan since the last report.
    latencies: Vec<Duration>,
    engine: Option<Status>,
}

/// What the graph says of an input.
#[derive(PartialEq)]
pub struct Link {
    pub topic: String,
    /// Its type and reliability, or why it is of no use.
    pub publisher: Result<Option<String>, String>,
}

#[derive(Default)]
pub struct InputHealth {
    /// Whether it is fine that nobody publishes it.
    pub is_optional: bool,
    link: Option<Link>,
    received: u64,
    received_at_last_report: u64,
    /// When the latest message came, or else when the wait for the first began.
    silent_since: Option<Instant>,
    is_silence_logged: bool,
    /// Sent, and never received.
    lost: Losses,
    dropped: Losses,
    rejected: Losses,
}

#[derive(Default)]
struct Losses {
    count: u64,
    latest: Option<(Instant, String)>,
    logged: Option<Instant>,
}

impl Losses {
    fn add(&mut self, count: u64, message: String) {
        self.count += count;
        if self.logged.is_none_or(|time| time.elapsed() > MEMORY) {
            self.logged = Some(Instant::now());
            warn!("{message} ({} so far)", self.count);
        }
        self.latest = Some((Instant::now(), message));
    }

    fn recent(&self) -> Option<String> {
        let (time, message) = self.latest.as_ref()?;
        (time.elapsed() < MEMORY).then(|| message.clone())
    }
}

impl InputHealth {
    pub fn set_link(&mut self, link: Link) {
        match &link.publisher {
            _ if self.link.as_ref() == Some(&link) => return,
            Ok(Some(publisher)) => info!("reading {} ({publisher})", link.topic),
            Ok(None) => info!("waiting for a publisher on {}", link.topic),
            Err(cause) => warn!("cannot read {}: {cause}", link.topic),
        }
        self.link = Some(link);
        self.silent_since.get_or_insert_with(Instant::now);
    }

    fn topic(&self) -> &str {
        self.link.as_ref().map_or("", |link| &link.topic)
    }

    pub fn count_dropped(&mut self, count: u64) {
        if count > 0 {
            let message = format!(
                "dropped messages of {} to keep up. Raise `threads`, lower the rate, \
                 or subscribe to fewer outputs",
                self.topic()
            );
            self.dropped.add(count, message);
        }
    }

    pub fn count_lost(&mut self, count: u64, is_reliable: bool) {
        if count > 0 {
            let remedy = match is_reliable {
                true => "Check the driver's log and the network for lost packets",
                false => {
                    "Have the driver publish reliably, or give DDS larger buffers \
                          (see Large clouds in docs/robot.md)"
                }
            };
            let topic = self.topic();
            self.lost.add(
                count,
                format!("scans of {topic} are lost: their stamps have gaps. {remedy}"),
            );
        }
    }

    /// Why nothing arrives, if that is so, and what to do.
    fn silence(&mut self, advice: &str) -> Option<String> {
        let Link { topic, publisher } = self.link.as_ref()?;
        let message = match publisher {
            Err(cause) => return Some(format!("cannot read {topic}: {cause}")),
            _ if self.silent_since?.elapsed() < SILENCE => return None,
            Ok(None) if self.is_optional => return None,
            Ok(None) => format!("nobody publishes {topic}. {advice}"),
            Ok(Some(_)) => format!(
                "{topic} has a publisher but is silent. Check the sensor, its driver and the network"
            ),
        };
        if !std::mem::replace(&mut self.is_silence_logged, true) {
            warn!("{message}");
        }
        Some(message)
    }

    fn status(&mut self, name: &str, advice: &str, elapsed: Duration) -> DiagnosticStatus {
        let rate = (self.received - self.received_at_last_report) as f64 / elapsed.as_secs_f64();
        self.received_at_last_report = self.received;
        let problems = [
            self.silence(advice),
            self.rejected.recent(),
            self.dropped.recent(),
            self.lost.recent(),
        ];
        let publisher = self.link.as_ref().and_then(|it| it.publisher.clone().ok()?);
        let silent = self.silent_since.map(|time| time.elapsed().as_secs_f64());
        let values = [
            ("topic", self.topic().into()),
            ("publisher", publisher.unwrap_or("none".into())),
            ("rate_hz", figure(Some(rate))),
            ("silent_s", figure(silent)),
            ("received", self.received.to_string()),
            ("lost", self.lost.count.to_string()),
            ("dropped", self.dropped.count.to_string()),
            ("rejected", self.rejected.count.to_string()),
        ];
        status(name, problems.into_iter().flatten().collect(), values)
    }
}

impl Health {
    fn input(&mut self, kind: Kind) -> &mut InputHealth {
        match kind {
            Kind::PointCloud2 => &mut self.clouds,
            _ => &mut self.poses,
        }
    }

    pub fn count_arrival(&mut self, kind: Kind) {
        if kind != Kind::TfMessage {
            let input = self.input(kind);
            input.received += 1;
            input.silent_since = Some(Instant::now());
            input.is_silence_logged = false;
        }
    }

    pub fn count_rejected(&mut self, kind: Kind, error: &Error) {
        let message = format!("rejected a message: {error:#}. Check its publisher");
        self.input(kind).rejected.add(1, message);
    }

    pub fn count_labeled(&mut self, latency: Duration, engine: Status) {
        self.labeled += 1;
        self.latencies.push(latency);
        self.engine = Some(engine);
    }

    fn statuses(&mut self, elapsed: Duration) -> Vec<DiagnosticStatus> {
        let advice = "Start the lidar's driver, or set `cloud_topic`";
        let mut clouds = self.clouds.status("clouds", advice, elapsed);
        // No labels is an error; everything else the node works around.
        let is_refusing = self.clouds.rejected.recent().is_some();
        let is_slow = self
            .clouds
            .dropped
            .recent()
            .or(self.clouds.lost.recent())
            .is_some();
        if self.latencies.is_empty() && (is_refusing || !is_slow) && clouds.level > 0 {
            clouds.level = DiagnosticStatus::ERROR as u8;
        }
        let advice = "Start the INS driver, or set `pose_topic` (to \"\" if there is no INS)";
        let poses = self.poses.status("poses", advice, elapsed);
        vec![clouds, poses, self.labeling(elapsed)]
    }

    fn labeling(&mut self, elapsed: Duration) -> DiagnosticStatus {
        let mut latencies = std::mem::take(&mut self.latencies);
        latencies.sort();
        let milliseconds = |time: Option<&Duration>| figure(time.map(|it| it.as_secs_f64() * 1e3));
        let rate = latencies.len() as f64 / elapsed.as_secs_f64();
        let engine = self.engine.as_ref();
        let describe = |value: fn(&Status) -> String| engine.map_or("none".into(), value);
        let values = [
            ("labeled", self.labeled.to_string()),
            ("rate_hz", figure(Some(rate))),
            (
                "latency_ms",
                milliseconds(latencies.get(latencies.len() / 2)),
            ),
            ("max_latency_ms", milliseconds(latencies.last())),
            ("up_source", describe(|it| it.up_source.to_string())),
            (
                "pose_convention",
                describe(|it| {
                    it.pose_convention
                        .map_or("none".into(), |it| format!("{it:?}").to_lowercase())
                }),
            ),
            ("pose_age_s", describe(|it| figure(it.pose_age))),
            ("deskewed", describe(|it| it.deskewed.to_string())),
            (
                "registered_origin",
                describe(|it| format!("{:?}", it.registered_origin)),
            ),
        ];
        let notices = engine.into_iter().flat_map(|it| &it.notices);
        status(
            "labeling",
            notices.map(ToString::to_string).collect(),
            values,
        )
    }
}

fn figure(value: Option<f64>) -> String {
    value.map_or("none".into(), |value| format!("{value:.3}"))
}

fn status<const N: usize>(
    name: &str,
    problems: Vec<String>,
    values: [(&str, String); N],
) -> DiagnosticStatus {
    let (level, message) = if problems.is_empty() {
        (DiagnosticStatus::OK as u8, "ok".into())
    } else {
        (DiagnosticStatus::WARN as u8, problems.join("; "))
    };
    let pair = |(key, value): (&str, String)| KeyValue {
        key: key.into(),
        value,
    };
    DiagnosticStatus {
        level,
        name: name.into(),
        message: printable(&message),
        hardware_id: String::new(),
        values: values.map(pair).into(),
    }
}

/// Publishes the diagnostics for as long as it is polled. It runs on wall time, so that a stalled
/// `/clock` cannot hide a fault.
pub fn report(node: &mut Node, health: SharedHealth) -> Result<impl Future<Output = ()> + use<>> {
    let publisher = node.create_publisher("/diagnostics", QosProfile::default())?;
    let (node_name, clock) = (node.fully_qualified_name()?, node.get_ros_clock());
    Ok(async move {
        let mut ticks = interval(PERIOD);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        ticks.tick().await;
        loop {
            let started = Instant::now();
            ticks.tick().await;
            let mut array = DiagnosticArray {
                status: health.lock().statuses(started.elapsed()),
                ..DiagnosticArray::default()
            };
            for status in &mut array.status {
                status.name = format!("{}: {}", node_name.trim_start_matches('/'), status.name);
                status.hardware_id.clone_from(&node_name);
            }
            let now = clock.lock().ok().and_then(|mut clock| clock.get_now().ok());
            array.header.stamp = Clock::to_builtin_time(&now.unwrap_or_default());
            if let Err(error) = publisher.publish(&array) {
                warn!("cannot publish the diagnostics: {error}");
            }
        }
    })
}
