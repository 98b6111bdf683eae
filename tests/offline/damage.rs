//! Every reader given cut, corrupt and oversized files, under a cap on memory and time.
//!
//! For a long run: `SPINLABEL_MUTATIONS=50000 cargo test --test offline mutated -- --nocapture`.

use crate::{assert_says, seeds};
use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use spinlabel::cloud::Scan;
use spinlabel::internals::formats::bag;
use spinlabel::internals::formats::files::kitti::Sequence;
use spinlabel::internals::formats::files::poses::Trajectory;
use spinlabel::internals::formats::files::{self};
use spinlabel::internals::formats::messages::{
    Encoding, Kind, Message, {self},
};
use spinlabel::internals::jobs::label;
use spinlabel::internals::jobs::setup::Setup;
use spinlabel::internals::robot::sweep::Points;
use std::fs;
use std::path::Path;
use std::process::Command;

const MEMORY_KIB: u32 = 600 << 10;

/// Mutations of each seed file.
fn mutations() -> u64 {
    std::env::var("SPINLABEL_MUTATIONS").map_or(400, |count| count.parse().unwrap())
}

/// Runs `body` in a copy of this process with capped memory and processor time.
fn capped(test: &str, body: fn()) {
    if std::env::var_os("SPINLABEL_CAPPED").is_some() {
        return body();
    }
    let seconds = 60 + mutations() / 20;
    let script = format!("ulimit -d {MEMORY_KIB} && ulimit -t {seconds} && exec \"$@\"");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, "sh"])
        .arg(std::env::current_exe().unwrap());
    let output = shell
        .args(["--exact", test, "--nocapture"])
        .env("SPINLABEL_CAPPED", "1");
    let output = output.output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(
        output.status.success() && out.contains("1 passed"),
        "{}\n{out}\n{errors}",
        output.status
    );
    eprint!("{errors}");
}

/// Takes a file through its reader, and what was read through the next stage.
fn read(path: &Path) -> Result<()> {
    let use_message = |message| match message {
        Message::Cloud(cloud) => cloud.decode(&mut Scan::default(), false).map(drop),
        _ => Ok(()),
    };
    if bag::is_bag(path) {
        let bag = bag::Bag::open(path)?;
        bag.read(|record| use_message(bag.topics[record.topic].decode(record.data)?))?;
        anyhow::ensure!(bag.damage.is_empty(), "{:?}", bag.damage);
    } else if path.extension().is_some_and(|extension| extension == "cdr") {
        let bytes = fs::read(path)?;
        let both = |kind| {
            [
                (kind, Encoding::Cdr, 0),
                (kind, Encoding::Ros1, 4.min(bytes.len())),
            ]
        };
        // Packets make a pose of some kind, whatever is done to them.
        let is_tried = |kind: &Kind| !path.ends_with("packets.cdr") || kind.is_cloud();
        let tries = Kind::ALL.into_iter().filter(is_tried).flat_map(both);
        let results = tries.map(|(kind, encoding, start)| {
            use_message(messages::decode(kind, encoding, &bytes[start..])?)
        });
        return results.reduce(Result::or).unwrap();
    } else if let Some(kitti) = path.ancestors().find(|folder| folder.ends_with("kitti")) {
        for frame in Sequence::open_with_poses(kitti)?.frames {
            files::read_truth(&frame.path, &files::read_cloud(&frame.path)?)?;
        }
    } else if path.ends_with("tum.txt") {
        Trajectory::read(path)?.for_scans(9)?.pose(0, 500_000_000);
    } else {
        use_message(Message::Cloud(files::read_cloud(path)?))?;
    }
    Ok(())
}

