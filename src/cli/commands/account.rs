//! `cairn login`, `logout`, `whoami` and `health`.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::Args;
use serde::Deserialize;
use serde_json::json;

use crate::cli::client::objects::Identity;
use crate::cli::client::{Answer, Client, Credential, config, given};
use crate::cli::failure::{Failure, Result};
use crate::cli::terminal::{self, Output};

#[derive(Args)]
#[command(after_help = "\
With --token it checks and saves that token; `--token -` reads it from standard input. Over SSH, open the printed link in \
any browser and paste back the address that it ends on.

Examples:
  cairn login --url https://cairn.example.com
  cairn login --scope sharing:manage
  cairn admin token alice | cairn login --token -")]
pub struct Login {
    /// A scope to add to those that you have: sharing:manage or webhooks:manage
    #[arg(long = "scope", value_name = "SCOPE", value_parser = ["sharing:manage", "webhooks:manage",
        "artifacts:read", "artifacts:write", "annotations:write"], value_delimiter = ',', ignore_case = true,
        hide_possible_values = true)]
    scopes: Vec<String>,
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
}

impl Login {
    pub fn run(self, client: &Client, out: Output, token: Option<String>) -> Result<()> {
        let scopes: Vec<_> = self.scopes.iter().map(|scope| scope.to_lowercase()).collect();
        let identity: Answer<Identity> = match token {
            Some(token) => save_token(client, token)?,
            None => {
                let wanted = with_those_held(client, &scopes);
                client.act_with(Credential::log_in(&client.server, &wanted, !self.no_browser)?);
                client.get("/v1/whoami").answer()?
            }
        };
        let Identity { actor_id, scopes: granted, .. } = &identity.object;
        out.print(&identity.json, [format!("Logged in to {} as {actor_id}.", client.server.origin)])?;
        warn_of_variable();
        match scopes.iter().find(|scope| !granted.contains(scope)) {
            Some(scope) => Err(Failure::new("forbidden", format!("the login is saved, but was not given {scope}"))),
            None => Ok(()),
        }
    }
}

/// A login replaces the one before, so asking for one more scope must not cost another.
fn with_those_held(client: &Client, scopes: &[String]) -> Vec<String> {
    let held = (!scopes.is_empty()).then(|| client.get("/v1/whoami").answer::<Identity>().ok()).flatten();
    [scopes, &held.map(|identity| identity.object.scopes).unwrap_or_default()].concat()
}

/// Only once the server has accepted it.
fn save_token(client: &Client, token: String) -> Result<Answer<Identity>> {
    let token = match token.as_str() {
        "-" if io::stdin().is_terminal() => rpassword::prompt_password("Token: "),
        "-" => io::stdin().lines().next().unwrap_or(Ok(String::new())),
        _ => Ok(token),
    };
    let token = token.map_err(|error| Failure::unreadable(Path::new("the token"), error))?;
    let token = token.trim_start_matches('\u{feff}').trim();
    if token.is_empty() {
        return Err(Failure::invalid("the token is empty"));
    }
    client.act_with(Credential::Given(token.into()));
    let identity = client.get("/v1/whoami").answer()?;
    let login = config::Login { token: token.into(), refresh_token: None, expires_at: None };
    Credential::save(&client.server, login).map(|_| identity)
}

fn warn_of_variable() {
    if given(&None, "CAIRN_TOKEN").is_some() {
        terminal::note("cairn: CAIRN_TOKEN is set, and is used in place of a saved login");
    }
}

pub fn logout(client: &Client, out: Output) -> Result<()> {
    let (removed, origin) = (Credential::log_out(&client.server)?, &client.server.origin);
    let line = match &removed {
        Some(login) if login.refresh_token.is_some() => format!("Logged out of {origin}."),
        Some(_) => format!("Forgot the token for {origin}. It works until it is revoked in Settings."),
        None => format!("There is no saved login for {origin}."),
    };
    warn_of_variable();
    out.print(&json!({"url": origin, "logged_out": removed.is_some()}), [line])
}

pub fn whoami(client: &Client, out: Output) -> Result<()> {
    let Answer::<Identity> { object: Identity { actor_id, workspace, scopes }, json } =
        client.get("/v1/whoami").answer()?;
    let facts = [
        ("User", &actor_id),
        ("Server", &client.server.origin),
        ("Workspace", &workspace),
        ("Scopes", &scopes.join(" ")),
    ];
    out.print(&json, facts.map(|(name, value)| format!("{name:<10} {value}")))
}

pub fn health(client: &Client, out: Output) -> Result<()> {
    #[derive(Deserialize)]
    struct Health {
        version: String,
    }
    // A login that has ended is no fault of the server's.
    client.act_with(Credential::Missing);
    let Answer::<Health> { object, json } = client.get("/healthz").answer()?;
    out.print(&json, [format!("{} is up, and runs Cairn {}.", client.server.origin, object.version)])
}
