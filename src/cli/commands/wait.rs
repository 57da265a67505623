//! `cairn wait` and `cairn ask`: the exit code is a person's decision.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::share::Sharing;
use super::{annotate, parse_duration};
use crate::cli::client::objects::{Comment, Review};
use crate::cli::client::{Answer, Client, Retry};
use crate::cli::failure::{Failure, Result};
use crate::cli::terminal::{self, Output};

const APPROVED: u8 = 0;
const REJECTED: u8 = 10;
const OUT_OF_TIME: u8 = 11;
const NEW_COMMENT: u8 = 12;
const SUPERSEDED: u8 = 13;
/// Under the half minute after which some proxies give up.
const LONGEST_POLL: Duration = Duration::from_secs(25);
/// How much longer than it was asked to wait a server may take, before it counts as lost.
const GRACE: Duration = Duration::from_secs(10);
/// A server that is stopping ends each poll at once, and must not be asked in a tight loop.
const BETWEEN_POLLS: Duration = Duration::from_millis(10);

#[derive(Args)]
#[command(after_help = "\
It asks for the review if nobody has, and rides out a restart of the server.

Exit codes: 0 approved, 10 rejected, 11 out of time, 12 new comment (with --after), 13 superseded, 5 expired or deleted,
9 no reviewer is left.

Examples:
  cairn wait aB3dE6gH9jK2 --timeout 1h && ./deploy
  cairn wait aB3dE6gH9jK2 --after 0")]
pub struct Wait {
    /// An id or a link
    id: String,
    #[command(flatten)]
    terms: Terms,
}

#[derive(Args)]
#[command(after_help = "\
Its exit codes are those of `cairn wait`.

Examples:
  cairn ask plan.md && ./deploy
  git diff | cairn ask --title 'Drop the old index' --reviewer alice --timeout 2h")]
pub struct Ask {
    /// A file, or files and folders for a bundle; with none, or with -, standard input
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(Args)]
struct Terms {
    /// Who may decide, if this asks for the review; repeat it for several [default: the whole workspace]
    #[arg(long = "reviewer", value_name = "USER")]
    reviewers: Vec<String>,
    /// Give up after this long, such as 30m; 0 looks once [default: never]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Also return for a reviewer's comment with a higher number than this; 0 for any
    #[arg(long, value_name = "N")]
    after: Option<i64>,
}

impl Ask {
    pub fn run(self, client: &Client, out: Output) -> Result<u8> {
        if self.paths.is_empty() && io::stdin().is_terminal() {
            return Err(Failure::invalid("give a file to ask about, or pipe something in"));
        }
        let artifact = self.sharing.share(client, out, &self.paths, false, |call| {
            call.query("review", ["true"]).query("reviewer", &self.terms.reviewers)
        })?;
        self.terms.wait(client, out, &artifact.id)
    }
}

impl Wait {
    pub fn run(self, client: &Client, out: Output) -> Result<u8> {
        self.terms.wait(client, out, &self.id)
    }
}

impl Terms {
    fn wait(&self, client: &Client, out: Output, id: &str) -> Result<u8> {
        let retry = Retry::new(client, self.timeout);
        let path = retry.run(|| client.artifact_path(id, "/review"))?;
        let mut review = retry.run(|| self.open(client, &path))?;
        if !self.is_over(&review.object) {
            terminal::hint(format_args!("Waiting for a decision by {}…", review.object.reviewers.join(" or ")));
        }
        while !self.is_over(&review.object) && !retry.time_left().is_zero() {
            let poll = || {
                let patience = retry.time_left().min(LONGEST_POLL);
                let call = client.get(&path).query("wait", [patience.as_secs_f64()]).query("after", self.after);
                call.within(patience + GRACE).answer()
            };
            match retry.run(poll) {
                Err(failure) if failure.retry_after.is_some() => break,
                polled => review = polled?,
            }
            if !self.is_over(&review.object) {
                thread::sleep(BETWEEN_POLLS);
            }
        }
        self.tell(out, &review)
    }

    /// Looks before it asks, as anyone who can read may wait but only the owner may ask.
    fn open(&self, client: &Client, path: &str) -> Result<Answer<Review>> {
        let review: Answer<Review> = client.get(path).within(GRACE).answer()?;
        if review.object.state != "none" {
            return Ok(review);
        }
        client.post(path).json(&json!({"reviewers": self.reviewers})).within(GRACE).answer().map_err(|failure| {
            Failure { message: format!("cannot ask for a review, and nobody else has: {failure}"), ..failure }
        })
    }

    fn unseen<'a>(&self, review: &'a Review) -> impl Iterator<Item = &'a Comment> {
        review.comments.iter().filter(|comment| Some(comment.id) > self.after)
    }

    fn is_over(&self, review: &Review) -> bool {
        review.state != "pending"
            || review.reviewers.is_empty()
            || (self.after.is_some() && self.unseen(review).next().is_some())
    }

    fn tell(&self, out: Output, Answer { object: review, json }: &Answer<Review>) -> Result<u8> {
        let mut deciders: Vec<_> = review.decided_by.iter().map(|decision| decision.actor_id.as_str()).collect();
        deciders.sort_unstable();
        deciders.dedup();
        let newest = self.after.and(self.unseen(review).map(|comment| comment.id).max());
        let (exit_code, verdict) = match (review.state.as_str(), newest) {
            ("approved", _) => (APPROVED, format!("Approved by {}.", deciders.join(", "))),
            ("rejected", _) => (REJECTED, format!("Changes requested by {}.", deciders.join(", "))),
            ("superseded", _) => {
                (SUPERSEDED, format!("Superseded by {}.", review.revised_by.as_deref().unwrap_or("a revision")))
            }
            ("pending", _) if review.reviewers.is_empty() => {
                let why = "nobody can decide, as its reviewers have left the workspace or are suspended";
                return Err(Failure::new("conflict", why).advising("ask again with --revises and --reviewer"));
            }
            ("pending", Some(newest)) => {
                (NEW_COMMENT, format!("No decision yet, but a new comment. Wait again with --after {newest}."))
            }
            ("pending", None) => (OUT_OF_TIME, "No decision in time.".into()),
            (state, _) => return Err(Failure::other(format!("the review's state is {state}, which is no decision"))),
        };
        out.print(json, self.unseen(review).flat_map(annotate::lines_of).chain([verdict])).map(|()| exit_code)
    }
}
