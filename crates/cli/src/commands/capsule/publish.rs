//! `capsule export`, `cite` and `view`: a capsule for other people.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, NaiveDate, Utc};
use frostline_capsule::{Capsule, Citation, Credits};
use frostline_slice::Unstable;
use frostline_slice::{Export, ExportFormat, Exported};

use crate::commands::slice::limits::LimitArgs;
use crate::error::{CommandError, CommandResult};
use crate::location::StoreArgs;
use crate::{output_file, ui};

/// Validate a capsule, then write its members' content to a new folder
///
/// The folder also has the capsule, local evidence, the ontologies, RO-Crate metadata, and a
/// manifest that `frostline collect` reads back under the same ids.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline capsule export paper.arrow --store store -o deposit --license CC-BY-4.0")]
pub(crate) struct ExportArgs {
    /// The capsule
    file: PathBuf,
    #[command(flatten)]
    store: StoreArgs,
    /// The folder to create
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The format of the tables
    #[arg(long, value_enum, default_value_t)]
    format: TableFormat,
    /// The licence: a URL, an SPDX identifier or a sentence
    #[arg(long)]
    license: Option<String>,
    /// Export store-minted ids too, which readers cannot tell from permanent ones
    #[arg(long)]
    allow_unstable: bool,
    /// The date of publication; by default, today
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<NaiveDate>,
    #[command(flatten)]
    credits: CreditArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum TableFormat {
    #[default]
    Parquet,
    Csv,
}

/// Print a citation of a capsule
///
/// It names the capsule and its Version by their digests. A capsule holds no names and no dates,
/// so give those here.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline capsule cite paper.arrow --format bibtex --author 'Family, Given' --year 2027")]
pub(crate) struct CiteArgs {
    /// The capsule
    file: PathBuf,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Style,
    /// The year of publication
    #[arg(long)]
    year: Option<u16>,
    #[command(flatten)]
    credits: CreditArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Style {
    #[default]
    Text,
    Bibtex,
    CslJson,
}

#[derive(clap::Args)]
struct CreditArgs {
    /// The data set's title
    #[arg(long)]
    title: Option<String>,
    /// An author: a person as 'Family, Given', or a group. Repeat it for each
    #[arg(long = "author", value_name = "NAME")]
    authors: Vec<String>,
    /// The repository or institution that publishes it
    #[arg(long, value_name = "NAME")]
    publisher: Option<String>,
    /// The DOI that it is published under
    #[arg(long)]
    doi: Option<String>,
    /// Where it can be fetched
    #[arg(long)]
    url: Option<String>,
}

impl CreditArgs {
    fn with_year(self, year: Option<u16>) -> Credits {
        let Self { title, authors, publisher, doi, url } = self;
        Credits { title, authors, year, publisher, doi, url }
    }
}

/// Write one HTML page that shows a capsule, for a reader who has nothing else
///
/// The page needs no store, server or network. Of a large capsule it holds the rows nearest the
/// roots, and says what it leaves out.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline capsule view paper.arrow -o paper.html")]
pub(crate) struct ViewArgs {
    /// The capsule
    file: PathBuf,
    /// The page to write; by default, the capsule's path ending in .html
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The page's title
    #[arg(long)]
    title: Option<String>,
}

pub(crate) fn export(args: ExportArgs) -> CommandResult {
    let (capsule, store) = (Capsule::open(&args.file)?, args.store.open()?);
    let today = || DateTime::<Utc>::from(SystemTime::now()).date_naive();
    let export = Export {
        format: match args.format {
            TableFormat::Parquet => ExportFormat::Parquet,
            TableFormat::Csv => ExportFormat::Csv,
        },
        credits: args.credits.with_year(None),
        date: args.date.unwrap_or_else(today).to_string(),
        license: args.license,
        unstable: if args.allow_unstable { Unstable::Allow } else { Unstable::Refuse },
    };
    let progress = ui::progress("Exporting");
    let Exported { entries, links, evidence } =
        export.write(&store, &capsule, &args.output, &args.limits.options())?;
    drop(progress);
    ui::note(format_args!(
        "Exported {}, {} and {} to {}",
        ui::count(entries, "entry", "entries"),
        ui::count(links, "link", "links"),
        ui::count(evidence, "evidence file", "evidence files"),
        args.output.display(),
    ));
    if export.license.is_none() {
        ui::hint(
            "The metadata names no licence. Repositories ask for one: give it with --license.",
        );
    }
    Ok(())
}

pub(crate) fn cite(args: CiteArgs) -> CommandResult {
    let capsule = Capsule::open(&args.file)?;
    capsule.verify()?;
    let citation = Citation::new(&capsule, args.credits.with_year(args.year));
    Ok(ui::out(match args.format {
        Style::Text => citation.text(),
        Style::Bibtex => citation.bibtex(),
        Style::CslJson => citation.csl_json(),
    })?)
}

pub(crate) fn view(args: ViewArgs) -> CommandResult {
    let capsule = Capsule::open(&args.file)?;
    let output = args.output.unwrap_or_else(|| args.file.with_extension("html"));
    if holds_other_content(&output) {
        let message = format!(
            "{} exists and is not a capsule's page, so it was left as it is",
            output.display()
        );
        return Err(
            CommandError::new(message).hint("Choose another path with -o, or remove it first.")
        );
    }
    let progress = ui::progress("Reading the capsule");
    let left_out = output_file::write(&output, |out| {
        Ok(frostline_capsule::view(&capsule, args.title.as_deref(), out)?)
    })?;
    drop(progress);
    ui::note(format_args!("Wrote {}", output.display()));
    if left_out > 0 {
        let rows = ui::count(left_out, "row", "rows");
        ui::note(format_args!("To stay small, the page leaves out {rows}, and says so."));
    }
    Ok(())
}

fn holds_other_content(path: &Path) -> bool {
    let mut start = [0; frostline_capsule::VIEW_START.len()];
    let mut is_page = || {
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == frostline_capsule::VIEW_START.as_bytes()
    };
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && !is_page()
}
