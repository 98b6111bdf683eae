//! Progress bars, drawn on a terminal only.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(what: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% (eta {eta})");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}
