//! An artifact's row. Outside this module one is had only through `access`, so holding it shows the right to it.

use std::borrow::Cow;

use super::blobs::Extent;
use super::{File, files, ids};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::base::words::word_enum;
use crate::content::redaction::Redactions;
use crate::content::{Nature, ShareType};
use crate::db::{Columns, Connection, Query, Tx};
use crate::events::payload::{Detail, Envelope, Subject};
use crate::events::{Actor, ActorKind, Channel, Event, Kind};

word_enum! {
    pub enum Visibility {
        /// Anyone with the link.
        Link = "link",
        Private = "private",
        Team = "team",
    }
}

word_enum! {
    pub enum ReviewState {
        None = "none",
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        Superseded = "superseded",
    }
}

#[derive(Debug, Clone)]
pub struct Artifact {
    pub(super) row: i64,
    pub id: String,
    pub workspace: i64,
    pub share_type: ShareType,
    pub title: Option<String>,
    pub visibility: Visibility,
    pub tags: Vec<String>,
    pub actor_id: String,
    pub actor_kind: ActorKind,
    pub channel: Channel,
    pub on_behalf_of: Option<String>,
    pub model: Option<String>,
    pub created_at: Time,
    /// `None` while retained.
    pub expires_at: Option<Time>,
    pub(super) blob: Option<i64>,
    pub file_name: Option<String>,
    pub size: u64,
    pub media_type: String,
    pub is_text: bool,
    /// `None` for a run that is still open.
    pub checksum: Option<String>,
    pub review_state: ReviewState,
    pub(super) revises: Option<i64>,
    pub(super) revised_by: Option<i64>,
    pub reaction_count: u64,
    pub comment_count: u64,
    pub pin_count: u64,
    pub(super) was_retained: bool,
    pub(super) was_rotated: bool,
    /// For its owner's eyes only.
    pub(crate) redactions: Redactions,
}

/// A query for whole artifacts, in the order that `Artifact::read` takes. The table is `a`.
macro_rules! select_artifacts {
    ($($rest:literal),+) => {
        concat!(
            "SELECT a.id, a.public_id, a.workspace_id, a.share_type, a.title, a.visibility, a.tags, a.actor_id, a.actor_kind,
             a.channel, a.on_behalf_of, a.model, a.created_at, a.expires_at, a.blob_id, a.file_name, a.size, a.media_type,
             a.is_text, a.checksum, a.review_state, a.revises, a.revised_by, a.reaction_count, a.comment_count, a.pin_count,
             a.was_retained, a.was_rotated, a.redactions FROM ",
            $($rest),+
        )
    };
}
pub(super) use select_artifacts;

impl Artifact {
    /// The next few of every workspace, with no check of who asks: this is for the host alone.
    pub(crate) fn every_after(db: &Connection, row: i64, limit: usize) -> Result<Vec<Self>> {
        db.all(select_artifacts!("artifacts a WHERE a.id > ? ORDER BY a.id LIMIT ?"), (row, limit), Self::read)
    }

    pub(super) fn read(row: &mut Columns<'_>) -> Result<Self> {
        Ok(Self {
            row: row.take()?,
            id: row.take()?,
            workspace: row.take()?,
            share_type: row.take()?,
            title: row.take()?,
            visibility: row.take()?,
            tags: row.take_list()?,
            actor_id: row.take()?,
            actor_kind: row.take()?,
            channel: row.take()?,
            on_behalf_of: row.take()?,
            model: row.take()?,
            created_at: row.take()?,
            expires_at: row.take()?,
            blob: row.take()?,
            file_name: row.take()?,
            size: row.take()?,
            media_type: row.take()?,
            is_text: row.take()?,
            checksum: row.take()?,
            review_state: row.take()?,
            revises: row.take()?,
            revised_by: row.take()?,
            reaction_count: row.take()?,
            comment_count: row.take()?,
            pin_count: row.take()?,
            was_retained: row.take()?,
            was_rotated: row.take()?,
            redactions: row.take()?,
        })
    }

    pub(super) fn by_row(db: &Connection, row: i64) -> Result<Option<Self>> {
        db.first(select_artifacts!("artifacts a WHERE a.id = ?"), [row], Self::read)
    }

    /// What other tables know it by. Unlike `id`, it survives a rotation and is never shown.
    pub fn row(&self) -> i64 {
        self.row
    }

    pub fn path(&self) -> String {
        ids::address("", &self.id, self.share_type)
    }

    pub fn url(&self, app: &App) -> String {
        ids::address(&app.settings.base_url, &self.id, self.share_type)
    }

    pub fn mcp_url(&self) -> String {
        ids::address("mcp://cairn", &self.id, self.share_type)
    }

    pub fn has_expired(&self, now: Time) -> bool {
        self.expires_at.is_some_and(|expires_at| expires_at <= now)
    }

    pub fn is_open_run(&self) -> bool {
        self.checksum.is_none()
    }

    pub fn was_revised(&self) -> bool {
        self.revised_by.is_some()
    }

    /// Its one file, unless it is a bundle or a run.
    pub fn file(&self) -> Option<File> {
        let blob = self.blob.filter(|_| self.share_type != ShareType::Bundle)?;
        Some(File {
            name: self.name().into(),
            nature: Nature { share_type: self.share_type, media_type: self.media_type.clone(), is_text: self.is_text },
            checksum: self.checksum.clone()?,
            extent: Extent { blob, offset: 0, size: self.size },
        })
    }

    fn name(&self) -> &str {
        self.file_name.as_ref().or(self.title.as_ref()).unwrap_or(&self.id)
    }

    pub fn is_previewable(&self, app: &App) -> bool {
        matches!(self.share_type, ShareType::Bundle | ShareType::Trajectory)
            || files::is_previewable(app, self.share_type, self.is_text, self.size)
    }

    pub fn badge(&self) -> Cow<'static, str> {
        files::badge(self.name(), self.share_type, &self.media_type, self.is_text)
    }

    /// Records an event about it, as it now is.
    pub fn emit(&self, app: &App, tx: &Tx<'_>, kind: Kind, actor: &Actor, detail: Option<Detail>) -> Result<()> {
        let subject = Subject {
            id: self.id.clone(),
            share_type: self.share_type.as_str(),
            title: self.title.clone(),
            url: self.url(app),
            model: self.model.clone(),
            expires_at: self.expires_at,
            tags: self.tags.clone(),
        };
        let envelope = Envelope::new(kind, tx.now, subject, actor, detail);
        app.events.record(tx, Event { workspace: self.workspace, artifact: self.row, envelope })
    }
}
