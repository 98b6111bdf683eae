//! One scan of a bag, labeled with the poses around it.

use super::{Bag, choose, replay::feed};
use crate::engine::{Engine, Labeled, Settings};
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// Labels only cloud number `index`, counted from 0, and reads no further than its pose.
pub fn label_scan<T>(
    path: &Path,
    mut settings: Settings,
    cloud_topic: Option<&str>,
    pose_topic: Option<&str>,
    index: usize,
    visit: impl FnOnce(Labeled) -> Result<T>,
) -> Result<T> {
    let bag = Bag::open(path)?;
    let sources = choose::sources(&bag, cloud_topic, pose_topic, &mut settings)?;
    let (name, count) = (
        &bag.topics[sources.cloud].name,
        bag.topics[sources.cloud].count,
    );
    ensure!(
        (index as u64) < count,
        "{name} holds {count} scans, numbered from 0"
    );
    let mut engine = Engine::new(settings)?;
    let (mut clouds, mut outcome, mut visit) = (0, None, Some(visit));
    let mut visit = |labeled: Labeled| visit.take().context("the scan is labeled once")?(labeled);
    let reading = bag.read(|record| {
        let (topic, is_cloud) = (&bag.topics[record.topic], record.topic == sources.cloud);
        clouds += usize::from(is_cloud);
        // Later clouds go in too, since they end the wait for a pose.
        if !sources.contains(record.topic) || (is_cloud && clouds <= index) {
            return Ok(());
        }
        match topic.decode(record.data) {
            Ok(message) => feed(&mut engine, topic, message),
            Err(error) if is_cloud && clouds == index + 1 => return Err(error),
            Err(_) => (),
        }
        outcome = engine
            .next_labeled()
            .map(|labeled| labeled.and_then(&mut visit));
        ensure!(outcome.is_none(), "the rest is not needed");
        Ok(())
    });
    outcome.unwrap_or_else(|| {
        reading?;
        visit(engine.flush().context("the scan is missing")??)
    })
}
