//! Turns what a request presents into a `Principal`.

use std::collections::HashMap;
use std::time::Duration;

use subtle::ConstantTimeEq;

use super::principal::Credential;
use super::workspaces::Workspace;
use super::{Principal, Scope, users};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result};
use crate::base::random::fingerprint;
use crate::base::settings::ApiToken;
use crate::db::{Db, Query};
use crate::events::{Actor, Auth, Channel};

/// A credential's last use is noted no more often than this, so that reading stays free of writes.
const USE_NOTED_EVERY: Duration = Duration::from_secs(60);

pub enum Presented<'a> {
    Bearer(&'a str),
    /// Only for a request that changes nothing.
    CookieAlone(&'a str),
    /// Cookies ignore ports, so another server on the host is sent ours. A write also needs the session's own token.
    CookieWithToken {
        cookie: &'a str,
        csrf_token: Option<&'a str>,
    },
}

/// A bad bearer is an error. A cookie of no live session is just not signed in.
pub fn authenticate(app: &App, presented: &Presented<'_>) -> Result<Option<Principal>> {
    match *presented {
        Presented::Bearer(secret) => bearer(app, secret).map(Some),
        Presented::CookieAlone(cookie) => Ok(session(app, cookie, false)?.map(|(principal, _)| principal)),
        Presented::CookieWithToken { cookie, csrf_token } => match session(app, cookie, true)? {
            Some((_, expected)) if !csrf_token.is_some_and(|token| fingerprint(token).ct_eq(&expected).into()) => {
                Err(Error::Forbidden(
                    "beside the session cookie, this needs the X-CSRF-Token that signing in gave; sign in again".into(),
                ))
            }
            found => Ok(found.map(|(principal, _)| principal)),
        },
    }
}

fn in_own_workspace(user_id: i64, name: String, auth: Auth, scopes: &[Scope], credential: Credential) -> Principal {
    let channel = if auth == Auth::Session { Channel::Web } else { Channel::Api };
    let workspace = Workspace::own(user_id, &name);
    Principal {
        user_id,
        actor: Actor { name, auth, channel, on_behalf_of: None },
        workspace,
        scopes: scopes.to_vec(),
        credential,
    }
}

fn session(app: &App, cookie: &str, with_csrf_token: bool) -> Result<Option<(Principal, [u8; 32])>> {
    let now = app.clock.now();
    let found = app.db.read(|db| {
        db.first(
            "SELECT s.id, s.last_used_at, u.id, u.name, s.csrf_fingerprint FROM sessions s JOIN users u ON u.id = s.user_id
             WHERE s.fingerprint = ? AND s.last_used_at > ? AND NOT u.is_suspended",
            (fingerprint(cookie), now - app.settings.session_ttl),
            |row| Ok((row.take()?, row.take()?, row.take()?, row.take()?, row.take()?)),
        )
    })?;
    Ok(found.map(|(id, last_used_at, user_id, name, csrf_fingerprint)| {
        if now.since(last_used_at) >= USE_NOTED_EVERY.min(app.settings.session_ttl / 10) {
            note_use(app, "UPDATE sessions SET last_used_at = ? WHERE id = ?", id);
        }
        let credential = Credential::Session { id, with_csrf_token };
        (in_own_workspace(user_id, name, Auth::Session, Scope::ALL, credential), csrf_fingerprint)
    }))
}

fn bearer(app: &App, secret: &str) -> Result<Principal> {
    let print = fingerprint(secret);
    let found = match app.configured_tokens.0.get(&print) {
        Some((name, scopes)) => configured(app, name, scopes)?,
        None => match stored_token(app, &print)? {
            None if app.settings.dev_insecure_bearer_auth && !secret.starts_with("cairn_") => development(app, secret)?,
            found => found,
        },
    };
    found.ok_or_else(|| {
        Error::Unauthorized("the token is unknown, revoked or expired; get another with `cairn login`".into())
    })
}

fn configured(app: &App, name: &str, scopes: &[Scope]) -> Result<Option<Principal>> {
    let user = app.db.read(|db| users::find(db, name))?.filter(|user| !user.is_suspended);
    Ok(user.map(|user| in_own_workspace(user.id, user.name, Auth::ApiToken, scopes, Credential::Configured)))
}

fn development(app: &App, name: &str) -> Result<Option<Principal>> {
    let Ok(name) = users::check_name("bearer", name) else { return Ok(None) };
    if app.db.read(|db| users::find(db, &name))?.is_none() {
        let name = name.clone();
        app.db.write(move |tx| users::find_or_create(tx, &name))?;
    }
    configured(app, &name, Scope::ALL)
}

fn stored_token(app: &App, print: &[u8; 32]) -> Result<Option<Principal>> {
    let now = app.clock.now();
    let found = app.db.read(|db| {
        db.first(
            "SELECT t.id, t.last_used_at, u.id, u.name, t.auth, t.channel, w.id, w.name, w.is_team, m.role, t.scopes
             FROM tokens t JOIN users u ON u.id = t.user_id JOIN workspaces w ON w.id = t.workspace_id
             JOIN memberships m ON (m.workspace_id, m.user_id) = (t.workspace_id, t.user_id)
             WHERE t.fingerprint = ?1 AND coalesce(t.expires_at > ?2, 1) AND NOT u.is_suspended",
            (print, now),
            |row| {
                let (id, last_used_at): (i64, Option<Time>) = (row.take()?, row.take()?);
                let principal = Principal {
                    user_id: row.take()?,
                    actor: Actor { name: row.take()?, auth: row.take()?, channel: row.take()?, on_behalf_of: None },
                    workspace: Workspace::read(row)?,
                    scopes: row.take_list()?,
                    credential: Credential::Token(id),
                };
                Ok((id, last_used_at, principal))
            },
        )
    })?;
    Ok(found.map(|(id, last_used_at, principal)| {
        if now.since(last_used_at.unwrap_or_default()) >= USE_NOTED_EVERY {
            note_use(app, "UPDATE tokens SET last_used_at = ? WHERE id = ?", id);
        }
        principal
    }))
}

/// The request does not wait for this, and still works when the disk is full.
fn note_use(app: &App, update: &'static str, id: i64) {
    app.db.write_then(
        move |tx| tx.run(update, (tx.now, id)),
        |noted| drop(noted.inspect_err(|error| log::debug!(error:%; "a credential's use was not noted"))),
    );
}

/// The entries of `CAIRN_API_TOKENS`, by fingerprint.
pub struct ConfiguredTokens(HashMap<[u8; 32], (String, &'static [Scope])>);

impl ConfiguredTokens {
    /// Creates each entry's user, without a password, if it is missing.
    pub fn enrol(db: &Db, entries: &[ApiToken]) -> Result<Self> {
        let mut tokens = HashMap::new();
        for (entry, position) in entries.iter().zip(1..) {
            let fault = |problem: &str| Error::Conflict(format!("CAIRN_API_TOKENS: entry {position}: {problem}"));
            // With the parts swapped the name is the secret, so it is not repeated.
            let name = users::check_name("user", &entry.user).map_err(|_| fault("its user is not a valid name"))?;
            let user = match db.write(move |tx| users::find_or_create(tx, &name)) {
                Err(Error::Conflict(_)) => return Err(fault("its user's name belongs to a team")),
                user => user?,
            };
            let scopes = if entry.all_scopes { Scope::ALL } else { Scope::DEFAULT };
            if tokens.insert(fingerprint(&entry.secret.0), (user.name, scopes)).is_some() {
                return Err(fault("its secret is that of an earlier entry"));
            }
        }
        Ok(Self(tokens))
    }
}
