//! rosbag2's sqlite3 files, of any schema version.

use super::part::{CutOff, Event, Index, Visit, check_size};
use crate::formats::bag::topic::Definition;
use crate::formats::bag::{Record, Topic};
use crate::formats::capped::open_file;
use anyhow::{Context, Result, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use std::collections::HashMap;
use std::io::{ErrorKind, Read};
use std::path::Path;
use tempfile::NamedTempFile;

pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// How far a compressed file may grow on the temporary disk, beyond a first 64 MiB.
const MAX_EXPANSION: u64 = 1000;

struct Sizes {
    page: u64,
    declared: u64,
    actual: u64,
}

impl Sizes {
    fn of(path: &Path) -> Result<Self> {
        let mut file = open_file(path)?;
        let mut header = [0; 32];
        file.read_exact(&mut header).context(CutOff)?;
        let page = match u16::from_be_bytes([header[16], header[17]]) {
            0 | 1 => 1 << 16,
            size => size.into(),
        };
        Ok(Self {
            page,
            declared: page * u64::from(u32::from_be_bytes(header.as_chunks().0[7])),
            actual: file.metadata()?.len(),
        })
    }
}

/// What the tables say, unless the file was left in the middle of a write.
pub fn index(path: &Path) -> Result<Option<Index>> {
    let sizes = Sizes::of(path)?;
    if sizes.actual != sizes.declared {
        return Ok(None);
    }
    let (database, mut index) = (connect(path)?, Index::default());
    for (id, topic) in topics(&database)? {
        index.add_channel(id, topic)?;
    }
    let mut messages = database.prepare("SELECT topic_id, timestamp FROM messages")?;
    let mut rows = messages.query([])?;
    while let Some(row) = rows.next()? {
        let time = log_time(row.get(1)?);
        index.add_count(row.get::<_, u32>(0)? as usize, 1)?;
        index.add_times(time, time);
    }
    Ok(Some(index))
}

/// Reads the file, or its decompressed `stream`.
pub fn scan(path: &Path, stream: Option<Box<dyn Read>>, visit: Visit) -> Result<()> {
    let limit = (path.metadata()?.len().saturating_mul(MAX_EXPANSION)).saturating_add(64 << 20);
    let mut copy = stream
        .map(|stream| copy_to_disk(stream, limit))
        .transpose()?;
    let sizes = Sizes::of(copy.as_ref().map_or(path, |copy| copy.path()))?;
    // SQLite fills half a page up with zeros, which would pass for the end of a message.
    if sizes.actual % sizes.page != 0 {
        let whole_pages = copy
            .take()
            .map_or_else(|| copy_to_disk(open_file(path)?, limit), Ok)?;
        whole_pages
            .as_file()
            .set_len(sizes.actual - sizes.actual % sizes.page)?;
        copy = Some(whole_pages);
    }
    let path = copy.as_ref().map_or(path, |copy| copy.path());
    // A file that is longer than it says holds part of a transaction that was never committed.
    let is_sound = sizes.actual == sizes.declared;
    match read(path, is_sound, visit) {
        Ok(()) if !is_sound && !side_file(path, "-wal") => bail!(CutOff),
        Err(error) if !is_sound && error.is::<rusqlite::Error>() => bail!(CutOff),
        result => result,
    }
}

/// SQLite reads only from a file.
fn copy_to_disk(input: impl Read, limit: u64) -> Result<NamedTempFile> {
    let context = || {
        format!(
            "cannot unpack it in {} (TMPDIR)",
            std::env::temp_dir().display()
        )
    };
    let mut copy = NamedTempFile::new().with_context(context)?;
    match std::io::copy(&mut input.take(limit), copy.as_file_mut()) {
        Ok(size) => ensure!(
            size < limit,
            "it unpacks to over {MAX_EXPANSION} times its size"
        ),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => (),
        Err(error) => return Err(error).with_context(context),
    }
    Ok(copy)
}

fn read(path: &Path, is_sound: bool, visit: Visit) -> Result<()> {
    let database = connect(path)?;
    for (id, topic) in topics(&database)? {
        visit(Event::Channel(id, topic))?;
    }
    // Only the ids are sorted. A damaged file's time index may lack what its table still has.
    let order = if is_sound { "timestamp, id" } else { "id" };
    let mut ids = database.prepare(&format!(
        "SELECT id, topic_id, timestamp, length(data) FROM messages ORDER BY {order}"
    ))?;
    let mut data = database.prepare("SELECT data FROM messages WHERE id = ?")?;
    let mut rows = ids.query([])?;
    while let Some(row) = rows.next()? {
        check_size(row.get::<_, u32>(3)? as usize)?;
        let mut found = data.query([row.get::<_, i64>(0)?])?;
        let found = found.next()?.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
        visit(Event::Message(Record {
            topic: row.get::<_, u32>(1)? as usize,
            times: log_time(row.get(2)?).into(),
            data: found.get_ref(0)?.as_blob().map_err(rusqlite::Error::from)?,
        }))?;
    }
    Ok(())
}

fn log_time(timestamp: i64) -> u64 {
    timestamp.max(0) as u64
}

fn side_file(path: &Path, suffix: &str) -> bool {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    Path::new(&name).metadata().is_ok_and(|file| file.len() > 0)
}

fn connect(path: &Path) -> Result<Connection> {
    let absolute = std::path::absolute(path)?;
    let bytes = absolute.as_os_str().as_encoded_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
    // An immutable file needs no lock files beside it, but its write-ahead log would be ignored.
    let immutable = u8::from(!side_file(path, "-wal"));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database =
        Connection::open_with_flags(format!("file:{escaped}?immutable={immutable}"), flags)?;
    // A view could compute for ever.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    // This makes SQLite open a file that is shorter than its header says.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    Ok(database)
}

fn topics(database: &Connection) -> Result<Vec<(usize, Topic)>> {
    let mut definitions = HashMap::new();
    let query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions";
    // The table came with Iron.
    if let Ok(mut statement) = database.prepare(query) {
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (encoding, text): (String, String) = (row.get(1)?, row.get(2)?);
            definitions.insert(
                row.get::<_, String>(0)?,
                Definition::new(&encoding, text.as_bytes()),
            );
        }
    }
    let statement = database.prepare("SELECT * FROM topics");
    let mut statement = statement.context("it is not a rosbag2 database, or is corrupt")?;
    let rows = statement.query_map([], |row| {
        let type_name: String = row.get("type")?;
        let topic = Topic {
            name: row.get("name")?,
            encoding: row.get("serialization_format")?,
            definition: definitions.get(&type_name).cloned().flatten(),
            type_hash: row.get("type_description_hash").unwrap_or_default(),
            qos: row.get("offered_qos_profiles").unwrap_or_default(),
            type_name,
            count: 0,
        };
        Ok((row.get::<_, u32>("id")? as usize, topic))
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}
