//! Comments, with replies one level deep.

use super::{Anchor, Author, GivenAnchor, annotate, count, verify};
use crate::app::App;
use crate::artifacts::{Artifact, access};
use crate::base::clock::Time;
use crate::base::error::{Error, Location, Result, Violation};
use crate::base::paging::{Page, Paged};
use crate::content::redaction::Redactions;
use crate::db::{Columns, Connection, Query, Tx};
use crate::events::payload::{self, Detail};
use crate::events::{Actor, Kind};
use crate::identity::Principal;

const LONGEST: usize = 16 * 1024;

#[derive(Debug, Clone)]
pub struct Comment {
    pub id: i64,
    pub parent_id: Option<i64>,
    pub anchor: Anchor,
    pub author: Author,
    pub created_at: Time,
    pub edited_at: Option<Time>,
    /// `None` once deleted.
    pub body: Option<String>,
    /// What was masked in it, in the answer to its writing only.
    pub redactions: Option<Redactions>,
}

#[derive(Debug, Default)]
pub struct NewComment {
    /// A reply takes its parent's.
    pub anchor: GivenAnchor,
    pub parent_id: Option<i64>,
    pub body: String,
}

macro_rules! select_comments {
    ($rest:literal) => {
        concat!(
            "SELECT id, parent_id, anchor_type, anchor_key, actor_id, actor_kind, on_behalf_of, created_at, edited_at, body
             FROM comments WHERE artifact_id = ?1 AND ",
            $rest
        )
    };
}

fn read(row: &mut Columns<'_>) -> Result<Comment> {
    Ok(Comment {
        id: row.take()?,
        parent_id: row.take()?,
        anchor: Anchor::read(row)?,
        author: Author::read(row)?,
        created_at: row.take()?,
        edited_at: row.take()?,
        body: row.take()?,
        redactions: None,
    })
}

fn find(db: &Connection, artifact: &Artifact, id: i64) -> Result<Option<Comment>> {
    db.first(select_comments!("id = ?2"), (artifact.row(), id), read)
}

fn check_body(body: &str) -> Result<(), Violation> {
    match body {
        _ if body.len() > LONGEST => Err(Violation::over_limit("body", LONGEST as u64, "bytes")),
        _ if body.trim().is_empty() => Err(Violation::required("body")),
        _ if body.contains('\0') => Err(Violation::invalid("body", "must be text, but holds a NUL character")),
        _ => Ok(()),
    }
}

fn mask(app: &App, body: &mut String) -> Option<Redactions> {
    let mut redactor = app.redactor();
    redactor.mask(body);
    Some(redactor.found)
}

pub fn add(app: &App, caller: &Principal, id: &str, mut new: NewComment) -> Result<Comment> {
    let absent = GivenAnchor::default();
    let given = if new.parent_id.is_some() { &absent } else { &new.anchor };
    let anchor = verify::anchor(app, caller, id, given, check_body(&new.body))?;
    let redactions = mask(app, &mut new.body);
    annotate(app, caller, id, move |app, tx, caller, artifact| {
        let anchor = new.parent_id.map_or(Ok(anchor), |parent| anchor_of_parent(tx, artifact, parent))?;
        let actor = caller.actor();
        let id = tx.insert(
            "INSERT INTO comments (artifact_id, parent_id, anchor_type, anchor_key, actor_id, actor_kind, on_behalf_of, created_at, body)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (artifact.row(), new.parent_id, anchor.kind, &anchor.key, &actor.name, actor.kind(), &actor.on_behalf_of, tx.now, &new.body),
        )?;
        count(tx, artifact, &anchor, 0, 1)?;
        let author = Author::of(actor);
        let comment = Comment {
            id,
            parent_id: new.parent_id,
            anchor,
            author,
            created_at: tx.now,
            edited_at: None,
            body: Some(new.body),
            redactions,
        };
        emit(app, tx, Kind::CommentCreated, actor, artifact, &comment).map(|()| comment)
    })
}

fn anchor_of_parent(db: &Connection, artifact: &Artifact, parent: i64) -> Result<Anchor> {
    match find(db, artifact, parent)? {
        None => {
            Err(Violation::new("parent_id", "not_found", format_args!("{parent} is not a comment on this artifact"))
                .into())
        }
        Some(Comment { parent_id: Some(root), .. }) => Err(Violation::invalid(
            "parent_id",
            format_args!("{parent} is a reply, and replies go one level deep; reply to {root}"),
        )
        .into()),
        Some(root) => Ok(root.anchor),
    }
}

