//! Subscribes to suit whoever publishes, and moves messages from DDS to the inbox.

use super::gaps::Gaps;
use super::health::{Link, SharedHealth};
use super::inbox::{Arrival, Inbox};
use super::names::Names;
use super::parameters::Relays;
use super::scout::Scout;
use crate::formats::messages::{Encoding, Kind, check_topic_name, decode_header};
use crate::robot::settings::Settings;
use anyhow::{Context, Error, Result, anyhow, ensure};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use r2r::qos::ReliabilityPolicy;
use r2r::{Node, QosProfile};
use std::time::{Duration, Instant};

/// How soon a new publisher is noticed, and a signal obeyed.
const GRAPH_PERIOD: Duration = Duration::from_millis(100);

/// These hold all that comes while the thread is stalled.
const CLOUD_DEPTH: usize = 32;
const POSE_DEPTH: usize = 1000;

type Messages = BoxStream<'static, Vec<u8>>;

pub struct Receiver {
    node: Node,
    clouds: Input,
    poses: Option<Input>,
    tf: Messages,
    tf_static: Messages,
    relays: Relays,
    gaps: Gaps,
    health: SharedHealth,
}

impl Receiver {
    pub fn new(
        mut node: Node,
        names: &Names,
        settings: &Settings,
        relays: Relays,
        health: SharedHealth,
    ) -> Result<Self> {
        let input = |topic: &str, accepts, depth| Input {
            topic: topic.into(),
            resolved: names.resolve(topic),
            accepts,
            qos: QosProfile::default().keep_last(depth),
            reliable: None,
            best_effort: None,
            scout: Some(Scout::new()),
        };
        let is_cloud: fn(Kind) -> bool = |kind| kind == Kind::PointCloud2;
        let mut clouds = input(&settings.cloud_topic, is_cloud, CLOUD_DEPTH);
        // The type is known, so the first cloud need not wait for a look at the graph.
        clouds.subscribe(&mut node, Kind::PointCloud2, true)?;
        let poses = (!settings.pose_topic.is_empty())
            .then(|| input(&settings.pose_topic, Kind::is_pose, POSE_DEPTH));
        if let Some(poses) = &poses {
            // rcl checks a name only on subscribing, and a bad one would wait for ever.
            check_topic_name(&poses.resolved).context("bad `pose_topic`")?;
        }

        let qos = QosProfile::default().keep_last(POSE_DEPTH);
        Ok(Self {
            tf: subscribe(&mut node, "/tf", Kind::TfMessage, qos.clone())?,
            tf_static: subscribe(
                &mut node,
                "/tf_static",
                Kind::TfMessage,
                qos.transient_local(),
            )?,
            node,
            clouds,
            poses,
            relays,
            gaps: Gaps::default(),
            health,
        })
    }

    pub fn run(mut self, inbox: &Inbox) {
        let mut next_look = Instant::now();
        while inbox.is_open() {
            if Instant::now() >= next_look {
                self.follow_graph();
                next_look = Instant::now() + GRAPH_PERIOD;
            }
            // This takes at most one message per subscription, so r2r's short queues never fill.
            self.node.spin_once(GRAPH_PERIOD);
            self.relays.forward();

            let transform = |messages: &mut Messages| Some((Kind::TfMessage, poll(messages)?));
            let received = [
                (transform(&mut self.tf_static), true),
                (transform(&mut self.tf), false),
                (self.poses.as_mut().and_then(Input::receive), false),
                (self.clouds.receive(), false),
            ];
            for (message, is_static) in received {
                if let Some((kind, bytes)) = message {
                    self.count(kind, &bytes);
                    inbox.push(Arrival {
                        kind,
                        bytes,
                        is_static,
                        time: Instant::now(),
                    });
                }
            }
        }
    }

    fn count(&mut self, kind: Kind, bytes: &[u8]) {
        let mut health = self.health.lock();
        health.count_arrival(kind);
        if kind == Kind::PointCloud2
            && let Ok(header) = decode_header(Encoding::Cdr, bytes)
        {
            let is_reliable = self.clouds.best_effort.is_none();
            health
                .clouds
                .count_lost(self.gaps.note(header), is_reliable);
        }
    }

    fn follow_graph(&mut self) {
        let clouds = self.clouds.follow_graph(&mut self.node);
        let poses = self
            .poses
            .as_mut()
            .map(|it| it.follow_graph(&mut self.node));
        let mut health = self.health.lock();
        health.clouds.set_link(clouds);
        if let Some(poses) = poses {
            health.poses.set_link(poses);
        }
    }
}

