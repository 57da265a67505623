//! The chores that keep the data folder from growing.

use std::thread;
use std::time::Duration;

use crossbeam_channel::{never, select};

use crate::app::App;
use crate::base::error::Result;
use crate::base::threads;
use crate::webhooks::endpoints;
use crate::{artifacts, events, identity, search};

type Chore = (&'static str, fn(&App) -> Result<()>);

const CHORES: &[Chore] = &[
    ("reap artifacts", artifacts::reap),
    ("skip disabled endpoints' backlog", |app| endpoints::finish_disabling(&app.db)),
    ("prune deleted endpoints", |app| endpoints::prune_deleted(&app.db)),
    ("erase deleted artifacts' events", |app| app.db.write(events::log::finish_erasing)),
    ("prune the event log", |app| events::log::prune(&app.db, app.clock.now() - app.settings.log_retention)),
    ("prune credentials", identity::sessions::prune_credentials),
    ("prune connected apps", identity::oauth::grants::prune),
    ("compact the search index", search::compact),
    ("shrink the database", |app| app.db.shrink()),
];

/// While the disk is full the chores are what can free it, so they do not wait for their turn.
const PAUSE_WHEN_FULL: Duration = Duration::from_secs(1);

pub(super) fn start(app: App) -> Result<()> {
    let shortages = app.db.reserve().map_or_else(never, |reserve| reserve.shortages().clone());
    threads::spawn_vital("housekeeping", move || {
        loop {
            select! {
                recv(app.shutdown.signal()) -> _ => return Ok(()),
                recv(shortages) -> _ => thread::sleep(PAUSE_WHEN_FULL),
                default(app.settings.reap_interval) => {}
            }
            run_once(&app);
        }
    })?;
    Ok(())
}

/// A chore that fails holds up no other, and is tried again next time.
pub fn run_once(app: &App) {
    for (chore, run) in CHORES {
        if let Err(error) = run(app) {
            log::error!(chore, error:%; "housekeeping failed");
        }
    }
}
