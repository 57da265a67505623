//! Workspaces: each user's own, and teams.

use super::{Person, Principal, users};
use crate::app::App;
use crate::base::error::{Error, Result, Violation, quoted};
use crate::base::words::word_enum;
use crate::db::{Columns, Connection, Query, Tx};

const MOST_TEAMS_FOR_A_USER: u64 = 100;

word_enum! {
    /// From least to most trusted.
    pub enum Role {
        Member = "member",
        Admin = "admin",
        Owner = "owner",
    }
}

/// A workspace, as one of its members sees it.
#[derive(Debug, Clone)]
pub struct Workspace {
    pub id: i64,
    pub name: String,
    pub is_team: bool,
    pub role: Role,
}

impl Workspace {
    pub(super) fn own(user_id: i64, user_name: &str) -> Self {
        Self { id: user_id, name: user_name.into(), is_team: false, role: Role::Owner }
    }

    pub(super) fn read(row: &mut Columns<'_>) -> Result<Self> {
        Ok(Self { id: row.take()?, name: row.take()?, is_team: row.take()?, role: row.take()? })
    }

    pub fn team_name(&self) -> Option<&str> {
        self.is_team.then_some(&self.name)
    }

    /// What its member calls it in a request.
    pub fn handle(&self) -> &str {
        self.team_name().unwrap_or("me")
    }

    pub fn require_role(&self, least: Role) -> Result<()> {
        if self.role >= least {
            return Ok(());
        }
        let who = if least == Role::Owner { "an owner" } else { "an owner or admin" };
        Err(Error::Forbidden(format!("only {who} of the team {} may do this", self.name)))
    }
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub role: Role,
}

macro_rules! select_workspaces {
    ($rest:literal) => {
        concat!(
            "SELECT w.id, w.name, w.is_team, m.role FROM memberships m JOIN workspaces w ON w.id = m.workspace_id
             WHERE m.user_id = ?1 ",
            $rest
        )
    };
}

/// One of the caller's workspaces, by name or as `me`. Another's looks like one that does not exist.
pub fn get(app: &App, caller: &Principal, name: &str) -> Result<Workspace> {
    app.db.read(|db| of_member(db, caller.user_id(), name))
}

pub(super) fn of_member(db: &Connection, user: i64, name: &str) -> Result<Workspace> {
    let sql = select_workspaces!("AND (w.name = ?2 OR (lower(?2) = 'me' AND w.id = ?1))");
    db.first(sql, (user, name.trim()), Workspace::read)?
        .ok_or_else(|| Error::NotFound(format!("you are in no workspace called {}", quoted(name))))
}

pub(super) fn role_of(db: &Connection, workspace: i64, user: i64) -> Result<Option<Role>> {
    db.find("SELECT role FROM memberships WHERE workspace_id = ? AND user_id = ?", (workspace, user))
}

/// The person's own first, then their teams.
pub fn list(app: &App, person: Person<'_>) -> Result<Vec<Workspace>> {
    app.db.read(|db| db.all(select_workspaces!("ORDER BY w.is_team, w.name"), [person.user_id()], Workspace::read))
}

pub(super) fn insert(tx: &Tx<'_>, name: &str, is_team: bool) -> Result<i64> {
    if tx.exists("SELECT 1 FROM workspaces WHERE name = ?", [name])? {
        return Err(Error::Conflict(format!("the name {} is taken", quoted(name))));
    }
    tx.insert("INSERT INTO workspaces (name, is_team, created_at) VALUES (?, ?, ?)", (name, is_team, tx.now))
}

/// Someone who is a member already keeps their role.
pub(super) fn add_member(tx: &Tx<'_>, workspace: i64, user: i64, role: Role) -> Result<()> {
    tx.run("INSERT OR IGNORE INTO memberships (workspace_id, user_id, role) VALUES (?, ?, ?)", (workspace, user, role))
        .map(drop)
}

pub fn create_team(app: &App, person: Person<'_>, name: &str) -> Result<Workspace> {
    let (name, user) = (name.to_owned(), person.user_id());
    app.db.write(move |tx| found_team(tx, user, &name))
}

