//! Room that is held back on the disk, as even deleting needs some: every change goes through the write-ahead log.
//!
//! While there is room, a file holds the reserve against other programs. When the disk runs low the file gives it up,
//! and only new content is refused. So deletes, expiry, sign-ins and deliveries go on, and can end the shortage.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crossbeam_channel::{Receiver, Sender};
use rustix::fs::{FallocateFlags, fallocate, fstatvfs};

use super::Folder;
use crate::base::error::Result;

/// What the write-ahead log holds before a checkpoint, and so the most by which one grows the database.
const MOST_BYTES: u64 = 16 << 20;
/// Given up only at a start, which needs it for the index of the write-ahead log.
const LAST_BYTES: u64 = 128 << 10;

pub struct Reserve {
    file: File,
    database: PathBuf,
    size: u64,
    held: AtomicU64,
    was_low: AtomicBool,
    shortages: (Sender<()>, Receiver<()>),
}

impl Reserve {
    pub(super) fn open(folder: &Folder) -> Result<Self> {
        let file = File::options().create(true).write(true).truncate(true).open(folder.path().join("cairn.reserve"))?;
        let disk = fstatvfs(&file).map_err(std::io::Error::from)?;
        Ok(Self {
            file,
            database: folder.database(),
            size: MOST_BYTES.min(disk.f_blocks.saturating_mul(disk.f_frsize) / 16),
            held: AtomicU64::new(0),
            was_low: AtomicBool::new(false),
            shortages: crossbeam_channel::bounded(1),
        })
    }

    /// How many pages the write-ahead log may gather, for a checkpoint to fit in the reserve.
    pub(super) fn log_pages(&self) -> u64 {
        (self.size / 4096).clamp(64, 4000)
    }

    /// The bytes that are left on the disk, beside the reserve.
    pub fn free_on_disk(&self) -> Option<u64> {
        fstatvfs(&self.file).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    /// Hears of each commit that finds the disk too full.
    pub fn shortages(&self) -> &Receiver<()> {
        &self.shortages.1
    }

    /// Takes the reserve, as at a start or once there is room again.
    pub(super) fn take(&self) {
        self.hold(if self.is_low() { LAST_BYTES } else { self.size });
    }

    /// Looks at the disk before a commit, and says whether it has room for new content.
    pub(super) fn has_room(&self) -> bool {
        let mut is_low = self.is_low();
        if is_low {
            self.hold(LAST_BYTES);
            // The log may be what took the room, as after an upload that did not fit.
            super::checkpoint::empty_log(&self.database).ok();
            is_low = self.is_low();
            self.take();
            self.shortages.0.try_send(()).ok();
        }
        match (self.was_low.swap(is_low, Relaxed), is_low) {
            (false, true) => {
                log::error!("the disk is full, so new content is refused; delete artifacts or other files")
            }
            (true, false) => {
                self.take();
                log::info!("the disk has room again");
            }
            _ => {}
        }
        !is_low
    }

    /// Whether the disk is too full for new content.
    pub fn is_low(&self) -> bool {
        self.free_on_disk().is_some_and(|free| free.saturating_add(self.held.load(Relaxed)) < 2 * self.size)
    }

    /// Some file systems cannot set room aside, so what is held is read back.
    fn hold(&self, bytes: u64) {
        self.file.set_len(bytes).ok();
        fallocate(&self.file, FallocateFlags::empty(), 0, bytes).ok();
        self.held.store(self.file.metadata().map_or(0, |file| file.blocks() * 512), Relaxed);
    }
}
