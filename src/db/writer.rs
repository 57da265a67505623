//! The writer thread. It commits whatever is waiting as one transaction, in which each job can fail alone.

use std::cell::RefCell;
use std::iter;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use rusqlite::Connection;

use super::{Query, Reserve, checkpoint};
use crate::base::clock::{Clock, Time};
use crate::base::error::{Error, Result};
use crate::base::threads::{catch_panic, spawn_vital};

/// A commit takes in no more jobs after this long, as the first of them is waiting.
const LONGEST_BATCH: Duration = Duration::from_millis(4);

/// With no job for this long, the writer has time for a checkpoint of this many pages or more.
const LULL: Duration = Duration::from_micros(500);
const WORTH_A_CHECKPOINT: i64 = 300;
const BEGIN: &str = "BEGIN IMMEDIATE";

/// One job's part of a transaction.
pub struct Tx<'a> {
    connection: &'a Connection,
    pub now: Time,
    has_room: bool,
    after_commit: RefCell<Vec<Box<dyn FnOnce()>>>,
}

impl Tx<'_> {
    /// `announce` runs once the job is on disk, in commit order, or never. It must not block.
    pub fn after_commit(&self, announce: impl FnOnce() + 'static) {
        self.after_commit.borrow_mut().push(Box::new(announce));
    }

    /// For a change that adds content, which must leave the last of the disk to those that can free some.
    pub fn require_room(&self) -> Result<()> {
        if self.has_room { Ok(()) } else { Err(Error::StorageFull) }
    }

    /// Runs an `INSERT` and gives the new row's id.
    pub fn insert(&self, sql: &str, params: impl rusqlite::Params) -> Result<i64> {
        self.run(sql, params).map(|_| self.last_insert_rowid())
    }
}

impl Deref for Tx<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection
    }
}

/// Given the open transaction, makes its change; gives what to do once the commit's fate is known.
pub type Job = Box<dyn FnOnce(&mut Batch<'_>) -> Finish + Send>;
type Finish = Box<dyn FnOnce(&Result<()>)>;

pub fn job<T: 'static>(
    change: impl FnOnce(&Tx<'_>) -> Result<T> + Send + 'static,
    then: impl FnOnce(Result<T>) + Send + 'static,
) -> Job {
    Box::new(move |batch| {
        let tx = Tx {
            connection: batch.connection,
            now: batch.now,
            has_room: batch.has_room,
            after_commit: RefCell::default(),
        };
        let changed = batch.all_or_nothing(|| change(&tx));
        let announcements = tx.after_commit.into_inner();
        Box::new(move |committed| {
            let outcome = committed.clone().and(changed);
            if outcome.is_ok() {
                announcements.into_iter().for_each(|announce| announce());
            }
            then(outcome);
        })
    })
}

pub struct Batch<'a> {
    connection: &'a Connection,
    now: Time,
    has_room: bool,
    is_empty: bool,
    /// Once this is an error, every job of the batch fails with it.
    health: Result<()>,
}

impl Batch<'_> {
    fn all_or_nothing<T>(&mut self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        // The first job has nothing before it to protect, which spares a lone one the copying that a savepoint takes.
        let [begin, undo, end]: [&[&str]; 3] = match std::mem::take(&mut self.is_empty) {
            true => [&[], &["ROLLBACK", BEGIN], &[]],
            false => [&["SAVEPOINT job"], &["ROLLBACK TO job"], &["RELEASE job"]],
        };
        self.control(begin);
        self.health.clone()?;
        let changed = catch_panic(change);
        // A full disk or an I/O error can roll back the whole transaction, not just this job.
        if self.connection.is_autocommit() {
            let lost = || Error::Internal("the transaction was rolled back".into());
            self.health = Err(changed.as_ref().err().cloned().unwrap_or_else(lost));
        }
        if changed.is_err() {
            self.control(undo);
        }
        self.control(end);
        changed
    }

    fn control(&mut self, statements: &[&str]) {
        if self.health.is_ok() {
            self.health = statements.iter().try_for_each(|statement| self.connection.run(statement, ()).map(drop));
        }
    }
}

pub fn start(connection: Connection, clock: Clock, reserve: Option<Arc<Reserve>>) -> Result<Sender<Job>> {
    let (sender, jobs) = crossbeam_channel::bounded(4096);
    spawn_vital("writer", move || {
        let mut was_alone = false;
        while let Some(first) = if was_alone { after_lull(&connection, &jobs) } else { jobs.recv().ok() } {
            let has_room = reserve.as_deref().is_none_or(Reserve::has_room);
            let batch = Batch { connection: &connection, now: clock.now(), has_room, is_empty: true, health: Ok(()) };
            was_alone = commit_batch(batch, first, &jobs)? == 1;
        }
        Ok(())
    })?;
    Ok(sender)
}

/// The next job. Under a light load, small checkpoints in the lulls spare a commit the large one that SQLite would
/// otherwise make within it. Under a heavy load, few large ones are cheaper.
fn after_lull(connection: &Connection, jobs: &Receiver<Job>) -> Option<Job> {
    jobs.recv_timeout(LULL).ok().or_else(|| {
        checkpoint::catch_up_if_behind(connection, WORTH_A_CHECKPOINT)
            .unwrap_or_else(|error| log::debug!(error:%; "a checkpoint was put off"));
        jobs.recv().ok()
    })
}

/// Gives the number of jobs.
fn commit_batch(mut batch: Batch<'_>, first: Job, waiting: &Receiver<Job>) -> Result<usize> {
    let (began, connection) = (Instant::now(), batch.connection);
    batch.control(&[BEGIN]);
    let more = iter::from_fn(|| (began.elapsed() < LONGEST_BATCH).then(|| waiting.try_recv().ok())?);
    let finishes: Vec<Finish> = iter::once(first).chain(more).map(|job| job(&mut batch)).collect();
    batch.control(&["COMMIT"]);
    if !connection.is_autocommit() {
        connection.run("ROLLBACK", ())?;
    }
    let count = finishes.len();
    finishes.into_iter().for_each(|finish| finish(&batch.health));
    Ok(count)
}
