//! An authenticated caller. Its fields are private, so nothing in a request can make one, or make one human.

use std::ops::Deref;

use super::workspaces::{self, Role, Workspace};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Error, Result, Violation, quoted};
use crate::base::words::word_enum;
use crate::db::{Connection, Query};
use crate::events::{Actor, Channel};

word_enum! {
    pub enum Scope {
        ArtifactsRead = "artifacts:read",
        ArtifactsWrite = "artifacts:write",
        AnnotationsWrite = "annotations:write",
        SharingManage = "sharing:manage",
        WebhooksManage = "webhooks:manage",
    }
}

impl Scope {
    pub const DEFAULT: &[Self] = &[Self::ArtifactsRead, Self::ArtifactsWrite, Self::AnnotationsWrite];

    /// Reads scope names, of which each text may hold several, parted by commas or spaces.
    pub fn parse_all(field: &str, texts: &[String]) -> Result<Vec<Self>, Violation> {
        let names = texts.iter().flat_map(|text| text.split([',', ' '])).filter(|name| !name.is_empty());
        let mut scopes = names.map(|name| Self::parse(field, name)).collect::<Result<Vec<_>, _>>()?;
        scopes.sort_unstable();
        scopes.dedup();
        Ok(scopes)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::ArtifactsRead => "Read the workspace's artifacts and events",
            Self::ArtifactsWrite => "Share artifacts and runs, and ask for reviews",
            Self::AnnotationsWrite => "Comment and react, as an agent",
            Self::SharingManage => "Delete artifacts, and change who sees them and for how long",
            Self::WebhooksManage => "Add webhook endpoints, and read their deliveries",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Credential {
    Session {
        id: i64,
        with_csrf_token: bool,
    },
    Token(i64),
    /// From the server's settings.
    Configured,
}

#[derive(Debug, Clone)]
pub struct Principal {
    pub(super) user_id: i64,
    pub(super) actor: Actor,
    pub(super) workspace: Workspace,
    pub(super) scopes: Vec<Scope>,
    pub(super) credential: Credential,
}

impl Principal {
    pub fn user_id(&self) -> i64 {
        self.user_id
    }

    pub fn name(&self) -> &str {
        &self.actor.name
    }

    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// Where it creates and lists.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        if self.has(scope) {
            return Ok(());
        }
        Err(Error::Forbidden(format!(
            "this token lacks the scope {scope}; get one that has it with `cairn login --scope {scope}`, \
             or on the server with `cairn admin token {} --scope {scope}`",
            self.name()
        )))
    }

    /// Proof that the caller is a person at a browser, for what no token may do.
    pub fn person(&self) -> Result<Person<'_>> {
        match self.credential {
            Credential::Session { id, .. } => Ok(Person { principal: self, session: id }),
            _ => {
                Err(Error::Forbidden("only a person who is signed in with a browser may do this; no token can".into()))
            }
        }
    }

    /// Whether it has shown the session's CSRF token, which another server that was sent the cookie cannot.
    pub fn has_csrf_token(&self) -> bool {
        matches!(self.credential, Credential::Session { with_csrf_token: true, .. })
    }

    /// Its role in a workspace. A session acts in all of its user's; a token in just one.
    pub fn role_in(&self, db: &Connection, workspace: i64) -> Result<Option<Role>> {
        match self.credential {
            _ if workspace == self.workspace.id => Ok(Some(self.workspace.role)),
            Credential::Session { .. } => workspaces::role_of(db, workspace, self.user_id),
            _ => Ok(None),
        }
    }

    /// The same caller in the workspace that it names, which for a token must be the one that it was made for.
    pub fn acting_in(self, app: &App, name: &str) -> Result<Self> {
        let workspace = workspaces::get(app, &self, name)?;
        if self.person().is_err() && workspace.id != self.workspace.id {
            let own = self.workspace.handle();
            return Err(Error::Forbidden(format!("this token acts in the workspace {own}, not in {}", quoted(name))));
        }
        Ok(Self { workspace, ..self })
    }

    /// The same bearer, calling through MCP from a client that describes itself as `client`.
    pub fn act_via_mcp(&mut self, client: Option<String>) {
        self.actor.channel = Channel::Mcp;
        self.actor.on_behalf_of = client;
    }

    /// For a wait or stream, which can outlast its credential or its user's place in the workspace.
    pub fn recheck(&self, db: &Connection, now: Time) -> Result<()> {
        let credential_holds = match self.credential {
            Credential::Session { id, .. } => db.exists("SELECT 1 FROM sessions WHERE id = ?", [id])?,
            Credential::Token(id) => {
                db.exists("SELECT 1 FROM tokens WHERE id = ?1 AND coalesce(expires_at > ?2, 1)", (id, now))?
            }
            Credential::Configured => {
                db.exists("SELECT 1 FROM users WHERE id = ? AND NOT is_suspended", [self.user_id])?
            }
        };
        if credential_holds && workspaces::role_of(db, self.workspace.id, self.user_id)?.is_some() {
            return Ok(());
        }
        Err(Error::Unauthorized("the credential is no longer valid".into()))
    }
}

/// A `Principal` that is known to be a browser session.
#[derive(Debug, Clone, Copy)]
pub struct Person<'a> {
    principal: &'a Principal,
    pub(super) session: i64,
}

impl Person<'_> {
    pub fn require_operator(&self, db: &Connection) -> Result<()> {
        if db.value("SELECT is_operator FROM users WHERE id = ?", [self.user_id])? {
            Ok(())
        } else {
            Err(Error::Forbidden("only an operator of this server may do this".into()))
        }
    }
}

impl Deref for Person<'_> {
    type Target = Principal;

    fn deref(&self) -> &Principal {
        self.principal
    }
}
