//! Teams, their members and their invitations.

use maud::{Markup, html};

use super::Section;
use crate::api::Call;
use crate::base::error::Result;
use crate::identity::workspaces::{self, Role, Workspace};
use crate::identity::{Person, invites};
use crate::web::parts::{avatar, link_to, when};

pub const SECTION: Section = Section { slug: "teams", title: "Teams", for_operators: false, render };

fn render(call: &Call<'_>, person: Person<'_>) -> Result<Markup> {
    if !call.param("item").is_empty() {
        return team(call, person, &workspaces::get(call.app, &person, call.param("item"))?);
    }
    let teams: Vec<_> = workspaces::list(call.app, person)?.into_iter().filter(|workspace| workspace.is_team).collect();
    Ok(html! {
        section.card {
            header { h2 { "Teams" } p { "A team's members share a Bin, and review what is put in it." } }
            @if teams.is_empty() { p.empty { "You are in no team." } } @else {
                ul.rows {
                    @for team in &teams {
                        li {
                            (avatar(&team.name)) a.row-link.grow href={ "/settings/teams/" (team.name) } { (team.name) }
                            span.pill { (team.role) }
                        }
                    }
                }
            }
            footer {
                form.inline method="post" data-api="POST /v1/workspaces" data-then="/settings/teams/{name}" {
                    label.field { "New team's name" input name="name" autocapitalize="none" required; }
                    button.button.primary { "Create team" }
                }
            }
        }
    })
}

fn roles(most: Role, chosen: Role) -> Markup {
    html! {
        @for &role in Role::ALL.iter().filter(|&&role| role <= most) {
            option value=(role) selected[role == chosen] { (role) }
        }
    }
}

fn team(call: &Call<'_>, person: Person<'_>, team: &Workspace) -> Result<Markup> {
    let (api, manages) = (format!("/v1/workspaces/{}", team.name), team.role >= Role::Admin);
    Ok(html! {
        section.card {
            header {
                h2 { "Members of " (team.name) }
                a.button.small href=(link_to("/", [("workspace", Some(team.handle()))])) { "Open its Bin" }
            }
            ul.rows {
                @for member in workspaces::members(call.app, person, &team.name)? {
                    @let (route, is_managed) = (format!("{api}/members/{}", member.name), manages && member.role <= team.role);
                    li {
                        (avatar(&member.name)) strong.grow { (member.name) }
                        @if is_managed {
                            form method="post" data-api={ "PATCH " (route) } data-done="Role changed" {
                                select data-key={ "role-" (member.name) } name="role" aria-label={ "Role of " (member.name) } data-submits {
                                    (roles(team.role, member.role))
                                }
                            }
                        } @else { span.pill { (member.role) } }
                        @if member.name == person.name() {
                            button.button.small.danger data-api={ "DELETE " (route) } data-then="/settings/teams"
                                data-confirm={ "You will lose sight of " (team.name) "'s artifacts." } { "Leave" }
                        } @else if is_managed {
                            button.button.small.danger data-api={ "DELETE " (route) } data-done="Member removed"
                                data-confirm={ "Remove " (member.name) " from " (team.name) "?" } { "Remove" }
                        }
                    }
                }
            }
            @if manages {
                footer {
                    form.inline method="post" data-api={ "POST " (api) "/members" } data-done="Member added" {
                        label.field {
                            "Add someone who has an account" input name="actor" autocapitalize="none" required;
                        }
                        button.button { "Add" }
                    }
                }
            }
        }
        @if manages {
            (invitations(call, person, Some(&team.name), html! { label.field { "Role" select name="role" { (roles(team.role, Role::Member)) } } })?)
        }
    })
}

/// The open invitations to a team or to the server, and a form with this field for another.
pub(super) fn invitations(call: &Call<'_>, person: Person<'_>, team: Option<&str>, field: Markup) -> Result<Markup> {
    let route = team.map_or("/v1/invites".into(), |team| format!("/v1/workspaces/{team}/invites"));
    let open = invites::list(call.app, person, team)?;
    Ok(html! {
        section.card {
            header {
                h2 { "Invitations" }
                p { "A link works once, for a week, for whoever opens it. Give it only to the person it is for." }
            }
            @if open.is_empty() { p.empty { "None is open." } } @else {
                ul.rows {
                    @for invite in &open {
                        li {
                            .grow {
                                strong {
                                    "For " (invite.name.as_deref().unwrap_or("whoever has the link")) @if let Some(role) = invite.role {
                                        ", as " (role)
                                    }
                                }
                                p.muted {
                                    "From " (invite.inviter.as_deref().unwrap_or_default()) " · expires " (when(call.app, invite.expires_at))
                                }
                            }
                            button.button.small.danger data-api={ "DELETE " (route) "/" (invite.id) } data-done="Invitation revoked" {
                                "Revoke"
                            }
                        }
                    }
                }
            }
            footer {
                form.inline method="post" data-api={ "POST " (route) } data-reveal="url" data-done="Invitation link" {
                    (field)
                    button.button.primary { "Create link" }
                }
            }
        }
    })
}
