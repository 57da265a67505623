//! Reading a run's spans, a few at a time, so that memory does not grow with their content.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::{Output, Run, Span};
use crate::app::App;
use crate::artifacts::blobs::Extent;
use crate::artifacts::{Artifact, Follower, access};
use crate::base::error::{Error, Result, quoted};
use crate::db::{Columns, Connection, Db, Query};
use crate::identity::Principal;

const READ_AT_ONCE: usize = 64;

macro_rules! select_spans {
    ($rest:literal) => {
        concat!(
            "SELECT seq, depth, span_id, parent_span_id, category, name, tool, start_offset_ms, duration_ms, produced_artifact_id,
             args, output, output_sha256, blob_id, blob_offset, output_size FROM spans WHERE artifact_id = ? AND ",
            $rest
        )
    };
}

fn read(row: &mut Columns<'_>) -> Result<Span> {
    Ok(Span {
        seq: row.take()?,
        depth: row.take()?,
        span_id: row.take()?,
        parent_span_id: row.take()?,
        category: row.take()?,
        name: row.take()?,
        tool: row.take()?,
        start_offset_ms: row.take()?,
        duration_ms: row.take()?,
        produced_artifact_id: row.take()?,
        args: row.take()?,
        output: match (row.take::<Option<String>>()?, row.take()?) {
            (_, Some(sha256)) => Some(Output::Stored {
                sha256,
                extent: Extent { blob: row.take()?, offset: row.take()?, size: row.take()? },
            }),
            (text, None) => text.map(Output::Text),
        },
    })
}

pub fn get(app: &App, viewer: Option<&Principal>, id: &str) -> Result<Run> {
    app.db.read(|db| {
        let artifact = access::readable(app, db, viewer, id)?;
        let viewer_owns = viewer.map_or(Ok(false), |viewer| access::owns(db, viewer, &artifact))?;
        Ok(Run { viewer_owns, ..Run::of(db, artifact)? })
    })
}

pub fn has_span(db: &Connection, run: &Artifact, span_id: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM spans WHERE artifact_id = ? AND span_id = ?", (run.row(), span_id))
}

/// `None` if the span has none.
pub fn output(app: &App, viewer: Option<&Principal>, id: &str, span_id: &str) -> Result<Option<Output>> {
    Ok(span(app, viewer, id, span_id)?.output)
}

pub fn span(app: &App, viewer: Option<&Principal>, id: &str, span_id: &str) -> Result<Span> {
    app.db.read(|db| {
        let run = access::readable(app, db, viewer, id)?;
        let span = db.first(select_spans!("span_id = ?"), (run.row(), span_id), read)?;
        span.ok_or_else(|| Error::NotFound(format!("the run has no span {}", quoted(span_id))))
    })
}

/// The next few spans in the order stored, in which a parent comes before its children.
pub fn spans_after(db: &Connection, run: &Artifact, seq: u64) -> Result<Vec<Span>> {
    db.all(select_spans!("seq > ? ORDER BY seq LIMIT ?"), (run.row(), seq, READ_AT_ONCE), read)
}

/// Those spans, and the run as it is now.
pub fn page(app: &App, run: Artifact, seq: u64) -> Result<(Vec<Span>, Run)> {
    app.db.read(|db| page_in(db, run, seq))
}

/// The same for a run that is being followed.
pub fn news(follower: &mut Follower<'_>, seq: u64) -> Result<(Vec<Span>, Run)> {
    follower.look(|db, run| page_in(db, run, seq))
}

fn page_in(db: &Connection, run: Artifact, seq: u64) -> Result<(Vec<Span>, Run)> {
    Ok((spans_after(db, &run, seq)?, Run::of(db, run)?))
}

/// A run's spans, each followed by its descendants, and siblings by their start.
pub struct SpanTree {
    db: Db,
    run: i64,
    order: std::vec::IntoIter<u64>,
    ready: VecDeque<Span>,
}

impl SpanTree {
    /// Holds the spans that `run` counts, even if more have come since.
    pub fn of(app: &App, run: &Run) -> Result<Self> {
        let mut links: Vec<(u64, u64, u64)> = app.db.read(|db| {
            let sql =
                "SELECT coalesce(parent_seq, 0), start_offset_ms, seq FROM spans WHERE artifact_id = ? AND seq <= ?";
            db.all(sql, (run.artifact.row(), if run.hides_content { 0 } else { run.stats.span_count }), |row| {
                Ok((row.take()?, row.take()?, row.take()?))
            })
        })?;
        links.sort_unstable_by_key(|&(parent, start, seq)| (parent, Reverse((start, seq))));
        let (mut order, mut stack) = (Vec::with_capacity(links.len()), vec![0]);
        while let Some(seq) = stack.pop() {
            order.extend((seq > 0).then_some(seq));
            let children = links[links.partition_point(|link| link.0 < seq)..].iter().take_while(|link| link.0 == seq);
            stack.extend(children.map(|link| link.2));
        }
        Ok(Self { db: app.db.clone(), run: run.artifact.row(), order: order.into_iter(), ready: VecDeque::new() })
    }

    /// How many spans come before this one.
    pub fn position(&self, span: &Span) -> Option<usize> {
        self.order.as_slice().iter().position(|&seq| seq == span.seq)
    }

    /// Passes over the first spans without reading them.
    pub fn starting_at(mut self, position: usize) -> Self {
        self.order.by_ref().take(position).for_each(drop);
        self
    }
}

impl Iterator for SpanTree {
    type Item = Result<Span>;

    fn next(&mut self) -> Option<Result<Span>> {
        if self.ready.is_empty() && self.order.len() > 0 {
            let fetched = self.db.read(|db| {
                let fetch =
                    |seq| db.first(select_spans!("seq = ?"), (self.run, seq), read)?.ok_or_else(access::not_found);
                self.order.by_ref().take(READ_AT_ONCE).map(fetch).collect()
            });
            match fetched {
                Ok(spans) => self.ready = spans,
                Err(error) => return Some(Err(error)),
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
