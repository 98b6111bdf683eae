//! A labeled scan, and all that can be made of it.

use crate::formats::cloud::{Cloud, Described, Layout, Palette};
use crate::method::classes::Classes;
use crate::method::passes::Labels;
use crate::method::scan::Scan;
use crate::robot::engine::{Engine, Frame};
use crate::robot::grid::Grid;
use crate::robot::objects::Object;
use crate::robot::stamp::Header;
use crate::robot::sweep::Points;
use std::borrow::Cow;

/// Which of a scan's points a cloud holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Misses too, in the input's shape.
    All,
    Ground,
    /// Every measured point that is not known to be ground or noise.
    Obstacles,
}

/// The engine's latest result. Each cloud is built only when it is asked for.
pub struct Labeled<'a> {
    engine: &'a mut Engine,
    input: Cow<'a, Cloud>,
    /// Its points, where it does not hold them itself.
    points: Option<&'a [u8]>,
    /// For the clouds, if the settings ask for them.
    instances: Option<Vec<u32>>,
}

impl<'a> Labeled<'a> {
    /// `input` is the cloud that the engine labeled last.
    pub(crate) fn new(engine: &'a mut Engine, input: &'a impl Described) -> Self {
        let (cloud, points) = input.parts();
        Self {
            points: Some(points),
            ..Self::of(engine, Cow::Borrowed(cloud))
        }
    }

    pub(crate) fn of(engine: &'a mut Engine, input: Cow<'a, Cloud>) -> Self {
        Self {
            instances: engine.settings().instances.then(|| engine.instances()),
            engine,
            input,
            points: None,
        }
    }

    pub fn header(&self) -> &Header {
        &self.input.header
    }

    pub fn labels(&self) -> &Labels {
        self.engine.labels()
    }

    /// The points as they were labeled: deskewed, with z up, and NaN for misses and the body.
    pub fn level_scan(&self) -> &Scan {
        self.engine.level_scan()
    }

    pub fn classes(&self) -> &Classes {
        self.engine.classes()
    }

    /// The input with `label`, `confidence` and `rgb`.
    pub fn cloud(&self) -> Cloud {
        self.part(Part::All)
    }

    pub fn ground(&self) -> Cloud {
        self.part(Part::Ground)
    }

    /// Every measured point that is not known to be ground or noise.
    pub fn obstacles(&self) -> Cloud {
        self.part(Part::Obstacles)
    }

    fn input(&self) -> (&Cloud, &[u8]) {
        (&self.input, self.points.unwrap_or(&self.input.data))
    }

    fn part(&self, part: Part) -> Cloud {
        let mut data = Vec::new();
        let outline = self.with_points(part, |points| self.write(points, part, &mut data, 0));
        Cloud { data, ..outline }
    }

    /// The whole cloud keeps its coordinates exact. Its halves are for rviz and Nav2.
    fn with_points<R>(&self, part: Part, read: impl FnOnce(Layout) -> R) -> R {
        let input = self.input();
        let points = Layout::of(&input);
        let narrow = match part {
            Part::All => None,
            Part::Ground | Part::Obstacles => points.with_f32_coordinates(),
        };
        let points = narrow.as_ref().map_or(points, Layout::of);
        let numbered = (self.instances.as_ref()).map(|ids| points.with_instances(ids));
        read(numbered.as_ref().map_or(points, Layout::of))
    }

    /// Replaces `data[start..]` with a part of the points, and returns their description.
    fn write(&self, points: Layout, part: Part, data: &mut Vec<u8>, start: usize) -> Cloud {
        let (labels, classes, mut outline) = (
            self.labels(),
            self.classes(),
            points.cloud.labeled_outline(),
        );
        let columns = (&labels.label[..], &labels.confidence[..]);
        if part == Part::All {
            points.write_labeled(columns, &palette(classes), |_| true, data, start);
        } else {
            let is_wanted: [bool; 256] = std::array::from_fn(|label| {
                let label = label as u8;
                classes.is_ground(label) == (part == Part::Ground) && Some(label) != classes.noise()
            });
            let x = &self.level_scan().x;
            let keep = |i: usize| !x[i].is_nan() & is_wanted[usize::from(labels.label[i])];
            points.write_labeled(columns, &palette(classes), keep, data, start);
            outline.make_dense_row(data.len() - start);
        }
        outline
    }

