//! The file's tables: making them, and checking that they will keep what is put in.

use frostline_segment::{FORMAT, FORMAT_VERSION, Header, LedgerId};
use rusqlite::{Connection, OptionalExtension};

use crate::database::{Failure, malformed};

const CREATE: &str = "\
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE records (
  seq INTEGER PRIMARY KEY, key TEXT NOT NULL, family TEXT, id TEXT, alias_of TEXT, supersedes TEXT,
  CHECK (CASE WHEN alias_of IS NULL THEN family IS NOT NULL AND id IS NOT NULL
              ELSE family IS NULL AND id IS NULL END)
);
CREATE TABLE segments (
  segment INTEGER PRIMARY KEY, first_seq INTEGER NOT NULL, record_count INTEGER NOT NULL,
  created_at TEXT NOT NULL, subject TEXT NOT NULL, body_sha256 TEXT NOT NULL, signatures TEXT NOT NULL
);";

/// Each table's integer columns and text columns. The first integer column is the row id.
const TABLES: [(&str, &[&str], &[&str]); 3] = [
    ("meta", &[], &["key", "value"]),
    ("records", &["seq"], &["key", "family", "id", "alias_of", "supersedes"]),
    (
        "segments",
        &["segment", "first_seq", "record_count"],
        &["created_at", "subject", "body_sha256", "signatures"],
    ),
];

pub(crate) fn create(connection: &Connection, header: &Header) -> Result<(), Failure> {
    connection.execute_batch(CREATE)?;
    connection.execute(
        "INSERT INTO meta VALUES
           ('format', ?1), ('ledger_format_version', ?2), ('ledger', ?3), ('series', ?4)",
        (FORMAT, FORMAT_VERSION.to_string(), header.ledger.as_str(), &header.series),
    )?;
    Ok(())
}

/// Checks the tables, and reads the header.
pub(crate) fn check(connection: &Connection) -> Result<Header, Failure> {
    for (table, integers, texts) in TABLES {
        check_table(connection, table, integers, texts)?;
    }
    let trigger = "SELECT name FROM sqlite_schema WHERE type = 'trigger'";
    if let Some(name) =
        connection.query_row(trigger, [], |row| row.get::<_, String>(0)).optional()?
    {
        return Err(malformed(format!(
            "has the trigger {name:?}, which could discard or alter appends"
        )));
    }
    let mut values = connection.prepare("SELECT value FROM meta WHERE key = ?1")?;
    let mut value = |key: &str| -> Result<String, Failure> {
        let rows =
            values.query_map([key], |row| Ok(row.get::<_, String>(0).unwrap_or_default()))?;
        match <[String; 1]>::try_from(rows.collect::<Result<Vec<_>, _>>()?) {
            Ok([value]) if !value.is_empty() => Ok(value),
            _ => Err(malformed(format!("has no single, readable `{key}` in its meta table"))),
        }
    };
    for (key, known) in
        [("format", FORMAT.into()), ("ledger_format_version", FORMAT_VERSION.to_string())]
    {
        let stated = value(key)?;
        if stated != known {
            return Err(malformed(format!(
                "has the {key} {stated:?}, and this program reads only {known:?}"
            )));
        }
    }
    Ok(Header { ledger: LedgerId::new(value("ledger")?), series: value("series")? })
}

/// Declared types matter: a column of another type would store the key `007` as 7.
fn check_table(
    connection: &Connection,
    table: &str,
    integers: &[&str],
    texts: &[&str],
) -> Result<(), Failure> {
    let mut statement = connection.prepare_cached(
        "SELECT lower(c.name), upper(c.type), c.pk
         FROM sqlite_schema t, pragma_table_info(t.name) c
         WHERE t.type = 'table' AND t.rootpage > 0 AND lower(t.name) = ?1",
    )?;
    let columns = statement.query_map([table], |row| row.try_into())?;
    let columns = columns.collect::<Result<Vec<(String, String, i64)>, _>>()?;
    if columns.is_empty() {
        return Err(malformed(format!("has no `{table}` table")));
    }
    let expected = integers
        .iter()
        .map(|name| (name, "INTEGER"))
        .chain(texts.iter().map(|name| (name, "TEXT")));
    for (name, kind) in expected {
        let is_row_id = integers.first() == Some(name);
        if !columns.iter().any(|(n, k, key)| n == name && k == kind && (!is_row_id || *key == 1)) {
            let key = if is_row_id { " PRIMARY KEY" } else { "" };
            return Err(malformed(format!(
                "has no column `{name} {kind}{key}` in its `{table}` table"
            )));
        }
    }
    Ok(())
}
