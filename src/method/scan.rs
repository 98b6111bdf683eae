//! Points as the stages between decoding and encoding see them.

/// The points of one scan in meters, one array per coordinate.
///
/// A point that is not a measurement has NaN coordinates, so that indices stay those of the cloud.
#[derive(Debug, Default)]
pub struct Scan {
    pub x: Vec<f32>,
    pub y: Vec<f32>,
    pub z: Vec<f32>,
    /// On the sensor's own scale; empty unless the model uses it.
    pub intensity: Vec<f32>,
}

impl Scan {
    pub fn len(&self) -> usize {
        self.x.len()
    }

    pub fn is_empty(&self) -> bool {
        self.x.is_empty()
    }

    pub fn point(&self, index: usize) -> [f32; 3] {
        [self.x[index], self.y[index], self.z[index]]
    }

    /// The points with these indices.
    pub(crate) fn select(&self, indices: &[u32]) -> Self {
        let pick = |values: &[f32]| {
            indices
                .iter()
                .filter_map(|&i| values.get(i as usize))
                .copied()
                .collect()
        };
        Self {
            x: pick(&self.x),
            y: pick(&self.y),
            z: pick(&self.z),
            intensity: pick(&self.intensity),
        }
    }

    pub fn points(&self) -> impl ExactSizeIterator<Item = [f32; 3]> + Clone + '_ {
        (self.x.iter().zip(&self.y).zip(&self.z)).map(|((&x, &y), &z)| [x, y, z])
    }

    /// Makes a point no measurement.
    pub(crate) fn miss(&mut self, index: usize) {
        [self.x[index], self.y[index], self.z[index]] = [f32::NAN; 3];
    }

    pub fn push(&mut self, [x, y, z]: [f32; 3]) {
        self.x.push(x);
        self.y.push(y);
        self.z.push(z);
    }
}

// Deriving it would allocate anew in `clone_from`.
impl Clone for Scan {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.x.clone_from(&source.x);
        self.y.clone_from(&source.y);
        self.z.clone_from(&source.z);
        self.intensity.clone_from(&source.intensity);
    }
}

impl FromIterator<[f32; 3]> for Scan {
    fn from_iter<I: IntoIterator<Item = [f32; 3]>>(points: I) -> Self {
        let mut scan = Self::default();
        points.into_iter().for_each(|point| scan.push(point));
        scan
    }
}
