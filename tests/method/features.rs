//! Stored models depend on what each block holds, so each is pinned here, with no model involved.

use super::fixed_scan;
use rand::{RngExt, SeedableRng};
use spinlabel::Classes;
use spinlabel::cloud::Scan;
use spinlabel::internals::method::classify::Batch;
use spinlabel::internals::method::describe::blocks::{Kind, Subject};
use spinlabel::internals::method::describe::context::open::Doubtful;
use spinlabel::internals::method::describe::cues::Cue;
use spinlabel::internals::method::describe::objects::Candidate;
use spinlabel::internals::method::describe::pyramid::Medium;
use spinlabel::internals::method::describe::specks::Speck;
use spinlabel::internals::method::passes::belief::Belief;
use spinlabel::internals::method::passes::cascade::pass::Subjects;
use spinlabel::internals::method::passes::cascade::{OWN_LANES, Tuning, Workspace};
use spinlabel::internals::method::passes::outputs::Outputs;
use spinlabel::internals::method::simd::instruction_sets;
use spinlabel::internals::method::workers::Workers;

/// A new block adds a line. No released line ever changes.
const PINNED: &[(&str, u32)] = &[
    ("coarse shape", 3139340503),
    ("medium shape", 2635872060),
    ("footing", 3283040691),
    ("grain", 1944900936),
    ("fine shape", 2919320469),
    ("votes 1-8", 2549668549),
    ("votes 9-16", 85126287),
    ("votes 17-24", 1733725740),
    ("votes 25-32", 1621502402),
    ("setting", 3008203627),
    ("footing", 2671927093),
    ("grain", 2530550500),
    ("close image", 2691041422),
    ("wide image", 2305493478),
    ("outline", 3511921541),
    ("nature", 4135738369),
];

const TUNING: Tuning = Tuning {
    voxel_width: 0.35,
    uses_intensity: false,
    reads_grain: true,
    drops_repeats: false,
    drops_buried: false,
    judges_by_footing: false,
    plain_ground: 0.07,
    doubt: 0.1,
    max_haste: 4.0,
    edge_steepness: 30.0,
    votes_as: OWN_LANES,
};

/// Takes the fixed scan as far as a fine pass, with 32 probabilities that `believe` makes up from
/// a voxel's height and number.
fn describe(
    workers: &Workers,
    tuning: &Tuning,
    believe: impl Fn(f32, usize) -> [f32; 32],
) -> Workspace {
    let mut workspace = Workspace::default();
    let Workspace {
        pyramid,
        coarse,
        fine,
        objects,
        ..
    } = &mut workspace;
    let scan = fixed_scan();
    tuning.voxelize(workers, &scan, pyramid);
    tuning.stack(workers, pyramid);
    coarse.describe(workers, pyramid);
    let cells = pyramid.medium.centers.iter();
    coarse.is_ground = cells
        .map(|cell| if cell.z < -1.6 { 0.99 } else { 0.1 })
        .collect();
    let mut belief = Belief {
        groups: 4,
        ..Belief::default()
    };
    for (number, voxel) in pyramid.fine.centers.iter().enumerate() {
        belief
            .probabilities
            .extend(believe(voxel.z, number).as_chunks::<8>().0);
    }
    fine.open(workers, pyramid, tuning, coarse, &belief);
    fine.choose(workers, pyramid, tuning, 0.0, &belief);
    belief.outputs = Outputs::for_voxels(&Classes::standard());
    belief.rulings = vec![Default::default(); pyramid.fine.centers.len()];
    for (row, voxel) in belief
        .probabilities
        .chunks_mut(4)
        .zip(&*pyramid.fine.centers)
    {
        let favorite = [1, 6, 3, 6, 2][(voxel.x.abs() * 0.7) as usize % 5];
        row[0] = std::array::from_fn(|output| if output == favorite { 0.5625 } else { 0.0625 });
    }
    objects.propose(
        workers,
        &Classes::standard(),
        &scan,
        pyramid,
        &fine.context,
        &belief,
    );
    workspace
}

fn bytes<S: Subject>(workers: &Workers, subjects: &Subjects<S>, kind: &Kind<S>) -> Vec<u8> {
    let (mut batch, mut bytes) = (Batch::new(1), Vec::new());
    for some in subjects.ids.chunks(Batch::ROWS) {
        subjects.describe(workers, &[kind], some, &mut batch);
        bytes.extend(
            batch.blocks[0][..some.len()]
                .iter()
                .flat_map(|block| block.0),
        );
    }
    assert!(subjects.ids.len() > 10, "{}", kind.name);
    bytes
}

