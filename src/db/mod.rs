//! The SQLite file: one writer thread with shared commits, and a pool of readers.

mod backup;
mod checkpoint;
mod folder;
mod migrations;
mod query;
mod reserve;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_channel::Sender;
pub use rusqlite::Connection;
use rusqlite::OpenFlags;

pub use self::backup::back_up;
pub use self::folder::Folder;
pub use self::migrations::is_current;
pub use self::query::{Columns, List, Query};
pub use self::reserve::Reserve;
pub use self::writer::Tx;
use crate::base::clock::Clock;
use crate::base::error::{Error, Result};
use crate::base::threads;

#[derive(Clone)]
pub struct Db {
    file: PathBuf,
    readers: r2d2::Pool<Readers>,
    jobs: Sender<writer::Job>,
    writes_begun: Arc<AtomicU64>,
    /// The files only get smaller at a checkpoint, which any reader can put off.
    owes_checkpoint: Arc<AtomicBool>,
    reserve: Option<Arc<Reserve>>,
}

impl Db {
    /// Opens the folder's database, making or migrating it as needed.
    pub fn open(folder: &Folder, clock: Clock) -> Result<Self> {
        let file = folder.database();
        if folder.unfinished_backup().exists() {
            return Err(Error::Conflict(format!("{} holds a backup that was not finished", folder.path().display())));
        }
        let reserve = folder.is_locked().then(|| Reserve::open(folder).map(Arc::new)).transpose()?;
        let mut connection = connect(&file, OpenFlags::SQLITE_OPEN_CREATE)?;
        migrations::refuse_newer(&connection)?;
        // auto_vacuum only takes effect before the first table. A checkpoint is a pause, so they are kept few.
        connection.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL;
             PRAGMA journal_mode = WAL;
             PRAGMA journal_size_limit = 17825792;",
        )?;
        migrations::apply(&mut connection, folder)?;
        if let Some(reserve) = &reserve {
            connection.pragma_update(None, "wal_autocheckpoint", reserve.log_pages())?;
            reserve.take();
        }
        let readers = r2d2::Pool::builder()
            .max_size(8)
            .min_idle(Some(1))
            .test_on_check_out(false)
            .max_lifetime(None)
            .idle_timeout(Some(Duration::from_secs(60)))
            .build(Readers(file.clone()))
            .map_err(|error| Error::internal("opening readers", error))?;
        Ok(Self {
            file,
            readers,
            jobs: writer::start(connection, clock, reserve.clone())?,
            writes_begun: Arc::default(),
            owes_checkpoint: Arc::default(),
            reserve,
        })
    }

    /// Only the server, which has locked the folder, keeps one.
    pub fn reserve(&self) -> Option<&Reserve> {
        self.reserve.as_deref()
    }

    /// Reads from one snapshot. `read` must not wait for a client, nor call `Db::read` itself.
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = self.readers.get().map_err(|error| Error::internal("waiting for a reader", error))?;
        connection.run("BEGIN", ())?;
        let result = read(&connection);
        if !connection.is_autocommit() {
            connection.run("COMMIT", ())?;
        }
        result
    }

    /// Checks that the database can be read.
    pub fn ping(&self) -> Result<()> {
        self.read(|db| db.exists("SELECT 1 FROM sqlite_schema", ())).map(drop)
    }

    /// Runs `change` on the writer thread. `Ok` means that it is on disk; `Err`, that none of it is.
    pub fn write<T: Send + 'static>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, result) = std::sync::mpsc::sync_channel(1);
        self.write_then(change, move |outcome| drop(reply.send(outcome)));
        threads::about_to_wait();
        result.recv().map_err(|error| Error::internal("waiting for the writer", error))?
    }

    /// Like `write`, without waiting. `then` runs on the writer thread, so it must not block.
    pub fn write_then<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Tx<'_>) -> Result<T> + Send + 'static,
        then: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        self.writes_begun.fetch_add(1, Ordering::Relaxed);
        // The writer outlives every sender, or the process ends.
        self.jobs.send(writer::job(change, then)).ok();
    }

    /// Since the start. Work that can wait watches it, to keep out of a burst's way.
    pub fn writes_begun(&self) -> u64 {
        self.writes_begun.load(Ordering::Relaxed)
    }

    /// Repeats `batch` until it reports no rows, so that other writes get their turn in between. Gives the total.
    pub fn write_in_batches(&self, batch: impl Fn(&Tx<'_>) -> Result<usize> + Clone + Send + 'static) -> Result<usize> {
        let mut total = 0;
        loop {
            match self.write(batch.clone())? {
                0 => return Ok(total),
                rows => total += rows,
            }
        }
    }

    /// Gives the pages that deletes have freed back to the file system.
    pub fn shrink(&self) -> Result<()> {
        const WORTHWHILE_PAGES: usize = 256;
        let free_pages = |db: &Connection| db.value::<usize>("PRAGMA freelist_count", ());
        if self.read(free_pages)? >= WORTHWHILE_PAGES {
            self.owes_checkpoint.store(true, Ordering::Relaxed);
            self.write_in_batches(move |tx| {
                let before = free_pages(tx)?;
                // The pages that it moves pass through the log, for which a full disk has little room.
                let pages = if tx.require_room().is_ok() { 512 } else { 64 };
                tx.all(&format!("PRAGMA incremental_vacuum({pages})"), (), |_| Ok(()))?;
                Ok(before.saturating_sub(free_pages(tx)?))
            })?;
        }
        if self.owes_checkpoint.load(Ordering::Relaxed) && self.checkpoint()? {
            self.owes_checkpoint.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Moves the write-ahead log into the database file and empties it, unless a reader is in the way. Says if it did.
    pub fn checkpoint(&self) -> Result<bool> {
        checkpoint::empty_log(&self.file)
    }
}

/// A connection for looking at a database as it is, with no migration.
pub fn inspect(folder: &Folder) -> Result<Connection> {
    let connection = connect(&folder.database(), OpenFlags::empty())?;
    migrations::refuse_newer(&connection).map(|()| connection)
}

fn connect(file: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(file, flags)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.set_prepared_statement_cache_capacity(256);
    // On macOS only fullfsync reaches the disk; elsewhere it does nothing.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;",
    )?;
    // Otherwise a statement is prepared anew whenever a bound value could change its plan.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

struct Readers(PathBuf);

impl r2d2::ManageConnection for Readers {
    type Connection = Connection;
    type Error = rusqlite::Error;

    fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = connect(&self.0, OpenFlags::empty())?;
        connection.execute_batch("PRAGMA query_only = ON; PRAGMA cache_size = -512;")?;
        Ok(connection)
    }

    fn is_valid(&self, connection: &mut Connection) -> rusqlite::Result<()> {
        connection.execute_batch("SELECT 1")
    }

    /// A panic can leave one inside a transaction, which would hold the write-ahead log for ever.
    fn has_broken(&self, connection: &mut Connection) -> bool {
        !connection.is_autocommit()
    }
}
