//! The delivery log.

use super::endpoints::{self, Endpoint};
use super::{Attempt, Format};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Location, Result};
use crate::base::paging::{Page, Paged};
use crate::base::words::non_blank;
use crate::db::{Columns, Connection, Query};
use crate::events::Kind;
pub use crate::events::deliveries::Status;
use crate::identity::Principal;

const ID_PREFIX: &str = "dl_";

#[derive(Debug)]
pub struct Delivery {
    pub(super) row: i64,
    pub endpoint_id: String,
    pub event_id: String,
    pub kind: Kind,
    pub status: Status,
    /// `None` also while it waits behind an earlier event of its artifact.
    pub next_attempt_at: Option<Time>,
    pub created_at: Time,
    pub attempts: Vec<Attempt>,
    pub(super) event_row: i64,
    format: Format,
    /// Its artifact has been deleted, and its text with it.
    pub(super) is_erased: bool,
}

impl Delivery {
    pub fn id(&self) -> String {
        format!("{ID_PREFIX}{}", self.row)
    }

    pub(super) fn require_text(&self) -> Result<()> {
        if self.is_erased && self.status != Status::Pending {
            return Err(Error::Gone("the artifact was deleted, and the text of its deliveries with it".into()));
        }
        Ok(())
    }
}

fn read(row: &mut Columns<'_>) -> Result<Delivery> {
    Ok(Delivery {
        row: row.take()?,
        endpoint_id: row.take()?,
        event_id: row.take()?,
        kind: row.take()?,
        status: row.take()?,
        next_attempt_at: row.take()?,
        created_at: row.take()?,
        attempts: serde_json::from_str(&row.take::<String>()?)
            .map_err(|error| Error::internal("a delivery's attempts", error))?,
        event_row: row.take()?,
        format: row.take()?,
        is_erased: row.take()?,
    })
}

/// Newest first, of one endpoint or of all the workspace's.
pub fn list(
    app: &App,
    caller: &Principal,
    endpoint: Option<&str>,
    status: Option<&str>,
    page: Page,
) -> Result<Paged<Delivery>> {
    app.db.read(|db| {
        let endpoints = match non_blank(endpoint) {
            Some(id) => vec![endpoints::find(db, caller, id)?],
            None => endpoints::all(db, caller)?,
        };
        let wanted = non_blank(status).map(|text| Status::parse("status", text)).transpose();
        let wanted = wanted.map_err(|bad| bad.at(Location::Query))?;
        let sql = "SELECT id FROM deliveries INDEXED BY deliveries_by_status
                   WHERE endpoint_id = ? AND status = ? AND id < ? ORDER BY id DESC LIMIT ?";
        let mut rows: Vec<i64> = Vec::new();
        for endpoint in endpoints {
            for status in wanted.as_ref().map_or(Status::ALL, std::slice::from_ref) {
                rows.extend(db.values::<i64>(sql, (endpoint.row, status, page.before(), page.fetch()))?);
            }
        }
        rows.sort_unstable_by(|one, other| other.cmp(one));
        let deliveries =
            rows.into_iter().take(page.fetch()).map(|row| by_row(db, caller, row)).collect::<Result<_>>()?;
        Ok(page.of(deliveries, |delivery| delivery.row))
    })
}

fn no_such_delivery() -> Error {
    Error::NotFound("the workspace has no such delivery".into())
}

pub(super) fn by_row(db: &Connection, caller: &Principal, row: i64) -> Result<Delivery> {
    let sql = "SELECT d.id, p.public_id, e.uuid, e.kind, d.status, d.due_at, d.created_at, d.attempts, d.event_id, d.format,
               e.erasure IS NOT NULL FROM deliveries d JOIN endpoints p ON p.id = d.endpoint_id JOIN events e ON e.id = d.event_id
               WHERE d.id = ? AND p.workspace_id = ?";
    db.first(sql, (row, caller.workspace().id), read)?.ok_or_else(no_such_delivery)
}

pub(super) fn find(db: &Connection, caller: &Principal, id: &str) -> Result<(Delivery, Endpoint)> {
    endpoints::authorise(caller)?;
    let delivery =
        by_row(db, caller, id.strip_prefix(ID_PREFIX).and_then(|row| row.parse().ok()).ok_or_else(no_such_delivery)?)?;
    let endpoint = endpoints::find(db, caller, &delivery.endpoint_id)?;
    Ok((delivery, endpoint))
}

/// The delivery, and the exact body of its latest attempt.
pub fn get(app: &App, caller: &Principal, id: &str) -> Result<(Delivery, String)> {
    app.db.read(|db| {
        let (delivery, _) = find(db, caller, id)?;
        delivery.require_text()?;
        let stored = db.value("SELECT body FROM events WHERE id = ?", [delivery.event_row])?;
        let attempted_at = delivery.attempts.last().map_or(delivery.created_at, |attempt| attempt.started_at);
        let rendered = delivery.format.render(stored, &caller.workspace().name, attempted_at);
        Ok((delivery, rendered.map_err(|error| Error::internal("a stored event", error))?.body))
    })
}
