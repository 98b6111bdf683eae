//! Progress bars, drawn on a terminal only, and Ctrl-C.

use crate::jobs::Progress;
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub fn bar(what: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% (eta {eta})");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}

/// Runs `work` under a progress bar. Ctrl-C lets it clean up, and a second one ends it at once.
pub fn watch<T>(what: &'static str, work: impl FnOnce(Progress) -> Result<T>) -> Result<T> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let mut handlers = Vec::new();
    for &signal in TERM_SIGNALS {
        handlers.push(flag::register_conditional_default(
            signal,
            is_interrupted.clone(),
        )?);
        handlers.push(flag::register(signal, is_interrupted.clone())?);
    }
    // A closing terminal may send this twice, and `nohup` asks for it to be ignored.
    #[cfg(unix)]
    if !is_ignored(libc::SIGHUP) {
        handlers.push(flag::register(libc::SIGHUP, is_interrupted.clone())?);
    }
    // Once it is handled, a limit on file size is an error like a full disk.
    #[cfg(unix)]
    handlers.push(flag::register(libc::SIGXFSZ, Arc::default())?);
    let bar = bar(what, 1);
    let result = work(&mut |done, total| {
        ensure!(
            !is_interrupted.load(Ordering::Relaxed),
            "interrupted; nothing unfinished is left"
        );
        bar.set_length(total.max(1));
        bar.set_position(done);
        Ok(())
    });
    for handler in handlers {
        signal_hook::low_level::unregister(handler);
    }
    result
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}