pub fn edit(app: &App, caller: &Principal, id: &str, comment: i64, mut body: String) -> Result<Comment> {
    let checked = check_body(&body);
    let redactions = mask(app, &mut body);
    annotate(app, caller, id, move |app, tx, caller, artifact| {
        let comment = Comment { redactions, ..own(tx, artifact, caller.actor(), comment)? };
        checked?;
        match &comment.body {
            None => return Err(Error::Conflict("the comment has been deleted".into())),
            Some(unchanged) if *unchanged == body => return Ok(comment),
            Some(_) => {
                tx.require_room()?;
                tx.run("UPDATE comments SET body = ?, edited_at = ? WHERE id = ?", (&body, tx.now, comment.id))?
            }
        };
        let comment = Comment { body: Some(body), edited_at: Some(tx.now), ..comment };
        emit(app, tx, Kind::CommentEdited, caller.actor(), artifact, &comment).map(|()| comment)
    })
}

/// The text goes and the row stays, so that its replies keep their place. A repeat changes nothing.
pub fn delete(app: &App, caller: &Principal, id: &str, comment: i64) -> Result<()> {
    annotate(app, caller, id, move |app, tx, caller, artifact| {
        let mut comment = own(tx, artifact, caller.actor(), comment)?;
        if comment.body.take().is_none() {
            return Ok(());
        }
        tx.run("UPDATE comments SET body = NULL WHERE id = ?", [comment.id])?;
        count(tx, artifact, &comment.anchor, 0, -1)?;
        emit(app, tx, Kind::CommentDeleted, caller.actor(), artifact, &comment)
    })
}

fn own(db: &Connection, artifact: &Artifact, actor: &Actor, id: i64) -> Result<Comment> {
    let comment = find(db, artifact, id)?.ok_or_else(|| Error::NotFound("the artifact has no such comment".into()))?;
    comment.author.require(actor, "comment").map(|()| comment)
}

/// Each root is followed by its replies.
pub fn list(app: &App, viewer: Option<&Principal>, id: &str, page: Page) -> Result<Paged<Comment>> {
    app.db.read(|db| page_of(db, &access::readable(app, db, viewer, id)?, page))
}

fn page_of(db: &Connection, artifact: &Artifact, page: Page) -> Result<Paged<Comment>> {
    let unknown = || Violation::invalid("cursor", "is not one that this artifact's comments gave").at(Location::Query);
    let last =
        page.cursor.map(|cursor| find(db, artifact, cursor)?.ok_or_else(|| Error::from(unknown()))).transpose()?;
    let (thread, after) = last.map_or((0, 0), |last| (last.parent_id.unwrap_or(last.id), last.id));
    let sql = select_comments!(
        "coalesce(parent_id, id) >= ?2 AND (coalesce(parent_id, id) > ?2 OR id > ?3) ORDER BY coalesce(parent_id, id), id LIMIT ?4"
    );
    Ok(page.of(db.all(sql, (artifact.row(), thread, after, page.fetch()), read)?, |comment| comment.id))
}

/// People's comments that still stand, oldest first.
pub fn by_people(db: &Connection, artifact: &Artifact) -> Result<Vec<Comment>> {
    db.all(select_comments!("actor_kind = 'human' AND body IS NOT NULL ORDER BY id"), [artifact.row()], read)
}

fn emit(app: &App, tx: &Tx<'_>, kind: Kind, actor: &Actor, artifact: &Artifact, comment: &Comment) -> Result<()> {
    let shown = comment.body.as_deref().map(|body| &body[..body.floor_char_boundary(payload::Comment::LONGEST_BODY)]);
    let detail = payload::Comment {
        id: comment.id,
        parent_id: comment.parent_id,
        anchor_type: comment.anchor.kind.to_string(),
        anchor_key: comment.anchor.key.clone(),
        body: shown.map(str::to_owned),
        body_truncated: shown != comment.body.as_deref(),
    };
    artifact.emit(app, tx, kind, actor, Some(Detail::Comment(detail)))
}
