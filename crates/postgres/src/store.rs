//! Sessions, transactions and locks.

use frostline_segment::{Append, Position, SegmentStore, StoreError, Visitor};
use postgres::error::SqlState;
use postgres::{Client, IsolationLevel};

use crate::connect::Connector;
use crate::error::Failure;
use crate::parameters::Parameters;
use crate::{PostgresError, tables};

const DEFAULT_SCHEMA: &str = "frostline";
const DEFAULT_TURN_SECONDS: u16 = 600;

/// The first keys of our two advisory locks; the second is a hash of the schema's name.
const TURN_LOCK: i32 = i32::from_be_bytes(*b"FrLt");
const APPEND_LOCK: i32 = i32::from_be_bytes(*b"FrLa");

/// A ledger in one schema of a PostgreSQL database.
pub struct PostgresStore {
    connector: Connector,
    location: String,
    schema: String,
    turn_seconds: u16,
    session: Option<Session>,
}

struct Session {
    client: Client,
    is_durable: bool,
    has_turn: bool,
    /// Once seen, the tables are not looked for again.
    has_tables: bool,
}

impl PostgresStore {
    /// The ledger at `url`, with defaults from this process's `PG*` variables.
    pub fn new(url: &str) -> Result<Self, PostgresError> {
        Self::with_variables(url, |name| std::env::var(name).ok())
    }

    /// Like [`Self::new`], with `variable` in place of the environment.
    pub fn with_variables(
        url: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, PostgresError> {
        let parameters = Parameters::new(url, &variable)?;
        let schema = parameters.get("schema").unwrap_or(DEFAULT_SCHEMA);
        // It is written into statements, and PostgreSQL would silently cut a longer name.
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if schema.len() > 63 || !schema.bytes().all(is_plain) || schema.starts_with("pg_") {
            let expected = "at most 63 letters, digits, _ and -, and not begin with pg_";
            return Err(PostgresError::Value { name: "schema", expected });
        }
        let turn_seconds = parameters.parsed("turn_timeout", "a number of seconds up to 65535")?;
        let connector = Connector::new(&parameters)?;
        // People paste the location into commands, which must not then connect less safely.
        let shown = ["schema", "sslmode", "sslrootcert"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}={}", parameters.get(name)?)));
        let location = format!("{}?{}", connector.location, shown.collect::<Vec<_>>().join("&"));
        Ok(Self {
            connector,
            location: location.trim_end_matches('?').into(),
            schema: schema.into(),
            turn_seconds: turn_seconds.unwrap_or(DEFAULT_TURN_SECONDS),
            session: None,
        })
    }

    /// Runs `action` in the session, which is opened if need be and given up if it is lost.
    fn in_session(
        &mut self,
        action: impl FnOnce(&mut Session) -> Result<(), Failure>,
    ) -> Result<(), StoreError> {
        let mut session = match self.session.take() {
            Some(session) if !session.client.is_closed() => session,
            _ => self.open_session().map_err(|failure| failure.0)?,
        };
        let result = action(&mut session).map_err(|failure| failure.0);
        if !matches!(result, Err(StoreError::Unavailable(_))) {
            self.session = Some(session);
        }
        result
    }

    fn open_session(&self) -> Result<Session, Failure> {
        let mut client = self.connector.connect().map_err(StoreError::from)?;
        // The keepalives end the turn of a host that vanishes. Commits wait for the disk, whatever
        // the default; a stricter setting stays.
        let query = format!(
            "SELECT current_setting('fsync') = 'on', \
                (SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = '{0}'), \
                set_config('search_path', '\"{0}\"', false), \
                set_config('lock_timeout', '{1}', false), \
                set_config('tcp_keepalives_idle', '30', false), \
                set_config('tcp_keepalives_interval', '10', false), \
                set_config('tcp_keepalives_count', '3', false), \
                CASE WHEN current_setting('synchronous_commit') <> 'remote_apply' \
                    THEN set_config('synchronous_commit', 'on', false) END",
            self.schema,
            (u32::from(self.turn_seconds) * 1000).max(1),
        );
        let row = client.query_typed_one(&query, &[])?;
        // Such a schema would otherwise look empty.
        if row.try_get::<_, Option<bool>>(1)? == Some(false) {
            return Err(Failure(PostgresError::NoAccess(self.schema.clone()).into()));
        }
        Ok(Session { client, is_durable: row.try_get(0)?, has_turn: false, has_tables: false })
    }

    /// FNV-1a. Two schemas that collide only wait for each other.
    fn lock_key(&self) -> i32 {
        let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        (self.schema.bytes().fold(0x811c_9dc5, step) >> 1) as i32
    }
}

impl SegmentStore for PostgresStore {
    fn location(&self) -> String {
        self.location.clone()
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        self.in_session(|session| {
            session.has_tables = session.has_tables || tables::exist(&mut session.client)?;
            if !session.has_tables {
                return Ok(());
            }
            let builder = session.client.build_transaction().read_only(true);
            let mut snapshot = builder.isolation_level(IsolationLevel::RepeatableRead).start()?;
            tables::read(&mut snapshot, from, visitor)?;
            Ok(snapshot.commit()?)
        })
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        let (schema, key) = (self.schema.clone(), self.lock_key());
        self.in_session(|session| {
            if !session.is_durable {
                return Err(Failure(PostgresError::NotDurable.into()));
            }
            // Each statement must see what the lock's last holder committed.
            let builder = session.client.build_transaction();
            let mut transaction = builder.isolation_level(IsolationLevel::ReadCommitted).start()?;
            transaction
                .batch_execute(&format!("SELECT pg_advisory_xact_lock({APPEND_LOCK}, {key})"))?;
            tables::append(&mut transaction, &schema, append)?;
            Ok(transaction.commit()?)
        })
    }

    fn begin_turn(&mut self) -> Result<(), StoreError> {
        let key = self.lock_key();
        self.in_session(|session| {
            match session
                .client
                .batch_execute(&format!("SELECT pg_advisory_lock({TURN_LOCK}, {key})"))
            {
                Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                    let holder = turn_holder(&mut session.client, key)?;
                    return Err(Failure(StoreError::Locked { holder }));
                }
                result => result?,
            }
            session.has_turn = true;
            Ok(())
        })
    }

    fn end_turn(&mut self) {
        if let Some(session) = &mut self.session
            && std::mem::take(&mut session.has_turn)
            && session.client.batch_execute("SELECT pg_advisory_unlock_all()").is_err()
        {
            // The lock ends with the session.
            self.session = None;
        }
    }
}

fn turn_holder(client: &mut Client, key: i32) -> Result<String, Failure> {
    let query = format!(
        "SELECT concat('PostgreSQL session ', pid, ' of ' || usename, ' from ' || host(client_addr)) \
         FROM pg_locks JOIN pg_stat_activity USING (pid) \
         WHERE locktype = 'advisory' AND granted AND classid = {TURN_LOCK} AND objid = {key} \
            AND datname = current_database()"
    );
    let holders = client.query_typed(&query, &[])?;
    Ok(holders.first().map_or(Ok("another writer".into()), |row| row.try_get(0))?)
}
