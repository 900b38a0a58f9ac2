//! The arguments that name a ledger, its trusted signers and its witnesses.

use std::ffi::OsStr;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use frostline::ledger::{Book, Fingerprint};
use frostline::project::{GuardedLedger, LedgerWriter, Location, OpenOptions};

use crate::commands::key::SealArgs;
use crate::error::CommandResult;
use crate::{open, ui};

#[derive(clap::Args, Default)]
pub(crate) struct PinArgs {
    /// Require all of the ledger to be signed by this public key or fingerprint; repeat it to allow several
    #[arg(long, value_name = "PIN", value_parser = PinParser)]
    pub(crate) trusted_key: Vec<Fingerprint>,
}

/// Unlike clap's own parsers it does not repeat a bad value, which may be a secret.
#[derive(Clone)]
pub(crate) struct PinParser;

impl TypedValueParser for PinParser {
    type Value = Fingerprint;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Fingerprint, clap::Error> {
        value.to_string_lossy().parse().map_err(|error| {
            clap::Error::raw(ErrorKind::InvalidValue, format!("invalid --trusted-key: {error}"))
        })
    }
}

impl PinArgs {
    /// The command's options, with these pins.
    pub(crate) fn options(&self) -> OpenOptions {
        OpenOptions { trusted_keys: self.trusted_key.clone(), ..open::options() }
    }

    pub(super) fn read(&self, ledger: &Location) -> CommandResult<Book> {
        let _progress = ui::progress("Verifying the ledger");
        Ok(self.options().open_ledger(ledger.clone())?.read()?)
    }
}

#[derive(clap::Args)]
pub(super) struct ReadArgs {
    /// The ledger: a file or a postgres:// URL. Inside a project, leave it out
    pub(super) ledger: Location,
    #[command(flatten)]
    pub(super) pins: PinArgs,
}

impl ReadArgs {
    pub(super) fn read(&self) -> CommandResult<Book> {
        self.pins.read(&self.ledger)
    }
}

#[derive(clap::Args)]
pub(super) struct WitnessedArgs {
    #[command(flatten)]
    pub(super) read: ReadArgs,
    /// A store that has seen this ledger, which must not contradict it. The project's store is always
    /// one, and so is STORE for STORE.ids.sqlite
    #[arg(long)]
    store: Vec<Location>,
}

impl WitnessedArgs {
    pub(super) fn locate(&self, options: &OpenOptions) -> CommandResult<GuardedLedger> {
        let ledger = options.open_ledger(self.read.ledger.clone())?;
        Ok(self.store.iter().cloned().try_fold(ledger, GuardedLedger::witnessed_by)?)
    }
}

#[derive(clap::Args)]
pub(super) struct WriteArgs {
    #[command(flatten)]
    pub(super) witnessed: WitnessedArgs,
    #[command(flatten)]
    seal: SealArgs,
}

impl WriteArgs {
    pub(super) fn locate(&self) -> CommandResult<GuardedLedger> {
        self.witnessed.locate(&self.options()?)
    }

    pub(super) fn options(&self) -> CommandResult<OpenOptions> {
        Ok(OpenOptions { signing_keys: self.seal.given()?, ..self.witnessed.read.pins.options() })
    }

    pub(super) fn open(&self) -> CommandResult<LedgerWriter> {
        let progress = ui::progress("Verifying the ledger");
        let writer = self.locate()?.open()?;
        drop(progress);
        report_new_signers(&writer.new_signers());
        Ok(writer)
    }
}

/// [`WriteArgs`] for a change that can have a reason.
#[derive(clap::Args)]
pub(super) struct ChangeArgs {
    #[command(flatten)]
    ledger: WriteArgs,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl ChangeArgs {
    pub(super) fn open(&self) -> CommandResult<LedgerWriter> {
        let mut writer = self.ledger.open()?;
        writer.give_reason(self.reason.as_deref());
        Ok(writer)
    }
}

#[derive(clap::Args)]
pub(crate) struct NewLedgerArgs {
    /// Go on though another ledger issues the same ids, because the two have nothing to do with each other
    #[arg(long)]
    pub(crate) new_ledger: bool,
}

pub(crate) fn report_new_signers(signers: &[Fingerprint]) {
    for signer in signers {
        ui::note(format_args!(
            "The ledger has been signed by a key that is not yours and has no name here: {signer}"
        ));
    }
}
