//! Teams, their members, and invitations to a team or to the server.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Route, listing, wire};
use crate::base::error::Result;
use crate::http::Response;
use crate::identity::invites;
use crate::identity::workspaces::{self, Role};

pub const ROUTES: &[Route] = &[
    ("GET", "/v1/workspaces", list),
    ("POST", "/v1/workspaces", create),
    ("GET", "/v1/workspaces/{ws}/members", members),
    ("POST", "/v1/workspaces/{ws}/members", add_member),
    ("PATCH", "/v1/workspaces/{ws}/members/{name}", change_role),
    ("DELETE", "/v1/workspaces/{ws}/members/{name}", remove_member),
    ("GET", "/v1/workspaces/{ws}/invites", list_invites),
    ("POST", "/v1/workspaces/{ws}/invites", invite_to_team),
    ("DELETE", "/v1/workspaces/{ws}/invites/{id}", revoke_invite),
    ("GET", "/v1/invites", list_invites),
    ("POST", "/v1/invites", invite_to_server),
    ("DELETE", "/v1/invites/{id}", revoke_invite),
    ("POST", "/v1/invites/accept", accept_invite),
];

#[derive(Deserialize, JsonSchema)]
pub(super) struct MemberInput {
    #[serde(alias = "actor_id")]
    actor: String,
    #[schemars(with = "Option<Role>")]
    role: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct TeamInviteInput {
    #[schemars(with = "Option<Role>")]
    role: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ServerInviteInput {
    /// The one name that the link is for.
    #[serde(alias = "actor_id")]
    actor: Option<String>,
}

fn parse_role(role: Option<String>) -> Result<Option<Role>> {
    Ok(role.map(|role| Role::parse("role", &role)).transpose()?)
}

/// `None` on the routes that are about the whole server.
fn team<'a>(call: &'a Call<'_>) -> Option<&'a str> {
    Some(call.param("ws")).filter(|team| !team.is_empty())
}

fn list(call: &mut Call<'_>) -> Result<Response> {
    listing("workspaces", workspaces::list(call.app, call.caller()?.person()?)?, wire::Workspace::of)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct TeamInput {
    name: String,
}

fn create(call: &mut Call<'_>) -> Result<Response> {
    let (caller, TeamInput { name }) = (call.signed_in()?, call.json()?);
    Response::json(201, &wire::Workspace::of(workspaces::create_team(call.app, caller.person()?, &name)?))
}

fn members(call: &mut Call<'_>) -> Result<Response> {
    let members = workspaces::members(call.app, call.caller()?.person()?, call.param("ws"))?;
    listing("members", members, wire::Membership::of)
}

fn add_member(call: &mut Call<'_>) -> Result<Response> {
    let (caller, MemberInput { actor, role }) = (call.signed_in()?, call.json()?);
    let member = workspaces::admit(call.app, caller.person()?, call.param("ws"), &actor, parse_role(role)?)?;
    Response::json(201, &wire::Membership::of(member))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RoleInput {
    #[schemars(with = "Role")]
    role: String,
}

fn change_role(call: &mut Call<'_>) -> Result<Response> {
    let (caller, RoleInput { role }) = (call.signed_in()?, call.json()?);
    let role = Role::parse("role", &role)?;
    let member = workspaces::admit(call.app, caller.person()?, call.param("ws"), call.param("name"), Some(role))?;
    Response::json(200, &wire::Membership::of(member))
}

fn remove_member(call: &mut Call<'_>) -> Result<Response> {
    workspaces::remove(call.app, call.caller()?.person()?, call.param("ws"), call.param("name"))
        .map(|()| Response::empty(204))
}

fn list_invites(call: &mut Call<'_>) -> Result<Response> {
    listing("invites", invites::list(call.app, call.caller()?.person()?, team(call))?, wire::Invite::of)
}

fn invite_to_team(call: &mut Call<'_>) -> Result<Response> {
    let (caller, TeamInviteInput { role }) = (call.signed_in()?, call.json()?);
    invited(invites::invite_to_team(
        call.app,
        caller.person()?,
        call.param("ws"),
        parse_role(role)?.unwrap_or(Role::Member),
    )?)
}

fn invite_to_server(call: &mut Call<'_>) -> Result<Response> {
    let (caller, ServerInviteInput { actor }) = (call.signed_in()?, call.json()?);
    invited(invites::invite_to_server(call.app, caller.person()?, actor.as_deref())?)
}

fn invited((invite, link): (invites::Invite, String)) -> Result<Response> {
    let mut created = wire::Invite::of(invite);
    created.url = Some(link);
    Response::json(201, &created)
}

fn revoke_invite(call: &mut Call<'_>) -> Result<Response> {
    invites::revoke(call.app, call.caller()?.person()?, team(call), call.number_param("id")?)
        .map(|()| Response::empty(204))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AcceptInput {
    token: String,
}

fn accept_invite(call: &mut Call<'_>) -> Result<Response> {
    let (caller, AcceptInput { token }) = (call.signed_in()?, call.json()?);
    Response::json(200, &json!({"workspace": invites::join_team(call.app, caller.person()?, &token)?}))
}
