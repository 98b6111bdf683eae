//! The primitives of CDR and of ROS 1, which differ only in alignment and in how strings end.

use super::{Encoding, NANOSECONDS};
use crate::robot::stamp::Stamp;
use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;

/// CDR opens with four bytes that name its byte order; alignment counts from their end.
pub const CDR_PREAMBLE: [u8; 4] = [0, 1, 0, 0];

const MAX_STRING_BYTES: usize = 4096;

pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    big_endian: bool,
    pub encoding: Encoding,
}

impl<'a> Reader<'a> {
    pub fn new(encoding: Encoding, bytes: &'a [u8]) -> Result<Self> {
        let (position, big_endian) = match (encoding, bytes) {
            (Encoding::Ros1, _) => (0, false),
            (Encoding::Cdr, [0, order @ (0 | 1), _, _, ..]) => (CDR_PREAMBLE.len(), *order == 0),
            (Encoding::Cdr, _) => bail!("it does not open as plain CDR does"),
        };
        Ok(Self {
            bytes,
            position,
            big_endian,
            encoding,
        })
    }

    fn advance(&mut self, count: usize) -> Result<Range<usize>> {
        let (start, size) = (self.position, self.bytes.len());
        let end = start.checked_add(count).filter(|&end| end <= size);
        self.position = end.with_context(|| format!("it is cut short at {size} bytes"))?;
        Ok(start..self.position)
    }

    /// The bytes of the next number, least significant first.
    fn number<const SIZE: usize>(&mut self) -> Result<[u8; SIZE]> {
        if self.encoding == Encoding::Cdr {
            let offset = self.position - CDR_PREAMBLE.len();
            self.advance(offset.next_multiple_of(SIZE) - offset)?;
        }
        let mut number: [u8; SIZE] = self.bytes[self.advance(SIZE)?].try_into()?;
        if self.big_endian {
            number.reverse();
        }
        Ok(number)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.number().map(u8::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.number().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.number().map(u64::from_le_bytes)
    }

    pub fn time(&mut self) -> Result<Stamp> {
        let seconds = match self.encoding {
            Encoding::Cdr => i64::from(self.u32()?.cast_signed()),
            Encoding::Ros1 => i64::from(self.u32()?),
        };
        Ok(seconds * NANOSECONDS + i64::from(self.u32()?))
    }

    /// An array of a fixed number of bytes.
    pub fn bytes<const COUNT: usize>(&mut self) -> Result<&'a [u8; COUNT]> {
        Ok(self.bytes[self.advance(COUNT)?].try_into()?)
    }

    pub fn f64s<const COUNT: usize>(&mut self) -> Result<[f64; COUNT]> {
        let mut values = [0.0; COUNT];
        for value in &mut values {
            *value = f64::from_le_bytes(self.number()?);
        }
        Ok(values)
    }

    /// Where the next byte array lies in the message.
    pub fn byte_array(&mut self) -> Result<Range<usize>> {
        let count = self.u32()?;
        self.advance(count as usize)
    }

    pub fn string(&mut self) -> Result<String> {
        let text = &self.bytes[self.byte_array()?];
        ensure!(
            text.len() <= MAX_STRING_BYTES,
            "it has a name of {} bytes; the limit is {MAX_STRING_BYTES}",
            text.len()
        );
        // CDR ends a string with a zero, and no DDS can send one that holds a zero.
        let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    pub fn sequence<T>(
        &mut self,
        what: &str,
        limit: u32,
        element: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = self.u32()?;
        ensure!(
            count <= limit,
            "it has {count} {what}; the limit is {limit}"
        );
        (0..count).map(|_| element(self)).collect()
    }
}
