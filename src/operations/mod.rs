//! What the server's operator does to it as a whole: backing up, checking and watching.

pub mod check;
pub mod metrics;
pub mod storage;

use std::path::Path;

use crate::app::App;
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::db::{self, Folder};
use crate::webhooks::Vault;

pub fn require_healthy(app: &App) -> Result<()> {
    app.db.ping()
}

/// Copies the database and its key, wherever that is kept. It changes nothing, so a server may be running.
pub fn back_up(settings: &Settings, destination: &Path) -> Result<()> {
    let folder = Folder::at(&settings.data_dir);
    let source = db::inspect(&folder)?;
    let key_file = Vault::find(settings, &folder, &source)?.map(|vault| vault.key_file_text());
    db::back_up(&source, key_file.as_deref().map(str::as_bytes), destination)
}
