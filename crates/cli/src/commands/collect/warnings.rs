//! What a collect has to tell its user, each with the next step.

use std::path::PathBuf;

use frostline::collect::{Instability, Listed, Remint, Report, SkipReason, WithdrawnKey};
use frostline::key::Digest;
use frostline::project::{Location, StoreSpace};
use indicatif::DecimalBytes;

use super::Args;
use crate::hints::quote;
use crate::ui::{self, count, printable};

pub(super) fn print(report: &Report, ledger: Option<&Location>, args: &Args) {
    if let Some(ledger) = ledger.filter(|_| report.ledger.created) {
        announce_ledger(report, ledger, args.dry_run);
    }
    unstable(report, ledger, args);
    skipped_jobs(report, args.limit());
    reminted(report, ledger, args);
    withdrawn(report, args.limit());
    if !report.pending_inputs.is_empty() {
        let inputs =
            count(report.pending_inputs.len(), "input names an entry", "inputs name entries");
        ui::warn(format_args!(
            "{inputs} that the store lacks; each becomes a link when its entry is collected"
        ));
        list(report.pending_inputs.iter().map(ToString::to_string), args.limit());
        if report.pending_inputs.iter().any(|input| input.renamed_to.is_some()) {
            ui::hint("Write the new key in each job that names a renamed one, and collect again.");
        }
    }
    if report.pending_links > 0 {
        let links = count(report.pending_links, "link of a table waits", "links of tables wait");
        ui::warn(format_args!("{links} for an end in another workspace to be collected"));
    }
    if report.skipped_links > 0 {
        let links = count(report.skipped_links, "link", "links");
        ui::note(format_args!("Skipped {links} with an end that matches no row."));
    }
    if args.dry_run {
        ui::note("This was a dry run: nothing was written.");
    }
}

/// Says whether `--as-of` rebuilt the Version `cited`.
pub(super) fn compare(report: &Report, cited: Digest) {
    if report.digest == cited {
        ui::note("This is the capsule's Version.");
    } else {
        ui::warn(format_args!("this is not the capsule's Version yet, {cited}"));
        ui::hint(
            "Collect its other sources too. With --retain, a collect says what still differs.",
        );
    }
}

/// Says what old generations take, or took. `store` is `None` where a project's folder gives it.
pub(super) fn space(space: Option<&StoreSpace>, store: Option<&Location>) {
    let store = store.map(|store| format!(" --store {}", quote(store))).unwrap_or_default();
    match space {
        Some(StoreSpace::Reclaimable(freed)) => {
            ui::warn(format_args!(
                "about {} in the store, which is most of it, is old content that no Version needs",
                DecimalBytes(freed.bytes)
            ));
            ui::hint(format_args!(
                "`frostline gc{store}` frees it. With keep_generations in frostline.toml, collects into a folder do that themselves."
            ));
        }
        Some(StoreSpace::Freed(freed)) => ui::note(format_args!(
            "Freed {} of {}, as keep_generations asks.",
            DecimalBytes(freed.bytes),
            count(freed.generations, "old generation", "old generations"),
        )),
        Some(StoreSpace::NotFreed(error)) => {
            ui::warn(format_args!(
                "the collect is done, but old generations were not freed: {error}"
            ));
            ui::hint(format_args!("`frostline gc{store}` tries again, and says more."));
        }
        _ => {}
    }
}

fn announce_ledger(report: &Report, ledger: &Location, dry_run: bool) {
    let verb = if dry_run { "would create" } else { "created" };
    let base = &report.id_base;
    ui::warn(format_args!("{verb} a NEW ID LEDGER at {ledger}, for ids that begin with {base:?}"));
    let keep = match ledger.path() {
        Some(_) => format!("commit it (`git add {}`)", quote(ledger)),
        None => "back it up".into(),
    };
    ui::hint(format_args!(
        "The ledger alone makes these ids permanent, and cannot be rebuilt: {keep} now and after every collect."
    ));
}

