//! The ROS 2 node: a shell around [`crate::robot::engine::Engine`], on three threads.
//!
//! ```text
//! receiver ── inbox ──> labeler ──> ~/labeled, ~/ground, ...
//!                ^         │
//! main: parameters         └─ health ──> main: /diagnostics
//! ```
//!
//! The receiver only moves bytes, so poses keep arriving while a scan is labeled.

mod gaps;
mod health;
mod inbox;
mod labeler;
mod legend;
mod logging;
mod names;
mod outputs;
mod parameters;
mod receiver;
mod scout;

use crate::formats::terminal::printable;
use crate::jobs::engine::start;
use anyhow::{Context, Result, anyhow};
use health::SharedHealth;
use inbox::Inbox;
use labeler::Labeler;
use names::Names;
use outputs::Outputs;
use r2r::Node;
use receiver::Receiver;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, panic};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

#[tokio::main(flavor = "current_thread")]
pub async fn main() -> ExitCode {
    let outcome = match &env::args_os().collect::<Vec<_>>()[..] {
        [_, flag, topic] if flag == scout::FLAG => scout::run(&topic.to_string_lossy()),
        _ => run().await,
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    r2r::log_fatal!("spinlabel", "{}", printable(&format!("{error:#}")));
    ExitCode::FAILURE
}

async fn run() -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;

    let mut node = create_node()?;
    let arguments: Vec<String> = env::args().collect();
    logging::start(&mut node, &arguments)?;
    let names = Names::new(&node.name()?, &node.namespace()?, &arguments);

    let (inbox, health) = (Arc::new(Inbox::default()), SharedHealth::default());
    let (settings, relays, parameter_services) =
        parameters::start(&mut node, &arguments, inbox.clone())?;
    let diagnostics = health::report(&mut node, health.clone())?;
    let engine = start(settings.clone())?;
    let labeler = Labeler::new(engine, Outputs::new(&mut node)?, health.clone());
    let receiver = Receiver::new(node, &names, &settings, relays, health)?;

    let mut threads = JoinSet::new();
    let (sending, taking) = (inbox.clone(), inbox.clone());
    threads.spawn_blocking(move || receiver.run(&sending));
    threads.spawn_blocking(move || labeler.run(&taking));

    let outcome = tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        () = parameter_services => Err(anyhow!("the parameter services ended")),
        () = diagnostics => Err(anyhow!("the diagnostics ended")),
        ended = threads.join_next() => Err(anyhow!("a thread ended: {ended:?}")),
    };
    inbox.close();
    while threads.join_next().await.is_some() {}
    outcome
}

fn create_node() -> Result<Node> {
    // r2r panics on arguments that rcl rejects; its message names the cause.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let context = panic::catch_unwind(r2r::Context::create);
    panic::set_hook(hook);
    let context = context.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => anyhow!(message),
        Err(_) => anyhow!("cannot read the arguments"),
    });
    Node::create(context??, "spinlabel", "").context("cannot create the node")
}
