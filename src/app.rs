//! What the domain's functions share. Each takes the `App` first.

use std::fs::File;
use std::ops::Deref;
use std::sync::Arc;

use crate::artifacts::{Blobs, Documents};
use crate::base::clock::Clock;
use crate::base::error::{Error, Result};
use crate::base::metrics::Metrics;
use crate::base::settings::Settings;
use crate::base::threads::{Shutdown, Slots};
use crate::content::redaction::Redactor;
use crate::db::{Db, Folder, Reserve, Tx};
use crate::events::{Events, Inbox, Outbox};
use crate::identity::providers::Providers;
use crate::identity::{ConfiguredTokens, Passwords};
use crate::search::Indexing;
use crate::webhooks::Webhooks;

/// A clone is the same app.
#[derive(Clone)]
pub struct App(Arc<Parts>);

pub struct Parts {
    pub settings: Settings,
    pub clock: Clock,
    pub shutdown: Shutdown,
    pub metrics: Metrics,
    pub db: Db,
    pub events: Events,
    pub blobs: Blobs,
    pub documents: Documents,
    pub configured_tokens: ConfiguredTokens,
    pub passwords: Passwords,
    pub providers: Providers,
    pub webhooks: Webhooks,
    pub indexing: Indexing,
    /// For work that takes much memory or time, such as parsing a large document.
    pub heavy_work: Slots,
    /// For requests that are large, and must be in memory whole.
    pub large_bodies: Slots,
}

impl App {
    /// The `Inbox` is for the delivery thread.
    pub fn open(settings: Settings, folder: &Folder, clock: Clock) -> Result<(Self, Inbox)> {
        let db = Db::open(folder, clock.clone())?;
        let (metrics, shutdown) = (Metrics::default(), Shutdown::default());
        let (outbox, inbox) = Outbox::new(settings.outbound_queue, metrics.clone());
        let parts = Parts {
            events: Events::new(outbox, metrics.clone(), shutdown.clone(), !settings.outbound_urls.is_empty()),
            blobs: Blobs::open(&db)?,
            documents: Documents::new()?,
            configured_tokens: ConfiguredTokens::enrol(&db, &settings.api_tokens)?,
            passwords: Passwords::default(),
            providers: Providers::default(),
            webhooks: Webhooks::open(&settings, folder, &db)?,
            indexing: Indexing::default(),
            heavy_work: Slots::new(std::thread::available_parallelism().map_or(1, usize::from).min(4)),
            large_bodies: Slots::new(1),
            settings,
            clock,
            shutdown,
            metrics,
            db,
        };
        Ok((Self(Arc::new(parts)), inbox))
    }

    /// For the text of one write.
    pub fn redactor(&self) -> Redactor {
        Redactor::new(self.settings.redaction)
    }

    /// A nameless file beside the database, for what is too large to wait in memory.
    pub fn scratch_file(&self) -> Result<File> {
        if self.db.reserve().is_some_and(Reserve::is_low) {
            return Err(Error::StorageFull);
        }
        Ok(tempfile::tempfile_in(&self.settings.data_dir)?)
    }

    /// `Db::write`, for a change that needs the app, as one that emits events does.
    pub fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&App, &Tx<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        self.db.write(move |tx| change(&app, tx))
    }
}

impl Deref for App {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}
