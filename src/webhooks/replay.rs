//! Sending on request: a delivery again, all that an endpoint missed, or a test. None revives a withdrawn approval.

use super::destination::Destination;
use super::endpoints::{self, Endpoint};
use super::log::{self, Delivery, Status};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::content::ShareType;
use crate::db::{Query, Tx};
use crate::events::deliveries::{self, Lane};
use crate::events::payload::{Detail, Envelope, Subject};
use crate::events::{Encoded, Events, Kind};
use crate::identity::{Person, Principal};

const RECOVERED_AT_ONCE: usize = 200;

#[derive(Debug, Default)]
pub struct Recovered {
    pub redelivered: usize,
    /// Approvals since withdrawn, and events whose text was erased.
    pub left_out: usize,
}

fn require_enabled(endpoint: &Endpoint) -> Result<()> {
    match endpoint.disabled_reason {
        Some(_) => Err(Error::Conflict("the endpoint is disabled; enable it first".into())),
        None => Ok(()),
    }
}

/// Makes a new delivery of the same bytes. The original keeps its history.
pub fn redeliver(app: &App, caller: &Principal, id: &str) -> Result<Delivery> {
    let (caller, id) = (caller.clone(), id.to_owned());
    app.write(move |app, tx| {
        let (original, endpoint) = log::find(tx, &caller, &id)?;
        endpoint.require_control(&caller)?;
        require_enabled(&endpoint)?;
        if original.status == Status::Pending {
            return Err(Error::Conflict("the delivery is still being attempted".into()));
        }
        endpoints::wake_engine(app, tx);
        log::by_row(tx, &caller, queue_again(tx, &original, &endpoint)?)
    })
}

/// Redelivers, in order, the events that failed or were skipped since then and have not been delivered after all.
pub fn recover(app: &App, person: Person<'_>, id: &str, since: Time) -> Result<Recovered> {
    let missed: Vec<i64> = app.db.read(|db| {
        let endpoint = endpoints::find(db, &person, id)?;
        require_enabled(&endpoint)?;
        db.values(
            "SELECT max(id) FROM deliveries INDEXED BY deliveries_by_status
             WHERE endpoint_id = ? AND status IN ('failed', 'skipped') AND created_at >= ? AND artifact_id IS NOT NULL
             GROUP BY event_id ORDER BY event_id",
            (endpoint.row, since),
        )
    })?;
    missed.chunks(RECOVERED_AT_ONCE).try_fold(Recovered::default(), |mut recovered, rows| {
        let (caller, id, rows) = (Principal::clone(&person), id.to_owned(), rows.to_vec());
        app.write(move |app, tx| {
            let endpoint = endpoints::find(tx, &caller, &id)?;
            require_enabled(&endpoint)?;
            for row in rows {
                if !is_made_good(tx, row)? {
                    match log::by_row(tx, &caller, row).and_then(|original| queue_again(tx, &original, &endpoint)) {
                        Ok(_) => recovered.redelivered += 1,
                        Err(Error::Gone(_) | Error::Conflict(_) | Error::NotFound(_)) => recovered.left_out += 1,
                        Err(error) => return Err(error),
                    }
                }
            }
            endpoints::wake_engine(app, tx);
            Ok(recovered)
        })
    })
}

/// Whether the endpoint has, or is about to get, the event of a missed delivery or a later state of the same review.
fn is_made_good(tx: &Tx<'_>, missed: i64) -> Result<bool> {
    tx.exists(
        "SELECT 1 FROM deliveries missed CROSS JOIN events own ON own.id = missed.event_id
         CROSS JOIN events e ON e.artifact_id = own.artifact_id
         AND e.id BETWEEN own.id AND iif(own.kind LIKE 'review.%', 9e18, own.id) AND (e.id = own.id OR e.kind LIKE 'review.%')
         CROSS JOIN deliveries other INDEXED BY deliveries_by_event ON other.event_id = e.id
         WHERE missed.id = ? AND other.endpoint_id = missed.endpoint_id AND other.status IN ('pending', 'delivered')",
        [missed],
    )
}

