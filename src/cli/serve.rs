//! `cairn serve`.

use std::io::{self, Write};

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::base::clock::Clock;
use crate::base::error::Result;
use crate::base::logging;
use crate::http::Limits;
use crate::identity::invites;
use crate::server::Server;

#[derive(Args)]
#[command(after_help = "Each flag stands for a CAIRN_… setting; docs/settings.md lists them all.")]
pub struct Arguments {
    /// Where to listen; :8080 means every interface [CAIRN_HTTP_ADDR, default: 127.0.0.1:8080]
    #[arg(long, visible_alias = "addr", value_name = "ADDRESS")]
    http_addr: Option<String>,
    /// The origin that people open, such as https://cairn.example.com [CAIRN_BASE_URL]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Where the database is kept [CAIRN_DATA_DIR]
    #[arg(long, value_name = "FOLDER")]
    data_dir: Option<String>,
    /// Private ranges and host names that webhooks may reach [CAIRN_OUTBOUND_ALLOW]
    #[arg(long, value_name = "LIST")]
    outbound_allow: Option<String>,
    /// Proxies whose X-Forwarded-For counts [CAIRN_TRUSTED_PROXIES]
    #[arg(long, value_name = "LIST")]
    trusted_proxies: Option<String>,
    /// Open the server in a browser
    #[arg(long)]
    open: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    logging::start();
    let settings = super::settings([
        ("CAIRN_HTTP_ADDR", arguments.http_addr),
        ("CAIRN_BASE_URL", arguments.base_url),
        ("CAIRN_DATA_DIR", arguments.data_dir),
        ("CAIRN_OUTBOUND_ALLOW", arguments.outbound_allow),
        ("CAIRN_TRUSTED_PROXIES", arguments.trusted_proxies),
    ])?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let server = Server::start(settings, Clock::default(), Limits::from_descriptor_limit())?;
    let app = server.app.clone();
    let settings = &app.settings;
    log::info!(
        address:% = settings.http_addr, base_url:% = settings.base_url, data_dir:% = settings.data_dir.display(),
        instance_targets = settings.outbound_urls.len(), version = env!("CARGO_PKG_VERSION");
        "started"
    );
    if settings.dev_login_password.is_some() || settings.dev_insecure_bearer_auth {
        log::warn!("a development switch is on: anyone on this machine can act as any user");
    }

    let setup_link = invites::setup_link(&app).unwrap_or_else(|error| {
        log::error!(error:%; "no set-up link could be made");
        None
    });
    let setup =
        setup_link.as_ref().map(|link| format!("Create the first account with this single-use link:\n  {link}\n"));
    let greeting = format!("Cairn is listening on {}\n{}", settings.base_url, setup.unwrap_or_default());
    // In one piece, for a script that reads it. The server goes on even if nobody does.
    io::stdout().write_all(greeting.as_bytes()).ok();
    if arguments.open
        && let Err(error) = webbrowser::open(setup_link.as_ref().unwrap_or(&settings.base_url))
    {
        log::warn!(error:%; "cannot open a browser");
    }

    let signal = signals.forever().next();
    log::info!(signal; "stopping");
    drop(server);
    // So that a copy of the database's one file is whole. If it cannot be done, the next start reads the log.
    if let Err(error) = app.db.checkpoint() {
        log::warn!(error:%; "the write-ahead log was left as it is");
    }
    Ok(())
}
