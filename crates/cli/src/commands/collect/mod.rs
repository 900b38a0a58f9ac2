//! `collect`: sources to ledger to store.

mod summary;
mod warnings;

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use frostline::capsule::Capsule;
use frostline::collect::{Options, Source, Stability};
use frostline::key::Digest;
use frostline::project::{CollectRequest, Collected, Location, OpenOptions};

use super::key::SealArgs;
use super::ledger::open::{PinArgs, report_new_signers};
use crate::advice::Advice;
use crate::error::CommandResult;
use crate::{open, ui};

/// How many keys of each kind are listed without `--all`.
const LISTED: usize = 10;

/// Read jobs and tables into a store, under permanent ids
///
/// Each key gets its id from the ledger, which is written before the store. A collected job
/// replaces all that it produced before, and a manifest replaces its whole workspace. Bad input
/// changes nothing.
///
/// In a project, a collect with no SOURCE makes the store equal to the sources in frostline.toml.
#[derive(clap::Args, Default)]
#[command(after_help = "\
Examples:
  frostline collect --retain v1 -m 'As submitted'
  frostline collect jobs.jsonl --into store --id-base demo --retain v1
  frostline collect tables.toml --into store --dry-run
  frostline collect workspace --into store --allow-job-collector")]
pub(crate) struct Args {
    /// A table manifest, a job stream (`-` for stdin), a deposit, an AiiDA archive, an RO-Crate, an
    /// OPTIMADE file, or an httk workspace, store file or v1 tree
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The store: a folder or an s3:// URL. The first collect creates it [default: the project's]
    #[arg(long, value_name = "STORE")]
    into: Option<Location>,
    /// Retain the result as the Version of this name
    #[arg(long, value_name = "NAME")]
    retain: Option<String>,
    /// What `frostline log` says about that Version; only in a project
    #[arg(short, long, value_name = "TEXT", requires = "retain")]
    message: Option<String>,
    /// The workspace of sources that have no stable name of their own
    #[arg(long, value_name = "W", requires = "sources")]
    workspace: Option<String>,
    /// Remove the jobs of these workspaces that the sources lack, and let a manifest drop more
    /// than half of a family
    #[arg(long)]
    prune: bool,
    /// Remove this workspace from the store. Its ids stay reserved in the ledger
    #[arg(long, value_name = "W")]
    drop_workspace: Vec<String>,
    /// Show what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Store the bytes of the files that outputs and rows name
    #[arg(long)]
    keep_files: bool,
    /// Leave tagged values in job streams, such as {"$date": ...}, as maps
    #[arg(long)]
    plain_json: bool,
    /// Run the collect hooks of httk workspaces, which are programs that the workspace brings
    #[arg(long)]
    allow_job_collector: bool,
    /// Check the store against this ontology, now and in later collects
    #[arg(long, value_name = "FILE")]
    ontology: Vec<PathBuf>,
    /// Stop checking against an ontology that --ontology added
    #[arg(long, value_name = "NAME")]
    drop_ontology: Vec<String>,
    /// List every key in the summary and the warnings, not the first ten of each kind
    #[arg(long)]
    all: bool,
    /// Print the summary as one JSON object, with every key
    #[arg(long)]
    json: bool,

