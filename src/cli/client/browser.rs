//! Logging in through a browser. The code comes back to a loopback port or, from another machine, is pasted.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, thread};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use tiny_http::{Header, Response};

use super::config::Login;
use super::{Server, oauth};
use crate::base::random;
use crate::cli::failure::{Failure, Result};
use crate::cli::terminal;

const DEFAULT_SCOPES: &[&str] = &["artifacts:read", "artifacts:write", "annotations:write"];
const PATIENCE: Duration = Duration::from_mins(10);

/// `scopes` are asked for beside the default ones.
pub fn log_in(server: &Server, scopes: &[String], opens_browser: bool) -> Result<Login> {
    let listener = tiny_http::Server::http("127.0.0.1:0")
        .map_err(|error| Failure::other(format!("cannot listen for the browser: {error}")))?;
    let redirect_uri = format!("http://{}/callback", listener.server_addr());
    let (state, verifier) = (random::id(32), random::id(64));
    let further: BTreeSet<_> = scopes.iter().map(String::as_str).filter(|it| !DEFAULT_SCOPES.contains(it)).collect();
    let further = Vec::from_iter(further);
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("response_type", "code")
        .append_pair("client_id", oauth::CLIENT_ID)
        .append_pair("redirect_uri", &redirect_uri)
        .append_pair("scope", &[DEFAULT_SCOPES, &further].concat().join(" "))
        .append_pair("state", &state)
        .append_pair("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(random::fingerprint(&verifier)))
        .append_pair("code_challenge_method", "S256")
        .finish();
    let link = format!("{}/oauth/authorize?{query}", server.public_origin()?);
    // The page leaves these unticked.
    let tick = if further.is_empty() { String::new() } else { format!(" tick {},", further.join(" and ")) };
    terminal::note(format_args!("Open this link,{tick} and press Allow:"));
    terminal::note(format_args!("  {link}"));
    terminal::note("A browser on another machine ends on a page that does not load. Paste that page's address here.");

    let (sender, outcomes) = mpsc::channel();
    let callback = Callback { state, sender };
    let for_pastes = callback.clone();
    thread::spawn(move || callback.serve(&listener));
    thread::spawn(move || for_pastes.read_pastes());
    let is_remote = env::var_os("SSH_CONNECTION").is_some() && env::var_os("BROWSER").is_none();
    if opens_browser && !is_remote {
        // The link is printed, so it is no matter if no browser opens.
        thread::spawn(move || webbrowser::open(&link));
    }
    let late = |_| Failure::new("unauthorized", "the login was not allowed within 10 minutes");
    oauth::exchange(server, &outcomes.recv_timeout(PATIENCE).map_err(late)??, &redirect_uri, &verifier)
}

#[derive(Clone)]
struct Callback {
    state: String,
    sender: Sender<Result<String>>,
}

impl Callback {
    /// The code or the refusal in an address, if that answers this login.
    fn outcome(&self, address: &str) -> Option<Result<String>> {
        let (_, query) = address.trim().split_once("/callback?")?;
        let mut fields: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        fields.get("state").filter(|state| **state == self.state)?;
        Some(fields.remove("code").ok_or_else(|| {
            let reason = fields.remove("error_description").or_else(|| fields.remove("error")).unwrap_or_default();
            Failure::new("unauthorized", format!("the login was refused: {reason}"))
        }))
    }

    fn serve(&self, listener: &tiny_http::Server) {
        for request in listener.incoming_requests() {
            let outcome = self.outcome(request.url());
            let (status, text) = match outcome {
                Some(Ok(_)) => (200, "Allowed. You can close this tab, and go back to the terminal."),
                Some(Err(_)) => (200, "The login was refused. The terminal says why."),
                None => (404, "This is not the login that cairn is waiting for."),
            };
            // With an icon of its own the browser asks for nothing more, by when the port would be closed.
            let page = format!("<!doctype html><title>Cairn</title><link rel=icon href=data:,><p>{text}");
            let content_type = "Content-Type: text/html".parse::<Header>().into_iter().collect();
            request.respond(Response::new(status.into(), content_type, page.as_bytes(), Some(page.len()), None)).ok();
            if let Some(outcome) = outcome {
                return drop(self.sender.send(outcome));
            }
        }
    }

    /// From the terminal, where there is one: standard input may be what is being shared.
    fn read_pastes(&self) {
        let keyboard = io::stderr().is_terminal().then(|| File::open("/dev/tty").ok()).flatten();
        let input: Box<dyn Read> = keyboard.map_or_else(|| Box::new(io::stdin()) as _, |file| Box::new(file) as _);
        for line in BufReader::new(input).lines().map_while(io::Result::ok).filter(|line| !line.trim().is_empty()) {
            match self.outcome(&line) {
                Some(outcome) => return drop(self.sender.send(outcome)),
                None => terminal::note("That is not this login's address. Paste all of it, from http://127.0.0.1 on."),
            }
        }
    }
}