fn unstable(report: &Report, ledger: Option<&Location>, args: &Args) {
    let limit = args.limit();
    let Some(ledger) = ledger else {
        return ui::warn(
            "no ledger is used, so ids are store-minted and UNSTABLE: a rebuild can give them to other things",
        );
    };
    let causes = [
        (
            Instability::NoSigningKey,
            "there is no signing key",
            "Run `frostline key new`, or give --seal-key PATH. The next signed collect moves them to permanent ids.",
        ),
        (
            Instability::NoStableIdentity,
            "a job is known only by its path, or a table has no key",
            "Give each job a `job` id or a manifest, and each table a `key`. --force on every collect, or \
             `force = true` in frostline.toml, makes them permanent as they are.",
        ),
        (
            Instability::NotBoundThen,
            "new to the ledger at the capsule's checkpoint",
            "To rebuild the capsule's Version, collect only the sources that it was built from.",
        ),
        (
            Instability::OtherFamily,
            "bound in the ledger in another family",
            "A key keeps its family for good. Restore the family, or give the output another role.",
        ),
        (Instability::Diverged, "a shared id stays with the content that its keys shared", ""),
    ];
    for (cause, because, hint) in causes {
        let keys: Vec<_> = report.unstable.of(cause).collect();
        if keys.is_empty() {
            continue;
        }
        let have = count(
            keys.len(),
            "key has an UNSTABLE, store-minted id",
            "keys have UNSTABLE, store-minted ids",
        );
        ui::warn(format_args!("{have}: {because}"));
        let line = |it: &Listed<'_, _>| match it.other {
            Some(bound) => format!("{} is {}, not {bound}", it.key, it.id),
            None => format!("{} is {}", it.key, it.id),
        };
        if cause != Instability::NoSigningKey {
            list(keys.iter().map(line), limit);
        }
        if cause == Instability::Diverged {
            ui::hint("To give each a permanent id of its own, run this and collect again:");
            let store = args.into.iter().map(|store| format!(" --store {}", quote(store)));
            let (store, seal) = (store.collect::<String>(), seal_options(args));
            ui::note(format_args!(
                "  frostline ledger split {} --diverged{store}{seal}",
                quote(ledger)
            ));
        } else {
            ui::hint(hint);
        }
        if let Some(name) = report
            .version
            .as_ref()
            .filter(|_| cause == Instability::NoSigningKey && !report.dry_run)
        {
            ui::hint(format_args!(
                "The Version {name:?} keeps the unstable ids for good, so retain that collect under another name."
            ));
        }
    }
}

fn reminted(report: &Report, ledger: Option<&Location>, args: &Args) {
    // A run is the best example, since its outputs are renamed with it.
    let parts = |it: &&Remint| it.old_key.matches(':').count();
    let Some(first) = report.reminted.iter().min_by_key(parts) else { return };
    let keys = count(report.reminted.len(), "key has", "keys have");
    ui::warn(format_args!("{keys} vanished while the same content appears under a new key and id"));
    let line = |it: &Remint| {
        format!("{} ({}) is now {} ({})", it.old_key, it.old_id, it.new_key, it.new_id)
    };
    list(report.reminted.iter().map(line), args.limit());
    ui::hint(
        "If a key changed by accident, restore it and collect again: its id is still in the ledger.",
    );
    let space = |id: &str| id.rsplit_once('-').map(|(space, _)| space.to_owned());
    if space(first.old_id.as_str()) != space(first.new_id.as_str()) && report.unstable_entries == 0
    {
        ui::hint(crate::hints::FAMILY_STAYS);
    } else if let Some(ledger) = ledger {
        let merge = if args.dry_run { "" } else { " --merge" };
        let keys = match (first.old_key.split_once(':'), first.new_key.split_once(':')) {
            (Some((old, rest)), Some((new, same))) if rest == same => {
                format!("--workspace {} {}", quote(old), quote(new))
            }
            _ => format!("{} {}", quote(&first.old_key), quote(&first.new_key)),
        };
        ui::hint("If it was renamed, let it keep its id as here, and collect again:");
        let command = format!(
            "frostline ledger rename {} {keys}{merge}{}",
            quote(ledger),
            seal_options(args)
        );
        ui::note(format_args!("  {}", printable(&command)));
    }
}

fn withdrawn(report: &Report, limit: usize) {
    if report.withdrawn.is_empty() {
        return;
    }
    let keys = count(report.withdrawn.len(), "key keeps an id that was", "keys keep ids that were");
    ui::warn(format_args!("{keys} WITHDRAWN"));
    let line = |it: &WithdrawnKey| {
        let successor = it.replaced_by.as_ref().map(|id| format!("; replaced by {id}"));
        format!("{} ({}): {}{}", it.key, it.id, it.reason, successor.unwrap_or_default())
    };
    list(report.withdrawn.iter().map(line), limit);
    ui::hint("An entry leaves the store when its key leaves the sources.");
}

/// The signing keys of this command, for one that a hint suggests.
fn seal_options(args: &Args) -> String {
    let option = |path: &PathBuf| format!(" --seal-key {}", quote(path.display()));
    args.seal.seal_key.iter().map(option).collect()
}

fn skipped_jobs(report: &Report, limit: usize) {
    if report.skipped_jobs.is_empty() {
        return;
    }
    let jobs = count(report.skipped_jobs.len(), "job was", "jobs were");
    ui::warn(format_args!("{jobs} NOT COLLECTED"));
    list(report.skipped_jobs.iter().map(|job| format!("{}: {}", job.key, job.reason)), limit);
    let any = |reason: SkipReason| report.skipped_jobs.iter().any(|job| job.reason == reason);
    if any(SkipReason::HookNotAllowed) {
        ui::hint(
            "A hook is a program that the workspace brings. If you trust it, add --allow-job-collector.",
        );
    }
    if any(SkipReason::NeedsPython) {
        ui::hint(
            "Run `httk workflow collect --into FILE` there, then collect FILE with --id-ledger FILE.ids.sqlite.",
        );
    }
}

fn list(lines: impl ExactSizeIterator<Item = String>, limit: usize) {
    let more = lines.len().saturating_sub(limit);
    lines.take(limit).for_each(|line| ui::note(format_args!("  {}", printable(&line))));
    if more > 0 {
        ui::note(format_args!("  and {more} more (--all lists them)"));
    }
}
