//! One reviewer's own part in a review.

use super::{Review, Verdict, is_reviewing};
use crate::annotations::reactions;
use crate::app::App;
use crate::artifacts::{Described, ReviewState};
use crate::base::error::Result;
use crate::identity::Principal;

#[derive(Debug)]
pub struct Ballot {
    /// The ids of their approving and rejecting reactions. Taking these back withdraws their decision.
    pub reactions: Vec<i64>,
    /// Their decision is among those that make the state what it is.
    pub has_decided: bool,
    /// They approved, and someone else rejected.
    pub is_outranked: bool,
}

/// The review, and the viewer's ballot if they are one of its reviewers.
pub fn with_ballot(app: &App, viewer: Option<&Principal>, described: &Described) -> Result<(Review, Option<Ballot>)> {
    app.db.read(|db| {
        let (artifact, review) = (&described.artifact, Review::of(db, described)?);
        let reviewer = match viewer {
            Some(viewer) if is_reviewing(db, artifact, viewer)? => viewer,
            _ => return Ok((review, None)),
        };
        let mut own = reactions::by_people(db, artifact)?;
        own.retain(|reaction| reaction.author.is(reviewer.actor()) && Verdict::of(app, &reaction.emoji).is_some());
        // A reaction from before the link was replaced no longer counts, so only the review tells who has decided.
        let has_decided = review.decided_by.iter().any(|decision| decision.actor_id == reviewer.name());
        let is_outranked = review.state == ReviewState::Rejected && !has_decided && !own.is_empty();
        let reactions = own.iter().map(|reaction| reaction.id).collect();
        Ok((review, Some(Ballot { reactions, has_decided, is_outranked })))
    })
}