fn found_team(tx: &Tx<'_>, owner: i64, name: &str) -> Result<Workspace> {
    let name = users::check_name("name", name)?;
    if tx.value::<u64>("SELECT count(*) FROM memberships WHERE user_id = ?", [owner])? > MOST_TEAMS_FOR_A_USER {
        return Err(Violation::over_limit("teams", MOST_TEAMS_FOR_A_USER, "teams").into());
    }
    add_member(tx, insert(tx, &name, true)?, owner, Role::Owner)?;
    of_member(tx, owner, &name)
}

/// Checks no caller: for the host. A team that does not exist is made, with the user as its owner.
pub fn join_or_found_team(tx: &Tx<'_>, user: i64, name: &str) -> Result<Workspace> {
    match tx.find("SELECT id FROM workspaces WHERE name = ? AND is_team", [name.trim()])? {
        Some(team) => add_member(tx, team, user, Role::Member).and_then(|()| of_member(tx, user, name)),
        None => found_team(tx, user, name),
    }
}

pub fn members(app: &App, person: Person<'_>, workspace: &str) -> Result<Vec<Member>> {
    app.db.read(|db| {
        db.all(
            "SELECT u.name, m.role FROM memberships m JOIN users u ON u.id = m.user_id WHERE m.workspace_id = ? ORDER BY u.name",
            [of_member(db, person.user_id(), workspace)?.id],
            |row| Ok(Member { name: row.take()?, role: row.take()? }),
        )
    })
}

/// One of the person's teams, in which they have at least this role.
pub(super) fn team_of(db: &Connection, user: i64, name: &str, least: Role) -> Result<Workspace> {
    let team = of_member(db, user, name)?;
    if !team.is_team {
        return Err(Error::Conflict("your own workspace has no other members; make a team".into()));
    }
    team.require_role(least).map(|()| team)
}

/// Adds a user to a team, or changes their role. With no role given, someone who has one keeps it.
pub fn admit(app: &App, person: Person<'_>, team: &str, member: &str, role: Option<Role>) -> Result<Member> {
    let (caller, team, member) = (person.user_id(), team.to_owned(), member.to_owned());
    app.db.write(move |tx| {
        let (team, user) = (team_of(tx, caller, &team, Role::Admin)?, users::get(tx, &member)?);
        let role = role.or(role_of(tx, team.id, user.id)?).unwrap_or(Role::Member);
        set_role(tx, &team, user.id, Some(role)).map(|()| Member { name: user.name, role })
    })
}

/// Anyone may leave.
pub fn remove(app: &App, person: Person<'_>, team: &str, member: &str) -> Result<()> {
    let (caller, team, member) = (person.user_id(), team.to_owned(), member.to_owned());
    app.db.write(move |tx| {
        let leaving = users::find(tx, &member)?.is_some_and(|user| user.id == caller);
        let team = team_of(tx, caller, &team, if leaving { Role::Member } else { Role::Admin })?;
        set_role(tx, &team, users::get(tx, &member)?.id, None)
    })
}

/// `team` is as the caller sees it.
fn set_role(tx: &Tx<'_>, team: &Workspace, member: i64, role: Option<Role>) -> Result<()> {
    if role_of(tx, team.id, member)?.max(role) == Some(Role::Owner) {
        team.require_role(Role::Owner)?;
    }
    match role {
        Some(role) => tx.run(
            "INSERT INTO memberships VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET role = ?3",
            (team.id, member, role),
        )?,
        None => tx.run("DELETE FROM memberships WHERE workspace_id = ? AND user_id = ?", (team.id, member))?,
    };
    // Otherwise someone could come back, or rise again, through a link of their own.
    if role < Some(Role::Owner) {
        tx.run("DELETE FROM invites WHERE team_id = ? AND inviter_id = ?", (team.id, member))?;
    }
    if !tx.exists("SELECT 1 FROM memberships WHERE workspace_id = ? AND role = ?", (team.id, Role::Owner))? {
        return Err(Error::Conflict("a team needs an owner; make someone else one first".into()));
    }
    Ok(())
}