    /// What ids begin with [default: the ledger's, else the name of the only workspace]
    #[arg(long, value_name = "B", help_heading = "Ids")]
    id_base: Option<String>,
    /// The series of ids [default: the ledger's, else 1]
    #[arg(long, value_name = "S", help_heading = "Ids")]
    id_series: Option<String>,
    /// The ledger: a file or a postgres:// URL, which the store remembers [default: STORE.ids.sqlite]
    #[arg(long, value_name = "LEDGER", help_heading = "Ids")]
    id_ledger: Option<Location>,
    /// Use no ledger: the store mints ids, and a rebuild may change them
    #[arg(long, help_heading = "Ids", conflicts_with_all = ["id_ledger", "as_of", "trusted_key"])]
    no_id_ledger: bool,
    /// Create the ledger, or a family in it, though another issues the same ids, because the two have nothing to do with each other
    #[arg(long, help_heading = "Ids", conflicts_with_all = ["no_id_ledger", "as_of"])]
    new_ledger: bool,
    /// Refuse the collect if any id would be unstable
    #[arg(long, help_heading = "Ids")]
    strict: bool,
    /// Give permanent ids to jobs that are known only by their paths, and to rows with no key
    #[arg(long, help_heading = "Ids", conflicts_with = "strict")]
    force: bool,
    /// Carry each row's id over to its new key, where a table's `key` changed or keys are respelled
    #[arg(long, help_heading = "Ids", conflicts_with_all = ["as_of", "no_id_ledger"])]
    rekey: bool,
    /// Say that a table's key columns only have new names, and hold what they held
    #[arg(long, help_heading = "Ids", conflicts_with_all = ["as_of", "no_id_ledger", "rekey"])]
    renamed_key_columns: bool,
    /// Say that new keys which differ from others only in spelling name other things
    #[arg(long, help_heading = "Ids")]
    allow_similar_keys: bool,
    /// Say that content which seems to have passed from one id to another is a revision of each
    #[arg(long, help_heading = "Ids")]
    allow_moved_content: bool,
    /// Give each new output an id of its own, even if another has the same content
    #[arg(long, help_heading = "Ids")]
    no_sharing: bool,
    /// Use the ledger as it was when this capsule's Version was built, and do not write it. Only
    /// that Version can then be retained
    #[arg(long, value_name = "CAPSULE", help_heading = "Ids")]
    as_of: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Ids")]
    pins: PinArgs,
    #[command(flatten, next_help_heading = "Ids")]
    seal: SealArgs,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let options = OpenOptions {
        ledger: open::ledger_choice(args.id_ledger.as_ref(), args.no_id_ledger),
        signing_keys: args.seal.given()?,
        new_ledger: args.new_ledger,
        ..args.pins.options()
    };
    let project = open::project(&options, args.into.as_ref(), "--into")?;
    let request = args.request()?;
    let cited = request.as_of.as_ref().map(|capsule| capsule.context().version);
    let progress = ui::progress("Collecting");
    let collected = project.collect(request)?;
    drop(progress);
    let report = &collected.report;
    // Warnings come first, so that a closed pipe cannot lose them.
    report_new_signers(&collected.new_signers);
    warnings::print(report, collected.ledger.as_ref(), &args);
    Advice::on_project(&collected).for_each(Advice::warn);
    cited.inspect(|cited| warnings::compare(report, *cited));
    warnings::space(collected.space.as_ref(), args.into.as_ref());
    Ok(if args.json { summary::print_json(report) } else { summary::print_text(report, &args) }?)
}

/// Says what [`run`] would say about a collect that another front end has made.
pub(crate) fn remark(collected: &Collected, cited: Option<Digest>, store: &Location) {
    let Collected { report, ledger, .. } = collected;
    let args = Args { into: Some(store.clone()), dry_run: report.dry_run, ..Args::default() };
    warnings::print(report, ledger.as_ref(), &args);
    cited.inspect(|cited| warnings::compare(report, *cited));
    warnings::space(collected.space.as_ref(), Some(store));
}

impl Args {
    fn request(&self) -> CommandResult<CollectRequest> {
        let open = |path: &PathBuf| {
            Ok(self.workspace.iter().fold(open_source(path)?, Source::in_workspace))
        };
        Ok(CollectRequest {
            sources: self.sources.iter().map(open).collect::<CommandResult<_>>()?,
            ontologies: self.ontology.clone(),
            as_of: self.as_of.as_ref().map(Capsule::open).transpose()?,
            message: self.message.clone(),
            options: self.options(),
        })
    }

    fn options(&self) -> Options {
        Options {
            id_base: self.id_base.clone(),
            id_series: self.id_series.clone(),
            stability: match (self.strict, self.force) {
                (true, _) => Stability::Strict,
                (_, true) => Stability::Force,
                _ => Stability::Degrade,
            },
            prune: self.prune,
            drop_workspaces: self.drop_workspace.clone(),
            rekey: self.rekey,
            renamed_key_columns: self.renamed_key_columns,
            allow_similar_keys: self.allow_similar_keys,
            allow_moved_content: self.allow_moved_content,
            no_sharing: self.no_sharing,
            keep_files: self.keep_files,
            allow_hooks: self.allow_job_collector,
            plain_json: self.plain_json,
            drop_ontologies: self.drop_ontology.clone(),
            retain: self.retain.clone(),
            dry_run: self.dry_run,
            ..Options::default()
        }
    }

    fn limit(&self) -> usize {
        if self.all { usize::MAX } else { LISTED }
    }
}

fn open_source(path: &Path) -> CommandResult<Source> {
    if path != Path::new("-") {
        return Ok(Source::open(path)?);
    }
    let reader = Box::new(BufReader::new(io::stdin()));
    Ok(Source::stream("stdin", ".", reader))
}
