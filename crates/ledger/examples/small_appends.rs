//! Appends many segments of one key each, for `cargo xtask bench`.

use frostline_ledger::{Ledger, Options, SigningKey};
use frostline_sqlite::SqliteStore;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [ledger, seed, family, count] = &arguments[..] else {
        return Err("usage: small_appends LEDGER SEAL_KEY FAMILY COUNT".into());
    };
    let options = Options::signed_by(SigningKey::load(seed)?);
    let mut ledger = Ledger::open(SqliteStore::new(ledger), options)?;
    for number in 0..count.parse::<u64>()? {
        ledger.assign(&[format!("w:j{number}")], family)?;
    }
    Ok(())
}
