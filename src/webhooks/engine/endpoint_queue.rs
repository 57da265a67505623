//! What one endpoint is still to get. The rows always come from the database, a few at a time.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::recorder::Settled;
use super::{Call, PAUSE_AFTER_ERROR, Queue, Report};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::db::{Connection, Query};
use crate::events::Encoded;
use crate::webhooks::destination::Destination;

const FETCHED_AT_ONCE: usize = 64;

pub struct EndpointQueue {
    endpoint: i64,
    fetched: VecDeque<(i64, Call)>,
    /// Taken, and not yet recorded as attempted. The database still shows them as due.
    claimed: HashSet<i64>,
    /// When the database may next have a row for it.
    look_at: Option<Time>,
}

impl EndpointQueue {
    pub fn new(endpoint: i64) -> Self {
        Self { endpoint, fetched: VecDeque::new(), claimed: HashSet::new(), look_at: None }
    }

    pub fn wake(&mut self) {
        self.look_at = Some(Time::default());
    }

    /// The endpoint may have changed since they were read.
    pub fn forget_fetched(&mut self) {
        self.fetched.clear();
    }

    pub fn has_claims(&self) -> bool {
        !self.claimed.is_empty()
    }

    /// An attempt is on disk, and may have set a retry or let a later delivery go.
    pub fn release(&mut self, delivery: i64) {
        self.claimed.remove(&delivery);
        self.wake();
    }

    fn fetch(&mut self, app: &App, db: &Connection, now: Time) -> Result<Option<Time>> {
        // A call that was in flight when the endpoint was paused no longer holds later events back in the database.
        let sql = "SELECT max(id) FROM deliveries INDEXED BY deliveries_by_status WHERE endpoint_id = ? AND status = 'skipped'";
        let last_skipped: Option<i64> = db.value(sql, [self.endpoint])?;
        if last_skipped.is_some_and(|skipped| self.claimed.iter().any(|&claimed| claimed <= skipped)) {
            return Ok(None);
        }
        let upcoming = db.all(
            "SELECT d.id, d.due_at FROM endpoints e CROSS JOIN deliveries d INDEXED BY deliveries_due ON d.endpoint_id = e.id
             WHERE e.id = ? AND e.disabled_reason IS NULL AND d.due_at IS NOT NULL ORDER BY d.due_at, d.id LIMIT ?",
            (self.endpoint, self.claimed.len() + FETCHED_AT_ONCE + 1),
            |row| Ok((row.take::<i64>()?, row.take::<Time>()?)),
        )?;
        let mut upcoming = upcoming.into_iter().filter(|(delivery, _)| !self.claimed.contains(delivery)).peekable();
        if upcoming.peek().is_some_and(|&(_, due_at)| due_at <= now) {
            let Some(destination) = Destination::load(app, db, self.endpoint)?.map(Arc::new) else { return Ok(None) };
            while let Some((delivery, _)) =
                upcoming.next_if(|&(_, due_at)| due_at <= now && self.fetched.len() < FETCHED_AT_ONCE)
            {
                self.fetched.extend(
                    prepare(db, self.endpoint, delivery, Arc::clone(&destination))?.map(|call| (delivery, call)),
                );
            }
        }
        Ok(upcoming.next().map(|(_, due_at)| due_at))
    }
}

fn prepare(db: &Connection, endpoint: i64, delivery: i64, destination: Arc<Destination>) -> Result<Option<Call>> {
    let sql = "SELECT d.artifact_id, json_array_length(d.attempts), d.format, e.kind, e.uuid, e.body
               FROM deliveries d JOIN events e ON e.id = d.event_id WHERE d.id = ?";
    db.first(sql, [delivery], |row| {
        let (artifact, earlier_attempts, format) = (row.take()?, row.take()?, row.take()?);
        let event = Encoded { kind: row.take()?, id: row.take()?, body: row.take()? };
        let call: Call = Box::new(move |app| {
            let (kind, event_id) = (event.kind, event.id.clone());
            let attempt = destination.send(app, event, format);
            Report::Endpoint(Settled { endpoint, delivery, artifact, kind, event_id, earlier_attempts, attempt })
        });
        Ok(call)
    })
}

impl Queue for EndpointQueue {
    fn ready(&mut self, app: &App) -> usize {
        if let Some(look_at) = self.look_at.filter(|_| self.fetched.is_empty())
            && let now = app.clock.now()
            && look_at <= now
        {
            self.look_at = app.db.read(|db| self.fetch(app, db, now)).unwrap_or_else(|error| {
                log::error!(endpoint = self.endpoint, error:%; "cannot read an endpoint's deliveries");
                Some(now + PAUSE_AFTER_ERROR)
            });
        }
        self.fetched.len()
    }

    fn take(&mut self) -> Option<Call> {
        let (delivery, call) = self.fetched.pop_front()?;
        self.claimed.insert(delivery);
        Some(call)
    }

    fn due_in(&self, app: &App) -> Option<Duration> {
        self.look_at.filter(|_| self.fetched.is_empty()).map(|look_at| look_at.since(app.clock.now()))
    }
}