fn queue_again(tx: &Tx<'_>, original: &Delivery, endpoint: &Endpoint) -> Result<i64> {
    // A receiver that missed the end of an approval needs that even without its text.
    if !matches!(original.kind, Kind::ReviewWithdrawn | Kind::ReviewRejected | Kind::ReactionRemoved) {
        original.require_text()?;
    }
    let (artifact, body): (Option<i64>, String) = tx
        .first("SELECT artifact_id, body FROM events WHERE id = ?", [original.event_row], |row| {
            Ok((row.take()?, row.take()?))
        })?
        .unwrap_or_default();
    let envelope = serde_json::from_str(&body).map_err(|error| Error::internal("a stored event", error))?;
    if is_withdrawn_approval(tx, original.event_row, &envelope)? {
        return Err(Error::Conflict("this approval no longer holds, so it is not sent again".into()));
    }
    let row = tx.insert(
        "INSERT INTO deliveries (endpoint_id, event_id, artifact_id, lane, format, status, created_at)
         SELECT endpoint_id, event_id, artifact_id, lane, format, 'pending', ? FROM deliveries WHERE id = ?",
        (tx.now, original.row),
    )?;
    deliveries::release_next(tx, endpoint.row, artifact).map(|_| row)
}

/// An approval holds while its artifact lives under the same id, and nothing later has undone it.
fn is_withdrawn_approval(tx: &Tx<'_>, event_row: i64, envelope: &Envelope) -> Result<bool> {
    let id = &envelope.data.id;
    let holds = match (envelope.kind, &envelope.data.detail) {
        (Kind::ReactionAdded, Some(Detail::Reaction(reaction))) if reaction.approval => tx.exists(
            "SELECT 1 FROM artifacts a JOIN reactions r ON r.artifact_id = a.id
             WHERE a.public_id = ? AND coalesce(a.expires_at > ?, 1) AND a.review_state != 'superseded' AND r.id = ?",
            (id, tx.now, reaction.id),
        )?,
        (Kind::ReviewApproved, _) => tx.exists(
            "SELECT 1 FROM artifacts a WHERE a.public_id = ? AND coalesce(a.expires_at > ?, 1) AND a.review_state = 'approved'
             AND NOT EXISTS (SELECT 1 FROM events WHERE artifact_id = a.id AND id > ? AND kind LIKE 'review.%')",
            (id, tx.now, event_row),
        )?,
        _ => true,
    };
    Ok(!holds)
}

/// Sends `endpoint.tested` once, even to a disabled endpoint, waits for the answer, and logs it. It counts as no failure.
pub fn test(app: &App, caller: &Principal, id: &str) -> Result<Delivery> {
    let (endpoint, destination) = app.db.read(|db| {
        let endpoint = endpoints::find(db, caller, id)?;
        endpoint.require_control(caller)?;
        let destination = Destination::load(app, db, endpoint.row)?;
        Ok((
            endpoint,
            destination.ok_or_else(|| Error::Conflict("the endpoint has no secret; rotate it first".into()))?,
        ))
    })?;
    let subject = Subject {
        id: "test".into(),
        share_type: ShareType::Markdown.as_str(),
        // Text beyond ASCII shows up a receiver that verifies anything but the raw bytes.
        title: Some("A test from Cairn: naïve 日本語 👍🏽".into()),
        url: format!("{}/", app.settings.base_url),
        model: None,
        expires_at: None,
        tags: Vec::new(),
    };
    let envelope = Envelope::new(Kind::EndpointTested, app.clock.now(), subject, caller.actor(), None);
    let event = Encoded::from_envelope(&envelope)
        .ok_or_else(|| Error::Internal("the test event could not be encoded".into()))?;
    let attempt = destination.send(app, event.clone(), endpoint.format);
    let (caller, status) = (caller.clone(), if attempt.succeeded() { Status::Delivered } else { Status::Failed });
    app.db.write(move |tx| {
        let row = tx.insert(
            "INSERT INTO deliveries (endpoint_id, event_id, lane, format, status, created_at, attempts) VALUES (?, ?, ?, ?, ?, ?, json_array(json(?)))",
            (endpoint.row, Events::store_apart(tx, &event)?, Lane::Lifecycle, endpoint.format, status, tx.now, &attempt),
        )?;
        log::by_row(tx, &caller, row)
    })
}
