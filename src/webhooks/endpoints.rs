//! A workspace's endpoints. Its owners and admins manage them: in person, or within limits through a token.

use std::time::Duration;

use url::Url;

use super::destination::Secrets;
pub use super::input::EndpointStatus;
use super::input::{self, Changes, EndpointInput};
use super::{Format, signing};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result, Violation, Violations};
use crate::base::random;
use crate::content::ShareType;
use crate::db::{Columns, Connection, Db, List, Query, Tx};
use crate::events::Kind;
use crate::identity::workspaces::Role;
use crate::identity::{Person, Principal, Scope};

const MOST_FOR_A_WORKSPACE: usize = 20;
const SKIPPED_AT_ONCE: usize = 1000;
const DEFAULT_OVERLAP: Duration = Duration::from_hours(24);
const LONGEST_OVERLAP: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone)]
pub struct Endpoint {
    pub(super) row: i64,
    pub id: String,
    /// For a token or a cookie alone, only its origin: the rest may be a credential.
    pub url: String,
    pub description: String,
    pub kinds: Vec<Kind>,
    pub tags: Vec<String>,
    pub share_types: Vec<ShareType>,
    pub format: Format,
    pub disabled_reason: Option<String>,
    pub consecutive_failures: u32,
    pub made_by_token: bool,
    pub created_at: Time,
}

impl Endpoint {
    pub fn status(&self) -> EndpointStatus {
        if self.disabled_reason.is_some() { EndpointStatus::Disabled } else { EndpointStatus::Enabled }
    }

    /// A leaked token must not be able to silence, or replay to, what a person set up.
    pub(super) fn require_control(&self, caller: &Principal) -> Result<()> {
        if self.made_by_token || caller.person().is_ok() {
            return Ok(());
        }
        Err(Error::Forbidden("a person made this endpoint, so no token may delete, test or replay it".into()))
    }

