//! Single-use links: the set-up link that makes the first operator, an operator's invitations, and a team's.

use std::time::Duration;

use super::Person;
use super::sessions::{self, Browser, SignedIn};
use super::users::{self, User};
use super::workspaces::{self, Role};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result, Violation};
use crate::base::random::{self, fingerprint};
use crate::base::words::non_blank;
use crate::db::{Columns, Connection, Query, Tx};

const LIFE: Duration = Duration::from_hours(7 * 24);
const MOST_OPEN_FOR_AN_INVITER: u64 = 100;

#[derive(Debug)]
pub struct Invite {
    pub id: i64,
    /// `None` for the set-up link.
    pub inviter: Option<String>,
    team_id: Option<i64>,
    pub team: Option<String>,
    pub role: Option<Role>,
    /// The one name that it is for.
    pub name: Option<String>,
    pub created_at: Time,
    pub expires_at: Time,
}

macro_rules! select_invites {
    ($rest:literal) => {
        concat!(
            "SELECT i.id, u.name, i.team_id, w.name, i.role, i.name, i.created_at, i.expires_at FROM invites i
             LEFT JOIN users u ON u.id = i.inviter_id LEFT JOIN workspaces w ON w.id = i.team_id
             WHERE i.expires_at > ? AND ",
            $rest
        )
    };
}

fn read(row: &mut Columns<'_>) -> Result<Invite> {
    Ok(Invite {
        id: row.take()?,
        inviter: row.take()?,
        team_id: row.take()?,
        team: row.take()?,
        role: row.take()?,
        name: row.take()?,
        created_at: row.take()?,
        expires_at: row.take()?,
    })
}

/// Gives the invitation and, this once, its link.
fn insert(
    app: &App,
    tx: &Tx<'_>,
    inviter: Option<i64>,
    team: Option<(i64, Role)>,
    name: Option<String>,
) -> Result<(Invite, String)> {
    if tx.value::<u64>("SELECT count(*) FROM invites WHERE inviter_id = ?", [inviter])? >= MOST_OPEN_FOR_AN_INVITER {
        return Err(Violation::over_limit("invites", MOST_OPEN_FOR_AN_INVITER, "open invitations").into());
    }
    let (token, (team, role)) = (random::secret("cairn_inv_"), team.unzip());
    tx.run(
        "INSERT INTO invites (fingerprint, inviter_id, team_id, role, name, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (fingerprint(&token), inviter, team, role, name, tx.now, tx.now + LIFE),
    )?;
    let page = if inviter.is_some() { "join" } else { "setup" };
    Ok((find(tx, tx.now, &token)?, format!("{}/{page}?token={token}", app.settings.base_url)))
}

/// A fresh set-up link, which ends the one before, unless there is an operator.
pub fn setup_link(app: &App) -> Result<Option<String>> {
    if users::is_set_up(app)? {
        return Ok(None);
    }
    app.write(|app, tx| {
        tx.run("DELETE FROM invites WHERE inviter_id IS NULL", ())?;
        Ok(Some(insert(app, tx, None, None, None)?.1))
    })
}

/// Whom an invitation is to: the server, which an operator decides, or a team, which its owners and admins do.
fn authorise(db: &Connection, person: Person<'_>, team: Option<&str>, least: Role) -> Result<Option<i64>> {
    match team {
        Some(team) => Ok(Some(workspaces::team_of(db, person.user_id(), team, least.max(Role::Admin))?.id)),
        None => person.require_operator(db).map(|()| None),
    }
}

/// With `name`, the link is for that name alone, and may claim it if nobody can sign in as it.
pub fn invite_to_server(app: &App, operator: Person<'_>, name: Option<&str>) -> Result<(Invite, String)> {
    app.db.read(|db| authorise(db, operator, None, Role::Admin))?;
    let name = non_blank(name).map(|name| users::check_name("actor", name)).transpose()?;
    let inviter = operator.user_id();
    app.write(move |app, tx| insert(app, tx, Some(inviter), None, name))
}

