//! The one loop that takes recorded scans and poses through the engine, as the node would.

use crate::robot::engine::{Engine, Queue};
use crate::robot::pose::{Pose, Transform};
use crate::robot::sweep::Input;
use anyhow::{Error, Result};
use std::ops::ControlFlow;

pub enum Event<I> {
    Scan(I),
    /// A scan whose points could not be read.
    Unreadable(I, Error),
    Pose(Pose),
    /// With whether they are static.
    Transforms(Vec<Transform>, bool),
}

/// Calls `visit` for each scan, with the engine that has just labeled it or with why it has not.
pub fn replay<I: Input>(
    engine: &mut Engine,
    events: impl IntoIterator<Item = Result<Event<I>>>,
    mut visit: impl FnMut(I, Result<&mut Engine>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (mut queue, mut events) = (Queue::default(), events.into_iter());
    loop {
        let event = events.next().transpose()?;
        let is_over = event.is_none();
        match event {
            // No scan waits once the queue is half full, so it drops none.
            Some(Event::Scan(scan)) => drop(queue.push(scan)),
            Some(Event::Unreadable(scan, error)) => match visit(scan, Err(error))? {
                ControlFlow::Continue(()) => {}
                ControlFlow::Break(()) => return Ok(()),
            },
            Some(Event::Pose(pose)) => engine.push_pose(&pose),
            Some(Event::Transforms(transforms, is_static)) => {
                (transforms.iter())
                    .for_each(|transform| engine.push_transform(transform, is_static));
            }
            None => {}
        }
        while let Some((scan, outcome)) = queue.label_next(engine, !is_over) {
            if visit(scan, outcome.map(|()| &mut *engine))?.is_break() {
                return Ok(());
            }
        }
        if is_over {
            return Ok(());
        }
    }
}
