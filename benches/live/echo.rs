//! A bare node that sends each cloud back: the round trip's cost without spinlabel.
//!
//! With `ECHO_GROWTH`, the answer is padded to that many times the cloud's size.

use futures::{FutureExt, StreamExt};
use r2r::{Context, Node, QosProfile};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const CLOUD: &str = "sensor_msgs/msg/PointCloud2";

fn main() -> anyhow::Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone())?;
    let growth: f64 = std::env::var("ECHO_GROWTH").map_or(Ok(1.0), |text| text.parse())?;
    let mut padded = Vec::new();
    let mut node = Node::create(Context::create()?, "echo", "")?;
    let mut clouds = node.subscribe_raw("velodyne_points", CLOUD, QosProfile::default())?;
    let echo = node.create_publisher_untyped("~/labeled", CLOUD, QosProfile::default())?;
    while !interrupted.load(Ordering::Relaxed) {
        node.spin_once(Duration::from_millis(100));
        if let Some(Some(cloud)) = clouds.next().now_or_never() {
            if growth > 1.0 {
                padded.resize((cloud.len() as f64 * growth) as usize, 0);
                padded[..cloud.len()].copy_from_slice(&cloud);
            }
            echo.publish_raw(if growth > 1.0 { &padded } else { &cloud })?;
        }
    }
    Ok(())
}
