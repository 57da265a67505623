//! From the paths on the command line to what is uploaded, and the names that it gets.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::cli::failure::{Failure, Result};
use crate::cli::terminal;

/// The server's limit, known here so that a wrong folder is refused before any of it is sent.
const MOST_FILES: usize = 256;

pub enum Content {
    /// What has no length until it ends: standard input, a pipe, or a file that the system makes up.
    Stream(PathBuf, Box<dyn Read>),
    File(LocalFile),
    Bundle {
        files: Vec<LocalFile>,
        title: Option<String>,
    },
}

#[derive(Clone)]
pub struct LocalFile {
    pub path: PathBuf,
    pub name: String,
    pub size: u64,
}

impl Content {
    pub fn title(&self) -> Option<&str> {
        if let Self::Bundle { title, .. } = self { title.as_deref() } else { None }
    }
}

pub fn content(paths: &[PathBuf], as_bundle: bool) -> Result<Content> {
    match paths {
        _ if as_bundle => bundle(paths),
        [] => content(&["-".into()], false),
        [dash] if dash == "-" => Ok(Content::Stream("standard input".into(), Box::new(io::stdin()))),
        [path] if !path.is_dir() => {
            let unreadable = |error| Failure::unreadable(path, error);
            let opened = File::open(path).map_err(unreadable)?;
            let metadata = opened.metadata().map_err(unreadable)?;
            if !metadata.is_file() || metadata.len() == 0 {
                return Ok(Content::Stream(path.clone(), Box::new(opened)));
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy().into();
            Ok(Content::File(LocalFile { path: path.clone(), name, size: metadata.len() }))
        }
        _ => bundle(paths),
    }
}

/// Names are relative to the current folder if all is inside it, and otherwise to the nearest folder above it all.
fn bundle(paths: &[PathBuf]) -> Result<Content> {
    let locate = |path: &PathBuf| locate(path).map_err(|error| Failure::unreadable(path, error));
    let (roots, here) = (paths.iter().map(locate).collect::<Result<Vec<_>>>()?, locate(&".".into())?);
    let holds_all = |folder: &&Path| roots.iter().all(|root| root.starts_with(folder));
    let above = || roots.first()?.ancestors().skip(1).find(holds_all);
    let base = Some(here.as_path()).filter(holds_all).or_else(above).unwrap_or(Path::new("/"));

    let mut found = BTreeSet::new();
    for root in &roots {
        walk(root, &mut found)?;
    }
    if found.is_empty() {
        return Err(Failure::invalid("there is no file to share: the folder is empty, or .gitignore names all of it"));
    }
    let describe = |path: PathBuf| {
        let name = path.strip_prefix(base).ok().and_then(Path::to_str);
        let name = name.ok_or_else(|| Failure::unreadable(&path, "its name is not UTF-8"))?.to_owned();
        let metadata = File::open(&path).and_then(|file| file.metadata());
        Ok(LocalFile { size: metadata.map_err(|error| Failure::unreadable(&path, error))?.len(), name, path })
    };
    Ok(Content::Bundle { files: found.into_iter().map(describe).collect::<Result<_>>()?, title: title_of(&roots) })
}

fn title_of(roots: &[PathBuf]) -> Option<String> {
    let names: Vec<_> = roots.iter().filter_map(|root| root.file_name()?.to_str()).collect();
    match names.as_slice() {
        [] => None,
        [first, second, rest @ ..] if rest.len() > 1 => Some(format!("{first}, {second} and {} more", rest.len())),
        few => Some(few.join(", ")),
    }
}

/// An absolute path with no `..`. A symbolic link that was named keeps its own name.
fn locate(path: &Path) -> io::Result<PathBuf> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(io::Error::other("it is neither a file nor a folder"));
    }
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => Ok(parent.canonicalize()?.join(name)),
        None => path.canonicalize(),
    }
}

fn walk(root: &Path, found: &mut BTreeSet<PathBuf>) -> Result<()> {
    // In a repository the rules are git's. Outside one, only a .gitignore within the folder counts.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let mut walker = WalkBuilder::new(root);
    walker.hidden(false).ignore(false).require_git(in_repository).parents(in_repository);
    for entry in walker.filter_entry(|entry| entry.file_name() != ".git").build() {
        let entry = entry.map_err(|error| Failure::unreadable(root, error))?;
        let kind = entry.file_type().filter(|_| entry.depth() > 0);
        if kind.map_or_else(|| root.is_file(), |kind| kind.is_file()) {
            found.insert(entry.into_path());
        } else if kind.is_some_and(|kind| !kind.is_dir()) {
            // A link could lead out of the folder, to what was never meant to be shared.
            terminal::note(format_args!("cairn: left out {}, which is not a plain file", entry.path().display()));
        }
        if found.len() > MOST_FILES {
            return Err(Failure::invalid(format!(
                "a bundle holds at most {MOST_FILES} files, and these are more; name fewer, or share an archive"
            )));
        }
    }
    Ok(())
}
