//! Messages that are late, stale, on another clock, or too many.

use crate::rig::*;
use spinlabel::cloud::Cloud;
use spinlabel::engine::{Engine, MAX_QUEUE, Pose, UpSource};

fn cloud(time: f64) -> Cloud {
    scan(&yard(), &swerving(), time).cloud()
}

fn pose(time: f64) -> Pose {
    odometry(time, swerving().at(time))
}

/// Plays 0.6 s in the order of arrival, and returns each labeled cloud and window.
fn play(engine: &mut Engine, cloud_delay: f64, pose_delay: f64) -> Vec<[Cloud; 2]> {
    let mut results = Vec::new();
    for now in ticks(-0.1, 1.0) {
        if (-0.1001..0.6001).contains(&(now - pose_delay)) {
            engine.push_pose(pose(now - pose_delay));
        }
        for tenth in
            (0..6).filter(|&tenth| (f64::from(tenth) / 10.0 + cloud_delay - now).abs() < 1e-6)
        {
            engine.push_cloud(cloud(f64::from(tenth) / 10.0));
        }
        while let Some(labeled) = engine.next_labeled() {
            let mut labeled = labeled.unwrap();
            results.push([labeled.cloud(), labeled.registered()]);
            assert!(engine.status().deskewed);
        }
    }
    results
}

#[test]
fn only_stamps_count_and_not_the_time_of_arrival() {
    let on_time = play(&mut engine(), 0.0, 0.0);
    assert!(
        on_time
            .iter()
            .map(|[cloud, _]| cloud.header.stamp)
            .eq((0..6).map(|i| stamp(f64::from(i) / 10.0)))
    );
    assert!(play(&mut engine(), 0.3, 0.0) == on_time);
    assert!(play(&mut engine(), 0.0, 0.15) == on_time);
}

#[test]
fn a_recording_played_in_a_loop_gives_the_same_again() {
    for pose_delay in [0.0, 0.15] {
        let mut engine = engine_with(|settings| settings.history = 2);
        let first = play(&mut engine, 0.0, pose_delay);
        assert!(first.len() == 6 && play(&mut engine, 0.0, pose_delay) == first);
    }
}

#[test]
fn a_pose_that_never_comes_is_awaited_for_a_bounded_time() {
    let mut engine = engine();
    feed(&mut engine, 0.0, pose);
    for (time, is_released) in [(0.1, false), (0.2, false), (0.31, true)] {
        engine.push_cloud(cloud(time));
        assert_eq!(engine.next_labeled().is_some(), is_released);
    }
    assert!((engine.status().pose_age.unwrap() - 0.1).abs() < 1e-3);
    while engine.flush().is_some() {}
    engine.push_cloud(cloud(1.0));
    assert!(engine.next_labeled().is_some());
    assert_notice(&engine, &["stale"]);
    assert_eq!(engine.status().up_source, UpSource::Scan);
    feed(&mut engine, 1.1, pose);
    engine.label(&cloud(1.1)).unwrap();
    assert_eq!(
        (engine.status().up_source, notices(&engine).len()),
        (UpSource::Ins, 0)
    );
}

#[test]
fn with_no_ins_only_the_first_cloud_waits() {
    let mut expecting = engine();
    expecting.push_cloud(cloud(0.0));
    assert!(expecting.next_labeled().is_none() && expecting.flush().is_some());
    for mut engine in [
        expecting,
        engine_with(|settings| settings.pose_topic.clear()),
    ] {
        engine.push_cloud(cloud(0.1));
        assert!(engine.next_labeled().is_some());
    }
}

#[test]
fn two_clocks_are_both_named_and_no_scan_is_held_back() {
    let mut engine = engine();
    for step in 0..3 {
        let (time, mut cloud) = (f64::from(step) / 10.0, cloud(0.0));
        feed(&mut engine, time, pose);
        cloud.header.stamp = 221_000_000_000 + stamp(time) - EPOCH;
        engine.push_cloud(cloud);
        assert!(engine.next_labeled().unwrap().is_ok());
        assert_notice(
            &engine,
            &[
                "clock reads 221.",
                "clock 1700000000.",
                "estimated from the scan",
            ],
        );
    }
}

#[test]
fn slivers_at_packet_rate_leave_no_backlog_and_name_cut_angle() {
    let (whole, mut engine, mut labeled) = (cloud(0.0), engine(), 0);
    feed(&mut engine, 0.0, pose);
    for (index, data) in whole
        .data
        .chunks_exact(384 * 22)
        .cycle()
        .take(200)
        .enumerate()
    {
        let header = header(index as f64 / 1808.0, "velodyne");
        engine.push_cloud(Cloud {
            header,
            height: 12,
            data: data.into(),
            ..whole.clone()
        });
        while let Some(result) = engine.next_labeled() {
            labeled += usize::from(result.is_ok());
        }
        assert!(engine.waiting() <= MAX_QUEUE / 2);
    }
    assert_eq!(labeled + engine.waiting(), 200);
    assert_notice(&engine, &["384 points", "cut_angle"]);
}

#[test]
fn clouds_that_nobody_collects_are_dropped_and_counted() {
    let mut engine = engine();
    (0..MAX_QUEUE + 5).for_each(|_| engine.push_cloud(Cloud::default()));
    assert_eq!((engine.waiting(), engine.status().dropped), (MAX_QUEUE, 5));
}
