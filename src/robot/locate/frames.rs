//! The tree of frames that `/tf` and `/tf_static` describe.

use super::track::{Link, Path, Track};
use crate::method::level::Isometry;
use crate::robot::pose::{Transform, checked_isometry, frame_name};
use crate::robot::stamp::Stamp;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;

const MAX_FRAMES: usize = 4096;
const MAX_NAME: usize = 1024;
/// Also ends the walk round a cycle.
const MAX_DEPTH: usize = 128;

struct Frame {
    parent: String,
    fixed: Option<Isometry>,
    track: Track,
}

#[derive(Default)]
pub(super) struct Frames(HashMap<String, Frame>);

impl Frames {
    pub fn push(&mut self, transform: &Transform, is_static: bool) -> Result<()> {
        let (parent, child) = (
            frame_name(&transform.header.frame_id),
            frame_name(&transform.child_frame),
        );
        ensure!(
            parent.len().max(child.len()) <= MAX_NAME,
            "a frame's name is longer than {MAX_NAME} bytes"
        );
        ensure!(parent != child, "frame `{child}` is its own parent");
        let pose = checked_isometry(transform.translation, transform.rotation)
            .with_context(|| format!("from `{parent}` to `{child}`"))?;
        if self.0.len() >= MAX_FRAMES && !self.0.contains_key(child) {
            self.forget_stalest()?;
        }
        let frame = self.0.entry(child.into()).or_insert_with(|| Frame {
            parent: parent.into(),
            fixed: None,
            track: Track::default(),
        });
        if frame.parent != parent {
            frame.parent = parent.into();
            frame.track.clear();
        }
        frame.fixed = is_static.then_some(pose);
        if !is_static {
            frame.track.push(transform.header.stamp, pose);
        }
        Ok(())
    }

    /// Trackers publish a new frame for each object they see.
    fn forget_stalest(&mut self) -> Result<()> {
        let heard = |frame: &Frame| frame.track.newest().map(|(stamp, _)| stamp);
        let moving = self.0.iter().filter(|(_, frame)| frame.fixed.is_none());
        let mut moving: Vec<_> = moving
            .map(|(name, frame)| (heard(frame), name.clone()))
            .collect();
        ensure!(
            !moving.is_empty(),
            "there are more than {MAX_FRAMES} static frames"
        );
        moving.sort_unstable();
        for (_, name) in &moving[..moving.len().div_ceil(2)] {
            self.0.remove(name);
        }
        Ok(())
    }

    pub fn tracks(&mut self) -> impl Iterator<Item = &mut Track> {
        self.0.values_mut().map(|frame| &mut frame.track)
    }

    /// The pose of `child` in the fixed frame `world`, around `stamp`.
    pub fn motion(&self, world: &str, child: &str, stamp: Stamp) -> Option<Path<'_>> {
        self.path(world, child, |frame| frame.track.link(stamp))
    }

    /// The pose of `sensor` on `body`. Some robots repeat a fixed mount slowly on `/tf`, so here
    /// a link that does not change never goes stale.
    pub fn mount(&self, body: &str, sensor: &str, stamp: Stamp) -> Option<Path<'_>> {
        self.path(body, sensor, |frame| {
            frame
                .track
                .at_rest()
                .map(Link::Fixed)
                .or(frame.track.link(stamp))
        })
    }

    /// The topmost frame that `frame` is statically attached to, if any.
    pub fn static_root<'a>(&'a self, frame: &'a str) -> Option<&'a str> {
        let attached = self
            .lineage(frame)
            .map_while(|name| self.0.get(name).filter(|f| f.fixed.is_some()));
        attached.last().map(|frame| frame.parent.as_str())
    }

    fn lineage<'a>(&'a self, frame: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(frame), |&name| Some(self.0.get(name)?.parent.as_str()))
            .take(MAX_DEPTH)
    }

    fn path<'a>(
        &'a self,
        from: &str,
        to: &str,
        moving: impl Fn(&'a Frame) -> Option<Link<'a>>,
    ) -> Option<Path<'a>> {
        let (up, down): (Vec<_>, Vec<_>) =
            (self.lineage(from).collect(), self.lineage(to).collect());
        let meets = |(rise, name): (usize, &&str)| {
            Some((rise, down.iter().position(|other| other == name)?))
        };
        let (rise, fall) = up.iter().enumerate().find_map(meets)?;
        let rising = up[..rise].iter().map(|name| (name, true));
        let mut path = Path::default();
        for (name, backwards) in rising.chain(down[..fall].iter().rev().map(|name| (name, false))) {
            let frame = &self.0[*name];
            path.push(
                frame.fixed.map(Link::Fixed).or_else(|| moving(frame))?,
                backwards,
            );
        }
        Some(path)
    }
}
