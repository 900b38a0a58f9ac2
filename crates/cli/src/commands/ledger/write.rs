//! The `ledger` commands that add to a ledger.

use std::cell::OnceCell;

use frostline_collect::audit::{SharingError, shared_content};
use frostline_collect::check_public_ids;
use frostline_ledger::{Binding, CompactId, Create, Digest, Ledger, LedgerError, Options, Writer};

use super::keys::{InputArgs, print_ids};
use super::open::WriteArgs;
use crate::error::{CommandError, CommandResult};
use crate::ui;

/// Create a ledger
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline ledger init ids.sqlite --series 1 --base runs=demo.runs --seal-key seal.key")]
pub(super) struct Init {
    #[command(flatten)]
    ledger: WriteArgs,
    /// The middle part of every id
    #[arg(long, value_name = "S", default_value = "1")]
    series: String,
    /// A family, and the first part of its ids. Each family needs a base of its own
    #[arg(long, value_name = "FAMILY=BASE", required = true, num_args = 1.., value_parser = family_and_base)]
    base: Vec<(String, String)>,
}

/// Add families to a ledger. None is ever removed or given another base
#[derive(clap::Args)]
#[command(after_help = "Example:\n  frostline ledger add-family ids.sqlite files=demo.files")]
pub(super) struct AddFamily {
    #[command(flatten)]
    ledger: WriteArgs,
    /// A family, and the first part of its ids
    #[arg(value_name = "FAMILY=BASE", required = true, value_parser = family_and_base)]
    bases: Vec<(String, String)>,
}

/// Print the id of each key on stdin, one a line, giving new keys new ids
///
/// Ids are printed only once they are durable. If no key is new, the ledger does not change by a byte.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline ledger assign ids.sqlite --family runs --seal-key seal.key < keys.txt")]
pub(super) struct Assign {
    #[command(flatten)]
    ledger: WriteArgs,
    /// The family of the ids
    #[arg(long, value_name = "F")]
    family: String,
    #[command(flatten)]
    input: InputArgs,
}

/// Let a new key share an id that another key was assigned
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  frostline ledger alias ids.sqlite w:j2:energy demo.records-1-7 --store store"
)]
pub(super) struct Alias {
    #[command(flatten)]
    sharing: Sharing,
}

/// Make a key that has an id of its own an alias of another id
///
/// The old binding stays in the history, and the old id is never given out again.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  frostline ledger join ids.sqlite w:j2:energy demo.records-1-7 --store store"
)]
pub(super) struct Join {
    #[command(flatten)]
    sharing: Sharing,
}

#[derive(clap::Args)]
struct Sharing {
    #[command(flatten)]
    ledger: WriteArgs,
    /// The key
    key: String,
    /// The id that it is to share
    id: String,
    /// Go on though no store holds the id. No content digest is then recorded, and the key holds
    /// the id whatever its content
    #[arg(long)]
    no_content: bool,
}

/// Give an alias a new id of its own, and print that id
///
/// The old binding stays in the history.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  frostline ledger split ids.sqlite w:j2:energy")]
pub(super) struct Split {
    #[command(flatten)]
    ledger: WriteArgs,
    /// The key
    key: String,
    /// The family of the new id [default: that of the shared id]
    #[arg(long, value_name = "F")]
    family: Option<String>,
}

fn family_and_base(text: &str) -> Result<(String, String), &'static str> {
    let (family, base) = text
        .rsplit_once('=')
        .filter(|(family, _)| !family.is_empty())
        .ok_or("expected FAMILY=BASE")?;
    Ok((family.into(), base.into()))
}

fn add_families(args: &WriteArgs, mut ledger: Ledger, bases: &[(String, String)]) -> CommandResult {
    let stores = args.witnessed.stores()?;
    Ok(ledger.write_with_retry(|writer| {
        bases.iter().try_for_each(|(family, base)| writer.add_family(family, base).map(drop))?;
        stores.iter().try_for_each(|store| check_public_ids(store, writer))
    })?)
}

pub(super) fn init(args: Init) -> CommandResult {
    let options =
        Options { create: Create::New, series: Some(args.series), ..args.ledger.options()? };
    add_families(&args.ledger, args.ledger.witnessed.open(options)?, &args.base)?;
    let location = &args.ledger.witnessed.read.ledger;
    let advice =
        if location.path().is_some() { " Commit it to git after each change." } else { "" };
    ui::note(format_args!("Created the ledger {location}.{advice}"));
    Ok(())
}

pub(super) fn add_family(args: AddFamily) -> CommandResult {
    add_families(&args.ledger, args.ledger.open()?, &args.bases)
}

pub(super) fn assign(args: Assign) -> CommandResult {
    let (blocks, mut ledger) = (args.input.read(), args.ledger.open()?);
    // A spinner would draw over keys that are being typed, so it waits for the first of them.
    let progress = OnceCell::new();
    let ids = ledger.assign_stream(&args.family, |stream| {
        blocks.into_iter().try_for_each(|keys| -> CommandResult {
            progress.get_or_init(|| ui::progress("Assigning"));
            Ok(stream.push(&keys?.all())?)
        })
    })?;
    progress.get().inspect(|bar| bar.finish_and_clear());
    print_ids(ledger.book(), ids)
}

pub(super) fn alias(Alias { sharing: args }: Alias) -> CommandResult {
    args.share(|writer, id, content| writer.alias(&args.key, id, content))
}

pub(super) fn join(Join { sharing: args }: Join) -> CommandResult {
    args.share(|writer, id, content| writer.join(&args.key, id, content))
}

pub(super) fn split(args: Split) -> CommandResult {
    rebind(args.ledger.open()?, |writer| {
        let family = match (&args.family, writer.binding(&args.key)) {
            (Some(name), _) => writer.family(name)?,
            (None, Some(shared)) => shared.id.family,
            (None, None) => return Err(LedgerError::UnknownKey(args.key.clone())),
        };
        writer.split(&args.key, family)
    })
}

fn rebind(
    mut ledger: Ledger,
    act: impl FnMut(&mut Writer<'_>) -> Result<Binding, LedgerError>,
) -> CommandResult {
    let binding = ledger.write_with_retry(act)?;
    print_ids(ledger.book(), [binding.id])
}

impl Sharing {
    fn share(
        &self,
        act: impl Fn(&mut Writer<'_>, CompactId, Option<Digest>) -> Result<Binding, LedgerError>,
    ) -> CommandResult {
        let mut ledger = self.ledger.open()?;
        let id = ledger.book().find_id(&self.id)?;
        // The ledger's own refusals come first, since no option overcomes them.
        ledger.dry_run(|writer| act(writer, id, None))?;
        let book = ledger.book();
        if let Some(own) = book.binding(&self.key).filter(|own| own.id.family != id.family) {
            let (key, family) = (self.key.clone(), book.family_name(id.family).into());
            let error = LedgerError::OtherFamily { key, id: book.id(own.id), family };
            return Err(CommandError::from(error).hint("Name an id of the key's own family."));
        }
        let content = match shared_content(&self.ledger.witnessed.stores()?, &self.key, &self.id) {
            Err(SharingError::NotStored { .. }) if self.no_content => None,
            content => Some(content?),
        };
        rebind(ledger, |writer| act(writer, id, content))
    }
}
