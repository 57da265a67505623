//! `cairn [FILE]` and `cairn add`.

mod form;
mod gather;
mod stream;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use indicatif::HumanBytes;

use self::gather::Content;
use super::{parse_duration, tell_of};
use crate::cli::client::objects::{Artifact, Identity};
use crate::cli::client::{Answer, Call, Client};
use crate::cli::failure::{Failure, Result};
use crate::cli::terminal::{self, Output, clipboard};

#[derive(Args, Default, PartialEq)]
pub struct ShareFile {
    /// The file to share; with none, or with -, standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(Args)]
#[command(after_help = "\
In a folder, .git, symbolic links and whatever .gitignore names are left out.

Examples:
  cairn add .
  cairn add docs README.md --title 'The manual' --ttl 1d")]
pub struct Add {
    /// Files and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(Args, Default, PartialEq)]
pub struct Sharing {
    /// What lists and pages call it [default: its name]
    #[arg(long)]
    title: Option<String>,
    /// A tag; repeat it, or part several with commas
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// How long it lives, such as 1h or 30d [default: the server's]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    ttl: Option<Duration>,
    /// A media type such as text/markdown, or a share type such as code [default: from its name and content]
    #[arg(long = "type", value_name = "TYPE")]
    stated_type: Option<String>,
    /// The model that wrote it
    #[arg(long)]
    model: Option<String>,
    /// The artifact that this one replaces
    #[arg(long, value_name = "ID")]
    revises: Option<String>,
    /// Let only the workspace read it
    #[arg(long)]
    private: bool,
    /// Let anyone with the link read it, which in a team is not the default
    #[arg(long, conflicts_with = "private")]
    link: bool,
    /// Mask secrets in code and bundles, which are otherwise refused
    #[arg(long, value_name = "HOW", value_parser = ["mask"], ignore_case = true)]
    redact: Option<String>,
    /// Leave the clipboard alone
    #[arg(long)]
    no_copy: bool,
}

impl ShareFile {
    pub fn run(self, client: &Client, out: Output) -> Result<()> {
        self.sharing.share(client, out, &self.files, false, |call| call).map(drop)
    }
}

impl Add {
    pub fn run(self, client: &Client, out: Output) -> Result<()> {
        self.sharing.share(client, out, &self.paths, true, |call| call).map(drop)
    }
}

impl Sharing {
    /// Uploads, and prints the link. Several paths or a folder always make a bundle. `amend` adds to the request.
    pub fn share<'a>(
        &self,
        client: &'a Client,
        out: Output,
        paths: &[PathBuf],
        as_bundle: bool,
        amend: impl FnOnce(Call<'a>) -> Call<'a>,
    ) -> Result<Artifact> {
        let content = gather::content(paths, as_bundle)?;
        let call = amend(self.request(client)?).query("title", self.title.as_deref().or(content.title()));
        let stated = self.stated_type.as_deref().map(str::trim);
        let media_type = stated.filter(|stated| stated.contains('/'));
        if media_type.is_some_and(|media_type| media_type.parse::<mime_guess::Mime>().is_err()) {
            return Err(Failure::invalid("--type is not a media type such as text/markdown"));
        }
        let call = call.query("type", stated.filter(|_| media_type.is_none()));
        let Answer { object: artifact, json } = match content {
            Content::Stream(path, source) => stream::upload(call.header("Content-Type", media_type), &path, source),
            Content::File(file) => form::upload(call, &[file], media_type),
            Content::Bundle { .. } if stated.is_some() => {
                Err(Failure::invalid("--type is for a single file; in a bundle each file's name gives its type"))
            }
            Content::Bundle { files, .. } => form::upload(call.query("type", ["bundle"]), &files, None),
        }?;
        tell_of(artifact.redactions.as_ref());
        out.print(&json, [artifact.url.clone()])?;
        if io::stdout().is_terminal() && !out.as_json {
            let copied = !self.no_copy && clipboard::copy(&terminal::safe_line(&artifact.url));
            terminal::hint(summary(&artifact) + if copied { " The link is copied." } else { "" });
        }
        Ok(artifact)
    }

    fn request<'a>(&self, client: &'a Client) -> Result<Call<'a>> {
        let visibility = match (self.private, self.link) {
            (true, _) if client.get("/v1/whoami").answer::<Identity>()?.object.workspace == "me" => Some("private"),
            (true, _) => Some("team"),
            (_, link) => link.then_some("link"),
        };
        Ok(client
            .post("/v1/artifacts")
            .query("tag", &self.tags)
            .query("ttl_seconds", self.ttl.map(|ttl| ttl.as_secs()))
            .query("model", &self.model)
            .query("revises", self.revises.as_ref().map(|link| client.artifact_id(link)).transpose()?)
            .query("visibility", visibility)
            .header("X-Cairn-Redaction", self.redact.as_ref().map(|_| "mask")))
    }
}

fn summary(artifact: &Artifact) -> String {
    let what = match artifact.members.len() {
        0 | 1 => HumanBytes(artifact.size).to_string(),
        count => format!("{count} files, {}", HumanBytes(artifact.size)),
    };
    let readers = match artifact.visibility.as_str() {
        "link" => "anyone who has the link",
        "team" => "the team",
        _ => "you alone",
    };
    format!("Shared {what} with {readers}. It expires {}.", artifact.expires_in)
}
