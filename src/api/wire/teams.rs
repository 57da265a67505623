use schemars::JsonSchema;
use serde::Serialize;

use crate::base::clock::Time;
use crate::identity::invites;
use crate::identity::workspaces::{self, Role};

#[derive(Serialize, JsonSchema)]
pub struct Workspace {
    /// What a request calls it: a team's name, or `me`.
    id: String,
    name: String,
    team: bool,
    role: Role,
}

impl Workspace {
    pub fn of(workspace: workspaces::Workspace) -> Self {
        Self { id: workspace.handle().into(), name: workspace.name, team: workspace.is_team, role: workspace.role }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Membership {
    actor_id: String,
    role: Role,
}

impl Membership {
    pub fn of(workspaces::Member { name, role }: workspaces::Member) -> Self {
        Self { actor_id: name, role }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Invite {
    id: i64,
    invited_by: Option<String>,
    workspace: Option<String>,
    role: Option<Role>,
    /// The one name that it is for.
    actor: Option<String>,
    created_at: Time,
    expires_at: Time,
    /// The link, only when it has just been made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Invite {
    pub fn of(invites::Invite { id, inviter, team, role, name, created_at, expires_at, .. }: invites::Invite) -> Self {
        Self { id, invited_by: inviter, workspace: team, role, actor: name, created_at, expires_at, url: None }
    }
}
