//! LZF, the compression of PCD files. `pcd-rs` keeps its own private, and the `lzf` crate is
//! deprecated.
//!
//! A control byte below 32 announces that many literal bytes plus one. Any other holds, with the
//! one or two bytes after it, the length and distance of a copy from earlier output.

const MAX_LITERALS: usize = 32;
const MAX_DISTANCE: usize = 8192;
const MAX_COPY: usize = 264;

/// `None` unless the input is well formed and gives exactly `size` bytes.
pub fn decompress(mut input: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(size.min(input.len() * 4));
    let next = |input: &mut &[u8]| input.split_off_first().map(|&byte| usize::from(byte));
    while let Some(control) = next(&mut input) {
        if control < MAX_LITERALS {
            output.extend(input.split_off(..control + 1)?);
        } else {
            let extra = if control >> 5 == 7 {
                next(&mut input)?
            } else {
                0
            };
            let distance = ((control & 31) << 8) + next(&mut input)? + 1;
            let start = output.len().checked_sub(distance)?;
            let end = output.len() + (control >> 5) + extra + 2;
            // A copy may overlap its own output, which repeats the pattern.
            while output.len() < end {
                output.extend_from_within(start..output.len().min(start + end - output.len()));
            }
        }
        if output.len() > size {
            return None;
        }
    }
    (output.len() == size).then_some(output)
}

pub fn compress(input: &[u8]) -> Vec<u8> {
    let mut output = Vec::with_capacity(input.len());
    let write_literals = |output: &mut Vec<u8>, literals: &[u8]| {
        for run in literals.chunks(MAX_LITERALS) {
            output.push(run.len() as u8 - 1);
            output.extend(run);
        }
    };
    let mut last_seen = vec![0; 1 << 14];
    let (mut written, mut at) = (0, 0);
    while let Some(&[a, b, c]) = input[at..].first_chunk() {
        let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 18;
        let earlier = std::mem::replace(&mut last_seen[hash as usize], at);
        if !(1..=MAX_DISTANCE).contains(&(at - earlier)) || input[earlier..][..3] != [a, b, c] {
            at += 1;
            continue;
        }
        let pairs = input[earlier..].iter().zip(&input[at..]).take(MAX_COPY);
        let length = pairs.take_while(|(a, b)| a == b).count();
        write_literals(&mut output, &input[written..at]);
        let (distance, code) = (at - earlier - 1, length - 2);
        output.push((code.min(7) << 5 | distance >> 8) as u8);
        output.extend(code.checked_sub(7).map(|extra| extra as u8));
        output.push(distance as u8);
        at += length;
        written = at;
    }
    write_literals(&mut output, &input[written..]);
    output
}
