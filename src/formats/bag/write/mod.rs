//! Writing a rosbag2 that Humble and every later release can play.
//!
//! It grows under a hidden name, and gets its own only once it is whole.

mod background;
mod cache;
mod definitions;
mod mcap;
mod metadata;
mod qos;
mod sqlite;

use super::read::recording;
use super::{Times, Topic};
use crate::formats::files::{list_folder, refuse_read_only, resolve, staging, write_whole};
use anyhow::{Context, Result, ensure};
pub use background::{Background, Route};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The file's name while it grows. No tool takes it for a bag, even after a `kill -9`.
const UNFINISHED: &str = "unfinished";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Mcap,
    /// MCAP with zstd-compressed chunks.
    McapZstd,
    /// For a Humble without the MCAP plugin.
    Sqlite3,
}

impl Storage {
    /// Each under the name that users give.
    pub const ALL: [(&str, Self); 3] = [
        ("mcap", Self::Mcap),
        ("mcap-zstd", Self::McapZstd),
        ("sqlite3", Self::Sqlite3),
    ];

    /// Its name in `metadata.yaml`, and its files' extension.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Mcap | Self::McapZstd => ("mcap", "mcap"),
            Self::Sqlite3 => ("sqlite3", "db3"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// By default, what the path's extension implies, or else MCAP.
    pub storage: Option<Storage>,
    /// Whether an existing bag may be replaced.
    pub replace: bool,
}

/// One file format. Topics are numbered in the order they are added.
trait Sink: Send {
    fn add(&mut self, topic: &Topic) -> Result<()>;
    fn write(&mut self, topic: usize, times: Times, data: &[u8]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// A bag in the making. Dropped before [`finish`](Self::finish), it leaves nothing.
pub struct Writer {
    sink: Box<dyn Sink>,
    evictor: cache::Evictor,
    /// Holds `new`, the bag's folder, and at the end `old`, the bag that it replaces.
    stage: TempDir,
    path: PathBuf,
    is_bare: bool,
    replace: bool,
    summary: metadata::Summary,
}

impl Writer {
    /// Starts a rosbag2 folder, or a bare file if `path` ends in `.mcap` or `.db3`.
    pub fn create(path: &Path, options: &WriteOptions) -> Result<Self> {
        Self::start(path, options).with_context(|| cannot_write(path))
    }

    fn start(path: &Path, options: &WriteOptions) -> Result<Self> {
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let implied = (extension == "db3").then_some(Storage::Sqlite3);
        let storage = options.storage.or(implied).unwrap_or_default();
        let (identifier, own_extension) = storage.names();
        let is_bare = extension == own_extension;
        ensure!(
            is_bare
                || (recording(path).is_none() && crate::formats::files::Format::of(path).is_none()),
            "the output is a rosbag2 in {identifier}: name a folder or a .{own_extension} file. \
             For a folder of cloud files, give --format"
        );
        let path = resolve(path);
        check_replaceable(&path, is_bare, options.replace)?;
        let (builder, parent) = staging(&path, 0o700)?;
        let stage = builder.tempdir_in(parent)?;
        let name = path
            .file_name()
            .context("it has no name")?
            .to_string_lossy();
        let file_name = format!("{name}_0.{own_extension}");
        fs::create_dir(stage.path().join("new"))?;
        let file = stage.path().join(UNFINISHED);
        Ok(Self {
            sink: match storage {
                Storage::Sqlite3 => Box::new(sqlite::Sink::create(&file)?),
                _ => Box::new(mcap::Sink::create(&file, storage == Storage::McapZstd)?),
            },
            evictor: cache::Evictor::new(&file)?,
            summary: metadata::Summary::new(identifier, file_name),
            replace: options.replace,
            stage,
            path,
            is_bare,
        })
    }

    /// Adds a ROS 2 topic, and returns the number to write its messages under.
    pub fn add(&mut self, topic: &Topic) -> Result<usize> {
        let topic = Topic {
            definition: topic
                .definition
                .clone()
                .or_else(|| definitions::find(&topic.type_name)),
            qos: qos::for_humble(topic),
            count: 0,
            ..topic.clone()
        };
        self.sink
            .add(&topic)
            .with_context(|| cannot_write(&self.path))?;
        self.summary.topics.push(topic);
        Ok(self.summary.topics.len() - 1)
    }

    /// The topics whose type an MCAP file should define, and cannot.
    pub fn undefined_topics(&self) -> Vec<&str> {
        let is_mcap = self.summary.storage == Storage::Mcap.names().0;
        let topics = self.summary.topics.iter();
        let undefined = topics.filter(|topic| is_mcap && topic.definition.is_none());
        undefined.map(|topic| topic.name.as_str()).collect()
    }

    /// Writes a CDR message, recorded at a time in nanoseconds.
    pub fn write(&mut self, topic: usize, times: impl Into<Times>, data: &[u8]) -> Result<()> {
        let times = times.into();
        self.summary.count(topic, times.log)?;
        self.evictor.note(data.len());
        self.sink
            .write(topic, times, data)
            .with_context(|| cannot_write(&self.path))
    }

    pub fn finish(self) -> Result<()> {
        let context = cannot_write(&self.path);
        self.move_into_place().context(context)
    }

    fn move_into_place(self) -> Result<()> {
        self.sink.finish()?;
        check_replaceable(&self.path, self.is_bare, self.replace)?;
        let [file, new, old] = [UNFINISHED, "new", "old"].map(|name| self.stage.path().join(name));
        // Or else a power cut could leave the bag's name on a part of it.
        fs::File::options().write(true).open(&file)?.sync_all()?;
        if self.is_bare {
            return Ok(fs::rename(file, &self.path)?);
        }
        write_whole(
            &new.join("metadata.yaml"),
            self.summary.to_yaml()?.as_bytes(),
        )?;
        fs::rename(file, new.join(&self.summary.file_name))?;
        if self.path.exists() {
            fs::rename(&self.path, &old)?;
        }
        let restore = |_: &std::io::Error| drop(fs::rename(&old, &self.path));
        Ok(fs::rename(new, &self.path).inspect_err(restore)?)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Only a bag is ever replaced, and only on request.
fn check_replaceable(path: &Path, is_bare: bool, replace: bool) -> Result<()> {
    let Ok(old) = path.metadata() else {
        return Ok(());
    };
    if is_bare {
        ensure!(old.is_file(), "it exists and is not a file");
    } else {
        ensure!(old.is_dir(), "it exists and is not a folder");
        let (entries, all) = (list_folder(path)?, path.read_dir()?.count());
        if all == 0 {
            return Ok(());
        }
        let is_own =
            |entry: &PathBuf| recording(entry).is_some() || entry.ends_with("metadata.yaml");
        ensure!(
            path.join("metadata.yaml").exists()
                && entries.len() == all
                && entries.iter().all(|entry| is_own(entry) && entry.is_file()),
            "the folder holds other files than one bag's; name a new folder"
        );
        entries
            .iter()
            .try_for_each(|entry| refuse_read_only(entry))?;
    }
    ensure!(!old.permissions().readonly(), "it is read-only");
    ensure!(
        replace,
        "it exists; choose another output, or replace it with --force"
    );
    Ok(())
}