    /// The measured points as Autoware's `PointXYZCPE`, in the input's frame.
    pub fn autoware(&self) -> Cloud {
        let mut raw = Scan::default();
        let origin = self
            .input()
            .decode(&mut raw, false)
            .expect("the cloud was decoded before");
        let ids: [u8; 256] = std::array::from_fn(|label| autoware_id(self.classes(), label as u8));
        let (labels, x) = (self.labels(), &self.level_scan().x);
        let points = (0..raw.len()).filter(|&i| !x[i].is_nan()).map(|i| {
            let point = raw.point(i);
            let point = [0, 1, 2].map(|axis| (f64::from(point[axis]) + origin[axis]) as f32);
            (
                point,
                ids[usize::from(labels.label[i])],
                labels.confidence[i],
                labels.entropy(i),
            )
        });
        Cloud {
            header: self.header().clone(),
            ..Cloud::autoware(points)
        }
    }

    /// Adds this scan to the window of registered scans, and returns them all.
    pub fn registered(&mut self) -> Cloud {
        let palette = palette(self.classes());
        let (header, scans) = self.engine.window();
        let mut cloud = Cloud {
            header,
            ..Cloud::from_scan(&Scan::default()).labeled_outline()
        };
        for entry in scans {
            let (labels, end) = ((&entry.label[..], &entry.confidence[..]), cloud.data.len());
            Layout::of(&Cloud::from_scan(&entry.scan)).write_labeled(
                labels,
                &palette,
                |_| true,
                &mut cloud.data,
                end,
            );
        }
        cloud.make_dense_row(cloud.data.len());
        cloud
    }

    /// The frame of [`objects`](Self::objects) and [`grid`](Self::grid): the fixed frame where the
    /// INS gives a position, and else the cloud's.
    pub fn frame(&self) -> Header {
        let Header { stamp, frame_id } = self.header();
        Header {
            stamp: *stamp,
            frame_id: self.engine.fixed_frame().unwrap_or(frame_id).into(),
        }
    }

    /// The vehicles, people and bicycles, and whatever else plainly moves. They are followed
    /// through the scans for which they are asked.
    pub fn objects(&mut self) -> Vec<Object> {
        self.engine.objects(Frame::Fixed)
    }

    /// For each point, the id of its object, or 0.
    pub fn instances(&mut self) -> Vec<u32> {
        self.engine.instances()
    }

    /// Where the robot can drive, by this scan and the earlier ones for which that was asked.
    pub fn grid(&mut self) -> Grid {
        self.engine.grid(Frame::Fixed)
    }

    /// The objects and the grid in the frame of the [level scan](Self::level_scan), for pictures.
    pub(crate) fn level_surroundings(&mut self) -> (Vec<Object>, Grid) {
        (
            self.engine.objects(Frame::Level),
            self.engine.grid(Frame::Level),
        )
    }

    /// Gives the input back, so that its memory can be used again.
    pub fn into_input(self) -> Cow<'a, Cloud> {
        self.input
    }
}

/// Writes a part of a labeled scan as a `PointCloud2` message. The node and bags both do so here.
#[cfg(feature = "cli")]
pub fn encode_labeled(scan: &Labeled, part: Part, cdr: &mut Vec<u8>) {
    scan.with_points(part, |points| {
        let write = |data: &mut Vec<u8>, start| scan.write(points, part, data, start);
        crate::formats::messages::encode_cloud_in_place(&points.cloud.labeled_outline(), write, cdr)
    })
}

pub fn palette(classes: &Classes) -> Palette {
    std::array::from_fn(|label| classes.color(label as u8))
}

/// A point of no class that Autoware knows is a hazard: as `invalid` it would not be avoided.
fn autoware_id(classes: &Classes, label: u8) -> u8 {
    match classes.name(label) {
        _ if classes.is_ground(label) => 8,
        "vehicle" | "car" => 0,
        "truck" => 1,
        "bus" => 2,
        "motorcycle" => 3,
        "bicycle" => 4,
        "person" | "pedestrian" => 5,
        "animal" => 6,
        "building" | "fence" | "pole" | "structure" | "wall" => 9,
        "vegetation" => 10,
        "noise" => 11,
        _ => 7,
    }
}
