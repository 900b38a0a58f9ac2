use std::path::PathBuf;
use std::time::SystemTime;

use chrono::{DateTime, NaiveDate, Utc};
use frostline::capsule::Capsule;
use frostline::deposit::{Author, Export, ExportFormat, License, WebAddress};
use frostline::ledger::SigningKey;
use frostline::project::own_key;
use frostline::slice::Unstable;
use frostline::web::CapsulePage;

use super::about::AboutArgs;
use super::against::AgainstArgs;
use crate::advice::Advice;
use crate::commands::slice::limits::LimitArgs;
use crate::error::CommandResult;
use crate::ui;

/// Validate a capsule, then write its members' content as a signed deposit
///
/// A deposit has tables, local evidence, the ontologies, the capsule, a README, a page, and metadata
/// for repositories. `frostline verify` checks it with nothing else, and `frostline collect` reads
/// it back under the same ids. Nothing is uploaded.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline capsule export paper.arrow --store store -o deposit.zip --license CC-BY-4.0")]
pub(crate) struct Args {
    /// The capsule
    file: PathBuf,
    #[command(flatten)]
    against: AgainstArgs,
    /// The folder to create, or the zip if it ends in .zip
    #[arg(short, long, value_name = "DEPOSIT")]
    output: PathBuf,
    /// The format of the tables
    #[arg(long, value_enum, default_value_t)]
    format: TableFormat,
    /// The key to sign with [default: your own key, if you have one]
    #[arg(long, value_name = "PATH")]
    seal_key: Option<PathBuf>,
    /// Do not sign, as for an anonymous review
    #[arg(long, conflicts_with = "seal_key")]
    unsigned: bool,
    /// Export store-minted ids too, which readers cannot tell from permanent ones
    #[arg(long)]
    allow_unstable: bool,
    /// Export a capsule of format 1 even if it holds keys or provenance of unrelated jobs
    #[arg(long)]
    allow_unrelated_jobs: bool,
    /// The date of publication; by default, today
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<NaiveDate>,
    /// The site where the ids resolve [default: `url` in frostline.toml]
    #[arg(long, value_name = "URL")]
    ids_url: Option<WebAddress>,
    #[command(flatten)]
    about: AboutArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum TableFormat {
    #[default]
    Parquet,
    Csv,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let capsule = Capsule::open(&args.file)?;
    let (project, options) = (args.against.open()?, args.limits.options());
    let today = || DateTime::<Utc>::from(SystemTime::now()).date_naive();
    let mut export = Export::new(args.date.unwrap_or_else(today));
    export.format = match args.format {
        TableFormat::Parquet => ExportFormat::Parquet,
        TableFormat::Csv => ExportFormat::Csv,
    };
    export.signing_key = match &args.seal_key {
        Some(path) => Some(SigningKey::load(path)?),
        None if args.unsigned => None,
        None => own_key()?,
    };
    export.unstable = if args.allow_unstable { Unstable::Allow } else { Unstable::Refuse };
    export.allow_unrelated_jobs = args.allow_unrelated_jobs;
    (export.about, export.ids_url) = (args.about.about(), args.ids_url);
    project.describe_export(&capsule, &mut export)?;

    let progress = ui::progress("Exporting");
    CapsulePage::attach_to(&mut export, &capsule, project.version_of(&capsule)?)?;
    let exported = project.export(&capsule, &export, &args.output, &options)?;
    drop(progress);
    ui::note(format_args!(
        "Exported {}, {} and {} to {}",
        ui::count(exported.entries, "entry", "entries"),
        ui::count(exported.links, "link", "links"),
        ui::count(exported.evidence, "evidence file", "evidence files"),
        args.output.display(),
    ));
    if let Some(key) = &export.signing_key {
        ui::note(format_args!("Signed with {}", key.fingerprint()));
    }
    let warnings = Advice::on_export(&project, &capsule, &export, &exported, !args.unsigned);
    warnings.into_iter().for_each(Advice::warn);
    advise_on_metadata(&export);
    Ok(())
}

fn advise_on_metadata(Export { about, .. }: &Export) {
    match &about.license {
        None => ui::hint(
            "The metadata names no licence. Repositories ask for one: give it with --license.",
        ),
        Some(License::Text(text)) if text.split(' ').count() < 4 => ui::hint(format_args!(
            "{text:?} is no SPDX identifier, such as CC-BY-4.0, so repositories will not know the licence."
        )),
        Some(_) => {}
    }
    if about.authors.is_empty() {
        ui::hint("The metadata names no author. Repositories ask for one: give it with --author.");
    }
    let groups = about.authors.iter().filter(|author| matches!(author, Author::Group(_)));
    for name in groups.map(Author::name).filter(|name| name.split(' ').count() == 2) {
        ui::hint(format_args!("{name:?} is listed as a group. Write a person as 'Family, Given'."));
    }
}
