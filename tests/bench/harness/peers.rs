//! The peers. One that is running on loopback, and is named in the environment, gets the same load in the same run.
//! Otherwise its figure from an earlier run on two cores stands in.

use std::env;

use serde_json::json;

use super::{request, stamp, text};
use crate::support::Client;

/// Whatever a figure of ours is compared with.
pub struct Peer {
    pub name: String,
    pub figure: f64,
}

impl Peer {
    pub fn new(name: &str, figure: f64) -> Self {
        Self { name: name.into(), figure }
    }
}

/// Our figure and the peer's, or else its baseline, from the round with the median ratio. The two take turns, so that
/// both meet the same noise.
pub fn take_turns(
    rounds: usize,
    mut ours: impl FnMut(usize) -> f64,
    (name, baseline): (&str, f64),
    mut theirs: impl FnMut(usize) -> Option<f64>,
) -> (f64, Peer) {
    let mut figures: Vec<_> = (0..rounds).map(|round| (ours(round), theirs(round))).collect();
    let ratio = |&(ours, theirs): &(f64, Option<f64>)| ours / theirs.unwrap_or(baseline);
    figures.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
    match figures[rounds / 2] {
        (ours, Some(theirs)) => (ours, Peer::new(name, theirs)),
        (ours, None) => (ours, Peer::new(&format!("{name}'s baseline"), baseline)),
    }
}

/// At `WASTEBIN_URL`.
pub struct Wastebin(pub Client);

impl Wastebin {
    pub fn running() -> Option<Self> {
        Some(Self(Client::new(&env::var("WASTEBIN_URL").ok()?)))
    }

    pub fn create(&self, number: usize) -> Vec<u8> {
        let paste = json!({"text": text(number, 1024), "title": stamp(number)});
        request(&self.0.with("Content-Type", "application/json"), "POST", "/", paste.to_string())
    }

    /// Gives the path of the paste's page.
    pub fn share(&self, text: &str, extension: Option<&str>) -> String {
        self.0.post("/", json!({"text": text, "extension": extension})).expect(200)["path"].as_str().unwrap().into()
    }
}

/// At `SVIX_URL`, with `SVIX_TOKEN`.
pub struct Svix(pub Client);

impl Svix {
    pub fn running() -> Option<Self> {
        Some(Self(Client::new(&env::var("SVIX_URL").ok()?).bearer(&env::var("SVIX_TOKEN").ok()?)))
    }

    /// Makes an application with one endpoint, and gives what makes its requests. An event is about the size of ours.
    pub fn subscribe(&self, url: &str) -> impl FnMut(usize) -> Vec<u8> + use<> {
        let application = self.0.post("/api/v1/app/", json!({"name": "bench"})).id(201);
        self.0.post(&format!("/api/v1/app/{application}/endpoint/"), json!({"url": url})).expect(201);
        let (client, path) =
            (self.0.with("Content-Type", "application/json"), format!("/api/v1/app/{application}/msg/"));
        move |number| {
            let message =
                json!({"eventType": "artifact.created", "payload": {"title": stamp(number), "pad": text(number, 350)}});
            request(&client, "POST", &path, message.to_string())
        }
    }
}
