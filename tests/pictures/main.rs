//! The simulator, the pictures, and the commands made of them.

mod commands;
mod drawing;
mod simulator;
#[path = "../support/mod.rs"]
mod support;

/// A decoded PNG file.
struct Picture {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn decode(file: &[u8]) -> Self {
        let mut reader = png::Decoder::new(std::io::Cursor::new(file))
            .read_info()
            .unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        Self {
            width: reader.next_frame(&mut bytes).unwrap().width as usize,
            pixels: bytes.as_chunks().0.to_vec(),
        }
    }

    fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// Column and row of each pixel of this color, brighter or darker, above the legend.
    fn find(&self, color: [u8; 3]) -> Vec<(usize, usize)> {
        let vector = |color: [u8; 3]| nalgebra::Vector3::from(color.map(f32::from));
        let above_legend = self.pixels[..self.pixels.len() - 80 * self.width]
            .iter()
            .enumerate();
        above_legend
            .filter(|(_, pixel)| **pixel != [0; 3] && vector(**pixel).angle(&vector(color)) < 0.02)
            .map(|(index, _)| (index % self.width, index / self.width))
            .collect()
    }
}
