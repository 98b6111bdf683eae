//! Cuts small free-standing objects out of scans and pastes them into others.

use super::example::{Example, OBSTACLE, Point};
use crate::model::UNLABELED;
use nalgebra::{Rotation3, Vector2, Vector3};
use rand::{Rng, RngExt};
use rustc_hash::FxHashMap;
use std::f32::consts::TAU;

/// Points of one class in touching squares of this width are one object. In meters.
const SQUARE: f32 = 0.4;
const MAX_RADIUS: f32 = 3.2;
const MAX_RANGE: f32 = 35.0;
const MIN_POINTS: usize = 40;

pub struct Object {
    pub label: u8,
    points: Vec<Point>,
    center: Vector2<f32>,
    radius: f32,
    ground_height: f32,
}

/// What lies at each square meter of a scan.
pub struct Floor(FxHashMap<[i32; 2], Square>);

#[derive(Default)]
struct Square {
    ground_points: f32,
    height_sum: f32,
    lowest_obstacle: Option<f32>,
}

fn square(at: Vector2<f32>, width: f32) -> [i32; 2] {
    at.map(|coordinate| (coordinate / width).floor() as i32)
        .into()
}

impl Floor {
    pub fn of(example: &Example, ground: u8) -> Self {
        let mut squares = FxHashMap::<_, Square>::default();
        for point in &example.0 {
            let square = squares.entry(square(point.at.xy(), 1.0)).or_default();
            if point.label == ground {
                square.ground_points += 1.0;
                square.height_sum += point.at.z;
            } else {
                square.lowest_obstacle = Some(
                    square
                        .lowest_obstacle
                        .map_or(point.at.z, |z| z.min(point.at.z)),
                );
            }
        }
        Self(squares)
    }

    fn within(&self, center: Vector2<f32>, radius: f32) -> impl Iterator<Item = &Square> {
        let [low, high] = [-radius, radius].map(|offset| square(center.add_scalar(offset), 1.0));
        (low[0]..=high[0])
            .flat_map(move |x| (low[1]..=high[1]).filter_map(move |y| self.0.get(&[x, y])))
    }

    fn height(&self, center: Vector2<f32>, radius: f32) -> Option<f32> {
        let add =
            |(sum, count), square: &Square| (sum + square.height_sum, count + square.ground_points);
        let (sum, count) = self.within(center, radius).fold((0.0, 0.0), add);
        (count >= 3.0).then(|| sum / count)
    }
}

impl Object {
    /// Every compact group of one class that stands on visible ground.
    pub fn find_all(example: &Example, ground: u8) -> Vec<Self> {
        let floor = Floor::of(example, ground);
        let mut squares = std::collections::BTreeMap::<_, Vec<Point>>::new();
        for point in example
            .0
            .iter()
            .filter(|point| ![UNLABELED, OBSTACLE, ground].contains(&point.label))
        {
            squares
                .entry((point.label, square(point.at.xy(), SQUARE)))
                .or_default()
                .push(*point);
        }
        let mut objects = Vec::new();
        while let Some(((label, start), mut points)) = squares.pop_first() {
            let mut frontier = vec![start];
            while let Some([x, y]) = frontier.pop() {
                for neighbor in (0..9).map(|index| [x + index / 3 - 1, y + index % 3 - 1]) {
                    if let Some(more) = squares.remove(&(label, neighbor)) {
                        points.extend(more);
                        frontier.push(neighbor);
                    }
                }
            }
            objects.extend(Self::standing(label, points, &floor));
        }
        objects
    }

    fn standing(label: u8, points: Vec<Point>, floor: &Floor) -> Option<Self> {
        let center = points
            .iter()
            .map(|point| point.at.xy())
            .sum::<Vector2<f32>>()
            / points.len() as f32;
        let radius = points
            .iter()
            .map(|point| (point.at.xy() - center).norm())
            .fold(0.0, f32::max);
        let is_clear = points.len() >= MIN_POINTS
            && radius < MAX_RADIUS
            && (radius + 1.0..MAX_RANGE).contains(&center.norm());
        let ground_height = is_clear.then(|| floor.height(center, radius + 0.3))??;
        let stands = points.iter().any(|point| point.at.z < ground_height + 0.4);
        stands.then_some(Self {
            label,
            points,
            center,
            radius,
            ground_height,
        })
    }

    /// The object's points on free ground. It is only turned about the sensor, which keeps its
    /// density and the side that is seen right.
    pub fn place(&self, floor: &Floor, rng: &mut impl Rng) -> Option<Vec<Point>> {
        (0..12).find_map(|_| {
            let turn = Rotation3::new(Vector3::z() * rng.random_range(0.0..TAU));
            let center = (turn * self.center.push(0.0)).xy();
            let height = floor.height(center, self.radius)?;
            let is_free = |square: &Square| square.lowest_obstacle.is_none_or(|z| z > height + 2.0);
            let lift = Vector3::z() * (height - self.ground_height);
            let moved = |point: &Point| Point {
                at: turn * point.at + lift,
                ..*point
            };
            floor
                .within(center, 0.5 * self.radius)
                .all(is_free)
                .then(|| self.points.iter().map(moved).collect())
        })
    }
}

/// Adds points to a scan and removes what they hide.
pub fn paste(example: &mut Example, pasted: Vec<Point>) {
    let direction = |point: &Point| {
        let range = point.at.xy().norm();
        // Sines of about half a degree; each axis's is the finer where the other's is flat.
        (
            [point.at.x, point.at.y, point.at.z]
                .map(|coordinate| (coordinate / range * 100.0).floor() as i16),
            range,
        )
    };
    let shadow: FxHashMap<_, _> = pasted.iter().map(direction).collect();
    example.0.retain(|point| {
        let (direction, range) = direction(point);
        shadow.get(&direction).is_none_or(|&nearer| range < nearer)
    });
    example.0.extend(pasted);
}
