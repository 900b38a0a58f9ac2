//! Real PostgreSQL and S3 servers for the tests, in a scratch folder and on loopback only.

mod certificates;
mod postgres;
mod seaweed;

use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use anyhow::{Context, Result};

use self::postgres::Postgres;
use self::seaweed::Seaweed;
use crate::shell::{self, Run};

/// The servers that this machine has. They stop when this is dropped.
pub(crate) struct Servers {
    postgres: Option<Postgres>,
    seaweed: Option<Seaweed>,
}

impl Servers {
    pub(crate) fn start() -> Result<Self> {
        // Ctrl-C still ends the command that is running, and this process lives to stop the servers.
        let _ = ctrlc::set_handler(|| {});
        Ok(Self { postgres: Postgres::start()?, seaweed: Seaweed::start()? })
    }

    /// The variables by which tests find the servers.
    pub(crate) fn variables(&self) -> Vec<(&'static str, String)> {
        let postgres = self.postgres.iter().flat_map(Postgres::variables);
        postgres.chain(self.seaweed.iter().flat_map(Seaweed::variables)).collect()
    }

    pub(crate) fn report_missing(&self) -> Result<()> {
        if self.postgres.is_none() {
            shell::skip("the PostgreSQL tests, which need PostgreSQL's `initdb` and `openssl`")?;
        }
        if self.seaweed.is_none() {
            shell::skip(
                "the S3 tests on a real server, which need SeaweedFS 4.18's `weed` and `openssl`",
            )?;
        }
        Ok(())
    }
}

/// `cargo xtask servers COMMAND...`
pub(crate) fn run(command: &[String]) -> Result<()> {
    let (program, arguments) =
        command.split_first().context("name a command, such as `cargo test`")?;
    let servers = Servers::start()?;
    servers.report_missing()?;
    shell::without_package_variables(Command::new(program))
        .args(arguments)
        .envs(servers.variables())
        .stdin(std::process::Stdio::inherit())
        .run()
}

/// Distinct ports that nothing listens on.
fn free_ports<const N: usize>() -> Result<[u16; N]> {
    let (mut ports, mut held) = ([0; N], Vec::new());
    for port in &mut ports {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        *port = listener.local_addr()?.port();
        held.push(listener);
    }
    Ok(ports)
}