pub fn invite_to_team(app: &App, person: Person<'_>, team: &str, role: Role) -> Result<(Invite, String)> {
    let team = app.db.read(|db| authorise(db, person, Some(team), role))?;
    let inviter = person.user_id();
    app.write(move |app, tx| insert(app, tx, Some(inviter), team.zip(Some(role)), None))
}

/// The open invitations to a team or, with `None`, to the server.
pub fn list(app: &App, person: Person<'_>, team: Option<&str>) -> Result<Vec<Invite>> {
    app.db.read(|db| {
        let team = authorise(db, person, team, Role::Admin)?;
        db.all(
            select_invites!("i.team_id IS ? AND i.inviter_id IS NOT NULL ORDER BY i.id DESC"),
            (app.clock.now(), team),
            read,
        )
    })
}

pub fn revoke(app: &App, person: Person<'_>, team: Option<&str>, id: i64) -> Result<()> {
    let team = app.db.read(|db| authorise(db, person, team, Role::Admin))?;
    match app.db.write(move |tx| tx.run("DELETE FROM invites WHERE id = ? AND team_id IS ?", (id, team)))? {
        0 => Err(Error::NotFound("there is no such invitation".into())),
        _ => Ok(()),
    }
}

fn find(db: &Connection, now: Time, token: &str) -> Result<Invite> {
    match db.first(select_invites!("i.fingerprint = ?"), (now, fingerprint(token.trim())), read)? {
        Some(invite) if invite.inviter.is_some() || !users::operator_exists(db)? => Ok(invite),
        _ => Err(Error::NotFound("this link has been used, has expired or was replaced; ask for a new one".into())),
    }
}

/// What a link offers, without using it.
pub fn look_up(app: &App, token: &str) -> Result<Invite> {
    app.db.read(|db| find(db, app.clock.now(), token))
}

/// Uses a link to make an account with a password, and signs it in.
pub fn sign_up(app: &App, browser: Browser, token: &str, name: &str, password: &str) -> Result<SignedIn> {
    look_up(app, token)?;
    let (token, name) = (token.to_owned(), users::check_name("actor", name)?);
    let hash = app.passwords.hash(password)?;
    app.db.write(move |tx| {
        let user = enrol(tx, &token, &name)?;
        users::set_password(tx, user.id, &hash, None)?;
        sessions::start(tx, &user, &browser)
    })
}

/// Uses a link to make the account `name`, or to claim it where the link allows that.
pub(super) fn enrol(tx: &Tx<'_>, token: &str, name: &str) -> Result<User> {
    let invite = find(tx, tx.now, token)?;
    if let Some(invited) = invite.name.as_ref().filter(|invited| !invited.eq_ignore_ascii_case(name)) {
        return Err(Violation::invalid("actor", format_args!("must be {invited}, whom this link is for")).into());
    }
    let is_setup = invite.inviter.is_none();
    let user = match users::find(tx, name)? {
        Some(user) if user.is_unclaimed() && (is_setup || invite.name.is_some()) => user,
        _ => users::create(tx, name)?,
    };
    if is_setup {
        users::make_operator(tx, user.id)?;
    }
    use_up(tx, &invite, user.id).map(|()| user)
}

/// Uses a team's link for someone who has an account, and gives the team's name.
pub fn join_team(app: &App, person: Person<'_>, token: &str) -> Result<String> {
    let (token, user) = (token.to_owned(), person.user_id());
    app.db.write(move |tx| {
        join(tx, &token, user)?
            .ok_or_else(|| Error::Conflict("this link makes a new account, and you are signed in already".into()))
    })
}

/// Gives the team's name or, if the link is not a team's, `None`, on which the caller must fail.
pub(super) fn join(tx: &Tx<'_>, token: &str, user: i64) -> Result<Option<String>> {
    let invite = find(tx, tx.now, token)?;
    use_up(tx, &invite, user).map(|()| invite.team)
}

fn use_up(tx: &Tx<'_>, invite: &Invite, user: i64) -> Result<()> {
    if let Some((team, role)) = invite.team_id.zip(invite.role) {
        workspaces::add_member(tx, team, user, role)?;
    }
    tx.run("DELETE FROM invites WHERE id = ?", [invite.id]).map(drop)
}
