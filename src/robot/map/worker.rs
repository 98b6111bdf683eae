//! Adds a scan to the cells on another thread, while the next is read and labeled.

use super::View;
use super::cells::Cells;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{JoinHandle, spawn};

pub struct Worker {
    views: SyncSender<View>,
    /// Each view comes back for its buffers, with the size of the map.
    done: Receiver<(View, usize)>,
    thread: JoinHandle<Cells>,
    /// How many points the map had when it was last heard of.
    pub size: usize,
}

impl Worker {
    pub fn new(mut cells: Cells) -> Self {
        let ((views, waiting), (finished, done)) = (sync_channel::<View>(1), channel());
        let thread = spawn(move || {
            for mut view in waiting {
                cells.add(&mut view);
                // Nobody listens once the map is given up.
                let _ = finished.send((view, cells.size()));
            }
            cells
        });
        Self {
            views,
            done,
            thread,
            size: 0,
        }
    }

    /// A view to fill.
    pub fn spare(&mut self) -> View {
        let (view, size) = self.done.try_recv().unwrap_or_default();
        self.size = self.size.max(size);
        view
    }

    pub fn add(&self, view: View) {
        // It fails only if the thread has panicked, which `finish` passes on.
        let _ = self.views.send(view);
    }

    pub fn finish(self) -> Cells {
        drop(self.views);
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
