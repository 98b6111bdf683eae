//! A candidate object: its two spin images, its outline, and what it seems to be made of.

use super::Kind;
use crate::method::describe::objects::Candidate;

pub const CLOSE_IMAGE: Kind<Candidate> = image::<0>("close image");
pub const WIDE_IMAGE: Kind<Candidate> = image::<1>("wide image");
pub use nature::NATURE;
pub use outline::OUTLINE;

const fn image<const WHICH: usize>(name: &'static str) -> Kind<Candidate> {
    Kind {
        name,
        cues: &[],
        fill: |_, _, candidates, some, blocks| {
            (some.iter().zip(blocks))
                .for_each(|(&id, block)| *block = candidates.images[id][WHICH]);
        },
    }
}

mod outline {
    use super::{Candidate, Kind};
    use crate::method::describe::cues::{Half, cues, pack_halves};
    use crate::method::describe::objects::measure::Measures;
    use fearless_simd::dispatch;

    pub const OUTLINE: Kind<Candidate> = Kind {
        name: "outline",
        cues: CUES,
        fill: |workers, _, candidates, some, blocks| {
            dispatch!(workers.level, simd => for (&id, block) in some.iter().zip(blocks) {
                pack_halves(simd, measure(&candidates.measures[id]).into_array(), block);
            });
        },
    };

    cues! {
        struct Outline;
        fn measure(it: &Measures) -> (f32, Half<f32>);

        /// Its length in meters, for people
        short_length: it.length => Half(0.5),
        /// The same, for bicycles
        length: it.length => Half(1.5),
        /// The same, for cars
        long_length: it.length - 2.5 => Half(2.0),
        /// Its width, for people
        narrow_width: it.width => Half(0.3),
        /// The same, for cars
        width: it.width - 0.8 => Half(1.0),
        /// Its extent across the line of sight
        across: it.across => Half(0.5),
        /// The same, for cars
        wide_across: it.across - 1.0 => Half(1.5),
        /// Its extent along the line of sight
        depth: it.depth => Half(0.6),
        /// Its height
        top: it.top - 0.6 => Half(0.7),
        /// The same, for what is tall
        high_top: it.top - 1.5 => Half(0.4),
        /// The mean height of its stacks
        mean_top: it.mean_top - 0.3 => Half(0.9),
        /// The height of its lowest voxel
        bottom: it.bottom + 0.1 => Half(0.4),
        /// Meters that its stacks go on above it, on average
        overhead: it.overhead[0] => Half(0.2),
        /// The same at most
        most_overhead: it.overhead[1] => Half(0.6),
        /// Meters from its top to the highest point seen that near
        headroom: it.headroom => Half(0.5),
        /// Its number of stacks
        stacks: it.stacks - 1.0 => Half(6.0),
        /// Its number of points
        points: it.points - 5.0 => Half(25.0),
        /// The same, for what is near
        many_points: it.points => Half(300.0),
        /// Its share of the scan's points, times range², over the area that it shows
        density: it.density => Half(0.2),
        /// Meters from the sensor
        range: it.range => Half(20.0),
        /// Its spread about its axis up to 0.5 m
        shin_spread: it.spreads[0] => Half(0.3),
        /// The same up to 1 m
        hip_spread: it.spreads[1] => Half(0.3),
        /// The same up to 1.5 m
        chest_spread: it.spreads[2] => Half(0.3),
        /// The same above
        head_spread: it.spreads[3] => Half(0.3),
        /// Its share of the stacks of all that touches it
        share_of_blob: it.share_of_blob => Half(0.7),
        /// The length of all that
        blob_length: it.blob_length => Half(4.0),
        /// Meters by which that is taller
        blob_top: it.blob_top - it.top => Half(0.5),
    }
}

mod nature {
    use super::{Candidate, Kind};
    use crate::method::describe::cues::{Half, Mean, cues, pack_halves};
    use crate::method::describe::objects::Origin;
    use crate::method::describe::objects::measure::Measures;
    use fearless_simd::dispatch;

    pub const NATURE: Kind<Candidate> = Kind {
        name: "nature",
        cues: CUES,
        fill: |workers, _, candidates, some, blocks| {
            dispatch!(workers.level, simd => for (&id, block) in some.iter().zip(blocks) {
                let cues = measure(&candidates.measures[id], candidates.all[id].origin);
                pack_halves(simd, cues.into_array(), block);
            });
        },
    };

    cues! {
        struct Nature;
        fn measure(it: &Measures, origin: Origin) -> (f32, Half<f32>);

        /// Its share of votes for vehicles
        vehicle: it.votes.vehicle => Mean,
        /// The share of all others, finely
        not_vehicle: 1.0 - it.votes.vehicle => Half(0.08),
        /// Its share of votes for people
        person: it.votes.person => Mean,
        /// The share of all others, finely
        not_person: 1.0 - it.votes.person => Half(0.15),
        /// For buildings
        building: it.votes.building => Half(0.15),
        /// For vegetation
        vegetation: it.votes.vegetation => Half(0.15),
        /// For fences
        fence: it.votes.fence => Half(0.15),
        /// For poles
        pole: it.votes.pole => Half(0.15),
        /// For other things
        other: it.votes.other => Half(0.15),
        /// Its mean `thickness`
        thickness: it.texture.thickness => Mean,
        /// Its mean `width`
        surface_width: it.texture.width => Mean,
        /// Its mean `levelness`
        levelness: it.texture.levelness => Mean,
        /// Its mean `height_spread`
        height_spread: it.texture.height_spread => Mean,
        /// Its mean `depth`
        surface_depth: it.texture.depth => Mean,
        /// Its mean `facing`
        facing: it.texture.facing => Mean,
        /// How many points those means rest on
        weight: it.texture.weight => Mean,
        /// The share of its points with two neighbors on their scan line
        lined: it.grades[0] / (it.points.max(it.grades[0]) + 1.0) => Mean,
        /// The share of those where the line bends by under 2 cm
        sleek: (it.grades[1] + 0.4) / (it.grades[0] + 2.0) => Mean,
        /// By under 4.5 cm
        smooth: (it.grades[2] + 0.8) / (it.grades[0] + 2.0) => Mean,
        /// By under 10 cm
        even: (it.grades[3] + 1.2) / (it.grades[0] + 2.0) => Mean,
        /// By under 30 cm
        unbroken: (it.grades[4] + 1.6) / (it.grades[0] + 2.0) => Mean,
        /// How many stacks each of its stacks touches
        links: it.links => Half(3.0),
        /// How open the view behind it is
        behind: it.behind => Half(0.5),
        /// Meters behind the first obstacle
        behind_obstacle: it.behind_obstacle => Half(2.0),
        /// How many ground points the terrain under it rests on
        support: it.support => Half(8.0),
        /// Meters from the floor plane up to that terrain
        rise: it.rise + 0.5 => Half(0.7),
        /// How far the sensor sees on average
        openness: it.openness => Half(15.0),
        /// Whether it is a cluster of vehicle votes
        vehicle_cluster: f32::from(origin == Origin::VehicleCluster) => Mean,
        /// Or of person votes
        person_cluster: f32::from(origin == Origin::PersonCluster) => Mean,
        /// Or was joined from parts
        joined: f32::from(origin == Origin::Joined) => Mean,
        /// Or split from a group
        split: f32::from(origin == Origin::Split) => Mean,
    }
}
