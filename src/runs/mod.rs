//! Runs: what an agent did, as a tree of spans that can grow until it is closed.

mod arguments;
mod read;
mod spans;
mod store;
mod write;

use std::collections::BTreeMap;
use std::time::Duration;

pub use arguments::indented;
pub use read::{SpanTree, get, has_span, news, output, page, span, spans_after};
pub use spans::{NewSpan, Output, Span};
pub use store::chain;
pub use write::{Mode, NewRun, append, close, create};

use crate::artifacts::{Artifact, access};
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::base::words::word_enum;
use crate::content::redaction::Redactions;
use crate::db::{Connection, Query};

word_enum! {
    pub enum Status {
        Open = "open",
        Closed = "closed",
    }
}

#[derive(Debug, Clone)]
pub struct Run {
    pub artifact: Artifact,
    pub prompt: Option<String>,
    pub token_count: u64,
    pub started_at: Time,
    pub stats: Stats,
    digest: [u8; 32],
    /// For a token that may write to it and not read it: it then has no prompt, and its tree no spans.
    hides_content: bool,
    viewer_owns: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Stats {
    pub span_count: u64,
    pub tool_call_count: u64,
    /// Up to the latest end of any span.
    pub wall_time_ms: u64,
    pub time_by_category_ms: BTreeMap<String, u64>,
}

impl Run {
    /// An artifact that is no run is not found.
    pub fn of(db: &Connection, artifact: Artifact) -> Result<Self> {
        let sql = "SELECT prompt, token_count, started_at, span_count, tool_call_count, wall_time_ms, time_by_category_ms, digest
                   FROM runs WHERE artifact_id = ?";
        let found = db.first(sql, [artifact.row()], |row| {
            Ok(Self {
                artifact,
                prompt: row.take()?,
                token_count: row.take()?,
                started_at: row.take()?,
                stats: Stats {
                    span_count: row.take()?,
                    tool_call_count: row.take()?,
                    wall_time_ms: row.take()?,
                    time_by_category_ms: serde_json::from_str(&row.take::<String>()?)
                        .map_err(|error| Error::internal("a run's times", error))?,
                },
                digest: row.take()?,
                hides_content: false,
                viewer_owns: false,
            })
        })?;
        found.ok_or_else(access::not_found)
    }

    /// What has been masked in it so far, which only its owner is told.
    pub fn redactions(&self) -> Option<&Redactions> {
        self.viewer_owns.then_some(&self.artifact.redactions)
    }

    pub fn status(&self) -> Status {
        if self.artifact.is_open_run() { Status::Open } else { Status::Closed }
    }

    pub fn ended_at(&self) -> Option<Time> {
        (self.status() == Status::Closed).then(|| self.started_at + Duration::from_millis(self.stats.wall_time_ms))
    }
}
