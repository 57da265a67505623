//! Reactions, and the approval bit that only a person's can carry.

use super::{Anchor, Author, GivenAnchor, annotate, count, emoji, verify};
use crate::app::App;
use crate::artifacts::{Artifact, access};
use crate::base::clock::Time;
use crate::base::error::{Error, Result, Violation};
use crate::db::{Columns, Connection, Query, Tx};
use crate::events::payload::{self, Detail};
use crate::events::{Actor, ActorKind, Kind};
use crate::identity::Principal;
use crate::reviews::{self, Verdict};

/// Together these bound what reading an artifact's tallies takes.
const MOST_FOR_AN_ARTIFACT: u64 = 25_000;
const LONGEST_ANCHOR: usize = 2048;

#[derive(Debug, Clone)]
pub struct Reaction {
    pub id: i64,
    pub anchor: Anchor,
    pub emoji: String,
    pub author: Author,
    pub created_at: Time,
}

/// The reactions with one emoji at one anchor.
#[derive(Debug)]
pub struct Tally {
    pub anchor: Anchor,
    pub emoji: String,
    pub reactions: Vec<Reaction>,
}

impl Tally {
    pub fn count_of(&self, kind: ActorKind) -> usize {
        self.reactions.iter().filter(|reaction| reaction.author.actor_kind == kind).count()
    }

    pub fn includes(&self, viewer: Option<&Principal>) -> bool {
        viewer.is_some_and(|viewer| self.reactions.iter().any(|reaction| reaction.author.is(viewer.actor())))
    }
}

macro_rules! select_reactions {
    ($rest:literal) => {
        concat!(
            "SELECT id, anchor_type, anchor_key, emoji, actor_id, actor_kind, on_behalf_of, created_at FROM reactions
             WHERE artifact_id = ? AND ",
            $rest
        )
    };
}

fn read(row: &mut Columns<'_>) -> Result<Reaction> {
    Ok(Reaction {
        id: row.take()?,
        anchor: Anchor::read(row)?,
        emoji: row.take()?,
        author: Author::read(row)?,
        created_at: row.take()?,
    })
}

/// Gives the reaction, and whether it is new. A repeat changes nothing and emits nothing.
pub fn add(app: &App, caller: &Principal, id: &str, anchor: &GivenAnchor, emoji: String) -> Result<(Reaction, bool)> {
    let checked = emoji::check(&emoji).and_then(|()| app.redactor().forbid("emoji", &emoji));
    let anchor = verify::anchor(app, caller, id, anchor, checked)?;
    annotate(app, caller, id, move |app, tx, caller, artifact| {
        let actor = caller.actor();
        let verdict = Verdict::of(app, &emoji).filter(|_| actor.is_human() && anchor.is_whole_artifact());
        if verdict == Some(Verdict::Approve) && artifact.is_open_run() {
            return Err(Error::Conflict("the run is still open and can change, so it cannot be approved yet".into()));
        }
        let verdict = if verdict.is_some() && reviews::is_reviewing(tx, artifact, caller)? { verdict } else { None };
        for opposite in verdict.map_or(Ok(Vec::new()), |verdict| opposites(app, tx, artifact, actor, verdict))? {
            delete(app, tx, actor, artifact, &opposite)?;
        }

        let existing = matching(tx, artifact, actor, &anchor, &emoji)?
            .into_iter()
            .find(|found| found.author.actor_kind == actor.kind());
        let is_new = existing.is_none();
        let reaction = existing.map_or_else(|| insert(app, tx, actor, artifact, anchor, emoji), Ok)?;
        if let Some(verdict) = verdict {
            reviews::decide(app, tx, actor, artifact, reaction.id, verdict)?;
        }
        Ok((reaction, is_new))
    })
}

/// Takes back the caller's own reaction, if there is one.
pub fn remove(app: &App, caller: &Principal, id: &str, anchor: GivenAnchor, emoji: String) -> Result<()> {
    annotate(app, caller, id, move |app, tx, caller, artifact| {
        let ((anchor, _), ()) = (anchor.parse()?, emoji::check(&emoji)?);
        let own = matching(tx, artifact, caller.actor(), &anchor, &emoji)?;
        own.iter().try_for_each(|reaction| take_back(app, tx, caller.actor(), artifact, reaction))
    })
}

pub fn remove_by_id(app: &App, caller: &Principal, id: &str, reaction: i64) -> Result<()> {
    annotate(app, caller, id, move |app, tx, caller, artifact| {
        let found = tx.first(select_reactions!("id = ?"), (artifact.row(), reaction), read)?;
        let reaction = found.ok_or_else(|| Error::NotFound("the artifact has no such reaction".into()))?;
        reaction.author.require(caller.actor(), "reaction")?;
        take_back(app, tx, caller.actor(), artifact, &reaction)
    })
}

