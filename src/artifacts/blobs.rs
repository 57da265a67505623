//! Bodies, stored in chunks and streamed both ways, so that memory does not grow with their size.
//!
//! A large blob is staged over several commits as a loose one, which nothing can reach. The commit that publishes it
//! writes the last chunk and takes it off the loose list. The sweep removes whatever is loose and not being written.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use parking_lot::Mutex;
use rusqlite::{ErrorCode, MAIN_DB};

use crate::app::App;
use crate::base::error::{Error, Result};
use crate::db::{Connection, Db, Query, Tx};

pub const CHUNK_BYTES: u64 = 512 * 1024;
pub const CHUNK_NUMBER_BITS: u32 = 20;
const SWEPT_AT_ONCE: usize = 16;

fn chunk_id(blob: i64, number: u64) -> i64 {
    (blob << CHUNK_NUMBER_BITS) + number as i64
}

/// Some bytes of a blob.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent {
    pub blob: i64,
    pub offset: u64,
    pub size: u64,
}

impl Extent {
    /// `range` counts from the extent's start, and is cut to its size.
    pub fn part(self, range: Range<u64>) -> Self {
        let start = range.start.min(self.size);
        Self { blob: self.blob, offset: self.offset + start, size: range.end.clamp(start, self.size) - start }
    }

    /// Writes it out, holding no read transaction while `out` is slow.
    pub fn copy(self, db: &Db, out: &mut dyn Write) -> Result<()> {
        self.pieces().try_for_each(|piece| Ok(out.write_all(&db.read(|db| piece.read(db))?)?))
    }

    /// All of it in memory, for one that is known to be small.
    pub fn read(self, db: &Connection) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        for piece in self.pieces() {
            let wanted = &mut bytes[(piece.offset - self.offset) as usize..][..piece.size as usize];
            // Unlike a SELECT, this loads no more of the chunk than is wanted.
            db.blob_open(MAIN_DB, c"chunks", c"data", chunk_id(self.blob, piece.offset / CHUNK_BYTES), true)
                .and_then(|chunk| chunk.read_at_exact(wanted, (piece.offset % CHUNK_BYTES) as usize))
                .map_err(|error| match error.sqlite_error_code() {
                    // The row is missing, or too short.
                    Some(ErrorCode::Unknown) | None => {
                        Error::Gone("the content was removed while it was being read".into())
                    }
                    Some(_) => error.into(),
                })?;
        }
        Ok(bytes)
    }

    /// Its part in each chunk.
    pub fn pieces(self) -> impl Iterator<Item = Self> {
        let end = self.offset + self.size;
        let starts = std::iter::successors(Some(self.offset), |start| Some((start / CHUNK_BYTES + 1) * CHUNK_BYTES));
        starts.take_while(move |&start| start < end).map(move |offset| Self {
            blob: self.blob,
            offset,
            size: (CHUNK_BYTES - offset % CHUNK_BYTES).min(end - offset),
        })
    }
}

pub struct Blobs {
    last_id: AtomicI64,
    being_written: Arc<Mutex<HashSet<i64>>>,
}

impl Blobs {
    pub fn open(db: &Db) -> Result<Self> {
        let sql = "SELECT max(coalesce((SELECT max(id) FROM chunks) >> ?, 0), coalesce((SELECT max(id) FROM loose_blobs), 0))";
        let last_id = db.read(|db| db.value(sql, [CHUNK_NUMBER_BITS]))?;
        Ok(Self { last_id: AtomicI64::new(last_id), being_written: Arc::default() })
    }
}

/// A new blob. Dropping it unpublished leaves what was staged to the sweep.
pub struct BlobWriter {
    id: i64,
    db: Db,
    being_written: Arc<Mutex<HashSet<i64>>>,
    staged_chunks: u64,
    tail: Vec<u8>,
}

impl BlobWriter {
    pub fn new(app: &App) -> Self {
        let id = app.blobs.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        Self {
            id,
            db: app.db.clone(),
            being_written: Arc::clone(&app.blobs.being_written),
            staged_chunks: 0,
            tail: Vec::new(),
        }
    }

    pub fn size(&self) -> u64 {
        self.staged_chunks * CHUNK_BYTES + self.tail.len() as u64
    }

    /// What has been written since the blob had the size `offset`.
    pub fn extent_from(&self, offset: u64) -> Extent {
        Extent { blob: self.id, offset, size: self.size() - offset }
    }

    fn stage_tail(&mut self) -> Result<()> {
        self.being_written.lock().insert(self.id);
        let (blob, number, mut chunk) = (self.id, self.staged_chunks, std::mem::take(&mut self.tail));
        self.tail = self.db.write(move |tx| {
            tx.run("INSERT OR IGNORE INTO loose_blobs VALUES (?)", [blob])?;
            store_chunk(tx, blob, number, &chunk)?;
            chunk.clear();
            Ok(chunk)
        })?;
        self.staged_chunks += 1;
        Ok(())
    }

    /// Call it in the transaction that stores what refers to the blob.
    pub fn publish(self, tx: &Tx<'_>) -> Result<i64> {
        if !self.tail.is_empty() {
            store_chunk(tx, self.id, self.staged_chunks, &self.tail)?;
        }
        if self.staged_chunks > 0 {
            tx.run("DELETE FROM loose_blobs WHERE id = ?", [self.id])?;
        }
        Ok(self.id)
    }
}

fn store_chunk(tx: &Tx<'_>, blob: i64, number: u64, data: &[u8]) -> Result<()> {
    tx.require_room()?;
    tx.run("INSERT INTO chunks (id, data) VALUES (?, ?)", (chunk_id(blob, number), data)).map(drop)
}

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.tail.len() as u64 == CHUNK_BYTES {
            self.stage_tail()?;
        }
        let length = bytes.len().min(CHUNK_BYTES as usize - self.tail.len());
        self.tail.extend_from_slice(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for BlobWriter {
    fn drop(&mut self) {
        self.being_written.lock().remove(&self.id);
    }
}

/// Removes the loose blobs that are not being written.
pub(super) fn sweep(app: &App) -> Result<()> {
    let being_written = Arc::clone(&app.blobs.being_written);
    let batch = move |tx: &Tx<'_>| {
        let spared = being_written.lock().clone();
        let loose: Vec<i64> = tx.values("SELECT id FROM loose_blobs LIMIT ?", [spared.len() + 500])?;
        let (mut removed, mut full_chunks) = (0, 0);
        for blob in loose.into_iter().filter(|blob| !spared.contains(blob)) {
            let chunks = tx.run(
                "DELETE FROM chunks WHERE id IN (SELECT id FROM chunks WHERE id >= ? AND id < ? LIMIT ?)",
                (chunk_id(blob, 0), chunk_id(blob + 1, 0), SWEPT_AT_ONCE),
            )?;
            if chunks < SWEPT_AT_ONCE {
                tx.run("DELETE FROM loose_blobs WHERE id = ?", [blob])?;
            }
            removed += 1;
            full_chunks += chunks.saturating_sub(1);
            if full_chunks + 1 >= SWEPT_AT_ONCE {
                break;
            }
        }
        Ok(removed)
    };
    app.db.write_in_batches(batch).map(drop)
}
