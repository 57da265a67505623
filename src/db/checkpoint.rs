//! Moves the write-ahead log into the database file.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use super::{Query, connect};
use crate::base::error::Result;

/// Writers are held up meanwhile.
const WAIT_FOR_READERS: Duration = Duration::from_millis(20);
const WAIT_FOR_ANOTHER_CHECKPOINT: Duration = Duration::from_millis(500);

/// Says whether the log is now empty.
pub fn empty_log(file: &Path) -> Result<bool> {
    let connection = connect(file, OpenFlags::empty())?;
    connection.busy_timeout(WAIT_FOR_READERS)?;
    let deadline = Instant::now() + WAIT_FOR_ANOTHER_CHECKPOINT;
    loop {
        // This does the copying while writers go on.
        run(&connection, "PASSIVE")?;
        match run(&connection, "TRUNCATE")? {
            // The writer makes its own just after a commit, and SQLite never lets one checkpoint wait for another.
            None if Instant::now() < deadline => thread::sleep(Duration::from_millis(1)),
            outcome => return Ok(outcome.is_some_and(|outcome| !outcome.was_blocked)),
        }
    }
}

/// Moves what it can without waiting, if the database file is at least this many pages behind.
pub fn catch_up_if_behind(connection: &Connection, pages: i64) -> Result<()> {
    if run(connection, "NOOP")?.is_some_and(|outcome| outcome.pages_behind >= pages) {
        run(connection, "PASSIVE")?;
    }
    Ok(())
}

struct Outcome {
    was_blocked: bool,
    pages_behind: i64,
}

/// `None` if it could not begin, as another checkpoint is under way.
fn run(connection: &Connection, mode: &str) -> Result<Option<Outcome>> {
    let outcome = connection.first(&format!("PRAGMA wal_checkpoint({mode})"), (), |row| {
        let (was_blocked, logged, moved): (bool, i64, i64) = (row.take()?, row.take()?, row.take()?);
        Ok((logged >= 0).then_some(Outcome { was_blocked, pages_behind: logged - moved }))
    });
    outcome.map(Option::flatten)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    #[test]
    fn waits_for_a_checkpoint_that_is_under_way() {
        static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("test.db");
        let writer = connect(&file, OpenFlags::SQLITE_OPEN_CREATE).unwrap();
        writer.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE notes (text); BEGIN IMMEDIATE").unwrap();
        // The other checkpoint has its lock when it meets the writer, and is slow to give up.
        let linger = |_| {
            IS_UNDER_WAY.store(true, SeqCst);
            thread::sleep(Duration::from_millis(50));
            false
        };
        let mut other = connect(&file, OpenFlags::empty()).unwrap();
        other.busy_handler(Some(linger)).unwrap();
        let other = thread::spawn(move || run(&other, "FULL").map(|_| other));
        while !other.is_finished() && !IS_UNDER_WAY.load(SeqCst) {
            thread::yield_now();
        }
        writer.execute_batch("ROLLBACK").unwrap();

        assert!(IS_UNDER_WAY.load(SeqCst) && empty_log(&file).unwrap());
        assert_eq!(folder.path().join("test.db-wal").metadata().unwrap().len(), 0);
        other.join().unwrap().unwrap();
    }
}
