//! The command line. `serve` and `admin` work on the server's host; the `commands` reach a server through a `client`.

mod admin;
mod client;
mod commands;
mod failure;
mod mistakes;
mod serve;
mod terminal;

use std::collections::HashMap;
use std::env;
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use self::failure::Failure;
use crate::base::error::{Error, Result};
use crate::base::settings::Settings;

const EXAMPLES: &str = "\
Examples:
  cairn plan.md                    Share a file, and print its link
  git diff | cairn --title Fix     Share standard input
  cairn add docs README.md         Share files and folders as a bundle
  cairn ask plan.md && ./deploy    Go on only once a person approves
  cairn read LINK > plan.md        Get the same bytes back

Exit codes: 1 failed, 2 invalid, 3 not logged in, 4 forbidden, 5 not found, 6 too large, 7 rate limited, 8 network, \
9 conflict. `cairn wait --help` has those of a review.";

#[derive(Parser)]
#[command(name = "cairn", version, about, after_help = EXAMPLES)]
#[command(override_usage = "cairn [OPTIONS] [FILE]\n       cairn COMMAND [OPTIONS]")]
struct Arguments {
    #[command(flatten)]
    share: commands::ShareFile,
    #[command(flatten)]
    options: client::Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Client(commands::Command),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Examples:\n  source <(cairn completions bash)\n  cairn completions fish | source")]
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Run the server
    Serve(serve::Arguments),
    /// Look after the data folder, on the server's host
    Admin(admin::Arguments),
}

fn grammar() -> clap::Command {
    // A global option reaches every command, so those that have no use for it get a hidden one in its place.
    let hide_client_options = |command: clap::Command| {
        let options = client::Options::augment_args(clap::Command::default());
        command.args(options.get_arguments().map(|option| option.clone().hide(true)))
    };
    ["completions", "serve", "admin"]
        .iter()
        .fold(Arguments::command(), |all, name| all.mut_subcommand(name, hide_client_options))
}

pub fn run() -> ExitCode {
    let (outcome, as_json) = match grammar().try_get_matches().and_then(|found| Arguments::from_arg_matches(&found)) {
        Ok(arguments) => {
            let as_json = arguments.options.json;
            (dispatch(arguments), as_json)
        }
        Err(error) => {
            let as_json = env::args_os().any(|argument| argument == "--json");
            (Err(mistakes::explain(&error, as_json)), as_json)
        }
    };
    ExitCode::from(outcome.unwrap_or_else(|failure| failure.report(as_json)))
}

/// Gives the exit code.
fn dispatch(Arguments { share, options, command }: Arguments) -> failure::Result<u8> {
    let on_host = |outcome: Result<()>| outcome.map(|()| 0).map_err(|error| Failure::other(error.to_string()));
    match command {
        None => mistakes::check_file(&share.files).and_then(|()| commands::Command::Share(share).run(options)),
        Some(_) if share != commands::ShareFile::default() => Err(Failure::invalid(
            "options for sharing go after a command; to share a file that has a command's name, write ./NAME",
        )),
        Some(Command::Client(command)) => command.run(options),
        Some(_) if options != client::Options::default() => {
            Err(Failure::invalid("--url, --token and --json are only for the commands that call a server"))
        }
        Some(Command::Completions { shell }) => {
            // Written to memory first, as the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar(), "cairn", &mut script);
            terminal::write(&script).map(|()| 0)
        }
        Some(Command::Serve(arguments)) => on_host(serve::run(arguments)),
        Some(Command::Admin(arguments)) => on_host(admin::run(arguments)),
    }
}

/// The server's settings from the environment, where no flag gives them.
fn settings<const N: usize>(flags: [(&str, Option<String>); N]) -> Result<Settings> {
    let flags = HashMap::from(flags);
    let from_environment = |name: &str| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
    Settings::read(&|name| flags.get(name).cloned().flatten().or_else(|| from_environment(name)))
        .map_err(|error| Error::Conflict(error.to_string()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_grammar_is_consistent() {
        super::grammar().debug_assert();
    }
}
