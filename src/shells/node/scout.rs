//! Finds the type of a topic whose publisher shows itself only to a subscriber.
//!
//! A Discovery Server tells a node of no other topics than its own, and a dynamic ros1_bridge
//! publishes once somebody subscribes with the right type. But r2r cannot end a subscription that
//! gets no message, and Fast DDS allows a process one type per topic. So the guessing is left to a
//! child process, which tries one type after another.

use crate::formats::messages::Kind;
use anyhow::Result;
use r2r::{Context, Node, QosProfile};
use std::io::{self, Read};
use std::process::{self, Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

/// The child's first argument. The second is the topic.
pub const FLAG: &str = "--scout";
/// Ordinary discovery is done by then.
const DELAY: Duration = Duration::from_secs(3);
/// The bridge looks for subscribers once a second.
const TIME_PER_TYPE: Duration = Duration::from_millis(2500);
const GRAPH_PERIOD: Duration = Duration::from_millis(100);

pub struct Scout {
    /// When to start the next child; never, after one has failed.
    due: Option<Instant>,
    child: Option<Child>,
    found: Option<String>,
}

impl Scout {
    pub fn new() -> Self {
        let has_server = env::var_os("ROS_DISCOVERY_SERVER").is_some_and(|it| !it.is_empty());
        Self {
            due: Some(Instant::now() + if has_server { Duration::ZERO } else { DELAY }),
            child: None,
            found: None,
        }
    }

    /// The type that was last seen published.
    pub fn ask(&mut self, topic: &str) -> Result<Option<&str>> {
        if self.due.take_if(|due| *due <= Instant::now()).is_some() {
            let mut command = Command::new(env::current_exe()?);
            command.args([FLAG, topic]).stdin(Stdio::piped());
            self.child = Some(
                command
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null())
                    .spawn()?,
            );
        }
        let has_ended = |child: &mut Child| !matches!(child.try_wait(), Ok(None));
        if let Some(child) = self.child.take_if(has_ended) {
            let output = child.wait_with_output()?;
            if output.status.success() {
                let text = String::from_utf8_lossy(&output.stdout);
                self.found = text.lines().last().map(Into::into);
                self.due = Some(Instant::now() + DELAY);
            }
        }
        Ok(self.found.as_deref())
    }
}

impl Drop for Scout {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        if let Some(mut child) = self.child.take() {
            thread::spawn(move || child.wait());
        }
    }
}

/// The child: prints the type once a publisher shows, and ends then or when its parent does.
pub fn run(topic: &str) -> Result<()> {
    let parent = thread::spawn(|| io::stdin().read(&mut [0]));
    let (context, name) = (
        Context::create()?,
        format!("_spinlabel_scout_{}", process::id()),
    );
    for kind in Kind::ALL.into_iter().filter(|kind| kind.is_pose()).cycle() {
        // Dropping the node ends its subscription.
        let mut node = Node::create(context.clone(), &name, "")?;
        let _messages = node.subscribe_raw(topic, kind.type_name(), QosProfile::sensor_data())?;
        let started = Instant::now();
        while started.elapsed() < TIME_PER_TYPE {
            if parent.is_finished() {
                return Ok(());
            }
            if let Some(publisher) = node.get_publishers_info_by_topic(topic, false)?.first() {
                println!("{}", publisher.topic_type);
                return Ok(());
            }
            thread::sleep(GRAPH_PERIOD);
        }
    }
    Ok(())
}
