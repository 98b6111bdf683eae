//! A simulated drive with an INS, through the engine that the node runs.

use super::Progress;
use super::engine::Engine;
use super::setup::Setup;
use crate::formats::bag::{Bag, Topic, WriteOptions, Writer};
use crate::formats::cloud::Cloud;
use crate::formats::files::{refuse_read_only, write_whole};
use crate::formats::messages::{
    Kind, {self},
};
use crate::jobs::outputs::Labeled;
use crate::jobs::pictures::{Labeling, refuse_foreign, scan_views};
use crate::learning::simulate::{Drive, Lidar, Place, Scene};
use crate::method::classes::{Classes, UNLABELED};
use crate::robot::grid::Grid;
use crate::robot::objects::Object;
use crate::robot::pose::{Pose, Transform};
use crate::robot::settings::Settings;
use crate::robot::stamp::{Header, Stamp};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::time::Instant;

const SCANS: u32 = 20;
const POSES_PER_SCAN: u32 = 10;
const POSE_RATE: f64 = 100.0;
/// ROS takes a stamp of 0 to mean "now".
const START: f64 = 1.0;
/// Above the INS, in meters.
const LIDAR_HEIGHT: f64 = 1.2;
/// The index of the scan in the pictures.
const PICTURED: u32 = 10;
/// The bag's topics, with their numbers of messages.
const TOPICS: [(&str, Kind, u32); 3] = [
    ("/velodyne_points", Kind::PointCloud2, SCANS),
    ("/ins/pose", Kind::Odometry, SCANS * POSES_PER_SCAN + 1),
    ("/tf_static", Kind::TfMessage, 1),
];

/// Writes pictures, a bag and a map of the street with this seed into `folder`, and says what it did.
pub fn demo(folder: &Path, seed: u64, settings: Settings, progress: Progress) -> Result<String> {
    let threads = settings.threads;
    let [picture, comparison, bag, map] =
        ["labeled.png", "comparison.png", "drive", "map.pcd"].map(|name| folder.join(name));
    let mut setup = Setup::default();
    setup.settings = Settings {
        pose_topic: Settings::default().pose_topic,
        ..settings
    };
    let is_repeated = is_demo_bag(&bag);
    for path in [&picture, &comparison] {
        if is_repeated {
            refuse_read_only(path)?
        } else {
            refuse_foreign(path)?
        }
    }
    let is_empty = |mut entries: std::fs::ReadDir| entries.next().is_none();
    ensure!(
        is_repeated || !bag.exists() || bag.read_dir().is_ok_and(is_empty),
        "{} exists and is not the demo's bag; choose another folder with -o",
        bag.display()
    );
    refuse_read_only(&map)?;
    ensure!(
        is_repeated || !map.exists(),
        "{} exists and is not the demo's map; choose another folder with -o",
        map.display()
    );
    let mut recorder = Recorder::create(&bag, is_repeated)?;
    let mut engine = Engine::new(setup.settings.clone())?;
    let (scene, drive) = street(seed);
    let lidar = Lidar::hdl64e();
    let mount = mount();
    recorder.mount(&mount)?;
    engine.push_transform(mount, true);

    let (mut milliseconds, mut right, mut counted) = (Vec::new(), 0, 0);
    let time = |tick: u32| START + f64::from(tick) / POSE_RATE;
    for index in 0..SCANS {
        progress(index.into(), SCANS.into())?;
        let end = (index + 1) * POSES_PER_SCAN;
        for tick in end - POSES_PER_SCAN + index.min(1)..=end {
            let pose = ins_pose(&drive, time(tick));
            recorder.pose(&pose)?;
            engine.push_pose(pose);
        }
        let seen = lidar.scan(&scene, &drive, time(end));
        let cloud = seen.cloud();
        recorder.cloud(&cloud)?;

        let started = Instant::now();
        let mut labeled = engine
            .label(&cloud)
            .context("cannot label the simulated scan")?;
        milliseconds.push(started.elapsed().as_secs_f64() * 1e3);

        let surroundings = labeled.level_surroundings();
        let truth = in_classes(&seen.labels, labeled.classes());
        for (&truth, &label) in truth.iter().zip(&labeled.labels().label) {
            counted += u32::from(truth != UNLABELED);
            right += u32::from(truth != UNLABELED && truth == label);
        }
        if index == PICTURED {
            write_pictures([&picture, &comparison], &labeled, &surroundings, &truth)?;
        }
    }
    recorder.writer.finish()?;
    super::map::map(&bag, &map, &setup, &Default::default(), progress)?;

    milliseconds.sort_by(f64::total_cmp);
    let median = milliseconds[milliseconds.len() / 2];
    let accuracy = match counted {
        0 => "unknown, as the model has none of the simulated classes".into(),
        _ => format!(
            "{:.1} % of points",
            100.0 * f64::from(right) / f64::from(counted)
        ),
    };
    Ok(format!(
        "Labeled {SCANS} simulated HDL-64E scans of {} points.\n\
         Speed: {median:.1} ms per scan (median), or {:.0} scans per second, on {threads} thread{}\n\
         Accuracy in simulation: {accuracy}\n\
         Pictures: {} and {}\n\
         The drive as a ROS 2 bag: {}\n\
         Its map: {}",
        lidar.firings * lidar.elevations.len(),
        1e3 / median,
        if threads == 1 { "" } else { "s" },
        picture.display(),
        comparison.display(),
        bag.display(),
        map.display(),
    ))
}

