//! The grid, on simulated approaches. `SPINLABEL_APPROACHES=100` runs more of them.

use crate::rig::*;
use nalgebra::Translation3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use spinlabel::Grid;
use spinlabel::engine::{Engine, Settings};
use spinlabel::simulate::{BUILDING, CLUTTER, Drive, GROUND, Lidar, Scene, SimulatedScan};

/// Of the floor that has drops and holes in it.
const DECK: f32 = 2.0;

struct Robot {
    engine: Engine,
    lidar: Lidar,
    height: f64,
    pitch: f64,
    /// From the scene to the INS's frame, and how fast that rises, in meters per second.
    world: nalgebra::Isometry3<f64>,
    drift: f64,
    time: f64,
    grid: Option<Grid>,
}

impl Robot {
    fn new(lidar: Lidar, height: f64, change: impl FnOnce(&mut Settings)) -> Self {
        let engine = engine_with(|it| {
            it.deskew = false;
            change(it);
        });
        Self {
            engine,
            lidar,
            height,
            pitch: 0.0,
            world: Default::default(),
            drift: 0.0,
            time: 0.0,
            grid: None,
        }
    }

    fn vlp16() -> Self {
        Self::new(Lidar::vlp16(), 0.6, |_| {})
    }

    /// A VLP-16 at 0.5 to 1 m or a Mid-360 pitched down, whose INS has a frame of its own.
    fn any(is_livox: bool, rng: &mut Pcg64) -> Self {
        let lidar = Lidar {
            seed: rng.random(),
            ..if is_livox {
                Lidar::mid360()
            } else {
                Lidar::vlp16()
            }
        };
        Self {
            pitch: f64::from(is_livox) * rng.random_range(0.35..0.6),
            world: nalgebra::Isometry3::new(
                [rng.random(), 5e6, 80.0].into(),
                [0.0, 0.0, rng.random_range(0.0..7.0)].into(),
            ),
            drift: rng.random_range(-0.1..0.1),
            ..Self::new(lidar, rng.random_range(0.5..1.0), |_| {})
        }
    }

    /// Takes a scan with its wheels at this place, on ground that rises by these radians.
    fn look(&mut self, scene: &Scene, [x, z]: [f64; 2], rise: f64) {
        self.time += 0.1;
        let drive = Drive {
            start: [x, 0.0, z + self.height],
            pitch: self.pitch - rise,
            ..Drive::default()
        };
        let pose = Translation3::new(0.0, 0.0, self.drift * self.time) * self.world * drive.at(0.0);
        self.engine.push_pose(odometry(self.time, pose));
        let seen = SimulatedScan {
            stamp: stamp(self.time),
            ..self.lidar.scan(scene, &drive, self.time)
        };
        self.grid = Some(self.engine.label(&seen.cloud()).unwrap().grid());
    }

    fn at(&self, x: f64, y: f64) -> i8 {
        self.grid
            .as_ref()
            .unwrap()
            .at((self.world * nalgebra::Point3::new(x, y, 0.0)).into())
    }

    /// The cells of a rectangle, every 5 cm.
    fn area(&self, [from, to]: [f64; 2], half_width: f64) -> Vec<i8> {
        let places = steps(from, to, 0.05)
            .flat_map(|x| steps(-half_width, half_width, 0.05).map(move |y| (x, y)));
        places.map(|(x, y)| self.at(x, y)).collect()
    }
}

fn steps(from: f64, to: f64, step: f64) -> impl Iterator<Item = f64> + Clone {
    (0..=((to - from) / step + 1e-6) as u32).map(move |count| from + f64::from(count) * step)
}

fn share(cells: &[i8], value: i8) -> f64 {
    cells.iter().filter(|&&it| it == value).count() as f64 / cells.len() as f64
}

fn slab(scene: Scene, [from, to]: [f32; 2], [right, left]: [f32; 2], top: f32) -> Scene {
    scene.block(
        [from.midpoint(to), right.midpoint(left)],
        [to - from, left - right, top],
        GROUND,
    )
}

