//! From parameters to a connection.

use std::path::Path;
use std::time::Duration;

use postgres::config::{ChannelBinding, SslMode, TargetSessionAttrs};
use postgres::{Client, Config, NoTls};

use crate::error::may_pass;
use crate::parameters::Parameters;
use crate::tls::Tls;
use crate::{PostgresError, password_file};

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_SECONDS: u64 = 30;

pub(crate) struct Connector {
    /// The servers to try, in order. There is at least one.
    servers: Vec<Server>,
    /// The URL, without its password or parameters.
    pub(crate) location: String,
}

struct Server {
    config: Config,
    /// `None` for a socket.
    tls: Option<Tls>,
}

impl Connector {
    pub(crate) fn new(parameters: &Parameters) -> Result<Self, PostgresError> {
        let invalid = |name, expected| PostgresError::Value { name, expected };
        let user = parameters.get("user").map(String::from).or_else(|| whoami::username().ok());
        let user = user.ok_or(invalid("user", "given"))?;
        let database = parameters.get("dbname").unwrap_or(&user);
        let mut common = common_config(parameters)?;
        common.user(&user).dbname(database);

        let [hosts, addresses, ports] =
            ["host", "hostaddr", "port"].map(|name| parameters.list(name));
        let (mut servers, mut places) = (Vec::new(), Vec::new());
        for index in 0..hosts.len().max(addresses.len()).max(1) {
            let address = item(&addresses, index);
            let host = item(&hosts, index).or(address).unwrap_or_else(|| socket_folder());
            let port = item(&ports, if ports.len() == 1 { 0 } else { index })
                .map_or(Ok(DEFAULT_PORT), str::parse)
                .map_err(|_| invalid("port", "a number up to 65535"))?;
            let is_socket = host.starts_with('/') && address.is_none();
            let mut config = common.clone();
            config.host(host).port(port);
            if let Some(address) = address {
                config.hostaddr(address.parse().map_err(|_| invalid("hostaddr", "an IP address"))?);
            }
            let line =
                [if is_socket { "localhost" } else { host }, &port.to_string(), database, &user];
            if let Some(password) = password(parameters, line)? {
                config.password(password);
            }
            let tls = (!is_socket).then(|| Tls::new(parameters)).transpose()?;
            servers.push(Server { config, tls });
            places.push(if host.contains(':') {
                format!("[{host}]:{port}")
            } else {
                format!("{}:{port}", host.replace('/', "%2F"))
            });
        }
        let location = format!("postgres://{user}@{}/{database}", places.join(","));
        Ok(Self { servers, location })
    }

    pub(crate) fn connect(&self) -> Result<Client, PostgresError> {
        let mut result = self.servers[0].connect();
        for server in &self.servers[1..] {
            result = result.or_else(|_| server.connect());
        }
        result.map_err(PostgresError::Connect)
    }
}

impl Server {
    fn connect(&self) -> Result<Client, postgres::Error> {
        let Some(tls) = &self.tls else { return self.config.connect(NoTls) };
        let attempt =
            |mode: SslMode| self.config.clone().ssl_mode(mode).connect(tls.connector.clone());
        match (attempt(tls.attempts[0]), tls.attempts.get(1)) {
            (Err(first), Some(&mode)) if !may_pass(&first) => {
                attempt(mode).map_err(|second| if may_pass(&second) { second } else { first })
            }
            (result, _) => result,
        }
    }
}

fn item<'a>(list: &[&'a str], index: usize) -> Option<&'a str> {
    list.get(index).copied().filter(|item| !item.is_empty())
}

/// Where the usual builds of libpq look when no host is given.
fn socket_folder() -> &'static str {
    Some("/var/run/postgresql").filter(|folder| Path::new(folder).is_dir()).unwrap_or("/tmp")
}

fn password(parameters: &Parameters, line: [&str; 4]) -> Result<Option<String>, PostgresError> {
    match (parameters.get("password"), parameters.file("passfile", ".pgpass")) {
        (None, Some(path)) => password_file::find(&path, line)
            .map_err(|source| PostgresError::File { name: "password", path, source }),
        (given, _) => Ok(given.map(String::from)),
    }
}

fn common_config(parameters: &Parameters) -> Result<Config, PostgresError> {
    let invalid = |name, expected| PostgresError::Value { name, expected };
    let mut config = Config::new();
    config.application_name(parameters.get("application_name").unwrap_or("frostline"));
    // A server that vanishes is noticed within about a minute.
    config.keepalives_idle(Duration::from_secs(30)).keepalives_interval(Duration::from_secs(10));
    config.keepalives_retries(3);
    if let Some(options) = parameters.get("options") {
        config.options(options);
    }
    let seconds = parameters.parsed("connect_timeout", "a number of seconds")?;
    if let seconds @ 1.. = seconds.unwrap_or(DEFAULT_CONNECT_SECONDS) {
        config.connect_timeout(Duration::from_secs(seconds));
    }
    config.channel_binding(match parameters.get("channel_binding") {
        Some("disable") => ChannelBinding::Disable,
        Some("prefer") | None => ChannelBinding::Prefer,
        Some("require") => ChannelBinding::Require,
        Some(_) => return Err(invalid("channel_binding", "disable, prefer or require")),
    });
    config.target_session_attrs(match parameters.get("target_session_attrs") {
        Some("any") | None => TargetSessionAttrs::Any,
        Some("read-write" | "primary") => TargetSessionAttrs::ReadWrite,
        Some("read-only" | "standby") => TargetSessionAttrs::ReadOnly,
        Some(_) => return Err(invalid("target_session_attrs", "any, read-write or read-only")),
    });
    Ok(config)
}
