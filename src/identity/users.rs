//! Accounts. The functions that take a `Tx` or a `Connection` check no caller: they are for the host and for this module.

use super::Person;
use super::workspaces::{self, Role};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result, Violation, quoted};
use crate::db::{Columns, Connection, Query, Tx};

#[derive(Debug, Clone)]
pub struct User {
    pub id: i64,
    pub name: String,
    pub has_password: bool,
    pub has_identity: bool,
    pub is_operator: bool,
    pub is_suspended: bool,
    pub created_at: Time,
}

impl User {
    /// Whether it is only a name so far, such as one from `CAIRN_API_TOKENS`, which nobody can sign in as.
    pub fn is_unclaimed(&self) -> bool {
        !self.has_password && !self.has_identity
    }
}

macro_rules! select_users {
    ($rest:literal) => {
        concat!(
            "SELECT id, name, password_hash IS NOT NULL, EXISTS (SELECT 1 FROM identities WHERE user_id = users.id),
             is_operator, is_suspended, created_at FROM users ",
            $rest
        )
    };
}

fn read(row: &mut Columns<'_>) -> Result<User> {
    Ok(User {
        id: row.take()?,
        name: row.take()?,
        has_password: row.take()?,
        has_identity: row.take()?,
        is_operator: row.take()?,
        is_suspended: row.take()?,
        created_at: row.take()?,
    })
}

/// A name for a user or a team. It is ASCII, so that no name can be made to look like another.
pub fn check_name(field: &str, name: &str) -> Result<String, Violation> {
    const LONGEST: usize = 64;
    let name = name.trim();
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-@+".contains(&byte);
    match name.as_bytes() {
        [] => Err(Violation::required(field)),
        long if long.len() > LONGEST => Err(Violation::over_limit(field, LONGEST as u64, "bytes")),
        _ if name.eq_ignore_ascii_case("me") => {
            Err(Violation::invalid(field, "cannot be \"me\", which means one's own workspace"))
        }
        [first, ..] if first.is_ascii_alphanumeric() && name.bytes().all(is_allowed) => Ok(name.into()),
        _ => Err(Violation::invalid(
            field,
            format_args!("{} must start with a letter or digit, and hold only a-z A-Z 0-9 . _ - @ +", quoted(name)),
        )),
    }
}

/// Letter case does not matter.
pub fn find(db: &Connection, name: &str) -> Result<Option<User>> {
    db.first(select_users!("WHERE name = ?"), [name.trim()], read)
}

pub fn get(db: &Connection, name: &str) -> Result<User> {
    find(db, name)?.ok_or_else(|| Error::NotFound(format!("there is no user {}", quoted(name))))
}

pub fn all(db: &Connection) -> Result<Vec<User>> {
    db.all(select_users!("ORDER BY name"), (), read)
}

pub fn own(app: &App, person: Person<'_>) -> Result<User> {
    app.db.read(|db| get(db, person.name()))
}

pub fn is_set_up(app: &App) -> Result<bool> {
    app.db.read(operator_exists)
}

pub(super) fn operator_exists(db: &Connection) -> Result<bool> {
    db.exists("SELECT 1 FROM users WHERE is_operator", ())
}

/// Makes a user with no password, and their own workspace.
pub fn create(tx: &Tx<'_>, name: &str) -> Result<User> {
    let name = check_name("name", name)?;
    let id = workspaces::insert(tx, &name, false)?;
    tx.run("INSERT INTO users (id, name, created_at) VALUES (?, ?, ?)", (id, &name, tx.now))?;
    workspaces::add_member(tx, id, id, Role::Owner)?;
    get(tx, &name)
}

pub(super) fn find_or_create(tx: &Tx<'_>, name: &str) -> Result<User> {
    find(tx, name)?.map_or_else(|| create(tx, name), Ok)
}

pub fn make_operator(tx: &Tx<'_>, user: i64) -> Result<()> {
    tx.run("UPDATE users SET is_operator = 1 WHERE id = ?", [user]).map(drop)
}

/// Also ends the user's sessions, but for `kept_session`.
pub fn set_password(tx: &Tx<'_>, user: i64, hash: &str, kept_session: Option<i64>) -> Result<()> {
    tx.run("UPDATE users SET password_hash = ? WHERE id = ?", (hash, user))?;
    tx.run("DELETE FROM sessions WHERE user_id = ? AND id IS NOT ?", (user, kept_session)).map(drop)
}

/// Suspending ends the user's sessions, tokens, connected apps and invitations for good.
pub fn set_suspended(tx: &Tx<'_>, user: i64, suspended: bool) -> Result<()> {
    tx.run("UPDATE users SET is_suspended = ? WHERE id = ?", (suspended, user))?;
    if suspended {
        tx.run("DELETE FROM sessions WHERE user_id = ?", [user])?;
        tx.run("DELETE FROM tokens WHERE user_id = ?", [user])?;
        tx.run("DELETE FROM oauth_grants WHERE user_id = ?", [user])?;
        tx.run("DELETE FROM invites WHERE inviter_id = ?", [user])?;
    }
    Ok(())
}

pub fn list(app: &App, operator: Person<'_>) -> Result<Vec<User>> {
    app.db.read(|db| operator.require_operator(db).and_then(|()| all(db)))
}

pub fn suspend(app: &App, operator: Person<'_>, name: &str, suspended: bool) -> Result<User> {
    let user = app.db.read(|db| operator.require_operator(db).and_then(|()| get(db, name)))?;
    if user.id == operator.user_id() {
        return Err(Error::Conflict("you cannot suspend yourself".into()));
    }
    app.db.write(move |tx| set_suspended(tx, user.id, suspended).map(|()| User { is_suspended: suspended, ..user }))
}
