//! The data folder, which is private to its user and has one server at a time.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};

const DATABASE: &str = "cairn.db";

#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// The system releases it however the process ends.
    lock: Option<File>,
}

impl Folder {
    /// Whether a server, or `cairn admin`, has made a database there.
    pub fn exists(path: &Path) -> bool {
        path.join(DATABASE).exists()
    }

    /// A folder that is only to be read, and so is left as it is.
    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), lock: None }
    }

    /// The folder that the settings name, made private.
    pub fn prepare(path: &Path) -> Result<Self> {
        Self::make_private(path).map_err(|error| {
            Error::internal(&format!("cannot use {} as a private data folder (CAIRN_DATA_DIR)", path.display()), error)
        })
    }

    /// Makes the folder if it is missing, and closes it to other users.
    pub(super) fn make_private(path: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let mode = fs::metadata(path)?.permissions().mode();
        if mode & 0o1000 != 0 {
            return Err(io::Error::other("it is shared by all users; name a folder inside it"));
        }
        if mode & 0o077 != 0 {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
        }
        Ok(Self::at(path))
    }

    /// Takes the folder for as long as this value lives.
    pub fn lock(self) -> Result<Self> {
        Ok(Self { lock: Some(self.try_lock()?), ..self })
    }

    /// Holds the folder for a moment, unless this value holds it already.
    pub fn lock_briefly(&self) -> Result<Option<File>> {
        self.lock.is_none().then(|| self.try_lock()).transpose()
    }

    pub(super) fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    fn try_lock(&self) -> Result<File> {
        let folder = File::open(&self.path)?;
        match folder.try_lock() {
            Ok(()) => Ok(folder),
            Err(TryLockError::WouldBlock) => Err(Error::Conflict(format!(
                "another Cairn server is using {}; stop it, or set CAIRN_DATA_DIR to another folder",
                self.path.display()
            ))),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn database(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    /// What the database is called while it is being backed up to this folder.
    pub(super) fn unfinished_backup(&self) -> PathBuf {
        self.database().with_added_extension("unfinished")
    }

    pub fn key_file(&self) -> PathBuf {
        self.path.join("cairn.key")
    }
}
