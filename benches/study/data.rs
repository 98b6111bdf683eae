//! Every tenth point of the real scans, in the paper's four classes, split into folds.

use anyhow::{Context, Result, ensure};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use spinlabel::Classes;
use spinlabel::cloud::Scan;
use spinlabel::internals::formats::files;
use spinlabel::internals::method::describe::exact::{Neighborhoods, SpinShape};
use spinlabel::internals::method::passes::paper;
use spinlabel::internals::robot::sweep::Points;
use std::path::Path;

/// Ground, vehicle, building and vegetation: the first of the standard classes.
pub const CLASSES: usize = 4;
const PLACES: [[&str; 3]; 3] = [["00", "01", "10"], ["02", "07", "09"], ["03", "04", "06"]];

#[derive(Clone, Copy, Debug)]
pub enum Protocol {
    /// The paper's: each point is dealt to one of ten folds.
    Shuffled,
    /// Whole sequences are held out.
    UnseenPlaces,
}

impl Protocol {
    pub fn folds(self) -> usize {
        match self {
            Self::Shuffled => 10,
            Self::UnseenPlaces => PLACES.len(),
        }
    }

    pub fn fold_of(self, site: &Site) -> usize {
        match self {
            Self::Shuffled => site.lot as usize % self.folds(),
            Self::UnseenPlaces => site.place,
        }
    }
}

pub struct Site {
    scan: usize,
    point: [f32; 3],
    place: usize,
    lot: u32,
}

pub struct Data {
    scans: Vec<Neighborhoods>,
    /// By class, in random order.
    sites: [Vec<Site>; CLASSES],
}

/// Spin images whose classes take turns, so that the first rows are a balanced sample too.
pub struct Sample {
    features: Vec<f32>,
    classes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub features: &'a [f32],
    pub width: usize,
    pub classes: &'a [u8],
}

impl Data {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut data = Self {
            scans: Vec::new(),
            sites: Default::default(),
        };
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        let standard = Classes::standard();
        for (place, sequences) in PLACES.iter().enumerate() {
            let paths = sequences
                .iter()
                .map(|name| files::cloud_paths(&folder.join(name)));
            for path in paths.collect::<Result<Vec<_>>>()?.concat() {
                let (cloud, mut scan) = (files::read_cloud(&path)?, Scan::default());
                let ids = files::read_truth(&path, &cloud)?
                    .with_context(|| format!("{} has no labels", path.display()))?;
                cloud.decode(&mut scan, false)?;
                let (indices, neighborhoods) = paper::sample(&scan)?;
                for (index, &point) in indices.into_iter().zip(neighborhoods.points()) {
                    let class = usize::from(standard.label_of_id(ids[index])).checked_sub(1);
                    if let Some(sites) = class.and_then(|class| data.sites.get_mut(class)) {
                        sites.push(Site {
                            scan: data.scans.len(),
                            point,
                            place,
                            lot: random.random(),
                        });
                    }
                }
                data.scans.push(neighborhoods);
            }
        }
        data.sites
            .iter_mut()
            .for_each(|sites| sites.shuffle(&mut random));
        println!(
            "{} scans; points by class: {:?}",
            data.scans.len(),
            data.sites.each_ref().map(Vec::len)
        );
        Ok(data)
    }

    /// As many points of each class, none of them twice.
    pub fn sample(&self, size: usize, admits: impl Fn(&Site) -> bool) -> Result<Sample> {
        let (shape, each) = (SpinShape::PAPER, size / CLASSES);
        let chosen = self.sites.each_ref().map(|sites| {
            sites
                .iter()
                .filter(|site| admits(site))
                .take(each)
                .collect::<Vec<_>>()
        });
        ensure!(
            chosen.iter().all(|sites| sites.len() == each),
            "a fold has fewer than {each} points of some class"
        );
        let mut features = vec![0.0; size * shape.bins()];
        for (row, image) in features.chunks_mut(shape.bins()).enumerate() {
            let site = chosen[row % CLASSES][row / CLASSES];
            paper::describe(&self.scans[site.scan], &shape, site.point, image);
        }
        Ok(Sample {
            features,
            classes: (0..size).map(|row| (row % CLASSES) as u8).collect(),
        })
    }
}

impl Sample {
    pub fn first(&self, count: usize) -> Rows<'_> {
        let width = self.features.len() / self.classes.len();
        Rows {
            features: &self.features[..count * width],
            width,
            classes: &self.classes[..count],
        }
    }
}

impl<'a> Rows<'a> {
    pub fn iter(self) -> impl Iterator<Item = (&'a [f32], u8)> {
        self.features
            .chunks(self.width)
            .zip(self.classes.iter().copied())
    }
}