/// Whether a bag has just the messages, at just the times, that the demo records.
fn is_demo_bag(path: &Path) -> bool {
    let end = START + f64::from(SCANS * POSES_PER_SCAN) / POSE_RATE;
    let [start, end] = [START, end].map(|time| header(time, "").stamp as u64);
    Bag::open(path).is_ok_and(|bag| {
        let is_own = |topic: &Topic| {
            (TOPICS.iter())
                .any(|&(name, _, count)| topic.name == name && topic.count == u64::from(count))
        };
        bag.topics.len() == TOPICS.len()
            && bag.topics.iter().all(is_own)
            && bag.times() == Some(start..=end)
    })
}

/// A street with a free lane, and a lidar that rocks along it, at the origin for the pictures.
fn street(seed: u64) -> (Scene, Drive) {
    let mut scene = Scene::generate_level(Place::Residential, seed);
    let speed = 8.0;
    let pictured = START + f64::from((PICTURED + 1) * POSES_PER_SCAN) / POSE_RATE;
    let drive = Drive {
        start: [-speed * pictured, 0.0, 1.9],
        speed,
        sway: 4f64.to_radians(),
        ..Drive::default()
    };
    for x in -20..20 {
        scene.clear_around([x as f32, 0.0, 1.0], 1.1);
    }
    // A car ahead, and someone who crosses behind.
    let then = pictured as f32;
    let scene = scene.car([11.0 - 6.0 * then, 0.0]).moving([6.0, 0.0]);
    (
        scene.person([-12.0, 1.0 - 1.4 * then]).moving([0.0, 1.4]),
        drive,
    )
}

fn header(time: f64, frame: &str) -> Header {
    Header {
        stamp: (time * 1e9).round() as Stamp,
        frame_id: frame.into(),
    }
}

fn mount() -> Transform {
    Transform {
        header: header(START, "base_link"),
        child_frame: "velodyne".into(),
        translation: [0.0, 0.0, LIDAR_HEIGHT],
        rotation: [0.0, 0.0, 0.0, 1.0],
    }
}

fn ins_pose(drive: &Drive, time: f64) -> Pose {
    let pose = drive.isometry(time) * nalgebra::Translation3::new(0.0, 0.0, -LIDAR_HEIGHT);
    Pose {
        header: header(time, "odom"),
        child_frame: Some("base_link".into()),
        position: Some(pose.translation.vector.into()),
        orientation: pose.rotation.coords.into(),
        orientation_valid: true,
        acceleration: None,
    }
}

/// Standard labels as those of a model that may have other classes.
fn in_classes(labels: &[u8], classes: &Classes) -> Vec<u8> {
    let standard = Classes::standard();
    let convert = |&label: &u8| match label {
        UNLABELED => UNLABELED,
        _ => classes.label_of_id(standard.id(label)),
    };
    labels.iter().map(convert).collect()
}

fn write_pictures(
    [picture, comparison]: [&Path; 2],
    labeled: &Labeled,
    (objects, grid): &(Vec<Object>, Grid),
    truth: &[u8],
) -> Result<()> {
    let ours = Labeling {
        title: "A simulated street, labeled by spinlabel",
        labels: &labeled.labels().label,
        objects,
        ..Labeling::default()
    };
    let truth = Labeling {
        title: "The simulator's truth",
        labels: truth,
        ..Labeling::default()
    };
    let write = |path: &Path, labelings: &[Labeling]| {
        write_whole(
            path,
            &scan_views(labeled.level_scan(), labeled.classes(), labelings)?,
        )
    };
    write(
        picture,
        &[Labeling {
            grid: Some(grid),
            ..ours
        }],
    )?;
    write(comparison, &[truth, ours])
}

/// Writes what the robot's drivers would have published.
struct Recorder {
    writer: Writer,
    clouds: usize,
    poses: usize,
    mounts: usize,
    buffer: Vec<u8>,
}

impl Recorder {
    fn create(path: &Path, replace: bool) -> Result<Self> {
        let mut writer = Writer::create(
            path,
            &WriteOptions {
                replace,
                ..WriteOptions::default()
            },
        )?;
        let [clouds, poses, mounts] =
            TOPICS.map(|(name, kind, _)| writer.add(&Topic::new(name, kind)));
        Ok(Self {
            clouds: clouds?,
            poses: poses?,
            mounts: mounts?,
            writer,
            buffer: Vec::new(),
        })
    }

    fn cloud(&mut self, cloud: &Cloud) -> Result<()> {
        messages::encode_cloud(cloud, &mut self.buffer);
        self.write(self.clouds, &cloud.header)
    }

    fn pose(&mut self, pose: &Pose) -> Result<()> {
        messages::encode_odometry(pose, &mut self.buffer);
        self.write(self.poses, &pose.header)
    }

    fn mount(&mut self, mount: &Transform) -> Result<()> {
        messages::encode_transforms(std::slice::from_ref(mount), &mut self.buffer);
        self.write(self.mounts, &mount.header)
    }

    fn write(&mut self, topic: usize, header: &Header) -> Result<()> {
        self.writer.write(topic, header.stamp as u64, &self.buffer)
    }
}
