//! The labels of a large cloud, put together from those of its tiles.

use super::Labels;
use super::belief::{Belief, Site};
use crate::method::classes::UNLABELED;
use crate::method::ids::Id;

/// Stands for one past the last site until their number is known.
const NO_SITE: usize = u32::MAX as usize - 1;

impl Belief {
    /// Of this many points, none of which has a site yet.
    pub fn begin_mosaic(points: usize) -> Self {
        Self {
            site_of_point: vec![Id::new(NO_SITE); points],
            ..Self::default()
        }
    }

    /// Takes over the sites of some of a tile's points: each pair is the point's index there and here.
    /// Calls `copy` with the index of each site that is added.
    pub fn adopt_sites(
        &mut self,
        tile: &Self,
        pairs: impl Iterator<Item = (usize, usize)>,
        mut copy: impl FnMut(usize),
    ) {
        (self.groups, self.edge_steepness) = (tile.groups, tile.edge_steepness);
        self.outputs.clone_from(&tile.outputs);
        let (earlier, mut sites) = (self.things, vec![None; tile.sites.len()]);
        for (there, here) in pairs {
            let site = tile.site_of_point[there];
            let mut add = || {
                copy(site.index());
                self.sites.push(tile.sites[site.index()]);
                self.probabilities.extend(tile.groups_of(site));
                if let Some(mut ruling) = tile.rulings.get(site.index()).copied() {
                    ruling.thing += earlier * u32::from(ruling.thing > 0);
                    self.things = self.things.max(ruling.thing);
                    self.rulings.push(ruling);
                }
                Id::<Site>::new(self.sites.len() - 1)
            };
            self.site_of_point[here] = match sites.get_mut(site.index()) {
                Some(adopted) => *adopted.get_or_insert_with(&mut add),
                None => Id::new(NO_SITE + site.index() - tile.sites.len()),
            };
        }
    }

    pub fn finish_mosaic(&mut self) {
        for site in (self.site_of_point.iter_mut()).filter(|site| site.index() >= NO_SITE) {
            *site = Id::new(self.sites.len() + site.index() - NO_SITE);
        }
    }
}

impl Labels {
    pub(crate) fn begin_mosaic(&mut self, points: usize) {
        *self = Self {
            label: vec![UNLABELED; points],
            confidence: vec![0.0; points],
            belief: Belief::begin_mosaic(points),
            choices: Vec::new(),
        };
    }

    /// As [`Belief::adopt_sites`]. `to_cloud` takes places from the tile's frame.
    pub(crate) fn adopt(
        &mut self,
        tile: &Self,
        pairs: impl Iterator<Item = (usize, usize)>,
        to_cloud: impl Fn([f32; 3]) -> [f32; 3],
    ) {
        let first = self.belief.sites.len();
        let pairs = pairs.inspect(|&(there, here)| {
            (self.label[here], self.confidence[here]) = (tile.label[there], tile.confidence[there]);
        });
        (self.belief).adopt_sites(&tile.belief, pairs, |site| {
            self.choices.push(tile.choices[site])
        });
        for site in &mut self.belief.sites[first..] {
            [site.x, site.y, site.z] = to_cloud([site.x, site.y, site.z]);
        }
    }

    pub(crate) fn finish_mosaic(&mut self) {
        self.belief.finish_mosaic();
    }

    /// By the number of each thing, the mean of its points if it is a whole object.
    pub(crate) fn middles_of_objects(&self) -> impl Iterator<Item = Option<[f32; 3]>> {
        let mut sums = Vec::new();
        for voxel in self.voxels().filter(|it| it.ruling.wholeness > 0.0) {
            let (thing, at) = (voxel.ruling.thing as usize, voxel.center);
            sums.resize(sums.len().max(thing + 1), [0.0; 4]);
            (sums[thing].iter_mut().zip([at.x, at.y, at.z, 1.0]))
                .for_each(|(sum, term)| *sum += at.count * term);
        }
        (sums.into_iter())
            .map(|[x, y, z, count]| (count > 0.0).then(|| [x, y, z].map(|sum| sum / count)))
    }
}
