//! Generated nonsense. `SPINLABEL_FUZZ_CASES` sets how many clouds, each with poses of its own.

use crate::drivers::drivers;
use crate::rig::*;
use rand::prelude::*;
use rand_pcg::Pcg32;
use spinlabel::cloud::Datatype::*;
use spinlabel::cloud::{Cloud, Header};
use spinlabel::engine::{Convention, Engine, Pose, Transform};
use spinlabel::simulate::Lidar;

const FRAMES: [&str; 7] = ["velodyne", "base_link", "odom", "", "/", "imu_ned", "earth"];
const FIELDS: [&str; 9] = ["x", "Y", "z", "time", "t", "time_sec", "label", "rgb", ""];
const NUMBERS: [f64; 12] = [
    0.0,
    1.0,
    -1.0,
    1e-40,
    6.37e6,
    9e8,
    1e30,
    -3e38,
    1e300,
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
];
const SIZES: [u32; 9] = [0, 1, 3, 12, 22, 65_536, 1 << 24, 1 << 31, u32::MAX];

struct Vandal(Pcg32);

impl Vandal {
    fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    /// Most values stay sound, so that the damage gets past the first check.
    fn maybe<T: Copy>(&mut self, value: &mut T, choices: &[T]) {
        if self.0.random_ratio(1, 20) {
            *value = self.any(choices);
        }
    }

    fn name(&mut self, name: &mut String, choices: &[&str]) {
        if self.0.random_ratio(1, 20) {
            *name = self.any(choices).into();
        }
    }

    fn header(&mut self, header: &mut Header) {
        self.maybe(&mut header.stamp, &[0, -1, i64::MIN, i64::MAX, EPOCH]);
        self.name(&mut header.frame_id, &FRAMES);
    }

    fn cloud(&mut self, cloud: &mut Cloud) {
        self.header(&mut cloud.header);
        for _ in 0..self.any(&[0, 1, 10, 1000]) {
            let at = self.0.random_range(0..cloud.data.len() - 4) / 2 * 2;
            let noise = self.0.random();
            let odd = (self.any(&NUMBERS) as f32).to_le_bytes();
            cloud.data[at..at + 4].copy_from_slice(&self.any(&[noise, odd]));
        }
        for size in [
            &mut cloud.width,
            &mut cloud.height,
            &mut cloud.point_step,
            &mut cloud.row_step,
        ] {
            self.maybe(size, &SIZES);
        }
        self.maybe(&mut cloud.is_bigendian, &[true]);
        for field in &mut cloud.fields {
            self.name(&mut field.name, &FIELDS);
            self.maybe(
                &mut field.datatype,
                &[I8, U8, I16, U16, I32, U32, F32, F64, I64, U64],
            );
            let size = self.any(&[0, 1]);
            self.maybe([&mut field.offset, &mut field.count][size], &SIZES);
        }
        let mut length = cloud.data.len();
        self.maybe(&mut length, &[0, 1, 12, 22, 100_000]);
        cloud.data.resize(length, 1);
    }

    fn pose(&mut self, mut pose: Pose) -> Pose {
        self.header(&mut pose.header);
        let vectors = pose
            .position
            .iter_mut()
            .chain(&mut pose.acceleration)
            .flatten();
        vectors
            .chain(&mut pose.orientation)
            .for_each(|value| self.maybe(value, &NUMBERS));
        pose.child_frame
            .iter_mut()
            .for_each(|frame| self.name(frame, &FRAMES));
        pose
    }

    fn transform(&mut self, time: f64) -> Transform {
        let mut transform = transform(
            time,
            self.any(&FRAMES),
            self.any(&FRAMES),
            swerving().at(time),
        );
        self.header(&mut transform.header);
        let values = transform
            .translation
            .iter_mut()
            .chain(&mut transform.rotation);
        values.for_each(|value| self.maybe(value, &NUMBERS));
        transform
    }

    fn engine(&mut self) -> Engine {
        engine_with(|settings| {
            settings.history = self.any(&[0, 0, 2]);
            settings.fixed_frame = self.any(&["", "", "odom"]).into();
            settings.pose_convention = self.any(&[Convention::Auto, Convention::Ned]);
            settings.firing_order_times = self.0.random();
            settings.body_max = [self.any(&[0.0, 3.0]); 3];
        })
    }
}

#[test]
fn no_cloud_pose_or_transform_makes_the_engine_panic_or_lose_count() {
    let cases = std::env::var("SPINLABEL_FUZZ_CASES").map_or(1000, |cases| cases.parse().unwrap());
    let seen = Lidar {
        firings: 24,
        ..Lidar::vlp16()
    }
    .scan(&yard(), &swerving(), 0.0);
    let sound: Vec<_> = drivers()
        .iter()
        .map(|driver| driver.write(&seen).0)
        .collect();
    let mut vandal = Vandal(Pcg32::seed_from_u64(3));
    let (mut labeled, mut refused) = (0, 0);
    for _ in 0..cases / 50 {
        let (mut engine, is_imu) = (vandal.engine(), vandal.0.random());
        for step in 1..=50 {
            let time = f64::from(step) / 10.0;
            for time in [time - 0.05, time] {
                let pose = swerving().at(time);
                engine.push_pose(vandal.pose(if is_imu {
                    imu(time, pose, "velodyne")
                } else {
                    odometry(time, pose)
                }));
            }
            engine.push_transform(vandal.transform(time), vandal.0.random());
            let mut cloud = Cloud {
                header: header(time, "velodyne"),
                ..sound.choose(&mut vandal.0).unwrap().clone()
            };
            vandal.cloud(&mut cloud);
            engine.push_cloud(cloud);
            while let Some(result) = if step == 50 {
                engine.flush()
            } else {
                engine.next_labeled()
            } {
                let Ok(mut result) = result else {
                    refused += 1;
                    continue;
                };
                labeled += 1;
                let measured = result.level_scan().x.iter().filter(|x| !x.is_nan()).count();
                let noise = result
                    .labels()
                    .label
                    .iter()
                    .filter(|&&label| label == spinlabel::simulate::NOISE)
                    .count();
                assert_eq!(
                    result.ground().len() + result.obstacles().len() + noise,
                    measured
                );
                assert_eq!(result.cloud().len(), result.labels().label.len());
                let window = vandal.0.random_ratio(1, 4).then(|| result.registered());
                for output in [result.cloud(), result.autoware()]
                    .into_iter()
                    .chain(window)
                {
                    assert_eq!(output.data.len(), output.len() * output.point_step as usize);
                }
            }
        }
    }
    println!("{labeled} clouds labeled, {refused} refused");
    assert!(labeled + refused == cases / 50 * 50 && labeled.min(refused) > cases / 5);
}
