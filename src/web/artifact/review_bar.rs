//! The bar that says how a review stands, and lets a reviewer decide.

use maud::{Markup, html};

use super::Scene;
use crate::artifacts::ReviewState;
use crate::base::error::Result;
use crate::reviews::{self, Ballot, Review};
use crate::web::page::sign_in_link;
use crate::web::parts::{icon, when};

const REJECTION: &str = "👎";
const NAMES_SHOWN: usize = 5;

pub(super) fn bar(scene: &Scene<'_>) -> Result<Markup> {
    let (app, artifact, state) = (scene.call.app, scene.artifact, scene.artifact.review_state);
    if matches!(state, ReviewState::None | ReviewState::Superseded) {
        return Ok(html! { #review data-live {} });
    }
    let (review, ballot) = reviews::with_ballot(app, scene.viewer, scene.described)?;
    Ok(html! {
        #review data-live {
            section.review.(state) aria-label="Review" {
                p.standing {
                    (standing(scene, &review, ballot.is_some()))
                    @if ballot.as_ref().is_some_and(|ballot| ballot.is_outranked) { small { "That outranks your approval." } }
                    @if scene.viewer.is_some() && ballot.is_none() {
                        small { "You are not a reviewer, so your reactions decide nothing." }
                    }
                }
                @if scene.viewer.is_none() {
                    a.button.primary href=(sign_in_link(&artifact.path())) data-sign-in { "Sign in to review" }
                } @else if let Some(Ballot { reactions, has_decided, is_outranked }) = ballot {
                    form #decision method="post" {
                        textarea #note rows="1" aria-label="Note for the agent" placeholder="Add a note (optional)" {}
                        @if has_decided || is_outranked {
                            button.button data-key="withdraw" data-withdraw=(serde_json::Value::from(reactions)) {
                                "Withdraw"
                            }
                        }
                        @if !(has_decided && state == ReviewState::Rejected) {
                            button.button.danger data-key="reject" data-emoji=(REJECTION) { "Request changes" }
                        }
                        @if !(has_decided && state == ReviewState::Approved || is_outranked) {
                            button.button.primary.good data-key="approve" data-emoji=[app.settings.approval_reactions.first()] {
                                (icon("check")) "Approve"
                            }
                        }
                    }
                }
            }
        }
    })
}

fn standing(scene: &Scene<'_>, review: &Review, is_reviewer: bool) -> Markup {
    let mut deciders: Vec<_> = review.decided_by.iter().map(|decision| decision.actor_id.clone()).collect();
    deciders.sort();
    deciders.dedup();
    html! {
        @match review.decided_by.last() {
            Some(last) => {
                @let is_approved = review.state == ReviewState::Approved;
                strong {
                    (icon(if is_approved { "check" } else { "cross" })) @if is_approved { " Approved by " } @else { " Changes requested by " } (names(&deciders))
                }
                " " span.muted { (when(scene.call.app, last.created_at)) }
            }
            None if review.is_stranded() => {
                strong { (icon("alert")) " Nobody can decide" }
                small { "Its reviewers have left the workspace or are suspended. A revision can name others." }
            }
            None => strong {
                (icon("clock")) " Waiting for " @if is_reviewer { "your review" } @else { (names(&review.reviewers)) }
            },
        }
    }
}

fn names(names: &[String]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
