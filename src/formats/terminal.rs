//! Text on its way to a terminal. It quotes the names of files, topics and frames.

/// With each control character but line feed and tab spelled out, in a way that JSON reads too.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() && !"\n\t".contains(character) {
            true => printable += &format!("\\u{:04x}", u32::from(character)),
            false => printable.push(character),
        }
    }
    printable
}
