//! Memory for scan-sized messages. Allocating it afresh for each scatters the heap, and peak memory
//! then creeps up with the length of the bag.

/// Smaller messages are left to the allocator.
const LARGE: usize = 256 << 10;

/// A buffer that a scan will not outgrow. Room that is never used costs no memory.
pub fn roomy() -> Vec<u8> {
    Vec::with_capacity(8 << 20)
}

/// Large buffers that are done with.
#[derive(Default)]
pub struct Spares(Vec<Vec<u8>>);

impl Spares {
    /// An empty buffer for a message of this size.
    pub fn take(&mut self, size: usize) -> Vec<u8> {
        match size {
            ..LARGE => Vec::new(),
            _ => self.0.pop().unwrap_or_else(roomy),
        }
    }

    pub fn give_back(&mut self, mut buffer: Vec<u8>) {
        if buffer.capacity() >= LARGE {
            buffer.clear();
            self.0.push(buffer);
        }
    }
}
