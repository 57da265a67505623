//! Waiting for a person's decision.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, Id, Tool, ToolCall, ToolResult};
use crate::api::wire;
use crate::artifacts::{self, ReviewState};
use crate::base::error::{Result, Violation};
use crate::reviews::{self, LONGEST_WAIT, Review};

/// Most clients give up on a call after a minute.
const USUAL_WAIT_SECONDS: f64 = 45.0;

#[derive(Deserialize, JsonSchema)]
pub struct AwaitReview {
    id: Id,
    /// Seconds to wait for a decision: 45 by default, 55 at most. 0 only looks.
    wait: Option<f64>,
    /// Also return as soon as a reviewer writes a comment whose id is above this. 0 for any comment.
    after: Option<i64>,
}

impl Tool for AwaitReview {
    const NAME: &str = "artifact_await_review";
    const TITLE: &str = "Wait for a person's decision";
    const EFFECT: Effect = Effect::Waits;
    const DESCRIPTION: &str = "Wait for a person to approve or reject an artifact, asking for the review if nobody has. \
        Give the user its url first. Gives the state and the reviewers' own comments. pending: call again. approved: \
        go ahead. rejected: do not; act on the comments and share a new version with revises. superseded: a newer \
        version replaced it.";

    fn run(self, call: &ToolCall<'_>) -> Result<ToolResult> {
        let (id, seconds) = (self.id.parse()?, self.wait.unwrap_or(USUAL_WAIT_SECONDS));
        let patience = Duration::try_from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64()))
            .map_err(|_| Violation::invalid("wait", "must not be negative"))?;
        let artifact = artifacts::get(call.app, Some(call.caller), id)?.artifact;
        // Only the owner may ask, but any reader may wait.
        if artifact.review_state == ReviewState::None {
            reviews::request(call.app, call.caller, id, Vec::new())?;
        }
        let review = reviews::wait(call.app, Some(call.caller), id, patience, self.after)?;
        call.answer(&wire::Review::of(&review), [advice(&review, &artifact.url(call.app))])
    }
}

fn advice(review: &Review, url: &str) -> String {
    match review.state {
        _ if review.is_stranded() => {
            "Nobody can decide, as its reviewers have left the workspace or are suspended. Do not go \
            ahead or wait. Tell the user, and share it again with revises, naming other reviewers."
                .into()
        }
        ReviewState::None | ReviewState::Pending => format!(
            "Not decided yet, so do not go ahead. Make sure that the user has {url}, and call artifact_await_review \
             again with after={} to keep waiting.",
            review.comments.last().map_or(0, |comment| comment.id)
        ),
        ReviewState::Approved => "A person approved exactly this content. Go ahead, minding their comments.".into(),
        ReviewState::Rejected => {
            "A person rejected it, so do not go ahead. Act on their comments, and share a new version with revises."
                .into()
        }
        ReviewState::Superseded => {
            "A newer version replaced it, so no approval of this one holds. See revised_by.".into()
        }
    }
}