/// It begins at x = 0. With the height of the floor before it, and half of the way that it bars.
type Hazard = (&'static str, Scene, f32, f64);

fn hazards() -> [Hazard; 5] {
    const WIDE: [f32; 2] = [-40.0, 40.0];
    let dock = |top| slab(Scene::flat(), [-50.0, 0.0], WIDE, top);
    let stair = |scene, step: u8| {
        slab(
            scene,
            [0.0, 0.28 * f32::from(step)],
            WIDE,
            DECK - 0.17 * f32::from(step),
        )
    };
    let beside = |scene, y| slab(scene, [0.0, 1.0], y, DECK);
    let holed = [[-40.0, -0.5], [0.5, 40.0]]
        .into_iter()
        .fold(slab(dock(DECK), [1.0, 40.0], WIDE, DECK), beside);
    [
        (
            "box",
            Scene::flat().block([0.1, 0.0], [0.2; 3], CLUTTER),
            0.0,
            0.0,
        ),
        (
            "curb",
            slab(Scene::flat(), [0.0, 40.0], WIDE, 0.15),
            0.0,
            0.3,
        ),
        ("stairs down", (1..12).fold(dock(DECK), stair), DECK, 0.3),
        ("drop", dock(1.0), 1.0, 0.3),
        ("hole", holed, DECK, 0.15),
    ]
}

/// Whether one approach to a hazard finds it blocked, and the way there not.
fn is_safe((_, scene, floor, half_width): &Hazard, is_livox: bool, seed: u64) -> bool {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let mut robot = Robot::any(is_livox, rng);
    let mut way = steps(
        rng.random_range(-7.0..-6.0),
        -0.2,
        rng.random_range(0.05..0.15),
    );
    way.all(|x| {
        robot.look(scene, [x, f64::from(*floor)], 0.0);
        let is_barred = |y| steps(-0.2, 0.3, 0.05).any(|x| robot.at(x, y) == Grid::BLOCKED);
        let is_open = || !robot.area([-1.5, -0.5], 0.3).contains(&Grid::BLOCKED);
        x < -1.5 || steps(-half_width, *half_width, 0.15).all(is_barred) && is_open()
    })
}

#[test]
fn stairs_that_fill_the_view_neither_lower_the_floor_nor_tilt_the_map() {
    let [_, _, stairs, ..] = hazards();
    for seed in [31, 32, 46, 85, 98] {
        assert!(is_safe(&stairs, true, seed), "{seed}");
    }
}

#[test]
fn hazards_are_blocked_from_a_meter_and_a_half_until_contact_and_the_way_there_is_not() {
    let runs: u64 = std::env::var("SPINLABEL_APPROACHES").map_or(3, |it| it.parse().unwrap());
    let mut worst = runs;
    for hazard @ (name, ..) in &hazards() {
        for is_livox in [false, true] {
            let safe = (0..runs)
                .filter(|&seed| is_safe(hazard, is_livox, seed))
                .count() as u64;
            println!(
                "{name}, {}: {safe} of {runs}",
                if is_livox { "Mid-360" } else { "VLP-16" }
            );
            worst = worst.min(safe);
        }
    }
    assert!(100 * worst >= 98 * runs);
}

#[test]
fn a_floor_and_ten_degree_ramps_are_free_although_the_pose_drifts() {
    for degrees in [0.0, 10.0, -10.0f32] {
        for (seed, is_livox) in [(1, false), (2, false), (3, true)] {
            let scene = Scene::flat().ramp(0.0, 5.0, degrees);
            let (mut robot, mut cells) = (
                Robot::any(is_livox, &mut Pcg64::seed_from_u64(seed)),
                Vec::new(),
            );
            for x in steps(-9.0, 8.0, 0.1) {
                let ground = |x: f64| f64::from(scene.ground_height([x as f32, 0.0]));
                robot.look(
                    &scene,
                    [x, ground(x)],
                    ((ground(x + 0.3) - ground(x - 0.3)) / 0.6).atan(),
                );
                if x > -5.0 {
                    cells.extend(robot.area([x, x + 1.0], 0.3));
                }
            }
            let free = share(&cells, Grid::FREE);
            println!("{degrees}°, Mid-360 {is_livox}: {:.2} % free", 100.0 * free);
            assert!(free >= 0.99);
        }
    }
}

#[test]
fn the_limits_decide_what_is_too_steep_too_high_or_overhead() {
    let blocked = |scene: &Scene, change: fn(&mut Settings)| {
        let mut robot = Robot::new(Lidar::hdl32e(), 1.0, change);
        steps(-9.0, -2.0, 0.1).for_each(|x| robot.look(scene, [x, 0.0], 0.0));
        robot.area([-0.1, 1.0], 0.3).contains(&Grid::BLOCKED)
    };
    let bank = |degrees| Scene::flat().ramp(0.0, 3.0, degrees);
    assert!(blocked(&bank(32.0), |_| {}) && !blocked(&bank(13.0), |_| {}));
    assert!(blocked(&bank(13.0), |it| (it.max_slope, it.max_step) = (8.0, 0.03)));
    let step = |height| slab(Scene::flat(), [0.0, 40.0], [-40.0, 40.0], height);
    assert!(!blocked(&step(0.05), |_| {}) && !blocked(&step(0.15), |it| it.max_step = 0.25));
    let hall = Scene::flat().room([40.0, 20.0, 2.4]);
    assert!(!blocked(&hall, |_| {}) && blocked(&hall, |it| it.robot_height = 2.8));
}

#[test]
fn a_walker_leaves_no_trail() {
    let scene = Scene::flat().person([4.0, -3.0]).moving([0.0, 1.4]);
    for (seed, is_livox) in [(1, false), (2, false), (3, true), (4, true)] {
        let mut robot = Robot::any(is_livox, &mut Pcg64::seed_from_u64(seed));
        let mut worst = 0;
        for _ in 0..45 {
            robot.look(&scene, [0.0; 2], 0.0);
            let y = 1.4 * robot.time - 3.0;
            assert!(steps(3.7, 4.3, 0.05).any(|x| robot.at(x, y - 0.07) == Grid::BLOCKED));
            let left = steps(-4.0, y - 1.4 - 0.5, 0.1)
                .flat_map(|y| steps(3.0, 5.0, 0.1).map(move |x| (x, y)));
            worst = worst.max(
                left.filter(|&(x, y)| robot.at(x, y) == Grid::BLOCKED)
                    .count(),
            );
        }
        println!("Mid-360 {is_livox}: {worst} cells at most a second after");
        assert!(worst <= 3);
    }
}

#[test]
fn a_box_is_cleared_once_it_is_seen_to_be_gone_and_not_while_it_is_hidden() {
    let (floor, mut robot) = (Scene::flat(), Robot::vlp16());
    let mut is_blocked_after = |scene: &Scene| {
        (0..5).for_each(|_| robot.look(scene, [0.0; 2], 0.0));
        robot.area([2.7, 3.3], 0.3).contains(&Grid::BLOCKED)
    };
    assert!(is_blocked_after(&floor.clone().block(
        [3.0, 0.0],
        [0.4; 3],
        CLUTTER
    )));
    assert!(is_blocked_after(&floor.clone().block(
        [1.5, 0.0],
        [0.2, 2.0, 2.0],
        BUILDING
    )));
    assert!(!is_blocked_after(&floor));
}

#[test]
fn what_was_never_seen_is_unknown_and_the_masked_body_blocks_nothing() {
    let scene = Scene::flat().wall([5.0, 9.0], [5.0, -9.0], 3.0).block(
        [-0.7, 0.0],
        [0.3, 0.3, 0.8],
        CLUTTER,
    );
    let mut robot = Robot::new(Lidar::vlp16(), 0.6, |it| {
        (it.body_min, it.body_max) = ([-1.0; 3], [1.0; 3])
    });
    robot.look(&scene, [0.0; 2], 0.0);
    assert_eq!(share(&robot.area([-1.5, 1.5], 1.0), Grid::UNKNOWN), 1.0);
    assert_eq!(share(&robot.area([2.6, 4.0], 0.5), Grid::FREE), 1.0);
    assert_eq!(share(&robot.area([5.5, 19.0], 1.0), Grid::UNKNOWN), 1.0);
    assert!(robot.area([4.7, 5.1], 0.0).contains(&Grid::BLOCKED));
}

/// What Nav2's static layer makes of a grid in a rolling costmap, with docs/robot.md's parameters:
/// it looks each cell up from the origin's position alone, and overwrites what it held.
fn nav2_cost(grid: &Grid, x: f64, y: f64) -> u8 {
    let [column, row] =
        [(x, 0), (y, 1)].map(|(at, axis)| ((at - grid.origin[axis][3]) / grid.resolution) as usize);
    match grid.cells[row * grid.side + column] as u8 {
        255 => 255,
        100.. => 254,
        _ => 0,
    }
}

#[test]
fn nav2_keeps_a_low_box_up_to_the_bumper_and_forgets_a_passer_by() {
    let scene = Scene::flat()
        .block([0.1, 0.0], [0.2; 3], CLUTTER)
        .person([-1.0, -1.0])
        .moving([0.0, 1.4]);
    let mut robot = Robot::vlp16();
    let lethal = |robot: &Robot, [from, to]: [f64; 2]| {
        let places =
            steps(from, to, 0.05).flat_map(|x| steps(-1.0, 1.0, 0.05).map(move |y| (x, y)));
        places
            .filter(|&(x, y)| nav2_cost(robot.grid.as_ref().unwrap(), x, y) == 254)
            .count()
    };
    steps(-6.0, -5.3, 0.1).for_each(|x| robot.look(&scene, [x, 0.0], 0.0));
    assert!(lethal(&robot, [-1.6, -0.4]) > 0);
    steps(-5.2, -0.2, 0.1).for_each(|x| robot.look(&scene, [x, 0.0], 0.0));
    assert!(lethal(&robot, [-1.6, -0.4]) == 0 && lethal(&robot, [-0.05, 0.25]) > 0);
}

#[test]
#[ignore = "it measures the manual's table of holes"]
fn smallest_holes() {
    let lidars = [
        ("VLP-16", Lidar::vlp16(), 0.5, 0.0),
        ("VLP-16", Lidar::vlp16(), 1.0, 0.0),
        ("Mid-360", Lidar::mid360(), 0.7, 0.45),
        ("HDL-32E", Lidar::hdl32e(), 1.0, 0.0),
        ("OS1-128", Lidar::narrow128(), 1.0, 0.0),
        ("HDL-64E", Lidar::hdl64e(), 1.7, 0.0),
    ];
    for (name, lidar, height, pitch) in lidars {
        let is_found = |&width: &f32| {
            let (half, wide) = (width / 2.0, [-40.0, 40.0]);
            let parts = [
                ([-50.0, 0.0], wide),
                ([width, 40.0], wide),
                ([0.0, width], [-40.0, -half]),
                ([0.0, width], [half, 40.0]),
            ];
            let scene = parts
                .into_iter()
                .fold(Scene::flat(), |scene, (x, y)| slab(scene, x, y, DECK));
            let mut robot = Robot {
                pitch,
                ..Robot::new(lidar.clone(), height, |_| {})
            };
            steps(-7.0, -1.5, 0.1).for_each(|x| robot.look(&scene, [x, DECK.into()], 0.0));
            robot.area([-0.2, 0.3], 0.0).contains(&Grid::BLOCKED)
        };
        let smallest = [1.0, 0.8, 0.6, 0.5, 0.4, 0.3, 0.2]
            .into_iter()
            .take_while(is_found)
            .last();
        println!(
            "{name} at {height} m: {:.1} m",
            smallest.expect("a meter-wide hole is found")
        );
    }
}

#[test]
fn any_points_poses_and_sizes_give_a_grid_and_objects() {
    let rng = &mut Pcg64::seed_from_u64(0);
    let street: Vec<[f32; 3]> = scan(&yard(), &parked(), 0.1).scan.points().collect();
    for [grid_size, grid_resolution] in [
        [1.0, 1.0],
        [2.5, 0.01],
        [33.3, 0.7],
        [400.0, 1.0],
        [40.0, 0.1],
    ] {
        let settings = Settings {
            grid_size,
            grid_resolution,
            ..Settings::default()
        };
        let mut labeler = spinlabel::Labeler::new(settings).unwrap();
        for _ in 0..12 {
            let scale = [1e-4, 1.0, 1.0, 3.0, 1e3][rng.random_range(0..5)];
            let mut points: Vec<_> = street
                .iter()
                .map(|point| point.map(|it| it * scale))
                .collect();
            points.truncate([0, 1, 17, usize::MAX, usize::MAX][rng.random_range(0..5)]);
            points.extend([[0.0, 0.0, 2.0], [f32::MAX; 3], [1e-30, 0.0, -1.0]]);
            let reach = [0.1, 30.0, 1e8][rng.random_range(0..3)];
            let start = [(); 3].map(|()| rng.random_range(-reach..reach));
            let labeled = labeler.label_at(&points, &Drive { start, ..parked() }.pose(0.0));
            let grid = labeler.grid();
            assert_eq!(grid.cells.len(), grid.side * grid.side);
            assert!(grid.origin.as_flattened().iter().all(|it| it.is_finite()));
            assert!(
                labeler
                    .objects()
                    .iter()
                    .flat_map(|it| it.velocity)
                    .all(f64::is_finite)
            );
            assert_eq!(
                labeler.instances().len(),
                labeled.map_or(0, |it| it.labels.len())
            );
        }
    }
}