pub fn tallies(app: &App, viewer: Option<&Principal>, id: &str) -> Result<Vec<Tally>> {
    app.db.read(|db| tallies_of(db, &access::readable(app, db, viewer, id)?))
}

/// In the order that each was first used.
fn tallies_of(db: &Connection, artifact: &Artifact) -> Result<Vec<Tally>> {
    let reactions =
        db.all(select_reactions!("1 ORDER BY anchor_type, anchor_key, emoji, id"), [artifact.row()], read)?;
    let groups = reactions.chunk_by(|one, other| (&one.anchor, &one.emoji) == (&other.anchor, &other.emoji));
    let mut tallies: Vec<_> = groups
        .map(|group| Tally {
            anchor: group[0].anchor.clone(),
            emoji: group[0].emoji.clone(),
            reactions: group.to_vec(),
        })
        .collect();
    tallies.sort_by_key(|tally| tally.reactions[0].id);
    Ok(tallies)
}

/// People's reactions to the whole artifact, oldest first.
pub fn by_people(db: &Connection, artifact: &Artifact) -> Result<Vec<Reaction>> {
    db.all(select_reactions!("actor_kind = 'human' AND anchor_type = 'artifact' ORDER BY id"), [artifact.row()], read)
}

fn opposites(
    app: &App,
    db: &Connection,
    artifact: &Artifact,
    actor: &Actor,
    verdict: Verdict,
) -> Result<Vec<Reaction>> {
    let is_opposite = |reaction: &Reaction| Verdict::of(app, &reaction.emoji).is_some_and(|earlier| earlier != verdict);
    Ok(by_people(db, artifact)?
        .into_iter()
        .filter(|reaction| reaction.author.is(actor) && is_opposite(reaction))
        .collect())
}

fn matching(
    db: &Connection,
    artifact: &Artifact,
    actor: &Actor,
    anchor: &Anchor,
    emoji: &str,
) -> Result<Vec<Reaction>> {
    let sql = select_reactions!("anchor_type = ? AND anchor_key = ? AND emoji = ? AND actor_id = ?");
    let by_name = db.all(sql, (artifact.row(), anchor.kind, &anchor.key, emoji, &actor.name), read)?;
    Ok(by_name.into_iter().filter(|reaction| reaction.author.is(actor)).collect())
}

fn insert(
    app: &App,
    tx: &Tx<'_>,
    actor: &Actor,
    artifact: &Artifact,
    anchor: Anchor,
    emoji: String,
) -> Result<Reaction> {
    if anchor.key.len() > LONGEST_ANCHOR {
        return Err(Violation::over_limit("anchor_ref", LONGEST_ANCHOR as u64, "bytes").into());
    }
    // However many others there are, a person can still decide.
    let decides = actor.is_human() && anchor.is_whole_artifact() && Verdict::of(app, &emoji).is_some();
    if artifact.reaction_count >= MOST_FOR_AN_ARTIFACT && !decides {
        return Err(Violation::over_limit("reactions", MOST_FOR_AN_ARTIFACT, "reactions").into());
    }
    let id = tx.insert(
        "INSERT INTO reactions (artifact_id, anchor_type, anchor_key, emoji, actor_id, actor_kind, on_behalf_of, created_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (artifact.row(), anchor.kind, &anchor.key, &emoji, &actor.name, actor.kind(), &actor.on_behalf_of, tx.now),
    )?;
    let reaction = Reaction { id, anchor, emoji, author: Author::of(actor), created_at: tx.now };
    count(tx, artifact, &reaction.anchor, 1, 0)?;
    artifact.emit(app, tx, Kind::ReactionAdded, actor, Some(detail(app, &reaction)))?;
    Ok(reaction)
}

fn delete(app: &App, tx: &Tx<'_>, actor: &Actor, artifact: &Artifact, reaction: &Reaction) -> Result<()> {
    tx.run("DELETE FROM reactions WHERE id = ?", [reaction.id])?;
    count(tx, artifact, &reaction.anchor, -1, 0)?;
    artifact.emit(app, tx, Kind::ReactionRemoved, actor, Some(detail(app, reaction)))
}

fn take_back(app: &App, tx: &Tx<'_>, actor: &Actor, artifact: &mut Artifact, reaction: &Reaction) -> Result<()> {
    delete(app, tx, actor, artifact, reaction)?;
    reviews::recount(app, tx, actor, artifact)
}

fn detail(app: &App, reaction: &Reaction) -> Detail {
    let approval_class = emoji::is_among(&app.settings.approval_reactions, &reaction.emoji);
    Detail::Reaction(payload::Reaction {
        id: reaction.id,
        anchor_type: reaction.anchor.kind.to_string(),
        anchor_key: reaction.anchor.key.clone(),
        emoji: reaction.emoji.clone(),
        approval_class,
        approval: approval_class && reaction.author.actor_kind == ActorKind::Human,
    })
}
