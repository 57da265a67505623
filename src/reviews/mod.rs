//! Reviews: an artifact awaits a decision that only its reviewers, as people, can give.

mod ballot;
mod reviewers;
mod state;
mod wait;

pub use ballot::{Ballot, with_ballot};
pub use reviewers::{is_reviewing, named_reviewers, split_reviewers};
pub use state::{Decision, Verdict, begin, decide, end_with_artifact, recount, supersede, void_approvals};
pub use wait::{LONGEST_WAIT, wait};

use crate::annotations::comments::{self, Comment};
use crate::app::App;
use crate::artifacts::{Artifact, Described, ReviewState, access};
use crate::base::error::Result;
use crate::db::Connection;
use crate::identity::{Principal, Scope};

#[derive(Debug)]
pub struct Review {
    pub state: ReviewState,
    pub checksum: Option<String>,
    pub reviewers: Vec<String>,
    /// The decisions that make the state what it is.
    pub decided_by: Vec<Decision>,
    /// Only what reviewers wrote as people, so nothing that an agent wrote passes for an instruction.
    pub comments: Vec<Comment>,
    pub revised_by: Option<String>,
}

impl Review {
    pub fn of(db: &Connection, described: &Described) -> Result<Self> {
        let artifact = &described.artifact;
        let reviewers =
            if artifact.review_state == ReviewState::None { Vec::new() } else { reviewers::names(db, artifact)? };
        let mut comments = comments::by_people(db, artifact)?;
        comments.retain(|comment| reviewers.contains(&comment.author.actor_id));
        Ok(Self {
            state: artifact.review_state,
            checksum: artifact.checksum.clone(),
            reviewers,
            decided_by: state::deciding(db, artifact)?,
            comments,
            revised_by: described.revised_by.clone(),
        })
    }

    /// It is pending, and all its reviewers have left the workspace or are suspended.
    pub fn is_stranded(&self) -> bool {
        self.state == ReviewState::Pending && self.reviewers.is_empty()
    }

    fn for_viewer(app: &App, db: &Connection, viewer: Option<&Principal>, artifact: Artifact) -> Result<Self> {
        Self::of(db, &Described::new(app, db, viewer, artifact)?)
    }
}

pub fn get(app: &App, viewer: Option<&Principal>, id: &str) -> Result<Review> {
    app.db.read(|db| Review::for_viewer(app, db, viewer, access::readable(app, db, viewer, id)?))
}

/// Asks for a review from the named members of the workspace, or from all of them. A repeat changes nothing.
pub fn request(app: &App, caller: &Principal, id: &str, reviewers: Vec<String>) -> Result<Review> {
    let (caller, id) = (caller.clone(), id.to_owned());
    app.write(move |app, tx| {
        let mut artifact = access::owned(app, tx, &caller, Scope::ArtifactsWrite, &id)?;
        if artifact.review_state == ReviewState::None {
            begin(app, tx, caller.actor(), &mut artifact, &split_reviewers(&reviewers)?)?;
        }
        let mut review = Review::for_viewer(app, tx, Some(&caller), artifact)?;
        review.comments.retain(|_| caller.has(Scope::ArtifactsRead));
        Ok(review)
    })
}
