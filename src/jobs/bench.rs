//! Times every stage, from point bytes in memory to labels.

use super::Progress;
use super::engine::start;
use super::outputs::Labeled;
use super::replay::{Event, replay};
use super::source::{Frame, Reading, Source};
use super::topics::Output;
use crate::method::simd::instruction_set;
use crate::robot::settings::Settings;
use crate::robot::stamp::{Header, after};
use crate::robot::sweep::{Input, Sweep};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

/// The first clouds of the input, up to this many bytes, are held in memory and labeled in turn.
const MAX_BYTES: usize = 256 << 20;
/// Labeling stops early once this much time is spent.
const MAX_TIME: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Timing {
    scans: usize,
    median_points: usize,
    threads: usize,
    instruction_set: &'static str,
    median_ms: f64,
    p99_ms: f64,
    stages: Vec<Stage>,
}

#[derive(Serialize)]
struct Stage {
    name: &'static str,
    median_ms: f64,
}

/// A scan on its way through the engine.
struct Lap<'a> {
    number: u64,
    frame: &'a Frame,
    header: Header,
    started: Instant,
}

impl Input for Lap<'_> {
    fn sweep(&self) -> Sweep<'_> {
        Sweep {
            header: &self.header,
            ..self.frame.cloud.sweep()
        }
    }
}

/// Times `scans` scans, and their `outputs` as messages, going through the input as often as needed.
/// Poses are not used.
pub fn bench(
    input: &Path,
    reading: Reading,
    mut settings: Settings,
    scans: u64,
    outputs: &[Output],
    progress: Progress,
) -> Result<Timing> {
    let frames = read(input, reading, &settings, progress)?;
    settings.pose_topic.clear();
    settings.fixed_frame.clear();
    let (threads, period, first) = (
        settings.threads,
        settings.scan_period,
        frames[0].cloud.header.stamp,
    );
    let lap = |number: u64| {
        // There and back, while time moves on, so that each scan can build on the one before.
        let place = number as usize % (2 * frames.len());
        let frame = &frames[place.min(2 * frames.len() - 1 - place)];
        let header = Header {
            stamp: after(first, number as f64 * period),
            ..frame.cloud.header.clone()
        };
        Ok(Event::Scan(Lap {
            number,
            frame,
            header,
            started: Instant::now(),
        }))
    };
    let (mut totals, mut stages) = (Vec::new(), Vec::<(&str, Vec<Duration>)>::new());
    let (began, mut cdr) = (Instant::now(), Vec::new());
    replay(
        &mut start(settings)?,
        (0..=scans).map(lap),
        |lap, engine| {
            let engine = lap.frame.explain(engine)?;
            let mut labeled = Labeled::new(engine, &lap.frame.cloud);
            outputs
                .iter()
                .for_each(|output| output.encode(&mut labeled, &mut cdr));
            let time = lap.started.elapsed();
            // The first scan sizes the buffers.
            if lap.number == 0 {
                return Ok(ControlFlow::Continue(()));
            }
            totals.push(time);
            let rest =
                time.saturating_sub(engine.stage_times().iter().map(|(_, time)| *time).sum());
            let messages = (!outputs.is_empty()).then_some(("messages", rest));
            for (name, time) in engine.stage_times().iter().copied().chain(messages) {
                match stages.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, times)) => times.push(time),
                    None => stages.push((name, vec![time])),
                }
            }
            progress(lap.number, scans)?;
            Ok(if began.elapsed() > MAX_TIME {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        },
    )?;

    let ms = |times: &mut [Duration], share| 1e3 * quantile(times, share).as_secs_f64();
    let stage = |(name, mut times): (_, Vec<_>)| Stage {
        name,
        median_ms: ms(&mut times, 0.5),
    };
    let mut points: Vec<_> = frames.iter().map(|frame| frame.cloud.len()).collect();
    Ok(Timing {
        scans: totals.len(),
        median_points: quantile(&mut points, 0.5),
        threads,
        instruction_set: instruction_set().0,
        median_ms: ms(&mut totals, 0.5),
        p99_ms: ms(&mut totals, 0.99),
        stages: stages.into_iter().map(stage).collect(),
    })
}

fn read(
    input: &Path,
    reading: Reading,
    settings: &Settings,
    progress: Progress,
) -> Result<Vec<Frame>> {
    let reading = Reading {
        pose_topic: Some("none".into()),
        ..reading
    };
    let mut without_poses = Settings {
        history: 0,
        ..settings.clone()
    };
    let (mut frames, mut bytes) = (Vec::new(), 0);
    for event in Source::open(input, &reading, &mut without_poses, progress)?.events(|_| true) {
        match event? {
            Event::Scan(frame) => {
                bytes += frame.cloud.data.len();
                frames.push(frame);
            }
            Event::Unreadable(frame, error) => return frame.explain(Err(error)),
            Event::Pose(_) | Event::Transforms(..) => {}
        }
        if bytes > MAX_BYTES {
            break;
        }
    }
    ensure!(!frames.is_empty(), "{} holds no cloud", input.display());
    Ok(frames)
}

fn quantile<T: Ord + Copy>(values: &mut [T], share: f64) -> T {
    *values
        .select_nth_unstable(((values.len() - 1) as f64 * share).round() as usize)
        .1
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            scans,
            median_points,
            threads,
            instruction_set,
            median_ms,
            p99_ms,
            stages,
        } = self;
        writeln!(
            f,
            "{scans} scans of about {median_points} points; threads: {threads}; {instruction_set}"
        )?;
        stages
            .iter()
            .try_for_each(|stage| writeln!(f, "  {:26}{:8.2} ms", stage.name, stage.median_ms))?;
        write!(f, "median {median_ms:.2} ms, p99 {p99_ms:.2} ms per scan")
    }
}
