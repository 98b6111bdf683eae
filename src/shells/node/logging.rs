//! Sends `tracing` events to ROS's console log and to `/rosout`.

use crate::formats::terminal::printable;
use anyhow::Result;
use r2r::rcl_interfaces::msg::Log;
use r2r::{Clock, LogSeverity, Node, Publisher, QosProfile};
use std::fmt::Debug;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

pub fn start(node: &mut Node, arguments: &[String]) -> Result<()> {
    // Up to Iron, rcl feeds /rosout itself; since Jazzy that is left to the client library.
    let fed_by_rcl = matches!(r2r::ROS_DISTRO, "humble" | "iron");
    let disabled = arguments.iter().any(|it| it == "--disable-rosout-logs");
    let qos = QosProfile::default()
        .keep_last(1000)
        .transient_local()
        .lifespan(Duration::from_secs(10));
    let rosout = (!fed_by_rcl && !disabled).then(|| node.create_publisher("/rosout", qos));
    let layer = RosLog {
        logger: node.logger().into(),
        rosout: rosout.transpose()?.map(Mutex::new),
    };
    Ok(tracing_subscriber::registry().with(layer).try_init()?)
}

struct RosLog {
    logger: String,
    rosout: Option<Mutex<Publisher<Log>>>,
}

impl<S: Subscriber> Layer<S> for RosLog {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "message" => text += &format!("{value:?}"),
            name => text += &format!(" {name}={value:?}"),
        });
        // Messages quote what others sent, and r2r panics on a zero.
        let text = printable(&text);

        let source = event.metadata();
        let (file, line) = (source.file().unwrap_or(""), source.line().unwrap_or(0));
        let (severity, level) = match *source.level() {
            Level::ERROR => (LogSeverity::Error, Some(Log::ERROR as u8)),
            Level::WARN => (LogSeverity::Warn, Some(Log::WARN as u8)),
            Level::INFO => (LogSeverity::Info, Some(Log::INFO as u8)),
            _ => (LogSeverity::Debug, None),
        };
        r2r::log(&text, &self.logger, file, line, severity);

        if let (Some(rosout), Some(level)) = (&self.rosout, level) {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            let log = Log {
                stamp: Clock::to_builtin_time(&now),
                level,
                name: self.logger.clone(),
                msg: text,
                file: file.into(),
                function: String::new(),
                line,
            };
            // There is nowhere left to report a failure to log.
            let _ = rosout.lock().map(|rosout| rosout.publish(&log));
        }
    }
}
