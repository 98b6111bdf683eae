//! The things that fill a scene. Each is a list of solids that stands on z = 0 and faces +x.

pub mod barriers;
pub mod buildings;
pub mod clutter;
pub mod people;
pub mod plants;
pub mod poles;
pub mod vehicles;