#[test]
fn no_block_changes_with_the_release_or_the_processor() {
    let believe = |z: f32, number: usize| {
        let mut probabilities = [0.0; 32];
        probabilities[(z + 2.0) as usize * 7 % 32] += 0.625;
        probabilities[number % 32] += 0.375;
        probabilities
    };
    for (_, level) in instruction_sets() {
        let mut workers = Workers::default();
        workers.level = level;
        let scans = [false, true].map(|uses_intensity| {
            describe(
                &workers,
                &Tuning {
                    uses_intensity,
                    ..TUNING
                },
                believe,
            )
        });
        let sum = |bytes: &dyn Fn(&Workspace) -> Vec<u8>| {
            crc32fast::hash(&scans.each_ref().map(bytes).concat())
        };
        let coarse = Medium::BLOCKS.iter().map(|kind| {
            (
                kind.name,
                sum(&|it| bytes(&workers, &it.coarse.subjects(&it.pyramid), kind)),
            )
        });
        let fine = Doubtful::BLOCKS.iter().map(|kind| {
            (
                kind.name,
                sum(&|it| bytes(&workers, &it.fine.subjects(&it.pyramid), kind)),
            )
        });
        let objects = Candidate::BLOCKS.iter().map(|kind| {
            (
                kind.name,
                sum(&|it| bytes(&workers, &it.objects.subjects(&it.pyramid), kind)),
            )
        });
        assert_eq!(Vec::from_iter(coarse.chain(fine).chain(objects)), PINNED);
    }
}

#[test]
fn nor_does_any_block_of_the_noise_pass() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let flake =
        |_| [600, 600, 60].map(|reach: i16| f32::from(rng.random_range(-reach..reach)) / 100.0);
    let scan: Scan = fixed_scan().points().chain((0..2000).map(flake)).collect();
    for (_, level) in instruction_sets() {
        let (mut workers, mut workspace) = (Workers::default(), Workspace::default());
        workers.level = level;
        let Workspace {
            pyramid,
            coarse,
            specks,
            ..
        } = &mut workspace;
        pyramid.build(&workers, &scan, TUNING.voxel_width, false);
        coarse.describe(&workers, pyramid);
        specks.specks.find(&workers, pyramid, &coarse.shapes.medium);
        let subjects = specks.subjects(pyramid);
        let sum = |kind: &&Kind<Speck>| crc32fast::hash(&bytes(&workers, &subjects, kind));
        assert_eq!(
            Vec::from_iter(Speck::BLOCKS.iter().map(sum)),
            [2433969945, 2140080125, 605758968]
        );
    }
}

#[test]
fn the_ninth_output_does_not_vote_as_the_first() {
    let ninth = |_, _| std::array::from_fn(|output| if output == 8 { 0.5 } else { 0.0 });
    let workers = Workers::default();
    let Workspace { pyramid, fine, .. } = describe(&workers, &TUNING, ninth);
    let votes = |name| {
        bytes(
            &workers,
            &fine.subjects(&pyramid),
            Doubtful::block(name).unwrap(),
        )
    };
    assert!(votes("votes 1-8").iter().all(|&share| share == 0));
    assert!(votes("votes 9-16").chunks(64).all(|block| block[0] > 240));
}

#[test]
fn the_manual_lists_every_cue_as_it_is_declared() {
    let manual = include_str!("../../docs/method.md");
    fn declared<S: Subject>() -> Vec<(&'static str, &'static [Cue])> {
        S::BLOCKS
            .iter()
            .map(|kind| (kind.name, kind.cues))
            .collect()
    }
    let all = [
        declared::<Medium>(),
        declared::<Doubtful>(),
        declared::<Speck>(),
        declared::<Candidate>(),
    ];
    for (name, cues) in all.concat() {
        let rows = cues
            .iter()
            .map(|cue| format!("| `{}` | {} | `{}` |\n", cue.name, cue.meaning, cue.scale));
        let table: String = rows.collect();
        assert!(
            manual.contains(&format!("`{name}`")) && manual.contains(&table),
            "docs/method.md must name the block `{name}`, and list its cues:\n{table}"
        );
    }
}
