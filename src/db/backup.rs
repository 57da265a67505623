//! Copies the database, as it is at one moment, to a folder that a server can start from.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rusqlite::Connection;

use super::Folder;
use crate::base::error::{Error, Result};

/// `key_file` is the content of the backup's key file. The database gets its name last, so only a whole one has it.
pub fn back_up(source: &Connection, key_file: Option<&[u8]>, destination: &Path) -> Result<()> {
    let was_there = require_empty(destination)?;
    let folder =
        Folder::make_private(&std::path::absolute(destination)?).map_err(|error| refusal(destination, error))?;
    // Making it also keeps out a second backup to the same folder.
    let copy = create_private(&folder.unfinished_backup())?;
    fill(source, key_file, &folder, &copy).map_err(|error| {
        fs::remove_file(folder.key_file()).ok();
        fs::remove_file(folder.unfinished_backup()).ok();
        if !was_there {
            fs::remove_dir(folder.path()).ok();
        }
        match error {
            Error::StorageFull => Error::Conflict(format!("{} has no room for the backup", destination.display())),
            other => Error::internal("the backup failed", other),
        }
    })
}

/// Says whether the folder exists.
fn require_empty(destination: &Path) -> Result<bool> {
    match fs::read_dir(destination).map(|entries| entries.flatten().all(|entry| entry.file_name() == "lost+found")) {
        Ok(true) => Ok(true),
        Ok(false) => Err(refusal(destination, "it is not empty, and a backup overwrites nothing; name a new folder")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(refusal(destination, error)),
    }
}

fn refusal(destination: &Path, problem: impl Display) -> Error {
    Error::Conflict(format!("cannot back up to {}: {problem}", destination.display()))
}

fn fill(source: &Connection, key_file: Option<&[u8]>, folder: &Folder, copy: &File) -> Result<()> {
    // Unlike a copy of the pages, this leaves out whatever has been deleted.
    source.execute("VACUUM INTO CAST(? AS TEXT)", [folder.unfinished_backup().as_os_str().as_encoded_bytes()])?;
    copy.sync_all()?;
    if let Some(key) = key_file {
        let mut file = create_private(&folder.key_file())?;
        file.write_all(key)?;
        file.sync_all()?;
    }
    fs::rename(folder.unfinished_backup(), folder.database())?;
    Ok(folder.path().ancestors().take(2).flat_map(File::open).try_for_each(|folder| folder.sync_all())?)
}

fn create_private(path: &Path) -> Result<File> {
    let created = File::options().write(true).create_new(true).mode(0o600).open(path);
    created.map_err(|error| Error::internal(&format!("cannot make {}", path.display()), error))
}
