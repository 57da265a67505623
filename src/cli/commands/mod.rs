//! The commands that speak REST. Each has its arguments and its work in one file.

mod account;
mod annotate;
mod list;
mod listen;
mod manage;
mod read;
mod share;
mod wait;
mod webhooks;

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::Subcommand;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
pub use share::ShareFile;

use super::client::objects::Redactions;
use super::client::{Client, Options};
use super::failure::Result;
use super::terminal::{self, Output};
use crate::base::clock::{self, Clock, Time};

#[derive(Subcommand)]
pub enum Command {
    /// `cairn [FILE]`, which has no word of its own.
    #[command(skip)]
    Share(ShareFile),
    /// Share files and folders as a bundle
    Add(share::Add),
    /// Share, print the link, and wait for a person's decision
    Ask(wait::Ask),
    /// Wait for a person's decision, and print their comments
    Wait(wait::Wait),
    /// Print an artifact's content
    #[command(aliases = ["cat", "get"])]
    Read(read::Read),
    /// List the workspace's artifacts, newest first
    #[command(alias = "list")]
    Ls(list::Ls),
    /// Find artifacts by their titles, tags, text and comments
    Search(list::Search),
    /// Delete artifacts
    #[command(alias = "delete")]
    Rm(manage::Rm),
    /// Keep an artifact for good
    Retain(manage::Retain),
    /// Let a retained artifact expire again
    Release(manage::Release),
    /// Comment on an artifact, or reply
    Comment(annotate::AddComment),
    /// Print an artifact's comments
    Comments(annotate::Comments),
    /// React to an artifact
    React(annotate::React),
    /// Print events as they happen, or relay them to a local receiver
    Listen(listen::Listen),
    /// Manage webhook endpoints, and read their deliveries
    #[command(subcommand, after_help = webhooks::EXAMPLES)]
    Webhooks(webhooks::Command),
    /// Log in through the browser, or save a token
    Login(account::Login),
    /// End the saved login
    Logout,
    /// Show whose credential is in use, and its scopes
    Whoami,
    /// Check that the server is up
    Health,
}

impl Command {
    /// Gives the exit code.
    pub fn run(self, options: Options) -> Result<u8> {
        let is_attended = io::stderr().is_terminal() && (io::stdin().is_terminal() || io::stdout().is_terminal());
        let client =
            &Client::new(&options, is_attended && !options.json && !matches!(self, Self::Whoami | Self::Login(_)))?;
        let out = Output { as_json: options.json };
        let done = match self {
            Self::Ask(ask) => return ask.run(client, out),
            Self::Wait(wait) => return wait.run(client, out),
            Self::Share(share) => share.run(client, out),
            Self::Add(add) => add.run(client, out),
            Self::Read(read) => read.run(client, out),
            Self::Ls(ls) => ls.run(client, out, None),
            Self::Search(search) => search.run(client, out),
            Self::Rm(rm) => rm.run(client, out),
            Self::Retain(retain) => retain.run(client, out),
            Self::Release(release) => release.run(client, out),
            Self::Comment(comment) => comment.run(client, out),
            Self::Comments(comments) => comments.run(client, out),
            Self::React(react) => react.run(client, out),
            Self::Listen(listen) => listen.run(client, out),
            Self::Webhooks(command) => command.run(client, out),
            Self::Login(login) => login.run(client, out, options.token),
            Self::Logout => account::logout(client, out),
            Self::Whoami => account::whoami(client, out),
            Self::Health => account::health(client, out),
        };
        done.map(|()| 0)
    }
}

/// A bare number is seconds.
fn parse_duration(text: &str) -> std::result::Result<Duration, String> {
    text.trim().parse().map(Duration::from_secs).or_else(|_| clock::parse_duration(text))
}

/// Text as one part of a path or of a header's parameter.
fn encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

fn ago(time: Time) -> String {
    format!("{} ago", clock::roughly(Clock::default().now().since(time)))
}

/// Always on standard error, so that the writer hears of it whatever reads the output.
fn tell_of(redactions: Option<&Redactions>) {
    if let Some(Redactions { count: count @ 1.., rules }) = redactions {
        let secrets = if *count == 1 { "1 secret was".into() } else { format!("{count} secrets were") };
        terminal::note(format_args!("cairn: {secrets} masked with [REDACTED]: {}", rules.join(", ")));
    }
}
