use std::path::PathBuf;

use frostline::capsule::Capsule;
use frostline::deposit::WebAddress;
use frostline::slice::Unstable;
use frostline::web::Site;

use crate::advice::Advice;
use crate::error::CommandResult;
use crate::open::StoreArgs;
use crate::ui;

/// Write a page for every id of a Version, or of a capsule, to a folder for any static host
///
/// Run again on the same folder, it rewrites only what changed, and every id that the folder has
/// published keeps a page.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  frostline site --version paper -o public --url https://example.org/oxides --with-store
  frostline site --capsule paper.arrow -o public")]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArgs,
    /// The retained Version to publish
    #[arg(long, value_name = "NAME", required_unless_present = "capsule")]
    version: Option<String>,
    /// Publish only the members of this capsule
    #[arg(long, value_name = "FILE", conflicts_with_all = ["version", "with_store"])]
    capsule: Option<PathBuf>,
    /// The folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Where the folder will be on the web, for citations and the sitemap [default: the project's url]
    #[arg(long)]
    url: Option<WebAddress>,
    /// Include the Version itself, so that the site's URL works as a read-only --store
    #[arg(long)]
    with_store: bool,
    /// Publish store-minted ids, which a rebuild may give to other things
    #[arg(long)]
    allow_unstable: bool,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let unstable = if args.allow_unstable { Unstable::Allow } else { Unstable::Refuse };
    let site = Site { url: args.url, unstable, with_store: args.with_store };
    let (project, progress) = (args.store.open()?, ui::progress("Writing the pages"));
    let written = match &args.capsule {
        Some(path) => site.write_members(&project, &Capsule::open(path)?, &args.output)?,
        None => site.write_version(&project, &args.version.unwrap_or_default(), &args.output)?,
    };
    drop(progress);
    ui::note(format_args!(
        "Published {} in {}: wrote {}, left {} unchanged.",
        ui::count(written.entries, "entry", "entries"),
        args.output.display(),
        ui::count(written.files_written, "file", "files"),
        written.files_unchanged,
    ));
    if written.retired > 0 {
        let ids = ui::count(
            written.retired,
            "id that was published before keeps its page",
            "ids that were published before keep their pages",
        );
        ui::note(format_args!("{ids}."));
    }
    written.has_unpushed_ids.then(Advice::on_unpushed_ids).into_iter().for_each(Advice::warn);
    if !written.has_url {
        ui::hint(
            "Give --url, or set url in frostline.toml, for a sitemap and for links in citations.",
        );
    }
    Ok(())
}