/// A topic whose type and reliability are its publishers' choice.
struct Input {
    topic: String,
    resolved: String,
    accepts: fn(Kind) -> bool,
    qos: QosProfile,
    /// Kept for good once made: r2r can end a subscription only when it gets a message, and this
    /// one gets none from a best-effort publisher.
    reliable: Option<(Kind, Messages)>,
    /// Present while any publisher is best effort. It hears the reliable ones too.
    best_effort: Option<Messages>,
    /// Present until there is a subscription.
    scout: Option<Scout>,
}

impl Input {
    fn follow_graph(&mut self, node: &mut Node) -> Link {
        Link {
            topic: self.resolved.clone(),
            publisher: self
                .match_publishers(node)
                .map_err(|error| format!("{error:#}")),
        }
    }

    /// Returns a description of the publishers, if there are any.
    fn match_publishers(&mut self, node: &mut Node) -> Result<Option<String>> {
        let publishers = node.get_publishers_info_by_topic(&self.resolved, false)?;
        let Some(first) = publishers.first() else {
            self.follow_scout(node)?;
            return Ok(None);
        };
        let publishing = |kind: Kind| {
            let of_kind = publishers.iter();
            of_kind.filter(move |publisher| publisher.topic_type == kind.type_name())
        };
        let is_usable = |kind: &Kind| (self.accepts)(*kind) && publishing(*kind).next().is_some();
        let subscribed = self.reliable.as_ref().map(|(kind, _)| *kind);
        let Some(kind) = subscribed.into_iter().chain(Kind::ALL).find(is_usable) else {
            return Err(self.wrong_type(&first.topic_type));
        };
        // Fast DDS refuses a second type on a topic that a process has subscribed to.
        ensure!(
            subscribed.is_none_or(|subscribed| subscribed == kind),
            "its type has changed to {}. Restart the node",
            kind.type_name()
        );
        let is_reliable = publishing(kind)
            .all(|publisher| publisher.qos_profile.reliability != ReliabilityPolicy::BestEffort);
        self.subscribe(node, kind, is_reliable)?;
        let reliability = if is_reliable {
            "reliable"
        } else {
            "best effort"
        };
        Ok(Some(format!("{}, {reliability}", kind.type_name())))
    }

    fn follow_scout(&mut self, node: &mut Node) -> Result<()> {
        let found = self.scout.as_mut().map(|scout| scout.ask(&self.resolved));
        let Some(type_name) = found.transpose()?.flatten().map(String::from) else {
            return Ok(());
        };
        let kind = self.accepted().find(|kind| kind.type_name() == type_name);
        self.subscribe(node, kind.ok_or_else(|| self.wrong_type(&type_name))?, true)
    }

    fn accepted(&self) -> impl Iterator<Item = Kind> {
        Kind::ALL.into_iter().filter(|&kind| (self.accepts)(kind))
    }

    fn wrong_type(&self, type_name: &str) -> Error {
        let accepted: Vec<_> = self.accepted().map(Kind::type_name).collect();
        anyhow!(
            "it carries {type_name}. Choose a topic with {}",
            accepted.join(" or ")
        )
    }

    fn subscribe(&mut self, node: &mut Node, kind: Kind, is_reliable: bool) -> Result<()> {
        self.scout = None;
        if is_reliable {
            self.best_effort = None;
        } else if self.best_effort.is_none() {
            let qos = self.qos.clone().best_effort();
            self.best_effort = Some(subscribe(node, &self.topic, kind, qos)?);
        }
        if self.reliable.is_none() {
            self.reliable = Some((kind, subscribe(node, &self.topic, kind, self.qos.clone())?));
        }
        Ok(())
    }

    fn receive(&mut self) -> Option<(Kind, Vec<u8>)> {
        let (kind, reliable) = self.reliable.as_mut()?;
        let reliably = poll(reliable);
        Some((*kind, self.best_effort.as_mut().map_or(reliably, poll)?))
    }
}

fn subscribe(node: &mut Node, topic: &str, kind: Kind, qos: QosProfile) -> Result<Messages> {
    let messages = node.subscribe_raw(topic, kind.type_name(), qos);
    Ok(messages
        .with_context(|| format!("cannot subscribe to {topic:?}"))?
        .boxed())
}

fn poll(messages: &mut Messages) -> Option<Vec<u8>> {
    messages.next().now_or_never().flatten()
}
