//! What is kept from scan to scan: their chain of poses, the history, the registered window, the
//! tracks and the height map.

use super::leveler::Leveler;
use super::notices::{Notices, Problem};
use super::surroundings::{Anchor, Surroundings};
use crate::method::classes::Classes;
use crate::method::history::History;
use crate::method::ids::Per;
use crate::method::passes::Labels;
use crate::method::segmenter::Segmenter;
use crate::robot::odometry::{Cells, Known, Odometry, Step};
use crate::robot::settings::Settings;
use crate::robot::window::Window;

/// What labeling has left of a scan, which matching it uses again.
pub(super) type Labeling<'a> = (&'a mut Segmenter, &'a Labels);

pub(super) struct Memory {
    odometry: Odometry,
    history: History,
    /// The chain of poses that the history's scans belong to.
    history_chain: u64,
    pub window: Window,
    pub surroundings: Surroundings,
    /// The current scan's place, once something has needed it.
    step: Option<Step>,
    is_in_window: bool,
}

impl Memory {
    pub fn new(settings: &Settings) -> Self {
        Self {
            odometry: Odometry::default(),
            history: History::new(settings.history),
            history_chain: 0,
            window: Window::default(),
            surroundings: Surroundings::default(),
            step: None,
            is_in_window: false,
        }
    }

    pub fn begin_scan(&mut self) {
        (self.step, self.is_in_window) = (None, false);
        let Surroundings { tracker, map } = &mut self.surroundings;
        (tracker.has_latest, map.has_latest) = (false, false);
    }

    pub fn forget(&mut self) {
        self.odometry.reset();
        self.surroundings = Surroundings::default();
    }

    /// Places the current scan among the earlier ones, unless that is done.
    pub fn place(&mut self, leveler: &Leveler, matching: Option<Labeling>, notices: &mut Notices) {
        if self.step.is_none() {
            let cells = matching.map(|labeling| cells(leveler, labeling));
            let step = self.odometry.step(&leveler.placement, cells);
            if self.step.insert(step).is_degenerate {
                notices.raise(Problem::Degenerate);
            }
        }
    }

    /// Where the INS says that the scan is. Only if that gives no position is it matched.
    pub fn anchor(
        &mut self,
        leveler: &Leveler,
        matching: Option<Labeling>,
        notices: &mut Notices,
    ) -> Anchor {
        let placement = &leveler.placement;
        let (pose, number) = match placement.known {
            Known::Pose(_) => (placement.pose, placement.epoch),
            _ => {
                self.place(leveler, matching, notices);
                let step = self.step.expect("the scan was placed");
                (step.pose, step.chain)
            }
        };
        Anchor {
            pose,
            frame: (placement.known.clone(), number),
        }
    }

    /// Improves the labels of a scan that has been placed.
    pub fn refine(&mut self, classes: &Classes, leveler: &Leveler, labels: &mut Labels) {
        let step = self.step.expect("the scan was placed");
        if std::mem::replace(&mut self.history_chain, step.chain) != step.chain {
            self.history.clear();
        }
        self.history
            .refine(classes, &leveler.scan, &step.pose, labels);
    }

    /// Adds a scan that has been placed to the window, unless that is done.
    pub fn register(&mut self, leveler: &Leveler, labels: &Labels, length: usize) {
        if !std::mem::replace(&mut self.is_in_window, true) {
            let step = self.step.expect("the scan was placed");
            self.window.push(&leveler.scan, labels, &step, length);
        }
    }
}

fn cells<'a>(leveler: &Leveler, (segmenter, labels): Labeling<'a>) -> Cells<'a> {
    let mobile = ["vehicle", "person"].map(|name| segmenter.model().classes.label_of_name(name));
    let (pyramid, has_sites) = segmenter.pyramid(&leveler.scan);
    let mut is_mobile: Per<_, _> = pyramid.medium.centers.iter().map(|_| false).collect();
    for (voxel, &cell) in labels
        .voxels()
        .zip(&*pyramid.medium_of)
        .filter(|_| has_sites)
    {
        is_mobile[cell] |= voxel.is_obstacle & mobile.contains(&Some(voxel.label));
    }
    Cells { pyramid, is_mobile }
}
