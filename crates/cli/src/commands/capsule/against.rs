//! The arguments that say what to validate a capsule against.

use frostline_slice::Options;
use frostline_store::Store;

use crate::commands::slice::limits::LimitArgs;
use crate::error::CommandResult;
use crate::ledger_of_store;
use crate::location::{Location, StoreArgs};

#[derive(clap::Args)]
pub(super) struct AgainstArgs {
    #[command(flatten)]
    store: StoreArgs,
    /// The ledger, if it is not where the store remembers it. It is read only if the capsule and
    /// the Version saw different states of it
    #[arg(long, value_name = "LEDGER")]
    id_ledger: Option<Location>,
}

impl AgainstArgs {
    pub(super) fn open(&self, limits: &LimitArgs) -> CommandResult<(Store, Options)> {
        let (store, options) = (self.store.open()?, limits.options());
        let ledger = match &self.id_ledger {
            Some(ledger) => Some(ledger.ledger()?),
            // Mostly none is needed. Where one is, the refusal says so.
            None => ledger_of_store::find(&self.store.location, Some(&store.head()?))
                .and_then(|ledger| ledger.ledger())
                .ok(),
        };
        Ok((store, ledger.into_iter().fold(options, Options::ledger)))
    }
}
