//! What the server holds when it has nothing to do.

use std::fs;
use std::time::Duration;

use crate::faults::Faults;
use crate::support::Process;

/// Longer than a spare thread or an inner socket stays.
const REST: Duration = Duration::from_secs(13);

#[derive(Debug)]
pub struct Resources {
    memory_mb: u64,
    threads: u64,
    descriptors: u64,
    log_mb: u64,
}

impl Resources {
    fn of(server: &Process, faults: &Faults) -> Self {
        Self {
            memory_mb: server.status("RssAnon").unwrap() / 1024,
            threads: server.status("Threads").unwrap(),
            descriptors: fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap().count() as u64,
            log_mb: faults.data_folder().join("cairn.db-wal").metadata().unwrap().len() >> 20,
        }
    }

    pub fn at_rest(server: &Process, faults: &Faults) -> Self {
        std::thread::sleep(REST);
        let resources = Self::of(server, faults);
        println!("  at rest: {resources:?}");
        resources
    }

    /// The slack is for what is bounded and may have been less full before: caches, the read pool, idle connections,
    /// the four threads that tiny_http may keep, and the write-ahead log, which is reused at up to 17 MiB.
    /// A tiny_http that was replaced keeps its threads for two minutes.
    pub fn return_to(baseline: &Self, server: &Process, faults: &Faults) {
        let is_back = |now: &Self| {
            now.memory_mb <= baseline.memory_mb + 64
                && now.threads <= baseline.threads + 4
                && now.descriptors <= baseline.descriptors + 24
                && now.log_mb <= 17
        };
        let returned = (0..12).map(|_| Self::at_rest(server, faults)).any(|now| is_back(&now));
        assert!(returned, "the server holds more than before the faults");
    }
}
