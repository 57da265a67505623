//! A workspace's webhook endpoints.

mod attempts;
mod crashes;
mod formats;
mod managing;
mod replay;
mod schedule;

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::{Answer, Client, Receiver, Reply, TestServer, each, eventually};

const OWN: &str = "/v1/workspaces/me";

/// One of alice's endpoints, and the receiver behind it.
struct Hook {
    alice: Client,
    id: String,
    secret: String,
    receiver: Receiver,
    status: Arc<AtomicU16>,
}

impl Hook {
    /// Its receiver answers with whatever `answer` last set.
    fn add(server: &TestServer, fields: Value) -> Self {
        let status = Arc::new(AtomicU16::new(200));
        let current = Arc::clone(&status);
        Self {
            status,
            ..Self::with(server, Receiver::scripted(move |_, _| Answer::Status(current.load(SeqCst))), fields)
        }
    }

    fn with(server: &TestServer, receiver: Receiver, mut fields: Value) -> Self {
        let alice = server.person("alice");
        fields["url"] = receiver.url.as_str().into();
        let created = alice.post(&format!("{OWN}/webhook-endpoints"), fields).expect(201)["data"].clone();
        let text = |field: &str| created[field].as_str().unwrap().to_owned();
        Self { alice, id: text("id"), secret: text("secret"), receiver, status: Arc::default() }
    }

    fn answer(&self, status: u16) {
        self.status.store(status, SeqCst);
    }

    fn path(&self) -> String {
        format!("{OWN}/webhook-endpoints/{}", self.id)
    }

    fn get(&self) -> Value {
        self.alice.get(&self.path()).expect(200)["data"].clone()
    }

    fn act(&self, action: &str, fields: Value) -> Reply {
        self.alice.post(&format!("{}/{action}", self.path()), fields)
    }

    fn set_status(&self, status: &str) {
        self.alice.patch(&self.path(), json!({"status": status})).expect(200);
    }

    /// Its deliveries, oldest first.
    fn log(&self) -> Value {
        let page = self.alice.get(&format!("{OWN}/webhook-deliveries?endpoint_id={}&limit=100", self.id)).expect(200);
        page["data"].as_array().unwrap().iter().rev().cloned().collect()
    }

    fn delivery(&self, index: usize) -> String {
        format!("{OWN}/webhook-deliveries/{}", self.log()[index]["id"].as_str().unwrap())
    }

    /// Waits until its deliveries' statuses, oldest first, read so.
    #[track_caller]
    fn settle(&self, statuses: &str) {
        eventually(statuses, || (each(&self.log(), "/status").join(" ") == statuses).then_some(()));
    }

    /// Waits until a delivery's log has this many attempts, and gives it.
    #[track_caller]
    fn attempted(&self, index: usize, attempts: usize) -> Value {
        let logged = || self.alice.get(&self.delivery(index)).expect(200)["data"].clone();
        eventually("an attempt", || {
            Some(logged()).filter(|delivery| delivery["attempts"].as_array().unwrap().len() >= attempts)
        })
    }
}
