//! What must be true of the server, given what it acknowledged.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::{Client, each, eventually, sha256};

/// One artifact's acknowledged changes.
#[derive(Debug, Default)]
pub struct Story {
    pub id: String,
    checksum: String,
    comments: Vec<String>,
    events: Vec<&'static str>,
    is_under_review: bool,
    /// Only a 👍 that was given after the request approves.
    is_approved: bool,
    pub has_thumbs_up: bool,
    pub may_be_deleted: bool,
    /// Otherwise one more change was asked for, and may or may not have been made.
    pub is_whole: bool,
}

impl Story {
    pub fn new(id: String, checksum: String) -> Self {
        Self { id, checksum, events: vec!["artifact.created"], ..Self::default() }
    }

    pub fn commented(&mut self, text: String) {
        self.comments.push(text);
        self.events.push("comment.created");
    }

    pub fn review_requested(&mut self) {
        if !std::mem::replace(&mut self.is_under_review, true) {
            self.events.push("review.requested");
        }
    }

    pub fn thumbs_up_toggled(&mut self) {
        self.has_thumbs_up = !self.has_thumbs_up;
        self.events.push(if self.has_thumbs_up { "reaction.added" } else { "reaction.removed" });
        self.set_approved(self.has_thumbs_up && self.is_under_review);
    }

    fn set_approved(&mut self, is_approved: bool) {
        if std::mem::replace(&mut self.is_approved, is_approved) != is_approved {
            self.events.push(if is_approved { "review.approved" } else { "review.withdrawn" });
        }
    }

    pub fn deleted(&mut self) {
        self.set_approved(false);
        self.events.push("artifact.deleted");
    }

    fn check_content(&self, agent: &Client) {
        let body = agent.get(&format!("/{}/raw", self.id));
        if self.may_be_deleted && (self.is_whole || body.status == 404) {
            return assert_eq!(body.status, 404, "{self:?}");
        }
        assert_eq!(sha256(body.body), self.checksum, "{self:?}");
        let comments =
            each(&agent.get(&format!("/v1/artifacts/{}/comments", self.id)).expect(200)["comments"], "/body");
        assert!(
            comments.starts_with(&self.comments) && (!self.is_whole || comments == self.comments),
            "{self:?}: {comments:?}"
        );
    }
}

pub fn await_deliveries(agent: &Client) {
    let oldest =
        || agent.try_send("GET", "/v1/webhook-deliveries?status=pending", "").ok().filter(|reply| reply.status == 200);
    eventually("the backlog to drain", || (oldest()?.expect(200)["data"] == json!([])).then_some(()));
}

/// Each artifact's events, in commit order.
fn feed(agent: &Client) -> HashMap<String, Vec<Value>> {
    let (mut by_artifact, mut cursor) = (HashMap::<_, Vec<_>>::new(), "0".to_owned());
    loop {
        let page = agent.get(&format!("/v1/events?limit=100&after={cursor}")).expect(200);
        for (id, event) in each(&page["events"], "/data/id").into_iter().zip(page["events"].as_array().unwrap()) {
            by_artifact.entry(id).or_default().push(event.clone());
        }
        if cursor == page["next_cursor"] {
            return by_artifact;
        }
        cursor = page["next_cursor"].as_str().unwrap().into();
    }
}

/// Gives the number of acknowledged events. `accepted` has the ids of the events that the receiver took, in order.
pub fn check(stories: &[Story], agent: &Client, accepted: &[String]) -> usize {
    let first_arrivals: HashMap<_, _> =
        accepted.iter().enumerate().rev().map(|(position, id)| (id.as_str(), position)).collect();
    let arrival = |event: &Value| {
        *first_arrivals.get(event["event_id"].as_str().unwrap()).unwrap_or_else(|| panic!("never delivered: {event}"))
    };
    let is_decision = |event: &Value| event["data"].get("review").or(event["data"].get("reaction")).is_some();
    let feed = feed(agent);
    for events in feed.values() {
        for (index, later) in events.iter().enumerate() {
            let overtaken = events[..=index].iter().find(|earlier| {
                arrival(earlier) > arrival(later) && !(is_decision(later) && earlier["kind"] == "comment.created")
            });
            assert!(overtaken.is_none(), "{later} overtook {overtaken:?}");
        }
    }
    for story in stories {
        story.check_content(agent);
        let kinds: Vec<_> = feed[&story.id].iter().map(|event| event["kind"].as_str().unwrap()).collect();
        assert!(kinds.starts_with(&story.events) && (!story.is_whole || kinds == story.events), "{story:?}: {kinds:?}");
    }
    assert!(stories.len() > 50 && stories.iter().any(|story| !story.is_whole), "too little work met a fault");
    stories.iter().map(|story| story.events.len()).sum()
}
