//! A bare node that sends each cloud back: the round trip's cost without spinlabel.

use futures::{FutureExt, StreamExt};
use r2r::{Context, Node, QosProfile};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const CLOUD: &str = "sensor_msgs/msg/PointCloud2";

fn main() -> anyhow::Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone())?;
    let mut node = Node::create(Context::create()?, "echo", "")?;
    let mut clouds = node.subscribe_raw("velodyne_points", CLOUD, QosProfile::default())?;
    let echo = node.create_publisher_untyped("~/labeled", CLOUD, QosProfile::default())?;
    while !interrupted.load(Ordering::Relaxed) {
        node.spin_once(Duration::from_millis(100));
        if let Some(Some(cloud)) = clouds.next().now_or_never() {
            echo.publish_raw(&cloud)?;
        }
    }
    Ok(())
}
