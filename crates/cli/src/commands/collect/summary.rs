//! The summary of a collect, for people and as JSON.

use std::io::{self, BufWriter, Write};

use frostline_collect::{Change, Instability, LedgerReport, Listed, Report};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;

use super::Args;
use crate::ui::{self, count, printable};

const CHANGES: [(Change, &str); 5] = [
    (Change::New, "new"),
    (Change::Revised, "revised"),
    (Change::Aliased, "aliased"),
    (Change::Moved, "moved"),
    (Change::Gone, "gone"),
];

pub(super) fn print_text(report: &Report, args: &Args) -> io::Result<()> {
    let mut out = BufWriter::new(ui::Stdout);
    let mut counts = Vec::new();
    for (change, name) in CHANGES {
        let total = report.changes.count(change);
        counts.push(format!("{total} {name}"));
        for Listed { key, id, other, .. } in report.changes.of(change).take(args.limit()) {
            let was = other.map(|id| format!("  (was {})", printable(id))).unwrap_or_default();
            writeln!(out, "{name:8} {}  {}{was}", printable(id), printable(key))?;
        }
        if total > args.limit() {
            writeln!(out, "{name:8} and {} more", total - args.limit())?;
        }
    }
    writeln!(out, "keys:    {}, {} unchanged", counts.join(", "), report.unchanged)?;
    writeln!(out, "links:   {} added, {} removed", report.links_added, report.links_removed)?;
    if report.ledger.checkpoint.is_some() || report.ledger.assigned > 0 {
        let assigned = count(report.ledger.assigned, "new id", "new ids");
        let aliased = count(report.ledger.aliased, "new alias", "new aliases");
        writeln!(out, "ledger:  {assigned}, {aliased}")?;
    }
    let entries = count(report.entries, "entry", "entries");
    writeln!(out, "store:   {entries}, {}", count(report.links, "link", "links"))?;
    writeln!(out, "digest:  {}", report.digest)?;
    if let Some(name) = &args.retain {
        writeln!(out, "version: {}", printable(name))?;
    }
    out.flush()
}

pub(super) fn print_json(report: &Report, args: &Args) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, ui::Stdout);
    let mut serializer = serde_json::Serializer::new(&mut out);
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("dry_run", &args.dry_run)?;
    map.serialize_entry("digest", &report.digest)?;
    map.serialize_entry("version", &args.retain)?;
    map.serialize_entry("id_base", &report.id_base)?;
    let LedgerReport { created, assigned, aliased, checkpoint, signers, .. } = &report.ledger;
    let signers: Vec<_> = signers.iter().map(ToString::to_string).collect();
    let ledger = json!({
        "created": created,
        "assigned": assigned,
        "aliased": aliased,
        "checkpoint": checkpoint,
        "signers": signers,
    });
    map.serialize_entry("ledger", &ledger)?;

    let mut counts = json!({
        "entries": report.entries,
        "links": report.links,
        "unstable_entries": report.unstable_entries,
        "unchanged": report.unchanged,
        "links_added": report.links_added,
        "links_removed": report.links_removed,
        "pending_links": report.pending_links,
        "skipped_links": report.skipped_links,
    });
    for (change, name) in CHANGES {
        counts[name] = report.changes.count(change).into();
    }
    map.serialize_entry("counts", &counts)?;
    for (change, name) in CHANGES {
        let row = |it: Listed<'_, _>| json!({ "key": it.key, "id": it.id, "was": it.other });
        map.serialize_entry(name, &Each(|| report.changes.of(change).map(row)))?;
    }
    let row = |it: Listed<'_, Instability>| json!({ "key": it.key, "id": it.id, "cause": it.reason, "bound_to": it.other });
    map.serialize_entry("unstable", &Each(|| report.unstable.iter().map(row)))?;
    map.serialize_entry("reminted", &report.reminted)?;
    map.serialize_entry("pending_inputs", &report.pending_inputs)?;
    let skipped = report.skipped_jobs.iter();
    let skipped = skipped.map(|job| json!({ "key": job.key, "reason": job.reason.to_string() }));
    map.serialize_entry("skipped_jobs", &skipped.collect::<Vec<_>>())?;
    map.end()?;
    writeln!(out)?;
    out.flush()
}

/// A list that is written as it is made.
struct Each<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Each<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