    fn shown_to(mut self, caller: &Principal) -> Self {
        if !caller.has_csrf_token() {
            self.url = Url::parse(&self.url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        }
        self
    }

    fn read(row: &mut Columns<'_>) -> Result<Self> {
        Ok(Self {
            row: row.take()?,
            id: row.take()?,
            url: row.take()?,
            description: row.take()?,
            kinds: row.take_list()?,
            tags: row.take_list()?,
            share_types: row.take_list()?,
            format: row.take()?,
            disabled_reason: row.take()?,
            consecutive_failures: row.take()?,
            made_by_token: row.take()?,
            created_at: row.take()?,
        })
    }
}

pub fn authorise(caller: &Principal) -> Result<()> {
    caller.require(Scope::WebhooksManage)?;
    caller.workspace().require_role(Role::Admin)
}

/// Those of the workspace that `caller` acts in, oldest first.
pub(super) fn all(db: &Connection, caller: &Principal) -> Result<Vec<Endpoint>> {
    authorise(caller)?;
    db.all(
        "SELECT id, public_id, url, description, kinds, tags, share_types, format, disabled_reason, consecutive_failures,
         made_by_token, created_at FROM endpoints WHERE workspace_id = ? ORDER BY id",
        [caller.workspace().id],
        |row| Ok(Endpoint::read(row)?.shown_to(caller)),
    )
}

pub(super) fn find(db: &Connection, caller: &Principal, id: &str) -> Result<Endpoint> {
    let found = all(db, caller)?.into_iter().find(|endpoint| endpoint.id == id);
    found.ok_or_else(|| Error::NotFound("the workspace has no such endpoint".into()))
}

pub fn list(app: &App, caller: &Principal) -> Result<Vec<Endpoint>> {
    app.db.read(|db| all(db, caller))
}

pub fn get(app: &App, caller: &Principal, id: &str) -> Result<Endpoint> {
    app.db.read(|db| find(db, caller, id))
}

/// Gives the endpoint and, this once, its secret.
pub fn create(app: &App, caller: &Principal, input: EndpointInput) -> Result<(Endpoint, String)> {
    authorise(caller)?;
    let mut violations = Violations::default();
    if input.url.is_none() {
        violations.add(Violation::required("url"));
    }
    let mut changes = input.check(app, violations)?;
    let secret = changes.secret.get_or_insert_with(signing::mint_secret).clone();
    let caller = caller.clone();
    app.write(move |app, tx| {
        if all(tx, &caller)?.len() >= MOST_FOR_A_WORKSPACE {
            return Err(Violation::over_limit("endpoints", MOST_FOR_A_WORKSPACE as u64, "endpoints").into());
        }
        let id = format!("ep_{}", random::id(16));
        tx.run(
            "INSERT INTO endpoints (workspace_id, public_id, kinds, tags, share_types, format, made_by_token, description, url, created_at)
             VALUES (?, ?, '', '', '', ?, ?, '', '', ?)",
            (caller.workspace().id, &id, Format::Cairn, caller.person().is_err(), tx.now),
        )?;
        apply(app, tx, find(tx, &caller, &id)?, changes)?;
        Ok((find(tx, &caller, &id)?, secret))
    })
}

/// Only in person, so that a leaked token cannot point an endpoint elsewhere.
pub fn update(app: &App, person: Person<'_>, id: &str, input: EndpointInput) -> Result<Endpoint> {
    get(app, &person, id)?;
    let mut violations = Violations::default();
    if input.secret.is_some() {
        violations.add(Violation::invalid("secret", "is changed by rotating it"));
    }
    let changes = input.check(app, violations)?;
    let (caller, id) = (Principal::clone(&person), id.to_owned());
    app.write(move |app, tx| apply(app, tx, find(tx, &caller, &id)?, changes).and_then(|()| find(tx, &caller, &id)))
}

fn apply(app: &App, tx: &Tx<'_>, old: Endpoint, changes: Changes) -> Result<()> {
    let format = changes.format.unwrap_or(old.format);
    let mut kinds = changes.kinds.unwrap_or(old.kinds);
    if kinds.is_empty() && format.is_chat() {
        kinds.push(Kind::ReviewRequested);
    }
    let share_types = changes.share_types.unwrap_or(old.share_types);
    if kinds == [Kind::RunClosed] && !share_types.is_empty() && !share_types.contains(&ShareType::Trajectory) {
        return Err(Violation::invalid("share_types", "leaves out trajectory, so run.closed could never arrive").into());
    }
    let url = changes.url.map(String::from);
    let (tags, description) = (changes.tags.unwrap_or(old.tags), changes.description.unwrap_or(old.description));
    tx.run(
        "UPDATE endpoints SET url = coalesce(?, url), description = ?, kinds = ?, tags = ?, share_types = ?, format = ?
         WHERE id = ?",
        (url, description, List(&kinds[..]), List(&tags[..]), List(&share_types[..]), format, old.row),
    )?;

    let mut secrets =
        changes.secret.map_or_else(|| Secrets::load(app, tx, old.row), |secret| Ok(Some(Secrets::new(secret))))?;
    let needs_secret =
        || Error::Conflict("the endpoint lost its secret when the server's key was reset; rotate it first".into());
    if let Some(headers) = changes.headers {
        secrets.as_mut().ok_or_else(needs_secret)?.headers = headers;
    }
    secrets.iter().try_for_each(|secrets| secrets.store(app, tx, old.row))?;
    match changes.status {
        Some(EndpointStatus::Enabled) if secrets.is_none() => return Err(needs_secret()),
        Some(EndpointStatus::Enabled) => enable(tx, old.row)?,
        Some(EndpointStatus::Disabled) => disable(tx, old.row, "paused by hand")?,
        None => {}
    }
    wake_engine(app, tx);
    Ok(())
}

/// Gives the endpoint and its new secret. The old one signs beside it for the overlap.
pub fn rotate(
    app: &App,
    person: Person<'_>,
    id: &str,
    secret: Option<&str>,
    overlap_seconds: Option<u64>,
) -> Result<(Endpoint, String)> {
    let overlap = overlap_seconds.map_or(DEFAULT_OVERLAP, Duration::from_secs);
    let secret = secret.map_or_else(|| Ok(signing::mint_secret()), input::check_secret);
    let (caller, id) = (Principal::clone(&person), id.to_owned());
    app.write(move |app, tx| {
        let (endpoint, secret) = (find(tx, &caller, &id)?, secret?);
        if overlap > LONGEST_OVERLAP {
            return Err(Violation::over_limit("overlap_seconds", LONGEST_OVERLAP.as_secs(), "seconds").into());
        }
        let mut secrets = Secrets::new(secret.clone());
        if let Some(old) = Secrets::load(app, tx, endpoint.row)? {
            (secrets.previous, secrets.headers) = (Some((old.current, tx.now + overlap)), old.headers);
        }
        secrets.store(app, tx, endpoint.row)?;
        wake_engine(app, tx);
        Ok((endpoint, secret))
    })
}

/// The row is only emptied here, as its deliveries may be many; `prune_deleted` removes them.
pub fn delete(app: &App, caller: &Principal, id: &str) -> Result<()> {
    let (caller, id) = (caller.clone(), id.to_owned());
    app.write(move |app, tx| {
        let endpoint = find(tx, &caller, &id)?;
        endpoint.require_control(&caller)?;
        tx.run("UPDATE endpoints SET workspace_id = NULL, url = '', sealed = NULL, disabled_reason = 'deleted' WHERE id = ?", [endpoint.row])?;
        wake_engine(app, tx);
        Ok(())
    })
}

pub fn prune_deleted(db: &Db) -> Result<()> {
    db.write_in_batches(|tx| {
        let Some(row) = tx.find::<i64>("SELECT id FROM endpoints WHERE workspace_id IS NULL", ())? else {
            return Ok(0);
        };
        match tx.run(
            "DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE endpoint_id = ? LIMIT 1000)",
            [row],
        )? {
            0 => tx.run("DELETE FROM endpoints WHERE id = ?", [row]),
            deliveries => Ok(deliveries),
        }
    })
    .map(drop)
}

/// What was pending is skipped, so that it can be recovered in order. An earlier reason stands.
pub(super) fn disable(tx: &Tx<'_>, row: i64, reason: &str) -> Result<()> {
    tx.run("UPDATE endpoints SET disabled_reason = coalesce(disabled_reason, ?) WHERE id = ?", (reason, row))?;
    skip_some(tx).map(drop)
}

/// A large backlog is skipped over many commits, so that other writes get their turn. None of it is sent meanwhile.
pub fn finish_disabling(db: &Db) -> Result<()> {
    db.write_in_batches(skip_some).map(drop)
}

fn skip_some(tx: &Tx<'_>) -> Result<usize> {
    tx.run(
        "UPDATE deliveries SET status = 'skipped', due_at = NULL WHERE id IN (
             SELECT d.id FROM endpoints e CROSS JOIN deliveries d INDEXED BY deliveries_by_status ON d.endpoint_id = e.id
             WHERE e.disabled_reason IS NOT NULL AND e.workspace_id IS NOT NULL AND d.status = 'pending' LIMIT ?)",
        [SKIPPED_AT_ONCE],
    )
}

fn enable(tx: &Tx<'_>, row: i64) -> Result<()> {
    // Otherwise part of a backlog could go out, such as an approval without its withdrawal.
    while skip_some(tx)? > 0 {}
    tx.run("UPDATE endpoints SET disabled_reason = NULL, consecutive_failures = 0 WHERE id = ?", [row]).map(drop)
}

pub(super) fn wake_engine(app: &App, tx: &Tx<'_>) {
    let events = app.events.clone();
    tx.after_commit(move || events.outbox().rescan());
}
