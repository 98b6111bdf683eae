//! An hour's drive with every output, to see that memory stays flat: `cargo bench --bench hour`.

use anyhow::Result;
use spinlabel::cloud::Header;
use spinlabel::engine::{Engine, Pose, Settings};
use spinlabel::internals::jobs::topics::Output;
use spinlabel::simulate::{Drive, Lidar, Place, Scene};

/// One block of a street is simulated, and driven along again and again, ever farther and higher.
const BLOCK: i64 = 100;
const METERS_PER_SCAN: f64 = 0.5;

fn main() -> Result<()> {
    let scene = Scene::generate_level(Place::City, 3)
        .person([0.0, -4.0])
        .moving([0.0, 1.0]);
    let drive = Drive {
        start: [-25.0, 0.0, 3.0],
        speed: 10.0 * METERS_PER_SCAN,
        ..Drive::default()
    };
    let mut clouds: Vec<_> = (0..BLOCK)
        .map(|scan| {
            Lidar::vlp16()
                .scan(&scene, &drive, 0.1 * scan as f64)
                .cloud()
        })
        .collect();
    let settings = Settings {
        instances: true,
        deskew: false,
        ..Settings::default()
    };
    let (mut engine, mut message) = (Engine::new(settings)?, Vec::new());
    for scan in 1..=36_000 {
        let (cloud, stamp) = (&mut clouds[(scan % BLOCK) as usize], scan * 100_000_000);
        cloud.header.stamp = stamp;
        engine.push_pose(Pose {
            header: Header {
                stamp,
                frame_id: "odom".into(),
            },
            child_frame: Some(cloud.header.frame_id.clone()),
            position: Some([1.0, 0.0, 0.01].map(|part| part * METERS_PER_SCAN * scan as f64)),
            orientation: [0.0, 0.0, 0.0, 1.0],
            orientation_valid: true,
            acceleration: None,
        });
        let mut labeled = engine.label(cloud)?;
        for (_, output) in Output::ALL {
            output.encode(&mut labeled, &mut message);
        }
        if scan % 6000 == 0 {
            let status = std::fs::read_to_string("/proc/self/status")?;
            let resident = status.lines().find(|line| line.starts_with("VmRSS"));
            println!(
                "after {} minutes: {}",
                scan / 600,
                resident.unwrap_or_default()
            );
        }
    }
    Ok(())
}
