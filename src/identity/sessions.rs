//! Browser sessions, the only credential that is a person.

use std::net::IpAddr;

use subtle::ConstantTimeEq;

use super::Person;
use super::users::{self, User};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result, Violation};
use crate::base::random::{self, fingerprint};
use crate::db::{Query, Tx};

const MOST_FOR_A_USER: usize = 100;

/// Who is signing in, as far as the connection tells.
#[derive(Debug, Clone)]
pub struct Browser {
    pub client: IpAddr,
    pub user_agent: String,
}

/// A new session's secrets, which are given this once.
pub struct SignedIn {
    pub name: String,
    pub cookie: String,
    pub csrf_token: String,
}

#[derive(Debug)]
pub struct Session {
    pub id: i64,
    pub user_agent: String,
    pub created_at: Time,
    pub last_used_at: Time,
    pub is_current: bool,
}

fn wrong_password() -> Error {
    Error::Unauthorized("the name or password is wrong".into())
}

pub fn sign_in(app: &App, browser: Browser, name: &str, password: &str) -> Result<SignedIn> {
    let development = app.settings.dev_login_password.as_ref();
    if development.is_some_and(|expected| fingerprint(&expected.0).ct_eq(&fingerprint(password)).into()) {
        let name = users::check_name("actor", name)?;
        return app.db.write(move |tx| start(tx, &users::find_or_create(tx, &name)?, &browser));
    }
    let hash = app.passwords.verify(app, browser.client, name, password)?.ok_or_else(wrong_password)?;
    let name = name.to_owned();
    app.db.write(move |tx| {
        // The password may have been changed while it was being checked.
        let user = users::get(tx, &name)?;
        if !tx.exists("SELECT 1 FROM users WHERE id = ? AND password_hash = ?", (user.id, hash))? {
            return Err(wrong_password());
        }
        start(tx, &user, &browser)
    })
}

/// Only for a caller that has just proved to be this person.
pub(super) fn start(tx: &Tx<'_>, user: &User, browser: &Browser) -> Result<SignedIn> {
    if user.is_suspended {
        return Err(Error::Forbidden("this account is suspended; ask the server's operator".into()));
    }
    let (cookie, csrf_token) = (random::secret("cairn_ses_"), random::secret(""));
    let user_agent = &browser.user_agent[..browser.user_agent.floor_char_boundary(256)];
    tx.run(
        "INSERT INTO sessions (fingerprint, csrf_fingerprint, user_id, user_agent, created_at, last_used_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?5)",
        (fingerprint(&cookie), fingerprint(&csrf_token), user.id, user_agent, tx.now),
    )?;
    tx.run(
        "DELETE FROM sessions WHERE id IN
         (SELECT id FROM sessions WHERE user_id = ? ORDER BY last_used_at DESC, id DESC LIMIT -1 OFFSET ?)",
        (user.id, MOST_FOR_A_USER),
    )?;
    Ok(SignedIn { name: user.name.clone(), cookie, csrf_token })
}

pub fn sign_out(app: &App, person: Person<'_>) -> Result<()> {
    end(app, person, person.session)
}

pub fn end(app: &App, person: Person<'_>, session: i64) -> Result<()> {
    let user = person.user_id();
    match app.db.write(move |tx| tx.run("DELETE FROM sessions WHERE id = ? AND user_id = ?", (session, user)))? {
        0 => Err(Error::NotFound("you have no such session".into())),
        _ => Ok(()),
    }
}

pub fn list(app: &App, person: Person<'_>) -> Result<Vec<Session>> {
    app.db.read(|db| {
        db.all(
            "SELECT id, user_agent, created_at, last_used_at, id = ? FROM sessions
             WHERE user_id = ? AND last_used_at > ? ORDER BY last_used_at DESC",
            (person.session, person.user_id(), app.clock.now() - app.settings.session_ttl),
            |row| {
                Ok(Session {
                    id: row.take()?,
                    user_agent: row.take()?,
                    created_at: row.take()?,
                    last_used_at: row.take()?,
                    is_current: row.take()?,
                })
            },
        )
    })
}

/// Needs the current password, if there is one, and ends the user's other sessions.
pub fn change_password(app: &App, person: Person<'_>, client: IpAddr, current: &str, new: &str) -> Result<()> {
    let user = users::own(app, person)?;
    if user.has_password && app.passwords.verify(app, client, &user.name, current)?.is_none() {
        return Err(Violation::invalid("current_password", "is wrong").into());
    }
    let (hash, session) = (app.passwords.hash(new)?, person.session);
    app.db.write(move |tx| users::set_password(tx, user.id, &hash, Some(session)))
}

/// Removes the sessions, tokens and invitations whose time is up.
pub fn prune_credentials(app: &App) -> Result<()> {
    app.write(|app, tx| {
        tx.run("DELETE FROM sessions WHERE last_used_at <= ?", [tx.now - app.settings.session_ttl])?;
        tx.run("DELETE FROM tokens WHERE expires_at <= ?", [tx.now])?;
        tx.run("DELETE FROM invites WHERE expires_at <= ?", [tx.now]).map(drop)
    })
}
