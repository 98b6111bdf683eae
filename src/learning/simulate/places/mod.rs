//! Scenes drawn from a seed.

mod country;
mod indoors;
mod site;
mod town;

use super::Scene;
use super::dice::Dice;
use site::Site;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Houses behind front gardens.
    Residential,
    /// Tall blocks along the sidewalks.
    City,
    CarPark,
    Highway,
    /// A road through woods and meadows.
    Country,
    /// A trail over rough slopes.
    OffRoad,
    Indoors,
}

impl Place {
    pub const ALL: [Self; 7] = [
        Self::Residential,
        Self::City,
        Self::CarPark,
        Self::Highway,
        Self::Country,
        Self::OffRoad,
        Self::Indoors,
    ];
}

impl Scene {
    /// A place about the origin, whose road runs along the x axis. Anything may stand on that
    /// road: see [`Scene::clear_around`] and [`Scene::ground_height`].
    pub fn generate(place: Place, seed: u64) -> Self {
        let mut site = Site::new(Dice::new(seed));
        if place != Place::Indoors {
            site.relief(place == Place::OffRoad);
        }
        site.build(place)
    }

    /// The same with a straight road, level to within its camber, which a [`super::Drive`] can follow.
    pub fn generate_level(place: Place, seed: u64) -> Self {
        Site::new(Dice::new(seed)).build(place)
    }
}

impl Site {
    fn build(mut self, place: Place) -> Scene {
        match place {
            Place::Residential => self.town(0.12),
            Place::City => self.town(0.85),
            Place::CarPark => self.car_park(),
            Place::Highway => self.highway(),
            Place::Country => self.country(),
            Place::OffRoad => self.off_road(),
            Place::Indoors => self.indoors(),
        }
        self.scene
    }
}
