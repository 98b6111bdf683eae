//! sqlite3 as Humble writes it.

use crate::formats::bag::{Times, Topic};
use anyhow::Result;
use rusqlite::{Connection, params};
use std::path::Path;

/// Large pages suit clouds. A file that is not finished is thrown away, so it needs no journal.
const SCHEMA: &str = "
    PRAGMA page_size = 65536; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    BEGIN;
    CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
    INSERT INTO schema VALUES (3, 'humble');
    CREATE TABLE metadata(id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL,
        metadata TEXT NOT NULL);
    CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
        serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
    CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,
        timestamp INTEGER NOT NULL, data BLOB NOT NULL);
    CREATE INDEX timestamp_idx ON messages (timestamp ASC);";

pub struct Sink(Connection);

impl Sink {
    pub fn create(path: &Path) -> Result<Self> {
        let database = Connection::open(path)?;
        database.execute_batch(SCHEMA)?;
        Ok(Self(database))
    }
}

impl super::Sink for Sink {
    fn add(&mut self, topic: &Topic) -> Result<()> {
        let insert = "INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', ?)";
        self.0
            .execute(insert, [&topic.name, &topic.type_name, &topic.qos])?;
        Ok(())
    }

    fn write(&mut self, topic: usize, times: Times, data: &[u8]) -> Result<()> {
        let mut insert = self
            .0
            .prepare_cached("INSERT INTO messages VALUES (NULL, ?, ?, ?)")?;
        // Rows are numbered from 1.
        insert.execute(params![topic as i64 + 1, i64::try_from(times.log)?, data])?;
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.0.execute_batch("COMMIT")?)
    }
}
