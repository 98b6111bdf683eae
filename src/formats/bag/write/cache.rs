//! Keeps a growing file out of the page cache.
//!
//! Its pages then serve again for what is written next. Fresh ones are dear in a virtual machine,
//! where writing a scan took 14 ms of processor time without this and 2.5 ms with it.

use std::fs::File;
use std::path::Path;

const STRIDE: usize = 32 << 20;

pub struct Evictor {
    file: File,
    bytes: usize,
}

impl Evictor {
    pub fn new(path: &Path) -> std::io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { file, bytes: 0 })
    }

    /// Now and then starts writing the file back, and frees what has reached the disk.
    pub fn note(&mut self, written: usize) {
        self.bytes += written;
        if self.bytes >= STRIDE {
            self.bytes = 0;
            // It is only advice.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::DontNeed);
        }
    }
}