/// The whole job, for a file that its reader took.
fn label(path: &Path, output: &Path) -> Result<()> {
    let (setup, progress) = (&Setup::default(), &mut |_, _| Ok(()));
    if bag::is_bag(path) {
        let mut options = label::bag::Options::default();
        options.write.replace = true;
        label::bag::label(path, &output.join("bag"), setup, &options, progress)?;
    } else if files::Format::of(path).is_some() {
        let is_las = path
            .extension()
            .is_some_and(|it| it == "las" || it == "laz");
        label::files::label(
            path,
            &output.join(if is_las { "out.laz" } else { "out.pcd" }),
            setup,
            &Default::default(),
            progress,
        )?;
    }
    Ok(())
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Pcg64) {
    const WORDS: [&str; 8] = [
        "99999999999",
        "-1",
        "nan",
        "1e999",
        "0",
        "\n",
        " ",
        "16000000",
    ];
    const LENGTHS: [u64; 7] = [
        0,
        1,
        0x0fff_ffff,
        0x7fff_ffff,
        0xffff_ffff,
        1 << 40,
        u64::MAX,
    ];
    let at = rng.random_range(..bytes.len().max(1)).min(bytes.len());
    let mut replace = |size: usize, new: &[u8]| {
        drop(bytes.splice(at..bytes.len().min(at.saturating_add(size)), new.to_vec()))
    };
    let length = LENGTHS[rng.random_range(..LENGTHS.len())].to_le_bytes();
    match rng.random_range(0..10) {
        0 => replace(usize::MAX, &[]),
        1 => replace(rng.random_range(1..32), &[]),
        2 => replace(
            rng.random_range(0..3),
            WORDS[rng.random_range(..WORDS.len())].as_bytes(),
        ),
        3 | 4 => replace(4, &length[..4]),
        5 => replace(8, &length),
        6 | 7 => replace(1, &[rng.random()]),
        _ => bytes
            .iter_mut()
            .skip(at)
            .take(1)
            .for_each(|byte| *byte ^= 1 << rng.random_range(0..8)),
    }
}

fn seed_folder() -> (tempfile::TempDir, Vec<(&'static str, Vec<u8>)>) {
    let (folder, seeds) = (tempfile::tempdir().unwrap(), seeds::all());
    for (name, bytes) in &seeds {
        files::write_whole(&folder.path().join(name), bytes).unwrap();
    }
    (folder, seeds)
}

#[test]
fn mutated_files_give_errors() {
    capped("damage::mutated_files_give_errors", || {
        let (folder, seeds) = seed_folder();
        for (name, sound) in seeds {
            let (path, mut refused) = (folder.path().join(name), 0);
            read(&path).unwrap();
            for case in 0..mutations() {
                let (rng, mut bytes) = (&mut Pcg64::seed_from_u64(case), sound.clone());
                (0..rng.random_range(1..4)).for_each(|_| mutate(&mut bytes, rng));
                fs::write(&path, bytes).unwrap();
                let outcome = std::panic::catch_unwind(|| {
                    read(&path).and_then(|()| {
                        if case % 32 == 0 {
                            label(&path, folder.path())
                        } else {
                            Ok(())
                        }
                    })
                });
                refused += u64::from(
                    outcome
                        .unwrap_or_else(|_| panic!("{name}, case {case}"))
                        .is_err(),
                );
            }
            fs::write(&path, sound).unwrap();
            eprintln!("{name}: {refused} of {} refused", mutations());
            assert!(refused > 0 || name.ends_with("yaml"), "{name}");
        }
    });
}

#[test]
fn a_cut_never_goes_unnoticed() {
    let (folder, seeds) = seed_folder();
    let has_length = |name: &str| {
        !name.starts_with("ascii") && !name.starts_with("kitti") && !name.ends_with("yaml")
    };
    // A capture, as a list of poses, may end after any record.
    let has_length =
        |name: &str| has_length(name) && !name.starts_with("lidar") && name != "tum.txt";
    for (name, sound) in seeds
        .into_iter()
        .filter(|(name, _)| has_length(name) && !name.ends_with("cdr"))
    {
        let path = folder.path().join(name);
        // A bag's last bytes may hold no more than its closing magic, or an index's last count.
        for size in (0..sound.len() - 16).step_by(7) {
            fs::write(&path, &sound[..size]).unwrap();
            assert!(read(&path).is_err(), "{name} cut to {size} bytes");
        }
    }
}

#[test]
fn oversized_files_are_refused() {
    capped("damage::oversized_files_are_refused", || {
        let (folder, seeds) = seed_folder();
        for (name, sound) in seeds.into_iter().filter(|(name, _)| !name.ends_with("cdr")) {
            let path = folder.path().join(name);
            // A start like a real file's, then 64 GiB that take no room on the disk.
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_len(20.min(sound.len() as u64)).unwrap();
            file.set_len(64 << 30).unwrap();
            // A bag is read without its unreadable metadata.
            assert_eq!(read(&path).is_ok(), name.ends_with("yaml"), "{name}");
            fs::write(&path, sound).unwrap();
        }
        let bomb = std::io::Read::chain(
            &b"SQLite format 3\0"[..],
            std::io::Read::take(std::io::repeat(0), 200 << 20),
        );
        fs::write(
            folder.path().join("bomb.db3.zstd"),
            zstd::encode_all(bomb, 1).unwrap(),
        )
        .unwrap();
        assert_says(read(&folder.path().join("bomb.db3.zstd")), "times its size");
        fs::write(folder.path().join("a/metadata.yaml"), "[".repeat(8 << 20)).unwrap();
        read(&folder.path().join("a")).unwrap();
    });
}
