//! Rows for subjects that are cells or voxels.

use crate::learning::train::example::{BACKGROUND, CLUTTER, OBSTACLE};
use crate::learning::train::rows::{PARTIAL, Rows, Sampler};
use crate::method::classes::{Classes, UNLABELED};
use crate::method::classify::dot;
use crate::method::describe::blocks::Subject;
use crate::method::describe::pyramid::Fine;
use crate::method::ids::Per;
use crate::method::passes::cascade::pass::Subjects;
use crate::method::passes::cascade::specks::{NOISE, SOLID};
use crate::method::passes::outputs::{OutputSet, Outputs};
use rand::RngExt;

/// Low obstacles are rare, and missing one is what a robot can least afford.
const LOW_WEIGHT: f32 = 48.0;
/// The simulator has more fences than real streets do, and less ground once crowded subjects count for
/// less. Road users must get enough votes to be proposed; the object pass takes back the false ones.
const EMPHASES: [(&str, f32); 5] = [
    ("ground", 2.6),
    ("vehicle", 1.5),
    ("fence", 0.42),
    ("pole", 1.2),
    ("person", 2.4),
];
/// It says little.
const BACKGROUND_EMPHASIS: f32 = 0.5;

/// For each label of a point, the entry of a target that it counts for.
pub struct Outcomes {
    of_label: [Option<usize>; 256],
    /// Entries that are sampled more or less often than they occur.
    emphases: Vec<(usize, f32)>,
}

impl Outcomes {
    pub fn of_voxels(classes: &Classes, outputs: &Outputs) -> Self {
        let clutter = outputs.named(classes, "other").or(outputs.of(UNLABELED));
        let of_label = std::array::from_fn(|label| match label as u8 {
            UNLABELED => None,
            OBSTACLE => Some(outputs.count()),
            BACKGROUND => Some(outputs.count() + 1),
            CLUTTER => clutter,
            label if Some(label) == classes.label_of_name("bicycle") => {
                outputs.of(label).or(outputs.named(classes, "person"))
            }
            // What the noise pass misses should at least be no road user.
            label if Some(label) == classes.noise() => outputs.of(label).or(clutter),
            label => outputs.of(label),
        });
        let emphasis = |(name, factor)| Some((outputs.named(classes, name)?, factor));
        let mut emphases: Vec<_> = EMPHASES.into_iter().filter_map(emphasis).collect();
        emphases.push((outputs.count() + 1, BACKGROUND_EMPHASIS));
        Self { of_label, emphases }
    }

    pub fn of_specks(classes: &Classes) -> Self {
        let of_label = std::array::from_fn(|label| match label as u8 {
            UNLABELED => None,
            label if Some(label) == classes.noise() => Some(NOISE),
            _ => Some(SOLID),
        });
        Self {
            of_label,
            emphases: Vec::new(),
        }
    }
}

/// The outputs that each kind of partial label rules out.
pub fn excluded(classes: &Classes, outputs: &Outputs) -> [OutputSet; PARTIAL] {
    let road_users = ["vehicle", "person", "bicycle"].map(|name| outputs.named(classes, name));
    [
        outputs.ground(classes),
        road_users.into_iter().flatten().collect(),
    ]
}

/// `crowd_power` says how much more often a subject with many points is picked.
pub fn sample<S: Subject>(
    mut sampler: Sampler<S>,
    subjects: &Subjects<S>,
    subject_of_voxel: &Per<Fine, Option<usize>>,
    Outcomes { of_label, emphases }: &Outcomes,
    crowd_power: f32,
) -> Rows {
    let outcomes = sampler.outputs + PARTIAL;
    let (mut counts, mut low) = (
        vec![0.0; subjects.ids.len() * outcomes],
        vec![0.0; subjects.ids.len()],
    );
    for (voxel, point) in subjects
        .pyramid
        .voxel_of_point
        .iter()
        .zip(&sampler.example.0)
    {
        let subject = subject_of_voxel.get(voxel.index()).copied().flatten();
        if let (Some(subject), Some(outcome)) = (subject, of_label[usize::from(point.label)]) {
            counts[subject * outcomes + outcome] += 1.0;
            low[subject] += f32::from(point.is_low);
        }
    }

    // Systematic sampling: one row at every whole step along the summed weights.
    let weights = weights(&counts, &low, emphases, outcomes, crowd_power);
    // A scan that is labeled only in part gives fewer rows.
    let known = counts.iter().sum::<f32>() / sampler.example.0.len().max(1) as f32;
    let is_partial = counts
        .iter()
        .skip(outcomes - 1)
        .step_by(outcomes)
        .any(|&count| count > 0.0);
    let share = if is_partial {
        (3.0 * known).clamp(0.05, 1.0)
    } else {
        1.0
    };
    let step = weights.iter().sum::<f32>() / (share * sampler.quota as f32);
    let mut position = sampler.rng.random::<f32>() * step;
    let (mut chosen, mut targets) = (Vec::new(), Vec::new());
    for ((&id, weight), counts) in subjects
        .ids
        .iter()
        .zip(weights)
        .zip(counts.chunks(outcomes))
    {
        position -= weight;
        // A few repeats at most, or a nearly empty scan would fill its quota with copies.
        for _ in 0..4 {
            if position >= 0.0 {
                break;
            }
            position += step;
            chosen.push(id);
            let points: f32 = counts.iter().sum();
            targets.extend(counts.iter().map(|count| count / points));
        }
        position = position.max(0.0);
    }
    sampler.rows(subjects, &chosen, targets)
}

/// How likely each subject is to be sampled: more with more points, and with rarer classes.
fn weights(
    counts: &[f32],
    low: &[f32],
    emphases: &[(usize, f32)],
    outcomes: usize,
    crowd_power: f32,
) -> Vec<f32> {
    let totals: Vec<f32> = (0..outcomes)
        .map(|outcome| counts.iter().skip(outcome).step_by(outcomes).sum())
        .collect();
    let all = totals.iter().sum::<f32>().max(1.0);
    let mut rarity: Vec<f32> = totals
        .iter()
        .map(|total| (total / all + 0.002).powf(-0.1))
        .collect();
    emphases
        .iter()
        .for_each(|&(outcome, factor)| rarity[outcome] *= factor);
    let weight = |(counts, low): (&[f32], &f32)| {
        let points: f32 = counts.iter().sum();
        (dot(counts, &rarity) + LOW_WEIGHT * low) * points.max(1.0).powf(crowd_power - 1.0)
    };
    counts.chunks(outcomes).zip(low).map(weight).collect()
}
